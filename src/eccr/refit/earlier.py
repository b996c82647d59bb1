"""What a refit takes over from the last version, so that it does only what changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.catalog.profiler import Profiler
from eccr.catalog.relations import stated_relations
from eccr.config import Config
from eccr.inputs.shop import Catalog, Shop
from eccr.knowledge.tables import Knowledge
from eccr.lists.saved import Saved
from eccr.lists.scoring import Scorer
from eccr.lists.stages import Understood
from eccr.lists.steadiness import jumped
from eccr.ranking.signals import Settled
from eccr.release import release
from eccr.sparse import Flags, Ints, Matrix
from eccr.store.shops import stored_data, stored_knowledge
from eccr.store.versions import Draft, Version

_MOST_DRIFT = 0.1  # the share of a shop that may change, over all updates, before everything is learnt again
_MOST_JUMPS = 0.002  # pairs for each product
_FOOTING = "footing"
_UNREAD = ("price", "available", "url", "image")  # no profile depends on these


def write_footing(draft: Draft, scorer: Scorer, drift: float) -> None:
    """What the next fit must know, and finds in no other table."""
    assert scorer.graphs is not None
    ignoring = [] if scorer.ignored is None else np.unique(sparse.row_numbers(scorer.ignored)).tolist()
    ubiquitous = np.flatnonzero(scorer.graphs.ubiquitous).tolist()
    draft.write_json(_FOOTING, {"release": release(), "drift": drift, "ubiquitous": ubiquitous, "ignoring": ignoring})


def _read_parts(catalog: Catalog) -> list[pl.DataFrame]:
    tables = [catalog.products, catalog.variants, catalog.attributes, catalog.withheld_variants.to_frame()]
    return [*(table.drop(_UNREAD, strict=False) for table in tables), pl.DataFrame({"name": catalog.displayed})]


def _same(tables: list[pl.DataFrame], others: list[pl.DataFrame]) -> bool:
    return all(map(pl.DataFrame.equals, tables, others))


def read_if_alike(version: Version | None, knowledge: Knowledge, config: Config) -> Saved | None:
    """None where other code, settings or supplied knowledge made the version."""
    if version is None or not version.has(_FOOTING) or version.json(_FOOTING)["release"] != release():
        return None
    then, now = (replace(of, corrections=Knowledge().corrections) for of in (stored_knowledge(version), knowledge))
    alike = version.json("about")["config"] == config.model_dump(mode="json")
    if not alike or not _same([*then.tables().values()], [*now.tables().values()]):
        return None
    saved = Saved(version)
    _ = saved.reading, saved.bought  # read now, which is while the history is counted
    return saved


@dataclass(frozen=True)
class Earlier:
    """The last version, beside the `shop`, `knowledge` and `graphs` of now."""

    saved: Saved
    footing: dict[str, Any]
    shop: Shop
    knowledge: Knowledge
    graphs: Graphs

    @classmethod
    def usable(cls, saved: Saved, shop: Shop, knowledge: Knowledge, graphs: Graphs) -> Self | None:
        """None where the shop has changed too much."""
        earlier = cls(saved, saved.version.json(_FOOTING), shop, knowledge, graphs)
        return earlier if earlier.drift <= _MOST_DRIFT and not earlier.surprised else None

    @cached_property
    def then(self) -> Shop:
        return stored_data(self.saved.version)

    @cached_property
    def known_then(self) -> Knowledge:
        return stored_knowledge(self.saved.version)

    @property
    def size(self) -> int:
        return len(self.shop.catalog.products)

    @cached_property
    def numbers(self) -> Ints:
        """Each earlier product's number now, or -1."""
        now = pl.int_range(self.size, eager=True)
        ids = self.shop.catalog.products["item_id"]
        return sparse.ints(self.then.catalog.products["item_id"].replace_strict(ids, now, default=-1))

    def moved(self, values: np.ndarray) -> np.ndarray:
        """A row for each product of now, from a row for each earlier one. A new product's is zero."""
        rows, stay = np.zeros((self.size, *values.shape[1:]), values.dtype), self.numbers >= 0
        rows[self.numbers[stay]] = values[stay]
        return rows

    @cached_property
    def retitled(self) -> Flags:
        """The products that are new, or have another title."""
        then, now = (shop.catalog.products["title"].hash().to_numpy() for shop in (self.then, self.shop))
        return np.asarray(self.moved(then) != now)

    @cached_property
    def _bought(self) -> tuple[Matrix, Matrix]:
        """Each pair's count now and then, with each pair once."""
        then = self.saved.bought
        if not np.array_equal(self.numbers, np.arange(self.size)):
            ends = self.numbers[sparse.row_numbers(then)], self.numbers[then.indices]
            stay = (ends[0] >= 0) & (ends[1] >= 0)
            then = sparse.matrix(ends[0][stay], ends[1][stay], then.data[stay], (self.size, self.size))
        return sparse.upper(self.graphs.co_purchase.counts), then

    @cached_property
    def bought_since(self) -> Matrix:
        return self._bought[0] - self._bought[1]

    @property
    def surprised(self) -> bool:
        """Whether so many pairs have suddenly taken off that the ranker would learn from them."""
        return jumped(*self._bought).nnz > _MOST_JUMPS * self.size

    @cached_property
    def drift(self) -> float:
        """How much has changed since everything was last learnt: of the pairs, of what sells lately or of the range."""
        purchases, standing = self.graphs.co_purchase, self.saved.reading[3].standing
        pairs = 2 * np.abs(self.bought_since.data).sum() / max(purchases.company.sum(), 1)
        recent = purchases.totals["recent"] / (purchases.totals["recent"].sum() + 1e-9)
        lately = np.abs(recent - self.moved(standing["recent_share"])).sum() / 2
        views, viewed = self.graphs.co_view.totals["count"], self.moved(standing["views"])
        products = (self.retitled.sum() + (self.numbers < 0).sum()) / self.size
        return float(
            self.footing["drift"] + max(pairs, lately, np.abs(views - viewed).sum() / max(views.sum(), 1), products)
        )

    @property
    def settled(self) -> Settled:
        signals = self.saved.reading[3]
        factors = self.moved(signals.anchor_factors), self.moved(signals.other_factors)
        return Settled(factors, signals.lookalikes if self.understood else None)

    def _reads_alike(self, corrected: pl.Expr) -> bool:
        """Whether the catalog is the same as then, and so are the `corrected` rows of the merchant's log."""
        then, now = (
            [*_read_parts(shop.catalog), shop.compatible, knowledge.corrections.filter(corrected)]
            for shop, knowledge in ((self.then, self.known_then), (self.shop, self.knowledge))
        )
        return _same(then, now)

    def profiler(self) -> Profiler | None:
        """The saved one, if the catalog's words and the models that the merchant named are the same."""
        return self.saved.reading[1] if self._reads_alike(pl.col("action") == "fits") else None

    @cached_property
    def understood(self) -> Understood | None:
        """The saved profiles with today's sales and relations, if all that they were read from is the same."""
        if not self._reads_alike(~pl.col("action").is_in(["relate", "unrelate"])):
            return None
        if self.footing["ubiquitous"] != np.flatnonzero(self.graphs.ubiquitous).tolist():
            return None
        profiles, profiler, titles, _ = self.saved.reading
        sales = pl.Series(self.graphs.co_purchase.totals["count"]).cast(pl.Int32)
        relations = stated_relations(profiles.relations.names["kind"], self.knowledge)
        profiles = replace(profiles, products=profiles.products.with_columns(sales=sales), stated_relations=relations)
        return Understood(profiles, profiler, titles, sparse.empty(self.size, self.size), self.saved.wording)
