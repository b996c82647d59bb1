"""Which kinds go with which: from the shop's orders, and from general knowledge where those are few."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog import knowledge
from eccr.catalog.profiles import Profiles
from eccr.sparse import Ints, Matrix

_REVERSED = 0.35  # a case wants a phone less than a phone wants a case
_INDIRECT = 0.08
_PRIOR_PAIRS = 10


@dataclass(frozen=True)
class GroupRates:
    """Co-purchases between groups of products, such as kinds or the shop's types."""

    counts: Matrix
    share: Matrix  # of the row's co-purchases
    lift: Matrix


def members(groups: Ints, width: int) -> Matrix:
    """Products x groups; group -1 is none."""
    known = np.flatnonzero(groups >= 0)
    return sparse.matrix(known, groups[known], 1, (len(groups), width))


def group_rates(groups: Ints, pairs: Matrix) -> GroupRates:
    held = members(groups, int(groups.max(initial=0)) + 1)
    counts = sparse.transpose(held) @ (pairs @ held)
    counts.sort_indices()
    totals = sparse.row_sums(counts)
    expected = totals[sparse.row_numbers(counts)] * sparse.row_sums(sparse.transpose(counts))[counts.indices]
    lift = sparse.with_values(counts, (counts.data + 1) / (expected / max(totals.sum(), 1) + 1))
    return GroupRates(counts, sparse.shares(counts, _PRIOR_PAIRS), lift)


@cache
def _general_links() -> pl.DataFrame:
    """Pairs of kinds (`name`, `other`) with a `weight`: 1 for what the table names first, and less down its list."""
    table = knowledge.kinds().select("department", name="kind", other="goes_with")
    named = table.with_columns(place=pl.int_ranges(pl.col("other").list.len())).explode("other", "place")
    named = named.select("name", "other", weight=1 / (1 + 0.15 * pl.col("place")))
    mutual = pl.concat([named, named.select(name="other", other="name", weight=_REVERSED * pl.col("weight"))])
    # Two kinds of one department that go with several of the same things go together too, a little.
    paths = mutual.join(mutual, left_on="other", right_on="name").group_by("name", other="other_right")
    onward = paths.agg(shared=pl.col("other").n_unique()).filter(
        pl.col("shared") >= 3, pl.col("name") != pl.col("other")
    )
    departments = table.select("name", "department")
    onward = onward.join(departments, on="name").join(departments.rename({"name": "other"}), on=["other", "department"])
    return pl.concat([mutual, onward.select("name", "other", weight=_INDIRECT)]).group_by("name", "other").max()


def known_links(profiles: Profiles) -> Matrix:
    numbers = profiles.products.select("kind", name="kind_name").drop_nulls().unique()
    table = _general_links().join(numbers, on="name").join(numbers, left_on="other", right_on="name")
    width = int(profiles.kinds.max(initial=0)) + 1
    return sparse.matrix(table["kind"], table["kind_right"], table["weight"], (width, width))


@dataclass(frozen=True)
class KindLinks:
    rates: GroupRates
    known: Matrix
    wanted: Matrix  # how much each kind calls for each other, all sources together

    @cached_property
    def sources(self) -> Matrix:
        """1 where general knowledge says that two kinds go together, and else 2 where orders show it."""
        counts = self.rates.counts
        lift = sparse.values_at(self.rates.lift, sparse.row_numbers(counts), counts.indices)
        unknown = sparse.values_at(self.known, sparse.row_numbers(counts), counts.indices) == 0
        return sparse.with_values(counts, 2 * ((counts.data >= 6) & (lift >= 1.5) & unknown)) + self.known.sign()


def kind_links(profiles: Profiles, pairs: Matrix) -> KindLinks:
    """`pairs` are the co-purchased pairs of different kinds, each of weight 1."""
    rates, known = group_rates(profiles.kinds, pairs), known_links(profiles)
    size = len(profiles.kinds)
    # Kinds that are made for the same things go together, whatever they are.
    bound = sparse.scale_rows(profiles.fits.families[:size], profiles.fits.bound[:size])
    fitted = sparse.transpose(members(profiles.kinds, known.shape[0])) @ bound
    alike = sparse.best_products(sparse.shares(fitted), sparse.transpose(fitted.sign()), 10, skip_self=True)
    prior = sparse.shares(known + 0.3 * alike, slack=0.5)
    wanted = rates.share + sparse.scale_rows(prior, np.maximum(1 - sparse.row_sums(rates.share), 0.2))
    return KindLinks(rates, known, wanted)
