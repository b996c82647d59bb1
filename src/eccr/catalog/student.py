"""The student: it extends the kinds of some products to the rest, by their nearest examples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.terms import TermIndex, Uses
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
    words = Uses.of(tokens["row"], tokens["word"])
    words = words.where(words.terms.str.contains(r"^\p{L}+$"))
    long = words.where(words.terms.str.len_chars().fill_null(0) >= _PART)
    parts = [words, words.pairs(), Uses.of(labels["row"], labels["label"]).spelt(lambda label: "=" + label)]
    parts += [long.spelt(lambda word: word.str.head(_PART) + "-"), long.spelt(lambda word: "-" + word.str.tail(_PART))]
    if readings is not None:
        read = Uses.of(readings.is_not_null().arg_true(), readings.drop_nulls())
        parts += [read._replace(terms=f"{copy}:" + read.terms) for copy in range(_READING_COPIES)]
    return TermIndex.of(parts, size)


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
        held = self.index.holding(seen)
        strange = np.diff(seen.held.indptr) - np.diff(held.indptr)
        near = self.index.nearest(self.index.weighted(held, _STRANGE * strange), _EXAMPLES)
        shape = held.shape[0], len(self.names)
        votes = sparse.matrix(sparse.row_numbers(near), self.kinds[near.indices], near.data**_SHARPNESS, shape)
        return sparse.scale_rows(votes, 1 / (sparse.row_sums(votes) + _FAR**_SHARPNESS + rival))
