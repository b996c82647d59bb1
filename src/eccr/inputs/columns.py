"""Which of a file's columns is which: by the config, else by the names that exports commonly use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from eccr.errors import InputError
from eccr.inputs.settings import InputSettings
from eccr.inputs.tables import Source, Table, read_table

Section = Literal["catalog", "orders", "events", "links", "compatible"]
Names = Mapping[str, str]  # each role's names, best first, separated by spaces

_IDS = "item_id product_id stock_code product_code item_code article_id article_number product_number asin"
_SKUS = "sku variant_sku product_sku item_sku"
_TITLES = "title product_title product_name item_name item_title"
_PAIR = {
    "item_id": f"{_IDS} {_SKUS} id item source_id source from",
    "other_id": "other_id other_item_id other_sku related_id related_sku other target_id target to",
}
_CATALOG = {
    "item_id": f"{_IDS} id {_SKUS} handle code item_number",
    "title": f"{_TITLES} name product description",
    "description": "description product_description long_description body_html body",
    "product_type": "product_type type item_type",
    "categories": "categories category category_path product_category category_name category_code",
    "tags": "tags keywords",
    "parent_id": "parent_id parent_sku parent item_group_id",
    "available": "available is_available in_stock is_in_stock availability stock_status stock stock_quantity inventory "
    "stock_qty stock_level quantity_in_stock inventory_quantity",
    "price": "price unit_price",
    "url": "url product_url link",
    "image": "image image_url image_link im_url",
}
# A bare `name` is no title here, since it is as often the customer's.
_LINE = {
    "order_id": "order_id order_number order_no invoice_no invoice_number invoice_id invoice transaction_id basket_id "
    "receipt_id order ecommerce.transaction_id",
    "item_id": f"{_IDS} variant_id variation_id items.item_id items.product_id line_items.product_id item product",
    "sku": f"{_SKUS} lineitem_sku items.sku line_items.sku",
    "title": "product_title product_name item_name item_title lineitem_name items.item_name items.name "
    "line_items.name title item_description product_description description",
    "brand": "brand vendor item_brand items.item_brand",
    "category": "category_code category item_category product_category product_type items.item_category",
    "price": "price unit_price item_price item_cost lineitem_price items.price line_items.price",
    "timestamp": "timestamp order_date invoice_date event_date event_time event_timestamp created_at date_created "
    "ordered_at purchase_date transaction_date datetime date time",
    "quantity": "quantity qty lineitem_quantity quantity_refund qty_ordered item_quantity items.quantity "
    "line_items.quantity",
}
_SALE = {
    "status": "status order_status financial_status payment_status item_status line_status fulfillment_status "
    "order_state transaction_type",
    "cancelled": "cancelled_at canceled_at cancelled canceled is_cancelled is_canceled",
    "returned": "returned is_returned is_return returned_at refunded is_refunded",
}
_EVENT = {
    "session_id": "session_id user_session ga_session_id session visit_id",
    "visitor_id": "user_pseudo_id visitor_id client_id anonymous_id user_id",
    "event": "event event_type event_name action",
}
NAMES: dict[Section, Names] = {
    "catalog": _CATALOG,
    "orders": _LINE | _SALE,
    "events": _LINE | _EVENT | {"title": _LINE["title"].partition(" title ")[0] + " title"},
    "links": _PAIR | {"relation": "relation relation_type link_type type", "count": "count weight"},
    "compatible": _PAIR | {"compatible": "compatible is_compatible fits"},
}
# A bare `order` is as often a position in a list.
HISTORY_MARKS = [
    name for name in f"{_LINE['order_id']} lineitem_name {_EVENT['session_id']}".split() if name != "order"
]
# Exports in which a usual name means something else, by the headers that give them away.
_EXCEPTIONS: dict[Section, dict[str, Names]] = {
    "orders": {
        "name lineitem_name": {"order_id": "name"},  # Shopify
        # In Magento and WooCommerce, `item_id` numbers the order's line.
        "item_id product_id": {"item_id": "product_id"},
        "order_number order_status item_name": {"item_id": "product_id variation_id", "order_id": "order_number"},
    }
}


@dataclass(frozen=True)
class Columns:
    """A table, and the headers that play each role."""

    table: Table
    section: Section
    headers: dict[str, list[str]]  # best first; only roles that the table has

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    def __getitem__(self, role: str) -> str:
        return self.headers[role][0]

    def require(self, *roles: str) -> None:
        """Stop unless the table has one of these roles."""
        if any(role in self for role in roles):
            return
        names, label = [header for header in self.table.headers if "\0" not in header], "Its columns are"
        if self.section in ("orders", "events"):  # without a header, the first row may be a customer's details
            names, label = [self[role] for role in self.headers], "Of its columns, eccr knows"
        shown = ", ".join(name[:40] for name in names[:20]) + (", ..." if len(names) > 20 else "")
        found = f"{label}: {shown}." if self.headers else "No row looks like a header."
        raise InputError(
            f"{self.table.name}: has no {roles[0]} column. {found} "
            f'Rename the column, or set inputs.{self.section}.{roles[0]} = "its name" in the config.'
        )


def open_table(source: Source, section: Section, settings: InputSettings, label: str = "") -> Table:
    known = " ".join(NAMES[section].values()).split()
    return read_table(source, label or f"the {section} table", settings, [*known, *getattr(settings, section).values()])


def find_columns(table: Table, section: Section) -> Columns:
    names = dict(NAMES[section])
    for marks, changes in _EXCEPTIONS.get(section, {}).items():
        if all(map(table.find, marks.split())):
            names |= changes
    mapped: dict[str, str] = getattr(table.settings, section)
    headers = {role: _present(table, [name]) for role, name in mapped.items() if name}
    for role, found in headers.items():
        if not found:
            raise InputError(f"{table.name}: has no column {mapped[role]!r}, which inputs.{section}.{role} names.")
    for role, usual in names.items():
        taken = {found[0] for found in headers.values()}
        if role not in mapped and (found := [name for name in _present(table, usual.split()) if name not in taken]):
            headers[role] = found
    for header, *_ in headers.values():
        if any(name.startswith(f"{header}\0") for name in table.headers):
            raise InputError(f"{table.name}: has two columns named {header!r}.")
    return Columns(table, section, headers)


def _present(table: Table, names: Sequence[str]) -> list[str]:
    found = map(table.find, names)
    return list(dict.fromkeys(header for header in found if header))
