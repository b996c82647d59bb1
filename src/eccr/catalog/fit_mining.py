"""From statements of fit to `Fits`: which models are one, and which products are bound to theirs."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from eccr import sparse
from eccr.catalog import knowledge
from eccr.catalog.aliases import families
from eccr.catalog.fit import FITS, Fits
from eccr.catalog.heads import is_english
from eccr.catalog.kinds import Kinds
from eccr.catalog.models import LINE, SUFFIXES, VAGUE, Lexicon
from eccr.catalog.statements import catalog_lexicon, read_statements, with_spelt_values
from eccr.catalog.words import YEAR, in_dictionary, number_wordings, numbered, tokenise
from eccr.config import FitSettings
from eccr.inputs.shop import Catalog, Shop
from eccr.sparse import Flags, Ints, Matrix

_FITS_ANYTHING = r"(?i)\buniversal|\buniversel"
_SPEAKS_OF_FIT = r"(?i)[ck]ompatib|\bfits\b"


def _named(stated: pl.DataFrame) -> pl.DataFrame:
    """Statements with one `shown` name for each model, and with its `family`."""
    is_model = pl.col("attribute") == "model"
    titles = stated.filter(is_model, ~pl.col("explicit"), ~pl.col("negated")).group_by("item", "variant").agg("key")
    family = families(map(set, titles["key"].to_list()))
    names = stated.group_by("attribute", "key", "shown").len().sort("len", "shown")
    names = names.group_by("attribute", "key").agg(pl.col("shown").last(), fame=pl.col("len").sum())
    return (
        stated.drop("shown")
        .join(names, on=["attribute", "key"], maintain_order="left")
        .with_columns(family=pl.when(is_model).then(pl.col("key").replace(family)).otherwise("key"))
    )


def _classes(kinds: Kinds, tokens: pl.DataFrame, lexicon: Lexicon) -> Ints:
    """Each product's kind. Where few are known, as in other languages, titles that differ only in the model are one."""
    if (kinds.kind >= 0).mean() >= 0.2:
        return kinds.kind
    word = pl.col("word")
    own = word.str.contains(r"^\p{L}+$") & ~word.is_in([*lexicon.parents, *SUFFIXES])
    return number_wordings(tokens.with_columns(word=pl.when(own).then(word)), len(kinds.kind))


def _dimensions(models: pl.DataFrame, classes: Ints, bought: Matrix) -> tuple[Ints, Flags]:
    """For each product, the group of kinds within which it must share a model (or -1); and whether its kind must.

    A kind is made for one model when most of its products name one or two, its co-purchases keep to them, and another
    such kind names the same lines of models.
    """
    size, width = len(classes), int(classes.max(initial=-1)) + 2
    kind = np.where(classes < 0, width - 1, classes)

    def holding(values: pl.Series) -> Matrix:
        columns, names = numbered(values)
        return sparse.matrix(models["item"], columns, 1, (size, len(names))).sign()

    held, lines = holding(models["family"]), holding(models["family"].str.extract(LINE))
    named = np.diff(holding(models["family"].str.replace(rf" {YEAR}$", "")).indptr)
    listing = (
        np.bincount(models.filter(pl.col("explicit") | pl.col("variant").is_not_null())["item"], minlength=size) > 0
    )
    focused = (named > 0) & ((named <= 2) | listing)

    members = np.bincount(kind, minlength=width).clip(1)
    focus, naming = np.bincount(kind, focused, width) / members, np.bincount(kind, named > 0, width) / members
    candidate = ((focus >= 2 / 3) | (naming >= 0.85)) & (np.arange(width) < width - 1)

    counted = np.flatnonzero((candidate[kind] & (named > 0)) | listing)
    by_kind = sparse.matrix(kind[counted], counted, 1, (width, size)) @ lines
    overlap = sparse.shares(by_kind) @ sparse.transpose(by_kind.sign())
    one, two = sparse.row_numbers(overlap), overlap.indices
    items, others = sparse.row_numbers(bought), bought.indices
    checkable = (named[items] > 0) & (named[others] > 0)
    checked, kept = (
        sparse.values_at(sparse.matrix(kind[items], kind[others], pairs, overlap.shape), one, two)
        for pairs in (checkable, sparse.overlaps(held, held, items, others)[0] > 0)
    )
    linked = (one != two) & (overlap.data >= 0.3) & ((kept + 7) / (checked + 10) >= 0.6)
    _, group = connected_components(sparse.with_values(overlap, linked), directed=False)
    specific = candidate & (np.bincount(group)[group] > 1)
    # Naming far more models than is usual for the kind means that it fits most things.
    usual = np.bincount(kind, named, width) / (naming * members).clip(1)
    binding = listing | (specific[kind] & (named <= 2 * usual[kind] + 1))
    return sparse.ints(np.where(binding, group[kind], -1)), specific[kind]


def _in_earnest(models: pl.DataFrame, titles: pl.Series, english: bool) -> pl.Series:
    """Which statements surely name a model, where "for dry hair" and "for beginners" name a purpose."""
    words = tokenise(models["shown"]).filter(~in_dictionary(pl.col("word")), ~pl.col("mark"))
    coined = pl.int_range(pl.len()).is_in(words["row"].implode()) & english
    spoken = titles.str.contains(_SPEAKS_OF_FIT).gather(models["item"])
    return models.select(pl.col("explicit") | pl.col("key").str.contains(r"\d") | coined | spoken).to_series()


def _devices(models: pl.DataFrame, kinds: Kinds) -> pl.Series:
    """The kinds whose products are the models: they never say "for", and are no known accessory of the others."""
    bound = models.filter(pl.col("group") >= 0, pl.col("kind") >= 0).group_by("kind", "group").agg(pl.mean("cued"))
    bound = bound.with_columns(name=kinds.names.gather(bound["kind"]))
    wanted = bound.join(knowledge.kinds().select("goes_with", name="kind"), on="name").explode("goes_with")
    cued = pl.col("cued") >= 0.1
    bare = bound.filter(~cued, cued.any().over("group") | pl.col("name").is_in(wanted["name"].implode()))
    return bare.join(wanted, left_on=["group", "name"], right_on=["group", "goes_with"], how="anti")["kind"]


def _variant_lists(stated: pl.DataFrame, catalog: Catalog) -> tuple[pl.DataFrame, Ints, Ints]:
    """Statements by list, each list's product and each variant's list. Variants that fit alike share a list."""
    size = len(catalog.products)
    fact = pl.concat_str("attribute", "key", "negated", separator=":").unique().sort().str.join(";")
    variants = stated.drop_nulls("variant").group_by("item", "variant").agg(facts=fact)
    variants = variants.filter(pl.col("facts").n_unique().over("item") > 1).sort("item", "facts", "variant")
    variants = variants.with_columns(list=(pl.struct("item", "facts").rle_id() + size).cast(pl.Int32))
    lists = variants.unique("list", keep="first", maintain_order=True)
    own = stated.join(lists.select("variant", "list"), on="variant")
    inherited = stated.filter(pl.col("variant").is_null()).join(lists.select("item", "list"), on="item")
    inherited = inherited.join(own, on=["list", "attribute"], how="anti")
    variant_lists = sparse.ints(catalog.variants["item"]).copy()
    variant_lists[variants["variant"]] = variants["list"]
    owners = sparse.ints(np.concatenate([np.arange(size), lists["item"]]))
    return pl.concat([stated.with_columns(list="item"), own, inherited]), owners, variant_lists


def _universal(catalog: Catalog, kinds: Kinds, settings: FitSettings) -> Flags:
    named = {name.lower() for name in settings.universal}
    kind = kinds.kind_name
    listed_here = pl.any_horizontal(
        text.str.to_lowercase().is_in(named) for text in (pl.col("item_id"), pl.col("product_type"), pl.lit(kind))
    )
    return catalog.products.select(listed_here.fill_null(False)).to_series().to_numpy()


def mine_fits(
    shop: Shop, tokens: pl.DataFrame, kinds: Kinds, bought: Matrix, settings: FitSettings
) -> tuple[Fits, Ints, Lexicon]:
    """The catalog's fits, each variant's list, and the lexicon that reads a new title the same way."""
    catalog, is_model = shop.catalog, pl.col("attribute") == "model"
    lexicon = catalog_lexicon(catalog, tokens, kinds, settings)
    stated = read_statements(catalog, tokens, lexicon, settings)
    if settings.infer:
        stated = with_spelt_values(stated, tokens, kinds.kind, stated.with_columns(kind=kinds.kind[stated["item"]]))
    stated = _named(stated)
    # What is "for iPhone, iPad and iPod" is bound to no one model.
    vague = stated.filter(pl.col("key") == VAGUE, ~pl.col("key").str.contains(r"\d").any().over("item"))["item"]
    stated = stated.filter(pl.col("key") != VAGUE)
    # A word that was never learnt as a name ("LG Electronics") is a model only if other kinds name it too.
    guessed = is_model & ~pl.col("explicit") & pl.col("key").str.contains(r"^\p{L}+$")
    guessed &= ~pl.col("key").is_in(list(lexicon.parents))
    stated = stated.with_columns(kind=kinds.kind[stated["item"]])
    stated = stated.filter(~guessed | (pl.col("kind").n_unique().over("family") > 1))
    stated = stated.with_columns(earnest=_in_earnest(stated, catalog.products["title"], is_english(tokens)))
    earnest = pl.col("earnest")
    stated = stated.filter(earnest.any().over("attribute", "family") | (earnest.mean().over("kind") >= 0.2))
    group, specific = _dimensions(stated.filter(is_model, ~pl.col("negated")), _classes(kinds, tokens, lexicon), bought)
    universal = _universal(catalog, kinds, settings)
    claims_all = catalog.products["title"].str.contains(_FITS_ANYTHING).fill_null(False).to_numpy()

    items = stated["item"].to_numpy()
    stated = stated.with_columns(group=group[items], universal=universal[items], claims_all=claims_all[items])
    loose = pl.col("claims_all") & ~pl.col("explicit") & (pl.col("family").n_unique().over("item") > 1)
    loose |= is_model & ~pl.col("explicit") & pl.col("item").is_in(vague.implode())
    free = pl.col("universal") | pl.col("negated") | loose | pl.col("key").str.contains(_FITS_ANYTHING)
    dimension = pl.when(~is_model).then("attribute").when(pl.col("group") >= 0).then(pl.format("model {}", "group"))
    stated = stated.with_columns(
        dimension=pl.when(~free.any().over("item", "attribute", "negated")).then(dimension),
        is_device=is_model & ~pl.col("cued") & pl.col("kind").is_in(_devices(stated.filter(is_model), kinds).implode()),
    )
    # What nothing is bound to, such as "for beginners", is no model.
    stated = stated.filter(pl.col("dimension").is_not_null().any().over("attribute", "family"))
    stated, owners, variant_lists = _variant_lists(stated, catalog)
    # A reason names the first thing shared: the best-known model, or the rarest value of a column.
    telling = pl.when(is_model).then(-1).otherwise(1) * pl.col("fame").cast(pl.Int64)
    table = stated.sort("list", "negated", telling, "attribute", "key")
    table = table.unique(["list", "attribute", "key"], keep="first", maintain_order=True).select(*FITS)
    unstated = specific & ~np.isin(np.arange(len(specific)), table["list"]) & ~universal & ~claims_all
    return Fits(table, owners, shop.compatible, unstated), variant_lists, lexicon
