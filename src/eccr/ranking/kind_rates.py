"""How often kinds are bought together, which is how relations are learnt in a trade that no table knows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.sparse import Ints, Matrix

_PRIOR_PAIRS = 10  # a kind with few co-purchases shows little
# Orders show a relation when this many pairs of products bear it out, at this lift, and with this share of a kind's.
_LEARNT_PAIRS, _LEARNT_LIFT, _LEARNT_SHARE = 4, 1.5, 0.05


@dataclass(frozen=True)
class KindRates:
    counts: Matrix  # groups x groups: how many of their products' strongest co-purchases link them
    share: Matrix  # of the row's
    lift: Matrix
    learnt: Matrix  # the shares of the pairs that count as a relation

    @classmethod
    def of(cls, counts: Matrix) -> Self:
        counts = counts.sorted_indices()
        totals = sparse.row_sums(counts)
        expected = totals[sparse.row_numbers(counts)] * sparse.row_sums(sparse.transpose(counts))[counts.indices]
        lift, share = (counts.data + 1) / (expected / max(totals.sum(), 1) + 1), sparse.shares(counts, _PRIOR_PAIRS)
        shown = (counts.data >= _LEARNT_PAIRS) & (lift >= _LEARNT_LIFT) & (share.data >= _LEARNT_SHARE)
        return cls(counts, share, sparse.with_values(counts, lift), sparse.with_values(share, share.data * shown))

    @classmethod
    def between(cls, groups: Ints, pairs: Matrix) -> Self:
        """`groups` has each product's kind or type, or -1. One spare group stays empty, for a new product's."""
        known = np.flatnonzero(groups >= 0)
        held = sparse.matrix(known, groups[known], 1, (len(groups), int(groups.max(initial=0)) + 2))
        return cls.of(sparse.transpose(held) @ (pairs @ held))

    def learnt_table(self) -> pl.DataFrame:
        """`number` and `other_number`, each kind's best first."""
        rows = sparse.to_table(self.learnt).sort("row", -pl.col("value"), "column")
        return rows.select(number="row", other_number="column")
