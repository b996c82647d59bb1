"""A catalog in eccr's plain columns."""

from collections.abc import Callable

import polars as pl

from eccr.errors import InputError
from eccr.inputs.assemble import assemble, clean_titles, plain_text
from eccr.inputs.columns import HISTORY_MARKS, Columns, find_columns
from eccr.inputs.files import DEEPEST_NESTING
from eccr.inputs.headers import fold, snake_case
from eccr.inputs.on_sale import sellable, sold_out
from eccr.inputs.shop import Catalog
from eccr.inputs.tables import Table
from eccr.inputs.values import MISSING, booleans, numbers, plain, word
from eccr.inputs.wording import count

_PARENT = pl.col("parent_id")


def read_plain_catalog(table: Table) -> tuple[Catalog, list[str]]:
    """The catalog, and what was left out of it."""
    columns = find_columns(table, "catalog")
    _refuse_history(columns)
    columns.require("item_id")
    cells = table.frame()
    rows = pl.DataFrame({role: cells[columns[role]] for role in columns.headers})
    if "title" not in columns:
        _refuse_unread_titles(columns, cells)
        rows = rows.with_columns(title=pl.lit(None, pl.String))
    totals = word(pl.col("item_id")).is_in(["", "total", "totals", "grandtotal"]) & pl.col("title").is_null()
    real = rows.select(pl.col("item_id").is_not_null() & ~totals).to_series()
    cells, rows = cells.filter(real), rows.filter(real)
    notes = [f"{count(left_out, 'row')} without an id"] if (left_out := len(real) - len(rows)) else []
    if rows.is_empty():
        raise InputError(f"{table.name}: has no products.")
    if "title" in columns and rows["title"].is_null().all():
        raise InputError(f"{table.name}: the title column {columns['title']!r} is empty.")

    parsers: dict[str, Callable[[pl.Series], pl.Series]] = {
        "description": plain_text,
        "categories": lambda paths: _split(paths, r"[|>›»]"),
        "tags": lambda tags: _split(tags, r"[|,;]"),
        "available": lambda stock: booleans(stock, table),
        "price": lambda prices: numbers(prices, table),
    }
    rows = rows.with_columns(
        parse(cells[columns[role]]).alias(role) for role, parse in parsers.items() if role in columns
    )
    rows = rows.with_columns(
        sellable(table, cells, *columns.headers.get("available", [])),
        available=pl.when(sold_out(table, cells)).then(False).otherwise(rows.get_column("available", default=None)),
    )
    if "price" in columns and (unread := rows["price"].null_count() - cells[columns["price"]].null_count()):
        notes.append(f"{count(unread, 'price')} that could not be read")
    unwanted = {columns[role] for role in columns.headers}
    if "parent_id" not in columns and (header := _variant_column(table, rows, cells)) and header not in unwanted:
        rows = rows.with_columns(parent_id="item_id", item_id=cells[header].fill_null(rows["item_id"]))
        unwanted.add(header)
    rows = _with_parents(table.name, rows)

    ignored = set(map(fold, table.settings.ignore_columns))
    extra = {
        name: snake_case(name) or name for name in cells.columns if name not in unwanted and fold(name) not in ignored
    }
    owners = rows.select(
        item_id=pl.coalesce(_PARENT, "item_id"), variant_id=pl.when(_PARENT.is_not_null()).then("item_id")
    )
    attributes = pl.concat(
        [owners.clear().with_columns(name=pl.lit(""), value=pl.lit(""))]
        + [
            owners.with_columns(name=pl.lit(name), value=cells[header]).drop_nulls("value")
            for header, name in extra.items()
        ]
    )
    variants = rows.filter(_PARENT.is_not_null()).rename({"item_id": "variant_id", "parent_id": "item_id"})
    return assemble(table.name, rows.filter(_PARENT.is_null()), variants, attributes), notes


def _refuse_history(columns: Columns) -> None:
    """Read as a catalog, an orders file would put its customers' details into the model, as attributes."""
    table = columns.table
    excused = set(map(fold, [*table.settings.ignore_columns, *(columns[role] for role in columns.headers)]))
    for header in filter(None, map(table.find, HISTORY_MARKS)):
        if fold(header) in excused:
            continue
        # A catalog may have an "order number" too, but then one of its own for each product.
        ids = table.frame([header, *columns.headers.get("item_id", [])[:1]])
        if any(column.drop_nulls().is_duplicated().any() for column in ids):
            raise InputError(
                f"{table.name}: has the column {header!r}, so it holds orders or events and is no catalog. Give it as "
                "those: they need no catalog beside them. If it is a catalog, add that column to inputs.ignore_columns."
            )


def _refuse_unread_titles(columns: Columns, cells: pl.DataFrame) -> None:
    """Types or categories can stand in for titles, unless a column of unknown name seems to hold those."""
    others = cells.drop(columns[role] for role in columns.headers)
    wordy = (column.filter(column.str.contains(r"\p{L}{3}")).n_unique() > len(cells) / 2 for column in others)
    if "title" not in columns.table.settings.catalog:
        columns.require("title", *(() if any(wordy) else ("product_type", "categories")))


def _variant_column(table: Table, rows: pl.DataFrame, cells: pl.DataFrame) -> str | None:
    """Where each variant's row repeats its product's id, the column that has the variant's own."""
    ids = rows["item_id"]
    # SKUs do not excuse an id that repeats with different titles.
    by_sku = len(ids) > ids.n_unique() == rows.n_unique(["item_id", "title"])
    header = table.find("variant_id", "variation_id", *(("variant_sku", "sku") if by_sku else ()))
    if header is None:
        return None
    own = pl.DataFrame({"product": ids, "id": cells[header]}).filter(pl.col("id") != pl.col("product")).unique()["id"]
    return header if own.is_unique().all() and not own.is_in(ids.implode()).any() else None


def _split(cells: pl.Series, separators: str) -> pl.Series:
    cells = clean_titles(cells)
    listed = cells.str.contains(r"""^\[(['"].*['"])?\]$""")  # a list that Python or JSON printed
    bare = cells.str.replace_all(r"""^\[['"]?|['"]?\]$|['"], ?['"]""", "|")
    parts = bare.zip_with(listed.fill_null(False), cells).str.replace_all(separators, "|").str.split("|")
    return parts.list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls())


def _with_parents(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Make `parent_id` the id of the topmost parent, and null for that parent itself."""
    if "parent_id" not in rows.columns:
        return rows.with_columns(parent_id=pl.lit(None, pl.String))
    ids = rows["item_id"].unique()
    by_case = ids.filter(ids.str.to_lowercase().is_unique())
    rows = rows.with_columns(
        pl.when(_PARENT.is_in(ids.implode()))
        .then(_PARENT)
        .when(~plain(_PARENT).is_in([*MISSING, "0"]))  # databases write 0 for "no parent"
        .then(_PARENT.str.to_lowercase().replace_strict(by_case.str.to_lowercase(), by_case, default=_PARENT))
    ).with_columns(pl.when(pl.col("item_id") != _PARENT).then(_PARENT))
    parents = rows.select("item_id", _PARENT).drop_nulls().unique().sort("item_id", "parent_id")
    if len(twice := parents.filter(pl.col("item_id").is_duplicated())):
        raise InputError(f"{name}: the id {twice['item_id'][0]!r} appears with different parents.")
    top = parents["parent_id"]
    for _ in range(DEEPEST_NESTING):
        if not (nested := top.is_in(parents["item_id"].implode())).any():
            return rows.with_columns(parent_id=pl.col("item_id").replace_strict(parents["item_id"], top, default=None))
        top = top.replace(parents["item_id"], parents["parent_id"])
    raise InputError(f"{name}: the parents of {parents['item_id'].filter(nested)[0]!r} go round in a circle.")
