"""What each order line or event means: which product, on which day, and whether it is a sale, a view or neither."""

import re
from dataclasses import dataclass, field

import polars as pl

from eccr.errors import InputError
from eccr.inputs.headers import fold
from eccr.inputs.lines import FLAGS, Lines
from eccr.inputs.matching import AMBIGUOUS, UNKNOWN, Matcher
from eccr.inputs.values import MISSING, NO, days, is_one_of, numbers, plain, word

# What becomes of a line. Those after VIEW are left out.
PURCHASE, VIEW, OTHER_EVENT, NO_PRODUCT, NOT_IN_CATALOG, SEVERAL, NO_ORDER, NO_SESSION, CANCELLED, RETURNED = range(10)
_REFUND = -1
_NO_SALE = (
    "(wc|order|payment|fully)*(cancel+(ed|ation)?|void(ed)?|refund(ed)?|return(ed)?|failed|expired|trash|rejected|"
    "declined|fraud|(checkout|auto)?draft|quotation(sent)?|incomplete|abandoned|"
    "storniert|annul[eé]e?|cancelad[oa]|geannuleerd)(by.+)?"
)
_EVENTS = {
    VIEW: "view viewed viewitem itemview productview productviewed viewproduct viewedproduct detail pageview pv click",
    PURCHASE: "purchase purchased buy bought order transaction ecommercepurchase ordercompleted checkoutcompleted",
    _REFUND: "refund refunded orderrefunded return returned",
}
_BLANK = -3  # a line's item where it names none
_NO_TEXT = "CAST(NULL AS STRING)"
# In a catalog with more of them, a price of 0 means that none was entered.
_MOST_FREE_PRODUCTS = 0.2
PRODUCT_ROLES = ("item_id", "sku", "title", "brand", "price")


@dataclass
class Meaning:
    """A query with one row a line, and what the account needs to know about them."""

    query: str = ""
    unknown: pl.DataFrame = field(default_factory=pl.DataFrame)  # products that matched nothing, commonest first
    ambiguous: pl.DataFrame = field(default_factory=pl.DataFrame)
    other_events: list[str] = field(default_factory=list)
    free: bool = False  # whether any line may have cost nothing
    unreadable: dict[str, int] = field(default_factory=dict)  # lines, by what could not be read on them


def understand(lines: Lines, matcher: Matcher) -> Meaning:
    meaning = Meaning()
    item, day = _item(lines, matcher, meaning), _day(lines, meaning)
    action, quantity = _action(lines, meaning), _quantity(lines, meaning)
    session = _session(lines, day)
    customer = next((f"l.raw_{role}" for role in ("customer_id", "visitor_id") if role in lines.headers), _NO_TEXT)
    visit = session if lines.columns.section == "events" else f"CAST({day} AS STRING) || ' ' || {customer}"
    order = "l.raw_order_id" if "order_id" in lines.headers else f"'visit ' || {visit}"
    columns = lines.select(
        order_key=order,
        session_key=session,
        customer=customer,
        free=_free(lines, meaning, item, matcher),
        item=item,
        day=day,
        action=action,
        quantity=f"CASE WHEN {action} = {_REFUND} THEN -ABS({quantity}) ELSE {quantity} END",
        undone=_undone(lines, order),
    )
    meaning.query = f"""
        SELECT order_key, session_key, customer, item, day, quantity, free,
               CASE WHEN action = {OTHER_EVENT} THEN {OTHER_EVENT}
                    WHEN item = {_BLANK} THEN {NO_PRODUCT}
                    WHEN item = {UNKNOWN} THEN {NOT_IN_CATALOG}
                    WHEN item = {AMBIGUOUS} THEN {SEVERAL}
                    WHEN action = {VIEW} THEN CASE WHEN session_key IS NULL THEN {NO_SESSION} ELSE {VIEW} END
                    WHEN order_key IS NULL THEN {NO_ORDER}
                    WHEN quantity <= 0 THEN {RETURNED}
                    WHEN undone THEN {CANCELLED}
                    ELSE {PURCHASE} END AS fate
        FROM ({columns}) columns_read"""
    return meaning


def _item(lines: Lines, matcher: Matcher, meaning: Meaning) -> str:
    products = lines.distinct(*(role for role in PRODUCT_ROLES if role != "price" or "title" in lines.headers))
    if "price" in products.columns:
        products = products.with_columns(numbers(products["price"], lines.table, strict=False))
    names = [role for role in ("item_id", "sku", "title") if role in products.columns]
    # A product may be called NA, but otherwise such words mean that the line names none.
    blank = pl.all_horizontal(plain(pl.col(names)).is_in(MISSING).fill_null(True)) & (pl.col("item") == UNKNOWN)
    products = products.with_columns(item=matcher.match(products))
    if "item_id" in products:  # a marketplace's listing keeps its id when it is renamed, or loses its SKU
        known = pl.col("item").filter(pl.col("item") >= 0)
        same = pl.when(known.n_unique() == 1).then(known.first()).over("item_id")
        listed = (pl.col("item") == UNKNOWN) & ~plain(pl.col("item_id")).is_in([*MISSING, "0"])
        products = products.with_columns(item=pl.coalesce(pl.when(listed).then(same), "item"))
    products = products.with_columns(item=pl.when(blank).then(_BLANK).otherwise("item").cast(pl.Int32))
    meaning.unknown = without_custom_lines(products, lines).filter(pl.col("item") == UNKNOWN).select(names)
    # What follows the product's own title may be a customer's words, such as an engraving.
    doubtful = products.filter(pl.col("item") == AMBIGUOUS).select(names)
    meaning.ambiguous = doubtful.with_columns(pl.col("^title$").str.replace("(?s) [-–—] .*", ""))
    return lines.join(products, item=products["item"])["item"]


def without_custom_lines(products: pl.DataFrame, lines: Lines) -> pl.DataFrame:
    """An order's one-off line without a code was typed for one customer, and may name them."""
    codes = {"item_id", "sku"}.intersection(products.columns)
    if lines.columns.section != "orders" or "title" not in products or not codes:
        return products
    return products.filter(pl.any_horizontal(pl.col(codes).is_not_null()) | (pl.sum("lines").over("title") > 1))


def _unread(cells: pl.DataFrame, role: str, values: pl.Series) -> pl.DataFrame:
    return cells.filter(values.is_null() & ~plain(pl.col(role)).is_in(MISSING))


def _day(lines: Lines, meaning: Meaning) -> str:
    if "timestamp" not in lines.headers:
        return "CAST(NULL AS INT)"
    stamps, header = lines.distinct("timestamp"), lines.headers["timestamp"]
    day = days(stamps["timestamp"].alias(header), lines.table)
    unread = _unread(stamps, "timestamp", day)
    meaning.unreadable["date"] = int(unread["lines"].sum())
    if meaning.unreadable["date"] > int(stamps["lines"].filter(day.is_not_null()).sum()):
        # Only the shape is shown, in case the column holds something private.
        shape = re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", unread["timestamp"][0][:40]))
        raise InputError(
            f"{lines.table.name}: column {header!r} has cells like {shape!r}, which are not dates. Write them like "
            f'2024-01-31, or set inputs.{lines.columns.section}.timestamp to another column, or to "" for none.'
        )
    return lines.join(stamps, day=day)["day"]


def _quantity(lines: Lines, meaning: Meaning) -> str:
    if "quantity" not in lines.headers:
        return "1"
    cells = lines.distinct("quantity")
    quantity = numbers(cells["quantity"], lines.table, strict=False)
    meaning.unreadable["quantity"] = int(_unread(cells, "quantity", quantity)["lines"].sum())
    # In thousandths, so that sums of weights and lengths are exact in any order.
    return lines.join(cells, quantity=(1000 * quantity.fill_null(1).clip(-1e6, 1e6)).round().cast(pl.Int64))["quantity"]


def _free(lines: Lines, meaning: Meaning, item: str, matcher: Matcher) -> str:
    """Whether a line cost nothing. Where the file has no prices, the catalog's say."""
    if not {"price", "total"} & lines.headers.keys():
        free = (matcher.catalog.products["price"] == 0).arg_true()
        meaning.free = 0 < len(free) < _MOST_FREE_PRODUCTS * matcher.catalog.products["price"].count()
        return f"{item} IN ({', '.join(map(str, free))})" if meaning.free else "FALSE"
    roles = ["price", "total", *(["discount", "quantity"] if "discount" in lines.headers else [])]
    cells = lines.distinct(*roles)
    blank = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    price, total, discount, quantity = (
        numbers(cells[role], lines.table, strict=False) if role in cells else blank
        for role in ("price", "total", "discount", "quantity")
    )
    waived = (discount.abs() - price * quantity.fill_null(1)).abs() < 0.005
    free = ((total.fill_null(price) == 0) | waived).fill_null(False)
    meaning.free = free.any()
    return lines.join(cells, free=free)["free"] if meaning.free else "FALSE"


def _action(lines: Lines, meaning: Meaning) -> str:
    if "event" not in lines.headers:
        return str(PURCHASE)
    own = {"view": VIEW, "purchase": PURCHASE, "ignore": OTHER_EVENT}
    actions = {name: action for action, names in _EVENTS.items() for name in names.split()}
    actions |= {fold(name): own[action] for name, action in lines.table.settings.event_names.items()}
    events = lines.distinct("event")
    action = events.select(
        word(pl.col("event")).replace_strict(actions, default=OTHER_EVENT).cast(pl.Int32)
    ).to_series()
    meaning.other_events = events["event"].filter(action == OTHER_EVENT).drop_nulls().to_list()
    return lines.join(events, action=action)["action"]


def _session(lines: Lines, day: str) -> str:
    """A session's id; without one, a visitor's day."""
    if "session_id" in lines.headers:
        # GA4's session id is only its starting second, so it needs the visitor's beside it.
        if "visitor_id" in lines.headers and fold(lines.headers["session_id"]) == "gasessionid":
            return "l.raw_visitor_id || ' ' || l.raw_session_id"
        return "l.raw_session_id"
    if "visitor_id" in lines.headers:
        return f"COALESCE(CAST({day} AS STRING), '') || ' ' || l.raw_visitor_id"
    return _NO_TEXT


def _undone(lines: Lines, order: str) -> str:
    """Whether a status says that there was no sale. Exports often give an order's status on its first line alone."""
    more = [fold(status) for status in lines.table.settings.cancelled_statuses]
    verdicts = []
    for role in (role for role in lines.headers if role.startswith(FLAGS)):
        said = word(pl.col(role))
        if role.startswith("status"):
            undone = is_one_of(said, _NO_SALE) | said.is_in(more)
        else:
            undone = ~is_one_of(said, rf"{NO}|\D*0+\D*")
        cells = lines.distinct(role).with_columns(undone=pl.when(~plain(pl.col(role)).is_in(MISSING)).then(undone))
        whole_order = cells.select(pl.col("undone") & ~said.str.contains("return")).to_series()
        if cells["undone"].any():
            sql = lines.join(cells, undone=cells["undone"], whole_order=whole_order)
            spreads = cells["undone"].has_nulls() and whole_order.any() and not role.startswith("returned")
            inherited = f"MAX({sql['whole_order']}) OVER (PARTITION BY {order})" if spreads else "NULL"
            verdicts.append(f"COALESCE({sql['undone']}, {inherited}, FALSE)")
    return " OR ".join(verdicts) or "FALSE"
