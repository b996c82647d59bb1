"""PMSC (Wang et al., WSDM 2018): substitutes and complements in two spaces, held together by soft rules."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from eccr.evaluation.methods.descent import BATCH, FEW, Samples, Table, array, mean, rounds, seeded
from eccr.evaluation.methods.interface import Method, Options, Training, Vectors

_WIDTH, _DECAY, _CATEGORY_RATE, _PROJECTION_RATE = 64, 2, 0.3, 0.02
_SUBSTITUTE, _COMPLEMENT = 0, 1
# Two steps, and the relation that they imply between their ends.
_PATHS = (
    (_SUBSTITUTE, _SUBSTITUTE, _SUBSTITUTE),
    (_SUBSTITUTE, _COMPLEMENT, _COMPLEMENT),
    (_COMPLEMENT, _SUBSTITUTE, _COMPLEMENT),
)


class _Relations:
    """A source and a target vector for each of `size` things, and a projection for each relation."""

    def __init__(self, size: int, rate: float, decay: float = 0) -> None:
        self.sources, self.targets = (Table(0.02 * torch.randn(size, _WIDTH), rate, decay) for _ in range(2))
        self.projections, self.offsets = nn.Parameter(torch.zeros(2, _WIDTH)), nn.Parameter(torch.full((2,), -2.0))

    def scale(self, relation: int) -> Tensor:
        # Both sides are projected to v + projection * v, so their product takes the square.
        return (1 + self.projections[relation]) ** 2

    def odds(self, sources: Tensor, relation: int, targets: Tensor) -> Tensor:
        return (sources * targets) @ self.scale(relation) + self.offsets[relation]

    def all_odds(self, sources: Tensor, relation: int, targets: Tensor) -> Tensor:
        """Of every source with every target."""
        return torch.addmm(self.offsets[relation], sources, (targets * self.scale(relation)).T)


def _broken(premise: Tensor, conclusion: Tensor) -> Tensor:
    """The loss of "premise implies conclusion" in product fuzzy logic, from the log-odds of each."""
    return mean(-torch.log(1 + 1e-6 - premise.sigmoid() * (-conclusion).sigmoid()))


def pmsc(training: Training, options: Options) -> Iterator[Method]:
    samples = Samples(training, options["focus"])
    graphs, kinds = (samples.substitutes, samples.complements), samples.kinds
    with seeded(training.seed):
        products = _Relations(training.size, options["rate"], _DECAY)
        categories = _Relations(int(kinds.max()) + 1, _CATEGORY_RATE)

    def loss() -> Tensor:
        pairs, strangers = [graphs[_SUBSTITUTE].pairs(FEW), graphs[_COMPLEMENT].pairs(BATCH)], samples.strangers()
        few = [(items[:FEW], others[:FEW]) for items, others in pairs]
        paths = [graphs[second].onward(*few[first]) for first, second, _ in _PATHS]
        starts, ends = zip(*pairs, *paths, *([samples.wrong.pairs(BATCH)] if samples.wrong else []), strict=True)
        sources, targets = products.sources.rows(*starts), products.targets.rows(*ends, strangers)
        from_kinds = categories.sources.rows(*(kinds[items] for items, _ in few))
        to_kinds = categories.targets.rows(*(kinds[others] for _, others in few), kinds[strangers])

        fit = rules = torch.zeros(())
        for relation, weight in ((_SUBSTITUTE, FEW / BATCH), (_COMPLEMENT, 1)):
            true = products.odds(sources[relation], relation, targets[relation])
            false = products.all_odds(sources[relation], relation, targets[-1])
            fit = fit + weight * (mean(softplus(-true)) + options["negatives"] * mean(softplus(false)))
            # Related products have related categories, and so products of unrelated categories are unrelated.
            true_kinds = categories.odds(from_kinds[relation], relation, to_kinds[relation])
            false_kinds = categories.all_odds(from_kinds[relation], relation, to_kinds[-1])
            fit = fit + mean(softplus(-true_kinds)) + mean(softplus(false_kinds))
            rules = rules + _broken(true[:FEW], true_kinds) + _broken(false[:FEW], false_kinds)
        for at, (_, _, implied) in enumerate(_PATHS, len(pairs)):
            # Both steps were observed, so the premise is true.
            rules = rules + mean(softplus(-products.odds(sources[at], implied, targets[at])))
        if samples.wrong:
            fit = fit + mean(softplus(products.odds(sources[-1], _COMPLEMENT, targets[-2])))
        return fit + options["constraints"] * rules

    tables = [products.sources, products.targets, categories.sources, categories.targets]
    rest = [products.projections, products.offsets, categories.projections, categories.offsets]
    for _ in rounds(training, loss, tables, rest, _PROJECTION_RATE):
        yield Vectors(array(products.sources.values * products.scale(_COMPLEMENT)), array(products.targets.values))
