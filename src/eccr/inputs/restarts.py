"""Whether an id that recurs is one order or session, as where exports overlap, or two, as where numbers restart."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from eccr.engines import Engine
from eccr.errors import InputError
from eccr.inputs.lines import Lines
from eccr.inputs.meanings import PURCHASE, VIEW

_FACTS = "customer, item, day, quantity, free, fate, file, ordered"  # of a line, beside its two keys
# Cutting a log in two splits the orders and sessions that are open at that moment, but no larger share than this.
_SPLIT_BY_A_CUT = 0.1
# Lines of one order may be dated when they were paid or sent, but hardly a week apart.
_FAR_APART_DAYS = 7
# Summed, it tells sets of products apart. The engines' own hashes differ from each other.
_SCATTERED = "CAST(item + 50021 AS BIGINT) * (item + 50021) % 2147483647 * (item + 7) % 2147483647"


def keyed_lines(files: Sequence[Lines], engine: Engine, scratch: Path) -> str:
    """A query of the view `all_lines`, whose order and session keys differ where equal ids mean different things."""
    restart = files[0].table.settings.ids_restart
    order, session = "order_key", "session_key"
    by_day = {key: restart is None and _restart_by_day(key, files, engine) for key in (order, session)}
    if restart:
        order, session = (f"CAST(file AS STRING) || ' ' || {key}" if _several(key, files) else key for key in by_day)
    elif by_day[session]:  # and not by the file, since some of the files may still overlap
        session = f"COALESCE(CAST(MIN(day) OVER (PARTITION BY {session}, file) AS STRING), '') || ' ' || {session}"
    lines = f"SELECT {order} AS order_key, {session} AS session_key, {_FACTS} FROM all_lines"
    return lines if restart is False else _split_by_date(lines, engine, scratch, daily=by_day["order_key"])


def _several(key: str, files: Sequence[Lines]) -> bool:
    """Whether two files of one sort have this key."""
    sections = [lines.columns.section for lines in files if key == "order_key" or lines.columns.section == "events"]
    return len(sections) > len(set(sections))


def _restart_by_day(key: str, files: Sequence[Lines], engine: Engine) -> bool:
    """Whether the ids that files share mostly have other days and other products."""
    what = key.removesuffix("_key")
    if not _several(key, files):
        return False

    def most(column: str) -> pl.Expr:
        return 2 * pl.col(column) >= pl.col("shared")

    many = pl.col("shared") > _SPLIT_BY_A_CUT * pl.col("ids")
    # Two tills may give out the same numbers on one day, but they do not keep in step.
    in_step = most("same_day") & ((pl.col("common_days") > 1) | (what == "session"))
    differing = _compared(key, engine).filter(~most("alike"), ~in_step).sort("file")
    if len(doubtful := differing.filter(~most("apart"), many, pl.col("shared") > 1)):
        file, earlier, shared = doubtful.select("file", "earlier", "shared").row(0)
        raise InputError(
            f"{files[file].table.name}: has {shared:,} {what} ids of {files[earlier].table.name} again, with other "
            f"products, and no dates tell them apart. Set inputs.ids_restart to true if each file numbers its own "
            f"{what}s, or to false if one {what}'s lines may be in several files."
        )
    # Orders that are far apart are split in any case, and some sessions run past midnight.
    return len(differing.filter(most("near") if what == "order" else most("apart") & many)) > 0


def _split_by_date(lines: str, engine: Engine, scratch: Path, *, daily: bool) -> str:
    """The query `lines`, where an `order_key` that is bought under again after a gap starts another order.

    A return or cancellation, however late, stays with the last order before it.
    """
    engine.view("dated", lines)
    days = f"SELECT DISTINCT order_key, day FROM dated WHERE fate = {PURCHASE} AND day IS NOT NULL"
    ids, recurring, often = engine.fetch(
        f"""SELECT COUNT(*) AS ids, COUNT(CASE WHEN span > 1 THEN 1 END) AS recurring,
                   COUNT(CASE WHEN span > 1 AND days > 2 THEN 1 END) AS often
            FROM (SELECT MAX(day) - MIN(day) AS span, COUNT(*) AS days FROM ({days}) days GROUP BY order_key) spans"""
    ).row(0)
    if not recurring and not daily:
        return lines
    gap = 1 if daily or 2 * often > ids else _FAR_APART_DAYS  # a till may start from 1 each morning
    in_turn = "OVER (PARTITION BY order_key ORDER BY day)"
    engine.write(
        f"""SELECT order_key AS id, day AS since, LEAD(day) {in_turn} AS ended
            FROM (SELECT order_key, day, day - LAG(day) {in_turn} AS gap FROM ({days}) days) gaps WHERE gap >= {gap}""",
        restarts := scratch / "restarts.parquet",
    )
    engine.view("restarts", restarts)
    return f"""SELECT COALESCE(CAST(since AS STRING) || ' again ', '') || order_key AS order_key, session_key, {_FACTS}
               FROM dated LEFT JOIN restarts ON order_key = id AND day >= since AND day < COALESCE(ended, day + 1)"""


def _compared(key: str, engine: Engine) -> pl.DataFrame:
    """Each file's `ids`, and those `shared` with an `earlier` file: `alike` in products, on the `same_day` or `apart`.

    Views are compared with views alone, since a session's purchases may be in a file of their own.
    """
    before = f"OVER (PARTITION BY ordered, fate, {key} ORDER BY file)"
    return engine.fetch(f"""
        SELECT file, COUNT(*) AS ids, COUNT(previous) AS shared, MAX(previous) AS earlier,
               COUNT(CASE WHEN same_products THEN 1 END) AS alike,
               COUNT(CASE WHEN gap = 0 THEN 1 END) AS same_day,
               COUNT(DISTINCT CASE WHEN gap = 0 THEN day END) AS common_days,
               COUNT(CASE WHEN gap <> 0 THEN 1 END) AS apart,
               COUNT(CASE WHEN gap <> 0 AND ABS(gap) < {_FAR_APART_DAYS} THEN 1 END) AS near
        FROM (SELECT file, day, LAG(file) {before} AS previous, day - LAG(day) {before} AS gap,
                     products = LAG(products) {before} AS same_products
              FROM (SELECT ordered, fate, {key}, file, MIN(day) AS day, SUM(DISTINCT {_SCATTERED}) AS products
                    FROM all_lines WHERE fate IN ({PURCHASE}, {VIEW}) AND {key} IS NOT NULL
                    GROUP BY ordered, fate, {key}, file) contents) compared
        GROUP BY file""")
