"""All files of order lines and events, merged into numbered purchases and views on disk."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from eccr.engines import Engine
from eccr.errors import InputError
from eccr.inputs import meanings as fates
from eccr.inputs.choices import FreeLines, mark_repeats, without_free_lines
from eccr.inputs.lines import Lines
from eccr.inputs.matching import Matcher
from eccr.inputs.meanings import CANCELLED, PURCHASE, RETURNED, VIEW, Meaning, understand
from eccr.inputs.restarts import keyed_lines
from eccr.inputs.shop import History
from eccr.inputs.wording import account, count, examples


def read_history(
    files: Sequence[Lines], matcher: Matcher, engine: Engine, scratch: Path
) -> tuple[History, FreeLines, list[str]]:
    queries, told, kept, any_free = [], [], {"orders": 0, "events": 0}, False
    totals = dict.fromkeys([PURCHASE, VIEW, CANCELLED, RETURNED], 0)
    for number, lines in enumerate(files):
        meaning, section = understand(lines, matcher), lines.columns.section
        tally = dict(lines.fetch(f"SELECT fate, COUNT(*) AS lines FROM ({meaning.query}) read GROUP BY fate").rows())
        _check_matched(lines, meaning, tally, matcher)
        told += _account(lines, meaning, tally)
        any_free |= meaning.free
        kept[section] += tally.get(PURCHASE, 0) + tally.get(VIEW, 0)
        if not kept[section] and not any(later.columns.section == section for later in files[number + 1 :]):
            reasons = "; ".join(_left_out(lines, meaning, tally))
            raise InputError(f"{lines.table.name}: has no {'views or ' * (section == 'events')}purchases: {reasons}.")
        totals = {fate: total + tally.get(fate, 0) for fate, total in totals.items()}
        queries.append(f"SELECT *, {number} AS file, {section == 'orders'} AS ordered FROM ({meaning.query}) read")
    engine.view("all_lines", " UNION ALL ".join(queries))
    history, free = keyed_lines(files, engine, scratch), FreeLines()
    if any_free:
        history, free = without_free_lines(history, matcher.catalog, engine)
    engine.view("history", history)

    purchases, views, sessions = (scratch / f"{name}.parquet" for name in ("purchases", "views", "sessions"))
    if kept["events"]:
        keys = (
            f"SELECT DISTINCT session_key FROM history WHERE fate IN ({PURCHASE}, {VIEW}) AND session_key IS NOT NULL"
        )
        engine.write(f"WITH visits AS ({keys}) {_numbered('visits', 'session_key')}", sessions)
        engine.view("session_numbers", sessions)
    if totals[VIEW]:
        engine.write(
            f"""SELECT s.number AS session, h.item, MIN(h.day) AS day
                FROM history h JOIN session_numbers s ON h.session_key = s.session_key
                WHERE h.fate = {VIEW} GROUP BY s.number, h.item""",
            views,
        )
    orders = 0
    if totals[PURCHASE]:
        returns, events = bool(totals[CANCELLED] + totals[RETURNED]), bool(kept["events"])
        sold = _sold(returns=returns, several_files=len(files) > 1, events=events)
        query = _purchases(sold, orders=bool(kept["orders"]), events=events)
        if any({"customer_id", "visitor_id"} & lines.headers.keys() for lines in files):
            mark_repeats(query, engine, purchases)
        else:
            engine.write(f"SELECT basket, item, day, session FROM ({query}) bought", purchases)
        engine.view("purchases", purchases)
        orders, rows, counted = engine.fetch(
            "SELECT COALESCE(MAX(basket) + 1, 0) AS orders, COUNT(*) AS lines, COUNT(basket) AS counted FROM purchases"
        ).row(0)
        told.append(f"{count(counted, 'purchase')} in {count(orders, 'order')}, counting a product once an order.")
        told += free.account(matcher.catalog)
        if rows > counted:
            told.append(
                f"  {count(rows - counted, 'purchase event')} on the order files' days only link views to sales."
            )
    for lines in files:
        lines.discard()
    return History(purchases if orders else None, views if totals[VIEW] else None), free, told


def _numbered(keys: str, key: str) -> str:
    """A query that numbers the rows of `keys` from 0, by their `key` alone.

    Ranking within groups of the same ending spreads the work, where one ranking would sort everything in one place.
    """
    return f"""
        SELECT k.*, CAST(e.earlier + ROW_NUMBER() OVER (PARTITION BY e.ending ORDER BY k.{key}) - 1 AS BIGINT) AS number
        FROM {keys} k
        JOIN (SELECT ending, CAST(SUM(size) OVER (ORDER BY ending) - size AS BIGINT) AS earlier
              FROM (SELECT RIGHT({key}, 2) AS ending, COUNT(*) AS size FROM {keys} GROUP BY RIGHT({key}, 2)) sizes) e
        ON RIGHT(k.{key}, 2) = e.ending"""


def _sold(*, returns: bool, several_files: bool, events: bool) -> str:
    """A query with one row a product in an order, however many lines and files say so. It does only what is needed."""
    facts = "MIN(day) AS day, MIN(customer) AS customer"
    facts += ", MIN(session_key) AS session_key, MAX(ordered) AS ordered" if events else ""
    if not returns:
        return f"SELECT order_key, item, {facts} FROM history WHERE fate = {PURCHASE} GROUP BY order_key, item"
    by_file = f"""
        SELECT order_key, item, {facts}, MAX(fate = {CANCELLED}) AS cancelled,
               SUM(CASE WHEN fate = {PURCHASE} THEN quantity ELSE 0 END) AS bought,
               SUM(CASE WHEN fate = {RETURNED} THEN -quantity ELSE 0 END) AS returned
        FROM history WHERE fate IN ({PURCHASE}, {CANCELLED}, {RETURNED}) GROUP BY order_key, item, file"""
    if not several_files:
        return f"SELECT * FROM ({by_file}) by_file WHERE bought > returned"
    # Files may overlap, so quantities add up only within one. A cancellation in any of them stands.
    return f"""SELECT order_key, item, {facts} FROM ({by_file}) by_file
               GROUP BY order_key, item HAVING MAX(bought) > MAX(returned) AND NOT MAX(cancelled AND bought = 0)"""


def _purchases(sold: str, *, orders: bool, events: bool) -> str:
    baskets = "SELECT order_key, MIN(day) AS day FROM sold GROUP BY order_key"
    if orders and events:
        # A log's purchases are the same sales again, wherever the order files may cover them. They get no basket.
        baskets = """
            SELECT order_key, MIN(day) AS day FROM sold
            CROSS JOIN (SELECT MIN(day) AS opening, MAX(day) AS closing FROM sold WHERE ordered) period
            GROUP BY order_key HAVING MAX(ordered OR day < opening OR day > closing)"""
    return f"""
        WITH sold AS ({sold}), baskets AS ({baskets})
        SELECT b.number AS basket, sold.item, COALESCE(b.day, sold.day) AS day,
               {"s.number" if events else "CAST(NULL AS BIGINT)"} AS session, sold.customer
        FROM sold LEFT JOIN ({_numbered("baskets", "order_key")}) b ON sold.order_key = b.order_key
        {"LEFT JOIN session_numbers s ON sold.session_key = s.session_key" if events else ""}"""


def _named(products: pl.DataFrame, *roles: str) -> pl.Series:
    cells = products.select(pl.coalesce(pl.selectors.by_name(*roles, require_all=False), pl.lit(None, pl.String)))
    return cells.to_series().drop_nulls().unique(maintain_order=True)


def _check_matched(lines: Lines, meaning: Meaning, tally: dict[int, int], matcher: Matcher) -> None:
    total = sum(number for fate, number in tally.items() if fate not in (fates.OTHER_EVENT, fates.NO_PRODUCT))
    matched = total - tally.get(fates.NOT_IN_CATALOG, 0) - tally.get(fates.SEVERAL, 0)
    failed = pl.concat([meaning.unknown, meaning.ambiguous])
    codes = _named(failed, "item_id", "sku")
    shown = codes if len(codes) else _named(failed, "title")
    matcher.check_share(lines.table.name, matched, total, shown, lines.table.settings.least_matched)


def _left_out(lines: Lines, meaning: Meaning, tally: dict[int, int]) -> list[str]:
    def such_as(values: pl.Series | list[str]) -> str:
        return f" ({examples(values)})" if len(values) else ""

    visit = "a session id" if lines.columns.section == "events" else "a customer and a date"
    reasons = {
        fates.OTHER_EVENT: f"of other events{such_as(meaning.other_events)}; inputs.event_names can map them",
        fates.NO_PRODUCT: "without a product",
        # A custom line's name can hold a customer's, so only codes are shown.
        fates.NOT_IN_CATALOG: f"not in the catalog{such_as(_named(meaning.unknown, 'item_id', 'sku'))}",
        fates.SEVERAL: f"that could be several products{such_as(_named(meaning.ambiguous, 'item_id', 'sku', 'title'))}",
        fates.NO_ORDER: f"without {'an order id' if 'order_id' in lines.headers else visit}",
        fates.NO_SESSION: "without a session id",
        CANCELLED: "cancelled or refunded",
        RETURNED: "returned, or with a quantity of zero or less",
    }
    return [f"{count(tally[fate], 'line')} {reason}" for fate, reason in reasons.items() if fate in tally]


def _account(lines: Lines, meaning: Meaning, tally: dict[int, int]) -> list[str]:
    if lines.columns.section == "orders":
        shape = lines.columns.shape if "order_id" in lines.headers else "a customer's lines of one day as an order"
        read = count(tally.get(PURCHASE, 0), "order line") + f", read with {shape}" * bool(shape)
    else:
        read = f"{count(tally.get(VIEW, 0), 'view')} and {count(tally.get(PURCHASE, 0), 'purchase')}"
    unread = (
        f"the unreadable {what} of {count(number, 'line')}" for what, number in meaning.unreadable.items() if number
    )
    return account(lines.table.name, read, [*_left_out(lines, meaning, tally), *unread])
