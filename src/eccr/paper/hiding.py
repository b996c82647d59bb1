"""A study that cannot see some pairs, so that nothing built from it has met them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graph, Graphs
from eccr.inputs.shop import History
from eccr.paper.study import Study
from eccr.sparse import Flags, Matrix


def as_matrix(pairs: pl.DataFrame, size: int) -> Matrix:
    """Which `item` and `other` the table holds, either way round."""
    half = sparse.matrix(pairs["item"], pairs["other"], 1, (size, size))
    return (half + half.T).tocsr()


def as_pairs(of: Matrix) -> pl.DataFrame:
    return sparse.to_table(of).select(item="row", other="column").sort("item", "other")


def among(pairs: pl.DataFrame, of: Matrix) -> Flags:
    return sparse.values_at(of, sparse.ints(pairs["item"]), sparse.ints(pairs["other"])).astype(np.bool_)


def _shown(of: Matrix, hidden: Matrix) -> Flags:
    return ~sparse.values_at(hidden, sparse.row_numbers(of), of.indices).astype(np.bool_)


def cut(of: Matrix, hidden: Matrix) -> Matrix:
    return sparse.with_values(of, of.data * _shown(of, hidden))


@dataclass
class _Blind(Study):
    """An order cannot lose one pair and keep its others, so pairs are taken out of every count instead."""

    hidden: Matrix = field(kw_only=True)

    def _cut_graph(self, graph: Graph) -> Graph:
        shown, counts = _shown(graph.counts, self.hidden), cut(graph.counts, self.hidden)
        weights, recents = graph.weights[shown], graph.recents[shown]
        return replace(graph, counts=counts, weights=weights, recents=recents, company=sparse.row_sums(counts))

    def with_history(self, history: History) -> Study:
        return without(self, self.hidden, history)

    def count(self, history: History) -> Graphs:
        graphs = super().count(history)
        return replace(
            graphs,
            co_purchase=self._cut_graph(graphs.co_purchase),
            co_view=self._cut_graph(graphs.co_view),
            view_purchase=cut(graphs.view_purchase, self.hidden),
        )

    @cached_property
    def substitutes(self) -> Matrix:
        return cut(super().substitutes, self.hidden)


def without(study: Study, hidden: Matrix, history: History | None = None) -> Study:
    """The same shop, or the same with another `history`, in whose graphs no `hidden` pair appears in any relation.

    Its order lines are unchanged, so read behaviour only through its `graphs` and `count`.
    """
    history = history or study.shop.history
    history = replace(history, links=history.links.filter(~among(history.links, hidden)))
    shop = replace(study.shop, history=history)
    return _Blind(shop, study.config, study.knowledge, study.counter, hidden=hidden)
