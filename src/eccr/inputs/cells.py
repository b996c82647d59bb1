"""Typed and nested columns as flat text, so that every format is read by the same rules."""

import polars as pl

# Lists of records under these names are an order's or event's lines.
LINE_LISTS = ("items", "line_items", "lines")


def flatten(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Objects become `outer.inner` columns, and each of an order's lines gets a row."""
    if "event_params" in rows.collect_schema():
        rows = _with_ga4_session(rows)
    while True:
        schema = rows.collect_schema()
        lines = [
            name for name in LINE_LISTS if isinstance(kind := schema.get(name), pl.List) and kind.inner == pl.Struct
        ]
        objects = [name for name, kind in schema.items() if kind == pl.Struct]
        if lines:
            rows = rows.explode(lines[0])
        elif objects:
            rows = rows.unnest(objects, separator=".")
        else:
            return rows


def _with_ga4_session(rows: pl.LazyFrame) -> pl.LazyFrame:
    """GA4 keeps the session's id in a list of keys and values, each value in the field for its type."""
    schema = rows.collect_schema()
    if "ga_session_id" in schema or not all(name in str(schema["event_params"]) for name in ("'key'", "'int_value'")):
        return rows
    entry = pl.element().struct
    found = entry["value"].struct["int_value"].filter(entry["key"] == "ga_session_id")
    return rows.with_columns(ga_session_id=pl.col("event_params").list.eval(found).list.first()).drop("event_params")


def as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """Trimmed text, null where blank. Lists are joined by `|`."""
    if isinstance(kind, pl.List | pl.Array):
        inner = kind.inner() if isinstance(kind.inner, type) else kind.inner
        column = column.cast(pl.List(inner)).list.eval(as_text(pl.element(), inner)).list.join("|")
    elif kind.is_float():
        # pandas turns a column of whole numbers into floats as soon as one is missing.
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif kind == pl.Duration:
        column = column.dt.to_string("iso")
    elif kind in (pl.Struct, pl.Object):
        column = pl.when(column.is_null() & False).then(pl.lit(""))
    return column.cast(pl.String).str.strip_chars().replace("", None)
