"""The model's lists, as links between the things that a platform can name."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from eccr.serving.model import Model

SPARE = 20  # stand-ins for recommendations that a format cannot express, or that a variant does not fit


def recommendations(model: "Model", size: int, new_only: bool, unshown: list[int]) -> pl.DataFrame:
    """`item`, `other`, `rank`, `basis` and `reason`, without the `unshown` products."""
    items = model.version.table("products", ["item_id"])["item_id"]

    def item(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(items, pl.int_range(len(items), eager=True), return_dtype=pl.Int32)

    lists = model.table(size + SPARE + len(unshown), new_only)
    lists = lists.select("basis", "reason", item=item("item_id"), other=item("recommended_id"))
    return lists.filter(~pl.col("other").is_in(unshown)).with_columns(rank=pl.int_range(1, pl.len() + 1).over("item"))


def conflicts(model: "Model", links: pl.DataFrame) -> pl.DataFrame:
    """Those of the merchant's `links` that a rule forbids or that do not fit, and `why`."""
    links = links.drop_nulls("other")
    items, others = (links[side].to_numpy().astype(np.int32) for side in ("item", "other"))
    misfits = model.judge().fit(items, others) < 0 if len(links) else np.zeros(0, bool)
    why = [
        model.rules.objection(item, other) or ("They do not fit." if misfit else None)
        for item, other, misfit in zip(items.tolist(), others.tolist(), misfits, strict=True)
    ]
    return links.select("item_id", "recommended_id", why=pl.Series(why, dtype=pl.String)).drop_nulls().sort(pl.all())


def between_units(model: "Model", lists: pl.DataFrame, units: pl.DataFrame, size: int) -> pl.DataFrame:
    """The best `size` rows of `lists` for each unit (`item_id`), with the `recommended_id` and `token` to link to.

    Mostly a unit is a product. A feed has only variants: each gets the part of its product's list that fits it, and a
    link goes to a variant that fits and is in stock.
    """
    variant = pl.col("variant")
    variant_lists = model.version.table("variant_lists")["list"]
    units = units.with_columns(list=pl.coalesce(variant_lists.gather(units["variant"]), "item"))
    sold_out = [name for name in units.filter(variant.is_not_null())["link_id"] if not model.stock[name]]
    targets = units.filter(pl.col("token").is_not_null(), ~pl.col("link_id").is_in(sold_out)).sort("link_id")
    targets = targets.unique(["item", "list"], keep="first").select(
        "token", "mark", other="item", other_list="list", recommended_id="link_id"
    )
    pairs = lists.join(units.select("item", "list").unique(), "item").join(targets, "other").with_columns(fit=0)
    narrowed = (pl.col("list") != pl.col("item")) | (pl.col("other_list") != pl.col("other"))
    if len(doubtful := pairs.filter(narrowed)):
        fit = model.judge().fit(doubtful["list"].to_numpy(), doubtful["other_list"].to_numpy())
        doubtful = doubtful.with_columns(fit=pl.Series(fit, dtype=pl.Int32)).filter(pl.col("fit") >= 0)
        pairs = pl.concat([pairs.filter(~narrowed), doubtful]).sort(-pl.col("fit"), "recommended_id")
        pairs = pairs.unique(["item", "list", "other"], keep="first")
    pairs = pairs.filter(pl.col("rank").rank("ordinal").over("item", "list") <= size)
    return pairs.join(units.filter("writable").select("item", "list", item_id="link_id"), ["item", "list"])
