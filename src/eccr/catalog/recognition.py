"""Which shipped kind each product is, and how sure that is. A word's sense is settled by the shop's trade."""

from dataclasses import dataclass, field
from functools import cache
from itertools import repeat

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.catalog.mentions import FIELDS
from eccr.catalog.words import grouped, numbered
from eccr.knowledge import shipped
from eccr.sparse import Ints, Matrix

_ROUNDS = 3
# The chance that a name means its kind, in a shop of another trade and in one of its own.
_PHRASE, _WORD, _WEAK = (0.85, 0.98), (0.5, 0.97), (0.05, 0.85)
_AT_HOME = 0.2  # of the share of a shop's largest trade, from which another is one of its own too
_FEW_KINDS = 15
_RELATED = 0.5  # a related kind in the range counts so much of one in the same trade
_NEARBY = 0.15  # a related name in the product's own texts counts as that share
_SAME_NEARBY, _TRADE_NEARBY = 3, 0.5  # and so do, beside it, a name of the same kind and one of the same trade
_WEAK_SENSE, _LONGER = 0.4, 8.0  # how likely a sense is, if its name is weak, and for each further word of its name
_IMPLIED = 0.25  # and if its name is only implied
_PRIOR_PRODUCTS = 4  # what is usual holds for a label or a word, until more products than this speak
_USUALLY_HEAD = 0.6  # a name that is the head of this share of its titles is never passed over
_USUAL_TITLE, _WEAK_CLAIM = (
    7,
    0.7,
)  # words, after which a title runs on into details; a weak name's claim to be the head
_PLAINLY, _SILENCE = 6, 0.2  # a power of the chance of a name; what a title without one counts
_MOST_TRUST = 0.9  # in a label, as shops misfile
_ALIKE = 0.6  # the cosine of two kinds' relations, from which it hardly matters which one a product is
_COINCIDENCE = 0.3  # the lower, the more it says when two fields agree

# By the number of a field.
_FIELDS, _USUAL_TRUST = list(FIELDS), np.array(list(FIELDS.values()))
_LOOSE = np.isin(_FIELDS, ["tag", "description"])
# A type and its categories are one filing, often written twice.
_WITNESS = np.array([_FIELDS.index("type" if name in ("category", "parent") else name) for name in _FIELDS])


@dataclass(frozen=True)
class ShopSense:
    """What a catalog taught about its own words. Plain data, so that new products are read the same way."""

    stocked: dict[str, float] = field(default_factory=dict)  # how many products each kind has
    trust: dict[str, float] = field(default_factory=dict)  # how often titles bear out what a label says
    heading: dict[str, float] = field(default_factory=dict)  # low for names that mostly describe, as "rose" may


@cache
def _neighbours() -> Matrix:
    """Kinds x kinds: 1 for two that go together either way round."""
    numbers = shipped.kinds().select("kind", "number")
    pairs = shipped.relations().join(numbers, on="kind").join(numbers, left_on="other_kind", right_on="kind")
    half = sparse.matrix(pairs["number"], pairs["number_right"], 1, (len(numbers), len(numbers)))
    return (half + half.T).tocsr().sign()


@cache
def _company() -> Matrix:
    return sparse.unit_rows(_neighbours())


@cache
def _trades() -> Ints:
    return sparse.ints(shipped.kinds()["trade"].rle_id())


def _looked_up(keys: pl.Series, table: dict[str, float], default: float) -> np.ndarray:
    return np.fromiter(map(table.get, keys.to_list(), repeat(default)), float)


def _as_dict(keys: pl.Series, values: np.ndarray, kept: np.ndarray) -> dict[str, float]:
    return dict(sorted(zip(keys.filter(kept).to_list(), values[kept].round(3).tolist(), strict=True)))


def _stocked(belief: Matrix) -> dict[str, float]:
    totals = np.bincount(belief.indices, belief.data**2, belief.shape[1])
    return _as_dict(shipped.kinds()["kind"], totals, totals > 0.01)


def _totals(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the sum of its group."""
    return np.asarray(np.bincount(groups, values)[groups])


def _highest(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The highest value of each group, or 0."""
    found = np.zeros(count)
    np.maximum.at(found, groups, values)
    return found


class _Named:
    """The kinds that each product, or each place, names. A `cell` is one of these owners with one kind."""

    def __init__(self, owners: np.ndarray, kinds: np.ndarray, height: int) -> None:
        self.cells, self._owners, self._kinds = grouped(owners, kinds)
        self._starts = sparse.ints(np.searchsorted(self._owners, np.arange(height + 1)))
        self._trades = grouped(self._owners, _trades()[self._kinds])[0]
        self._by_kind = np.argsort(self._kinds.astype(np.uint16), kind="stable")

    def matrix(self, values: np.ndarray) -> Matrix:
        """Owners x kinds, from a value for each cell."""
        shape = len(self._starts) - 1, len(_trades())
        return sp.csr_array((sparse.floats(values), self._kinds, self._starts), shape)

    def support(self, weights: np.ndarray) -> np.ndarray:
        """How much all of its owner's names speak for each mention's kind."""
        named, order = np.bincount(self.cells, weights), self._by_kind
        total = _SAME_NEARBY * named + _TRADE_NEARBY * _totals(self._trades, named)
        total[order] += sparse.overlaps(_neighbours(), self.matrix(named), self._kinds[order], self._owners[order])[0]
        return np.asarray(total[self.cells])


class Recogniser:
    """Some products' mentions. All that does not depend on the shop's sense is worked out once."""

    def __init__(self, mentions: pl.DataFrame, size: int) -> None:
        self._rows, self._places, self._passages, self._kinds, self._fields = (
            mentions[name].to_physical().to_numpy() for name in ("row", "place", "passage", "number", "field")
        )
        self._weak, self._chance, lengths, usual, implied, before = (
            mentions[name].to_numpy() for name in ("weak", "chance", "length", "usual", "implied", "words_before")
        )
        self._in_title, self._is_phrase = self._fields == _FIELDS.index("title"), lengths > 1
        (names, self._names), (sources, self._sources) = numbered(mentions["name"]), numbered(mentions["source"])
        self._name, self._source = names.to_numpy(), sources.to_numpy()
        self._likely = np.where(self._weak, _WEAK_SENSE, 1 + usual) * _LONGER ** lengths.clip(None, 4) * self._chance
        self._likely *= np.where(implied, _IMPLIED, 1)
        self._claim = np.where(self._weak, _WEAK_CLAIM, 1) / (1 + (before - _USUAL_TITLE).clip(0) / _USUAL_TITLE)
        self._of_products = _Named(self._rows, self._kinds, size)
        self._of_places = _Named(self._places, self._kinds, int(self._places.max(initial=0)) + 1)
        self._said = grouped(self._passages, self._kinds)[0]
        self._witnesses, self._witnessed, _ = grouped(self._of_products.cells, _WITNESS[self._fields])
        self._first_places = self._places[np.searchsorted(self._passages, self._passages)]

    def _meant(self, sense: ShopSense) -> np.ndarray:
        """For each mention, the chance that its name means this kind."""
        stocked = _looked_up(shipped.kinds()["kind"], sense.stocked, 0)
        # A shop's trade shows in how many kinds it has, more than in how many products.
        breadth = np.sqrt(stocked * stocked.clip(0, 1))
        breadth /= breadth.sum() + 1e-9
        trades = np.bincount(_trades(), breadth)
        at_home = _AT_HOME * trades.max().clip(0.1, 0.4)
        around = (trades[_trades()] - breadth + _RELATED * (_neighbours() @ breadth)).clip(0)[self._kinds]
        own = (0.01 + _SAME_NEARBY * breadth)[self._kinds]
        away, home = np.array([_WORD, _PHRASE, _WEAK]).T
        # A shop of few kinds shows no trade to be foreign.
        doubt = (home - away) * np.r_[[1 - np.exp(-stocked.clip(0, 1).sum() / _FEW_KINDS)] * 2, 1]
        sort = np.where(self._weak, 2, self._is_phrase)
        home, doubt = home[sort], doubt[sort]

        def meant(support: np.ndarray) -> np.ndarray:
            likely, settled = self._likely * (own + support) ** 2, support / at_home
            named = home - doubt * np.exp(-settled * np.sqrt(settled))
            return np.asarray(likely / _totals(self._places, likely) * named)

        # The product's other names speak for a sense too: "iPhone" for a phone case, among all cases.
        alone = meant(around)
        nearby = self._of_products.support(alone) - self._of_places.support(alone)
        return np.asarray(self._chance * meant(around + _NEARBY * nearby.clip(0)))

    def _first_meant(self, meant: np.ndarray) -> np.ndarray:
        """The chance that a mention is meant, and that none in a likelier place of its passage is."""
        passed = np.log1p(-np.bincount(self._places, meant))
        before = np.cumsum(passed) - passed
        return np.asarray(meant * np.exp(before[self._places] - before[self._first_places]))

    def _head_chances(self, sense: ShopSense) -> np.ndarray:
        """For each mention, the chance that it is what its passage is about."""
        meant, passages = self._meant(sense), self._passages
        heading = np.where(self._in_title, _looked_up(self._names, sense.heading, 1)[self._name], 1)
        # A weak or late name, or one that mostly describes, gives way to any other. Alone, it is still the head.
        which, whether = self._first_meant(meant * heading * self._claim), self._first_meant(meant * heading**0.4)
        return np.asarray(which * (np.bincount(passages, whether) / (np.bincount(passages, which) + 1e-12))[passages])

    def _trust(self, sense: ShopSense) -> np.ndarray:
        learnt = np.append(_looked_up(self._sources, sense.trust, -1), -1)[self._source]
        return np.asarray(np.where(learnt < 0, _USUAL_TRUST[self._fields], learnt))

    def _beliefs(self, chances: np.ndarray) -> Matrix:
        """By cell. Each field is a witness, and what they leave open is the chance of a kind that we lack."""
        chances = chances * (chances > 1e-3)
        odds = _totals(self._said, chances) / (1 - _totals(self._passages, chances))
        odds = _highest(self._witnesses, odds, len(self._witnessed))
        support = _COINCIDENCE * np.expm1(np.bincount(self._witnessed, np.log1p(odds / _COINCIDENCE)))
        held = self._of_products.matrix(support)
        return self._of_products.matrix(support / (sparse.row_sums(held) + 1)[sparse.row_numbers(held)])

    def recognise(self, sense: ShopSense) -> Matrix:
        """Products x shipped kinds: the chance that the product is of that kind."""
        belief = self._beliefs(self._head_chances(sense) * self._trust(sense))
        return sparse.with_values(belief, belief.data)

    def learn_sense(self) -> ShopSense:
        """Starts from the names that have one sense, and then lets each reading of the catalog inform the next."""
        share = 1 / np.bincount(self._places)[self._places]
        plain = self._first_meant(0.9 * self._chance * ~self._weak * share**2)
        sense = ShopSense(_stocked(self._beliefs(plain * _USUAL_TRUST[self._fields])))
        for _ in range(_ROUNDS):
            heads = self._head_chances(sense)
            belief = self._beliefs(heads * self._trust(sense))
            believed = belief.data[self._of_products.cells]
            sense = ShopSense(_stocked(belief), self._learnt_trust(heads), self._learnt_heading(believed, share))
        return sense

    def _learnt_trust(self, heads: np.ndarray) -> dict[str, float]:
        titled = self._beliefs(heads * self._in_title * FIELDS["title"]).data[self._of_products.cells]
        # Only a title that plainly names something speaks against a label. Any other speaks a little for a type.
        plain = np.bincount(self._rows, heads * (self._in_title & ~self._weak)) ** _PLAINLY
        at = np.flatnonzero(~self._in_title)
        heads, fields, sources, plain = heads[at], self._fields[at], self._source[at], plain[self._rows[at]]
        agreed = np.maximum(titled[at], _SILENCE * (1 - plain) * (fields == _FIELDS.index("type")))
        asked = np.maximum(agreed, plain)

        def borne_out(groups: np.ndarray, weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
            yes, all_votes = (np.bincount(groups, votes * weights, len(usual)) for votes in (agreed, asked))
            return np.asarray((yes + _PRIOR_PRODUCTS * usual) / (all_votes + _PRIOR_PRODUCTS))

        # Tags and descriptions say what a product is in some shops, and never in others.
        usual = np.where(_LOOSE, np.minimum(_USUAL_TRUST, borne_out(fields, heads, _USUAL_TRUST) ** 2), _USUAL_TRUST)
        voting, count = heads > 0.02, len(self._sources)
        trust = borne_out(sources, voting, _highest(sources, usual[fields], count))
        return _as_dict(self._sources, trust.clip(0, _MOST_TRUST), np.bincount(sources, voting, count) > 0)

    def _learnt_heading(self, believed: np.ndarray, share: np.ndarray) -> dict[str, float]:
        titles, count = self._in_title, len(self._names)
        names, trades = self._name[titles], _trades()[self._kinds[titles]]
        heads, share = believed[titles] / _USUALLY_HEAD, share[titles]
        # A rare name behaves as its trade's do: in a gift shop, fruit is mostly a pattern.
        of_trade = (np.bincount(trades, heads) + _PRIOR_PRODUCTS) / (np.bincount(trades, share) + _PRIOR_PRODUCTS)
        prior = _PRIOR_PRODUCTS * _highest(names, of_trade.clip(0, 1)[trades], count)
        uses = np.bincount(names, share, count)
        heading = (np.bincount(names, heads, count) + prior) / (uses + _PRIOR_PRODUCTS)
        return _as_dict(self._names, heading, (uses > 0) & (heading < 1))


def likeliest(belief: Matrix) -> tuple[Ints, np.ndarray]:
    """Each product's likeliest kind, or -1, and how sure that is. A rival with like relations counts for it."""
    best, rows = sparse.best_columns(belief), sparse.row_numbers(belief)
    alike = sparse.overlaps(_company(), _company(), best[rows], belief.indices)[0] / _ALIKE
    credit = np.where(best[rows] == belief.indices, 1, alike.clip(0, 1))
    return best, np.bincount(rows, belief.data * credit, len(best))
