"""The training loop that PMSC and P-Companion share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from eccr import sparse
from eccr.evaluation.methods.interface import Training
from eccr.sparse import Floats, Matrix

BATCH = 1024
FEW = 256  # the batch of every lesser loss
_STRANGERS = 64
_ROUNDS, _SLOWING = 8, 0.7
_STRETCHES, _FEWEST_STEPS, _MOST_STEPS = 8, 3, 32  # a round's stretches, and a stretch's steps

Pairs = tuple[Tensor, Tensor]


@dataclass
class Table:
    """A vector for each product or type, trained by Adagrad with one step size a row.

    A step touches only its own rows, so its cost does not grow with the catalog.
    """

    values: Tensor
    rate: float
    decay: float = 0  # of the values, in the first round
    memory: float = 1  # the share of past gradients that still slows a row in the next round

    def __post_init__(self) -> None:
        self._squares = torch.full((len(self.values),), 1e-12)

    def slow_down(self) -> None:
        self.rate, self.decay = self.rate * _SLOWING, self.decay * _SLOWING
        self._squares *= self.memory

    def rows(self, *groups: Tensor) -> tuple[Tensor, ...]:
        """Each group's vectors. The table takes its step when their gradient arrives."""
        at = torch.cat(groups)
        rows = self.values.index_select(0, at)
        if self.rate:
            rows.requires_grad_().register_hook(partial(self._step, at))  # type: ignore[no-untyped-call]
        return torch.split(rows, [len(group) for group in groups])

    def _step(self, at: Tensor, gradient: Tensor) -> None:
        self._squares.index_add_(0, at, torch.linalg.vector_norm(gradient, dim=1) ** 2)
        self.values.index_add_(0, at, gradient * (-self.rate * self._squares[at, None].rsqrt()))


class Relation:
    """Samples of a graph's pairs, each as likely as its value to the power `focus`."""

    def __init__(self, graph: Matrix, random: np.random.Generator, focus: float = 0) -> None:
        self._random, self._starts = random, graph.indptr
        self._items, self._others = (torch.tensor(side).long() for side in (sparse.row_numbers(graph), graph.indices))
        self._chances = np.cumsum(graph.data**focus, dtype=np.float64)

    def pairs(self, count: int) -> Pairs:
        draws = self._random.random(count) * self._chances[-1] if len(self._chances) else []
        at = torch.from_numpy(np.searchsorted(self._chances, draws))
        return self._items[at], self._others[at]

    def onward(self, items: Tensor, others: Tensor) -> Pairs:
        """The ends of paths that go on from these pairs by one step of this relation, where there is one."""
        starts, ends = self._starts[others.numpy()], self._starts[others.numpy() + 1]
        goes_on = ends > starts
        at = self._random.integers(starts[goes_on], ends[goes_on])
        return items[torch.from_numpy(goes_on)], self._others[torch.from_numpy(at)]


class Samples:
    """Seeded draws of all that a method learns from."""

    def __init__(self, training: Training, focus: float) -> None:
        self._size, self._random = training.size, np.random.default_rng(training.seed)
        self.kinds = torch.from_numpy(training.study.profiles.kinds).long() + 1
        # Links are all equally sure, where counted pairs are not.
        self.complements = Relation(training.complements, self._random, focus * training.has_orders)
        self.substitutes = Relation(training.study.substitutes, self._random)
        self.wrong = None if training.wrong is None else Relation(training.wrong, self._random)

    def strangers(self) -> Tensor:
        """Random products, the negatives of a whole batch."""
        return torch.from_numpy(self._random.integers(self._size, size=_STRANGERS))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's own random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def rounds(
    training: Training, loss: Callable[[], Tensor], tables: Sequence[Table], rest: Sequence[nn.Parameter], rate: float
) -> Iterator[None]:
    """Train, pausing after about one pass over the complements each time. Adam trains the `rest`, at this `rate`."""
    optimiser = torch.optim.Adam(rest, rate, fused=True)
    steps = int(np.clip(training.complements.nnz / BATCH / _STRETCHES, _FEWEST_STEPS, _MOST_STEPS))
    for turn in range(_ROUNDS):
        with seeded(training.seed + turn):
            for _ in range(_STRETCHES):
                for table in tables:
                    if table.decay:
                        table.values *= np.exp(-table.decay / _STRETCHES)
                for _ in range(steps):
                    optimiser.zero_grad()
                    torch.autograd.backward(loss())
                    optimiser.step()
        optimiser.param_groups[0]["lr"] *= _SLOWING
        for table in tables:
            table.slow_down()
        yield


def mean(values: Tensor) -> Tensor:
    """0 for no values, as a shop may have no pairs of some relation."""
    return values.sum() / max(values.numel(), 1)


def array(*columns: Tensor) -> Floats:
    return sparse.floats(torch.cat(columns, dim=1).detach().numpy())
