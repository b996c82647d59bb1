"""One file of order lines or events, as a view that the engine streams.

A file may be larger than memory, but its distinct products, dates, quantities and statuses are few. So those are
fetched and understood in Polars, and the engine only joins the answers back on.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import pyarrow.parquet

from eccr.engines import Engine
from eccr.errors import InputError
from eccr.inputs.cells import as_text
from eccr.inputs.columns import Columns
from eccr.inputs.files import check_cell
from eccr.inputs.tables import EmptyFileError
from eccr.inputs.values import MISSING

FLAGS = ("status", "cancelled", "returned")  # a file may have several columns of each
_GROUP_IDS = ("order_id", "session_id", "visitor_id")
_NOBODY = (*MISSING, "0", "guest", "anonymous", "unknown", "walk-in", "walk-in customer", "cash")  # as a customer


class Lines:
    """The view has a text column for each role that matters; a role's later columns are `status_1` and so on."""

    def __init__(self, columns: Columns, name: str, engine: Engine, scratch: Path, *, for_catalog: bool) -> None:
        self.columns, self.table, self.name, self._engine = columns, columns.table, name, engine
        ga4 = columns.section == "events" and self.table.find("event_name") and self.table.find("user_pseudo_id")
        if ga4 and not {"item_id", "sku", "title"} & columns.headers.keys():
            raise EmptyFileError(f"{self.table.name}: has no events with items.")
        columns.require("item_id", "sku", "title")
        if columns.section == "orders":
            if not ("customer_id" in columns and "timestamp" in columns):
                columns.require("order_id")
        elif "event" in columns:
            columns.require("session_id", "visitor_id", "order_id")
        elif "order_id" not in columns:
            columns.require("event")
        unused = set() if for_catalog else {"category"} if "title" in columns else {"category", "brand"}
        self.headers = {
            f"{role}_{number}" if number else role: header
            for role, headers in columns.headers.items()
            for number, header in enumerate(headers if role in FLAGS else headers[:1])
            if role not in unused
        }
        self._joins: list[str] = []
        self._staged = scratch / f"{name}.parquet"
        self._declare()
        if self.fetch(f"SELECT 1 AS one FROM {name} LIMIT 1").is_empty():
            raise EmptyFileError(f"{self.table.name}: has a header but no rows.")
        self._refuse_rounded_ids()

    def _declare(self) -> None:
        table, headers = self.table, list(dict.fromkeys(self.headers.values()))
        if table.parquet and self._engine_can_read(table.parquet, headers):
            self._engine.view(f"{self.name}_file", table.parquet)
            if texts := [f'"{header}"' for header in headers if table.stored[header] in (pl.String, pl.Categorical)]:
                longest = ", ".join(f"COALESCE(MAX(LENGTH({text})), 0) AS c{at}" for at, text in enumerate(texts))
                check_cell(table.name, max(self.fetch(f"SELECT {longest} FROM {self.name}_file").row(0)))
            cells = {role: _text(f'"{header}"', table.stored[header]) for role, header in self.headers.items()}
            if "customer_id" in cells:
                cells["customer_id"] = f"MD5(LOWER({_present(cells['customer_id'], _NOBODY)}))"
        else:
            # Only the columns in use are copied, so customers' details never reach the scratch folder.
            schema = pl.DataFrame(schema={f"c{at}": pl.String for at in range(len(headers))}).to_arrow().schema
            with pyarrow.parquet.ParquetWriter(self._staged, schema) as writer:
                for batch in table.batches(headers):
                    if "customer_id" in self.headers:
                        batch = batch.with_columns(_digests(batch[self.headers["customer_id"]]))
                    writer.write_table(batch.to_arrow().rename_columns(schema.names), row_group_size=120_000)
            self._engine.view(f"{self.name}_file", self._staged)
            cells = {role: f"c{headers.index(header)}" for role, header in self.headers.items()}
        for role in cells.keys() & _GROUP_IDS:
            cells[role] = _present(cells[role])
        if "timestamp" in cells and "AS DATE" not in cells["timestamp"]:
            cells["timestamp"] = _without_seconds(cells["timestamp"])
        select = ", ".join(f"{cell} AS raw_{role}" for role, cell in cells.items())
        self._engine.view(self.name, f"SELECT {select} FROM {self.name}_file")

    def _refuse_rounded_ids(self) -> None:
        """A spreadsheet saves a long number as `5.12346E+12`, which makes many orders one."""
        # Beside a session's id, the visitor's groups nothing.
        roles = [role for role in _GROUP_IDS if role in self.headers]
        roles = [role for role in roles if role != "visitor_id" or "session_id" not in roles]
        if not roles:
            return
        found = (f"MAX(raw_{role} LIKE '_.%E+1_' OR raw_{role} LIKE '_,%E+1_') AS {role}" for role in roles)
        for role, rounded in self.fetch(f"SELECT {', '.join(found)} FROM {self.name}").row(0, named=True).items():
            if rounded:
                raise InputError(
                    f"{self.table.name}: column {self.headers[role]!r} has ids that a spreadsheet has rounded, like "
                    "1.23457E+12. Export the file again, and give it to eccr without saving it from a spreadsheet."
                )

    def _engine_can_read(self, path: Path, headers: list[str]) -> bool:
        """Engines take some characters for patterns or quotes, ignore letter case in names, and know fewer types."""
        stored = self.table.stored
        kinds = [stored.get(header, pl.Null()) for header in headers]
        return (
            not re.search(r"[][*?{}\\]|/[._][^/]*$", path.absolute().as_posix())
            and not re.search(r'["`\\]', "".join(headers))
            and len({name.lower() for name in stored}) == len(stored)
            and all(
                kind.is_numeric() or kind in (pl.String, pl.Categorical, pl.Boolean, pl.Date, pl.Datetime)
                for kind in kinds
            )
        )

    def fetch(self, query: str) -> pl.DataFrame:
        """Run a query on this file alone. Damage inside Parquet shows only now."""
        import duckdb  # a shop without orders or events never needs it

        try:
            return self._engine.fetch(query)
        except duckdb.Error as error:
            if isinstance(error, duckdb.OutOfMemoryException) or not self.table.parquet:
                raise
            raise InputError(f"{self.table.name}: is damaged.") from None

    def discard(self) -> None:
        self._staged.unlink(missing_ok=True)

    def distinct(self, *roles: str) -> pl.DataFrame:
        """Each combination of these roles' cells, as `raw_ROLE` and trimmed as `ROLE`, with its number of `lines`."""
        keys = [f"raw_{role}" for role in roles if role in self.headers]
        listed = ", ".join(keys)
        found = self.fetch(f"SELECT {listed}, COUNT(*) AS lines FROM {self.name} GROUP BY {listed}")
        found = found.with_columns(as_text(pl.col(key), pl.String()).alias(key.removeprefix("raw_")) for key in keys)
        return found.sort("lines", *keys, descending=[True] + [False] * len(keys))

    def join(self, distinct: pl.DataFrame, **answers: pl.Series) -> Mapping[str, str]:
        """Join answers about `distinct` cells back on to the lines, and return the SQL for each."""
        keys = [column for column in distinct.columns if column.startswith("raw_")]
        view = f"{self.name}_{len(self._joins)}"
        self._engine.view(view, distinct.select(*keys, **answers))
        same = " AND ".join(f"l.{key} IS NOT DISTINCT FROM {view}.{key}" for key in keys)
        self._joins.append(f"LEFT JOIN {view} ON {same}")
        return {name: f"{view}.{name}" for name in answers}

    def select(self, **columns: str) -> str:
        """A query of the lines, which it calls `l`, and of all that was joined on."""
        select = ", ".join(f"{value} AS {name}" for name, value in columns.items())
        return f"SELECT {select} FROM {self.name} l {' '.join(self._joins)}"


def _text(column: str, kind: pl.DataType) -> str:
    """The SQL twin of `as_text`, but for times, of which only the day matters."""
    if kind.is_temporal() and getattr(kind, "time_unit", "") != "ns":  # Spark reads nanoseconds as a plain number
        return f"CAST(CAST({column} AS DATE) AS STRING)"
    if kind.is_float():
        whole = f"TRY_CAST({column} AS BIGINT)"
        return f"""CASE WHEN {column} = {whole} THEN CAST({whole} AS STRING)
                        WHEN NOT ISNAN({column}) THEN CAST({column} AS STRING) END"""
    return f"CAST({column} AS STRING)"


def _digests(customers: pl.Series) -> pl.Series:
    """Enough to tell customers apart while the history is read, as the engines' MD5 gives it. Null for a guest."""
    customers = customers.str.to_lowercase()
    named = customers.filter(~customers.is_in(_NOBODY)).unique()
    digests = [hashlib.md5(name.encode(), usedforsecurity=False).hexdigest() for name in named]
    return customers.replace_strict(named, digests, default=None, return_dtype=pl.String)


def _present(cell: str, blanks: tuple[str, ...] = MISSING) -> str:
    """An id, or null for the words that tools write in place of one."""
    trimmed = f"TRIM(BOTH ' ' FROM {cell})"
    missing = ", ".join(f"'{word}'" for word in blanks).replace("\\", "' || CHR(92) || '")
    # Most ids are long or start with a digit above 0, which is quicker to see.
    real = f"(ASCII({cell}) BETWEEN 49 AND 57 OR LENGTH({cell}) > {max(map(len, blanks))})"
    return f"""CASE WHEN {real} AND {cell} NOT LIKE ' %' AND {cell} NOT LIKE '% ' THEN {cell}
                    WHEN LOWER({trimmed}) NOT IN ({missing}) THEN {trimmed} END"""


def _without_seconds(cell: str) -> str:
    """A time to the minute, or a count since 1970 to 100 seconds, so that a year has few distinct ones."""
    colon = f"INSTR({cell}, ':')"
    return f"""CASE WHEN {colon} > 0 AND SUBSTR({cell}, {colon} + 3, 1) = ':'
                    THEN LEFT({cell}, {colon} + 2) || TRIM(LEADING '0123456789.' FROM SUBSTR({cell}, {colon} + 4))
                    WHEN {colon} = 0 AND INSTR({cell} || '.', '.') IN (11, 14, 17, 20)
                         AND TRY_CAST({cell} AS DOUBLE) >= 1e9 THEN LEFT({cell}, 8) || '00'
                    ELSE {cell} END"""
