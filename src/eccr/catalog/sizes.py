"""Sizes and specifications in titles, options and columns. Each is read only for the kinds that it concerns."""

import re
from functools import cache

import numpy as np
import polars as pl

from eccr.catalog.kinds import Kinds
from eccr.inputs.shop import Catalog
from eccr.knowledge import shipped
from eccr.knowledge.shipped import Dimension
from eccr.sparse import Flags

SIZES = pl.Schema(
    {"item": pl.Int32(), "variant": pl.Int32(), "attribute": pl.String(), "key": pl.String(), "shown": pl.String()}
)
_INCHES = r"""(\d)[ -]?(?:"|”|″|''|inch(?:es)?\b|in\b|zoll\b|pouces?\b|pulgadas?\b|pollici\b|polegadas?\b)"""
_WIDEST_RANGE = 30


def _plain(text: pl.Expr) -> pl.Expr:
    lower = text.str.to_lowercase().str.replace_all(r"(\d),(\d)", "$1.$2").str.replace_all("×", "x")
    return lower.str.replace_all(_INCHES, "${1}in")


def _values(text: str, dimension: Dimension) -> list[str]:
    found = []
    for match in (match for pattern in dimension.patterns for match in re.finditer(pattern, text)):
        low, high, *_ = *match.groups(), None
        spanned = [*map(str, range(int(low), int(high) + 1))] if high else []
        found += spanned if 0 < len(spanned) <= _WIDEST_RANGE else [dimension.same.get(low, low)]
    return found


def _shown(value: str, dimension: Dimension) -> str:
    is_code = len(value) <= 3 or bool(re.fullmatch(r"[a-z]{1,3} ?[\d.]+[a-z]?", value))
    usual = (written for written in dimension.written if written.lower() == value)
    return next(usual, value.upper() if is_code else value) + dimension.unit


def read_sizes(catalog: Catalog, kinds: Kinds) -> pl.DataFrame:
    """Rows of `SIZES`. A product's column for a dimension wins, and is read as any fit column is."""
    dimensions = {name: dimension for name, dimension in shipped.dimensions().items() if kinds.marked(name).any()}
    if not dimensions:
        return SIZES.to_frame()
    options = catalog.attributes.filter(pl.col("variant").is_not_null()).select("item", "variant", text="value")
    titles = catalog.products.select(item=pl.row_index().cast(pl.Int32), variant=pl.lit(None, pl.Int32), text="title")
    texts, found = pl.concat([titles, options]).drop_nulls("text"), []
    for name, dimension in dimensions.items():
        stated = catalog.attributes.filter(pl.col("name").is_in(dimension.columns))["item"]
        concerned = texts.filter(kinds.marked(name)[texts["item"]], ~pl.col("item").is_in(stated.implode()))
        distinct = concerned["text"].unique()
        plain = distinct.to_frame().select(_plain(pl.col("text"))).to_series().to_list()
        read = [(at, value) for at, text in enumerate(plain) for value in _values(text, dimension)]
        values = pl.DataFrame(read, {"at": pl.UInt32, "value": pl.String}, orient="row")
        shown = {value: _shown(value, dimension) for value in values["value"].unique()}
        values = values.select(
            text=distinct[values["at"]],
            attribute=pl.lit(name),
            key=pl.col("value").str.replace_all(" ", "", literal=True),
            shown=pl.col("value").replace(shown),
        )
        found.append(concerned.join(values, on="text", maintain_order="left_right").select(*SIZES))
    return pl.concat(found)


def dimension_of(attribute: pl.Expr) -> pl.Expr:
    """The dimension that a column states, which is `battery` for `battery_type`."""
    return attribute.replace(*_column_dimensions())


@cache
def _column_dimensions() -> pl.DataFrame:
    dimensions = {column: name for name, size in shipped.dimensions().items() for column in size.columns}
    return pl.DataFrame({"column": list(dimensions), "dimension": list(dimensions.values())})


def only_takes(rows: pl.DataFrame, kinds: Kinds) -> Flags:
    """Which rows say what a product takes, rather than what it is. A flash's battery says nothing of a clock's."""
    if rows.is_empty():
        return np.zeros(0, bool)
    takes, dimensions = np.zeros(len(rows), bool), rows.select(dimension_of(pl.col("attribute"))).to_series()
    for name in dimensions.unique():
        if (size := shipped.dimensions().get(name)) and size.supplied_by:
            kind = pl.concat_str("kind_name", "shipped_kind", ignore_nulls=True)
            supplies = kinds.table.select(kind.str.contains(size.supplied_by)).to_series().to_numpy()
            takes |= (dimensions == name).to_numpy() & ~supplies[rows["item"]]
    return takes
