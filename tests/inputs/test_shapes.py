"""One small history, in each shape that people keep orders in."""

import json

import polars as pl
import pytest
from inputs.test_tables import text, workbook

from eccr.errors import InputError
from eccr.inputs import delimited

NAMES = {"TP": "Teapot", "TS": "Tea Strainer", "CU": "Maker's Café Cup", "TR": "Tray"}
CATALOG = text([("item_id", "title"), *NAMES.items()])
BASKETS = [["TP", "TS"], ["CU"], ["TS", "TP", "TR"], ["TR", "CU"], ["TP"], ["TP", "TS"]]
NAMED = [[NAMES[code] for code in basket] for basket in BASKETS]
# Each line's order, place in it, code, name and date.
LINES = [
    (100 + order, place, code, NAMES[code], f"2025-03-{20 + order // 2}")
    for order, basket in enumerate(BASKETS)
    for place, code in enumerate(basket)
]


def in_a_cell(header, write):
    return text([("order_id", header), *((order, write(names)) for order, names in enumerate(NAMED))])


def matrix(yes, no, first=None):
    rows = [list(NAMES.values()), *([yes if code in basket else no for code in NAMES] for basket in BASKETS)]
    return text(rows if first is None else ([at - 1 if at else first, *row] for at, row in enumerate(rows)))


def lines(header, row, **dialect):
    return text([header.split(","), *(row(*line) for line in LINES)], **dialect)


def packed(code):
    return (
        f"Product ID: {70 + list(NAMES).index(code)}, Product Qty: 1, Product SKU: {code}, "
        f"Product Name: {NAMES[code]}, Product Variation Details: Size: S | M, Product Unit Price: 6.00"
    )


SHAPES = {
    "ragged rows": text(NAMED),
    "ragged rows with semicolons, padded": text(([*names, "", ""][:3] for names in NAMED), delimiter=";"),
    "ragged rows in a workbook": workbook(Baskets=NAMED),
    "ragged rows under one name": text([["Items"], *NAMED]),
    "a Python list": in_a_cell("Product", repr),
    "a JSON list": in_a_cell("items", json.dumps),
    "a database's array": in_a_cell("items", lambda names: "{" + ",".join(names) + "}"),
    "names and commas": in_a_cell("Product", ", ".join),
    "names and quantities": in_a_cell("Products", lambda names: "; ".join(f"2x {name}" for name in names)),
    "a list and no id": text([["items"], *(["|".join(names)] for names in NAMED)]),
    "a typed list": pl.DataFrame({"order_id": range(len(NAMED)), "items": NAMED}),
    "ones and zeros": matrix(1, 0),
    "ones and an odd cell": matrix(1, 0).replace("0,0,1,0", "0,0,1e0,0"),
    "ones and an odd quantity": matrix(1, 0).replace("1", "3", 1),
    "true and false under an index": matrix(True, False, first=""),
    "crosses and blanks, with ids": matrix("x", "", first="TID"),
    "quantities, with ids of an unknown name": matrix(2, 0, first="Nr"),
    "numbered columns": text([["Item(s)", "Item 1", "Item 2", "Item 3"], *([len(row), *row] for row in NAMED)]),
    "numbered columns with ids": text(
        [["Order", "product_1", "product_2", "product_3"], *([at, *names] for at, names in enumerate(NAMED))]
    ),
    "numbered columns backwards": text(
        row[::-1] for row in [["SKU1", "SKU2", "SKU3"], *([*r, "", ""][:3] for r in NAMED)]
    ),
    "pandas' numbered columns": text([[0, 1, 2], *NAMED]),
    "customer and date": lines(
        "Member_number,Date,itemDescription", lambda order, _, __, name, day: (1 + order % 2, day, name)
    ),
    "transaction and item": lines("Transaction,Item", lambda order, _, __, name, ___: (order, name)),
    "transaction and items": lines("TransactionNo,Items", lambda order, _, __, name, ___: (order, name)),
    "ids on first rows": lines("order_id,title", lambda order, place, _, name, __: ("" if place else order, name)),
    "Odoo": lines(
        "Order Reference,Order Date,Status,Order Lines/Product,Order Lines/Quantity",
        lambda order, place, code, name, day: (
            *([""] * 3 if place else [order, day, "Sales Order"]),
            f"[{code}] {name}",
            1,
        ),
    )
    + "S1,2025-03-25,Quotation,[TP] Teapot,1\n,,,[TR] Tray,1\n",
    "Amazon": lines(
        "amazon-order-id,purchase-date,order-status,product-name,sku,asin,item-status,quantity",
        lambda order, _, code, name, day: (
            order,
            f"{day}T10:00:00+00:00",
            "Shipped",
            name,
            code,
            f"B0{code}",
            "Shipped",
            1,
        ),
        delimiter="\t",
    )
    + "9\t2025-03-25T10:00:00+00:00\tCancelled\tTray\tTR\tB0TR\t\t0\n",
    "Etsy": lines(
        "Sale Date,Item Name,Quantity,Transaction ID,Listing ID,Order ID,SKU",
        lambda order, place, code, name, day: (
            f"03/{day[-2:]}/25",
            "An old name" if order == 104 else name,
            1,
            f"{order}{place}",
            f"7{ord(code[1])}",
            order,
            "",
        ),
    ),
    "Square": lines(
        "Date,Category,Item,Qty,SKU,Gross Sales,Transaction ID,Event Type",
        lambda order, place, code, name, day: (
            day,
            "Kitchen",
            name,
            1,
            "" if place else code,
            "$6.00",
            order,
            "Payment",
        ),
    ),
    "BigCommerce": text(
        [("Order ID", "Product Details"), *((at, "|".join(map(packed, row))) for at, row in enumerate(BASKETS))]
    ),
}


def titles(result):
    return sorted(sorted(result.titles[item] for item in basket) for basket in result.baskets)


@pytest.mark.parametrize("catalog", [CATALOG, None], ids=["with a catalog", "alone"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_baskets(read, shape, catalog):
    assert titles(read(catalog, orders=SHAPES[shape])) == sorted(map(sorted, NAMED))


def test_baskets_without_ids_stay_apart_across_files(read):
    assert titles(read(CATALOG, orders=[text(NAMED), text(NAMED[::-1])])) == sorted(map(sorted, NAMED * 2))


def test_an_order_continues_into_the_next_batch(read, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_A_BATCH", 15)
    assert titles(read(CATALOG, orders=SHAPES["Odoo"])) == sorted(map(sorted, NAMED))


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        ("1001,Teapot,1\n1001,Tray,2\n1002,Teapot,1,gift\n", "If each row is a basket"),
        ("Beleg;Artikel\n1;Teapot\n1;Tray\n2;Teapot\n", "inputs.orders.order_id"),
        ("Teapot,Tray\nCup,Saucer\nTeapot,Tray\n", "If each row is a basket"),
        ('order_id,product\n1,"Mug, blue"\n2,"Pot, red"\n', "may be a list of products joined by ','"),
        ('order_id,items\n1,"[{""sku"": 1}]"\n', "a list of records"),
        ("order_id,items,paid\n1,2,yes\n2,1,no\n", "has no item_id column"),
        ("user_id,item_id,event,date\n1,mug,view,2025-01-01\n", "Give it as --events"),
    ],
)
def test_a_doubtful_shape_is_named_and_not_fitted(read, orders, message):
    with pytest.raises(InputError, match=f"orders.csv: .*{message}"):
        read(None, orders=orders)


def test_a_title_with_commas_is_one_product(read):
    orders = 'order_id,product\n1,"Mug, blue"\n2,"Pot, red"\n'
    assert read('id,title\na,"Mug, blue"\nb,"Pot, red"\n', orders=orders).baskets == [["a"], ["b"]]
    assert len(read(None, orders=orders, config={"orders": {"title": "product"}}).ids) == 2
    assert len(read(None, orders=orders.replace("2,", "1,")).ids) == 2


def ga4_event(name, session, *items):
    """As BigQuery's export has it."""
    params = [
        {"key": "page_title", "value": {"string_value": "Shop", "int_value": None}},
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": str(session)}},
    ]
    return {
        "event_date": "20250320",
        "event_name": name,
        "event_params": params,
        "user_pseudo_id": "7.7",
        "user_properties": [],
        "ecommerce": {"transaction_id": "T1"} if name == "purchase" else {},
        "items": [{"item_id": item, "item_name": NAMES[item], "item_params": []} for item in items],
    }


@pytest.mark.parametrize("catalog", [CATALOG, None])
def test_ga4_has_sessions_among_its_parameters_and_quiet_days(read, catalog):
    busy = [ga4_event("view_item", session, item) for session, item in ((1, "TP"), (1, "CU"), (2, "TR"))]
    busy = "\n".join(map(json.dumps, [*busy, ga4_event("purchase", 1, "TP", "TS")]))
    quiet = json.dumps(ga4_event("page_view", 3))
    result = read(catalog, events=[quiet, busy, ""])
    assert (result.sessions, result.baskets) == ([["CU", "TP"], ["TR"]], [["TP", "TS"]])
    assert "has no events with items. It was skipped." in result.account
    with pytest.raises(InputError, match="has no events with items"):
        read(catalog, events=quiet)
    assert read(catalog, orders=SHAPES["Amazon"], events=quiet).views is None


def test_a_catalog_may_have_categories_in_place_of_titles(read):
    result = read("product_id,product_category_name,weight\nTP,cozinha,200\nTS,cozinha,9\n")
    assert result.titles == {"TP": "TP", "TS": "TS"}
    assert result.catalog.products["categories"].to_list() == [["cozinha"]] * 2
    with pytest.raises(InputError, match="has no title column"):
        read("id,category,Bezeichnung\n1,Küche,Teekanne\n2,Küche,Teesieb\n")
    with pytest.raises(InputError, match="holds orders or events"):
        read("customer_id,product_id,category\n1,TP,Kitchen\n1,TS,Kitchen\n")


@pytest.mark.parametrize(
    "header", ["ID,Тип,Артикул,Имя,Опубликован,Апсейл", "ID,Typ,Artikelnummer,Name,Veröffentlicht,Zusatzverkäufe"]
)
def test_a_translated_woocommerce_export_may_lack_columns(read, header):
    catalog = read(f"{header}\n1,simple,,Teapot,1,TS\n2,simple,TS,Strainer,-1,\n").catalog
    assert catalog.platform == "woocommerce"
    assert catalog.products.select("item_id", "sellable").rows() == [("TS", False), ("id:1", True)]
    assert catalog.listings["page_links"].to_list() == [[], ["TS"]]
