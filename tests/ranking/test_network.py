"""The ranker's perceptron, and the factors of the co-purchase graph."""

import numpy as np

from eccr import sparse
from eccr.ranking.factors import factorise
from eccr.ranking.network import Layer, activations, backpropagate, train


def test_the_gradient_is_the_slope_of_the_loss():
    random = np.random.default_rng(0)
    shapes = [(4, 5), (5, 3), (3, 1)]
    layers, slopes = ([Layer(random.normal(size=s), random.normal(size=s[1])) for s in shapes] for _ in range(2))
    inputs, right, importance = random.normal(size=(20, 4)), random.random(20) < 0.4, random.random(20)

    def loss():
        odds = activations(layers, inputs)[-1][:, 0]
        return np.average(np.logaddexp(0, odds) - odds * right, weights=importance)

    backpropagate(layers, inputs, right, importance, slopes)
    for layer, slope in zip(layers, slopes, strict=True):
        for weights, found in zip(layer, slope, strict=True):
            for at in np.ndindex(weights.shape):
                before = loss()
                weights[at] += 1e-7
                assert np.isclose((loss() - before) / 1e-7, found[at], atol=1e-4)


def test_it_learns_what_no_line_can_part_and_heeds_importance():
    random = np.random.default_rng(0)
    inputs = random.standard_normal((40_000, 2), np.float32)
    right, counted = inputs[:, 0] * inputs[:, 1] > 0, np.arange(len(inputs)) % 3 == 0
    layers = train(inputs, right == counted, np.float32(counted + 0.01), seed=0)
    assert np.mean((activations(layers, inputs)[-1][:, 0] > 0) == right) > 0.95


def test_factors_find_the_missing_pairs_of_a_group():
    groups = np.arange(400) % 8
    together = groups[:, None] == groups
    seen = together & (np.random.default_rng(0).random(together.shape) < 0.2)
    anchors, others = factorise(sparse.matrix(*np.nonzero(seen), 1, seen.shape), seed=0)
    scores, unseen = anchors @ others.T, together & ~seen & ~seen.T
    assert np.mean(scores[unseen] > np.quantile(scores[~together], 0.95)) > 0.7


def test_one_pair_is_enough_for_factors():
    assert np.isfinite(factorise(sparse.matrix([0], [1], 1, (50, 50)), seed=0)).all()
