"""A ranker that learns to find hidden co-purchases among the candidates of the visible history."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.behaviour.graphs import Graph
from eccr.catalog.profiles import Profiles
from eccr.ranking.answers import right_answers
from eccr.ranking.candidates import Candidates, find_candidates
from eccr.ranking.features import Features, describe_pairs, prior_score
from eccr.ranking.network import Network, train_network
from eccr.ranking.signals import Signals
from eccr.sparse import Floats, Ints, Matrix

KNOWN, CANDIDATES = 110, 150
_MOST_ANCHORS = 8000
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


def set_questions(hidden: Graph, profiles: Profiles, seed: int) -> Questions:
    wanted = right_answers(hidden, profiles.recommendable)
    anchors = np.flatnonzero(np.diff(wanted.indptr))
    # Shoppers look at best sellers most, so those are likelier to be drawn.
    waits = np.random.default_rng(seed).exponential(size=len(anchors)) / hidden.totals["count"][anchors]
    return Questions(sparse.ints(np.sort(anchors[np.argsort(waits)[:_MOST_ANCHORS]])), wanted, not hidden.groups)


def make_lesson(signals: Signals, questions: Questions, seed: int) -> Lesson:
    profiles, wanted, random = signals.profiles, questions.wanted, np.random.default_rng(seed)
    pairs = find_candidates(signals, questions.anchors, 0 if questions.from_links else KNOWN, CANDIDATES)
    right = sparse.values_at(wanted, pairs.lists, pairs.others)
    # Most candidates are wrong, so a sample of those teaches as much in less time.
    kept = (right > 0) | (random.random(len(right)) * len(right) < _WRONG_PER_RIGHT * right.sum())
    kept &= ~signals.graphs.co_purchase.is_link(pairs.lists, pairs.others)  # a visible link is never a hidden one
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
