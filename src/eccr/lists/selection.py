"""From scored pairs to short, varied lists."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.sparse import Floats, Ints, compiled

STEADY_PLACES = 3  # the first places of a list, which a refit changes only for good cause
_GOOD_CAUSE = 3.0  # times the odds of the product that holds one


@compiled
def _sort_down(scores: Floats, rows: Ints, start: int, stop: int) -> None:
    # Lists are short, and nearly in order the second time.
    for i in range(start + 1, stop):
        row, j = rows[i], i
        while j > start and scores[rows[j - 1]] < scores[row]:
            rows[j] = rows[j - 1]
            j -= 1
        rows[j] = row


@compiled
def _pick(lists: Ints, scores: Floats, kinds: Ints, titles: Ints, depth: int, keep: float, rows: Ints) -> int:
    """Lowers `scores` for repeats of a kind, and moves each list's chosen `rows` to the front. Returns how many."""
    repeats, listed_in = np.zeros(kinds.max() + 2, np.int32), np.full(titles.max() + 1, -1, np.int32)
    start = stop = total = 0
    while start < len(lists):
        while stop < len(lists) and lists[stop] == lists[start]:
            stop += 1
        _sort_down(scores, rows, start, stop)
        end = total
        for i in range(start, stop):
            row = rows[i]
            if listed_in[titles[row]] != start:
                listed_in[titles[row]] = start
                scores[row] *= keep ** repeats[kinds[row] + 1]
                repeats[kinds[row] + 1] += kinds[row] >= 0
                rows[end] = row
                end += 1
        for i in range(total, end):
            repeats[kinds[rows[i]] + 1] = 0
        _sort_down(scores, rows, total, end)
        start, total = stop, min(end, total + depth)
    return total


def shortlist(scored: pl.DataFrame, depth: int, variety: float) -> pl.DataFrame:
    """The best `depth` rows of each list, in order, with no title twice.

    `scored` is grouped by `list`. It has `odds`, the other product's `kind` and `title` as numbers, and whether it
    `held` one of the steady places before. Those win close calls, and each place keeps the score that it would have had.
    """
    if scored.is_empty():
        return scored.with_columns(score=0.0)
    lists, kinds, titles = (sparse.ints(scored[name]) for name in ("list", "kind", "title"))

    def picked(scores: pl.Series) -> tuple[Ints, Floats]:
        lowered, rows = sparse.floats(scores).copy(), np.arange(len(scored), dtype=np.int32)
        rows = rows[: _pick(lists, lowered, kinds, titles, depth, 1.0 - variety, rows)]
        return rows, lowered[rows]

    rows, odds = picked(scored["odds"])
    if scored["held"].any():
        rows, _ = picked(scored["odds"] * (1 + (_GOOD_CAUSE - 1) * scored["held"]))
    return scored[rows].with_columns(score=odds / (1 + odds))
