"""The checkable facts behind each pair."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.fit import VOUCHED
from eccr.catalog.profiles import Profiles
from eccr.lists.schema import BASES, KIND_SOURCES, LISTS
from eccr.lists.wording import WORDED, reason
from eccr.sparse import Ints, Matrix


def _taken(table: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """The table's rows, with text as categories; all null where the number is negative."""
    blank_first = pl.concat([table.clear(1), table]).with_columns(pl.col(pl.String).cast(pl.Categorical))
    return blank_first[np.maximum(rows + 1, 0).astype(np.uint32)]


def with_facts(pairs: pl.DataFrame, profiles: Profiles, learnt: Matrix) -> pl.DataFrame:
    """Rows of `LISTS`, from pairs that have its numbers. `learnt` has the relations between kinds that orders show."""
    fits = profiles.fits
    lists, others = sparse.ints(pairs["list"]), sparse.ints(pairs["other"])
    verdicts, items, others = fits.verdicts(lists, others), fits.owners[lists], fits.owners[others]
    stated = fits.table.select(fit_on="attribute", fit_value="shown", anchor_is_device="is_device")
    stated = pl.concat([stated, pl.DataFrame({"fit_on": ["merchant"]})], how="diagonal")
    matches = profiles.matches.values.select(match_on="attribute", match_value="shown")
    devices = np.bincount(fits.table.filter("is_device")["list"], minlength=len(fits.owners)) > 0
    sources = profiles.relations.numbered["source"].extend_constant("orders", 1).replace(KIND_SOURCES)
    relation = profiles.relation(items, others)
    relation[(relation < 0) & (sparse.values_at(learnt, profiles.kinds[items], profiles.kinds[others]) > 0)] = (
        len(sources) - 1
    )
    table = pl.concat(
        [
            pairs.select("list", "other", "score", "confidence", "orders", "via", "via_other"),
            _taken(stated, np.where(verdicts == VOUCHED, len(stated) - 1, verdicts)),
            _taken(matches, profiles.matches.shared(items, others)[1]),
            _taken(profiles.products.select(anchor_kind="kind_name", anchor="noun", anchor_plural="plural"), items),
            _taken(profiles.products.select(other_kind="kind_name", noun="noun", plural="plural"), others),
            _taken(sources.to_frame("kinds_source"), relation),
        ],
        how="horizontal",
    )
    borrowed = pl.any_horizontal(pl.col("via", "via_other").is_not_null(), pl.col("kinds_source") == "orders")
    bought, similar, catalog = (pl.lit(name, LISTS["basis"]) for name in BASES[:3])
    table = table.with_columns(
        is_device=devices[others],
        consumable=profiles.consumable[items] | profiles.consumable[others],
        basis=pl.when(pl.col("orders").is_not_null()).then(bought).when(borrowed).then(similar).otherwise(catalog),
    )
    # Many pairs have the same sentence, which is worded once.
    worded = table.select(**WORDED)
    sentences = worded.select(pl.struct(pl.all()).hash()).to_series()
    first = sentences.arg_unique()
    reasons = worded[first].cast({pl.Categorical: pl.String}).select(reason().cast(pl.Categorical)).to_series()
    numbers = sentences.replace_strict(sentences[first], pl.int_range(len(first), eager=True), return_dtype=pl.UInt32)
    return table.with_columns(reason=reasons[numbers]).select(*LISTS).cast(LISTS)
