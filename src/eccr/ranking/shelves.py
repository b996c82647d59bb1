"""Candidates that need no history: products of each wanted kind that share a fact with the anchor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from eccr import sparse
from eccr.catalog.profiles import Profiles
from eccr.kernels.shelves import visit
from eccr.sparse import Floats, Ints, Matrix

_MOST = 300  # for one anchor


@dataclass(frozen=True)
class Shelves:
    """A shelf holds the products of one kind that have one fact, best sellers first."""

    starts: Ints  # of each fact's products in `stock`
    stock: Ints
    stock_kinds: Ints
    appeal: Floats

    @classmethod
    def of(cls, facts: Matrix, profiles: Profiles, appeal: Floats) -> Self:
        held = sparse.scale_rows(facts, appeal > 0)
        items = sparse.row_numbers(held)
        order = np.lexsort((profiles.lots[items], -appeal[items], profiles.kinds[items], held.indices))
        starts = np.searchsorted(held.indices[order], np.arange(facts.shape[1] + 1))
        return cls(sparse.ints(starts), items[order], profiles.kinds[items[order]], appeal)

    def visit(self, lists: Ints, facts: Matrix, profiles: Profiles, wanted: Matrix) -> Matrix:
        """`lists` x products, from their rows of `facts`. `wanted` says how much each kind calls for each other."""
        facts = sparse.where(facts, facts.indices < len(self.starts) - 1)  # a new product may bring its own
        others, values = np.zeros((len(lists), _MOST), np.int32), np.zeros((len(lists), _MOST), np.float32)
        visit(
            sparse.parts(facts), self.starts, self.stock, self.stock_kinds, self.appeal, sparse.parts(wanted),
            profiles.kinds, profiles.lots, profiles.fits.arrays(), lists, others, values,
        )  # fmt: skip
        kept = values > 0
        starts = sparse.ints(np.append(0, kept.sum(axis=1).cumsum()))
        return sp.csr_array((values[kept], others[kept], starts), shape=(len(lists), len(self.appeal)))
