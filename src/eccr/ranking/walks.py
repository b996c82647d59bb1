"""The ways from an anchor to its candidates. A new product takes the same ones, without those by its own sales."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from eccr import sparse
from eccr.catalog.profiles import Profiles
from eccr.ranking.index import ProductIndex, sets_of, shelf_facts
from eccr.ranking.signals import Signals
from eccr.sparse import Ints, Matrix, best_entries, best_products, shares

_STEPS = 30  # that a walk follows from one product
_WANTED_KINDS = 30  # of one anchor


class Anchors(NamedTuple):
    """Lists to be built. Each matrix has a row for each of them."""

    lists: Ints
    own: Matrix  # 1 at the anchor's own product; empty for a new one
    lookalikes: Matrix
    words: Matrix


class Walk(NamedTuple):
    """A signal of the form first @ second: anchors x anything, then anything x products."""

    weight: float  # in the choice of candidates, and in the ranking of a shop too small to learn from
    first: Matrix
    second: Matrix
    direct: bool = False  # it finds pairs that can be sensible whatever their kinds


@dataclass(frozen=True)
class Paths:
    """What the walks of every anchor share."""

    profiles: Profiles
    index: ProductIndex
    vouched: Matrix  # pairs that someone said go together

    @property
    def signals(self) -> Signals:
        return self.index.signals

    @cached_property
    def wanted(self) -> Matrix:
        """How much each kind calls for each other, by knowledge and by orders."""
        known, learnt = self.profiles.relations.wanted, self.signals.kind_rates.learnt
        return best_entries(known + learnt[: known.shape[0], : known.shape[0]], _WANTED_KINDS).sorted_indices()

    @cached_property
    def linked(self) -> Matrix:
        """1 for the kinds that orders or a relation, in either direction, link to each kind."""
        known, learnt = self.profiles.relations.wanted, self.signals.kind_rates.learnt
        return (known + known.T + learnt[: known.shape[0], : known.shape[0]]).tocsr().sign()

    def anchors(self, lists: Ints) -> Anchors:
        """For products of the catalog, or their variants."""
        items, size = self.profiles.fits.owners[lists], self.signals.onward.shape[0]
        own = sparse.matrix(np.arange(len(lists)), items, 1, (len(lists), size))
        return Anchors(lists, own, self.signals.lookalikes[items], self.signals.words[items])

    def walks(self, anchors: Anchors) -> dict[str, Walk]:
        signals, sales, (lists, own, lookalikes, words) = self.signals, self.signals.own, anchors
        itself = sp.eye_array(len(lists), dtype=np.float32, format="csr")
        outward, peers = shares(best_entries(own @ sales.bought, _STEPS)), own @ sales.peers
        borrowed = shares(best_products(lookalikes, signals.onward, _STEPS))
        around = shares(best_products(best_entries(lookalikes, _STEPS // 2), signals.company, _STEPS))
        like_it = best_entries(peers + lookalikes + own @ sales.viewed, _STEPS)
        fitting, matching, any_shelf = (
            shelves.visit(lists, facts, self.profiles, self.wanted)
            for shelves, facts in zip(self.index.shelves, shelf_facts(self.profiles, lists), strict=True)
        )
        return {
            "bought": Walk(2.0, itself, own @ sales.bought + own @ self.vouched, direct=True),
            "bought_lately": Walk(1.0, own, sales.lately, direct=True),
            "bought_often": Walk(3.0, own, sales.often, direct=True),
            "bought_with_bought": Walk(1.5, shares(best_entries(own @ signals.company, _STEPS)), signals.onward),
            "bought_with_peers": Walk(1.5, peers, signals.onward),
            "peers_of_bought": Walk(0.7, outward, sales.peers),
            "bought_with_lookalikes": Walk(1.5, lookalikes, signals.onward),
            "looks_like_bought": Walk(1.0, outward, signals.resembling),
            "looks_like_borrowed": Walk(0.7, borrowed, signals.resembling),
            "bought_around_lookalikes": Walk(0.7, around, signals.onward),
            "often_with_peers": Walk(1.5, like_it, signals.onward_often),
            "shared_words": Walk(0.5, words, signals.word_holders, direct=True),
            "same_set": Walk(0.7, sets_of(self.profiles, lists), self.index.members, direct=True),
            "fitting_shelf": Walk(1.0, itself, fitting),
            "matching_shelf": Walk(0.5, itself, matching),
            "any_shelf": Walk(1.0, itself, any_shelf),
        }
