"""From anchors to lists: retrieve, gate, rank and select. The catalog, training and new products all come this way."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.config import ListSettings
from eccr.lists.gate import VOUCHED, confidence, gate_features
from eccr.ranking.candidates import Candidates, find_candidates
from eccr.ranking.features import Features, Together, describe_pairs
from eccr.ranking.index import of_their_kind
from eccr.ranking.ranker import Ranker
from eccr.ranking.walks import Anchors, Paths
from eccr.sparse import Flags, Floats, Ints, Matrix

KNOWN, CANDIDATES = 110, 150  # for each anchor: already bought with it, and in all
SENSIBLE = 0.25  # a confidence that a pair seldom reaches unless its kinds, its words or an order link it
_SEEN = 7.0  # times the odds
_CARE = 3  # the power of the confidence in the order, as one absurd pair costs more than one sale gains
_DOUBT_LEFT = 0.4  # of the gate's, where the merchant said that two kinds go together
_LUCK = 0.1  # of a score. Among products that are as good as each other, each anchor draws its own.


class Gated(NamedTuple):
    pairs: Candidates
    together: Together
    likeness: Floats
    confidence: Floats

    def where(self, kept: Flags) -> "Gated":
        return Gated(self.pairs.where(kept), self.together.where(kept), self.likeness[kept], self.confidence[kept])


@dataclass(frozen=True)
class Scorer:
    paths: Paths
    vectors: Matrix  # each product's title
    verdicts: Matrix  # 1 for pairs that someone called good, and -1 for bad
    graphs: Graphs | None  # none for a new product
    care: float = _CARE
    ignored: "Matrix | None" = None  # for pairs that shoppers keep passing over, the share of their odds that is lost

    def judge(self, lists: Ints, others: Ints, together: Together) -> tuple[Features, Floats, Floats]:
        """The gate's features of any pairs, the cosine of their titles, and their confidence."""
        profiles = self.paths.profiles
        items = profiles.fits.owners[lists]
        likeness = sparse.overlaps(self.vectors, self.vectors, items, others)[0]
        features = gate_features(profiles, self.paths.signals.kind_rates, lists, others, together, likeness)
        verdicts = sparse.values_at(self.verdicts, items, others)
        chances, said = confidence(features), (profiles.corrected(items, others) > 0) & features["related"]
        chances = np.where(said, 1 - _DOUBT_LEFT * (1 - chances), chances)
        return features, likeness, sparse.floats(np.where(verdicts > 0, VOUCHED, chances))

    def unconfirmed(self, lists: Ints, others: Ints, together: Together) -> Flags:
        """Pairs that need to share a model, where one names none, and nobody has shown that they work together."""
        profiles = self.paths.profiles
        unconfirmed = np.asarray(profiles.fits.doubtful(lists, others) & (together.orders < 2))
        unconfirmed[unconfirmed] = profiles.fit(lists[unconfirmed], others[unconfirmed]) == 0
        return unconfirmed

    def passes(self, lists: Ints, others: Ints, least: float) -> Flags:
        """Whether the gate lets any pairs of the catalog through."""
        assert self.graphs is not None
        profiles, learnt = self.paths.profiles, self.paths.signals.kind_rates.learnt
        kinds = profiles.kinds[lists], profiles.kinds[others]
        # Most pairs have nothing at all that speaks for them, and that is quick to see.
        hopeful = (profiles.relations.rows(*kinds) >= 0) | (profiles.relations.rows(*kinds[::-1]) >= 0)
        hopeful |= (sparse.values_at(learnt, *kinds) > 0) | profiles.same_set(lists, others) | (least == 0)
        hopeful |= sparse.values_at(self.graphs.co_purchase.counts, lists, others) > 0
        pair = lists[hopeful], others[hopeful]
        hopeful[hopeful] = self.judge(*pair, Together.of(self.graphs, *pair))[2] >= least
        return np.asarray(hopeful)

    def candidates(self, anchors: Anchors, least: float, known: int = KNOWN, total: int = CANDIDATES) -> Candidates:
        """The search leaves out what would hardly reach a confidence of `least`."""
        size = anchors.own.shape[1]
        bought = self.graphs.co_purchase.counts if self.graphs else sparse.empty(size, size)
        return find_candidates(self.paths, anchors, bought, known, total, narrow=least >= SENSIBLE)

    def gated(self, anchors: Anchors, least: float, known: int = KNOWN, total: int = CANDIDATES) -> Gated:
        """The candidates that nothing rules out, and whose confidence is at `least` that."""
        profiles, pairs = self.paths.profiles, self.candidates(anchors, least, known, total)
        lists, items, others = pairs.lists, profiles.fits.owners[pairs.lists], pairs.others
        together = Together.of(self.graphs, items, others) if self.graphs else Together.never(len(others))
        _, likeness, chances = self.judge(lists, others, together)
        barred = profiles.restricted(lists, others) | self.unconfirmed(lists, others, together)
        barred |= (sparse.values_at(self.verdicts, items, others) < 0) | (profiles.corrected(items, others) < 0)
        return Gated(pairs, together, likeness, chances).where((chances >= least) & ~barred)

    def features(self, anchors: Anchors, gated: Gated) -> Features:
        return describe_pairs(self.paths, anchors, gated.pairs, gated.together, gated.likeness)

    def scored(self, anchors: Anchors, ranker: Ranker, settings: ListSettings) -> pl.DataFrame:
        """The pairs that may be shown. Their `odds` of being bought and sensible order them."""
        profiles, signals = self.paths.profiles, self.paths.signals
        gated = self.gated(anchors, settings.min_confidence, total=max(CANDIDATES, settings.depth + CANDIDATES // 3))
        (rows, lists, others, *_), items = gated.pairs, profiles.fits.owners[gated.pairs.lists]
        # The ranker learns from hidden pairs, so it cannot know the worth of a link or a verdict that it can see.
        seen = np.maximum(gated.together.is_link, sparse.values_at(self.verdicts, items, others))
        odds = ranker.odds(self.features(anchors, gated)) * _SEEN**seen
        if self.ignored is not None:
            odds = odds * (1 - sparse.values_at(self.ignored, items, others))
        luck = (profiles.lots[items].astype(np.int64) * profiles.lots[others] >> 20) % 1024 / 1024
        like_it = of_their_kind(profiles, anchors.lookalikes, anchors.lists)
        via = sparse.overlaps(like_it, self.paths.index.bought_with, rows, others)[1]
        via_other = sparse.overlaps(anchors.own @ signals.onward, self.paths.index.alike, rows, others)[1]
        table = pl.DataFrame(
            {
                "list": lists,
                "other": others,
                "odds": sparse.floats(gated.confidence**self.care * odds * (1 - _LUCK * luck)),
                "confidence": gated.confidence,
                "orders": np.ceil(gated.together.orders).astype(np.int32),
                "via": via,
                "via_other": via_other,
                "kind": profiles.kinds[others],
            }
        )
        return table.with_columns(pl.col("orders").replace(0, None), pl.col("via", "via_other").replace(-1, None))
