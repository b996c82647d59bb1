"""What the ranker and the language model learn to find in a hidden part of the history."""

import numpy as np

from eccr import sparse
from eccr.behaviour.graphs import Graph, PairTest, telling
from eccr.sparse import Matrix

_PARTNERS = 10
_FREQUENT = 0.4


def _leading(counts: Matrix, merit: np.ndarray, least: int) -> Matrix:
    """1 for each product's best pairs of `least` orders. One that seldom sells has none, and its best must do."""
    rows, most = sparse.row_numbers(counts), np.zeros(counts.shape[0], np.float32)
    np.maximum.at(most, rows, counts.data * (merit > 0))
    enough = counts.data >= most.clip(None, least)[rows]
    return sparse.best_entries(sparse.with_values(counts, merit.clip(0) * enough), _PARTNERS).sign()


def right_answers(hidden: Graph, allowed: PairTest) -> Matrix:
    """How right each `allowed` hidden pair is, up to 1. Every link is right.

    Of orders, a pair is partly right for being frequent, which favours best sellers, and partly for being particular
    to its anchor.
    """
    links = sparse.with_values(hidden.links, allowed(sparse.row_numbers(hidden.links), hidden.links.indices))
    if not hidden.groups:
        return links
    counts, rows = hidden.counts, sparse.row_numbers(hidden.counts)
    expected = hidden.expected(rows, counts.indices)
    usable = allowed(rows, counts.indices) & telling(counts.data, expected)
    usable &= hidden.lift(counts.data, rows, counts.indices) >= 2
    excess = (counts.data - expected) * usable
    particular = excess / np.sqrt(expected + 1) * (counts.data >= 2 * expected)
    graded = _FREQUENT * _leading(counts, excess, 3) + (1 - _FREQUENT) * _leading(counts, particular, 2)
    return graded.maximum(links).tocsr()
