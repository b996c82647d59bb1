"""Any file or in-memory table, as named columns of text."""

import gzip
import sys
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import pyarrow as pa
from python_calamine import CalamineError

from eccr.errors import InputError
from eccr.inputs.cells import as_text, flatten
from eccr.inputs.delimited import Delimited
from eccr.inputs.files import (
    LONGEST_CELL,
    MOST_COLUMNS,
    PARQUET,
    WORKBOOKS,
    check_cell,
    find_encoding,
    first_text,
    is_gzip,
    open_bytes,
)
from eccr.inputs.headers import fold, unique_names
from eccr.inputs.records import read_array, record_batches
from eccr.inputs.settings import InputSettings
from eccr.inputs.workbooks import read_workbook

USUAL_NAMES = ("id", "item_id", "sku", "title", "name", "handle", "price", "type", "order_id", "other_id")


class EmptyFileError(InputError):
    """A file with nothing to read, as a quiet day's log is."""


class ArrowStream(Protocol):
    """pandas, Polars and Arrow tables all have this."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source = str | PathLike[str] | ArrowStream | pl.LazyFrame
Batches = Callable[[Sequence[str]], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class Table:
    """A table whose header has been read. Cells come trimmed, and null where blank; blank rows are dropped."""

    name: str
    headers: list[str]
    settings: InputSettings
    raw_batches: Batches
    separator: str | None = None  # of a text file
    parquet: Path | None = None  # where an engine can read the columns in `stored` itself
    stored: Mapping[str, pl.DataType] = field(default_factory=dict)
    encoding: str = "utf-8"
    grid: Callable[[], Iterable[list[str]]] = list  # of a text file or sheet: all its rows, in case none is a header

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for header in (header for header in self.headers if "\0" not in header):
            found.setdefault(fold(header), []).append(header)
        return found

    def find(self, *names: str) -> str | None:
        """The header that is the first of these names, in any letter case or spacing."""
        for name in names:
            found = self._folded.get(fold(name))
            if found and (fold(name) or name in found):
                return name if name in found else found[0]
        return None

    def batches(self, headers: Sequence[str]) -> Iterator[pl.DataFrame]:
        with reading(self.name):
            for raw in self.raw_batches(headers):
                found = {column.name: as_text(pl.nth(at), column.dtype) for at, column in enumerate(raw)}
                batch = raw.select(
                    found[name].alias(name) if name in found else pl.repeat(None, pl.len(), dtype=pl.String).alias(name)
                    for name in headers
                )
                for column in batch:
                    for cell in column.filter(column.str.len_bytes() > LONGEST_CELL):
                        check_cell(self.name, len(cell))
                # Exports that were joined end to end repeat their header.
                same = [column.eq_missing(column.name) for column in batch]
                repeated = pl.all_horizontal(same) if self.separator and len(same) > 1 else pl.lit(False)
                yield batch.filter(pl.any_horizontal(pl.all().is_not_null()), ~repeated)

    def frame(self, headers: Sequence[str] | None = None) -> pl.DataFrame:
        """These columns, or all that have a name, in memory. Each call reads the source again."""
        headers = [header for header in self.headers if "\0" not in header] if headers is None else headers
        return pl.concat([pl.DataFrame(schema=dict.fromkeys(headers, pl.String)), *self.batches(headers)], rechunk=True)


def read_table(
    source: Source, label: str = "the table", settings: InputSettings | None = None, known: Iterable[str] = USUAL_NAMES
) -> Table:
    """Open a source by its content, whatever its ending.

    `label` names an in-memory table in messages. `known` column names help to find the header, separator and sheet.
    """
    settings = settings or InputSettings()
    name = str(source) if isinstance(source, str | PathLike) else label
    with reading(name):
        if isinstance(source, str | PathLike):
            table = _from_file(Path(source), settings, {fold(column) for column in known} - {""})
        else:
            table = _from_frame(name, _to_polars(name, source), settings)
    if not table.headers:
        raise EmptyFileError(f"{name}: is empty.")
    if len(table.headers) > MOST_COLUMNS:
        raise InputError(f"{name}: has more than {MOST_COLUMNS:,} columns.")
    return table


def _from_file(path: Path, settings: InputSettings, known: Collection[str]) -> Table:
    name = str(path)
    if path.is_dir():
        if not (parts := sorted(path.rglob("*.parquet"))):
            raise InputError(f"{name}: is a folder without Parquet files.")
        if len({str(sorted(pl.scan_parquet(part, glob=False).collect_schema().items())) for part in parts}) > 1:
            raise InputError(f"{name}: its Parquet files differ in their columns or types. Give them one by one.")
        rows = pl.scan_parquet(parts, glob=False, hive_partitioning=True)
        return _from_frame(name, rows, settings, path)
    if path.exists() and not path.is_file():
        raise InputError(f"{name}: is a pipe or a device, which cannot be read twice. Save it as a file.")
    with open_bytes(path) as file:
        start = file.read(4)
        if start == PARQUET and not is_gzip(path):
            return _from_frame(name, pl.scan_parquet(path, glob=False), settings, path)
        if start == PARQUET:
            return _from_frame(name, pl.scan_parquet(start + file.read()), settings)
        if start in WORKBOOKS:
            cells, grid = read_workbook(path, start + file.read(), known)
            return replace(_from_frame(name, cells.lazy(), settings), grid=lambda: grid)
    encoding = settings.encoding or find_encoding(path)
    return replace(_from_text(path, encoding, settings, known), encoding=encoding)


def _from_text(path: Path, encoding: str, settings: InputSettings, known: Collection[str]) -> Table:
    name, first = str(path), first_text(path, encoding)
    if first.startswith("[") and first[1:].lstrip()[:1] in ("{", "[", "]"):
        return _from_frame(name, read_array(path, encoding).lazy(), settings)
    if first.startswith("{") or (first and {".json", ".jsonl", ".ndjson"} & set(path.suffixes)):

        def batches(_: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
            return (flatten(batch.lazy()).collect() for batch in record_batches(path, encoding))

        return Table(name, list(dict.fromkeys(key for batch in batches() for key in batch.columns)), settings, batches)
    if not first:
        raise EmptyFileError(f"{name}: is empty.")
    text = Delimited(path, encoding, known)
    return Table(name, text.names, settings, text.batches, text.separator, grid=lambda: (row for _, row in text.rows()))


def _from_frame(name: str, rows: pl.LazyFrame, settings: InputSettings, parquet: Path | None = None) -> Table:
    flat = flatten(rows)
    headers = flat.collect_schema().names()

    def batches(wanted: Sequence[str]) -> Iterable[pl.DataFrame]:
        return flat.select(pl.nth([headers.index(header) for header in wanted])).collect_batches(chunk_size=500_000)

    return Table(name, headers, settings, batches, parquet=parquet, stored=rows.collect_schema())


def _to_polars(name: str, source: ArrowStream | pl.LazyFrame) -> pl.LazyFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names), allow_duplicates=True)
        columns = [column for _, column in frame.items()]
        names = unique_names([str(column.name) for column in columns])
        return pl.LazyFrame(dict(zip(names, map(_from_pandas, columns), strict=True)))
    if not hasattr(source, "__arrow_c_stream__"):
        raise InputError(f"{name}: expected a path or a pandas, Polars or Arrow table, not {type(source).__name__}.")
    return pl.DataFrame(source).lazy()


def _from_pandas(column: Any) -> pl.Series:
    try:
        return pl.Series(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # numbers and text in one column, as `read_excel` gives
        return pl.Series(pa.array(column.astype("string"), from_pandas=True))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Libraries quote the row that they failed on, which may be a customer's, so their words are not passed on."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name}: the gzip file is damaged or cut short.") from None
    except UnicodeError:
        raise InputError(f"{name}: is not text in one encoding. Save it as UTF-8, or set inputs.encoding.") from None
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            f"{name}: is a zip archive or a damaged or locked workbook. Unpack or save it again."
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException):
        raise InputError(f"{name}: is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or 'cannot be read'}.") from None
