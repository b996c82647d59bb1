"""The steps from a shop's clean data to its lists. `fit` takes them on everything, and `evaluate` on a part."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.counter import Counter
from eccr.behaviour.graphs import Graphs
from eccr.catalog.fees import find_fees
from eccr.catalog.profiler import Profiler, profile_catalog
from eccr.catalog.profiles import Profiles
from eccr.catalog.terms import TermIndex
from eccr.config import Config
from eccr.engines import Engine
from eccr.inputs.shop import History, Shop
from eccr.knowledge.tables import Knowledge
from eccr.lists.building import Lister, build_lists, for_selection
from eccr.lists.scoring import Scorer
from eccr.lists.training import training_sets
from eccr.lists.wording import Wording, catalog_language
from eccr.progress import stage
from eccr.ranking.index import ProductIndex
from eccr.ranking.ranker import Ranker, TrainingSet
from eccr.ranking.signals import Settled, build_signals
from eccr.ranking.titles import stand_ins, title_terms
from eccr.ranking.walks import Paths
from eccr.sparse import Flags, Floats, Matrix

TABLES = ("lists", "new_lists")
VERDICTS = pl.Schema({"item": pl.Int32(), "other": pl.Int32(), "good": pl.Boolean(), "source": pl.String()})
_PAIRS_TO_LEARN_FROM = 150  # of each product


class Understood(NamedTuple):
    profiles: Profiles
    profiler: Profiler
    titles: TermIndex
    stand_ins: Matrix
    wording: Wording


class Sales(NamedTuple):
    """The little of the graphs that products are understood by."""

    bought: Matrix
    counts: Floats
    ubiquitous: Flags
    has_pairs: bool

    @classmethod
    def of(cls, graphs: Graphs) -> Self:
        purchases = graphs.co_purchase
        bought = purchases.strongest("weight", _PAIRS_TO_LEARN_FROM)
        return cls(bought, purchases.totals["count"], graphs.ubiquitous, bool(purchases.counts.nnz))


def make_counter(shop: Shop, tokens: pl.DataFrame, config: Config, engine: Engine, scratch: Path) -> Counter:
    products = shop.catalog.products
    real = products["item_id"].is_in(config.kinds.real_products).to_numpy()
    return Counter(engine, scratch, find_fees(products, tokens, config.kinds), real, config.behaviour.largest_order)


def understand(
    shop: Shop, knowledge: Knowledge, tokens: pl.DataFrame, sales: Sales, fees: Flags, config: Config,
    known: Profiler | None = None,
) -> Understood:  # fmt: skip
    not_products = fees | sales.ubiquitous
    with stage("Understanding products"):
        profiles, profiler = profile_catalog(
            shop, knowledge, tokens, sales.bought, sales.counts, not_products, config, known
        )
    wording = Wording.of(config.reasons.language or catalog_language(profiler.languages), knowledge)
    with stage("Comparing titles"):
        size = len(profiles.kinds)
        titles = title_terms(tokens, profiles)
        # Only sales are borrowed from stand-ins.
        items = np.arange(size, dtype=np.int32)
        near = stand_ins(titles, titles.vectors, items, profiles) if sales.has_pairs else sparse.empty(size, size)
    return Understood(profiles, profiler, titles, near, wording)


def pair_verdicts(shop: Shop, said: pl.DataFrame) -> pl.DataFrame:
    """Rows of `VERDICTS`, from the compatible pairs and then what was `said`, as `PAIRS`. The last on a pair stands."""
    ids = shop.catalog.products["item_id"]
    number = {
        name: pl.col(f"{name}_id").replace_strict(ids, pl.int_range(len(ids), eager=True), default=None)
        for name in ("item", "other")
    }
    vouched = shop.compatible.filter("compatible")
    # A bundle and its own part sell nothing to each other, unless the merchant says so.
    parts = pl.concat([shop.parts, shop.parts.select(item="other", other="item")])
    rows = [
        vouched.select("item", "other", good=True, source=pl.lit("merchant")),
        said.select(**number, good="good", source="source").drop_nulls().cast(VERDICTS),
        parts.join(vouched, ["item", "other"], "anti").with_columns(good=False, source=pl.lit("orders")),
    ]
    return pl.concat(rows).unique(["item", "other"], keep="last", maintain_order=True)


def as_signs(verdicts: pl.DataFrame, size: int) -> Matrix:
    return sparse.matrix(verdicts["item"], verdicts["other"], verdicts["good"].cast(pl.Int8) * 2 - 1, (size, size))


def make_scorer(
    shop: Shop,
    understood: Understood,
    graphs: Graphs,
    verdicts: pl.DataFrame,
    seed: int,
    settled: Settled | None = None,
) -> Scorer:
    profiles, _, titles, near, _ = understood
    available = shop.catalog.products["available"].to_numpy()
    signals = build_signals(profiles, graphs, titles.held, near, available, seed, settled)
    signs = as_signs(verdicts, len(profiles.kinds))
    paths = Paths(profiles, ProductIndex(profiles, signals), sparse.with_values(signs, signs.data > 0))
    return Scorer(paths, titles.vectors, signs, graphs.without_weights())


def examples(
    shop: Shop, understood: Understood, counter: Counter, count: Callable[[History], Graphs], config: Config
) -> list[TrainingSet]:
    """What the ranker learns from."""
    if shop.history.purchases is None and shop.history.links.filter(relation="co_purchase").is_empty():
        return []
    with stage("Learning to rank"):
        return training_sets(
            lambda turn: counter.split(shop.history, config.seed + turn + 1, by_time=not turn),
            count,
            lambda graphs: make_scorer(shop, understood, graphs, VERDICTS.to_frame(), config.seed),
            understood.profiles.recommendable,
            config.lists.min_confidence,
            config.seed,
        )


def list_batches(
    shop: Shop, scorer: Scorer, ranker: Ranker, wording: Wording, config: Config, engine: Engine,
    held: list[Matrix] | None = None, standing: Flags | None = None,
) -> Iterator[list[pl.DataFrame]]:  # fmt: skip
    """The rows of `TABLES`, batch by batch, for all but the products whose lists are `standing`.

    `held` has the pairs in each table's steady places so far.
    """
    profiles, size = scorer.paths.profiles, len(shop.catalog.products)
    listed = profiles.products["is_product"].to_numpy() | (scorer.graphs.ubiquitous if scorer.graphs else False)
    listed = listed[profiles.fits.owners]
    if standing is not None:
        listed[:size] &= ~standing
    lists, held = sparse.ints(np.flatnonzero(listed)), held or [sparse.empty(size, size) for _ in TABLES]
    lister = Lister(scorer, ranker, lists, for_selection(shop.catalog.products), held, config.lists)
    return build_lists(lister, wording, engine)
