"""When a catalog last stated the stock of each id. Only later stock updates count."""

import polars as pl

from eccr.store.versions import Draft, Version

_TABLE = "unknown_stock"  # the ids that a version's own catalog left open, each with an earlier catalog's `read_at`


def stock_read_at(version: Version, ids: pl.Series) -> pl.Series:
    """The time for each of these ids of the version's products and variants."""
    read_at = float(version.json("about")["catalog_read_at"])
    earlier = version.table(_TABLE) if version.has(_TABLE) else pl.DataFrame(schema={"id": str, "read_at": float})
    return ids.replace_strict(earlier["id"], earlier["read_at"], default=read_at, return_dtype=pl.Float64)


def write_unknown_stock(draft: Draft, ids: pl.Series, last: Version | None) -> None:
    """These ids keep the times that they had in the `last` version. A new id's stock was never stated."""
    table = ids.to_frame("id").with_columns(read_at=0.0)
    if last is not None:
        known = pl.concat([last.table("products", ["item_id"])["item_id"], last.table("variants")["variant_id"]])
        table = table.with_columns(
            read_at=pl.when(ids.is_in(known.implode())).then(stock_read_at(last, ids)).otherwise("read_at")
        )
    draft.write_table(_TABLE, table)
