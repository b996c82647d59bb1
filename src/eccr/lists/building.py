"""Every product's two lists: the everyday one, and the one of pairs not yet bought together."""

from collections.abc import Iterator
from itertools import islice

import polars as pl
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.config import ListSettings
from eccr.lists.facts import with_facts
from eccr.lists.scoring import Scorer
from eccr.lists.selection import shortlist
from eccr.lists.wording import Wording
from eccr.progress import stage
from eccr.ranking.ranker import Ranker
from eccr.sparse import Ints, Matrix

_BLOCK, _BATCH = 1000, 10_000  # anchors that are scored, and that are worded, at once
_MOST_BLOCKS = 400  # a block sets up scratch space for the whole catalog, so blocks grow with it


def for_selection(products: pl.DataFrame) -> pl.DataFrame:
    """What `shortlist` needs to know of each product."""
    return products.select(pl.col("title").str.to_lowercase().rank("dense"), "available")


def build_lists(
    scorer: Scorer,
    ranker: Ranker,
    wording: Wording,
    lists: Ints,
    products: pl.DataFrame,
    held: list[Matrix],
    settings: ListSettings,
) -> Iterator[list[pl.DataFrame]]:
    """The rows of both tables, for one batch of `lists` after another. `held` has each table's steady places so far."""
    paths, about = scorer.paths, for_selection(products)

    def block(part: slice) -> list[pl.DataFrame]:
        scored = scorer.scored(paths.anchors(lists[part]), ranker, settings)
        tables = []
        for rows, before in zip((scored, scored.filter(pl.col("orders").is_null())), held, strict=True):
            others = sparse.ints(rows["other"])
            stays = sparse.values_at(before, paths.profiles.fits.owners[rows["list"]], others) > 0
            tables.append(
                shortlist(rows.hstack(about[others]).with_columns(held=stays), settings.depth, settings.variety)
            )
        return tables

    size = max(_BLOCK, len(lists) // _MOST_BLOCKS)
    with stage("Ranking", len(lists)) as advance, threadpool_limits(1, "blas"):
        blocks = sparse.in_blocks(block, len(lists), size, advance)
        while batch := list(islice(blocks, _BATCH // size + 1)):
            learnt = paths.signals.kind_rates.learnt
            yield [with_facts(pl.concat(rows), paths.profiles, learnt, wording) for rows in zip(*batch, strict=True)]
