"""The ranker learns to find hidden co-purchases among the sensible candidates of the rest of the history."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from eccr import sparse
from eccr.behaviour.graphs import Graph, Graphs, PairTest
from eccr.behaviour.holdout import Holdout
from eccr.blocks import in_blocks
from eccr.inputs.shop import History
from eccr.lists.scoring import KNOWN, SENSIBLE, Scorer
from eccr.memory import give_back_memory
from eccr.ranking.answers import right_answers
from eccr.ranking.ranker import TrainingSet, as_table
from eccr.sparse import Ints, Matrix

_MOST_ANCHORS, _WRONG_PER_RIGHT = 8000, 10  # more take longer and teach no more. Links take two draws of half.
_BLOCK = 1000  # anchors
_ENOUGH_PAIRS, _ENOUGH_IN_TIME, _MOST_SPLITS = 4000, 700, 6
_COSTLY_PAIRS = 1_000_000  # hidden ones, from which another split costs more than it teaches


class _Sought(NamedTuple):
    """The little of a hidden graph that examples need, so that the rest takes no room beside them."""

    right: Matrix  # as `right_answers`
    anchors: Ints
    of_orders: bool  # rather than of links alone
    costly: bool

    @classmethod
    def of(cls, hidden: Graph, allowed: PairTest, seed: int) -> Self:
        random, right = np.random.default_rng(seed), right_answers(hidden, allowed)
        items, most = np.flatnonzero(sparse.row_sums(right)), _MOST_ANCHORS // (1 if hidden.groups else 2)
        # Shoppers look at best sellers most, so those are likelier to be drawn.
        waits = random.exponential(size=len(items)) / hidden.totals["count"][items]
        # In random order, so that every block samples wrong pairs at about the same rate.
        drawn = sparse.ints(random.permutation(items[np.argsort(waits)[:most]]))
        return cls(right, drawn, bool(hidden.groups), hidden.counts.nnz >= _COSTLY_PAIRS)


def _examples(scorer: Scorer, sought: _Sought, least: float, seed: int) -> list[TrainingSet]:
    answers = sparse.row_sums(sought.right)

    def block(part: slice) -> TrainingSet:
        anchors = scorer.paths.anchors(sought.anchors[part])
        gated = scorer.gated(anchors, least, known=KNOWN if sought.of_orders else 0)
        right = sparse.values_at(sought.right, gated.pairs.lists, gated.pairs.others)
        draws = np.random.default_rng([seed, part.start]).random(len(right))
        kept = (right > 0) | (draws * len(right) < _WRONG_PER_RIGHT * right.sum())
        kept &= ~gated.together.is_link  # a visible link is never a hidden one
        gated = gated.where(kept)
        importance = answers[gated.pairs.lists].clip(1, 10) ** -0.5  # every list matters about alike
        return TrainingSet(as_table(scorer.features(anchors, gated)), right[kept], importance)

    return list(in_blocks(block, len(sought.anchors), _BLOCK))


def training_sets(
    split: Callable[[int], Holdout], count: Callable[[History], Graphs], scorer_for: Callable[[Graphs], Scorer],
    allowed: PairTest, min_confidence: float, seed: int,
) -> list[TrainingSet]:  # fmt: skip
    """`split` hides another slice of the history for each turn. A small shop takes several."""
    parts: list[TrainingSet] = []
    for turn in range(_MOST_SPLITS):
        holdout = split(turn)
        sought = _Sought.of(count(holdout.hidden).co_purchase, allowed, seed)
        # The ranker should also know the pairs just under the usual threshold.
        parts += _examples(scorer_for(count(holdout.visible)), sought, min(min_confidence, SENSIBLE), seed)
        give_back_memory()
        found = sum(np.count_nonzero(part.right) for part in parts)
        # Only the first split can be by time, and random ones would drown what it teaches of seasons.
        # One draw of links makes a few products new, and the ranker would learn those by heart.
        enough = found >= (_ENOUGH_IN_TIME if holdout.by_time else _ENOUGH_PAIRS) and (turn or sought.of_orders)
        if enough or sought.costly:
            break
    return parts
