"""What every method offers to both protocols, and the two shapes that their scores take."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.behaviour.graphs import PairTest
from eccr.paper.study import Study
from eccr.sparse import Floats, Ints, Matrix

_DEEPEST = 6400
Options = Mapping[str, float]


class Method(Protocol):
    def score(self, items: Ints, others: Ints) -> Floats:
        """Higher is better, and -inf is no opinion. Only scores of one anchor compare."""

    def best(self, anchors: Ints, depth: int) -> pl.DataFrame:
        """`item`, `other` and `score` of the `depth` best in the whole catalog for each anchor, in any order."""


@dataclass(frozen=True)
class Training:
    """All that a method may learn from. The study's shop holds no test pair."""

    study: Study
    # The answers and negatives of training queries, where a protocol has them.
    right: "Matrix | None" = None
    wrong: "Matrix | None" = None

    @property
    def size(self) -> int:
        return self.study.size

    @property
    def seed(self) -> int:
        return self.study.config.seed

    @property
    def has_orders(self) -> bool:
        """Whether whole orders were held out. Else pairs were, and one that is known is never an answer."""
        return self.right is None and bool(self.study.graphs.co_purchase.groups)

    @cached_property
    def complements(self) -> Matrix:
        """The pairs to learn from, for methods that take pairs: each product's strongest."""
        if self.right is not None:
            return self.right
        graphs = self.study.graphs
        pairs = graphs.complements
        strength = sparse.values_at(graphs.co_purchase.strength("weight"), sparse.row_numbers(pairs), pairs.indices)
        return sparse.best_entries(sparse.with_values(pairs, strength), 30 if self.has_orders else 300)

    @cached_property
    def p2v(self) -> Floats:
        from eccr.language_model.p2v import product_vectors

        return product_vectors(self.study)


# Trains with some options, and yields the method as it stands after each round of training.
Learner = Callable[[Training, Options], Iterator[Method]]


@dataclass(frozen=True)
class Paths:
    """Scores of the form first @ second, both sparse and positive."""

    first: Matrix
    second: Matrix

    @classmethod
    def of(cls, scores: Matrix) -> Self:
        return cls(sp.eye_array(scores.shape[0], dtype=np.float32, format="csr"), scores)

    @classmethod
    def listed(cls, lists: pl.DataFrame, size: int) -> Self:
        """The order of stored lists. Those of variants are left out."""
        lists = lists.filter(pl.col("list") < size).with_columns(score=1 / (1 + pl.int_range(pl.len()).over("list")))
        return cls.of(sparse.matrix(lists["list"], lists["other"], lists["score"], (size, size)))

    @cached_property
    def _by_other(self) -> Matrix:
        return sparse.transpose(self.second)

    def score(self, items: Ints, others: Ints) -> Floats:
        sums = sparse.overlaps(self.first, self._by_other, items, others)[0]
        return sparse.floats(np.where(sums > 0, sums, -np.inf))

    def best(self, anchors: Ints, depth: int) -> pl.DataFrame:
        best = sparse.best_products(self.first[anchors], self.second, depth)
        return _scored(anchors[sparse.row_numbers(best)], best.indices, best.data)


@dataclass(frozen=True)
class Vectors:
    """Scores that are dot products. A product whose vector is all zeros is unknown to the method."""

    anchors: Floats
    others: Floats

    @cached_property
    def _absent(self) -> tuple[Floats, Floats]:
        anchors, others = (np.where(side.any(axis=1), 0, -np.inf) for side in (self.anchors, self.others))
        return sparse.floats(anchors), sparse.floats(others)

    def score(self, items: Ints, others: Ints) -> Floats:
        products = np.einsum("ij,ij->i", self.anchors[items], self.others[others])
        return sparse.floats(products + self._absent[0][items] + self._absent[1][others])

    def best(self, anchors: Ints, depth: int) -> pl.DataFrame:
        anchors, depth = anchors[self._absent[0][anchors] == 0], min(depth, len(self.others))
        scores = self.anchors[anchors] @ self.others.T
        scores += self._absent[1]
        best = np.argpartition(scores, -depth, axis=1)[:, -depth:]
        scored = _scored(anchors.repeat(depth), best.ravel(), np.take_along_axis(scores, best, 1).ravel())
        return scored.filter(pl.col("score").is_finite())


def _scored(items: np.ndarray, others: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"item": sparse.ints(items), "other": sparse.ints(others), "score": sparse.floats(scores)})


def top_lists(method: Method, anchors: Ints, allowed: PairTest, size: int, seed: int, k: int = 10) -> pl.DataFrame:
    """`item`, `other` and `rank` of the k best allowed products for each anchor, among its first `_DEEPEST`.

    Ties break in one random order of the products.
    """
    luck, parts = pl.Series(np.random.default_rng(seed).permutation(size)), []
    step = max(1, min(1000, 8_000_000 // size))
    for start in range(0, max(len(anchors), 1), step):
        waiting, depth = anchors[start : start + step], 10 * k
        while True:
            best = method.best(waiting, depth)
            items, others = sparse.ints(best["item"]), sparse.ints(best["other"])
            kept = allowed(items, others) & (items != others)
            reached, found = np.bincount(items, minlength=size), np.bincount(items[kept], minlength=size)
            deeper = (found < k) & (reached == depth) & (depth < min(size, _DEEPEST))
            best = best.filter(kept & ~deeper[items])
            best = best.sort("item", -pl.col("score"), luck.gather(best["other"]))
            parts.append(
                best.select("item", "other", rank=pl.int_range(pl.len()).over("item")).filter(pl.col("rank") < k)
            )
            if not deeper.any():
                break
            waiting, depth = sparse.ints(np.flatnonzero(deeper)), min(8 * depth, size)
    return pl.concat(parts).sort("item", "rank")
