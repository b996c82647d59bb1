"""The paper's three behaviour graphs, and its complement and substitute sets (section 3.1)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr.behaviour.counting import COMMON_SHARE, Counts, count_together, count_view_to_purchase
from eccr.blocks import in_blocks
from eccr.engines import Engine
from eccr.inputs.shop import LINKS, History
from eccr.sparse import (
    Flags,
    Floats,
    Ints,
    Matrix,
    best_entries,
    floats,
    ints,
    matrix,
    row_numbers,
    row_sums,
    values_at,
    where,
    with_values,
)

Measure = Literal["count", "weight", "recent"]
PairTest = Callable[[Ints, Ints], Flags]
_MEASURES = get_args(Measure)
_BLOCK_PAIRS = 300_000


class Cut(NamedTuple):
    measure: Measure
    limit: int  # pairs of each product
    tested: bool = False  # it takes only the pairs that are `usable`


def telling(counts: Floats, expected: Floats) -> Flags:
    """Whether a pair's count says anything: meeting a best seller once or twice does not."""
    return np.asarray(expected < counts * np.where(counts < 3, 0.03 * counts * counts, 1.5))


@dataclass(frozen=True)
class Graph:
    """A symmetric graph. Each measure has a value a pair, in the order of `counts.data`, and a total a product."""

    counts: Matrix
    weights: Floats
    recents: Floats
    totals: dict[str, Floats]
    age: Floats  # days from a product's first appearance to the history's end; 0 if it has none with a date
    idle: Floats  # the same from its last
    company: Floats  # the sum of a product's pair counts
    links: Matrix  # the pairs that came ready-made, which are significant as given
    groups: int  # orders or sessions; 0 where all pairs are links
    oversized: int

    def is_link(self, items: Ints, others: Ints) -> Flags:
        return values_at(self.links, items, others) > 0 if self.links.nnz else np.zeros(len(items), np.bool_)

    def expected(self, items: Ints, others: Ints) -> Floats:
        """Pair counts if products met by chance, in groups of the sizes that they were seen in."""
        expected = floats(self.company.take(items) * self.company.take(others) / self._meetings)
        if self.groups and self.links.nnz:
            expected[self.is_link(items, others)] = 0
        return expected

    @cached_property
    def recent_counts(self) -> Matrix:
        return with_values(self.counts, self.recents)

    @cached_property
    def _meetings(self) -> float:
        return max(float(self.company.sum()), 1)

    def lift(self, counts: Floats, items: Ints, others: Ints) -> Floats:
        """The textbook lift, which takes all groups to be of one size."""
        return floats(counts * self.groups / (self.totals["count"][items] * self.totals["count"][others] + 1e-9))

    def _by_chance(self, counts: Matrix, items: Ints) -> Floats:
        """The share of each pair's count that chance accounts for."""
        return self.expected(items, counts.indices) / counts.data if self.groups else np.zeros(counts.nnz, np.float32)

    def above_chance(self) -> Matrix:
        """The counts of pairs that met more often than chance would have them."""
        return with_values(self.counts, self.counts.data * (self._by_chance(self.counts, row_numbers(self.counts)) < 1))

    @cached_property
    def _scales(self) -> dict[str, Floats]:
        sales = self.totals["count"]
        slack = {name: 10 * totals.sum() / max(sales.sum(), 1) + 1e-9 for name, totals in self.totals.items()}
        scales = {name: floats((totals + slack[name]) ** -0.5) for name, totals in self.totals.items()}
        return scales | {"count": floats((sales + 1) ** 0.01)}  # only to break ties

    def _strengths(self, rows: slice, cuts: list[Cut], usable: PairTest | None = None) -> Iterator[Matrix]:
        counts = self.counts[rows]
        items = row_numbers(counts) + rows.start
        by_chance = self._by_chance(counts, items)
        # Meeting once is weak evidence, so every pair gives up nearly one meeting.
        credit = (1 - 0.6 * by_chance).clip(0) * (1 - 0.85 / counts.data.clip(1))
        kept = (credit > 0) & telling(counts.data, counts.data * by_chance)
        pairs, at = where(counts, kept), np.flatnonzero(kept)
        items, others, credit = items[at], pairs.indices, credit[at]
        passing = usable(items, others) if usable else True
        for measure, _, tested in cuts:
            values = {"count": self.counts.data, "weight": self.weights, "recent": self.recents}[measure]
            values = values[self.counts.indptr[rows.start] :][at] * credit
            values *= np.repeat(self._scales[measure][rows], np.diff(pairs.indptr)) * self._scales[measure].take(others)
            yield with_values(pairs, values * passing if tested else values)

    def strength(self, measure: Measure) -> Matrix:
        """Each pair's excess over chance: as a `count`, or as a cosine that is drawn toward 0 for rare products."""
        return next(self._strengths(slice(0, len(self.company)), [Cut(measure, len(self.company))]))

    def strongest(self, measure: Measure, limit: int) -> Matrix:
        return self.strongest_by([Cut(measure, limit)])[0]

    def strongest_by(self, cuts: list[Cut], usable: PairTest | None = None) -> list[Matrix]:
        """Each product's strongest pairs for each of the `cuts`, found without a second copy of the graph."""
        size = len(self.company)

        def block(rows: slice) -> list[Matrix]:
            return [*map(best_entries, self._strengths(rows, cuts, usable), (cut.limit for cut in cuts))]

        blocks = in_blocks(block, size, max(1, _BLOCK_PAIRS * size // max(self.counts.nnz, 1)))
        return [sp.vstack(parts, format="csr") for parts in zip(*blocks, strict=True)]


@dataclass(frozen=True)
class Graphs:
    co_purchase: Graph
    co_view: Graph
    view_purchase: Matrix  # viewed the row's product, bought the column's
    ubiquitous: Flags  # in most orders whatever else they hold, like a carrier bag

    @classmethod
    def none(cls, size: int) -> "Graphs":
        nothing = np.zeros(size, np.bool_)
        graph = _graph(None, LINKS.to_frame(), size, nothing)
        return cls(graph, graph, graph.counts, nothing)

    def without_weights(self) -> "Graphs":
        """Takes less room. Only `strength` and `strongest` need the co-purchases' weights."""
        return replace(self, co_purchase=replace(self.co_purchase, weights=floats([])))

    @cached_property
    def _bought(self) -> Matrix:
        return self.co_purchase.above_chance()

    def _compared(self, views: Matrix) -> Matrix:
        """The pairs of a view graph that show a choice between two products."""
        if not self.co_view.groups:
            return views
        # Whoever buys two things has usually viewed both, and one stray view must not cancel a strong pair.
        bought = values_at(self.co_purchase.counts, row_numbers(views), views.indices)
        return with_values(views, views.data * (views.data >= 2 + 4 * bought))

    @cached_property
    def complements(self) -> Matrix:
        """Co-purchases that are neither co-views nor view-to-purchase pairs, with their counts."""
        views = self._compared(self.co_view.above_chance()) + self._compared(self.view_purchase)
        return _without(self._bought, (views + views.T).tocsr())

    @property
    def substitutes_rule(self) -> str:
        if not self.co_view.counts.nnz:
            return "products of one kind with near titles, as there are no views"
        if not self.view_purchase.nnz:
            return "co-views that are not co-purchases, as no view led to a purchase"
        return "co-views that led to a purchase and are not co-purchases"

    @cached_property
    def substitutes(self) -> Matrix:
        """Co-views that are not co-purchases and, where that is known, ended in buying one of the two."""
        views = self._compared(self.co_view.above_chance())
        if self.view_purchase.nnz:
            chosen = (self.view_purchase + self.view_purchase.T).tocsr()
            views = with_values(views, views.data * (values_at(chosen, row_numbers(views), views.indices) > 0))
        return _without(views, self._bought)


def _without(pairs: Matrix, unwanted: Matrix) -> Matrix:
    return with_values(pairs, pairs.data * (values_at(unwanted, row_numbers(pairs), pairs.indices) == 0))


def _graph(counted: Counts | None, links: pl.DataFrame, size: int, dropped: Flags) -> Graph:
    """Counted pairs and ready-made links as one graph, without the `dropped` products."""
    totals = {name: np.zeros(size, np.float32) for name in _MEASURES}
    count = pl.col("count").fill_null(1).cast(pl.Float32)
    pairs = links.filter(pl.col("item") < pl.col("other")).select("item", "other", **dict.fromkeys(_MEASURES, count))
    given = matrix(pairs["item"], pairs["other"], ~(dropped[pairs["item"]] | dropped[pairs["other"]]), (size, size))
    for side in ("item", "other"):
        for name in _MEASURES:
            totals[name] += np.bincount(pairs[side], pairs[name], size)
    days = np.zeros((2, size), np.float32)
    if counted is not None:
        ago = counted.items.select(-(pl.col("first_day", "last_day") - pl.col("last_day").max()))
        days[:, counted.items["item"]] = ago.fill_null(0).to_numpy().T
        for name in _MEASURES:
            totals[name][counted.items["item"]] += counted.items[name].to_numpy()
        met = counted.pairs.cast(pairs.schema)
        pairs = pl.concat([met, pairs]).group_by("item", "other").sum() if len(pairs) else met
    items, others = ints(pairs["item"]), ints(pairs["other"])
    kept = ~(dropped[items] | dropped[others])
    # Each entry holds its pair's row number, so that one layout serves all three measures.
    half = sp.coo_array((np.arange(1, len(pairs) + 1, dtype=np.int32) * kept, (items, others)), shape=(size, size))
    half.has_canonical_format = True  # spares a sort: no pair comes twice, and transposing puts the columns in order
    lower = half.tocsr().T.tocsr()
    del items, others, half
    layout = (lower + lower.T).tocsr()
    del lower
    layout.data -= 1
    counts: Matrix = sp.csr_array(
        (floats(pairs["count"])[layout.data], layout.indices, layout.indptr), shape=layout.shape
    )
    weights = pairs["weight"].to_numpy()[layout.data]
    recents = weights if pairs["recent"].equals(pairs["weight"]) else pairs["recent"].to_numpy()[layout.data]
    groups, oversized = (counted.groups, counted.oversized) if counted else (0, 0)
    return Graph(
        counts,
        weights,
        recents,
        totals,
        days[0],
        days[1],
        row_sums(counts),
        (given + given.T).tocsr(),
        groups,
        oversized,
    )


def _ubiquitous(counted: Counts | None, size: int) -> Flags:
    """Products in a third of all orders that are hardly ever bought alone and follow no product in particular."""
    flags = np.zeros(size, np.bool_)
    if counted is None or counted.groups < 30:
        return flags
    common = (pl.col("count") > COMMON_SHARE * counted.groups) & (pl.col("alone") < 0.05 * pl.col("count"))
    sales = counted.items.select(partner="item", sales="count")
    for item, count in counted.items.filter(common).select("item", "count").iter_rows():
        share = count / counted.groups
        met = counted.beside_common.filter(item=item).drop("item")
        met = sales.filter(pl.col("partner") != item).join(met, on="partner", how="left").fill_null(0)
        # The share of the product's presence that knowing the rest of the order explains, beyond sampling noise.
        spread = ((met["count"] / met["sales"] - share) ** 2 * met["sales"]).sum() - len(met) * share * (1 - share)
        flags[item] = spread <= 0.15 * share * (1 - share) * met["sales"].sum() + 1e-9
    # Two products that are only ever sold together are a kit, not packaging.
    flags &= len(counted.items) - flags.sum() >= 3
    return flags


def build_graphs(history: History, engine: Engine, largest: int, fees: Flags, real: Flags) -> Graphs:
    """`fees` such as postage link to nothing, and nor do ubiquitous products, unless they are known to be `real`."""
    size = len(fees)
    bought = count_together(engine, history.purchases, "basket", largest) if history.purchases else None
    viewed = count_together(engine, history.views, "session", largest) if history.views else None
    ubiquitous = _ubiquitous(bought, size) & ~fees & ~real

    def links(relation: str) -> pl.DataFrame:
        return history.links.filter(pl.col("relation") == relation)

    chosen = links("view_purchase").select("item", "other", pl.col("count").fill_null(1))
    if history.views and history.purchases:
        counted = count_view_to_purchase(engine, history.views, history.purchases, largest)
        chosen = pl.concat([chosen, counted.cast(chosen.schema)])
    return Graphs(
        co_purchase=_graph(bought, links("co_purchase"), size, fees | ubiquitous),
        co_view=_graph(viewed, links("co_view"), size, fees),
        view_purchase=matrix(chosen["item"], chosen["other"], chosen["count"], (size, size)),
        ubiquitous=ubiquitous,
    )
