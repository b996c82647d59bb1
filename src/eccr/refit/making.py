"""A shop's lists, made in full or as an update of the last version's."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import polars as pl
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.blocks import together
from eccr.catalog.words import tokenise
from eccr.config import Config
from eccr.engines import Engine
from eccr.inputs.shop import Shop
from eccr.inputs.wording import count
from eccr.knowledge.tables import Knowledge
from eccr.lists import stages
from eccr.lists.account import what_was_left_out, what_was_made
from eccr.lists.scoring import Scorer
from eccr.lists.steadiness import held_places
from eccr.measurement.ignored import ignored_matrix
from eccr.memory import give_back_memory
from eccr.progress import stage
from eccr.ranking.ranker import Ranker
from eccr.refit.earlier import Earlier, read_if_alike
from eccr.refit.standing import standing_lists
from eccr.store.state import State
from eccr.store.versions import Version

_HELD_IN_MEMORY = 100_000  # products. A larger shop counts twice and sets its lists aside, to lower the peak.


class Made(NamedTuple):
    understood: stages.Understood
    scorer: Scorer
    ranker: Ranker
    verdicts: pl.DataFrame
    lists: list[pl.LazyFrame]  # `stages.TABLES`
    drift: float  # as `Earlier.drift`
    account: list[str]


def make_lists(
    folder: Path, previous: Version | None, shop: Shop, knowledge: Knowledge, config: Config, engine: Engine,
    scratch: Path, *, full: bool, counted: Graphs | None = None,
) -> Made:  # fmt: skip
    """Unless `full`, whatever the `previous` version has right is kept. `counted` spares counting the history."""
    products = shop.catalog.products
    tokens, large = tokenise(products["title"]), len(products) > _HELD_IN_MEMORY
    counter = stages.make_counter(shop, tokens, config, engine, scratch)
    with stage("Counting what goes together"):
        graphs, saved = together(
            lambda: counted or counter.count(shop.history),
            lambda: None if full else read_if_alike(previous, knowledge, config),
        )
    earlier = saved and Earlier.usable(saved, shop, knowledge, graphs)
    del saved
    understood = earlier.understood if earlier else None
    recount = large and not earlier
    if not understood:
        known = earlier.profiler() if earlier else None
        sales = stages.Sales.of(graphs)
        if recount:
            del graphs
        understood = stages.understand(shop, knowledge, tokens, sales, counter.fees, config, known)
        del sales
    labels = State(folder).labelled_pairs().with_columns(source=pl.lit("label"))
    verdicts = stages.pair_verdicts(shop, pl.concat([knowledge.pairs.sort("source", descending=True), labels]))
    del tokens
    give_back_memory()
    # The ranker's network learns on one core, beside the next stage. The limit is the whole process's.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as aside:
        if not earlier:
            learning = aside.submit(
                Ranker.trained, stages.examples(shop, understood, counter, counter.count, config), config.seed
            )
        with stage("Finding candidates"):
            give_back_memory()
            graphs = counter.count(shop.history) if recount else graphs
            settled = earlier.settled if earlier else None
            scorer = stages.make_scorer(shop, understood, graphs, verdicts, config.seed, settled)
            scorer = replace(scorer, ignored=ignored_matrix(folder, products["item_id"]))
            ranker = earlier.saved.ranker if earlier else learning.result()
    # Let go of what only the signals needed.
    understood = understood._replace(stand_ins=sparse.empty(len(products), len(products)))
    graphs = graphs.without_weights()
    give_back_memory()

    standing, kept = standing_lists(earlier, understood, scorer, verdicts) if earlier else (None, [])
    drift = earlier.drift if earlier else 0
    del earlier  # and with it the last version's signals
    give_back_memory()
    held = held_places(previous, products["item_id"], config, knowledge, verdicts, graphs.co_purchase.counts, standing)
    batches = stages.list_batches(shop, scorer, ranker, understood.wording, config, engine, held, standing)
    parts = [[_aside(rows, scratch) if large else rows.lazy() for rows in batch] for batch in batches]
    lists, account = [pl.concat(scans) for scans in zip(*parts, strict=True)], []
    if standing is not None:
        lists = [old.merge_sorted(new, "list") for old, new in zip(kept, lists, strict=True)]
        account.append(
            f"Little changed, so the ranker was kept, and lists were built again for {(~standing).sum():,} of "
            f"{count(len(standing), 'product')}. `--full` learns everything anew."
        )
    account += what_was_left_out(products, understood.profiles, graphs, counter)
    account += what_was_made(products, understood.profiles, graphs, ranker, understood.wording, lists[0])
    return Made(understood, scorer, ranker, verdicts, lists, drift, account)


def _aside(rows: pl.DataFrame, scratch: Path) -> pl.LazyFrame:
    path = Path(mkdtemp(dir=scratch)) / "lists.arrow"
    rows.write_ipc(path, compression="lz4")
    return pl.scan_ipc(path, glob=False)
