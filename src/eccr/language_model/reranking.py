"""The language model joins the ranker: shortlists to learn from, the blend's weight, and the new order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graph
from eccr.catalog.profiles import Profiles
from eccr.language_model.companions import surely_recommendable
from eccr.language_model.predictor import Predictor
from eccr.lists.stages import TABLES
from eccr.paper.hiding import among, as_pairs, cut
from eccr.paper.study import Study
from eccr.ranking.answers import right_answers
from eccr.sparse import Flags, Floats, Ints, Matrix

DEPTH = 30
WEIGHTS = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_STANDARD_ERRORS = 3  # above the usual 2, as the best of several weights is taken
_FEWEST_LISTS, _MOST_JUDGED, _MOST_RERANKED = 50, 4000, 100_000
_GAINS = 1 / np.log2(np.arange(10) + 2)


def _movable(study: Study, items: Ints, others: Ints) -> Flags:
    """Pairs that held-out history cannot judge keep their places.

    A held-out link is never a known one. And how often a product without links is right depends only on how many
    products the split stripped of theirs.
    """
    purchases = study.graphs.co_purchase
    movable = ~purchases.is_link(items, others)
    return movable if purchases.groups else movable & (purchases.company[others] > 0)


def _shortlists(lists: pl.DataFrame, chosen: Ints, study: Study) -> pl.DataFrame:
    """A query for each `chosen` list: its first `candidates`, their `rows` in the table and the ranker's `evidence`."""
    owners = study.profiles.fits.owners
    query = pl.col("list").replace_strict(chosen, np.arange(len(chosen)), default=None, return_dtype=pl.Int32)
    rows = lists.with_row_index("row").with_columns(query=query)
    rows = rows.filter(pl.col("query").is_not_null(), _movable(study, owners[rows["list"]], sparse.ints(rows["other"])))
    rows = rows.with_columns(place=pl.int_range(pl.len()).over("list")).filter(pl.col("place") < DEPTH)
    odds = pl.col("score").clip(1e-12).log()
    evidence = rows.select(
        odds - odds.mean().over("list"),
        pl.col("orders").fill_null(0).log1p(),
        pl.col("fit_on", "match_on", "via", "via_other", "kinds_source").is_not_null(),
    ).cast(pl.Float32)
    columns = {}
    for name, values, padding in (
        ("candidates", rows["other"], -1),
        ("rows", rows["row"], -1),
        ("evidence", evidence, 0),
    ):
        kind = np.float32 if name == "evidence" else np.int32
        columns[name] = np.full((len(chosen), DEPTH, *values.shape[1:]), padding, kind)
        columns[name][rows["query"].to_numpy(), rows["place"].to_numpy()] = values.to_numpy()
    return pl.DataFrame({"item": owners[chosen]} | columns).filter(columns["rows"][:, 1] >= 0)


def _model_scores(predictor: Predictor, queries: pl.DataFrame, seconds: float) -> tuple[pl.DataFrame, Floats]:
    """The queries that there was time for, and their scores. What beam search leaves out scores just under its last."""
    scores = predictor.rank(queries, "reranking", seconds)
    found = np.isfinite(scores)
    lowest = np.where(found, scores, np.inf).min(1, keepdims=True).clip(max=1e9)
    return queries.head(len(scores)), np.where(found, scores, lowest - 1)


def _order(queries: pl.DataFrame, scores: Floats, weight: float) -> np.ndarray:
    blend = (1 - weight) * queries["evidence"].to_numpy()[:, :, 0] + weight * scores
    return np.argsort(np.where(queries["rows"].to_numpy() < 0, np.inf, -blend), axis=1, kind="stable")


def halves(hidden: Graph, seed: int) -> tuple[Matrix, Matrix]:
    """A half of the hidden pairs to learn from, and a half to judge by. Mirror images stay together."""
    pairs = hidden.counts
    marks = np.random.default_rng([seed, 1]).random(pairs.shape[0])
    first = (marks[sparse.row_numbers(pairs)] + marks[pairs.indices]) % 1 < 0.5
    return sparse.with_values(pairs, first), sparse.with_values(pairs, ~first)


@dataclass(frozen=True)
class Trial:
    """The lists of a visible history, and hidden pairs that they should hold."""

    study: Study
    hidden: Graph
    ignored: Matrix  # hidden pairs that are kept for another use, and so are neither right nor wrong

    def _queries(self, table: str) -> tuple[pl.DataFrame, Matrix]:
        profiles, purchases = self.study.profiles, self.study.graphs.co_purchase

        def allowed(items: Ints, others: Ints) -> Flags:
            known = (sparse.values_at(purchases.counts, items, others) > 0) & (table == "new_lists")
            return surely_recommendable(profiles, items, others) & ~known

        wanted = cut(right_answers(self.hidden, allowed), self.ignored)
        movable = _movable(self.study, sparse.row_numbers(wanted), wanted.indices)
        wanted = sparse.with_values(wanted, wanted.data * movable)
        lists = self.study.lists[TABLES.index(table)].filter(pl.col("list") < len(profiles.kinds))
        lists = lists.filter(~among(lists.rename({"list": "item"}), self.ignored))
        anchors = np.random.default_rng(self.study.config.seed).permutation(np.flatnonzero(np.diff(wanted.indptr)))
        chosen = sparse.ints(anchors[:_MOST_JUDGED])
        return _shortlists(lists, chosen, self.study), wanted

    def lessons(self) -> pl.DataFrame:
        """Rows for the reranking task: each is a shortlist with one hidden pair in it as `other`."""
        parts = []
        for table in TABLES if self.study.graphs.co_purchase.groups else TABLES[1:]:
            queries, wanted = self._queries(table)
            rows = queries.join(as_pairs(wanted), on="item", maintain_order="left_right")
            parts.append(rows.filter(pl.col("candidates").arr.contains(pl.col("other"))))
        return pl.concat(parts).sample(fraction=1, shuffle=True, seed=self.study.config.seed)

    def blend(self, predictor: Predictor, table: str, most: float, seconds: float) -> "Blend":
        queries, wanted = self._queries(table)
        queries, scores = _model_scores(predictor, queries, seconds)
        items, candidates = sparse.ints(queries["item"]), queries["candidates"].to_numpy()
        hits = sparse.values_at(wanted, items.repeat(DEPTH), candidates.ravel()).reshape(-1, DEPTH)
        best = sparse.to_table(sparse.best_entries(wanted[items], len(_GAINS)))
        places = best.select(pl.col("value").rank("ordinal", descending=True).over("row") - 1).to_series()
        ideal = np.bincount(best["row"], best["value"].to_numpy() * _GAINS[places], len(items))
        ndcg = {
            weight: np.take_along_axis(hits, _order(queries, scores, weight), 1)[:, : len(_GAINS)] @ _GAINS / ideal
            for weight in (0.0, *WEIGHTS)
            if weight <= most
        }
        return choose_blend(ndcg)


@dataclass(frozen=True)
class Blend:
    weight: float  # of the language model, against the ranker
    judged: int  # lists
    before: float | None = None  # their NDCG@10; None if they were too few for a verdict
    after: float | None = None


def choose_blend(ndcg: dict[float, np.ndarray]) -> Blend:
    """From each list's NDCG at each weight, the weight whose gain is surest. It is 0 unless one is beyond noise."""
    count = len(ndcg[0])
    if count < _FEWEST_LISTS:
        return Blend(0, count)

    def sure_gain(weight: float) -> float:
        gains = ndcg[weight] - ndcg[0]
        return float(gains.mean() - _STANDARD_ERRORS * gains.std(ddof=1) / count**0.5)

    best = max(sorted(ndcg), key=sure_gain)
    return Blend(best, count, float(ndcg[0].mean()), float(ndcg[best].mean()))


def best_sellers_first(lists: pl.DataFrame, profiles: Profiles) -> Ints:
    numbers, sales = np.unique(lists["list"]), profiles.products["sales"].to_numpy()
    return sparse.ints(numbers[np.argsort(-sales[profiles.fits.owners[numbers]], kind="stable")])


def rerank(
    lists: pl.DataFrame, chosen: Ints, study: Study, predictor: Predictor, weight: float, seconds: float
) -> tuple[pl.DataFrame, int]:
    """The table with as many `chosen` lists re-ordered as there is time for, and how many those are.

    Only the order changes. Scores stay with their places, so they are comparable with those of the other lists.
    """
    queries = _shortlists(lists, chosen[:_MOST_RERANKED], study)
    queries, scores = _model_scores(predictor, queries, seconds)
    rows, source = queries["rows"].to_numpy(), np.arange(len(lists))
    source[rows[rows >= 0]] = np.take_along_axis(rows, _order(queries, scores, weight), 1)[rows >= 0]
    return lists[source].with_columns(lists["score"]), len(queries)
