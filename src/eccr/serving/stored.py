"""The stored lists, decoded one Parquet row group at a time into flat buffers that Python reads cheaply."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from eccr.blocks import Result, in_blocks
from eccr.lists.schema import LISTS, evidence
from eccr.serving.products import Numbers
from eccr.serving.results import Evidence
from eccr.store.versions import Version

# Scores are given in millionths, so that float32 noise never shows and every path gives the same number.
MILLION = 1_000_000
# Confidences are given in hundredths. The last entry stands for none.
CONFIDENCES = (*(hundredths / 100 for hundredths in range(101)), None)
_SHOWN = ["list", "other", "score", "confidence", "basis", "reason"]
_FACTS = [name for name in LISTS if name not in _SHOWN]


def _numbers(column: "pa.ChunkedArray[pa.Scalar[pa.DataType]]") -> tuple[Numbers, pl.Series | None]:
    """A column as integers with -1 for null, and the texts that they stand for if it holds text."""
    array = column.combine_chunks()
    if isinstance(array, pa.DictionaryArray):
        return pl.Series(array.indices).cast(pl.Int32).fill_null(-1).to_numpy(), pl.Series(array.dictionary)
    return pl.Series(array).fill_null(-1).to_numpy(), None


def _texts(column: "pa.ChunkedArray[pa.Scalar[pa.DataType]]") -> tuple[Numbers, pl.Series]:
    codes, texts = _numbers(column)
    assert texts is not None
    return codes, texts


class Block:
    """Some consecutive rows of the lists."""

    def __init__(self, read: Callable[[list[str]], pa.Table], item_ids: Sequence[str]) -> None:
        self._read, self._item_ids = read, item_ids
        table = read(_SHOWN)
        lists = _numbers(table["list"])[0]
        self.first = int(lists[0]) if len(lists) else 0
        self.starts = np.searchsorted(lists, np.arange(self.first, lists.max(initial=0) + 2, dtype=np.int32)).data
        self.others = _numbers(table["other"])[0].data
        self.scores = (pl.Series(table["score"]).cast(pl.Float64) * MILLION).round().cast(pl.Int32).to_numpy().data
        given = pl.Series(table["confidence"]) if "confidence" in table.column_names else pl.Series([None] * len(table))
        self.confidences = (given.cast(pl.Float64) * 100).round().fill_null(101).cast(pl.UInt8).to_numpy().data
        bases, names = _texts(table["basis"])
        self.bases, self.basis_names = bases.astype(np.uint8).data, names.to_list()
        # Most pairs can have a sentence of their own, so sentences stay bytes until one is shown.
        reasons, sentences = _texts(table["reason"])
        self.reasons, sentences = reasons.data, sentences.extend_constant("", 1)  # where a null's -1 lands
        self.text: bytes = sentences.str.join("").item().encode()
        self.cuts = np.append(0, sentences.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()).data

    def reason(self, row: int) -> str:
        code = self.reasons[row]
        return self.text[self.cuts[code] : self.cuts[code + 1]].decode()

    def evidence(self, row: int) -> Evidence:
        facts = {name: None if (n := codes[row]) < 0 else texts[n] if texts else n for name, codes, texts in self.facts}
        facts["basis"] = self.basis_names[self.bases[row]]
        return evidence(facts, self._item_ids)

    def lists(self) -> Numbers:
        """Each row's list number."""
        counts = np.diff(self.starts)
        return np.repeat(np.arange(self.first, self.first + len(counts), dtype=np.int32), counts)

    def frame(self, rows: NDArray[np.intp]) -> pl.DataFrame:
        buffers = [None, pa.py_buffer(self.cuts), pa.py_buffer(self.text)]
        sentences = pa.Array.from_buffers(pa.large_string(), len(self.cuts) - 1, buffers)
        return pl.DataFrame(
            {
                "item": self.lists()[rows],
                "other": np.asarray(self.others)[rows],
                "score": np.asarray(self.scores)[rows] / MILLION,
                "confidence": pl.Series(CONFIDENCES).gather(np.asarray(self.confidences)[rows]),
                "basis": pl.Series(self.basis_names, dtype=pl.String).gather(np.asarray(self.bases)[rows]),
                "reason": pl.Series(sentences).gather(np.asarray(self.reasons)[rows]),
            }
        )

    @cached_property
    def facts(self) -> list[tuple[str, memoryview, list[str] | None]]:
        """Each column of the evidence: its name, its numbers with -1 for none, and the texts that they stand for."""
        table = self._read(_FACTS)
        columns = ((name, *_numbers(table[name])) for name in _FACTS)
        return [
            (name, pl.Series(codes).shrink_dtype().to_numpy().data, None if texts is None else texts.to_list())
            for name, codes, texts in columns
        ]


class StoredLists:
    """One table of lists. Its file stays open, so it keeps working after later fits remove its version."""

    def __init__(self, version: Version, name: str, item_ids: Sequence[str]) -> None:
        self._file = pq.ParquetFile(pa.OSFile(str(version.path(name)), "r"), pre_buffer=False)
        self._item_ids, self._lock = item_ids, threading.Lock()
        self.rows = self._file.metadata.num_rows
        column = self._file.schema.names.index("list")
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups if self.rows else 0))
        ranges: list[Any] = [group.column(column).statistics for group in groups]
        self._firsts: list[int] = [bounds.min for bounds in ranges]
        self._lasts: list[int] = [bounds.max for bounds in ranges]
        self._blocks: list[Block | None] = [None] * len(ranges)

    def parts(self, number: int) -> list[tuple[Block, range]]:
        """Where a list's rows are, best first. A list can run over the end of a block."""
        parts = []
        group = bisect_left(self._lasts, number)
        while group < len(self._firsts) and self._firsts[group] <= number:
            block = self._blocks[group]
            if block is None:
                block = self._blocks[group] = self._decode(group)
            parts.append((block, range(block.starts[number - block.first], block.starts[number - block.first + 1])))
            group += 1
        return parts

    def of_blocks(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        """`work` on every block, on every core, without keeping more of them in memory."""

        def of_groups(part: slice) -> list[Result]:
            return [work(self._blocks[group] or self._decode(group)) for group in range(part.start, part.stop)]

        return chain.from_iterable(in_blocks(of_groups, len(self._blocks), 1))

    def preload(self) -> None:
        self._blocks = [block or self._decode(group) for group, block in enumerate(self._blocks)]

    def _decode(self, group: int) -> Block:
        return Block(partial(_read_group, self._file, self._lock, group), self._item_ids)


def _read_group(file: pq.ParquetFile, lock: threading.Lock, group: int, columns: list[str]) -> pa.Table:
    with lock:
        return file.read_row_group(group, columns, use_threads=False)


def block_of(lists: pl.DataFrame, item_ids: Sequence[str]) -> Block:
    """Rows that were scored just now, in the stored rows' form."""
    table = lists.with_columns(list=pl.lit(0, pl.Int32)).to_arrow()
    return Block(table.select, item_ids)
