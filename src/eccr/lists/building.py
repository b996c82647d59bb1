"""Every product's two lists: the everyday one, and the one of pairs not yet bought together."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from scipy.special import expit
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.behaviour.graphs import telling
from eccr.config import ListSettings
from eccr.lists.facts import with_facts
from eccr.lists.selection import shortlist
from eccr.progress import stage
from eccr.ranking.candidates import find_candidates
from eccr.ranking.features import cautious, describe_pairs
from eccr.ranking.ranker import CANDIDATES, KNOWN, Ranker
from eccr.ranking.signals import Signals

_BLOCK, _BATCH = 500, 10_000  # anchors that are scored, and that are worded, at once
_CLOSE_MATCH = 6  # a shared range, rather than a colour or a large brand
_FLOOR = 0.08  # of a list's best score
_HALF_SCORE_ODDS = 1.0  # above 0, so that good pairs do not all crowd near a score of 1
_LABELLED_ODDS = 2.0
_LINKED_ODDS = 2.0  # the ranker never meets a visible link, so it cannot learn their worth


def build_lists(
    signals: Signals, ranker: Ranker, titles: pl.Series, labels: pl.DataFrame, settings: ListSettings
) -> Iterator[list[pl.DataFrame]]:
    """The rows of both lists, for one batch of anchors after another."""
    profiles = signals.profiles
    owners, bought, alike = profiles.fits.owners, signals.bought, signals.lookalikes
    listed = profiles.products["is_product"].to_numpy() | signals.graphs.ubiquitous
    anchors = sparse.ints(np.flatnonzero(listed[owners]))
    title_numbers = titles.str.to_lowercase().rank("dense").to_numpy()
    kind_sources = signals.kind_links.sources
    # "Like" is only said of a product of the same kind.
    alike = sparse.with_values(alike, alike.data * profiles.same_kind(sparse.row_numbers(alike), alike.indices))
    labelled = sparse.matrix(labels["item"], labels["other"], labels["good"].cast(pl.Int8) * 2 - 1, bought.shape)

    def block(part: slice) -> list[pl.DataFrame]:
        pairs = find_candidates(signals, anchors[part], KNOWN, max(CANDIDATES, settings.depth + 50))
        features, items, others = describe_pairs(signals, pairs), owners[pairs.lists], pairs.others
        count, label = features["count"], sparse.values_at(labelled, items, others)
        is_link = signals.graphs.co_purchase.is_link(items, others)
        odds = ranker.score(features) + _LINKED_ODDS * is_link + _LABELLED_ODDS * (label > 0)
        via, via_other = (sparse.overlaps(*sides, items, others)[1] for sides in ((alike, bought), (bought, alike)))
        # A short list is better than filler: a pair needs a reason to be in one.
        linked = sparse.values_at(kind_sources, profiles.kinds[items], profiles.kinds[others]) > 0
        close = features["fit"] | (features["match"] >= _CLOSE_MATCH)
        supported = is_link | telling(count, features["expected"])
        supported |= (via >= 0) | (via_other >= 0) | close | linked
        scored = pl.DataFrame(
            {
                "list": pairs.lists,
                "other": others,
                "score": cautious(expit(odds - _HALF_SCORE_ODDS), features),
                "floor": _FLOOR * cautious(1, features) * (linked & close),
                "orders": np.ceil(count).astype(np.int32),
                "via": via,
                "via_other": via_other,
                "kind": profiles.kinds[others],
                "title": title_numbers[others],
            }
        ).filter(supported & (label >= 0) & (~features["fit_doubt"] | (count > 1)))
        scored = scored.with_columns(pl.col("orders").replace(0, None), pl.col("via", "via_other").replace(-1, None))
        # The ranker learns that what never sold never will. Something that fits or matches still gets its chance.
        floored = pl.max_horizontal("score", pl.col("floor") * pl.col("score").max().over("list"))
        both = scored, scored.filter(pl.col("orders").is_null())
        return [shortlist(rows.with_columns(score=floored), settings.depth, settings.variety) for rows in both]

    # A block sets up scratch space for the whole catalog, so blocks grow with it.
    size = max(_BLOCK, len(anchors) // 400)
    with stage("Ranking", len(anchors)) as advance, threadpool_limits(1, "blas"):
        blocks = sparse.in_blocks(block, len(anchors), size, advance)
        while batch := list(islice(blocks, _BATCH // size + 1)):
            yield [with_facts(pl.concat(rows), profiles, kind_sources) for rows in zip(*batch, strict=True)]
