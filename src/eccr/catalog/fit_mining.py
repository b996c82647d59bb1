"""From all that states fit to `Fits`: models, columns, sizes, audiences, animals, and what was supplied."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.audiences import animal_values, audience_values
from eccr.catalog.fit import FITS, Fits
from eccr.catalog.fit_rules import FitRules, fit_classes, learn_bindings, learn_names, models_named, real_models
from eccr.catalog.kinds import Kinds
from eccr.catalog.makers import learn_makers, maker_values
from eccr.catalog.models import VAGUE, Lexicon
from eccr.catalog.sizes import dimension_of, only_takes, read_sizes
from eccr.catalog.statements import with_spelt_values
from eccr.config import FitSettings
from eccr.inputs.shop import Catalog
from eccr.sparse import Flags, Ints, Matrix

_FITS_ANYTHING = r"(?i)\buniversal|\buniversel"
_IS_MODEL = pl.col("attribute") == "model"
_ROWS = pl.Schema({"item": pl.Int32(), "variant": pl.Int32(), "fame": pl.Int64()} | dict(FITS))
del _ROWS["list"]
_NO_ROWS = _ROWS.to_frame()


@dataclass(frozen=True)
class Described:
    """Some products, and what was read of them before their fits."""

    catalog: Catalog
    tokens: pl.DataFrame
    labels: pl.DataFrame
    kinds: Kinds
    audiences: Ints
    stated: pl.DataFrame  # see `read_statements`
    lexicon: Lexicon
    settings: FitSettings

    @cached_property
    def classes(self) -> pl.Series:
        return fit_classes(self.kinds, self.tokens, self.lexicon)

    @cached_property
    def universal(self) -> Flags:
        """The products that the config lets fit anything."""
        named = {name.lower() for name in self.settings.universal}
        names = pl.col("item_id"), pl.col("product_type"), pl.lit(self.kinds.kind_name)
        found = pl.any_horizontal(text.str.to_lowercase().is_in(named) for text in names).fill_null(False)
        return self.catalog.products.select(found).to_series().to_numpy()

    @cached_property
    def claims_all(self) -> Flags:
        """The products whose title claims that they fit anything."""
        return self.catalog.products["title"].str.contains(_FITS_ANYTHING).fill_null(False).to_numpy()


def _by_model(kinds: Kinds) -> Flags:
    return kinds.marked("model") | kinds.marked("device")


def _named(described: Described, rules: FitRules) -> pl.DataFrame:
    classes = described.classes
    stated = with_spelt_values(described.stated, described.tokens, classes, rules.column_values)
    stated = stated.join(rules.names, on=["attribute", "key"], how="left", maintain_order="left", suffix="_usual")
    return stated.with_columns(
        shown=pl.coalesce("shown_usual", "shown"), family=pl.coalesce("family", "key"), kind=classes[stated["item"]]
    )


def learn_fit_rules(described: Described, english: Flags, related: pl.DataFrame, bought: Matrix) -> FitRules:
    kinds, stated, classes = described.kinds, described.stated, described.classes
    lexicon, settings = described.lexicon, described.settings
    cells = stated.filter(~_IS_MODEL, pl.col("shown").str.contains(r"\p{L}"), settings.infer)
    values = cells.select(classes[cells["item"]], "attribute", "key", "shown").drop_nulls().unique().sort(pl.all())
    rules = FitRules(lexicon, learn_names(stated), column_values=values)
    named = _named(described, rules).filter(_IS_MODEL)
    models = real_models(named, described.catalog.products["title"], english, lexicon)
    rules = replace(rules, bindings=learn_bindings(models.filter(~pl.col("negated")), classes, kinds, related, bought))
    # What nothing is bound to, such as "for beginners", is no model.
    bound = _bound(models, described, rules).drop_nulls("dimension")["family"]
    makers = learn_makers(described.tokens, _by_model(kinds)) if settings.infer else []
    return replace(rules, not_models=sorted(set(named["family"].unique()) - set(bound.unique())), makers=makers)


def _bound(stated: pl.DataFrame, described: Described, rules: FitRules) -> pl.DataFrame:
    """The statements with their `dimension`, which is null where one does not bind."""
    # What is "for iPhone, iPad and iPod" is bound to no one model.
    vague = described.stated.filter(pl.col("key") == VAGUE, ~pl.col("key").str.contains(r"\d").any().over("item"))[
        "item"
    ]
    universal, claims_all = described.universal, described.claims_all
    named, listing = models_named(stated.filter(_IS_MODEL, ~pl.col("negated")), len(universal))
    items = stated["item"].to_numpy()
    stated = stated.join(rules.bindings, on="kind", how="left", maintain_order="left", nulls_equal=True)
    # Naming far more models than is usual for the kind means that it fits most things.
    binds = pl.lit(listing[items]) | (pl.col("bound") & (pl.lit(named[items]) <= 2 * pl.col("usual") + 1))
    loose = pl.lit(claims_all[items]) & (pl.col("family").n_unique().over("item") > 1)
    loose = (loose | (_IS_MODEL & pl.col("item").is_in(vague.implode()))) & ~pl.col("explicit")
    free = pl.lit(universal[items]) | pl.col("negated") | loose | pl.col("key").str.contains(_FITS_ANYTHING)
    stated = stated.with_columns(free=free, binds=binds)
    dimension = (
        pl.when(~_IS_MODEL).then(dimension_of(pl.col("attribute"))).when("binds").then(pl.format("model {}", "group"))
    )
    return stated.with_columns(
        dimension=pl.when(~pl.col("free").any().over("item", "attribute", "negated")).then(dimension),
        is_device=_IS_MODEL & ~pl.col("cued") & pl.col("device").fill_null(False),
    )


def _rows(table: pl.DataFrame, **columns: pl.Expr | bool) -> pl.DataFrame:
    """Rows of `_ROWS`, from an `item`, an `attribute` and a `key` at least."""
    if table.is_empty():
        return _NO_ROWS
    usual = {"shown": pl.col("key"), "family": pl.col("key"), "dimension": pl.col("attribute"), "fame": pl.lit(0)}
    usual |= dict.fromkeys(["negated", "is_device", "passive", "proves"], pl.lit(False)) | {"variant": pl.lit(None)}
    table = table.with_columns(**columns)
    return table.with_columns(**{name: usual[name] for name in usual if name not in table}).select(*_ROWS).cast(_ROWS)


def _inferred(described: Described, rules: FitRules) -> pl.DataFrame:
    catalog, tokens, kinds, settings = described.catalog, described.tokens, described.kinds, described.settings
    stated = _named(described, rules)
    stated = stated.filter(~_IS_MODEL | ((pl.col("key") != VAGUE) & ~pl.col("family").is_in(rules.not_models)))
    parts = [_NO_ROWS]
    if len(stated):
        stated = _bound(stated, described, rules)
        parts.append(_rows(stated, passive=pl.col("is_device") | pl.Series(only_takes(stated, kinds)), proves=True))
    values = {"audience": audience_values(described.audiences)}
    if settings.infer:
        sizes = read_sizes(catalog, kinds)
        parts.append(_rows(sizes, passive=pl.lit(only_takes(sizes, kinds)), proves=True))
        values["animal"] = animal_values(catalog, tokens, described.labels, kinds)
        values["maker"] = maker_values(tokens, _by_model(kinds) & ~described.claims_all, rules.makers)
    # Where both products name models, those decide, and a maker's several names cannot part them.
    with_models = pl.col("item").is_in(stated.filter(_IS_MODEL)["item"].implode())
    for name, table in values.items():
        if table.is_empty():
            continue
        passive = (with_models | pl.Series(kinds.marked("device")[table["item"]])) & (name == "maker")
        parts.append(
            _rows(table.cast({"item": pl.Int32}), attribute=pl.lit(name), key=pl.col("value"), passive=passive)
        )
    rows = pl.concat(parts).filter(~pl.col("attribute").is_in([name.lower() for name in settings.ignore]))
    return rows.with_columns(dimension=pl.when(~pl.Series(described.universal)[rows["item"]]).then("dimension"))


def _variant_lists(rows: pl.DataFrame, catalog: Catalog) -> tuple[pl.DataFrame, Ints, Ints]:
    """Rows by list, each list's product and each variant's list. Variants that fit alike share a list."""
    size = len(catalog.products)
    if catalog.variants.is_empty():
        return rows.with_columns(list="item"), np.arange(size, dtype=np.int32), sparse.ints([])
    fact = pl.concat_str("attribute", "key", "negated", separator=":").unique().sort().str.join(";")
    variants = rows.drop_nulls("variant").group_by("item", "variant").agg(facts=fact)
    variants = variants.filter(pl.col("facts").n_unique().over("item") > 1).sort("item", "facts", "variant")
    variants = variants.with_columns(list=(pl.struct("item", "facts").rle_id() + size).cast(pl.Int32))
    lists = variants.unique("list", keep="first", maintain_order=True)
    own = rows.join(lists.select("variant", "list"), on="variant")
    inherited = rows.filter(pl.col("variant").is_null()).join(lists.select("item", "list"), on="item")
    inherited = inherited.join(own, on=["list", "attribute"], how="anti")
    variant_lists = sparse.ints(catalog.variants["item"]).copy()
    variant_lists[variants["variant"]] = variants["list"]
    owners = sparse.ints(np.concatenate([np.arange(size), lists["item"]]))
    return pl.concat([rows.with_columns(list="item"), own, inherited]), owners, variant_lists


def read_fits(
    described: Described, rules: FitRules, supplied: pl.DataFrame, compatible: pl.DataFrame
) -> tuple[Fits, Ints]:
    """The products' fits, and each variant's list. A `supplied` dimension replaces what was inferred on it."""
    classes = described.classes
    inferred = _inferred(described, rules).join(supplied, on=["item", "attribute"], how="anti")
    given = _rows(supplied.filter(pl.col("key") != "any"))
    rows, owners, variant_lists = _variant_lists(pl.concat([inferred, given]), described.catalog)
    # A reason names the first thing shared: the best-known model, or the rarest value of a column.
    first = pl.when(_IS_MODEL).then(-1).otherwise(1) * pl.col("fame")
    table = rows.sort("list", "negated", first, "attribute", "key", "dimension", "shown", "is_device")
    table = table.unique(["list", "attribute", "key", "dimension"], keep="first", maintain_order=True).select(*FITS)
    expected = classes.is_in(rules.bindings.filter("expected")["kind"].implode()).fill_null(False).to_numpy()
    told = np.isin(np.arange(len(classes)), np.r_[table.filter(_IS_MODEL)["list"], supplied["item"]])
    unstated = expected & ~told & ~described.universal & ~described.claims_all
    return Fits(table, owners, compatible, unstated), variant_lists
