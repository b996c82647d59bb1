"""Knowledge from a teacher, the merchant or the config, laid over one catalog."""

import polars as pl

from eccr.catalog.checks import SHELF_NAMES
from eccr.catalog.kinds import Kinds
from eccr.catalog.words import folded
from eccr.config import Config, FitSettings
from eccr.inputs.shop import Catalog
from eccr.knowledge import shipped
from eccr.knowledge.corrections import KindNames, latest
from eccr.knowledge.tables import CORRECTION, PRODUCTS, Knowledge

_OWN_READERS = ["model", "audience"]  # dimensions whose values are read as the catalog's own words are


def with_config(knowledge: Knowledge, products: pl.DataFrame, config: Config) -> Knowledge:
    if not config.kinds.types and not config.kinds.products and knowledge.products.is_empty():
        return knowledge
    by_type = {name.lower(): kind for name, kind in config.kinds.types.items()}
    kind = pl.coalesce(
        pl.col("item_id").replace_strict(config.kinds.products, default=None, return_dtype=pl.String),
        *(
            name.str.to_lowercase().replace_strict(by_type, default=None, return_dtype=pl.String)
            for name in SHELF_NAMES
        ),
    )
    rows = products.select("item_id", kind=kind.str.to_lowercase(), source=pl.lit("config")).drop_nulls()
    return knowledge.replacing("config", Knowledge(pl.concat([PRODUCTS.to_frame(), rows], how="diagonal")))


def corrected_kinds(kinds: Kinds, supplied: pl.DataFrame, corrections: pl.DataFrame) -> Kinds:
    """After the merchant's moves, merges and renamings. They change the products that they name, and teach nothing."""
    if corrections.is_empty():
        return kinds
    names, moved = KindNames(corrections), latest(corrections, "move", "kind", supplied["item_id"])
    key = names.keys(pl.coalesce(moved, "kind_name"))
    # A move can bring a restriction. To lift one takes a correction of its own.
    keys = kinds.table.select(key).to_series()
    brought = pl.when(supplied["restricted"].ne_missing("none")).then(shipped.mark_values(keys, "restricted"))
    renamed = key.is_in(shipped.kinds()["kind"].implode()) & (names.names(key) != key)
    stayed = key.eq_missing(names.keys(pl.col("kind_name")))
    return Kinds(
        kinds.table.with_columns(
            sureness=pl.when(moved.is_null()).then("sureness").otherwise(1.0),
            source=pl.when(moved.is_null()).then("source").otherwise(pl.lit(CORRECTION)),
            kind_name=names.names(key),
            # What a product was taken for says nothing of it once it is moved elsewhere.
            shipped_kind=pl.when(renamed).then(key).when(stayed).then("shipped_kind"),
            restricted=pl.coalesce("restricted", brought),
        )
    )


def fit_values(supplied: pl.DataFrame) -> pl.DataFrame:
    """`item`, `attribute` and `value`, from the `fits` of `Knowledge.by_product`."""
    entries = supplied.select(item=pl.row_index().cast(pl.Int32), entry=pl.col("fits").str.split(";")).explode("entry")
    parts = pl.col("entry").str.extract_groups(r"^\s*(?<attribute>[^:]*[^:\s])\s*:\s*(?<value>.*\S)")
    entries = entries.select("item", parts.struct.unnest()).drop_nulls()
    return entries.with_columns(pl.col("attribute").str.to_lowercase().str.replace_all(r"\s+", "_"))


def with_models(settings: FitSettings, values: pl.DataFrame, item_ids: pl.Series) -> FitSettings:
    """Supplied models count as those of `fit.products` do, which win."""
    models = values.filter(attribute="model").group_by("item", maintain_order=True).agg("value")
    given = dict(zip(item_ids.gather(models["item"]), models["value"].to_list(), strict=True))
    return settings.model_copy(update={"products": given | settings.products})


def _squashed(text: pl.Expr) -> pl.Expr:
    return " " + folded(text).str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars() + " "


def supplied_fits(values: pl.DataFrame, catalog: Catalog, kinds: pl.Series, relations: pl.DataFrame) -> pl.DataFrame:
    """Rows for `read_fits`. A value `proves` a fit only where the product's own title or description has it."""
    if (values := values.filter(~pl.col("attribute").is_in(_OWN_READERS))).is_empty():
        return values.rename({"value": "key"})
    texts = catalog.products.select(
        pl.concat_str("title", "description", separator=" | ", ignore_nulls=True)
    ).to_series()
    value = pl.col("value")
    # A bare number or a common word could stand in the text for another reason.
    particular = value.str.contains(r"\d") & value.str.contains(r"\p{L}")
    rows = values.with_columns(
        key=folded(value).str.replace_all(r"[\s_-]", ""),
        shown=value,
        proves=particular & _squashed(pl.lit(texts[values["item"]])).str.contains(_squashed(value), literal=True),
        kind=kinds[values["item"]],
    )
    # A dimension that relations name becomes one dimension for each of them.
    scopes = relations.select("kind", "other_kind", attribute=pl.col("binds").str.to_lowercase().str.split(";"))
    scopes = scopes.explode("attribute").drop_nulls()
    scopes = scopes.select(
        pl.col("attribute").str.strip_chars().str.replace_all(r"\s+", "_"), kind=pl.concat_list("kind", "other_kind")
    ).with_columns(scope=pl.col("kind").list.sort().list.join(" with "))
    rows = rows.join(scopes.explode("kind").unique(), on=["attribute", "kind"], how="left")
    scoped = pl.col("attribute").is_in(scopes["attribute"].implode())
    return rows.with_columns(
        dimension=pl.when(scoped).then(pl.format("{} of {}", "attribute", "scope")).otherwise("attribute")
    )
