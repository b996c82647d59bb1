import csv
import io
import random
import traceback
from collections import defaultdict

import polars as pl
import pytest

from eccr.errors import InputError

SHOPIFY = """Handle,Title,Vendor,Option1 Name,Option1 Value,Variant SKU,Variant Price
tee,Crew Tee,Acme,Size,S,'001,10
tee,,,,M,,10
tee-tall,Crew Tee,Acme,Size,XL,,10
glove-a,Glove,Acme,Title,Default Title,,20
glove-b,Glove,Bolt,Title,Default Title,,20
glove-c,Glove,Bolt,Title,Default Title,,35
cap-a,Cap,Acme,Title,Default Title,,5
cap-b,Cap,Acme,Title,Default Title,,5
bell,Bell,Acme,Title,Default Title,SHARED,4
pump,Pump - Mini,Acme,Size,S,SHARED,9
"""
COLUMNS = [
    "Name", "Email", "Financial Status", "Created at", "Lineitem quantity", "Lineitem name", "Lineitem price",
    "Lineitem sku", "Billing Name", "Shipping Street", "Phone", "Notes", "Cancelled at", "Vendor", "Id",
]  # fmt: skip
PRIVATE = {
    "Email": "PRIVATE@example.invalid",
    "Billing Name": "PRIVATE NAME",
    "Shipping Street": "1 PRIVATE STREET",
    "Phone": "PRIVATE 555",
    "Notes": "PRIVATE\nnote",
}


def shopify_orders(*orders, first_rows=()):
    """Each order is a list of (sku, name, vendor, price). As in Shopify, only its first row has the order's cells."""
    writer = csv.DictWriter(out := io.StringIO(), COLUMNS)
    writer.writeheader()
    for number, lines in enumerate(orders):
        first = PRIVATE | {"Financial Status": "paid", "Id": number} | dict(first_rows).get(number, {})
        for at, line in enumerate(lines):
            cells = dict(zip(["Lineitem sku", "Lineitem name", "Vendor", "Lineitem price"], line, strict=True))
            always = {"Name": f"#{1001 + number}", "Created at": "2024-03-25 10:00:00 -0400", "Lineitem quantity": 1}
            writer.writerow(cells | always | ({} if at else first))
    return out.getvalue()


BELL, TEE = ("SHARED", "Bell", "Acme", 4), ("001", "Crew Tee - S", "Acme", 10)


@pytest.mark.parametrize(
    ("line", "product"),
    [
        (("001", "An old name", "Acme", 1), "tee"),
        (("'001", "An old name", "Acme", 1), "tee"),
        (("", "Crew Tee - M", "Acme", 10), "tee"),
        (("", "Crew Tee - XL", "Acme", 10), "tee-tall"),
        (("", "Glove", "Acme", 15), "glove-a"),
        (("", "Glove", "Bolt", 35), "glove-c"),
        (("SHARED", "Pump - Mini - S", "Acme", 4), "pump"),
        (("", "Pump - Mini - Discontinued size", "Acme", 9), "pump"),
        (("", "Glove", "Bolt", 15), None),
        (("", "Cap", "Acme", 5), None),
        (("", "Crew Tee - L", "Acme", 10), None),
    ],
)
def test_a_line_is_settled_by_sku_name_options_vendor_and_price_or_else_reported(read, line, product):
    result = read(SHOPIFY, orders=shopify_orders([BELL, line]))
    assert result.baskets == [["bell", product] if product else ["bell"]]
    assert ("1 line that could be several products" in result.account) == (product is None)


def test_a_status_on_the_first_row_holds_for_the_whole_order(read):
    changes = {
        0: {"Financial Status": "refunded"},
        1: {"Financial Status": "voided"},
        2: {"Cancelled at": "2024-03-26 09:00:00 -0400"},
        3: {"Financial Status": "partially_refunded"},
        4: {"Financial Status": "pending"},
    }
    result = read(SHOPIFY, orders=shopify_orders(*[[BELL, TEE]] * 5, first_rows=changes))
    assert (result.baskets, result.days) == ([["bell", "tee"]] * 2, ["2024-03-25"])


def test_woocommerce_order_lines(read):
    catalog = "ID,Type,SKU,Name,Published,Parent\n1,simple,2,Mug,1,\n2,variable,,Tee,1,\n"
    catalog += "3,variation,,Tee - Red,1,id:2\n4,simple,p,Pot,1,\n"
    orders = (
        "Order Number,Order Status,Order Date,Name (Billing),Item ID,SKU,Item Name,Quantity (- Refund),Item Cost\n"
        "7,Completed,2024-03-25 10:00,PRIVATE,4,2,Mug,1,3\n7,Completed,2024-03-25 10:00,PRIVATE,1,,Tee - Red,1,9\n"
        "7,Completed,2024-03-25 10:00,PRIVATE,2,p,Pot,0,9\n8,wc-failed,2024-03-25 11:00,PRIVATE,3,p,Pot,1,9\n"
    )
    result = read(catalog, orders=orders)
    assert [sorted(result.titles[item] for item in basket) for basket in result.baskets] == [["Mug", "Tee"]]


def test_customers_are_in_no_file_account_or_error(read):
    custom = [("", "Engraving for PRIVATE NAME", "", 5), ("", "Cap - for PRIVATE NAME", "Acme", 5)]
    orders = shopify_orders([BELL, TEE], [BELL, TEE, *custom])
    assert "PRIVATE" not in read(SHOPIFY, orders=orders).account
    assert "PRIVATE" not in repr(read(None, orders=orders).catalog.products.rows())
    for path in read.folder.glob("scratch*/**/*.parquet"):
        assert "private" not in str(pl.read_parquet(path).rows()).lower()

    header, _, body = orders.partition("\n")
    for faulty in (
        body,
        body.replace("paid", "refunded"),
        orders.replace("PRIVATE NAME", "PRIVATE, NAME"),
        orders.replace('note"', "note"),
        header.replace("Created at", "Other").replace("Billing Name", "Created at") + "\n" + body.replace("2024", "x"),
        header.replace("Name,Email", "Number,Other") + "\n" + body,
        shopify_orders(custom),
        '{"order_id": 1, "email": PRIVATE}',
    ):
        with pytest.raises(InputError) as caught:
            read(SHOPIFY, orders=faulty)
        assert "PRIVATE" not in "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize("sample", ["bicycles", "snowdevil", "apparel"])
def test_every_variant_of_a_real_catalog_is_attributed_rightly_or_not_at_all(read, data, sample):
    path = data / f"exports/shopify/{sample}.csv"
    products, sold = {}, defaultdict(set)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            product = products.setdefault(row["Handle"], row)
            if float(row["Variant Price"] or 0):
                options = " / ".join(filter(None, (row[f"Option{number} Value"] for number in (1, 2, 3))))
                name = product["Title"] + ("" if options == "Default Title" else f" - {options}")
                sold[row["Variant SKU"].lstrip("'"), name, product["Vendor"], row["Variant Price"]].add(row["Handle"])
    lines = random.Random(0).sample(sorted(sold), len(sold))
    orders = [lines[start : start + 3] for start in range(0, len(lines), 3)]
    expected = [sorted({min(sold[line]) for line in order if len(sold[line]) == 1}) for order in orders]
    assert read(path, orders=shopify_orders(*orders)).baskets == sorted(filter(None, expected))
