"""The student: it extends the kinds of some products to the rest, by their nearest examples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.terms import TermIndex
from eccr.catalog.words import grouped, numbered
from eccr.sparse import Ints, Matrix

_EXAMPLES = 8  # that vote on each product
_SHARPNESS = 3  # an example half as near has an eighth of the say
_FAR = 0.16  # the cosine at which one example leaves the student half sure
_STRANGE = 0.25  # what a term that no example has counts, beside the rarest that one has
_PART = 4  # letters at each end of a word, which endings and compounds leave alike
_READING_COPIES = 4  # a shipped kind says as much as that many words


def student_terms(
    tokens: pl.DataFrame, labels: pl.DataFrame, size: int, readings: pl.Series | None = None
) -> TermIndex:
    """All that the student sees of each product (`row`). `readings` are the shipped kinds, where they are known."""
    numbers, words = numbered(tokens["word"])
    lettered = words.str.contains(r"^\p{L}+$").to_numpy()[numbers]
    rows, used = tokens["row"].to_numpy()[lettered], numbers.to_numpy()[lettered]
    followed = np.flatnonzero(rows[:-1] == rows[1:])
    paired, first, second = grouped(used[followed], used[followed + 1])
    word, long = pl.lit(words), pl.lit(words).str.len_chars() >= _PART
    filed, shelves = numbered(labels["label"])
    # Each part has its rows, their terms by number, and those terms. Text for each use takes ten times the room.
    parts = [
        (rows, used, word),
        (rows[followed], paired, pl.lit(words[first]) + " " + words[second]),
        (rows, used, pl.when(long).then(word.str.head(_PART) + "-")),
        (rows, used, pl.when(long).then("-" + word.str.tail(_PART))),
        (labels["row"], filed, "=" + pl.lit(shelves)),
    ]
    if readings is not None:
        read, kinds = numbered(readings.drop_nulls())
        known = readings.is_not_null().arg_true()
        parts += [(known, read, f"{copy}:" + pl.lit(kinds)) for copy in range(_READING_COPIES)]
    spelt = [pl.select(term=term).to_series() for *_, term in parts]
    columns, terms = numbered(pl.concat(spelt))
    of_parts = np.split(columns.to_numpy(), np.cumsum([len(part) for part in spelt]))
    entries = [(sparse.ints(at), own[term]) for (at, term, _), own in zip(parts, of_parts, strict=False)]
    rows, used = (np.concatenate(side) for side in zip(*entries, strict=True))
    return TermIndex(terms, sparse.matrix(rows[used >= 0], used[used >= 0], 1, (size, len(terms))).sign())


@dataclass(frozen=True)
class Student:
    index: TermIndex
    names: pl.Series
    kinds: Ints  # in `names`; -1 for a product that is no example

    @classmethod
    def taught(cls, seen: TermIndex, kinds: pl.Series, names: pl.Series) -> Self:
        """The examples are the products that have `kinds`, and `seen` has the `student_terms` of all."""
        numbers = sparse.ints(kinds.replace_strict(names, pl.int_range(len(names), eager=True), default=-1))
        held = sparse.scale_rows(seen.held, numbers >= 0)
        used = np.bincount(held.indices, minlength=held.shape[1]) > 0
        return cls(TermIndex(seen.terms.filter(used), held[:, np.flatnonzero(used)]), names, numbers)

    def votes(self, seen: TermIndex, rival: np.ndarray | float = 0) -> Matrix:
        """Products x `names`: the chance of each kind. A `rival` opinion counts as an example of that weight."""
        known = self.index.holding(seen.terms.to_frame("term").with_row_index("row"), len(seen.terms))
        held = (seen.held @ known).sorted_indices()
        strange = np.diff(seen.held.indptr) - np.diff(held.indptr)
        near = self.index.nearest(self.index.weighted(held, _STRANGE * strange), _EXAMPLES)
        shape = held.shape[0], len(self.names)
        votes = sparse.matrix(sparse.row_numbers(near), self.kinds[near.indices], near.data**_SHARPNESS, shape)
        return sparse.scale_rows(votes, 1 / (sparse.row_sums(votes) + _FAR**_SHARPNESS + rival))
