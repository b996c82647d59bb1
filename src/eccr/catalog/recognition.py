"""Which shipped kind each product is, and how sure that is. A word's sense is settled by the shop's trade."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.mentions import FIELDS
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


def _looked_up(keys: pl.Series, table: dict[str, float], default: float | pl.Series) -> np.ndarray:
    return keys.replace_strict(table, default=default, return_dtype=pl.Float64).to_numpy()


def _nearby(mentions: pl.DataFrame, weights: np.ndarray, size: int) -> np.ndarray:
    """How much the product's other names speak for each sense: "iPhone" for a phone case, among all cases."""
    rows, places, kinds = (sparse.ints(mentions[name]) for name in ("row", "place", "number"))
    total, trades, width, order = np.zeros(len(rows)), _trades(), len(_trades()), np.argsort(kinds)
    for owners, height, sign in ((rows, size, 1), (places, int(places.max(initial=0)) + 1, -1)):
        named = sparse.matrix(owners, kinds, weights, (height, width))
        traded = sparse.matrix(owners, trades[kinds], weights, (height, width))
        total[order] += sign * sparse.overlaps(_neighbours(), named, kinds[order], owners[order])[0]
        total += sign * _SAME_NEARBY * sparse.values_at(named, owners, kinds)
        total += sign * _TRADE_NEARBY * sparse.values_at(traded, owners, trades[kinds])
    return total.clip(0)


def _meant(mentions: pl.DataFrame, sense: ShopSense, size: int) -> np.ndarray:
    """For each mention, the chance that its name means this kind."""
    kinds, places, lengths, weak, usual, chance = (
        mentions[name].to_numpy() for name in ("number", "place", "length", "weak", "usual", "chance")
    )
    stocked = _looked_up(shipped.kinds()["kind"], sense.stocked, 0)
    # A shop's trade shows in how many kinds it has, more than in how many products.
    breadth = np.sqrt(stocked * stocked.clip(0, 1))
    breadth /= breadth.sum() + 1e-9
    trades = np.bincount(_trades(), breadth)
    at_home = _AT_HOME * trades.max().clip(0.1, 0.4)
    around = (trades[_trades()] - breadth + _RELATED * (_neighbours() @ breadth))[kinds]
    weights = np.where(weak, _WEAK_SENSE, 1 + usual) * _LONGER ** lengths.clip(None, 4) * chance
    weights *= np.where(mentions["implied"], _IMPLIED, 1)

    def senses(support: np.ndarray) -> np.ndarray:
        likely = weights * (0.01 + support + _SAME_NEARBY * breadth[kinds]) ** 2
        return np.asarray(likely / np.bincount(places, likely)[places])

    away, home = np.where(weak, np.c_[list(_WEAK)], np.where(lengths > 1, np.c_[list(_PHRASE)], np.c_[list(_WORD)]))

    # A shop of few kinds shows no trade to be foreign.
    away = np.where(weak, away, home - (home - away) * (1 - np.exp(-stocked.clip(0, 1).sum() / _FEW_KINDS)))

    def meant(support: np.ndarray) -> np.ndarray:
        return np.asarray(senses(support) * (home - (home - away) * np.exp(-((support / at_home) ** 1.5))))

    return np.asarray(chance * meant(around + _NEARBY * _nearby(mentions, meant(around), size)))


def _first_meant(mentions: pl.DataFrame, meant: np.ndarray) -> np.ndarray:
    """The chance that a mention is meant, and that none in a likelier place of its passage is."""
    places, passages = mentions["place"].to_numpy(), mentions["passage"].to_numpy()
    passed = np.log1p(-np.bincount(places, meant))
    before = (np.cumsum(passed) - passed)[places]
    return np.asarray(meant * np.exp(before - before[np.searchsorted(passages, passages)]))


def _head_chances(mentions: pl.DataFrame, sense: ShopSense, size: int) -> np.ndarray:
    """For each mention, the chance that it is what its passage is about."""
    meant, passages = _meant(mentions, sense, size), mentions["passage"].to_numpy()
    heading = np.where(mentions["field"] == "title", _looked_up(mentions["name"], sense.heading, 1), 1)
    late = (mentions["words_before"].to_numpy() - _USUAL_TITLE).clip(0) / _USUAL_TITLE
    claim = heading / (1 + late) * np.where(mentions["weak"], _WEAK_CLAIM, 1)
    # A weak or late name, or one that mostly describes, gives way to any other. Alone, it is still the head.
    which, whether = _first_meant(mentions, meant * claim), _first_meant(mentions, meant * heading**0.4)
    return np.asarray(which * (np.bincount(passages, whether) / (np.bincount(passages, which) + 1e-12))[passages])


def _usual_trust(mentions: pl.DataFrame) -> pl.Series:
    return mentions["field"].replace_strict(FIELDS, return_dtype=pl.Float64)


def _trust(mentions: pl.DataFrame, sense: ShopSense) -> np.ndarray:
    return _looked_up(mentions["source"], sense.trust, _usual_trust(mentions))


def _chances(mentions: pl.DataFrame, sense: ShopSense, size: int) -> np.ndarray:
    return np.asarray(_head_chances(mentions, sense, size) * _trust(mentions, sense))


def _beliefs(mentions: pl.DataFrame, chances: np.ndarray, size: int) -> Matrix:
    """Products x kinds. Each field is a witness, and what they leave open is the chance of a kind that we lack."""
    table = mentions.select("row", "field", "passage", "number", chance=chances).filter(chances > 1e-3)
    table = table.group_by("row", "field", "passage", "number", maintain_order=True).sum()
    odds = pl.col("chance") / (1 - pl.col("chance").sum().over("passage"))
    witness = pl.col("field").replace(["category", "parent"], "type")  # one filing, often written twice
    table = (
        table.with_columns(witness, odds=odds)
        .group_by("row", "field", "number", maintain_order=True)
        .agg(pl.max("odds"))
    )
    shape = size, len(_trades())
    support = sparse.matrix(table["row"], table["number"], np.log1p(table["odds"].to_numpy() / _COINCIDENCE), shape)
    return sparse.shares(sparse.with_values(support, _COINCIDENCE * np.expm1(support.data)), slack=1)


def recognise(mentions: pl.DataFrame, sense: ShopSense, size: int) -> Matrix:
    """Products x shipped kinds: the chance that the product is of that kind."""
    return _beliefs(mentions, _chances(mentions, sense, size), size)


def likeliest(belief: Matrix) -> tuple[Ints, np.ndarray]:
    """Each product's likeliest kind, or -1, and how sure that is. A rival with like relations counts for it."""
    best, rows = sparse.best_columns(belief), sparse.row_numbers(belief)
    alike = sparse.overlaps(_company(), _company(), best[rows], belief.indices)[0] / _ALIKE
    credit = np.where(best[rows] == belief.indices, 1, alike.clip(0, 1))
    return best, np.bincount(rows, belief.data * credit, len(best))


def _as_dict(table: pl.DataFrame) -> dict[str, float]:
    return dict(table.select(pl.first(), pl.last().cast(pl.Float64).round(3)).sort(pl.first()).iter_rows())


def _stocked(belief: Matrix) -> dict[str, float]:
    totals = pl.Series(np.bincount(belief.indices, belief.data**2, belief.shape[1]))
    return _as_dict(pl.DataFrame([shipped.kinds()["kind"], totals]).filter(pl.last() > 0.01))


def _relearnt(mentions: pl.DataFrame, sense: ShopSense, size: int) -> ShopSense:
    heads, usual = _head_chances(mentions, sense, size), _usual_trust(mentions)
    belief = _beliefs(mentions, heads * _trust(mentions, sense), size)
    in_title, rows, kinds = mentions["field"] == "title", sparse.ints(mentions["row"]), sparse.ints(mentions["number"])
    titled = _beliefs(mentions.filter(in_title), (heads * usual.to_numpy())[in_title], size)
    # Only a title that plainly names something speaks against a label. Any other speaks a little for a type.
    plain = np.bincount(rows, heads * (in_title & ~mentions["weak"]).to_numpy(), size)[rows] ** _PLAINLY
    votes = mentions.select(
        *("source", "field", "name", "place"),
        usual=usual,
        head=heads,
        believed=sparse.values_at(belief, rows, kinds),
        agreed=sparse.values_at(titled, rows, kinds),
        plain=plain,
    ).with_columns(pl.col("agreed").clip(_SILENCE * (1 - pl.col("plain")) * (pl.col("field") == "type")))
    votes = votes.with_columns(asked=pl.max_horizontal("agreed", "plain"))
    # Tags and descriptions say what a product is in some shops, and never in others.
    agreed, asked = ((pl.col(name) * pl.col("head")).sum().over("field") for name in ("agreed", "asked"))
    borne_out = (agreed + _PRIOR_PRODUCTS * pl.col("usual")) / (asked + _PRIOR_PRODUCTS)
    loose = pl.col("field").is_in(["tag", "description"])
    votes = votes.with_columns(usual=pl.when(loose).then(pl.min_horizontal("usual", borne_out**2)).otherwise("usual"))
    trust = (pl.sum("agreed") + _PRIOR_PRODUCTS * pl.first("usual")) / (pl.sum("asked") + _PRIOR_PRODUCTS)
    # A rare name behaves as its trade's do: in a gift shop, fruit is mostly a pattern.
    titles = votes.with_columns(trade=_trades()[kinds], share=1 / pl.len().over("place")).filter(in_title)
    heads_of_trade, names_of_trade = (pl.sum(name).over("trade") for name in ("believed", "share"))
    of_trade = (heads_of_trade / _USUALLY_HEAD + _PRIOR_PRODUCTS) / (names_of_trade + _PRIOR_PRODUCTS)
    titles = titles.with_columns(of_trade=of_trade.clip(0, 1))
    prior = _PRIOR_PRODUCTS * pl.max("of_trade")
    heading = (pl.sum("believed") / _USUALLY_HEAD + prior) / (pl.sum("share") + _PRIOR_PRODUCTS)
    return ShopSense(
        _stocked(belief),
        _as_dict(votes.filter(~in_title, heads > 0.02).group_by("source").agg(trust.clip(0, _MOST_TRUST))),
        _as_dict(titles.group_by("name").agg(heading).filter(pl.last() < 1)),
    )


def learn_sense(mentions: pl.DataFrame, size: int) -> ShopSense:
    """Starts from the names that have one sense, and then lets each reading of the catalog inform the next."""
    plain = mentions.select(0.9 * pl.col("chance") * ~pl.col("weak") / pl.len().over("place") ** 2).to_series()
    sense = ShopSense(
        _stocked(_beliefs(mentions, _first_meant(mentions, plain.to_numpy()) * _usual_trust(mentions).to_numpy(), size))
    )
    for _ in range(_ROUNDS):
        sense = _relearnt(mentions, sense, size)
    return sense
