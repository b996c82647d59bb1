"""Each anchor's candidates: every walk is summed at once, and the best recommendable products are kept."""

from typing import NamedTuple

import numpy as np

from eccr import sparse
from eccr.catalog.fit import CONFLICT, FitArrays, verdict
from eccr.ranking.walks import Anchors, Paths
from eccr.sparse import Flags, Floats, Ints, Matrix, Parts, compiled, keep_best, value_at

_WALKS = 16  # a product's sums fill one cache line
_UNCALLED_FOR = 0.3  # what is left of the claim to a place, where no relation calls for the product's kind


class Candidates(NamedTuple):
    """Pairs, grouped by list."""

    rows: Ints  # of the anchors
    lists: Ints
    others: Ints
    sums: Floats  # pairs x walks
    relative: Floats  # the same, against the anchor's highest
    blend: Floats

    def where(self, kept: Flags) -> "Candidates":
        return Candidates._make(values[kept] for values in self)


@compiled
def _walk(
    first: Parts, second: Parts, row: int, walk: int, slots: Ints, reached: Ints, count: int, sums: Floats
) -> int:
    """Add one walk from an anchor to `sums`, where each product `reached` has a slot. Returns their new `count`."""
    for i in range(first[0][row], first[0][row + 1]):
        step, weight = first[1][i], first[2][i]
        # Unsigned indices spare a check for negative ones.
        for j in range(np.uint64(second[0][step]), np.uint64(second[0][step + 1])):
            other = np.uint32(second[1][j])
            slot = slots[other]
            new = slot < 0
            slot = count if new else slot
            reached[np.uint64(count)], slots[other] = other, slot
            count += new
            sums[np.uint64(slot * _WALKS + walk)] += weight * second[2][j]
    return count


@compiled
def _choose(
    firsts: tuple[Parts, ...], seconds: tuple[Parts, ...], weights: Floats, kinds: Ints, rivals: Ints, wanted: Parts,
    fits: FitArrays, stated: Flags, offered: Flags, bought: Parts, lists: Ints, quotas: tuple[int, int],
    others: Ints, found: Floats, highest: Floats,
) -> None:  # fmt: skip
    size = len(kinds)
    slots, reached = np.full(size, -1, np.int32), np.empty(size + 1, np.int32)
    sums = np.zeros((size + 1) * _WALKS, np.float32)
    scores, places = np.empty((2, size + 1), np.float32), np.empty((2, size + 1), np.int32)
    known, counts = np.zeros(size, np.int32), np.zeros(2, np.int64)
    scale, most = np.empty(_WALKS, np.float32), np.empty(_WALKS, np.float32)
    for at in range(len(lists)):
        row = lists[at]
        item = fits[5][row]
        count = 0
        for walk in range(_WALKS):
            count = _walk(firsts[walk], seconds[walk], at, walk, slots, reached, count, sums)
        for j in range(bought[0][at], bought[0][at + 1]):
            known[bought[1][j]] = 1
        counts[0] = counts[1] = 0
        most.fill(1e-9)
        for slot in range(count):
            other = reached[slot]
            slots[other] = -1
            if not offered[other] or rivals[item] == rivals[other]:
                continue
            if stated[row] and stated[other] and verdict(fits, row, other) == CONFLICT:
                continue
            side = 1 - known[other]
            places[side, counts[side]] = slot
            counts[side] += 1
            for walk in range(_WALKS):
                most[walk] = max(most[walk], sums[np.uint64(slot * _WALKS + walk)])
        for walk in range(_WALKS):
            highest[at, walk], scale[walk] = most[walk], weights[walk] / most[walk]
        # Pairs already bought together have their own quota, so that there are always new ones too.
        taken = 0
        for side in range(2):
            for i in range(counts[side]):
                score, start = np.float32(0), places[side, i] * _WALKS
                for walk in range(_WALKS):
                    score += sums[np.uint64(start + walk)] * scale[walk]
                kind = kinds[reached[places[side, i]]]
                called_for = min(kind, kinds[item]) >= 0 and value_at(wanted, kinds[item], kind) > 0
                scores[side, i] = score if called_for else score * _UNCALLED_FOR
            for i in range(keep_best(scores[side], places[side], counts[side], quotas[side] - taken)):
                others[at, taken] = reached[places[side, i]]
                for walk in range(_WALKS):
                    found[at, taken, walk] = sums[places[side, i] * _WALKS + walk]
                taken += 1
        sums[: count * _WALKS].fill(0)
        for j in range(bought[0][at], bought[0][at + 1]):
            known[bought[1][j]] = 0


def find_candidates(paths: Paths, anchors: Anchors, bought: Matrix, known: int, total: int) -> Candidates:
    """Up to `total` products for each anchor, at most `known` of them `bought` with it."""
    profiles, walks, count = paths.profiles, paths.walks(anchors), len(anchors.lists)
    assert len(walks) == _WALKS
    weights, firsts, seconds = zip(*walks.values(), strict=True)
    others = np.full((count, total), -1, np.int32)
    found, highest = np.empty((*others.shape, _WALKS), np.float32), np.empty((count, _WALKS), np.float32)
    _choose(
        tuple(map(sparse.parts, firsts)), tuple(map(sparse.parts, seconds)), sparse.floats(weights),
        profiles.kinds, profiles.rivals, sparse.parts(paths.wanted), profiles.fits.arrays, profiles.fits.stated,
        profiles.offered, sparse.parts(anchors.own @ bought), sparse.ints(anchors.lists), (min(known, total), total),
        others, found, highest,
    )  # fmt: skip
    kept = others >= 0
    rows, sums = sparse.ints(np.nonzero(kept)[0]), found[kept]
    relative = sparse.floats(sums / highest[rows])
    return Candidates(rows, anchors.lists[rows], others[kept], sums, relative, relative @ sparse.floats(weights))
