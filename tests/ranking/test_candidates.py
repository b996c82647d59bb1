"""The compiled search for candidates against the same walks as dense products."""

import numpy as np
import pytest
from catalog.shops import demo

from eccr import sparse
from eccr.paper.study import stored_study


@pytest.fixture(scope="module")
def scorer():
    with stored_study(demo().version) as study:
        return study.scorer


@pytest.mark.parametrize(("known", "total"), [(0, 5), (3, 20), (1000, 2000)])
def test_candidates_are_the_best_blends_of_the_allowed_products(scorer, known, total):
    paths, profiles, size = scorer.paths, scorer.paths.profiles, len(scorer.paths.profiles.kinds)
    anchors = paths.anchors(np.arange(size, dtype=np.int32))
    walks, pairs = paths.walks(anchors).values(), [sparse.ints(side.ravel()) for side in np.indices((size, size))]
    allowed = (~profiles.same_kind(*pairs) & (profiles.fit(*pairs) >= 0) & profiles.offered[pairs[1]]).reshape(size, -1)
    sums = np.array([(walk.first @ walk.second).toarray() * allowed for walk in walks])
    blends = np.tensordot([walk.weight for walk in walks], sums / sums.max(axis=2, keepdims=True).clip(1e-9), 1)
    wanted = sparse.values_at(paths.wanted, *(profiles.kinds[side] for side in pairs)).reshape(size, -1) > 0
    claims, bought = blends * np.where(wanted, 1, 0.3), scorer.graphs.co_purchase.counts.toarray() > 0

    found = scorer.candidates(anchors, 0, known, total)
    assert np.allclose(found.sums, sums[:, found.rows, found.others], rtol=1e-4)
    assert np.allclose(found.blend, blends[found.rows, found.others], rtol=1e-4)
    for row in range(size):
        old, fresh = (-np.sort(-claims[row, side & (claims[row] > 0)]) for side in (bought[row], ~bought[row]))
        best = [*old[:known], *fresh[: total - len(old[:known])]]
        assert np.allclose(sorted(claims[row, found.others[found.rows == row]]), sorted(best), rtol=1e-4)
