"""Hide part of the history, refit everything on the rest, and look for the hidden pairs in the whole catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graph
from eccr.behaviour.holdout import Holdout
from eccr.evaluation.answers import MOST_ANSWERS, Exam, sample, set_exam
from eccr.evaluation.methods import FAMILIES, Validation, fitted
from eccr.evaluation.methods.interface import Method, Training
from eccr.evaluation.methods.simple import own_lists
from eccr.evaluation.metrics import estimate, interval, per_query
from eccr.evaluation.results import FEWEST_QUERIES, FULL_LIST, Evaluation, summary
from eccr.paper.study import Study
from eccr.progress import stage

DEFAULT_METHODS = ("eccr", "co-purchase", "als", "best-sellers")
RIVAL, GAIN = "co-purchase", "ndcg@10_gain"
_TEST_ANCHORS, _VALIDATION_ANCHORS, _COVERAGE_ANCHORS = 4000, 1000, 1000


def _trained_on(whole: Study, holdout: Holdout) -> tuple[Training, Graph]:
    visible = whole.with_history(holdout.visible)
    return Training(visible), visible.count(holdout.hidden).co_purchase


def validation_for(training: Training) -> Validation | None:
    """The same exam one step earlier, inside the training data. None if that is too small to choose by."""
    study = training.study
    earlier, hidden = _trained_on(study, study.split(training.seed + 1))
    exam = set_exam(earlier, hidden, study.profiles, _VALIDATION_ANCHORS)
    if len(exam.anchors) < FEWEST_QUERIES:
        return None
    return Validation(earlier, lambda method: per_query(exam.lists(method), exam.answers)["ndcg@10"].to_numpy().mean())


@dataclass
class CatalogProtocol:
    training: Training
    hidden: Graph
    held_out: str  # in words
    most_anchors: int = _TEST_ANCHORS

    @classmethod
    def of(cls, whole: Study, most_anchors: int | None = None) -> "CatalogProtocol":
        with stage("Holding out part of the history"):
            holdout = whole.split(whole.config.seed)
            return cls(*_trained_on(whole, holdout), holdout.method, most_anchors or _TEST_ANCHORS)

    @cached_property
    def exams(self) -> dict[str, Exam]:
        setting = self.training, self.hidden, self.training.study.profiles, self.most_anchors
        test = set_exam(*setting)
        return {"test": test, "as_bought": set_exam(*setting, like=test)}

    @cached_property
    def sold(self) -> np.ndarray:
        return self.training.study.graphs.co_purchase.totals["count"] > 0

    def run(self, names: Sequence[str], *, tune: bool = False) -> Evaluation:
        result = Evaluation("catalog")
        anchors = len(self.exams["test"].anchors) if self.hidden.counts.nnz else 0
        if anchors < FEWEST_QUERIES:
            result.verdict = [
                f"Too little data for a verdict: {anchors} products have a sensible held-out co-purchase to find, "
                f"and it takes {FEWEST_QUERIES}. Fit with more orders, or judge the lists by reading them."
            ]
            return result
        validation, scores = validation_for(self.training), {}
        for name in names:
            # The whole grid of ALS can cost several times as much as `fit`.
            method, result.options[name] = fitted(name, self.training, validation, quick=name == "als" and not tune)
            with stage(f"Scoring {FAMILIES[name].label}"):
                scores[name] = self._score(method, name, result)
        for name in scores.keys() - {RIVAL}:
            for split, own in scores[name].items():
                gains = own["ndcg@10"] - scores[RIVAL][split]["ndcg@10"]
                result.add(name, split, estimate(GAIN, gains, self.training.seed))
        result.verdict, result.notes = _verdict(scores, self.training.seed), self._notes(result)
        return result

    def _score(self, method: Method, name: str, result: Evaluation) -> dict[str, pl.DataFrame]:
        """Add the method's figures to `result`. Returns each split's scores by anchor."""
        test, as_bought, seed = self.exams["test"], self.exams["as_bought"], self.training.seed
        any_product = sample(self.training.study.profiles.offered, _COVERAGE_ANCHORS, seed)
        lists = test.lists(method, np.union1d(test.anchors, any_product))
        covered = np.bincount(lists["item"], minlength=test.size)[any_product] >= FULL_LIST
        scores = per_query(lists, test.answers)
        splits = {}
        for split, among in (("test", np.ones_like(self.sold)), ("sold", self.sold), ("unseen", ~self.sold)):
            if len(part := scores.filter(among[test.anchors])) >= FEWEST_QUERIES:
                splits[split] = part
                if (sampled := among[any_product]).any():
                    result.add(name, split, estimate("coverage", pl.Series(covered[sampled]), seed))
        if len(as_bought.anchors) >= FEWEST_QUERIES:
            unfiltered = own_lists(self.training, gated=False) if name == "eccr" else method
            splits["as_bought"] = per_query(as_bought.lists(unfiltered), as_bought.answers)
        for split, part in splits.items():
            result.add(name, split, summary(part, ("ndcg@10", "hr@10"), seed))
        return splits

    def _notes(self, result: Evaluation) -> list[str]:
        answer = "a held-out co-purchase link"
        if self.hidden.groups:
            orders = "one held-out order" if self.exams["test"].least_orders == 1 else "two held-out orders"
            answer = f"a pair in at least {orders}, and in far more than by chance (at most {MOST_ANSWERS} a product)"
        notes = [
            f"Held out: {self.held_out}. Every method was fitted again without them.",
            f"A right answer is {answer}.",
            "In the first exam, right answers and every method's lists pass eccr's own gate. So it shows who orders "
            "sensible pairs best, and cannot show whether the gate is right: only reading the lists can.",
            "The as-bought exam uses none of eccr's guesses, and leaves out only the product's own type in your "
            "catalog. It shows who predicts orders best, padding included. Only a live test measures added sales.",
        ]
        if "as_bought" in result["eccr"]:
            pairs = (sparse.ints(side) for side in self.exams["as_bought"].answers)
            refused = 1 - self.exams["test"].allowed(*pairs).mean()
            notes.append(f"Of the as-bought answers, eccr leaves out {refused:.0%} as not fit to be shown.")
        if "unseen" not in result["eccr"]:
            notes.append(f"Fewer than {FEWEST_QUERIES} new products have a right answer, too few to score apart.")
        return notes


def _verdict(scores: dict[str, dict[str, pl.DataFrame]], seed: int) -> list[str]:
    def standing(rival: str, split: str) -> str:
        ours, theirs = (scores[name][split]["ndcg@10"] for name in ("eccr", rival))
        low, high = interval(ours - theirs, seed)
        stands = "beats" if low > 0 else "is behind" if high < 0 else "cannot be told apart from"
        return (
            f"eccr {stands} {FAMILIES[rival].label}: NDCG@10 {ours.to_numpy().mean():.3f} against "
            f"{theirs.to_numpy().mean():.3f} (95% interval of the difference: {low:+.3f} to {high:+.3f})."
        )

    lines = [f"At ordering the pairs that make sense, {standing(RIVAL, 'test')}"]
    baselines = [name for name in scores if name != "eccr"]
    if (best := max(baselines, key=lambda name: scores[name]["test"]["ndcg@10"].sum())) != RIVAL:
        lines.append(f"Against the strongest baseline, {standing(best, 'test')}")
    if "as_bought" in scores["eccr"]:
        lines.append(
            f"As bought, with the gate off and any co-purchase counting as right, {standing(RIVAL, 'as_bought')}"
        )
    return lines
