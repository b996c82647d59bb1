"""A Google Merchant feed as a table. Rows that share an `item_group_id` are one product's variants."""

import re

import polars as pl

from eccr.inputs.headers import snake_case
from eccr.inputs.on_sale import sellable
from eccr.inputs.platforms.sheet import Sheet, category_path, split
from eccr.inputs.platforms.units import catalog_of
from eccr.inputs.shop import Catalog
from eccr.inputs.tables import Table

_NAMES = {
    "sku": "id",
    "parent_id": "item_group_id",
    "url": "link",
    "image": "image_link",
    "available": "availability",
    "page_links": "related_product",
    "sale_dates": "sale_price_effective_date",
    "categories": "google_product_category",
} | {name: name for name in ("title", "description", "product_type", "price", "sale_price", "product_detail")}
COLUMNS = {name: (header, f"g:{header}") for name, header in _NAMES.items()} | {"tags": ("tags",)}
_BOOKKEEPING = re.compile(
    r"gtin|mpn|condition|adult|pause|language|guid|pub_date|updated|published|multipack|is_bundle|installment"
    r"|identifier_exists|external_seller_id|product_highlight|size_system|popularity_rank|question_and_answer|certification"
    r"|(shipping|ships|tax|custom_label|ads|adwords|promotion|loyalty|subscription|unit_pricing|pickup|return|structured"
    r"|transit|free_shipping|display_ads|shopping_ads|item_group|feed|sell_on|cost|quantity|inventory)(_.*)?"
    r"|.*_(link|date|time|destination|price|weight|length|width|height)"
)
_PART = r'\s*("(?:[^"]|"")*"|[^:,]*)'
_DETAIL = f"{_PART}:{_PART}:{_PART}"  # section:name:value


def read(table: Table) -> Catalog | None:
    def has(*names: str) -> bool:
        return all(table.find(*COLUMNS[name]) for name in names)

    marked = has("image") or has("parent_id") or has("categories") or has("url", "available")
    return read_items(table) if has("sku", "title") and marked else None


def read_items(table: Table) -> Catalog:
    sheet = Sheet(table, COLUMNS)
    sheet.require(sheet.rows["sku"], sheet.rows["title"], "id")
    own_path = category_path(pl.col("product_type"))
    rows = sheet.rows.with_columns(
        sheet.links("page_links", split(pl.col("page_links"), ",")),
        item_id=pl.coalesce("parent_id", "sku"),
        variant_id=pl.when(pl.col("parent_id").is_not_null()).then("sku"),
        platform_id="sku",
        link_id="sku",
        name="title",
        price=sheet.price("sale_dates"),
        available=sheet.booleans("available"),
        sellable=sellable(table, sheet.cells, *COLUMNS["available"]),
        product_type=own_path.list.last(),
        categories=pl.coalesce(own_path, category_path(pl.col("categories"))),
        tags=split(pl.col("tags"), ","),
    ).drop_nulls("sku")

    others = (header for header in sheet.cells.columns if header not in sheet.headers.values())
    named = ((snake_case(re.sub(r"^[gcGC]:|[:(].*", "", header)), header) for header in others)
    facts = sheet.facts((name, header) for name, header in named if not _BOOKKEEPING.fullmatch(name))
    several = pl.when(pl.col("name").is_in(["color", "material"])).then(split(pl.col("value"), "/"))
    facts = facts.with_columns(value=pl.coalesce(several, pl.concat_list("value"))).explode("value")

    details = rows.select("row", detail=pl.col("product_detail").str.extract_all(_DETAIL)).explode("detail")
    name, value = (pl.col("detail").str.extract(_DETAIL, group).str.strip_chars('"') for group in (2, 3))
    details = details.select("row", name=name, value=value.str.replace_all('""', '"'))
    return catalog_of(table, "google", rows, facts, displayed=details)
