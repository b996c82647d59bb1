"""The paper's protocol (section 5.1.2): pick the coherent complement among 21 candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eccr import sparse
from eccr.evaluation.methods import Validation, fitted
from eccr.evaluation.methods.interface import Training
from eccr.evaluation.metrics import among_candidates, f1, text_overlap
from eccr.evaluation.results import FEWEST_QUERIES, Evaluation, summary
from eccr.paper.datasets import Datasets
from eccr.paper.hiding import as_matrix
from eccr.progress import stage
from eccr.sparse import Floats, Ints, Matrix

if TYPE_CHECKING:
    from eccr.language_model.predictor import Predictor

RULES = ("co-purchase", "shared-attribute", "not-linked", "chance")
DEFAULT_METHODS = ("eccr", "als")
LANGUAGE_MODEL = "eccr-lm"
SPLITS = ("test", "unseen")
_QUERIES = 2000

PairScore = Callable[[Ints, Ints], np.ndarray]


def _by_pair(score: PairScore, queries: pl.DataFrame) -> Floats:
    candidates = queries["candidates"].to_numpy()
    items = sparse.ints(queries["item"]).repeat(candidates.shape[1])
    return sparse.floats(score(items, sparse.ints(candidates.ravel()))).reshape(candidates.shape)


@dataclass
class PaperProtocol:
    datasets: Datasets
    queries: int | None = None  # at most, in each split

    @property
    def seed(self) -> int:
        return self.datasets.study.config.seed

    @cached_property
    def training(self) -> Training:
        size, asked = self.datasets.study.size, self.datasets.recommendation.filter(split="train")
        wrong = (
            asked.select("item", "other", wrong="candidates")
            .explode("wrong")
            .filter(pl.col("wrong") != pl.col("other"))
        )
        right = as_matrix(self.datasets.pairs.filter(split="train"), size).sign()
        return Training(self.datasets.visible, right, sparse.matrix(wrong["item"], wrong["wrong"], 1, (size, size)))

    def _asked(self, split: str, most: int) -> pl.DataFrame:
        return self.datasets.recommendation.filter(split=split).head(most)

    def _scores(self, rank: Callable[[pl.DataFrame], Floats], asked: pl.DataFrame) -> pl.DataFrame:
        answers = (asked["candidates"].to_numpy() == asked["other"].to_numpy()[:, None]).argmax(axis=1)
        return among_candidates(rank(asked), answers, self.seed)

    def _add(self, result: Evaluation, name: str, rank: Callable[[pl.DataFrame], Floats], most: int) -> None:
        for split in SPLITS:
            if len(self._asked(split, FEWEST_QUERIES)) == FEWEST_QUERIES:
                scores = self._scores(rank, self._asked(split, most)).select("item", "hr@5", "ndcg@5")
                result.add(name, split, summary(scores, ("hr@5", "ndcg@5"), self.seed))

    def _rule(self, name: str) -> PairScore:
        def holds(pairs: Matrix, items: Ints, others: Ints) -> np.ndarray:
            return sparse.values_at(pairs, items, others) > 0

        whole, visible = self.datasets.study, self.datasets.visible
        if name == "co-purchase":  # the whole complement set, test pairs and all, as the paper has it
            return partial(holds, whole.graphs.complements)
        if name == "shared-attribute":
            return whole.profiles.coherent
        if name == "not-linked":
            linked = (visible.graphs.co_purchase.counts + visible.substitutes).tocsr()
            return lambda items, others: ~holds(linked, items, others)
        return lambda items, others: np.zeros(len(items))

    def add_method(self, result: Evaluation, name: str) -> None:
        """Score a rule, or a method tuned on the validation queries."""
        if name in RULES:
            score = self._rule(name)
        else:
            asked = self._asked("validation", _QUERIES)
            validation = Validation(
                self.training,
                lambda method: self._scores(partial(_by_pair, method.score), asked)["ndcg@5"].to_numpy().mean(),
            )
            method, result.options[name] = fitted(name, self.training, validation if len(asked) else None)
            score = method.score
        self._add(result, name, partial(_by_pair, score), self.queries or _QUERIES)

    def add_language_model(self, result: Evaluation, predictor: "Predictor") -> None:
        """All four tasks, or as many as the model was trained on."""
        queries = self.queries or _QUERIES
        if not predictor.tasks.packed and predictor.network.device.type == "cpu":
            queries = max(queries // 10, FEWEST_QUERIES)  # beam search takes about a second for each
        with stage("Scoring the language model"):
            self._add(result, LANGUAGE_MODEL, predictor.rank, queries)
            for task in ("complement", "substitution"):
                pairs = getattr(self.datasets, task).filter(split="test").head(queries)
                if predictor.samples.get(task) and len(pairs):
                    score = f1(predictor.classify(task, pairs), pairs["label"].to_numpy())
                    result.add(LANGUAGE_MODEL, "test", {f"f1_{task}": score, f"{task}_pairs": len(pairs)})
            pairs = self.datasets.explanation.filter(split="test").head(max(queries // 20, 20))
            pairs = pairs.with_columns(text=pl.Series(predictor.references(pairs), dtype=pl.String))
            if len(pairs := pairs.filter(pl.col("text") != "")):
                overlap = text_overlap(predictor.explain(pairs), pairs["text"].to_list())
                result.add(LANGUAGE_MODEL, "test", overlap | {"explanations": len(pairs)})
                result.notes.append(f"BLEU and ROUGE, in percent, are against the teacher: {predictor.teacher}.")

    def start(self) -> Evaluation:
        """An evaluation without figures: with its notes, or with a verdict if there is too little data for any."""
        result, held = Evaluation("paper"), len(self._asked("test", FEWEST_QUERIES))
        if held < FEWEST_QUERIES:
            result.verdict = [
                f"Too little data for a verdict: the test set has {held} coherent pairs, and it takes {FEWEST_QUERIES}."
            ]
            return result
        result.notes = [
            f"Each query has one coherent complement among {self._asked('test', 1)['candidates'].to_numpy().size} "
            f"candidates. Unseen anchors have fewer than {self.datasets.fewest_complements} complements, and none "
            "was trained on. Ties break at random.",
            "The labels come from a rule over eccr's own fits and matches, and an anchor's negatives are drawn from "
            "the same pairs in training and test. The rules shared-attribute and not-linked show what those two "
            "facts give away. Judge a shop's lists by the catalog protocol.",
        ]
        return result

    def run(self, names: Sequence[str], predictor: "Predictor | None") -> Evaluation:
        result = self.start()
        if result.verdict:
            return result
        if predictor is not None:
            self.add_language_model(result, predictor)
        for name in dict.fromkeys([*names, *RULES]):
            self.add_method(result, name)
        ours = "eccr" if predictor is None else LANGUAGE_MODEL
        found, rule, chance = (result[name]["test"]["hr@5"] for name in (ours, "shared-attribute", "chance"))
        result.verdict = [
            f"HR@5 is {found:.3f} for {ours}, {rule:.3f} for the shared-attribute rule and {chance:.3f} by chance."
        ]
        return result
