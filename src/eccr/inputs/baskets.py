"""Rows that each hold a whole basket. A sample tells the shape, and the shape says which products a cell holds."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from eccr.errors import InputError
from eccr.inputs.columns import Columns
from eccr.inputs.headers import fold
from eccr.inputs.matching import Matcher
from eccr.inputs.values import MISSING, NO, YES, is_one_of, plain

CELL, HEADER = pl.col("value"), pl.col("variable")  # of an unpivoted table
_NUMBERED = re.compile(r"(?:(?:line)?item|produ[ck]to?|produit|artikel|article|sku|v|)(\D*)(\d{1,9})(\D*)")
_FIELDS = ("sku", "id", "code", "", "name", "title")  # as in `Item 1 SKU`, best first
_SEPARATORS = ("\n", "|", ";", ",", " + ", " ")  # the rarer in a name, the earlier
_BRACKETED = r"(?s)^(?:\[([^\]]*|['\"].*)\]|\{(.*)\}|\(([^)]*|['\"].*)\))$"
_ENTRY = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,\s][^,]*"""
_QUANTITY = r"^\d+ ?[x×] | [x×] ?\d+$| \(\d+\)$"
SOME = 0.1  # a share that is more than a few odd rows
_MOST = 2 / 3
_ABSENT = plain(CELL).is_in([*MISSING, "?"]) | is_one_of(plain(CELL), rf"{NO}|0([.,]0+)?")


class Baskets(NamedTuple):
    shape: str
    headers: list[str]
    products: pl.Expr  # a list for each `CELL` under those headers


def in_columns(columns: Columns, sample: pl.DataFrame) -> Baskets | None:
    """A column for each product, or one for each place in the basket."""
    spare = sample.drop({header for headers in columns.headers.values() for header in headers})
    if spare.width < 2:
        return None
    cells = spare.unpivot().drop_nulls()
    ticked = is_one_of(plain(CELL), rf"{YES}|✓|1([.,]0+)?")
    small = is_one_of(CELL, r"\d\d?([.,]0+)?") & ((~_ABSENT).sum() < (1 - SOME) * len(spare))
    used = cells.filter((~_ABSENT).any().over(HEADER)).group_by(HEADER)
    filled = used.agg(ticks=(_ABSENT | ticked).all(), good=(_ABSENT | ticked | small).mean() > _MOST)
    numbers_rows = len(spare) > 3 and spare.to_series().is_unique().all()
    filled = filled.filter(~HEADER.is_in(spare.columns[:numbers_rows]))
    others = set(filled.filter(~pl.col("good"))["variable"]) | set(spare.columns[:numbers_rows])
    is_matrix = filled["good"].sum() > max(2, _MOST * len(filled))

    # Under numbered headers, small numbers are products, unless they are all ones or zeros are written out.
    zeros = cells.select(is_one_of(CELL, r"0([.,]0+)?").sum()).item() > SOME * len(cells)
    if not (is_matrix and (zeros or filled["ticks"].all())):
        numbered = {header: parts for header in spare.columns if (parts := _NUMBERED.fullmatch(fold(header)))}
        for field in _FIELDS:
            places = {header: int(parts[2]) for header, parts in numbered.items() if parts[1] + parts[3] == field}
            if len(places) > 1 and min(places.values()) <= 1:
                return Baskets("a basket's products in numbered columns", list(places), pl.concat_list(CELL))
    goods = [header for header in spare.columns if header not in others]
    chosen = pl.concat_list(pl.when(~_ABSENT).then(HEADER))
    return Baskets("a column for each product", goods, chosen) if is_matrix else None


def in_one_cell(columns: Columns, header: str, sample: pl.DataFrame, matcher: Matcher | None) -> Baskets | None:
    """A list as Python, JSON or a database prints it, or names with a separator, where they are surely several."""
    cells, name = sample.select(value=pl.nth(sample.get_column_index(header))).drop_nulls(), columns.table.name

    def share(holds: pl.Expr) -> float:
        return float(cells.select(holds.mean()).item() or 0)

    def listed(parts: pl.Expr) -> Baskets:
        if share(parts.list.eval(pl.element().str.contains(_QUANTITY)).list.all()) == 1:
            parts = parts.list.eval(pl.element().str.replace(_QUANTITY, ""))
        return Baskets("a list of products in one cell", [header], parts)

    if share(CELL.str.contains(r"^\[\s*[{(\[]")) > SOME:
        raise InputError(f"{name}: column {header!r} has a list of records in each cell. Give one row a product.")
    if share(CELL.str.contains(_BRACKETED)) > _MOST:
        entries = CELL.str.replace(_BRACKETED, "$1$2$3").str.extract_all(_ENTRY)
        return listed(entries.list.eval(pl.element().map_batches(_unquoted, pl.String, is_elementwise=True)))
    ids = sample[columns["order_id"]].drop_nulls() if "order_id" in columns else None
    if (ids is not None and ids.n_unique() < (1 - SOME) * len(ids)) or in_catalog(cells["value"], matcher) > 1 - SOME:
        return None
    plural, doubtful = not any(header in headers for headers in columns.headers.values()), ""
    for separator in _SEPARATORS:
        parts = CELL.str.split(separator).list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls())
        codes = share(CELL.str.contains(r"^\S*\d\S*( \S*\d\S*)*$")) == 1
        if share(parts.list.len() > 1) <= SOME or (separator == " " and not codes):
            continue
        found = listed(parts)
        baskets = cells.select(found.products).to_series()
        if are_products(baskets, matcher) or (plural and matcher is None):
            return found
        doubtful = doubtful or separator
    mapped = header in columns.table.settings.orders.values()
    if doubtful and ids is not None and len(ids) > 1 and matcher is None and not mapped:
        raise InputError(
            f"{name}: each order has one row, and column {header!r} may be a list of products joined by {doubtful!r}. "
            f'If so, rename it to "items". If each cell is one product, set inputs.orders.title = "{header}".'
        )
    return None


def are_products(baskets: pl.Series, matcher: Matcher | None) -> bool:
    """Whether lists hold products, and not the fields of a record or the parts of a name, which keep their places."""
    entries = baskets.explode().drop_nulls()
    if matcher and entries.str.contains(r"\D").any():  # bare numbers match a catalog's ids by chance
        return in_catalog(entries, matcher) > 0.5 and in_catalog(baskets.list.first().drop_nulls(), matcher) > 0.5
    second = baskets.list.get(1, null_on_oob=True).drop_nulls()
    mixed = second.is_in(baskets.list.first().implode()).sum() > SOME / 2 * len(second)
    return bool(mixed and baskets.list.len().n_unique() > 1)


def in_catalog(cells: pl.Series, matcher: Matcher | None) -> float:
    """The share of cells that name a product."""
    if matcher is None or cells.is_empty():
        return 0
    return int((matcher.match(pl.DataFrame({"item_id": cells, "title": cells})) >= 0).sum()) / len(cells)


def _unquoted(entries: pl.Series) -> pl.Series:
    def unescaped(text: str) -> str:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"')).encode(errors="replace").decode()
        return text.replace("\\", "")

    entries = entries.str.strip_chars().str.replace(r"""(?s)^'(.*)'$|^"(.*)"$""", "$1$2")
    escaped = entries.filter(entries.str.contains("\\", literal=True)).unique()
    return entries.replace(escaped, [unescaped(text) for text in escaped])
