"""P-Companion (Hao et al., CIKM 2020): predict complementary types, then products within each type's subspace."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from eccr.evaluation.methods.descent import BATCH, FEW, Samples, Table, array, mean, rounds, seeded
from eccr.evaluation.methods.interface import Method, Options, Training, Vectors
from eccr.language_model.terms import WIDTH

_TYPE_WIDTH, _TYPE_RATE, _NETWORK_RATE, _MEMORY = 64, 0.2, 0.005, 0.1
_ITEM_SHARE = 0.8  # of the joint loss, and of the score
_SUBSTITUTE_WEIGHT = 0.1  # as negatives, where the protocol has none of its own
_BORDER = 1.0  # the squared distance that parts right from wrong


def _square(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(1, keepdim=True)


def _item_sides(anchors: Tensor, gates: Tensor, others: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """|anchor * gate - other|^2 as a sum of dot products, so that matrix products compare all with all."""
    left = [anchors * anchors, anchors, torch.ones(len(anchors), 1)]
    return left, [gates * gates, -2 * gates * others, _square(others)]


def _type_sides(predicted: Tensor, types: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """The same for |predicted - type|^2."""
    left = [_square(predicted), predicted, torch.ones(len(predicted), 1)]
    return left, [torch.ones(len(types), 1), -2 * types, _square(types)]


def _all_distances(left: list[Tensor], right: list[Tensor]) -> Tensor:
    return torch.cat(left, 1) @ torch.cat(right, 1).T


def p_companion(training: Training, options: Options) -> Iterator[Method]:
    samples = Samples(training, options["focus"])
    types, count = samples.kinds, int(samples.kinds.max()) + 1
    with seeded(training.seed):
        query_types, target_types = (
            Table(0.1 * torch.randn(count, _TYPE_WIDTH), _TYPE_RATE, memory=_MEMORY) for _ in range(2)
        )
        hidden = _TYPE_WIDTH // 2
        transition = nn.Sequential(
            nn.Linear(_TYPE_WIDTH, hidden), nn.ReLU(), nn.Dropout(0.1), nn.Linear(hidden, _TYPE_WIDTH)
        )
        gate, mix = nn.Linear(_TYPE_WIDTH, WIDTH), nn.Parameter(torch.eye(WIDTH))
        nn.init.ones_(gate.bias)
        products = Table(torch.tensor(training.p2v), options["rate"], memory=_MEMORY)

    def hinge(distances: Tensor, label: int) -> Tensor:
        return mean(relu(label * distances + (options["margin"] - label * _BORDER)))

    def loss() -> Tensor:
        (items, others), strangers = samples.complements.pairs(BATCH), samples.strangers()
        refusing, refused = samples.wrong.pairs(BATCH) if samples.wrong else samples.substitutes.pairs(FEW)
        anchors, right, refusers, wrong, random = products.rows(items, others, refusing, refused, strangers)
        anchors, refusers = anchors @ mix, refusers @ mix
        right_types, wrong_types, random_types = target_types.rows(types[others], types[refused], types[strangers])
        of_items = (
            hinge(_square(anchors * gate(right_types) - right), 1)
            + options["negatives"] * hinge(_all_distances(*_item_sides(anchors, gate(random_types), random)), -1)
            + (1 if samples.wrong else _SUBSTITUTE_WEIGHT) * hinge(_square(refusers * gate(wrong_types) - wrong), -1)
        )
        predicted = transition(*query_types.rows(types[items[:FEW]]))
        of_types = hinge(_square(predicted - right_types[:FEW]), 1)
        of_types = of_types + hinge(_all_distances(*_type_sides(predicted, random_types)), -1)
        return _ITEM_SHARE * of_items + (1 - _ITEM_SHARE) * of_types

    rest = [*transition.parameters(), *gate.parameters(), mix]
    for _ in rounds(training, loss, [products, query_types, target_types], rest, _NETWORK_RATE):
        with torch.no_grad():
            anchors, others = _item_sides(products.values @ mix, gate(target_types.values)[types], products.values)
            from_types, to_types = _type_sides(transition.eval()(query_types.values)[types], target_types.values[types])
            left = [-_ITEM_SHARE * part for part in anchors] + [(_ITEM_SHARE - 1) * part for part in from_types]
            method = Vectors(array(*left), array(*others, *to_types))
        transition.train()
        yield method
