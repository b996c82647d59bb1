"""One way to hide part of a history: it teaches the ranker, and `evaluate` judges by it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from eccr.engines import Engine
from eccr.inputs.shop import History

ORDER_SHARE = 0.25
LINK_SHARE = 0.15
PRODUCT_SHARE = 0.10


@dataclass(frozen=True)
class Holdout:
    visible: History
    hidden: History
    method: str  # in words, for the record
    by_time: bool = False


def _drawn(number: str, seed: int, share: float) -> str:
    """SQL that is true for a seeded `share` of numbers, and the same ones on every engine."""
    prime = 2_147_483_647
    mixed = f"((ABS({number} % {prime}) + {seed * 7919 + 1}) * 48271 % {prime})"
    return f"({mixed} * {mixed} % {prime} * 69621 % {prime} < {int(share * prime)})"


def _first_hidden_day(engine: Engine) -> int | None:
    """The day that starts the latest orders, if the orders' dates allow a cut near the wanted share."""
    days = engine.fetch("SELECT day, COUNT(DISTINCT basket) AS orders FROM lines GROUP BY day")
    later = (
        days.drop_nulls().sort("day", descending=True).with_columns(pl.col("orders").cum_sum() / days["orders"].sum())
    )
    cuts = later.filter(pl.col("orders").is_between(ORDER_SHARE / 2, ORDER_SHARE * 1.2))
    return int(cuts.sort((pl.col("orders") - ORDER_SHARE).abs(), "day")["day"][0]) if len(cuts) else None


def hold_out(history: History, size: int, engine: Engine, folder: Path, seed: int, *, by_time: bool = True) -> Holdout:
    """Hide the latest orders (random ones if undated) with their views, and some links. Writes to `folder`."""
    folder.mkdir(parents=True)
    visible_links, hidden_links = _split_links(history.links, size, seed)
    methods = [f"{LINK_SHARE:.0%} of links and all links of {PRODUCT_SHARE:.0%} of products"] * bool(len(hidden_links))
    if history.purchases is None:
        return Holdout(History(None, history.views, visible_links), History(links=hidden_links), "; ".join(methods))

    engine.view("lines", history.purchases)
    day = _first_hidden_day(engine) if by_time else None
    hidden = f"COALESCE({_drawn('basket', seed, ORDER_SHARE) if day is None else f'day >= {day}'}, FALSE)"
    methods.append(f"a random {ORDER_SHARE:.0%} of orders" if day is None else f"orders from {np.datetime64(day, 'D')}")
    kept, held, views = folder / "visible.parquet", folder / "hidden.parquet", folder / "views.parquet"
    engine.write(f"SELECT * FROM lines WHERE NOT {hidden}", kept)
    engine.write(f"SELECT * FROM lines WHERE {hidden}", held)
    if history.views:
        engine.view("viewed", history.views)
        engine.write(
            f"""SELECT v.* FROM viewed v
                LEFT JOIN (SELECT DISTINCT session FROM lines WHERE {hidden}) h ON v.session = h.session
                WHERE h.session IS NULL AND {"TRUE" if day is None else f"COALESCE(v.day < {day}, TRUE)"}""",
            views,
        )
    return Holdout(
        History(kept, views if history.views else None, visible_links),
        History(held, None, hidden_links),
        "; ".join(methods),
        by_time=day is not None,
    )


def _split_links(links: pl.DataFrame, size: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A pair goes to one side whole, with its mirror image and its other relations.

    Links have no dates to show what a new product looks like, so some products lose all of theirs.
    """
    random = np.random.default_rng(seed)
    items, others = links["item"].to_numpy().astype(np.int64), links["other"].to_numpy().astype(np.int64)
    pairs, pair = np.unique(np.minimum(items, others) * size + np.maximum(items, others), return_inverse=True)
    linked, new = np.union1d(items, others), np.zeros(size, np.bool_)
    new[random.permutation(linked)[: round(PRODUCT_SHARE * len(linked))]] = True
    hidden = (random.random(len(pairs)) < LINK_SHARE)[pair] | new[items] | new[others]
    return links.filter(~hidden), links.filter(hidden)
