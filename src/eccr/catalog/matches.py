"""Important attributes that two products share: the paper's Relevant, with importance learnt from behaviour."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.kinds import Kinds
from eccr.catalog.models import Lexicon
from eccr.catalog.names import is_english_name
from eccr.catalog.words import (
    LONGEST_PHRASE,
    find_phrases,
    in_dictionary,
    listed,
    neighbour,
    numbered,
    place_in,
    so_far,
    stems,
    with_word_facts,
)
from eccr.config import MatchSettings
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import Catalog
from eccr.knowledge import shipped
from eccr.sparse import Flags, Floats, Ints, Matrix

MATCHES = pl.Schema(
    {
        "item": pl.Int32(),
        "attribute": pl.String(),  # brand, colour, pattern, material, range, name (a title's own words) or a column
        "value": pl.String(),
        "shown": pl.String(),
        "weight": pl.Float32(),  # 0 where the attribute is not important for the product's kind
    }
)
_COLUMNS = {
    "brand": r"^(brand|vendor|manufacturer|maker|marke|hersteller|marque|marca|merk)(_name)?$",
    "colour": r"^(colou?rs?|color_pattern|farbe|couleur|colore|kleur|cor)$",
    "pattern": r"^(pattern|print|muster|motif)$",
    "range": r"^(range|collection|series|line|product_line|serie|kollektion|gamme)$",
}
# How much likelier than chance a pair shares each attribute, until behaviour says otherwise. Others start at 1.
_USUAL_LIFT = {"brand": 4.0, "range": 8.0, "name": 8.0, "pattern": 4.0, "colour": 2.0}
_IMPORTANT_LIFT = 1.5
_NAME_LIFT = 8.0
_ONE_KIND = 0.6  # of the titles that have a word


@dataclass(frozen=True)
class Matches:
    table: pl.DataFrame  # MATCHES
    size: int

    @cached_property
    def important(self) -> pl.DataFrame:
        """The rows that count, each with the `number` of its attribute and value. A table may bring them so."""
        table = self.table.filter(pl.col("weight") > 0)
        if "number" in table:
            return table
        return table.with_columns(number=numbered(table["attribute"] + ":" + table["value"])[0])

    @cached_property
    def distinct(self) -> pl.DataFrame:
        """The first row of each `number`."""
        return self.important[np.unique(self.important["number"], return_index=True)[1]]

    @cached_property
    def values(self) -> pl.DataFrame:
        """The `attribute` and `shown` value of each column of `held`."""
        return self.distinct.select("attribute", "shown")

    @cached_property
    def held(self) -> Matrix:
        table = self.important
        return sparse.matrix(table["item"], table["number"], table["weight"].sqrt(), (self.size, len(self.values)))

    def shared(self, items: Ints, others: Ints) -> tuple[Floats, Ints]:
        """How strongly each pair matches, and its best match as a row of `values`, or -1."""
        return sparse.overlaps(self.held, self.held, items, others)

    def holding(self, *attributes: str) -> Matrix:
        """The part of `held` that is about these attributes."""
        if attributes not in self._parts:
            self._parts[attributes] = sparse.scale_columns(self.held, self.values["attribute"].is_in(attributes))
        return self._parts[attributes]

    @cached_property
    def _parts(self) -> dict[tuple[str, ...], Matrix]:
        return {}

    def share(self, items: Ints, others: Ints, *attributes: str) -> Flags:
        held = self.holding(*attributes)
        return sparse.overlaps(held, held, items, others)[1] >= 0


def sharing_lift(held: Matrix, pairs: Matrix) -> tuple[Floats, Floats]:
    """For each column, how many of the `pairs` have it on both sides, and how many would by chance."""
    degree = sparse.row_sums(pairs)
    columns = sparse.transpose(held)
    seen = sparse.column_overlaps(held, sparse.row_numbers(pairs), pairs.indices, pairs.data)
    return seen, sparse.floats(((columns @ degree) ** 2 - columns @ degree**2) / max(degree.sum(), 1))


def attribute_of(column: str) -> str:
    """The attribute that a column holds, which is "brand" for "Vendor"."""
    column = snake_case(column)
    return next((name for name, pattern in _COLUMNS.items() if re.search(pattern, column)), column)


def _from_columns(catalog: Catalog, types: Ints, wanted: list[str]) -> pl.DataFrame:
    """The cells that could be a match. Those of `wanted` attributes are taken as they are."""
    attribute = pl.col("name").replace({name: attribute_of(name) for name in catalog.attributes["name"].unique()})
    cells = catalog.attributes.filter(~pl.col("name").is_in(shipped.words("fit_columns"))).select(
        "item", attribute=attribute, shown=pl.col("value").str.strip_chars()
    )
    several = pl.col("shown").str.extract_all(r"[^,;|/\s][^,;|/]*")
    cells = cells.with_columns(
        shown=pl.when(pl.col("attribute") == "colour").then(several).otherwise(pl.concat_list("shown"))
    ).explode("shown")
    cells = cells.with_columns(pl.col("shown").str.strip_chars()).unique(maintain_order=True)
    asked = pl.col("attribute").is_in(wanted)
    # A shared weight, size or "yes" is no match, and neither is one of ten colours that a product comes in.
    measure = pl.col("shown").str.contains(r"(?i)^[\W\d]*\d|^(yes|no|true|false|x*[sml]|x+l)$|https?:")
    measure = (measure & (pl.col("attribute") != "brand")) | pl.col("attribute").str.contains("size|weight")
    cells = cells.filter(asked | ~measure, pl.col("shown").str.len_chars() <= 40)
    cells = cells.filter(asked | (pl.len().over("item", "attribute") <= 2))
    cells = cells.with_columns(value=stems(cells["shown"]), type=types[cells["item"]])
    # A column that the product type decides, such as a department, is more taxonomy.
    taxonomy = (pl.len().over("attribute", "type", "value") > pl.len().over("attribute", "type") / 2).mean().over(
        "attribute"
    ) > 0.9
    return cells.filter(asked | ~taxonomy | pl.col("attribute").is_in(list(_USUAL_LIFT))).drop("type")


def _from_titles(tokens: pl.DataFrame, brands: pl.Series, lexicon: Lexicon, heads: frozenset[str]) -> pl.DataFrame:
    """Colours, patterns and materials that a title names as the product's own, and a known brand that starts it."""
    aside = so_far(pl.col("word").is_in(listed("prepositions.en") - {"of", "in", "for"} | {"+"})) > 0
    tokens = tokens.select("row", "word", "written", place=place_in()).filter(~aside)
    # "Samsung" at the start of a case's title is the phone's maker.
    makers = brands.filter(~brands.is_in([*lexicon.parents, *heads]) & (brands.str.count_matches(" ") < LONGEST_PHRASE))
    found = [
        find_phrases(tokens, makers).filter(pl.col("place") < pl.col("length")).with_columns(attribute=pl.lit("brand"))
    ]
    for attribute in ("colour", "pattern", "material"):
        named = find_phrases(tokens, listed(f"{attribute}s") - heads - {"clear", "transparent"})
        found.append(named.with_columns(pl.col("written").str.to_lowercase(), attribute=pl.lit(attribute)))
    return pl.concat(found).select(item="row", attribute="attribute", shown="written", value="phrase")


def _names(tokens: pl.DataFrame, known: pl.DataFrame, kinds: Kinds, lexicon: Lexicon, pairs: Matrix) -> pl.DataFrame:
    """Words that name a range or a maker ("Regency"): they span kinds, and shoppers or a brand keep to them."""
    ordinary = listed("colours", "materials", "patterns", "units", "marketing", "audiences", "placeholders", "fit_cues")
    ordinary |= listed("prepositions", "conjunctions", "negations") | frozenset(lexicon.heads) | set(lexicon.parents)
    brands = known.filter(pl.col("attribute") == "brand").group_by("item").agg(brand=pl.col("value").min())
    ordinary |= listed("sizes") | set(brands["brand"].filter(brands["brand"].is_duplicated()).str.split(" ").explode())
    word = pl.col("word")
    tokens = with_word_facts(
        tokens.select("row", "word", "written"),
        aside=word.is_in(listed("prepositions.en") - {"of"} | {"(", "[", "-"}),
        own=~word.is_in(ordinary),
        plain=word.str.contains(r"^\p{L}{3,}$") & ~word.str.ends_with("ed"),
    )
    usable = (so_far(pl.col("aside")) == 0) & pl.col("own") & pl.col("plain")
    tokens = tokens.select("row", "word", "written", usable=usable, opens=so_far(pl.col("own")) == 1)
    tokens = tokens.with_columns(paired=neighbour("usable", 1)).filter("usable")
    single = {"value": "word", "shown": "written"}
    double = {name: pl.concat_str(own, pl.col(own).shift(-1), separator=" ") for name, own in single.items()}
    found = pl.concat(
        tokens.select("opens", item="row", **forms).filter(tokens[kept], pl.col("value").is_duplicated())
        for kept, forms in (("usable", single), ("paired", double))
    )
    found = found.unique(["item", "value"], keep="first", maintain_order=True).join(
        known, on=["item", "value"], how="anti"
    )
    found = found.with_columns(kind=kinds.kind[found["item"]]).join(brands, on="item", how="left")
    found = found.filter(
        pl.col("kind").n_unique().over("value") > 1, pl.len().over("value") <= 20 + len(kinds.kind) / 40
    )
    # A word that mostly goes with one kind describes that kind, and the rest are misreadings.
    found = found.filter(
        pl.len().over("value", "kind").max().over("value") <= (_ONE_KIND * pl.len().over("value")).clip(2)
    )
    numbers, values = numbered(found["value"])
    seen, expected = sharing_lift(sparse.matrix(found["item"], numbers, 1, (len(kinds.kind), len(values))), pairs)
    found = found.with_columns(lift=((seen + 0.5) / (expected + 0.5))[numbers], expected=expected[numbers])

    # A word for a thing ("chicken") or a quality ("slim") only becomes a name through what shoppers do.
    english = pl.lit(values.str.split(" ").list.eval(in_dictionary(pl.element())).list.all()[numbers])
    one_maker = (pl.col("brand").n_unique().over("value") == 1) & (pl.len().over("value") > 2)
    untested = (pl.col("expected") < 0.5) & ~english & one_maker
    # Two words that open the titles of several kinds are a name in any shop: "Harbour Kings" and its expansion.
    untested |= (pl.col("expected") < 0.5) & pl.col("value").str.contains(" ") & pl.col("opens").all().over("value")
    kept_to = pl.col("lift") >= _NAME_LIFT
    found = found.filter(kept_to | untested, ~is_english_name(pl.col("value")))
    # Where a pair of words is a name, its words are not.
    inside = (
        found.filter(pl.col("value").str.contains(" ")).select("item", pl.col("value").str.split(" ")).explode("value")
    )
    inside = found.join(inside.unique().with_columns(inside=True), on=["item", "value"], how="left")
    found = inside.filter(pl.col("inside").fill_null(False).mean().over("value") < 0.8)
    shouted = pl.col("shown") == pl.col("shown").str.to_uppercase()
    shown = pl.when(shouted & pl.col("shown").str.contains(r".{5}|[AEIOU].*[AEIOU]")).then(
        pl.col("shown").str.to_titlecase()
    )
    return found.select("item", attribute=pl.lit("name"), shown=pl.coalesce(shown, "shown"), value="value")


def _lifts(table: pl.DataFrame, kinds: Kinds, pairs: Matrix) -> pl.DataFrame:
    """How much likelier than chance each kind's co-purchases share each attribute, drawn toward the whole shop's."""
    size, kind = len(kinds.kind), kinds.kind + 1
    items, others = sparse.row_numbers(pairs), pairs.indices
    shuffled = np.random.default_rng(0).permutation(others)
    found = [pl.DataFrame(schema={"attribute": pl.String, "kind": pl.Int64, "lift": pl.Float64})]
    for (attribute,), rows in table.group_by("attribute"):
        numbers, values = numbered(rows["number"])
        held = sparse.matrix(rows["item"], numbers, 1, (size, len(values)))
        holds = np.diff(held.indptr) > 0
        at = np.flatnonzero(holds[items])
        shared = (items[at][sparse.overlaps(held, held, items[at], side[at])[1] >= 0] for side in (others, shuffled))
        seen, expected = (np.bincount(kind[sharing], minlength=len(kinds.names) + 1) for sharing in shared)
        overall = (seen.sum() + 10 * _USUAL_LIFT.get(attribute, 1)) / (expected.sum() + 10)
        lift = (seen + 10 * overall) / (expected + 10)
        found.append(pl.DataFrame({"attribute": attribute, "kind": np.arange(len(lift)) - 1, "lift": lift}))
    return pl.concat(found)


def mine_matches(
    catalog: Catalog, tokens: pl.DataFrame, kinds: Kinds, types: Ints, lexicon: Lexicon, pairs: Matrix,
    settings: MatchSettings,
) -> Matches:  # fmt: skip
    """`pairs` are co-purchases of different kinds, each of weight 1."""
    size = len(catalog.products)
    ignored = {"", *stems(settings.ignore), *stems(map(attribute_of, settings.ignore)), *listed("placeholders")}
    chosen = {name.lower(): [*map(attribute_of, names)] for name, names in settings.important.items()}
    table = _from_columns(catalog, types, [*chain(*chosen.values())]).filter(~pl.col("value").is_in(ignored))
    if settings.infer:
        mined = _from_titles(
            tokens, table.filter(pl.col("attribute") == "brand")["value"], lexicon, frozenset(lexicon.heads)
        )
        table = pl.concat([table, mined.join(table, on=["item", "attribute"], how="anti")])
        table = pl.concat([table, _names(tokens, table, kinds, lexicon, pairs)])
    table = table.filter(~pl.col("value").is_in(ignored), ~stems(table["attribute"]).is_in(ignored))
    # The mustard of a dressing is no colour.
    table = table.filter(
        ~pl.col("attribute").is_in(["colour", "pattern", "material"]) | pl.Series(~kinds.consumable[table["item"]])
    )
    usual = table.group_by("attribute", "value", "shown").len().sort("len", "shown", descending=[True, False])
    usual = usual.unique(["attribute", "value"], keep="first").sort("attribute", "value").with_row_index("number")
    held = table.join(usual, on=["attribute", "value"]).select("item", "number").unique().sort("item", "number")
    table = held.hstack(usual.select("attribute", "value", "shown")[held["number"]])
    table = table.with_columns(kind=pl.Series(kinds.kind[table["item"]], dtype=pl.Int64))
    table = table.join(_lifts(table, kinds, pairs), on=["attribute", "kind"], how="left", maintain_order="left")

    by_name = (
        pl.coalesce(
            pl.lit(names.str.to_lowercase()).replace_strict(chosen, default=None, return_dtype=pl.List(pl.String))
            for names in (catalog.products["product_type"], kinds.kind_name)
        )
        .gather("item")
        .list.contains(pl.col("attribute"))
    )
    # What most of the shop has in common tells a shopper nothing.
    rarity = (size / pl.len().over("number")).log()
    holders = pl.len().over("number") / pl.col("item").n_unique().over("attribute")
    plain = pl.col("attribute").is_in(["colour", "material"]) & (holders > 0.2) & (pl.len().over("attribute") > 50)
    important = pl.coalesce(by_name, (pl.col("lift") >= _IMPORTANT_LIFT) & (rarity > np.log(1.5)) & ~plain)
    weight = important * pl.col("lift").clip(_IMPORTANT_LIFT, 20).log() * rarity.clip(0.1)
    return Matches(table.with_columns(weight=weight).select(*MATCHES).cast(MATCHES), size)


def brands_named(titles: pl.Series, matches: Matches) -> Flags:
    """Which titles have their product's brand. One that only a column names may be the wholesaler."""
    brands = matches.table.filter(attribute="brand")
    title = pl.lit(titles[brands["item"]]).str.to_lowercase()
    named = title.str.contains(pl.col("shown").str.to_lowercase(), literal=True)
    return np.bincount(brands.filter(named)["item"], minlength=len(titles)) > 0


def known_matches(catalog: Catalog, tokens: pl.DataFrame, known: Matches) -> pl.DataFrame:
    """Rows of `known.important` for a new product: the values that its title or columns have."""
    values = known.distinct
    titled = values.filter(pl.col("attribute") != "brand")
    titled = titled.filter(pl.col("value").is_in(find_phrases(tokens, titled["value"])["phrase"].implode()))
    if (cells := catalog.attributes).is_empty():
        return titled
    given = cells.select(
        attribute=pl.Series(map(attribute_of, cells["name"]), dtype=pl.String), value=stems(cells["value"])
    )
    return pl.concat([titled, values.join(given, on=["attribute", "value"], how="semi")]).unique("number")
