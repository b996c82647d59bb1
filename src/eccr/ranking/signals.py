"""The ways from an anchor to its candidates, and what else the ranker knows of one history."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.catalog.matches import sharing_lift
from eccr.catalog.profiles import Profiles
from eccr.catalog.words import rarity
from eccr.ranking.factors import Factors, factorise
from eccr.ranking.kind_links import GroupRates, KindLinks, group_rates, kind_links
from eccr.ranking.neighbours import postings
from eccr.ranking.shelves import shelves
from eccr.ranking.titles import Titles
from eccr.sparse import Floats, Matrix, best_entries, best_products, shares, transpose


class Walk(NamedTuple):
    """A signal of the form first @ second: anchors x anything, then anything x products."""

    weight: float  # in the choice of candidates, and in the ranking of a shop too small to learn from
    first: Matrix
    second: Matrix


@dataclass(frozen=True)
class Signals:
    profiles: Profiles
    graphs: Graphs
    titles: Titles
    walks: dict[str, Walk]
    bought: Matrix  # each product's strongest co-purchases that could be recommended
    lookalikes: Matrix  # the sold products with the nearest titles
    affinity: Matrix  # title terms, weighted by how much co-purchases keep to them
    recent: Matrix  # each pair's orders, the later the weightier
    standing: dict[str, Floats]  # how each product sells
    factors: Factors
    borrowed_factors: Factors
    kind_links: KindLinks
    type_rates: GroupRates


def _sharpened(similarities: Matrix) -> Matrix:
    return shares(sparse.with_values(similarities, similarities.data**3), slack=0.05)


def _affinity(terms: Matrix, pairs: Matrix) -> Matrix:
    seen, expected = sharing_lift(terms, pairs)
    # Without co-purchases to judge by, a rare term is taken to matter more.
    weights = np.log((seen + np.sqrt(rarity(terms))) / (expected + 1)).clip(0)
    weighted = sparse.scale_columns(terms, weights)
    return sparse.scale_rows(weighted, 1 / np.sqrt(sparse.row_sums(weighted.power(2)) + 2))


def _adjacent(size: int, reach: int = 8) -> Matrix:
    """Products with neighbouring ids. Shops number a range, or a season's arrivals, together."""
    steps = np.r_[-reach:0, 1 : reach + 1]
    weights = sparse.floats(np.abs(steps) ** -0.5)[:, None].repeat(size, 1)
    return sp.dia_array((weights, steps), shape=(size, size)).tocsr()


def _standing(graphs: Graphs, strongest: Matrix, lookalikes: Matrix) -> dict[str, Floats]:
    totals = graphs.co_purchase.totals
    trend = totals["recent"] / (totals["weight"] + 1)
    standing = {
        "sales": totals["count"],
        "sales_nearby": lookalikes @ np.log1p(totals["count"]),
        "recent_share": totals["recent"] / (totals["recent"].sum() + 1e-9),
        "trend": trend / (trend.mean() + 1e-9),
        "company": graphs.co_purchase.company / (totals["count"] + 1),
        "closest": sparse.row_sums(best_entries(strongest, 1)),
        "age": graphs.co_purchase.age,
        "idle": graphs.co_purchase.idle,
        "views": graphs.co_view.totals["count"],
    }
    return {name: sparse.floats(values) for name, values in standing.items()}


def build_signals(
    profiles: Profiles, graphs: Graphs, titles: Titles, available: sparse.Flags, vouched: pl.DataFrame, seed: int
) -> Signals:
    size, owners, purchases = len(profiles.kinds), profiles.fits.owners, graphs.co_purchase
    identity = sp.eye_array(size, dtype=np.float32, format="csr")
    all_bought = purchases.strongest("weight", 80)
    factors = factorise(all_bought, seed)
    bought, often = (purchases.strongest(measure, 100, profiles.recommendable) for measure in ("weight", "count"))
    dated = purchases.recents is not purchases.weights
    recent = purchases.strongest("recent", 50, profiles.recommendable) if dated else best_entries(bought, 50)
    pairs = best_entries(bought, 40)
    onward, outward = sparse.unit_rows(pairs), shares(best_entries(pairs, 25))
    pairs = pairs.sign()

    profile = sparse.unit_rows(all_bought)
    peers = _sharpened(best_products(best_entries(profile, 40), postings(profile, 40), 25, skip_self=True))
    sold = np.diff(all_bought.indptr) > 0
    lookalikes = _sharpened(best_entries(sparse.scale_columns(titles.nearest, sold), 25))
    alike = best_entries(transpose(lookalikes), 30)
    viewed = shares(graphs.co_view.strongest("weight", 20))
    borrowed = shares(best_products(lookalikes, onward, 30))
    around = shares(best_products(best_entries(lookalikes, 12), best_entries(profile, 40), 30))
    affinity = _affinity(titles.terms, pairs)
    links = kind_links(profiles, pairs)

    appeal = (1 + purchases.totals["weight"]) * np.where(available, 1, 0.01) * profiles.offered
    fits = profiles.fits

    def of_owners(first: Matrix) -> Matrix:
        return first if len(owners) == size else first[owners]

    def shelved(weight: float, facts: Matrix) -> Walk:
        return Walk(weight, *shelves(facts, profiles.kinds[owners], sparse.floats(appeal), links.wanted))

    endorsed = sparse.matrix(vouched["item"], vouched["other"], 0.2, (size, size))
    steps = {
        "bought": (2.0, identity, bought + endorsed if endorsed.nnz else bought),
        "bought_lately": (1.0, identity, recent),
        "bought_with_bought": (1.5, shares(best_entries(all_bought, 30)), onward),
        "bought_with_peers": (1.5, peers, onward),
        "peers_of_bought": (0.7, outward, peers),
        "bought_with_lookalikes": (1.5, lookalikes, onward),
        "looks_like_bought": (1.0, outward, alike),
        "looks_like_borrowed": (0.7, borrowed, alike),
        "bought_around_lookalikes": (0.7, around, onward),
        "bought_often": (3.0, identity, often),
        "often_with_peers": (
            1.5,
            best_entries(peers + lookalikes + viewed, 25),
            sparse.unit_rows(best_entries(often, 40)),
        ),
        "shared_words": (1.0, affinity, postings(sparse.scale_rows(affinity, (appeal > 0) * (1 + appeal) ** 0.1), 80)),
        "next_in_catalog": (0.5 * bool(bought.nnz), identity, _adjacent(size)),
    }
    walks = {name: Walk(weight, of_owners(first), second) for name, (weight, first, second) in steps.items()}
    walks["fitting_shelf"] = shelved(1.0, fits.families)
    walks["matching_shelf"] = shelved(0.5, of_owners(best_entries(profiles.matches.held, 3)))
    walks["any_shelf"] = shelved(0.4, sparse.matrix(np.arange(len(owners)), np.zeros(len(owners)), 1, (len(owners), 1)))
    return Signals(
        profiles=profiles,
        graphs=graphs,
        titles=titles,
        walks=walks,
        bought=bought,
        lookalikes=lookalikes,
        affinity=affinity,
        recent=sparse.with_values(purchases.counts, purchases.recents),
        standing=_standing(graphs, all_bought, lookalikes),
        factors=factors,
        borrowed_factors=factors.borrowed(lookalikes),
        kind_links=links,
        type_rates=group_rates(profiles.types, pairs),
    )
