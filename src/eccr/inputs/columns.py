"""Which of a file's columns is which: by the config, else by the names that exports commonly use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from eccr.errors import InputError
from eccr.inputs.settings import InputSettings
from eccr.inputs.tables import Source, Table, read_table

Section = Literal["catalog", "orders", "events", "links", "compatible"]
Names = Mapping[str, str]  # each role's names, best first, separated by spaces

_HISTORY = ("orders", "events")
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
    "categories": "categories category category_path product_category category_name category_code "
    "product_category_name",
    "tags": "tags keywords",
    "parent_id": "parent_id parent_sku parent item_group_id",
    "available": "available is_available in_stock is_in_stock availability stock_status stock stock_quantity inventory "
    "stock_qty stock_level quantity_in_stock inventory_quantity",
    "price": "price unit_price",
    "url": "url product_url link",
    "image": "image image_url image_link im_url",
}
# A bare `name` is no title here, since it is as often the customer's.
_ORDER_IDS = (
    "order_id order_number order_no amazon_order_id order_reference order_ref invoice_no invoice_number invoice_id "
    "invoice transaction_id transaction_no transaction_number basket_id receipt_id receipt_no receipt_number bill_no"
)
_LINE = {
    "order_id": f"{_ORDER_IDS} cart_id sale_id ticket_id order ecommerce.transaction_id transaction receipt tid",
    "item_id": f"{_IDS} listing_id variant_id variation_id items.item_id items.product_id line_items.product_id",
    "sku": f"{_SKUS} seller_sku lineitem_sku items.sku line_items.sku order_lines_product_internal_reference",
    "title": "product_title product_name item_name item_title lineitem_name items.item_name items.name "
    "line_items.name title item_description product_description description",
    "brand": "brand vendor item_brand items.item_brand",
    "category": "category_code category item_category product_category product_type items.item_category",
    "price": "price unit_price item_price item_cost lineitem_price items.price line_items.price "
    "order_lines_unit_price order_line_price_unit gross_sales",
    "timestamp": "timestamp order_date invoice_date event_date event_time event_timestamp created_at date_created "
    "ordered_at purchase_date sale_date transaction_date date_order datetime date time",
    "quantity": "quantity qty lineitem_quantity quantity_refund qty_ordered item_quantity items.quantity "
    "line_items.quantity quantity_purchased order_lines_quantity order_line_product_uom_qty",
}
# These hold a product's code in some files and its name in others.
_PRODUCT_NAMES = "item product order_lines_product order_line_product_id product_variant"
_SALE = {
    "status": "status order_status financial_status payment_status item_status line_status fulfillment_status "
    "order_state transaction_type event_type",
    "cancelled": "cancelled_at canceled_at cancelled canceled is_cancelled is_canceled",
    "returned": "returned is_returned is_return returned_at refunded is_refunded",
    "customer_id": "customer_id customer_number customer_no member_number member_id member_no client_id user_id "
    "buyer_id loyalty_id household_id partner_id customer.id customer_email buyer_email billing_email email_billing "
    "email customer buyer member customer_name",
    "total": "line_total line_amount item_total net_sales line_items.total order_lines_subtotal",
    "discount": "lineitem_discount line_discount line_items.total_discount item_promotion_discount",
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
HISTORY_MARKS = f"{_ORDER_IDS} lineitem_name customer_id member_number {_EVENT['session_id']}".split()
# Exports in which a usual name means something else, by the headers that give them away.
_EXCEPTIONS: dict[Section, dict[str, Names]] = {
    "orders": {
        "name lineitem_name": {"order_id": "name"},  # Shopify
        # In Magento and WooCommerce, `item_id` numbers the order's line.
        "item_id product_id": {"item_id": "product_id"},
        "order_number order_status item_name": {"item_id": "product_id variation_id", "order_id": "order_number"},
        "amazon_order_id sku": {"item_id": "sku", "sku": "asin"},  # the seller knows a product by its SKU
        "name order_line_product_id": {"order_id": "name", "status": "state"},  # Odoo, exported for importing
    }
}


@dataclass(frozen=True)
class Columns:
    """A table, and the headers that play each role."""

    table: Table
    section: Section
    headers: dict[str, list[str]]  # best first; only roles that the table has
    shape: str = ""  # in words, if the file has other than one row a line

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    def __getitem__(self, role: str) -> str:
        return self.headers[role][0]

    def require(self, *roles: str) -> None:
        """Stop unless the table has one of these roles."""
        if any(role in self for role in roles):
            return
        names, label = [header for header in self.table.headers if "\0" not in header], "Its columns are"
        if self.section in _HISTORY:  # without a header, the first row may be a customer's details
            names, label = [self[role] for role in self.headers], "Of its columns, eccr knows"
        shown = ", ".join(name[:40] for name in names[:20]) + (", ..." if len(names) > 20 else "")
        found = f"{label}: {shown}." if self.headers else "No row looks like a header."
        raise InputError(
            f"{self.table.name}: has no {roles[0]} column. {found} "
            f'Rename the column, or set inputs.{self.section}.{roles[0]} = "its name" in the config.'
        )


def open_table(source: Source, section: Section, settings: InputSettings, label: str = "") -> Table:
    known = " ".join([*NAMES[section].values(), f"{_PRODUCT_NAMES} items products" * (section in _HISTORY)]).split()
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
    if section in _HISTORY and (either := _present(table, _PRODUCT_NAMES.split())):
        coded = "sku" in headers and "title" not in headers
        roles = ("title",) if coded else ("item_id", "title")
        headers |= {role: either for role in roles if role not in headers and role not in mapped}
    # An export may well have two columns `Email`, and either tells customers apart.
    for header in (found[0] for role, found in headers.items() if role != "customer_id"):
        if any(name.startswith(f"{header}\0") for name in table.headers):
            raise InputError(f"{table.name}: has two columns named {header!r}.")
    return Columns(table, section, headers)


def _present(table: Table, names: Sequence[str]) -> list[str]:
    found = map(table.find, names)
    return list(dict.fromkeys(header for header in found if header))
