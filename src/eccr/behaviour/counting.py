"""Purchases and views counted into pairs, by SQL that runs unchanged on every engine."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from eccr.engines import Engine

_HALF_LIFE_DAYS = 30
_SEASON_DAYS = 90
COMMON_SHARE = 1 / 3  # of all groups; a product in more may be packaging
_UNIT = 2**20  # weights are summed as whole numbers, which gives the same total in any order


@dataclass(frozen=True)
class Counts:
    """Sums over groups (orders or sessions): `count`, `weight`, which is lower in large groups, and `recent`."""

    groups: int
    oversized: int
    items: pl.DataFrame  # item, count, weight, recent, alone, first_day, last_day
    pairs: pl.DataFrame  # item, other, count, weight, recent; item < other
    beside_common: pl.DataFrame  # item, partner, count: every meeting of the products that are in many groups


def _timeliness(engine: Engine) -> str:
    """SQL for a line's weight: it halves each month, and the coming season of earlier years counts again."""
    last = engine.fetch("SELECT MAX(day) AS day FROM lines")["day"].item()
    if last is None:
        return "1"
    age = f"({int(last)} - COALESCE(day, {int(last)} - 180))"
    season = f"CASE WHEN {age} % 365 >= {365 - _SEASON_DAYS} THEN POWER(0.5, 1 + FLOOR({age} / 365.0)) ELSE 0 END"
    return f"GREATEST(POWER(0.5, {age} / CAST({_HALF_LIFE_DAYS} AS DOUBLE)), {season}, 0.001)"


def count_together(engine: Engine, lines: Path, group: str, largest: int) -> Counts:
    """Count how often two products share a `group`: an order's `basket`, or a `session` of views.

    A pair counts only where one of the two is new to the customer, so once a customer at most.
    """
    engine.view("lines", lines)
    repeats = "again" in engine.fetch("SELECT * FROM lines LIMIT 1").columns
    timely = _timeliness(engine)
    engine.view(
        "sizes",
        f"""SELECT {group} AS grp, COUNT(*) AS size, MAX({timely}) AS timely
            FROM lines WHERE {group} IS NOT NULL GROUP BY {group}""",
    )
    engine.keep(
        "members",
        f"""SELECT s.grp, l.item, l.day, s.size, {"l.again" if repeats else "FALSE"} AS again,
                   CAST(ROUND({_UNIT} / SQRT(s.size)) AS INT) AS weight,
                   CAST(ROUND({_UNIT} * s.timely / SQRT(s.size)) AS INT) AS recent
            FROM lines l JOIN sizes s ON l.{group} = s.grp WHERE s.size <= {largest}""",
        order="item",
    )
    # A double holds these whole numbers exactly, and is summed faster than the engines' widest integers.
    sums = "CAST(COUNT(*) AS FLOAT) AS count" + "".join(
        f", CAST(SUM(CAST(a.{name} AS DOUBLE)) / {_UNIT} AS FLOAT) AS {name}"
        for name in (["weight"] if timely == "1" else ["weight", "recent"])
    )
    groups, oversized = engine.fetch(
        f"SELECT COUNT(*) AS groups, COUNT(CASE WHEN size > {largest} THEN 1 END) AS oversized FROM sizes"
    ).row(0)
    items = engine.fetch(
        f"""SELECT item, {sums}, COUNT(CASE WHEN size = 1 THEN 1 END) AS alone,
                   MIN(day) AS first_day, MAX(day) AS last_day
            FROM members a GROUP BY item"""
    )
    meetings = f"members a JOIN lines b ON a.grp = b.{group}"
    pairs = engine.fetch(
        f"""SELECT a.item AS item, b.item AS other, {sums} FROM {meetings} AND a.item < b.item
            WHERE NOT {"(a.again AND b.again)" if repeats else "FALSE"} GROUP BY a.item, b.item"""
    )
    common = items.filter(pl.col("count") > COMMON_SHARE * (groups - oversized))["item"]
    is_common = f"a.item IN ({', '.join(map(str, common))})" if len(common) else "FALSE"
    beside_common = engine.fetch(
        f"""SELECT a.item AS item, b.item AS partner, COUNT(*) AS count FROM {meetings}
            WHERE {is_common} GROUP BY a.item, b.item"""
    )
    if timely == "1":
        items, pairs = (table.with_columns(recent="weight") for table in (items, pairs))
    return Counts(groups - oversized, oversized, items, pairs, beside_common)


def count_view_to_purchase(engine: Engine, views: Path, purchases: Path, largest: int) -> pl.DataFrame:
    """In how many sessions `item` was viewed and not bought, while `other` was bought."""
    engine.view("viewed", views)
    engine.view("purchases", purchases)
    engine.view("bought", "SELECT DISTINCT session, item FROM purchases WHERE session IS NOT NULL")
    small = f"GROUP BY session HAVING COUNT(*) <= {largest}"
    return engine.fetch(
        f"""SELECT v.item AS item, b.item AS other, CAST(COUNT(*) AS INT) AS count
            FROM viewed v
            JOIN (SELECT session FROM viewed {small}) few_views ON few_views.session = v.session
            JOIN (SELECT session FROM bought {small}) few_purchases ON few_purchases.session = v.session
            JOIN bought b ON b.session = v.session
            LEFT JOIN bought kept ON kept.session = v.session AND kept.item = v.item
            WHERE kept.item IS NULL GROUP BY v.item, b.item"""
    )
