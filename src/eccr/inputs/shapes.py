"""Orders in the shapes that people have them, turned into one row a line."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from eccr.errors import InputError
from eccr.inputs import baskets
from eccr.inputs.columns import Columns, find_columns
from eccr.inputs.matching import Matcher
from eccr.inputs.records import LINES_A_BATCH
from eccr.inputs.tables import Table, reading
from eccr.inputs.values import MISSING, plain

_SAMPLE_ROWS = 2_000
_ROW, _PRODUCTS = "basket row", "basket products"
_PRODUCT = ("sku", "item_id", "title")
_WHOLE_ORDER = ("order_id", "customer_id", "timestamp", "status", "cancelled")
_LISTS = "items products basket cart skus item_ids product_ids item_names product_names item_list product_list articles"
# BigCommerce packs an order's lines into one cell: `Product ID: 7, Product Qty: 1, ...|Product ID: 8, ...`.
_PACKED = {"item_id": "ID", "quantity": "Qty", "sku": "SKU", "title": "Name", "price": "Unit Price"}
_ODOO_NAME = r"^\[([^\]]+)\]\s"  # `[CODE] Name`
_ODOO_MARKS = ("order_reference", "order_lines_product", "order_line_product_id", "product_variant")

Batches = Callable[[], Iterator[pl.DataFrame]]


def as_order_lines(columns: Columns, matcher: Matcher | None, file: int) -> Columns:
    """`matcher` has the catalog, if one was given. `file` keeps apart the baskets of files that have no order ids."""
    table = columns.table
    if "order_id" not in columns and "event" in (log := find_columns(table, "events")) and len(log.headers) > 2:
        raise InputError(f"{table.name}: has events, but no order ids. Give it as --events.")
    product = next((columns[role] for role in _PRODUCT if role in columns), None)
    listed = product or table.find(*_LISTS.split())
    lone = not product and table.headers == [listed]  # `items` may head a whole row of products
    if (lone or not listed) and "order_id" not in columns and (ragged := _ragged(table, matcher, int(lone))):
        return _from_baskets(Columns(table, "orders", {}), ragged, "a basket a row", file)
    used = {header for headers in columns.headers.values() for header in headers}
    headers = [header for header in table.headers if "\0" not in header and (header in used or not product)]
    sample = pl.DataFrame()
    with suppress(*([] if columns.headers else [InputError])):  # rows cannot be blamed for a header that is none
        sample = next(table.batches(headers), sample).head(_SAMPLE_ROWS)
    if sample.is_empty():
        return _with_header(columns)
    if not product and (details := table.find("product_details")):
        return _from_packed(columns, details)
    if _continues(columns, sample):
        columns = _filled_down(columns)
    elif found := (None if product else baskets.in_columns(columns, sample)) or (
        listed and baskets.in_one_cell(columns, listed, sample, matcher)
    ):
        return _from_baskets(columns, _unpivoted(columns, found), found.shape, file)
    if listed and not product and not sample[listed].str.contains(r"^\d\d?$").all():  # or it is a number of items
        columns = replace(columns, headers=columns.headers | {"item_id": [listed], "title": [listed]})
    return _with_odoo_codes(columns) if "title" in columns and table.find(*_ODOO_MARKS) else _with_header(columns)


def _with_header(columns: Columns) -> Columns:
    if columns.headers:
        return columns
    raise InputError(
        f"{columns.table.name}: no row looks like a header. Name the columns, or set inputs.orders.order_id and "
        'inputs.orders.item_id to their names. If each row is a basket, add a first row that says "items".'
    )


def _reshaped(columns: Columns, roles: dict[str, list[str]], batches: Batches, shape: str) -> Columns:
    table = replace(columns.table, raw_batches=lambda _: batches(), parquet=None)
    return Columns(table, "orders", roles, shape)


def _of_whole_order(columns: Columns) -> tuple[dict[str, list[str]], list[str]]:
    roles = {role: columns.headers[role] for role in _WHOLE_ORDER if role in columns}
    return roles, list({header: None for headers in roles.values() for header in headers})


def _all_headers(columns: Columns) -> list[str]:
    return list({header: None for headers in columns.headers.values() for header in headers})


def _from_baskets(columns: Columns, rows: Batches, shape: str, file: int) -> Columns:
    """`rows` have a list of `products`, and the order's own columns. Without an id, each row is an order."""

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        for batch in rows():
            number = pl.format("row {} {}", pl.lit(file), pl.int_range(pl.len()) + done)
            lines = batch.with_columns(number.alias(_ROW)).explode(_PRODUCTS)
            yield lines.filter(~plain(pl.col(_PRODUCTS)).is_in(MISSING))
            done += len(batch)

    product = [_PRODUCTS]
    roles = {"order_id": [_ROW]} | _of_whole_order(columns)[0] | {"item_id": product, "title": product}
    return _reshaped(columns, roles, batches, shape)


def _unpivoted(columns: Columns, found: baskets.Baskets) -> Batches:
    kept = _of_whole_order(columns)[1]

    def batches() -> Iterator[pl.DataFrame]:
        for batch in columns.table.batches([*kept, *found.headers]):
            cells = batch.drop(kept).with_row_index(_ROW).unpivot(index=_ROW).drop_nulls()
            products = cells.select(_ROW, found.products.alias(_PRODUCTS)).explode(_PRODUCTS)
            products = products.drop_nulls().group_by(_ROW).agg(_PRODUCTS)
            yield batch.with_row_index(_ROW).select(_ROW, *kept).join(products, _ROW).sort(_ROW)

    return batches


def _ragged(table: Table, matcher: Matcher | None, skipped: int) -> Batches | None:
    """A basket a row with no header, if the rows are surely that, and not order lines that lack their header."""

    def batches() -> Iterator[pl.DataFrame]:
        with reading(table.name):
            rows = islice(table.grid(), skipped, None)
            while some := list(islice(rows, LINES_A_BATCH)):
                cells = pl.Series(_PRODUCTS, some, pl.List(pl.String))
                yield cells.list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls()).to_frame()

    rows = next(batches(), pl.DataFrame(schema={_PRODUCTS: pl.List(pl.String)})).to_series()
    rows = rows.filter(rows.list.len() > 0)
    if not (rows.list.len() > 1).any():
        return None
    if skipped:
        return batches
    if not baskets.are_products(rows.head(_SAMPLE_ROWS), matcher):
        return None
    # A header's names are not bought below it, as at least one of a first basket's products is.
    first, later = rows[0].str.to_lowercase(), rows[1:].explode().str.to_lowercase()
    bought = first.is_in(later.implode()).any() or baskets.in_catalog(first, matcher) > 0.5
    return batches if bought else None


def _from_packed(columns: Columns, details: str) -> Columns:
    roles, kept = _of_whole_order(columns)
    line = pl.col(details).str.replace_all(r"\s", " ").str.replace_all(r"\|? ?(Product ID:)", "\0$1").str.split("\0")
    fields = (
        pl.col(details).str.extract(rf"(?s)Product {field}: (.*?)(?:, Product [A-Z][\w ]*:|$)").alias(f"line {role}")
        for role, field in _PACKED.items()
    )
    select = [*kept, *fields]

    def batches() -> Iterator[pl.DataFrame]:
        for batch in columns.table.batches([*kept, details]):
            lines = batch.with_columns(line).explode(details).filter(pl.col(details) != "").select(select)
            yield lines.with_columns(pl.col("line item_id").replace("0", None))  # a custom line, or a deleted product

    return _reshaped(
        columns, roles | {role: [f"line {role}"] for role in _PACKED}, batches, "an order's lines in one cell"
    )


def _continues(columns: Columns, sample: pl.DataFrame) -> bool:
    """Whether an order's id is on its first row alone: no id recurs, and a row without one agrees with that above."""
    if "order_id" not in columns:
        return False
    ids = sample[columns["order_id"]]
    if ids[0] is None or not ids.has_nulls() or ids.drop_nulls().is_duplicated().any():
        return False
    said = (sample[columns[role]] for role in ("timestamp", "customer_id") if role in columns)
    return all((cells == cells.forward_fill().shift()).filter(ids.is_null()).all() for cells in said)


def _filled_down(columns: Columns) -> Columns:
    order, whole = pl.col(columns["order_id"]), _of_whole_order(columns)[1]

    def batches() -> Iterator[pl.DataFrame]:
        above: list[pl.DataFrame] = []
        for batch in columns.table.batches(_all_headers(columns)):
            rows = pl.concat([*above, batch])
            rows = rows.with_columns(pl.col(whole).forward_fill().over(order.is_not_null().cum_sum()))
            yield rows.tail(len(batch))
            above = [rows.tail(1)]

    return _reshaped(columns, columns.headers, batches, "blank order ids continuing the order above")


def _with_odoo_codes(columns: Columns) -> Columns:
    name = pl.col(columns["title"])

    def batches() -> Iterator[pl.DataFrame]:
        for batch in columns.table.batches(_all_headers(columns)):
            yield batch.with_columns(name.str.replace(_ODOO_NAME, ""), name.str.extract(_ODOO_NAME).alias("line sku"))

    roles = {
        role: headers for role, headers in columns.headers.items() if role == "title" or headers[0] != columns["title"]
    }
    return _reshaped(columns, {"sku": ["line sku"]} | roles, batches, columns.shape)
