"""JSON Lines, and a JSON array of objects, in batches."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from pathlib import Path

import polars as pl

from eccr.errors import InputError
from eccr.inputs.files import DEEPEST_NESTING, text_lines, text_pieces

LINES_A_BATCH = 50_000
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]+')


def read_array(path: Path, encoding: str) -> pl.DataFrame:
    text = "".join(text_pieces(path, encoding))
    _check_nesting(path, text)
    try:
        return _frame([json.dumps(record) for record in json.loads(text)])
    except (ValueError, pl.exceptions.PolarsError):
        raise InputError(f"{path}: not a JSON array of objects.") from None


def record_batches(path: Path, encoding: str) -> Iterator[pl.DataFrame]:
    lines, done = text_lines(path, encoding), 0
    while some := list(islice(lines, LINES_A_BATCH)):
        cells = pl.Series(some)
        for line in cells.filter(cells.str.count_matches(r"[\[{]") > DEEPEST_NESTING):
            _check_nesting(path, line)
        try:
            yield _frame(some)
        except pl.exceptions.PolarsError:
            yield _frame([_strict_json(path, number, line) for number, line in enumerate(some, done + 1)])
        done += len(some)


def _frame(lines: list[str]) -> pl.DataFrame:
    return pl.read_ndjson(
        "\n".join(chain(filter(None, map(str.strip, lines)), [""])).encode(), infer_schema_length=None
    )


def _strict_json(path: Path, number: int, line: str) -> str:
    """The line without the NaN that Python writes into JSON, or a message that says which line is at fault."""
    if not line.strip():
        return ""
    try:
        record = json.loads(line, parse_constant=lambda _: None)
        if isinstance(record, dict):
            return json.dumps(record)
    except ValueError:
        pass
    raise InputError(f"{path}: line {number:,} is not a JSON object.")


def _check_nesting(path: Path, text: str) -> None:
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    if any(depth > DEEPEST_NESTING for depth in depths):
        raise InputError(f"{path}: nests more than {DEEPEST_NESTING} levels deep.")
