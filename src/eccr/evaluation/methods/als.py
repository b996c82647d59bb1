"""implicit's alternating least squares, on orders x products."""

import warnings
from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.evaluation.methods.interface import Method, Options, Training, Vectors
from eccr.evaluation.methods.simple import linked_baskets
from eccr.sparse import Matrix

_MOST_LINES = 2_000_000


def _baskets(training: Training) -> Matrix:
    """The orders of several products; every nth of them in a history that would not fit in memory."""
    study, purchases = training.study, training.study.shop.history.purchases
    if purchases is None or not training.has_orders:
        return linked_baskets(training)
    study.counter.engine.view("lines", purchases)
    every = 1 + study.counter.engine.fetch("SELECT COUNT(*) AS n FROM lines").item() // _MOST_LINES
    lines = study.counter.engine.fetch(
        f"""SELECT l.basket, l.item FROM lines l JOIN (
                SELECT basket FROM lines WHERE HASH(basket) % {every} = 0
                GROUP BY basket HAVING COUNT(*) BETWEEN 2 AND {study.counter.largest_order}
            ) kept ON kept.basket = l.basket"""
    )
    lines = lines.filter(~study.counter.fees[lines["item"].to_numpy()])
    rows = lines["basket"].rank("dense") - 1
    return sparse.matrix(rows, lines["item"], 1, (max(rows.n_unique(), 1), training.size))


def als(training: Training, options: Options) -> Iterator[Method]:
    baskets = _baskets(training)
    sold = np.bincount(baskets.indices, minlength=training.size) > 0
    # Factors past the rank of a small shop's history would only fit its noise.
    factors = int(max(2, min(options["factors"], sold.sum() // 4)))
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
        model = AlternatingLeastSquares(
            factors, options["regularization"], options["alpha"], iterations=8, random_state=training.seed
        )
        model.fit(sp.csr_matrix(baskets), show_progress=False)
    others = model.item_factors * sold[:, None]
    if not training.has_orders:
        yield Vectors(model.user_factors * sold[:, None], others)
        return
    # Cosine favours rare products, and the dot product best sellers. Each is a round, so one fit tries them all.
    for power in (1, 0, 0.5):
        yield Vectors(others, others / (np.linalg.norm(others, axis=1, keepdims=True) ** power + 1e-20))
