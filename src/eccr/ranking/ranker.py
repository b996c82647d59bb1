"""How likely a shopper is to buy a pair: a small network, learnt from the shop's own history."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.blocks import slices
from eccr.ranking.features import Features, by_slices
from eccr.ranking.network import HIDDEN, Layer, activations, train
from eccr.sparse import Floats

_ROWS_AT_ONCE = 2000
_SUREST = 12  # log-odds
_FEWEST_PAIRS = 200  # right ones, below which a network learns noise
_STEADY_EXAMPLES, _MOST_NETWORKS = 200_000, 3  # few examples give an unsteady network, and several are then cheap
_HALF_TRUSTED = 500  # right pairs, at which the network counts as much as common sense
# Log-odds by common sense, for each unit of a feature.
_COMMON_SENSE = {"kind_known": 0.8, "fit": 0.8, "agree": 0.4, "same_set": 0.8, "words": 0.3}
_BLEND, _MATCH, _BASE = 1.0, 0.15, -2.5  # the first two for each unit of a logarithm


class TrainingSet(NamedTuple):
    table: Floats  # `as_table`
    right: Floats  # how far the hidden history bears each pair out, up to 1
    importance: Floats


def _common_sense(features: Features) -> Floats:
    odds = _BLEND * np.log(features["blend"] + 0.05) + _MATCH * np.log1p(features["match"]) + _BASE
    return sparse.floats(odds + sum(weight * features[name] for name, weight in _COMMON_SENSE.items()))


def as_table(features: Features) -> Floats:
    """A row a feature, none of them negative."""
    table = np.array([*features.values(), np.exp(_common_sense(features))], dtype=np.float32)
    return np.maximum(table, np.float32(0), out=table)


def _squashed(table: Floats, scales: Floats) -> Floats:
    """A row a pair. Counts and similarities span orders of magnitude."""
    table = table * scales[:, None]
    table += 0.5
    return np.log(table, out=table).T


def _standardise(inputs: Floats, weights: dict[str, np.ndarray]) -> None:
    inputs -= weights["centre"]
    inputs *= weights["gain"]


def _inputs(tables: list[Floats]) -> tuple[Floats, dict[str, np.ndarray]]:
    """The network's inputs for these examples, and the weights that make them from features."""
    above_zero = sum(np.array([np.count_nonzero(row > 0) for row in table]) for table in tables)
    scales = sparse.floats(above_zero / (sum(table.sum(axis=1) for table in tables) + 1e-9))
    inputs = np.empty((sum(table.shape[1] for table in tables), len(scales)), np.float32)
    moments, filled = np.zeros((2, len(scales))), 0
    # A slice at a time, which stays in the processor's cache while it is turned.
    for rows in (_squashed(t[:, part], scales) for t in tables for part in slices(t.shape[1], _ROWS_AT_ONCE)):
        inputs[filled : filled + len(rows)] = rows
        filled += len(rows)
        moments += rows.sum(axis=0), np.square(rows).sum(axis=0)
    centre, squares = moments / len(inputs)
    spread = np.sqrt((squares - centre**2).clip(0))
    # A feature that never varied in training must stay without effect.
    gain = np.where(spread > 3e-3, 1 / (spread + 0.1), 0)
    weights = {"scales": scales, "centre": sparse.floats(centre), "gain": sparse.floats(gain)}
    _standardise(inputs, weights)
    return inputs, weights


@dataclass(frozen=True)
class Ranker:
    """`weights` are plain arrays, as they are saved. A shop too small to learn from has none."""

    weights: dict[str, np.ndarray] = field(default_factory=dict)

    def odds(self, features: Features) -> Floats:
        """At the rate of right pairs that training sampled, so they order a list and no more."""
        odds = _common_sense(features)
        if self.weights:
            odds += self.weights["trust"] * (by_slices(self._learnt, features) - odds)
        return sparse.floats(np.exp(odds.clip(-_SUREST, _SUREST)))

    @cached_property
    def _networks(self) -> list[list[Layer]]:
        stacked = [(self.weights[f"matrix_{at}"], self.weights[f"bias_{at}"]) for at in range(len(HIDDEN) + 1)]
        return [[Layer(matrices[at], biases[at]) for matrices, biases in stacked] for at in range(len(stacked[0][0]))]

    def _learnt(self, features: Features) -> Floats:
        _standardise(inputs := _squashed(as_table(features), self.weights["scales"]), self.weights)
        return sparse.floats(np.mean([activations(layers, inputs)[-1][:, 0] for layers in self._networks], axis=0))

    @classmethod
    def trained(cls, parts: list[TrainingSet], seed: int) -> Self:
        if (count := sum(np.count_nonzero(part.right) for part in parts)) < _FEWEST_PAIRS:
            return cls()
        right = np.concatenate([part.right for part in parts])
        importance = np.concatenate([part.importance for part in parts]) * np.where(right > 0, right, 1)
        inputs, weights = _inputs([part.table for part in parts])
        turns = range(int(np.clip(_STEADY_EXAMPLES // len(right), 1, _MOST_NETWORKS)))
        # The matrices are too small to gain from threads, and the result must not depend on how many there are.
        with threadpool_limits(1, "blas"):
            networks = [train(inputs, right > 0, sparse.floats(importance), seed + turn) for turn in turns]
        weights["trust"] = np.array(count / (count + _HALF_TRUSTED), np.float32)
        for at, layers in enumerate(zip(*networks, strict=True)):
            weights[f"matrix_{at}"], weights[f"bias_{at}"] = map(np.stack, zip(*layers, strict=True))
        return cls(weights)
