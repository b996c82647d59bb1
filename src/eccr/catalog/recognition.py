"""Which shipped kind each product is, and how sure that is. A word's sense is settled by the shop's trade."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.mentions import FIELDS
from eccr.knowledge import shipped
from eccr.sparse import Floats, Ints, Matrix

_ROUNDS = 3
# The chance that a name means its kind, in a shop of another trade and in one of its own.
_PHRASE, _WORD, _WEAK = (0.85, 0.98), (0.62, 0.97), (0.08, 0.92)
_AT_HOME = 0.04  # the share of a shop's range that makes a kind's trade one of its own
_NEARBY = 0.25  # a related name in the product's own texts counts as that share
_LONGER = 8.0  # each further word of a name makes its sense that much likelier
_TRUST_PRODUCTS = 4  # a label's trust is its field's, until more products than this speak
_COINCIDENCE = 0.3  # the lower, the more it says when two fields agree


@dataclass(frozen=True)
class ShopSense:
    """What a catalog taught about its own words. Plain data, so that new products are read the same way."""

    stocked: dict[str, float] = field(default_factory=dict)  # how many products each kind has
    trust: dict[str, float] = field(default_factory=dict)  # how often titles bear out what a label says


@cache
def _neighbours() -> Matrix:
    """Kinds x kinds: 1 for two that go together either way round."""
    numbers = shipped.kinds().select("kind", "number")
    pairs = shipped.relations().join(numbers, on="kind").join(numbers, left_on="other_kind", right_on="kind")
    half = sparse.matrix(pairs["number"], pairs["number_right"], 1, (len(numbers), len(numbers)))
    return (half + half.T).tocsr().sign()


@cache
def _trades() -> Ints:
    return sparse.ints(shipped.kinds()["trade"].rle_id())


def _nearby(mentions: pl.DataFrame, weights: np.ndarray, size: int) -> np.ndarray:
    """How much the product's other names speak for each sense: "iPhone" for a phone case, among all cases."""
    rows, places, kinds = (sparse.ints(mentions[name]) for name in ("row", "place", "number"))
    total, trades, width = np.zeros(len(rows)), _trades(), len(_trades())
    for owners, height, sign in ((rows, size, 1), (places, int(places.max(initial=0)) + 1, -1)):
        named = sparse.matrix(owners, kinds, weights, (height, width))
        traded = sparse.matrix(owners, trades[kinds], weights, (height, width))
        related = sparse.overlaps(_neighbours(), named, kinds[order := np.argsort(kinds)], owners[order])[0]
        total[order] += sign * related
        total += sign * (
            3 * sparse.values_at(named, owners, kinds) + 0.5 * sparse.values_at(traded, owners, trades[kinds])
        )
    return total.clip(0)


def _head_chances(mentions: pl.DataFrame, stocked: np.ndarray, size: int) -> np.ndarray:
    """For each mention, the chance that it is what its passage is about."""
    kinds, places, passages, lengths, weak, usual, chance = (
        mentions[name].to_numpy() for name in ("number", "place", "passage", "length", "weak", "usual", "chance")
    )
    # A shop's trade shows in how many kinds it has, more than in how many products.
    breadth = np.sqrt(stocked) * stocked.clip(0, 1) ** 0.5
    breadth /= breadth.sum() + 1e-9
    around = np.bincount(_trades(), breadth)[_trades()] - breadth + _neighbours() @ breadth
    weights = np.where(weak, 0.3, 1 + usual) * _LONGER ** lengths.clip(None, 4)

    def senses(support: np.ndarray) -> np.ndarray:
        likely = weights * (0.01 + support + 3 * breadth[kinds]) ** 1.5
        return np.asarray(likely / np.bincount(places, likely)[places])

    support = around[kinds] + _NEARBY * _nearby(mentions, senses(around[kinds]) * np.where(weak, 0.4, 1), size)
    away, home = np.where(weak, np.c_[list(_WEAK)], np.where(lengths > 1, np.c_[list(_PHRASE)], np.c_[list(_WORD)]))
    meant = senses(support) * chance * (home - (home - away) * np.exp(-((support / _AT_HOME) ** 1.5)))
    # A name is the head if it is meant and no likelier place was.
    passed = np.log1p(-np.bincount(places, meant))
    before = (np.cumsum(passed) - passed)[places]
    return np.asarray(meant * np.exp(before - before[np.searchsorted(passages, passages)]))


def _beliefs(mentions: pl.DataFrame, chances: np.ndarray, size: int) -> Matrix:
    """Products x kinds. Each field is a witness, and what they leave open is the chance of a kind that we lack."""
    table = mentions.select("row", "field", "passage", "number", chance=chances)
    table = table.group_by("row", "field", "passage", "number", maintain_order=True).sum()
    odds = pl.col("chance") / (1 - pl.col("chance").sum().over("passage"))
    table = table.with_columns(odds=odds).group_by("row", "field", "number", maintain_order=True).agg(pl.max("odds"))
    shape = size, len(_trades())
    support = sparse.matrix(table["row"], table["number"], np.log1p(table["odds"].to_numpy() / _COINCIDENCE), shape)
    return sparse.shares(sparse.with_values(support, _COINCIDENCE * np.expm1(support.data)), slack=1)


def _stock(sense: ShopSense) -> np.ndarray:
    return shipped.kinds()["kind"].replace_strict(sense.stocked, default=0, return_dtype=pl.Float64).to_numpy()


def recognise(mentions: pl.DataFrame, sense: ShopSense, size: int) -> Matrix:
    """Products x shipped kinds: the chance that the product is of that kind."""
    usual = pl.col("field").replace_strict(FIELDS, return_dtype=pl.Float64)
    trust = mentions.select(pl.col("source").replace_strict(sense.trust, default=usual, return_dtype=pl.Float64))
    return _beliefs(mentions, _head_chances(mentions, _stock(sense), size) * trust.to_series().to_numpy(), size)


def learn_sense(mentions: pl.DataFrame, size: int) -> ShopSense:
    """Starts from the names that have one sense, and then lets each reading of the catalog inform the next."""
    names, usual = shipped.kinds()["kind"], mentions["field"].replace_strict(FIELDS, return_dtype=pl.Float64).to_numpy()
    plain = mentions.select(~pl.col("weak") / pl.len().over("place") ** 2).to_series().to_numpy()
    belief, chances = _beliefs(mentions, plain * usual * 0.5 / _places_in_passage(mentions), size), usual
    for _ in range(_ROUNDS - 1):
        chances = _head_chances(mentions, _totals(belief), size)
        belief = _beliefs(mentions, chances * usual, size)

    in_title = (mentions["field"] == "title").to_numpy()
    titled = _beliefs(mentions.filter(in_title), (chances * usual)[in_title], size)
    rows, kinds = sparse.ints(mentions["row"]), sparse.ints(mentions["number"])
    votes = mentions.select(
        "source", usual=usual, agreed=sparse.values_at(titled, rows, kinds), asked=sparse.row_sums(titled)[rows] ** 2
    ).filter(~in_title, chances > 0.1)
    trust = (pl.sum("agreed") + _TRUST_PRODUCTS * pl.first("usual")) / (pl.sum("asked") + _TRUST_PRODUCTS)
    trusted = votes.group_by("source").agg(trust.clip(0, 0.9).round(3)).sort("source")
    stocked = pl.DataFrame([names, pl.Series(_totals(belief)).round(2)])
    return ShopSense(dict(stocked.filter(pl.last() > 0).iter_rows()), dict(trusted.iter_rows()))


def _places_in_passage(mentions: pl.DataFrame) -> np.ndarray:
    return mentions.select(pl.col("place").n_unique().over("passage")).to_series().to_numpy()


def _totals(belief: Matrix) -> Floats:
    return sparse.floats(np.bincount(belief.indices, belief.data, belief.shape[1]))
