"""The catalog that orders and events imply, for a shop that gives none."""

from collections.abc import Sequence

import polars as pl

from eccr.inputs.assemble import assemble, clean_titles
from eccr.inputs.lines import Lines
from eccr.inputs.meanings import PRODUCT_ROLES, without_custom_lines
from eccr.inputs.shop import Catalog
from eccr.inputs.values import MISSING, numbers, plain

_FACTS = ("title", "brand", "category", "price")


def implied_catalog(files: Sequence[Lines]) -> Catalog:
    """Each product takes its commonest title, brand, category and price. Without titles, the middle two name it."""
    parts = [pl.DataFrame(schema=dict.fromkeys(["item_id", "sku", *_FACTS], pl.String) | {"price": pl.Float64})]
    for lines in files:
        seen = without_custom_lines(lines.distinct(*PRODUCT_ROLES, "category").drop("^raw_.*$"), lines)
        parts.append(seen.with_columns(numbers(seen["price"], lines.table, strict=False)) if "price" in seen else seen)
    rows = pl.concat(parts, how="diagonal").with_columns(pl.col("title").map_batches(clean_titles, pl.String))
    rows = rows.with_columns(pl.when(~plain(pl.col(fact)).is_in(MISSING)).then(fact) for fact in _FACTS[:3])
    # One column may serve as both, and then a code is no title.
    is_code = pl.col("title").eq_missing(pl.col("item_id")) & pl.col("title").str.contains(r"^\S*\d\S*$")
    rows = rows.with_columns(pl.when(~is_code).then("title"))
    code = pl.coalesce("item_id", "sku")
    rows = rows.with_columns(item_id=pl.when(~code.str.contains(r"^\(not set\)$")).then(code))

    # A line without a code is a product of its own name, unless a product with a code has that name.
    coded = rows.drop_nulls("item_id")
    named = rows.filter(
        pl.col("item_id").is_null(),
        ~plain(pl.col("title")).is_in(coded.select(plain(pl.col("title"))).to_series().implode()),
    )
    rows = pl.concat([coded, named.with_columns(item_id="title")])

    # Codes that differ only in case are one product where their titles agree.
    spellings = _commonest(rows, "title").join(rows.group_by("item_id").agg(pl.sum("lines")), "item_id")
    usual = pl.col("item_id").sort_by("lines", "item_id", descending=[True, False]).first()
    spellings = spellings.with_columns(usual=usual.over(pl.col("item_id").str.to_lowercase(), plain(pl.col("title"))))
    merged = spellings.filter(pl.col("usual") != pl.col("item_id"))
    rows = rows.with_columns(pl.col("item_id").replace(merged["item_id"], merged["usual"]))

    products = rows.select("item_id").unique()
    for fact in _FACTS:
        products = products.join(_commonest(rows, fact), "item_id", "left")
    path = (
        pl.col("category").str.replace_all(r"(\w)\.(\w)|\s*[>|/]\s*", "$1|$2").str.replace_all("_", " ").str.split("|")
    )
    described = pl.concat_str("brand", path.list.last(), separator=" ", ignore_nulls=True).replace("", None)
    products = products.with_columns(
        categories=path, product_type=path.list.last(), title=pl.coalesce("title", described)
    )
    brands = products.select("item_id", name=pl.lit("brand"), value="brand")
    aliases = merged.select(item_id="usual", variant_id="item_id")
    return assemble(files[0].table.name, products, aliases, brands)


def _commonest(rows: pl.DataFrame, fact: str) -> pl.DataFrame:
    counted = rows.drop_nulls(fact).group_by("item_id", fact).agg(pl.sum("lines"))
    return counted.sort("lines", fact, descending=[True, False]).unique("item_id", keep="first").drop("lines")
