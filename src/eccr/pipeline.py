"""The one path from a shop's clean data to its lists. `fit` runs it on everything, and `evaluate` on a part."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import NamedTuple

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graphs, build_graphs
from eccr.behaviour.holdout import Holdout, hold_out
from eccr.catalog.fees import find_fees
from eccr.catalog.profiles import Profiles
from eccr.catalog.understanding import Understanding, understand
from eccr.catalog.words import tokenise
from eccr.config import Config
from eccr.engines import Engine, workspace
from eccr.inputs.shop import History, Shop
from eccr.lists.building import build_lists
from eccr.progress import stage
from eccr.ranking.ranker import Ranker, make_lesson, set_questions, train_ranker
from eccr.ranking.signals import Signals, build_signals
from eccr.ranking.titles import Titles, index_titles
from eccr.sparse import Flags, Matrix
from eccr.store.shops import stored_shop
from eccr.store.versions import Version

# What people said of pairs on the review page.
LABELS = pl.Schema({"item": pl.Int32(), "other": pl.Int32(), "good": pl.Boolean()})
_ENOUGH_PAIRS, _MOST_LESSONS = 5000, 8
_HELD_IN_MEMORY = 100_000  # products


class Ranked(NamedTuple):
    # The everyday lists, and those of pairs that the history does not show. A large shop's lie on the disk.
    scans: list[pl.LazyFrame]
    kind_sources: Matrix


@dataclass
class Pipeline:
    """Each step runs when it is first asked for, and sees only this `shop`."""

    shop: Shop
    config: Config
    engine: Engine
    scratch: Path
    labels: pl.DataFrame = field(default_factory=LABELS.to_frame)

    @property
    def size(self) -> int:
        return len(self.shop.catalog.products)

    def with_history(self, history: History) -> "Pipeline":
        """It starts afresh, and without people's labels, which may name pairs that this history lacks."""
        return Pipeline(replace(self.shop, history=history), self.config, self.engine, self.scratch)

    @cached_property
    def tokens(self) -> pl.DataFrame:
        return tokenise(self.shop.catalog.products["title"])

    @cached_property
    def fees(self) -> Flags:
        return find_fees(self.shop.catalog.products, self.tokens, self.config.kinds)

    @property
    def largest_order(self) -> int:
        """An order for a quarter of the catalog is wholesale, however small the catalog."""
        return min(self.config.behaviour.largest_order, max(30, self.size // 4))

    def count(self, history: History) -> Graphs:
        real = self.shop.catalog.products["item_id"].is_in(self.config.kinds.real_products).to_numpy()
        return build_graphs(history, self.engine, self.largest_order, self.fees, real)

    def split(self, seed: int, *, by_time: bool = True) -> Holdout:
        folder = Path(mkdtemp(dir=self.scratch)) / "split"
        return hold_out(self.shop.history, self.size, self.engine, folder, seed, by_time=by_time)

    @cached_property
    def graphs(self) -> Graphs:
        with stage("Counting what goes together"):
            return self.count(self.shop.history)

    @cached_property
    def understanding(self) -> Understanding:
        purchases, not_products = self.graphs.co_purchase, self.fees | self.graphs.ubiquitous
        with stage("Understanding products"):
            bought = purchases.strongest("weight", 150)
            return understand(self.shop, self.tokens, bought, purchases.totals["count"], not_products, self.config)

    @property
    def profiles(self) -> Profiles:
        return self.understanding.profiles

    @cached_property
    def titles(self) -> Titles:
        profiles = self.profiles
        with stage("Comparing titles"):
            return index_titles(self.tokens, profiles, self.understanding.traits)

    @cached_property
    def substitutes(self) -> Matrix:
        """The paper's substitute set or, in a shop without views, the nearest titles of the same kind."""
        if self.graphs.co_view.counts.nnz:
            pairs, kinds = self.graphs.substitutes, self.profiles.kinds
            items, others = sparse.row_numbers(pairs), pairs.indices
            # A raw session also holds a phone and a case that nobody bought.
            rivals = self.profiles.same_kind(items, others) | (kinds[items] < 0) | (kinds[others] < 0)
            return sparse.with_values(pairs, pairs.data * rivals) if self.graphs.co_view.groups else pairs
        near = self.titles.nearest
        near = sparse.with_values(near, near.data * self.profiles.same_kind(sparse.row_numbers(near), near.indices))
        near = sparse.best_entries(near, 10)
        return near.maximum(near.T).tocsr()

    def signals(self, graphs: Graphs) -> Signals:
        available = self.shop.catalog.products["available"].to_numpy()
        vouched = pl.concat([self.shop.compatible.filter("compatible"), self.labels.filter("good")], how="diagonal")
        return build_signals(self.profiles, graphs, self.titles, available, vouched, self.config.seed)

    @contextmanager
    def _graphs_on_disk(self) -> Iterator[None]:
        """Learning builds graphs of its own, and in a large shop the two sets would make the peak of memory."""
        if self.size <= _HELD_IN_MEMORY:
            yield
            return
        with TemporaryFile(dir=self.scratch) as file:
            pickle.dump(self.graphs, file, pickle.HIGHEST_PROTOCOL)
            del self.graphs
            yield
            file.seek(0)
            self.graphs = pickle.load(file)

    @cached_property
    def ranker(self) -> Ranker:
        """Learnt by hiding a slice of the history. A small shop hides several, to have enough to learn from."""
        if not self.graphs.co_purchase.counts.nnz:
            return Ranker()
        self.titles  # noqa: B018
        with stage("Learning to rank"), self._graphs_on_disk():
            lessons, seed = [], self.config.seed
            for turn in range(_MOST_LESSONS):
                parts = self.split(seed + turn + 1, by_time=not turn)
                questions = set_questions(self.count(parts.hidden).co_purchase, self.profiles, seed)
                lessons.append(make_lesson(self.signals(self.count(parts.visible)), questions, seed))
                enough = sum(np.count_nonzero(lesson.right) for lesson in lessons) >= _ENOUGH_PAIRS
                # One draw of links makes a few products new, and the ranker would learn those by heart.
                if enough and (turn or not questions.from_links):
                    break
            return train_ranker(lessons, seed)

    @cached_property
    def ranked(self) -> Ranked:
        ranker, titles = self.ranker, self.shop.catalog.products["title"]
        with stage("Finding candidates"):
            signals = self.signals(self.graphs)
        batches = build_lists(signals, ranker, titles, self.labels, self.config.lists)
        parts = [[self._aside(rows) for rows in batch] for batch in batches]
        return Ranked([pl.concat(scans) for scans in zip(*parts, strict=True)], signals.kind_links.sources)

    def _aside(self, rows: pl.DataFrame) -> pl.LazyFrame:
        if self.size <= _HELD_IN_MEMORY:
            return rows.lazy()
        path = Path(mkdtemp(dir=self.scratch)) / "lists.arrow"
        rows.write_ipc(path, compression="lz4")
        return pl.scan_ipc(path, glob=False)

    @cached_property
    def lists(self) -> list[pl.DataFrame]:
        return pl.collect_all(self.ranked.scans)


@contextmanager
def stored_pipeline(version: Version) -> Iterator[Pipeline]:
    """The pipeline over all the data that `fit` was given."""
    shop, config = stored_shop(version)
    with workspace(config.behaviour) as (engine, scratch):
        yield Pipeline(shop, config, engine, scratch)
