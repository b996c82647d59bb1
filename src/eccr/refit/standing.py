"""Which of the last version's lists still stand. Every other list is built again."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.blocks import in_blocks
from eccr.catalog.profiles import Profiles
from eccr.lists.scoring import Scorer
from eccr.lists.stages import TABLES, Understood
from eccr.lists.steadiness import ranked_lists
from eccr.refit.earlier import Earlier
from eccr.sparse import Flags

_NUMBERS = ("list", "other", "via", "via_other")
_IDENTITY = ("kind_name", "set", "restricted", "audience", "is_product", "sellable")
_NO_FACTS = ("kind", "shop_type", "wording", "sureness", "sales")  # numberings, and measures that always move a little
_SURER = 0.05
_ROWS_AT_ONCE = 500_000


def standing_lists(
    earlier: Earlier, understood: Understood, scorer: Scorer, verdicts: pl.DataFrame
) -> tuple[Flags, list[pl.LazyFrame]]:
    """The products whose lists stand, and those lists' rows in each of `TABLES`, by today's numbers."""
    recast, altered = _changed_products(earlier, understood.profiles)
    stale = altered | _sold(earlier) | _spoken_of(earlier, scorer, verdicts) | _seeking(scorer, recast)
    stale |= understood.wording != earlier.saved.wording
    numbers = pl.Series(earlier.numbers)
    tables = [
        ranked_lists(earlier.saved.version, name)
        .filter(pl.col("list") < len(numbers))  # a variant's list is always built again
        .with_columns(pl.lit(numbers).gather(pl.col(column)).alias(column) for column in _NUMBERS)
        for name in TABLES
    ]
    for table in tables:
        rows = table.filter(pl.col("list") >= 0).select(*_NUMBERS, learnt=pl.col("kinds_source").eq_missing("orders"))
        for some in rows.collect_batches(chunk_size=_ROWS_AT_ONCE):
            stale[_outdated(some, scorer, altered)] = True
    standing = pl.Series(np.flatnonzero(~stale), dtype=pl.Int32).implode()
    return ~stale, [table.filter(pl.col("list").is_in(standing)) for table in tables]


def _signatures(profiles: Profiles) -> tuple[np.ndarray, np.ndarray]:
    """For each product, a hash of what it is and fits, and a hash of every other fact that a list may state."""
    products, fits = profiles.products, profiles.fits
    identity, facts = (rows.hash_rows().to_numpy().copy() for rows in (products[_IDENTITY], products.drop(_NO_FACTS)))
    np.add.at(identity, fits.owners[fits.table["list"]], fits.table.drop("list").hash_rows().to_numpy())
    matches = profiles.matches.table.filter(pl.col("weight") > 0)
    np.add.at(facts, matches["item"].to_numpy(), matches.drop("item", "weight").hash_rows().to_numpy())
    return identity, facts


def _changed_products(earlier: Earlier, profiles: Profiles) -> tuple[Flags, Flags]:
    """Those that may now belong in lists that lack them, and those that changed in any way."""
    before = earlier.saved.profiles
    identity, facts = (earlier.moved(a) != b for a, b in zip(_signatures(before), _signatures(profiles), strict=True))
    then, now = (shop.catalog.products["available"].to_numpy() for shop in (earlier.then, earlier.shop))
    then, surer = earlier.moved(then), profiles.sureness - earlier.moved(before.sureness)
    recast = earlier.retitled | identity | (now & ~then)
    return recast, recast | facts | (np.abs(surer) > _SURER) | (now != then)


def _sold(earlier: Earlier) -> Flags:
    """The products with other orders, views or links than before."""
    standing, graphs, pairs = earlier.saved.reading[3].standing, earlier.graphs, earlier.bought_since
    flags = earlier.moved(standing["sales"]) != graphs.co_purchase.totals["count"]
    flags |= earlier.moved(standing["views"]) != graphs.co_view.totals["count"]
    flags[sparse.row_numbers(pairs)] = flags[pairs.indices] = True
    return np.asarray(flags)


def _differing(before: pl.DataFrame, now: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([before.unique(), now.unique()]).unique(keep="none")


def _spoken_of(earlier: Earlier, scorer: Scorer, verdicts: pl.DataFrame) -> Flags:
    """The products with a new or withdrawn word on one of their pairs, or on what goes with their kind."""
    profiles, saved = scorer.paths.profiles, earlier.saved
    relations = (
        of.stated_relations.with_columns(place=pl.int_range(pl.len()).over("kind")) for of in (saved.profiles, profiles)
    )
    kinds = _differing(*relations)["kind"].implode()
    flags = np.array(profiles.products["kind_name"].is_in(kinds).fill_null(False))
    for before, now in ((saved.verdicts, verdicts), (earlier.then.compatible, earlier.shop.compatible)):
        before = before.with_columns(item=earlier.numbers[before["item"]], other=earlier.numbers[before["other"]])
        flags[_differing(before.filter(pl.col("item") >= 0), now)["item"].to_numpy()] = True
    ignoring = earlier.numbers[earlier.footing["ignoring"]]
    flags[ignoring[ignoring >= 0]] = True
    if scorer.ignored is not None:
        flags[sparse.row_numbers(scorer.ignored)] = True
    return flags


def _seeking(scorer: Scorer, arrivals: Flags) -> Flags:
    """The products that may want one of the `arrivals`: by their kinds, or as it finds them itself."""
    paths, kinds = scorer.paths, scorer.paths.profiles.kinds
    items = sparse.ints(np.flatnonzero(arrivals & paths.profiles.offered))
    if not len(items):
        return np.zeros_like(arrivals)
    arriving = np.bincount(kinds[items] + 1, minlength=paths.wanted.shape[1] + 1)[1:]
    flags = np.append(paths.wanted @ arriving > 0, False)[kinds]
    for others in in_blocks(lambda at: scorer.candidates(paths.anchors(items[at]), 0).others, len(items), 1000):
        flags[others] = True
    return np.asarray(flags)


def _outdated(rows: pl.DataFrame, scorer: Scorer, altered: Flags) -> np.ndarray:
    """The lists with a row that names an `altered` or departed product, or whose evidence no longer holds."""
    assert scorer.graphs is not None
    kinds, altered = scorer.paths.profiles.kinds, np.append(altered, True)
    named = [rows.select("list", name).drop_nulls() for name in _NUMBERS[1:]]
    found = [pairs["list"].filter(altered[pairs[:, 1]]) for pairs in named]
    borrowed, learnt = rows.drop_nulls("via"), rows.filter("learnt")
    counts, rates = scorer.graphs.co_purchase.counts, scorer.paths.signals.kind_rates.learnt
    found.append(borrowed["list"].filter(sparse.values_at(counts, borrowed["via"], borrowed["other"]) == 0))
    found.append(learnt["list"].filter(sparse.values_at(rates, kinds[learnt["list"]], kinds[learnt["other"]]) == 0))
    return pl.concat(found).to_numpy()
