"""Pairs that shoppers keep seeing and passing over."""

import time

import numpy as np
import polars as pl
from scipy.special import pdtr

from eccr import sparse
from eccr.measurement import ledger
from eccr.measurement.tally import KEPT_DAYS
from eccr.store.layout import Folder

IGNORED = pl.Schema(
    {"item_id": pl.String(), "other_id": pl.String(), "views": pl.Int64(), "picks": pl.Int64(), "factor": pl.Float64()}
)
MOST_SHOWN = 20
_LEAST_VIEWS = 200  # in the days that counts are kept, one client can give a pair 90
_LEAST_PAIRS = 5  # to tell what is usual
_POOR, _CHANCE = 0.5, 0.05  # a pair must be surely below this share of the usual rate


def ignored_pairs(folder: Folder) -> pl.DataFrame:
    """Rows of `IGNORED`, most seen first. A fit multiplies a pair's odds by its `factor`, which is below 0.5.

    The usual rate of clicks and adds is the median over much-seen pairs, which no single client can move. Old counts
    lapse, so a pair that sank out of sight gets another chance.
    """
    rows = ledger.read(
        folder,
        """SELECT item_id, other_id, sum(views), sum(clicks + adds), 1.0 FROM counts WHERE arm = 'eccr' AND day > ?
        GROUP BY item_id, other_id HAVING sum(views) >= ? ORDER BY 3 DESC, 1, 2""",
        time.time() // ledger.DAY - KEPT_DAYS,
        _LEAST_VIEWS,
    )
    if len(rows) < _LEAST_PAIRS:
        return IGNORED.to_frame()
    pairs = pl.DataFrame(rows, IGNORED, orient="row")
    views, picks = pairs["views"].to_numpy(), pairs["picks"].to_numpy()
    expected = views * np.median(picks / views)
    return pairs.with_columns(factor=(picks + 1) / (expected + 1)).filter(pdtr(picks, _POOR * expected) < _CHANCE)


def ignored_matrix(folder: Folder, item_ids: pl.Series) -> sparse.Matrix:
    """Products x products: the share of its odds that each ignored pair loses."""
    numbers = pl.int_range(len(item_ids), eager=True, dtype=pl.Int32)
    pairs = ignored_pairs(folder).with_columns(
        pl.col("item_id", "other_id").replace_strict(item_ids, numbers, default=None, return_dtype=pl.Int32)
    )
    pairs = pairs.drop_nulls()
    return sparse.matrix(pairs["item_id"], pairs["other_id"], 1 - pairs["factor"], (len(item_ids), len(item_ids)))
