"""A small perceptron in NumPy. Importing a library for it would take longer than training it does."""

from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from eccr.sparse import Flags, Floats

HIDDEN = (64, 32)
_BATCH, _RATE, _DECAY = 512, 0.004, 0.0005
_EPOCHS, _MOST_STEPS = 4, 1500  # with more, a small shop's lists get worse, and a large one's no better
_MOMENTUM, _MEMORY = 0.9, 0.999  # Adam's


class Layer(NamedTuple):
    matrix: Floats  # inputs x outputs
    bias: Floats


def activations(layers: list[Layer], inputs: Floats) -> list[Floats]:
    """What enters each layer, and last the log-odds. Each has a row an example."""
    found = [inputs]
    for at, (matrix, bias) in enumerate(layers):
        found.append(values := found[-1] @ matrix)
        values += bias
        if at < len(layers) - 1:
            np.maximum(values, np.float32(0), out=values)
    return found


def _layers(flat: Floats, widths: list[int]) -> list[Layer]:
    """Views of one array, so that a step moves every weight at once."""
    parts = np.split(flat, np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths)]))
    rows = (part.reshape(-1, width) for part, width in zip(parts[:-1], widths[1:], strict=True))
    return [Layer(part[:-1], part[-1]) for part in rows]


def backpropagate(layers: list[Layer], inputs: Floats, right: Flags, importance: Floats, slopes: list[Layer]) -> None:
    """Writes the gradient of the weighted mean log loss to `slopes`."""
    *entering, odds = activations(layers, inputs)
    errors = ((expit(odds[:, 0]) - right) * (importance / importance.sum()))[:, None]
    ones = np.ones(len(right), np.float32)
    for at in reversed(range(len(layers))):
        np.matmul(entering[at].T, errors, out=slopes[at].matrix)
        np.matmul(ones, errors, out=slopes[at].bias)
        if at:
            errors = np.dot(errors, layers[at].matrix.T)
            errors *= entering[at] > 0


def train(inputs: Floats, right: Flags, importance: Floats, seed: int) -> list[Layer]:
    """By Adam with weight decay, at a rate that falls to nothing over the second half."""
    random, widths = np.random.default_rng(seed), [inputs.shape[1], *HIDDEN, 1]
    size = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))
    weights, slope, decay, momentum, energy = np.zeros((5, size), np.float32)
    layers, slopes = _layers(weights, widths), _layers(slope, widths)
    for (matrix, _), decaying in zip(layers, _layers(decay, widths), strict=True):
        matrix[:] = random.uniform(-1, 1, matrix.shape) * np.sqrt(6 / sum(matrix.shape))
        decaying.matrix[:] = _DECAY
    count = -(-len(right) // _BATCH)
    batches = (rows for _ in range(_EPOCHS) for rows in np.array_split(random.permutation(len(right)), count))
    steps = min(count * _EPOCHS, _MOST_STEPS)
    for step, rows in enumerate(islice(batches, steps), 1):
        backpropagate(layers, inputs.take(rows, axis=0), right[rows], importance[rows], slopes)
        slope += decay * weights + 1e-12  # or idle weights shrink to denormal numbers, which multiply slowly
        momentum += (1 - _MOMENTUM) * (slope - momentum)
        energy += (1 - _MEMORY) * (slope * slope - energy)
        rate = _RATE * min(1, 2 - 2 * step / steps)
        weights -= rate * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step) * momentum / (np.sqrt(energy) + 1e-8)
    return layers
