"""Magento's catalog_product CSV. A configurable product lists the SKUs of the simple products that are its variants."""

import polars as pl

from eccr.inputs.platforms.sheet import SPLIT, Sheet, split, with_categories
from eccr.inputs.platforms.units import catalog_of
from eccr.inputs.shop import Catalog
from eccr.inputs.tables import Table
from eccr.inputs.values import word

COLUMNS = {
    "title": ("name",),
    "type": ("product_type",),  # simple or configurable: not what the thing is
    "image": ("base_image",),
    "sale_price": ("special_price",),
    "page_links": ("related_skus",),
    "cart_links": ("crosssell_skus",),
    "page_positions": ("related_position",),
    "cart_positions": ("crosssell_position",),
    "available": ("is_in_stock",),
    "tags": (),
} | {
    name: (name,)
    for name in (
        "sku", "store_view_code", "description", "short_description", "categories", "price", "product_online",
        "visibility", "special_price_to_date", "manage_stock", "use_config_manage_stock",
        "additional_attributes", "configurable_variations",
    )
}  # fmt: skip
FACT_COLUMNS = ("brand", "manufacturer", "color", "size", "material")
_MARKS = ("attribute_set_code", "additional_attributes", "configurable_variations", "product_online", "store_view_code")
_BOOKKEEPING = (
    r"^(sku|default|image|cost|new|sale|\w+_options|quantity_and_stock_status|shipment_type|(price|sku|weight)_type"
    r"|(links|samples|gift|giftcard|meta|msrp|tax|ts|url|use_config|custom_layout|custom_design)_\w+|is_returnable)$"
)


def read(table: Table) -> Catalog | None:
    if not (table.find("sku") and table.find("name") and table.find(*_MARKS)):
        return None
    sheet = Sheet(table, COLUMNS)
    sheet.require(sheet.rows["sku"], sheet.rows["title"], "SKU")
    # Rows for store views repeat a SKU with translations. The default row comes first and is the one kept.
    rows = _typed(sheet).drop_nulls("sku").sort("store_view_code", maintain_order=True)
    rows = rows.filter(pl.col("store_view_code").eq_missing(pl.col("store_view_code").first().over("sku")))

    children = rows.select(parent="sku", stocked="available", cell=split(pl.col("configurable_variations"), "|"))
    children = children.explode("cell").with_columns(sku=pl.col("cell").str.extract(r"(?:^|,)sku=(.+?)(?:,\w+=|$)"))
    children = children.filter(pl.col("sku") != pl.col("parent")).sort("parent").unique("sku", keep="first")
    rows = rows.join(children, "sku", "left", maintain_order="left")
    variant = pl.col("parent").is_not_null()
    rows = rows.with_columns(
        item_id=pl.coalesce("parent", "sku"),
        variant_id=pl.when(variant).then("sku"),
        link_id=pl.when(~variant).then("sku"),
        name="title",
        available=pl.col("available") & (~variant | pl.col("stocked").fill_null(True)),
        sellable=pl.when(variant).then("enabled").otherwise("sellable"),  # a variant is never visible by itself
    )
    facts = [sheet.facts((name, table.find(name)) for name in FACT_COLUMNS), _pairs(rows, "additional_attributes")]
    return catalog_of(table, "magento", rows, pl.concat(facts), displayed=_pairs(rows, "cell"))


def _typed(sheet: Sheet) -> pl.DataFrame:
    untracked = ~sheet.booleans("manage_stock") & ~sheet.booleans("use_config_manage_stock").fill_null(False)
    enabled = pl.lit(sheet.switched_on("product_online"))
    rows = sheet.rows.with_columns(
        description=pl.concat_str("short_description", "description", separator=" ", ignore_nulls=True),
        # Magento fills in the first day of every special price, so only the last day tells of a passing sale.
        price=sheet.price("special_price_to_date"),
        tags=split(pl.col("tags"), ","),
        available=pl.when(~untracked.fill_null(False)).then(sheet.booleans("available")),
        enabled=enabled,
        sellable=enabled
        & ~word(pl.col("visibility")).is_in(["notvisibleindividually", "search", "1", "3"]).fill_null(False)
        & word(pl.col("type")).ne_missing("giftcard"),
    )
    for slot in ("page", "cart"):
        rows = rows.with_columns(sheet.links(f"{slot}_links", pl.lit(_in_order(sheet.rows, slot))))
    # Every path starts at the store's root category, which says nothing.
    path = split(pl.element(), "/", escapes=True)
    path = pl.when(path.list.len() > 1).then(path.list.slice(1)).otherwise(path)
    paths = split(pl.col("categories"), ",", escapes=True)
    return with_categories(
        rows, paths.list.eval(pl.element().filter(pl.element() != "Default Category")).list.eval(path)
    )


def _in_order(rows: pl.DataFrame, slot: str) -> pl.Series:
    """Each row's linked SKUs by their positions, which a second cell gives."""
    links = rows.select("row", sku=split(pl.col(f"{slot}_links"), ","), positions=f"{slot}_positions").explode("sku")
    position = pl.col("positions").str.split(",").list.get(pl.int_range(pl.len()).over("row"), null_on_oob=True)
    links = links.drop_nulls("sku").with_columns(position=position.str.strip_chars().cast(pl.Int64, strict=False))
    links = links.sort("position", nulls_last=True, maintain_order=True).group_by("row").agg("sku")
    return rows.select("row").join(links, "row", "left", maintain_order="left")["sku"]


def _pairs(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """`color=Blue,material=Cotton|Wool`. Values may hold commas, and are quoted if the export asked for it."""
    pairs = rows.select("row", pair=pl.col(column).str.replace_all(r",([a-zA-Z]\w*=)", f"{SPLIT}$1").str.split(SPLIT))
    pairs = pairs.explode("pair").select(
        "row",
        name=pl.col("pair").str.extract(r"^(\w+)="),
        value=split(pl.col("pair").str.extract(r"(?s)=(.*)"), "|"),
    )
    pairs = pairs.filter(~pl.col("name").str.contains(_BOOKKEEPING)).explode("value")
    return pairs.with_columns(pl.col("value").str.replace(r'(?s)^"(.*)"$', "$1").str.replace_all('""', '"'))
