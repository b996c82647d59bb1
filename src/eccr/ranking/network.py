"""A small neural network in NumPy, so that `fit` needs no torch.

On these smooth, related features it ranks as well as boosted trees or better, and scores many times faster.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from eccr.sparse import Floats

_HIDDEN = (64, 32)
_EPOCHS, _BATCH, _RATE, _DECAY = 6, 512, 0.004, 0.5


@dataclass(frozen=True)
class Network:
    """Maps non-negative features, one row a feature, to a correction of each pair's log-odds."""

    scales: Floats
    weights: list[Floats]
    biases: list[Floats]

    def __call__(self, features: Floats) -> Floats:
        return self.layers(_squashed(features, self.scales).T)[-1][:, 0]

    def layers(self, inputs: Floats) -> list[Floats]:
        found = [inputs]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            output = found[-1] @ weights
            output += biases
            found.append(np.maximum(output, 0, out=output) if len(biases) > 1 else output)
        return found


def _squashed(features: Floats, scales: Floats) -> Floats:
    """Counts and similarities span orders of magnitude."""
    squashed = np.maximum(features, 0)
    squashed *= scales[:, None]
    squashed += 0.5
    return np.log(squashed, out=squashed)


def train_network(features: Floats, right: np.ndarray, importance: Floats, odds: Floats, seed: int) -> Network:
    """Weighted logistic regression on top of `odds`, by AdamW with a falling rate."""
    random = np.random.default_rng(seed)
    scales = ((features > 0).sum(axis=1) / (np.maximum(features, 0).sum(axis=1) + 1e-9)).astype(np.float32)
    inputs = _squashed(features, scales)
    centre, spread = inputs.mean(axis=1), inputs.std(axis=1)
    # A feature that never varied in training must stay without effect.
    gain = np.where(spread > 1e-3, 1 / (spread + 0.1), 0).astype(np.float32)
    inputs = np.ascontiguousarray((inputs.T - centre) * gain)
    shapes = list(pairwise((len(features), *_HIDDEN, 1)))
    weights = [random.standard_normal(shape, np.float32) * (shape[1] > 1) / shape[0] ** 0.5 for shape in shapes]
    network = Network(scales, weights, [np.zeros(shape[1], np.float32) for shape in shapes])

    parameters = [*network.weights, *network.biases]
    means, squares = ([np.zeros_like(values) for values in parameters] for _ in range(2))
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, max(1, len(order) // _BATCH))
    for step, batch in enumerate(batches):
        *layers, output = network.layers(inputs[batch])
        error = ((expit(output[:, 0] + odds[batch]) - right[batch]) * importance[batch] / len(batch))[:, None]
        for_weights: list[Floats] = []
        for_biases: list[Floats] = []
        for layer, matrix in zip(layers[::-1], network.weights[::-1], strict=True):
            for_weights.insert(0, layer.T @ error)
            for_biases.insert(0, error.sum(axis=0))
            if layer is not layers[0]:
                error = (error @ matrix.T) * (layer > 0)
        rate = _RATE * min(1, (step + 1) / 50) * (1 - step / len(batches))
        for values, gradient, mean, square in zip(parameters, for_weights + for_biases, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            values -= rate * (mean / (np.sqrt(square) + 1e-7) + _DECAY * values)

    # The first layer takes over the standardising.
    network.weights[0] *= gain[:, None]
    network.biases[0] -= centre @ network.weights[0]
    return network
