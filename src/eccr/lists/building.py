"""Every product's two lists: the everyday one, and the one of pairs not yet bought together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.config import ListSettings
from eccr.engines import Engine
from eccr.lists.facts import Describer
from eccr.lists.scoring import Scorer
from eccr.lists.selection import shortlist
from eccr.lists.wording import Wording
from eccr.memory import give_back_memory
from eccr.progress import stage
from eccr.ranking.ranker import Ranker
from eccr.sparse import Ints, Matrix

_BLOCK, _BATCH = 1000, 3000  # anchors that are scored, and that are worded, at once
_MOST_BLOCKS = 400  # a block sets up scratch space for the whole catalog, so blocks grow with it


def for_selection(products: pl.DataFrame) -> pl.DataFrame:
    """What `shortlist` needs to know of each product."""
    return products.select(pl.col("title").str.to_lowercase().rank("dense"), "available")


@dataclass(frozen=True)
class Lister:
    """Chooses any block of `lists`. It holds only plain data, so that it can travel to a cluster's executors."""

    scorer: Scorer
    ranker: Ranker
    lists: Ints
    about: pl.DataFrame  # `for_selection`
    held: list[Matrix]  # each table's steady places so far
    settings: ListSettings

    def __call__(self, part: slice) -> list[pl.DataFrame]:
        paths, settings, tables = self.scorer.paths, self.settings, []
        scored = self.scorer.scored(paths.anchors(self.lists[part]), self.ranker, settings)
        for rows, before in zip((scored, scored.filter(pl.col("orders").is_null())), self.held, strict=True):
            others = sparse.ints(rows["other"])
            stays = sparse.values_at(before, paths.profiles.fits.owners[rows["list"]], others) > 0
            rows = rows.hstack(self.about[others]).with_columns(held=stays)
            tables.append(shortlist(rows, settings.depth, settings.variety))
        return tables


def build_lists(lister: Lister, wording: Wording, engine: Engine) -> Iterator[list[pl.DataFrame]]:
    """The rows of both tables, for one batch of lists after another."""
    paths, count = lister.scorer.paths, len(lister.lists)
    size = max(_BLOCK, count // _MOST_BLOCKS)
    describer = Describer(paths.profiles, paths.signals.kind_rates.learnt, wording)
    with stage("Ranking", count) as advance, threadpool_limits(1, "blas"):
        blocks = engine.in_blocks(lister, count, size, advance)
        while batch := list(islice(blocks, max(_BATCH // size, 1))):
            yield [describer.with_facts(pl.concat(rows)) for rows in zip(*batch, strict=True)]
            give_back_memory()
