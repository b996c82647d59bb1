"""From scored pairs to short, varied lists."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.kernels.selection import pick

FIRST_PLACES = 3  # what most shoppers see of a list. They are varied, and a refit changes them only for good cause.
_GOOD_CAUSE = 2.0  # times the odds of the product that holds one


def shortlist(scored: pl.DataFrame, depth: int, variety: float) -> pl.DataFrame:
    """The best `depth` rows of each list, in order, with no title twice.

    `scored` is grouped by `list`. It has `odds`, the other product's `kind` and `title` as numbers, whether it is
    `available`, and whether it `held` one of the first places before. A place's `score` is from the list's sorted odds.
    """
    if scored.is_empty():
        return scored.with_columns(score=0.0)
    lists, kinds, titles, shown = (sparse.ints(scored[name]) for name in ("list", "kind", "title", "available"))
    claims = sparse.floats(scored["odds"] * (1 + (_GOOD_CAUSE - 1) * scored["held"]))
    rows, listed_in = np.arange(len(scored), dtype=np.int32), np.full(titles.max() + 1, -1, np.int32)
    count = pick(lists, claims, kinds, titles, shown, depth, FIRST_PLACES, 1.0 - variety, listed_in, rows)
    chosen = scored[rows[:count]]
    odds = pl.col("odds").sort(descending=True).over("list")
    return chosen.with_columns(score=odds / (1 + odds))
