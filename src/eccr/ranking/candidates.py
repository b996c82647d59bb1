"""Each anchor's candidates: every walk is summed at once, and the best recommendable products are kept."""

from typing import NamedTuple

import numpy as np

from eccr import sparse
from eccr.kernels.walks import SEARCHED, WALKS, WANTED, Found, Products, Scratch, choose
from eccr.ranking.walks import Anchors, Paths
from eccr.sparse import Flags, Floats, Ints, Matrix


class Candidates(NamedTuple):
    """Pairs, grouped by list."""

    rows: Ints  # of the anchors
    lists: Ints
    others: Ints
    blend: Floats
    sums: Floats  # walks x pairs
    highest: Floats  # walks x anchors

    def where(self, kept: Flags) -> "Candidates":
        at = np.flatnonzero(kept)
        return Candidates._make([*(values.take(at, axis=-1) for values in self[:-1]), self.highest])


def _longest_row(of: Matrix) -> int:
    return int(np.diff(of.indptr).max(initial=0))


def _scratch(kinds: int, products: int, steps: int) -> Scratch:
    slots = products + 2
    return Scratch(
        called=np.zeros(kinds + 1, np.float32),
        slots=np.zeros(products, np.int32),
        met=np.zeros(products, np.int32),
        ends=np.empty(steps + 1, np.int32),
        worths=np.empty(steps + 1, np.float32),
        reached=np.empty(slots, np.int32),
        allowed=np.zeros(slots, np.float32),
        sums=np.zeros((WALKS, min(slots, WALKS * steps + 2)), np.float32),
        blends=np.zeros(slots, np.float32),
        scores=np.empty(slots, np.float32),
        places=np.empty((2, slots), np.int32),
    )


def find_candidates(paths: Paths, anchors: Anchors, bought: Matrix, known: int, total: int, narrow: bool) -> Candidates:
    """Up to `total` products for each anchor, at most `known` of them `bought` with it.

    A `narrow` search leaves out the products whose kind has no link to the anchor's, unless a direct walk finds them.
    """
    profiles, walks, count = paths.profiles, paths.walks(anchors), len(anchors.lists)
    assert len(walks) == WALKS
    weights, firsts, seconds, direct = zip(*walks.values(), strict=True)
    kinds = profiles.kinds[profiles.fits.owners[anchors.lists]]
    of_kind = sparse.matrix(np.arange(count), kinds.clip(0), kinds >= 0, (count, paths.wanted.shape[0]))
    calls = SEARCHED * (of_kind @ paths.linked) + WANTED * (of_kind @ paths.wanted).sign()
    steps = max(_longest_row(walk.first) * _longest_row(walk.second) for walk in walks.values())
    found = Found(
        counts=np.zeros(count, np.int32),
        highest=np.empty((WALKS, count), np.float32),
        others=np.empty(count * total, np.int32),
        blends=np.empty(count * total, np.float32),
        sums=np.empty((WALKS, count * total), np.float32),
    )
    choose(
        tuple(map(sparse.parts, firsts)), tuple(map(sparse.parts, seconds)), sparse.floats(weights),
        sparse.ints(np.argsort(np.logical_not(direct), kind="stable")), sum(direct) if narrow else WALKS,
        sparse.parts(calls), sparse.parts(anchors.own @ bought),
        Products(profiles.kinds, profiles.rivals, profiles.offered, profiles.fits.stated), profiles.fits.arrays(),
        sparse.ints(anchors.lists), min(known, total), total, _scratch(calls.shape[1], len(profiles.kinds), steps),
        found,
    )  # fmt: skip
    rows = np.repeat(np.arange(count, dtype=np.int32), found.counts)
    others, blends, sums = (values[..., : len(rows)] for values in (found.others, found.blends, found.sums))
    return Candidates(rows, anchors.lists[rows], others, blends, sums, found.highest)
