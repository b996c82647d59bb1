"""Rows that name products by their ids, turned into a numbered `Catalog`. Every catalog reader ends here."""

import html

import polars as pl

from eccr.errors import InputError
from eccr.inputs.families import lift_shared, with_parents
from eccr.inputs.shop import ATTRIBUTES, PRODUCTS, VARIANTS, Catalog
from eccr.inputs.values import plain


def assemble(
    name: str,
    products: pl.DataFrame,
    variants: pl.DataFrame | None = None,
    attributes: pl.DataFrame | None = None,
    listings: pl.DataFrame | None = None,
    platform: str = "plain",
) -> Catalog:
    """Sort, number and check a catalog that was read from the file `name`.

    The frames have the columns of their schemas, with `item_id` for `item` and `variant_id` for `variant`. Absent
    columns take their defaults. Rows that repeat an id are merged, unless their titles differ. Variants may have any
    of a product's columns: a parent takes from them its stock, and what it lacks.
    """
    products = _merge_repeats(name, _complete(products, dict(PRODUCTS)), "item_id")
    variants = _complete(variants, {"variant_id": pl.String(), **PRODUCTS}).drop_nulls("item_id")
    variants = _merge_repeats(name, variants, "variant_id")
    parents = products.select("item_id", stocked="available", usual_price="price", offered="sellable")
    variants = variants.join(parents, "item_id", "left", maintain_order="left")
    offered = pl.coalesce("offered", pl.col("sellable").fill_null(True).any().over("item_id"))
    variants = variants.with_columns(withheld=offered & ~pl.col("sellable").fill_null(True))
    variants = variants.with_columns(
        available=pl.coalesce("available", "stocked") & ~pl.col("withheld"), price=pl.coalesce("price", "usual_price")
    )
    unknown_stock = _unknown_stock(products, variants)
    variants = variants.with_columns(pl.col("available").fill_null(True))
    products = with_parents(products, variants).sort("item_id")
    if products.is_empty():
        raise InputError(f"{name}: has no products.")
    products = products.with_columns(unescaped(products["product_type"])).with_columns(
        pl.col("categories", "tags").fill_null([]),
        pl.col("available", "sellable").fill_null(True),
        _usual_spelling(pl.col("product_type")),
        title=pl.coalesce("title", "item_id"),
    )
    items = products.select("item_id", item=pl.int_range(pl.len(), dtype=pl.Int32))
    variants = variants.join(items, "item_id").sort("item", "variant_id")
    numbers = variants.select("item_id", "variant_id", variant=pl.int_range(pl.len(), dtype=pl.Int32))

    def numbered(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(_complete(rows, dict.fromkeys(["item_id", "variant_id"], pl.String())))
        rows = rows.join(items, "item_id", maintain_order="left")
        rows = rows.join(numbers, ["item_id", "variant_id"], "left", maintain_order="left")
        return rows.select("item", "variant", pl.exclude("item", "variant", "item_id", "variant_id"))

    attributes = _complete(attributes, dict.fromkeys(["item_id", "variant_id", "name", "value"], pl.String()))
    attributes = attributes.with_columns(pl.col("value").map_batches(unescaped, pl.String))
    return Catalog(
        products.select(PRODUCTS.names()),
        variants.select(VARIANTS.names()),
        lift_shared(numbered(attributes.drop_nulls(["name", "value"])), variants).unique().sort(ATTRIBUTES.names()),
        pl.DataFrame() if listings is None else numbered(listings).sort("item", "variant", maintain_order=True),
        platform,
        unknown_stock=unknown_stock,
        withheld_variants=variants.filter("withheld")["variant_id"].alias("id"),
    )


def _unknown_stock(products: pl.DataFrame, variants: pl.DataFrame) -> pl.Series:
    """A product's stock is known only if that of all its variants is."""
    lone, blank = products.join(variants, "item_id", "anti"), pl.col("available").is_null()
    ids = lone.filter(blank)["item_id"], *variants.filter(blank).select("item_id", "variant_id")
    return pl.concat(ids).unique().sort().alias("id")


def unescaped(texts: pl.Series) -> pl.Series:
    """Without HTML entities. `R&D` and `Black&reg` stay, since an entity ends in `;`."""
    texts = texts.str.replace_all(r"&(?:amp;)+(#?\w+;)", "&$1")  # escaped twice
    entities = texts.str.extract_all(r"&#?\w{1,32};").explode().drop_nulls().unique().to_list()
    if entities:
        texts = texts.str.replace_many(entities, list(map(html.unescape, entities)))
    return texts.str.normalize("NFC")


def clean_titles(titles: pl.Series) -> pl.Series:
    """One line of plain text."""
    return unescaped(titles).str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars().replace("", None)


def plain_text(markup: pl.Series) -> pl.Series:
    """A description without its HTML."""
    markup = markup.str.replace_all(r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->", " ")
    return clean_titles(markup.str.replace_all(r"</?[a-zA-Z][^<>]*>", " "))


def _usual_spelling(names: pl.Expr) -> pl.Expr:
    """`Mugs`, `MUGS` and `mugs.` are one name, spelt as it most often is."""
    return names.mode().min().over(plain(names).str.strip_chars_end("."))


def _complete(rows: pl.DataFrame | None, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    if rows is None:
        return pl.DataFrame(schema=schema)
    absent = (pl.lit(None).alias(column) for column in schema if column not in rows.columns)
    return rows.with_columns(absent).select(pl.col(column).cast(kind) for column, kind in schema.items())


def _merge_repeats(name: str, rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row an id, in order."""
    rows = rows.drop_nulls(key).with_columns(pl.col("title").map_batches(clean_titles, pl.String))
    if rows[key].is_unique().all():
        return rows.sort(key)
    for column, what in (("title", "with different titles"), ("item_id", "under different products")):
        if column == key:
            continue
        seen = rows.group_by(key).agg(pl.col(column).drop_nulls().unique().sort()).sort(key)
        if len(clashes := seen.filter(pl.col(column).list.len() > 1)):
            repeated, (one, other, *_) = clashes.row(0)
            more = f" So do {len(clashes) - 1:,} more ids." if len(clashes) > 1 else ""
            raise InputError(f"{name}: the id {repeated!r} appears {what}: {one[:80]!r} and {other[:80]!r}.{more}")
    # Sorted first, so that the order of the file's rows does not decide which cell is kept.
    rows = rows.sort(rows.columns)
    merged = rows.group_by(key).agg(pl.exclude("available").drop_nulls().first(), pl.col("available").max())
    return merged.sort(key)
