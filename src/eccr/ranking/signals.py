"""What one history says of each product. It is saved with the ranker, and serves new products too."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from eccr import sparse
from eccr.behaviour.graphs import Cut, Graphs
from eccr.catalog.matches import sharing_lift
from eccr.catalog.profiles import Profiles
from eccr.catalog.terms import postings
from eccr.catalog.words import rarity
from eccr.memory import give_back_memory
from eccr.ranking.factors import Factors, factorise
from eccr.ranking.kind_rates import KindRates
from eccr.sparse import Flags, Floats, Matrix, best_entries, best_products, shares, transpose

# How many entries each product keeps. They bound time and memory, and more of them gained nothing.
_BOUGHT, _STEPS, _LOOKALIKES, _POSTINGS = 100, 40, 25, 80
_SOLD_OUT = 0.01  # the appeal that is left to a product that may come back


@dataclass(frozen=True)
class OwnSales:
    """Ways from a product by its own sales. A new product has none, so these are not saved."""

    bought: Matrix  # its strongest co-purchases that could be recommended
    often: Matrix  # its most frequent ones
    lately: Matrix
    peers: Matrix  # products that are bought with the same things
    viewed: Matrix

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(*(sparse.empty(size, size) for _ in fields(cls)))


class Settled(NamedTuple):
    """The costly signals that a few more orders hardly move, and so an update keeps."""

    factors: Factors
    lookalikes: "Matrix | None"  # None where the catalog changed


@dataclass(frozen=True)
class Signals:
    own: OwnSales
    onward: Matrix  # the first of `bought`, as unit rows
    onward_often: Matrix
    company: Matrix  # its strongest co-purchases of any kind
    lookalikes: Matrix  # the sold products with the nearest titles
    terms: Matrix  # products x the terms of their titles
    term_weights: Floats  # how much co-purchases keep to each term
    anchor_factors: Floats
    other_factors: Floats
    kind_counts: Matrix
    type_counts: Matrix
    standing: dict[str, Floats]  # how each product sells

    @cached_property
    def kind_rates(self) -> KindRates:
        return KindRates.of(self.kind_counts)

    @cached_property
    def type_rates(self) -> KindRates:
        return KindRates.of(self.type_counts)

    @cached_property
    def resembling(self) -> Matrix:
        """The products for which each sold one is a lookalike."""
        return best_entries(transpose(self.lookalikes), _LOOKALIKES)

    @cached_property
    def borrowed_factors(self) -> Floats:
        return sparse.floats(self.lookalikes @ self.other_factors)

    @cached_property
    def words(self) -> Matrix:
        return self.weighted(self.terms)

    @cached_property
    def word_holders(self) -> Matrix:
        appeal = self.standing["appeal"]
        return postings(sparse.scale_rows(self.words, (appeal > 0) * (1 + appeal) ** 0.1), _POSTINGS)

    def weighted(self, terms: Matrix) -> Matrix:
        weighted = sparse.scale_columns(terms, self.term_weights)
        return sparse.scale_rows(weighted, 1 / np.sqrt(sparse.row_sums(weighted.power(2)) + 2))


def _sharpened(similarities: Matrix) -> Matrix:
    """Shares in which the nearest few decide, and which add up to little where none is near."""
    return shares(sparse.with_values(similarities, similarities.data**3), slack=0.05)


def sold_lookalikes(near: Matrix, company: Matrix) -> Matrix:
    return _sharpened(best_entries(sparse.scale_columns(near, np.diff(company.indptr) > 0), _LOOKALIKES))


def _standing(graphs: Graphs, closest: Floats, lookalikes: Matrix, on_offer: np.ndarray) -> dict[str, Floats]:
    totals = graphs.co_purchase.totals
    trend = totals["recent"] / (totals["weight"] + 1)
    standing = {
        "appeal": (1 + totals["weight"]) * on_offer,
        "sales": totals["count"],
        "sales_nearby": lookalikes @ np.log1p(totals["count"]),
        "recent_share": totals["recent"] / (totals["recent"].sum() + 1e-9),
        "trend": trend / (trend.mean() + 1e-9),
        "company": graphs.co_purchase.company / (totals["count"] + 1),
        "closest": closest,
        "age": graphs.co_purchase.age,
        "idle": graphs.co_purchase.idle,
        "views": graphs.co_view.totals["count"],
    }
    return {name: sparse.floats(values) for name, values in standing.items()}


def build_signals(
    profiles: Profiles, graphs: Graphs, terms: Matrix, near: Matrix, available: Flags, seed: int,
    settled: Settled | None = None,
) -> Signals:  # fmt: skip
    """`terms` and `near` have each product's title terms and stand-ins."""
    purchases = graphs.co_purchase
    cuts = [Cut("weight", 2 * _STEPS), Cut("weight", _BOUGHT, tested=True), Cut("count", _BOUGHT, tested=True)]
    cuts += [Cut("recent", _STEPS, tested=True)] * (purchases.recents is not purchases.weights)
    strongest, bought, often, *dated = purchases.strongest_by(cuts, profiles.recommendable)
    give_back_memory()
    anchor_factors, other_factors = settled.factors if settled else factorise(strongest, seed)
    closest, unit = sparse.row_sums(best_entries(strongest, 1)), sparse.unit_rows(strongest)
    company, holders = best_entries(unit, _STEPS), postings(unit, _STEPS)
    del strongest, unit
    peers = _sharpened(best_products(company, holders, _LOOKALIKES, skip_self=True))
    del holders
    give_back_memory()
    lookalikes = settled.lookalikes if settled and settled.lookalikes is not None else sold_lookalikes(near, company)
    give_back_memory()
    pairs = best_entries(bought, _STEPS)
    lately, paired = dated[0] if dated else pairs, sparse.with_values(pairs, np.ones(pairs.nnz, np.float32))
    seen, expected = sharing_lift(terms, paired)
    return Signals(
        own=OwnSales(bought, often, lately, peers, shares(graphs.co_view.strongest("weight", _LOOKALIKES))),
        onward=sparse.unit_rows(pairs),
        onward_often=sparse.unit_rows(best_entries(often, _STEPS)),
        company=company,
        lookalikes=lookalikes,
        terms=terms,
        # Without co-purchases to judge by, a rare term is taken to matter more.
        term_weights=sparse.floats(np.log((seen + np.sqrt(rarity(terms))) / (expected + 1)).clip(0)),
        anchor_factors=anchor_factors,
        other_factors=other_factors,
        kind_counts=KindRates.between(profiles.kinds, paired).counts,
        type_counts=KindRates.between(profiles.types, paired).counts,
        standing=_standing(graphs, closest, lookalikes, np.where(available, 1, _SOLD_OUT) * profiles.offered),
    )


def to_arrays(signals: Signals) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {f"standing.{name}": values for name, values in signals.standing.items()}
    for name in (field.name for field in fields(signals)):
        if isinstance(value := getattr(signals, name), np.ndarray):
            arrays[name] = value
        elif sp.issparse(value):
            arrays |= {
                f"{name}.{part}": np.asarray(getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
            }
    return arrays


def from_arrays(arrays: dict[str, np.ndarray]) -> Signals:
    standing = {name.partition(".")[2]: values for name, values in arrays.items() if name.startswith("standing.")}

    def restored(name: str) -> object:
        if name in arrays:
            return arrays[name]
        data, indices, starts, shape = (arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr", "shape"))
        return sp.csr_array((data, indices, starts), shape=tuple(shape))

    saved = {field.name: restored(field.name) for field in fields(Signals) if field.name not in ("own", "standing")}
    return Signals(OwnSales.none(len(standing["sales"])), standing=standing, **saved)  # type: ignore[arg-type]
