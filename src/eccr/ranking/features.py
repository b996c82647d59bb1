"""What the ranker sees of each pair."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.blocks import slices
from eccr.ranking.candidates import Candidates
from eccr.ranking.factors import dots
from eccr.ranking.walks import Anchors, Paths
from eccr.sparse import Floats, Ints, overlaps, values_at

Features = dict[str, np.ndarray]
_OF_THE_ANCHOR = ("sales", "trend", "company", "closest", "age", "idle")
_HALF_AN_ORDER, _HALF_A_RECENT_ONE = 0.5, 0.03  # added to both sides of a lift, so that rare pairs stay near 1
_PAIRS_AT_ONCE = 4096


def by_slices(model: Callable[[Features], Floats], features: Features) -> Floats:
    """A `model`'s value for each pair, from few enough at a time that its tables stay in the processor's cache."""
    parts = slices(len(next(iter(features.values()))), _PAIRS_AT_ONCE)
    return np.concatenate([model({name: values[part] for name, values in features.items()}) for part in parts])


class Together(NamedTuple):
    """What the history says of some pairs themselves."""

    orders: Floats
    expected: Floats
    is_link: np.ndarray
    recent: Floats
    viewed: Floats
    company: Floats  # the anchor's count with all products

    @classmethod
    def never(cls, size: int) -> "Together":
        return cls(*np.zeros((len(cls._fields), size), np.float32))

    @classmethod
    def of(cls, graphs: Graphs, items: Ints, others: Ints) -> "Together":
        purchases = graphs.co_purchase
        count, viewed = (values_at(graph.counts, items, others) for graph in (purchases, graphs.co_view))
        recent = values_at(purchases.recent_counts, items, others)
        return cls(
            count,
            purchases.expected(items, others),
            purchases.is_link(items, others),
            recent,
            viewed,
            purchases.company[items],
        )

    def where(self, kept: np.ndarray) -> "Together":
        return Together(*(values[kept] for values in self))


def describe_pairs(paths: Paths, anchors: Anchors, pairs: Candidates, together: Together, likeness: Floats) -> Features:
    """`likeness` is the cosine of each pair's titles."""
    relative = pairs.sums / np.repeat(pairs.highest, np.bincount(pairs.rows, minlength=len(anchors.lists)), axis=1)
    features: Features = {f"walk_{at}": sums for at, sums in enumerate([*pairs.sums, *relative])}
    features |= {"blend": pairs.blend, "title": likeness}
    return features | _behaviour(paths, anchors, pairs, together) | _catalog(paths, anchors, pairs)


def _behaviour(paths: Paths, anchors: Anchors, pairs: Candidates, together: Together) -> Features:
    signals, rows, others = paths.signals, pairs.rows, pairs.others
    theirs = {name: values[others] for name, values in signals.standing.items()}
    mine = {name: (anchors.own @ signals.standing[name])[rows] for name in (*_OF_THE_ANCHOR, "recent_share")}
    own, borrowed = anchors.own @ signals.anchor_factors, anchors.lookalikes @ signals.anchor_factors
    count, lately = together.orders, mine["recent_share"] * theirs["recent_share"] * signals.standing["sales"].sum()
    return theirs | {
        **{f"anchor_{name}": mine[name] for name in _OF_THE_ANCHOR},
        "age_gap": np.abs(mine["age"] - theirs["age"]),
        "count": count,
        "share": count / (mine["sales"] + 2),
        "share_of_other": count / (theirs["sales"] + 2),
        "expected": together.expected,
        "lift": (count + _HALF_AN_ORDER) / (together.expected + _HALF_AN_ORDER),
        "recent": together.recent,
        "recent_lift": (together.recent + _HALF_A_RECENT_ONE) / (lately + _HALF_A_RECENT_ONE),
        "viewed": together.viewed,
        "factors": dots(own, signals.other_factors, rows, others),
        "factors_of_lookalikes": dots(borrowed, signals.borrowed_factors, rows, others),
        "factors_from_lookalikes": dots(borrowed, signals.other_factors, rows, others),
        "factors_to_lookalikes": dots(own, signals.borrowed_factors, rows, others),
    }


def _catalog(paths: Paths, anchors: Anchors, pairs: Candidates) -> Features:
    profiles, signals, lists, others = paths.profiles, paths.signals, pairs.lists, pairs.others
    items, families = profiles.fits.owners[lists], profiles.fits.families
    kinds, types = (profiles.kinds[items], profiles.kinds[others]), (profiles.types[items], profiles.types[others])
    return {
        "words": overlaps(anchors.words, signals.words, pairs.rows, others)[0],
        "kind_known": values_at(profiles.relations.wanted, *kinds),
        "kind_share": values_at(signals.kind_rates.share, *kinds),
        "kind_lift": values_at(signals.kind_rates.lift, *kinds),
        "type_share": values_at(signals.type_rates.share, *types),
        "type_lift": values_at(signals.type_rates.lift, *types),
        "fit": profiles.fit(lists, others) > 0,
        "agree": sparse.overlaps(families, families, lists, others)[0] > 0,
        "anchor_bound": profiles.fits.bound[lists],
        "bound": profiles.fits.bound[others],
        "match": profiles.matches.shared(items, others)[0],
        "same_set": profiles.same_set(items, others),
    }
