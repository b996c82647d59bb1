"""The catalog's products, arranged so that walks and evidence find them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from eccr import sparse
from eccr.catalog.profiles import RANGES, Profiles
from eccr.catalog.terms import postings
from eccr.ranking.shelves import Shelves
from eccr.ranking.signals import Signals
from eccr.sparse import Ints, Matrix

_MATCHES = 3  # of one product, that put it on a shelf


def sets_of(profiles: Profiles, lists: Ints) -> Matrix:
    """`lists` x the sets and ranges that they belong to."""
    items = profiles.fits.owners[lists]
    rows, width = np.flatnonzero(profiles.sets[items] >= 0), int(profiles.sets.max(initial=0)) + 1
    supplied = sparse.matrix(rows, profiles.sets[items[rows]], 1, (len(lists), width))
    return sp.hstack([supplied, profiles.matches.holding(*RANGES)[items].sign()], format="csr")


def shelf_facts(profiles: Profiles, lists: Ints) -> list[Matrix]:
    """`lists` x facts, for each sort of shelf: what they fit, what they match, and one fact that all have."""
    matches = sparse.best_entries(profiles.matches.held[profiles.fits.owners[lists]], _MATCHES)
    anything = sparse.matrix(np.arange(len(lists)), np.zeros(len(lists)), 1, (len(lists), 1))
    return [profiles.fits.families[lists], sp.hstack([sets_of(profiles, lists), matches], format="csr"), anything]


def of_their_kind(profiles: Profiles, lookalikes: Matrix, lists: Ints) -> Matrix:
    """The lookalikes of which evidence may say that they are "like" each of `lists`."""
    return sparse.where(lookalikes, profiles.same_kind(lists[sparse.row_numbers(lookalikes)], lookalikes.indices))


@dataclass(frozen=True)
class ProductIndex:
    """A new product is never a candidate, so one index serves them all."""

    profiles: Profiles
    signals: Signals

    @property
    def _items(self) -> Ints:
        return np.arange(len(self.profiles.kinds), dtype=np.int32)

    @cached_property
    def members(self) -> Matrix:
        """Of each column of `sets_of`."""
        return postings(sparse.scale_rows(sets_of(self.profiles, self._items), self.signals.standing["appeal"] ** 0.1))

    @cached_property
    def shelves(self) -> list[Shelves]:
        appeal = self.signals.standing["appeal"]
        return [Shelves.of(facts, self.profiles, appeal) for facts in shelf_facts(self.profiles, self._items)]

    @cached_property
    def bought_with(self) -> Matrix:
        return sparse.transpose(self.signals.onward)

    @cached_property
    def alike(self) -> Matrix:
        return of_their_kind(self.profiles, self.signals.lookalikes, self._items)
