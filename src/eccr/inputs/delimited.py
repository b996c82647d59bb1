"""CSV and TSV, in batches."""

import csv
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from eccr.errors import InputError
from eccr.inputs.files import LONGEST_CELL, text_lines
from eccr.inputs.headers import TOP_ROWS, find_header, unique_names

SEPARATORS = ",;\t|"
CELLS_A_BATCH = 500_000


class Delimited:
    def __init__(self, path: Path, encoding: str, known: Collection[str]) -> None:
        self._path, self._encoding = path, encoding
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        top = list(islice(text_lines(path, encoding), TOP_ROWS))
        # Line by line, so that a stray quote in a title above the header swallows nothing.
        tries = {mark: [_split(line, mark) for line in top] for mark in SEPARATORS}
        headers = {mark: find_header(rows, known) for mark, rows in tries.items()}
        self.separator = max(headers, key=lambda mark: headers[mark].merit)
        self._above = headers[self.separator].row
        self._quoted = True
        # TSV often has no quoting, and then a title may well start with a quote.
        if self.separator == "\t" and any('"' in line for line in text_lines(path, encoding)):
            try:
                sum(1 for _ in self._table())
            except InputError:
                self._quoted = False
        self.names = unique_names(next(self._table()))

    def batches(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        rows, places = islice(self._table(), 1, None), {name: self.names.index(name) for name in names}
        while some := list(islice(rows, CELLS_A_BATCH // len(self.names) + 1)):
            yield pl.DataFrame({name: [row[at] for row in some] for name, at in places.items()})

    def _table(self) -> Iterator[list[str]]:
        """The header, then every row at its width."""
        width = 0
        for line, row in self.rows(self._above):
            width = width or len(row)
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{self._path}: line {line:,} has {len(row)} cells, but the header has {width}. "
                    f"A cell that holds {self.separator!r} needs quotes around it."
                )
            if row:
                yield row if len(row) >= width else row + [""] * (width - len(row))

    def rows(self, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Each row as it stands, with the number of its first line."""
        reader = csv.reader(
            islice(text_lines(self._path, self._encoding), skipped, None),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            strict=True,
        )
        line = skipped + 1
        try:
            for row in reader:
                yield line, row
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            cause = f"a cell of more than {LONGEST_CELL:,} characters, or " if "limit" in str(error) else ""
            raise InputError(f"{self._path}: line {line:,} has {cause}a quote that is not closed properly.") from None


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:LONGEST_CELL]], delimiter=separator, skipinitialspace=True), [])
