"""Chance, best sellers, co-purchase counting, and our own lists read as a method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.evaluation.methods.interface import Method, Options, Paths, Training, Vectors
from eccr.inputs.shop import History
from eccr.paper.hiding import as_pairs
from eccr.sparse import Matrix


def chance(training: Training, options: Options) -> Iterator[Method]:
    anchors, others = np.random.default_rng(training.seed).standard_normal((2, training.size, 16), np.float32)
    yield Vectors(anchors, others / np.linalg.norm(others, axis=1, keepdims=True))


def best_sellers(training: Training, options: Options) -> Iterator[Method]:
    sales = training.study.graphs.co_purchase.totals["count"]
    yield Vectors(np.ones((training.size, 1), np.float32), sales[:, None])


def linked_baskets(training: Training) -> Matrix:
    """Links hold no orders, so each product with its links stands for one."""
    links = (training.study.graphs.co_purchase.counts if training.right is None else training.right).sign()
    return (links + sp.diags_array(sparse.floats(np.diff(links.indptr) > 0))).tocsr()


def co_purchase(training: Training, options: Options) -> Iterator[Method]:
    """How many orders hold both, divided by a power of the other's sales so that best sellers do not fill all lists."""
    purchases = training.study.graphs.co_purchase
    sales = purchases.totals["count"]
    damping = (sales + options["slack"] * sales.sum() / max(np.count_nonzero(sales), 1) + 1e-9) ** -options["damping"]
    if training.has_orders:
        counts = sparse.with_values(purchases.counts, purchases.weights) if options["by_size"] else purchases.counts
        yield Paths.of(sparse.scale_columns(counts, damping))
    else:
        baskets = linked_baskets(training)
        weights = (1 + sales) ** (-0.5 * options["by_size"])
        yield Paths(sparse.scale_columns(baskets, weights), sparse.scale_columns(baskets, damping))


def eccr(training: Training, options: Options) -> Iterator[Method]:
    study = training.study
    if training.right is not None:  # it learns from the same labelled pairs as the others, given as links
        links = pl.concat(
            as_pairs(pairs).with_columns(relation=pl.lit(relation), count=1.0)
            for relation, pairs in (("co_purchase", training.right), ("co_view", study.substitutes))
        )
        study = study.with_history(History(links=links))
    yield own_lists(replace(training, study=study), gated=training.right is None)


def own_lists(training: Training, *, gated: bool) -> Method:
    """An exam in which any co-purchase is right would punish the gate for its job, so that is taken without it."""
    everyday, new = training.study.lists if gated else training.study.ungated_lists
    return Paths.listed(everyday if training.has_orders else new, training.size)
