"""A ranker that learns to find hidden co-purchases among the candidates of the visible history."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.behaviour.graphs import Graph, telling
from eccr.catalog.profiles import Profiles
from eccr.ranking.candidates import Candidates, find_candidates
from eccr.ranking.features import Features, describe_pairs, prior_score
from eccr.ranking.network import Network, train_network
from eccr.ranking.signals import Signals
from eccr.sparse import Floats, Ints, Matrix

KNOWN, CANDIDATES = 110, 150
_MOST_ANCHORS, _PARTNERS = 8000, 10
_FREQUENT = 0.4
_FEWEST_PAIRS, _WRONG_PER_RIGHT, _STEADY_ROWS = 200, 10, 400_000


@dataclass(frozen=True)
class Questions:
    """A sample of anchors, and the hidden pairs to find for them."""

    anchors: Ints
    wanted: Matrix
    from_links: bool


@dataclass(frozen=True)
class Lesson:
    """Candidates of a visible history, and how far the hidden one bears each out."""

    features: Features
    right: Floats
    importance: np.ndarray


def _leading(counts: Matrix, merit: np.ndarray, least: int) -> Matrix:
    """1 for each product's best pairs of `least` orders. One that seldom sells has none, and its best must do."""
    rows, most = sparse.row_numbers(counts), np.zeros(counts.shape[0], np.float32)
    np.maximum.at(most, rows, counts.data * (merit > 0))
    enough = counts.data >= most.clip(None, least)[rows]
    return sparse.best_entries(sparse.with_values(counts, merit.clip(0) * enough), _PARTNERS).sign()


def _wanted(hidden: Graph, profiles: Profiles) -> Matrix:
    """How right each recommendable hidden pair is, up to 1. Every link is right.

    Of orders, a pair is partly right for being frequent, which favours best sellers, and partly for being particular
    to its anchor.
    """
    counts = hidden.counts
    rows = sparse.row_numbers(counts)
    usable = profiles.recommendable(rows, counts.indices)
    if not hidden.groups:
        return sparse.with_values(counts, usable)
    expected = hidden.expected(rows, counts.indices)
    usable &= (hidden.lift(counts.data, rows, counts.indices) >= 2) & telling(counts.data, expected)
    excess = (counts.data - expected) * usable
    particular = excess / np.sqrt(expected + 1) * (counts.data >= 2 * expected)
    return _FREQUENT * _leading(counts, excess, 3) + (1 - _FREQUENT) * _leading(counts, particular, 2)


def set_questions(hidden: Graph, profiles: Profiles, seed: int) -> Questions:
    wanted = _wanted(hidden, profiles)
    anchors = np.flatnonzero(np.diff(wanted.indptr))
    # Shoppers look at best sellers most, so those are likelier to be drawn.
    waits = np.random.default_rng(seed).exponential(size=len(anchors)) / hidden.totals["count"][anchors]
    return Questions(sparse.ints(np.sort(anchors[np.argsort(waits)[:_MOST_ANCHORS]])), wanted, not hidden.groups)


def make_lesson(signals: Signals, questions: Questions, seed: int) -> Lesson:
    profiles, wanted, random = signals.profiles, questions.wanted, np.random.default_rng(seed)
    # A hidden link is never a visible one.
    pairs = find_candidates(signals, questions.anchors, 0 if questions.from_links else KNOWN, CANDIDATES)
    right = sparse.values_at(wanted, pairs.lists, pairs.others)
    # Most candidates are wrong, so a sample of those teaches as much in less time.
    kept = (right > 0) | (random.random(len(right)) * len(right) < _WRONG_PER_RIGHT * right.sum())
    pairs, right = Candidates(*(values[kept] for values in pairs)), right[kept]
    features = describe_pairs(signals, pairs)
    coherent = (right > 0) & profiles.coherent(pairs.lists, pairs.others)
    importance = sparse.row_sums(wanted)[pairs.lists].clip(1, 10) ** -0.5 * (1 + 0.1 * coherent)
    return Lesson(features, right, importance)


def _table(features: Features) -> Floats:
    return np.stack(list(features.values()), dtype=np.float32)


@dataclass(frozen=True)
class Ranker:
    networks: tuple[Network, ...] = ()  # none in a shop too small to learn from

    def score(self, features: Features) -> Floats:
        """Log-odds, at the rate of right pairs that training sampled."""
        prior = prior_score(features)
        if not self.networks:
            # With nothing learnt, what the anchor's kind calls for counts most.
            return sparse.floats(prior + 0.6 * np.log(features["kind_wanted"] + 0.01) - 0.5 * features["affinity"] + 5)
        # Shoppers buy many things together that have nothing to do with each other, so coherent pairs go first.
        coherence = 0.2 * ((features["match"] > 0) | features["fit"]) + 0.3 * features["kind_known"]
        table = _table(features)
        return sparse.floats(prior + np.mean([network(table) for network in self.networks], axis=0) + coherence)


def train_ranker(lessons: list[Lesson], seed: int) -> Ranker:
    if sum(np.count_nonzero(lesson.right) for lesson in lessons) < _FEWEST_PAIRS:
        return Ranker()
    features = {name: np.concatenate([lesson.features[name] for lesson in lessons]) for name in lessons[0].features}
    right, importance = (
        np.concatenate([getattr(lesson, name) for lesson in lessons]) for name in ("right", "importance")
    )
    importance = sparse.floats(importance / importance.mean())
    # Few examples give an unsteady network, and several are then cheap.
    count = int(np.clip(_STEADY_ROWS // len(right), 1, 3))
    # Its matrices are too small to gain from threads, and the result must not depend on how many there are.
    with threadpool_limits(1, "blas"):
        table, odds = _table(features), prior_score(features)
        networks = tuple(train_network(table, right, importance, odds, seed + turn) for turn in range(count))
    return Ranker(networks)
