"""From products to their profiles. What a catalog teaches is kept, so that a new product is read the same way."""

import zlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from eccr import sparse
from eccr.blocks import together
from eccr.catalog.audiences import find_audiences
from eccr.catalog.checks import check_kind_names
from eccr.catalog.fit import Fits
from eccr.catalog.fit_mining import Described, learn_fit_rules, read_fits
from eccr.catalog.fit_rules import FitRules
from eccr.catalog.kinds import Kinds, Reading, Students, leaf_labels, settle_kinds
from eccr.catalog.languages import language_evidence, language_shares, languages_of, with_english_cues
from eccr.catalog.matches import Matches, brands_named, known_matches, mine_matches
from eccr.catalog.mentions import find_mentions, shop_labels
from eccr.catalog.models import Lexicon
from eccr.catalog.names import prepare_names
from eccr.catalog.nouns import choose_nouns, head_words
from eccr.catalog.profiles import PROFILES, Profiles
from eccr.catalog.recognition import Recogniser, ShopSense
from eccr.catalog.relations import stated_relations
from eccr.catalog.statements import catalog_lexicon, read_statements
from eccr.catalog.student import student_terms
from eccr.catalog.supplied import corrected_kinds, fit_values, supplied_fits, with_config, with_models
from eccr.catalog.words import listed, numbered, tokenise, wordings
from eccr.config import Config, FitSettings
from eccr.inputs.public import public_attributes
from eccr.inputs.shop import COMPATIBLE, Catalog, Shop
from eccr.knowledge import shipped
from eccr.knowledge.corrections import corrected_cells
from eccr.knowledge.tables import NOT_A_PRODUCT, Knowledge
from eccr.memory import give_back_memory
from eccr.sparse import Flags, Floats, Ints, Matrix

_STRONGEST_PAIRS = 30  # of each product, that fits and matches are learnt from
_ADULT_COLUMNS = r"^(is_)?adult(s_only|_only|_product)?$"


@dataclass(frozen=True)
class Profiler:
    languages: dict[str, float]
    sense: ShopSense
    fit_rules: FitRules


def _labels(products: pl.DataFrame, config: Config) -> pl.DataFrame:
    return shop_labels(products).filter(config.kinds.infer | (pl.col("field") == "type"))


def _mentions(
    products: pl.DataFrame, labels: pl.DataFrame, languages: dict[str, float], config: Config
) -> pl.DataFrame:
    silent = dict.fromkeys(() if config.kinds.infer else ("title", "description"), pl.lit(None, pl.String))
    return find_mentions(products.with_columns(**silent), labels, languages)


def _supplied(catalog: Catalog, knowledge: Knowledge, config: Config) -> pl.DataFrame:
    """A row for each product. A column such as Google's `adult` is the merchant's word too."""
    products = catalog.products
    yes = pl.col("value").str.to_lowercase().is_in(["yes", "true", "y", "1"])
    adult = catalog.attributes.filter(pl.col("name").str.contains(_ADULT_COLUMNS), yes)["item"]
    flagged = pl.when(pl.row_index().cast(pl.Int32).is_in(adult.implode())).then(pl.lit("adult"))
    rows = with_config(knowledge, products, config).by_product(products["item_id"])
    return corrected_cells(rows.with_columns(restricted=pl.coalesce("restricted", flagged)), knowledge.corrections)


def _readable(catalog: Catalog, config: Config) -> tuple[Catalog, Catalog]:
    """The catalog for reading fits, which searches any variant's cell, and for matches, which quote any cell."""
    sizes = (column for dimension in shipped.dimensions().values() for column in dimension.columns)
    public = public_attributes(catalog, [*config.named_columns, *shipped.words("fit_columns"), *sizes])
    own = pl.col("variant").is_not_null()
    cells = pl.concat([catalog.attributes.filter(~own), public.filter(own)]).sort(pl.all())
    return replace(catalog, attributes=cells), replace(catalog, attributes=public)


def _described(
    catalog: Catalog, reading: Reading, tokens: pl.DataFrame, kinds: Kinds, values: pl.DataFrame, lexicon: Lexicon,
    settings: FitSettings,
) -> Described:  # fmt: skip
    audiences = find_audiences(catalog, tokens, reading.labels, kinds, values.filter(attribute="audience"))
    stated = read_statements(catalog, tokens, lexicon, settings)
    return Described(catalog, tokens, reading.labels, kinds, audiences, stated, lexicon, settings)


def _table(described: Described, nouns: pl.DataFrame, supplied: pl.DataFrame, fits: Fits) -> pl.DataFrame:
    """The columns of `PROFILES` that need no other product."""
    products, kinds = described.catalog.products, described.kinds
    return kinds.table.hstack(nouns).with_columns(
        shipped_kind=kinds.general,
        set=supplied["set"].str.to_lowercase(),
        audience=described.audiences,
        is_product=pl.col("kind_name").ne_missing(NOT_A_PRODUCT),
        sellable=products["sellable"],
        fit_unstated=fits.unstated,
        lot=pl.Series([zlib.crc32(item_id.encode()) >> 2 for item_id in products["item_id"].to_list()]),
    )


def _languages(tokens: pl.DataFrame, size: int) -> tuple[dict[str, float], pl.DataFrame]:
    evidence = language_evidence(tokens, size)
    shares = language_shares(evidence)
    return shares, languages_of(evidence, shares)


def _recognised(mentions: pl.DataFrame, size: int, known: Profiler | None) -> tuple[ShopSense, Matrix]:
    recogniser = Recogniser(mentions, size)
    sense = known.sense if known else recogniser.learn_sense()
    return sense, recogniser.recognise(sense)


def _wordings(tokens: pl.DataFrame, size: int, config: Config) -> pl.Series:
    word = pl.col("word")
    varying = listed("colours", "patterns", "units", "sizes", "prepositions.en", "conjunctions.en")
    cores = tokens.select("row", "word").filter(word.str.contains(r"^\p{L}"), ~word.is_in(varying), config.kinds.infer)
    return numbered(wordings(cores, size))[0]


def _strongest_pairs(bought: Matrix, kinds: Kinds) -> Matrix:
    """Each product's strongest co-purchases of other kinds, with a weight of 1."""
    mine, theirs = np.repeat(kinds.kind, np.diff(bought.indptr)), kinds.kind[bought.indices]
    return sparse.best_entries(sparse.where(bought, (mine != theirs) | (mine < 0)), _STRONGEST_PAIRS).sign()


def profile_catalog(
    shop: Shop, knowledge: Knowledge, tokens: pl.DataFrame, bought: Matrix, sales: Floats, not_products: Flags,
    config: Config, known: Profiler | None = None,
) -> tuple[Profiles, Profiler]:  # fmt: skip
    """`bought` holds the strength of each co-purchase that is above chance. A `known` profiler lends its words."""
    products, size = shop.catalog.products, len(shop.catalog.products)
    catalog, public = _readable(shop.catalog, config)
    languages, spoken = together(lambda: _languages(tokens, size), prepare_names)[0]
    labels = _labels(products, config)
    supplied, mentions = _supplied(catalog, knowledge, config), _mentions(products, labels, languages, config)
    (sense, belief), (words, alike) = together(
        partial(_recognised, mentions, size, known),
        lambda: (student_terms(tokens, labels, size), _wordings(tokens, size, config)),
    )
    reading = Reading(belief, tokens, labels)
    give_back_memory()
    kinds = settle_kinds(reading, Students.taught(reading, words, supplied), supplied)
    check_kind_names(catalog, kinds.names, config)
    kinds = corrected_kinds(kinds, supplied, knowledge.corrections)
    relations = stated_relations(kinds.names, knowledge)
    nouns, heads = choose_nouns(mentions, kinds), [] if known else head_words(mentions, reading.best["kind"])
    del mentions, words  # the largest by far

    values, cued = fit_values(supplied), with_english_cues(tokens, spoken)
    settings = with_models(config.fit, values, products["item_id"])
    lexicon, pairs = together(
        lambda: known.fit_rules.lexicon if known else catalog_lexicon(catalog, cued, kinds.kind, heads, settings),
        lambda: _strongest_pairs(bought, kinds),
    )
    give_back_memory()

    def fitting() -> tuple[Described, FitRules, Fits, Ints]:
        described = _described(catalog, reading, cued, kinds, values, lexicon, settings)
        rules = learn_fit_rules(described, spoken["chance"].to_numpy() < 0.5, relations, pairs)
        given = supplied_fits(values, catalog, kinds.kind_name, relations)
        return described, rules, *read_fits(described, rules, given, shop.compatible)

    types = sparse.ints(numbered(leaf_labels(labels, size))[0])
    fitted, matches = together(
        fitting, lambda: mine_matches(public, tokens, kinds, types, lexicon, pairs, config.matches)
    )
    described, rules, fits, variant_lists = fitted
    real = products["item_id"].is_in(config.kinds.real_products)
    table = _table(described, nouns, supplied, fits).with_columns(
        kind=kinds.kind,
        shop_type=types,
        wording=alike,
        is_product=(pl.col("is_product") & pl.Series(~not_products)) | real,
        sales=sales,
        brand_named=brands_named(products["title"], matches),
    )
    give_back_memory()
    profiles = Profiles(table.select(*PROFILES).cast(PROFILES), fits, matches, relations, variant_lists)
    return profiles, Profiler(languages, sense, rules)


def stored_students(products: pl.DataFrame, profiles: Profiles) -> Students:
    """The students of a saved model, whose examples are its products on sale. Anyone may ask them, so no drafts."""
    products, table = (rows.filter(profiles.products["sellable"]) for rows in (products, profiles.products))
    labels = shop_labels(products)
    reading = Reading.known(table["shipped_kind"], table["sureness"], tokenise(products["title"]), labels)
    words = student_terms(reading.tokens, labels, len(products))
    return Students.taught(reading, words, table.select("source", kind="kind_name"))


def profile_newcomer(
    newcomer: Catalog, profiler: Profiler, students: Students, known: Profiles, knowledge: Knowledge, config: Config
) -> Profiles:
    """The `known` products' profiles, without their variants, and last the one product of `newcomer`."""
    size, tokens = len(known.kinds), tokenise(newcomer.products["title"])
    supplied = _supplied(newcomer, Knowledge(), config)
    labels = _labels(newcomer.products, config)
    mentions = _mentions(newcomer.products, labels, profiler.languages, config)
    reading = Reading(_recognised(mentions, 1, profiler)[1], tokens, labels)
    kinds = corrected_kinds(settle_kinds(reading, students, supplied), supplied, knowledge.corrections)
    values = fit_values(supplied)
    cued = with_english_cues(tokens, languages_of(language_evidence(tokens, 1), profiler.languages))
    described = _described(newcomer, reading, cued, kinds, values, profiler.fit_rules.lexicon, config.fit)
    given = supplied_fits(values, newcomer, kinds.kind_name, known.stated_relations)
    fits, _ = read_fits(described, profiler.fit_rules, given, COMPATIBLE.to_frame())

    numbers, relations = dict(known.relations.names.iter_rows()), known.stated_relations
    if (name := kinds.kind_name[0]) is not None and name not in numbers:
        numbers[name] = known.relations.width
        relations = pl.concat([relations, stated_relations(kinds.names, knowledge)])
    row = _table(described, choose_nouns(mentions, kinds), supplied, fits)
    row = row.with_columns(
        kind=numbers.get(name, -1), shop_type=-1, wording=-1, sellable=False, sales=0, brand_named=False
    )
    products = pl.concat([known.products, row.select(*PROFILES).cast(PROFILES)])
    number = pl.lit(size, pl.Int32)
    earlier = known.fits.of_products
    stated = pl.concat([earlier.table, fits.table.with_columns(list=number)])
    matches = known_matches(newcomer, tokens, known.matches).with_columns(item=number)
    owners, unstated = np.arange(size + 1, dtype=np.int32), products["fit_unstated"].to_numpy()
    return Profiles(
        products,
        Fits(stated, owners, earlier.compatible, unstated, earlier),
        Matches(pl.concat([known.matches.important, matches]), size + 1),
        relations,
        sparse.ints([]),
        known.relations if relations is known.stated_relations else None,
    )
