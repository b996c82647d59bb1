"""The checkable facts behind each pair, and its reason."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.profiles import Profiles
from eccr.kernels.fit import VOUCHED
from eccr.lists.schema import BASES, KIND_SOURCES, LISTS
from eccr.lists.wording import SURE, Wording
from eccr.sparse import Ints, Matrix


def _taken(table: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """The table's rows, with text as categories; all null where the number is negative."""
    blank_first, places = pl.concat([table.clear(1), table]), np.maximum(rows + 1, 0).astype(np.uint32)
    as_categories = pl.col(pl.String).cast(pl.Categorical)
    if len(rows) < len(table):  # the cast costs by the row
        return blank_first[places].with_columns(as_categories)
    return blank_first.with_columns(as_categories)[places]


class Facts:
    """What speaks for pairs, as rows of three small `tables`. `learnt` has the relations that orders show."""

    def __init__(self, profiles: Profiles, learnt: Matrix) -> None:
        self._profiles, self._learnt = profiles, learnt
        stated = profiles.fits.table.select(fit_on="attribute", fit_value="shown", anchor_is_device="is_device")
        relations = profiles.relations.numbered.select("why", kinds_source=pl.col("source").replace(KIND_SOURCES))
        self.tables = (
            pl.concat([stated, pl.DataFrame({"fit_on": ["merchant"]})], how="diagonal"),
            profiles.matches.values.select(match_on="attribute", match_value="shown"),
            pl.concat([relations, pl.DataFrame({"kinds_source": ["orders"]})], how="diagonal"),
        )

    def rows(self, lists: Ints, others: Ints) -> tuple[Ints, Ints, Ints]:
        """Each pair's fit, match and relation, or a negative number."""
        profiles, fits = self._profiles, self._profiles.fits
        verdicts, items, others = fits.verdicts(lists, others), fits.owners[lists], fits.owners[others]
        relation = profiles.relation(items, others)
        learnt = sparse.values_at(self._learnt, profiles.kinds[items], profiles.kinds[others]) > 0
        return (
            np.where(verdicts == VOUCHED, len(self.tables[0]) - 1, verdicts),
            profiles.matches.shared(items, others)[1],
            np.where((relation < 0) & learnt, len(self.tables[2]) - 1, relation),
        )


class Describer:
    """Makes rows of `LISTS` from pairs that have its numbers."""

    def __init__(self, profiles: Profiles, learnt: Matrix, wording: Wording) -> None:
        self._profiles, self._facts, self._wording = profiles, Facts(profiles, learnt), wording
        self._purposes, fits = wording.product_purposes(profiles), profiles.fits
        self._devices = np.bincount(fits.table.filter("is_device")["list"], minlength=len(fits.owners)) > 0

    def with_facts(self, pairs: pl.DataFrame) -> pl.DataFrame:
        owners, products = self._profiles.fits.owners, self._profiles.products
        lists, others = sparse.ints(pairs["list"]), sparse.ints(pairs["other"])
        rows, items, others = self._facts.rows(lists, others), owners[lists], owners[others]
        table = pl.concat(
            [
                pairs.select("list", "other", "score", "confidence", "orders", "via", "via_other"),
                *map(_taken, self._facts.tables, rows),
                _taken(products.select(anchor_kind="kind_name"), items),
                _taken(products.select(other_kind="kind_name", purpose=self._purposes), others),
            ],
            how="horizontal",
        )
        borrowed = pl.any_horizontal(pl.col("via", "via_other").is_not_null(), pl.col("kinds_source") == "orders")
        bought, similar, catalog = (pl.lit(name, LISTS["basis"]) for name in BASES[:3])
        table = table.with_columns(
            is_device=self._devices[others],
            brand_named=products["brand_named"][items] & products["brand_named"][others],
            purpose=pl.when(products["sureness"][others] >= SURE).then(pl.coalesce("why", "purpose")),
            basis=pl.when(pl.col("orders").is_not_null()).then(bought).when(borrowed).then(similar).otherwise(catalog),
        )
        return table.with_columns(reason=self._wording.reasons(table)).select(*LISTS).cast(LISTS)
