"""Products as vectors of terms, and each one's nearest others, in time that grows only with the catalog's size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.blocks import in_blocks
from eccr.catalog.words import grouped, numbered, rarity
from eccr.sparse import Ints, Matrix

_POSTINGS = 100  # a term leads to at most this many products, those in which it weighs most


def postings(vectors: Matrix, limit: int = _POSTINGS) -> Matrix:
    return sparse.best_entries(sparse.transpose(vectors), limit)


class Uses(NamedTuple):
    """Which product uses which of some terms. Text for each use would take ten times the room."""

    rows: Ints
    numbers: Ints  # in `terms`
    terms: pl.Series  # a null is left out

    @classmethod
    def of(cls, rows: pl.Series, terms: pl.Series) -> Self:
        numbers, distinct = numbered(terms)
        return cls(sparse.ints(rows), sparse.ints(numbers), distinct)

    def where(self, wanted: pl.Series) -> "Uses":
        """The uses of the `wanted` terms."""
        kept = wanted.to_numpy()[self.numbers]
        return Uses(self.rows[kept], self.numbers[kept], pl.select(pl.when(wanted).then(self.terms)).to_series())

    def spelt(self, spelling: Callable[[pl.Expr], pl.Expr]) -> "Uses":
        return self._replace(terms=pl.select(spelling(pl.lit(self.terms))).to_series())

    def pairs(self) -> "Uses":
        """Each use with the product's next."""
        at = np.flatnonzero(self.rows[:-1] == self.rows[1:])
        numbers, first, second = grouped(self.numbers[at], self.numbers[at + 1])
        return Uses(self.rows[at], sparse.ints(numbers), self.terms[first] + " " + self.terms[second])


@dataclass(frozen=True)
class TermIndex:
    terms: pl.Series  # sorted
    held: Matrix  # products x terms

    @classmethod
    def of(cls, parts: list[Uses], size: int) -> Self:
        """A term of one product stays, as it sets that one apart."""
        columns, terms = numbered(pl.concat(part.terms.alias("term") for part in parts))
        of_parts = np.split(columns.to_numpy(), np.cumsum([len(part.terms) for part in parts[:-1]]))
        rows = np.concatenate([part.rows for part in parts])
        used = np.concatenate([own[part.numbers] for part, own in zip(parts, of_parts, strict=True)])
        return cls(terms, sparse.matrix(rows[used >= 0], used[used >= 0], 1, (size, len(terms))).sign())

    @cached_property
    def _rarity(self) -> np.ndarray:
        return rarity(self.held)

    @cached_property
    def vectors(self) -> Matrix:
        return self.weighted(self.held)

    @cached_property
    def _postings(self) -> Matrix:
        return postings(self.vectors)

    def holding(self, other: "TermIndex") -> Matrix:
        """Rows like those of `held`, for the products of another index."""
        places = self.terms.search_sorted(other.terms)
        known = self.terms.extend_constant(None, 1)[places].eq_missing(other.terms)
        renumbering = sparse.matrix(known.arg_true(), places.filter(known), 1, (len(known), len(self.terms)))
        return (other.held @ renumbering).sorted_indices()

    def weighted(self, held: Matrix, strange: np.ndarray | float = 0) -> Matrix:
        """TF-IDF vectors. Each of a product's `strange` terms, which the index lacks, puts it farther from all."""
        vectors = sparse.scale_columns(held, self._rarity)
        lengths = sparse.row_sums(vectors.power(2)) + strange * self._rarity.max(initial=1) ** 2
        return sparse.scale_rows(vectors, (lengths + 1e-12) ** -0.5)

    def nearest(self, queries: Matrix, limit: int) -> Matrix:
        """The `limit` products with the highest cosine, for each query."""

        def block(rows: slice) -> Matrix:
            found = sparse.best_products(asked := queries[rows], self._postings, 3 * limit)
            cosines = sparse.overlaps(asked, self.vectors, sparse.row_numbers(found), found.indices)[0]
            return sparse.best_entries(sparse.with_values(found, cosines), limit)

        return sp.vstack(list(in_blocks(block, queries.shape[0], sparse.ROWS_AT_ONCE)), format="csr")
