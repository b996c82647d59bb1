"""Every method by its name, with the options that tuning chooses among."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from itertools import islice, product

from eccr.evaluation.methods.interface import Learner, Method, Options, Training
from eccr.language_model import require_llm
from eccr.progress import stage

_PATIENCE = 2


def _grid(**choices: Iterable[float]) -> tuple[Options, ...]:
    return tuple(dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


@dataclass(frozen=True)
class Family:
    label: str
    home: str  # module.function, imported on first use
    grid: tuple[Options, ...] = ({},)  # the first is used where nothing is tuned
    needs_torch: bool = False

    def learner(self) -> Learner:
        if self.needs_torch:
            require_llm(self.label)
        module, function = self.home.split(".")
        learner: Learner = getattr(import_module(f"{__name__}.{module}"), function)
        return learner


FAMILIES = {
    "eccr": Family("eccr", "simple.eccr"),
    "co-purchase": Family(
        "co-purchase counting", "simple.co_purchase", _grid(damping=(0.5, 0, 1), slack=(1,), by_size=(1, 0))
    ),
    "als": Family("ALS", "als.als", _grid(factors=(128, 256), regularization=(30, 10), alpha=(20, 5))),
    # The last options of both suit a thin history: the vectors move little, and all pairs count alike.
    "pmsc": Family(
        "PMSC",
        "pmsc.pmsc",
        (
            {"rate": 1.5, "constraints": 0.03, "negatives": 10, "focus": 2},
            {"rate": 1.5, "constraints": 0.3, "negatives": 5, "focus": 1},
            {"rate": 0.3, "constraints": 0.3, "negatives": 2, "focus": 0},
        ),
        needs_torch=True,
    ),
    "p-companion": Family(
        "P-Companion",
        "p_companion.p_companion",
        (
            {"rate": 0.1, "margin": 0.2, "negatives": 3, "focus": 1},
            {"rate": 0.2, "margin": 0.5, "negatives": 5, "focus": 1},
            {"rate": 0, "margin": 0.5, "negatives": 2, "focus": 0},
        ),
        needs_torch=True,
    ),
    "best-sellers": Family("best sellers", "simple.best_sellers"),
    "chance": Family("chance", "simple.chance"),
}


@dataclass(frozen=True)
class Validation:
    """Data to try options on, and a score for the result from pairs that neither it nor the test holds."""

    training: Training
    judge: Callable[[Method], float]


def fitted(
    name: str, training: Training, validation: Validation | None = None, *, quick: bool = False
) -> tuple[Method, Options]:
    """The method, with the options and number of rounds that did best in `validation`. `quick` tries one set."""
    family = FAMILIES[name]
    learn, grid = family.learner(), family.grid[: 1 if quick else None]
    if validation is None or len(family.grid) == 1:
        with stage(f"Fitting {family.label}"):
            *_, method = learn(training, family.grid[0])
        return method, family.grid[0]
    best: tuple[float, Method, Options, int] | None = None
    with stage(f"Tuning {family.label}", len(grid)) as advance:
        for options in grid:
            scores: list[float] = []
            for method in learn(validation.training, options):
                scores.append(validation.judge(method))
                if best is None or scores[-1] > best[0]:
                    best = scores[-1], method, options, len(scores)
                if max(scores) in scores[:-_PATIENCE]:
                    break
            advance(1)
    assert best is not None
    _, method, options, rounds = best
    if validation.training is not training:
        with stage(f"Fitting {family.label}"):
            *_, method = islice(learn(training, options), rounds)
    return method, {**options, "rounds": rounds}
