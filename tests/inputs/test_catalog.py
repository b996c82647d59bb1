import gzip
import json

import polars as pl
import pytest

from eccr.errors import InputError
from eccr.inputs.shop import ATTRIBUTES, PRODUCTS, VARIANTS

FAMILY = """item_id,title,parent_id,available,price,Colour,brand,product_type
tee,Crew Tee,,,,,,
tee-r,Crew Tee - Red,tee,no,12,Red,Acme,Shirts
tee-b,Crew Tee - Blue,TEE,yes,10,Blue,Acme,Shirts
cap-r,Red Wool Cap,cap,no,5,Red,,Hats
cap-b,Blue Wool Cap,cap,no,5,Blue,,Hats
mug,Mug,0,,3,,,
"""


def test_ids_are_text(read):
    assert read("item_id,title\n0017,A\n17,B\nNA,C\n1e3,D\n").titles == {"0017": "A", "17": "B", "1e3": "D", "NA": "C"}


def test_no_encoding_is_guessed_for_parquet_or_utf_8(read, tmp_path, monkeypatch):
    monkeypatch.delattr("rs_chardet.detect_rs_enc_name")
    pl.DataFrame({"item_id": ["a"], "title": ["Café"]}).write_parquet(path := tmp_path / "catalog.parquet")
    assert read(path).titles == read("item_id,title\na,Café\n").titles == {"a": "Café"}


def test_entities_are_read_in_types_and_attributes_too(read):
    catalog = read("item_id,title,product_type,brand\na,Mug,Cups &amp; Mugs,Acme&reg;\n").catalog
    assert (catalog.products["product_type"].item(), catalog.attributes["value"].item()) == ("Cups & Mugs", "Acme®")


def test_cells_and_attributes(read):
    catalog = read(
        "SKU,Product Name,Description,Category,Tags,Price,In stock?,Memory Type,Cost\n"
        'a,Tom &amp; Jerry  R&D <script>,<p>Soft &amp; warm</p>,Home > Mugs,"red, sale",$1.50,0,"DDR4, DDR5",1\n',
        config={"ignore_columns": ["cost"]},
    ).catalog
    assert catalog.products.rows() == [
        (
            "a",
            "Tom & Jerry R&D <script>",
            "Soft & warm",
            None,
            ["Home", "Mugs"],
            ["red", "sale"],
            1.5,
            None,
            None,
            False,
            True,
        )
    ]
    assert catalog.attributes.rows() == [(0, None, "memory_type", "DDR4, DDR5")]


def test_a_product_type_takes_its_usual_spelling(read):
    products = read("id,title,type\na,A,Mugs\nb,B,MUGS\nc,C,Mugs\nd,D,mugs.\ne,E,\n").catalog.products
    assert products["product_type"].to_list() == ["Mugs"] * 4 + [None]


def test_any_header_stays_text(read):
    headers = ["*", "^.*$", 'a"; drop table x; --', "`b`", "it's"]
    catalog = pl.DataFrame({"id": ["a"], "title": ["Mug"]} | {header: ["x"] for header in headers})
    for header in headers:
        pl.DataFrame({header: ["1"], "sku": ["a"]}).write_parquet(path := read.folder / "orders.parquet")
        result = read(catalog, orders=path, config={"orders": {"order_id": header}})
        assert (result.baskets, len(result.catalog.attributes)) == ([["a"]], len(headers))


def test_printed_lists_are_lists(read):
    products = read("""id,title,tags\na,Mug,"['red', 'on sale']"\nb,Pot,[]\nc,Lid,[new] in\n""").catalog.products
    assert products["tags"].to_list() == [["red", "on sale"], [], ["[new] in"]]


def test_variants_roll_up_and_keep_their_options_and_stock(read):
    result = read(FAMILY, orders="order_id,item_id\n1,tee-r\n1,tee-b\n1,cap\n")
    catalog = result.catalog
    assert (catalog.products.schema, catalog.variants.schema, catalog.attributes.schema) == (
        PRODUCTS,
        VARIANTS,
        ATTRIBUTES,
    )
    assert catalog.products.select("item_id", "title", "product_type", "price", "available").rows() == [
        ("cap", "Wool Cap", "Hats", 5, False),
        ("mug", "Mug", None, 3, True),
        ("tee", "Crew Tee", "Shirts", 10, True),
    ]
    assert catalog.variants.filter(item=2).select("variant_id", "available").rows() == [
        ("tee-b", True),
        ("tee-r", False),
    ]
    assert catalog.attributes.filter(item=2).rows() == [
        (2, None, "brand", "Acme"),
        (2, 2, "colour", "Blue"),
        (2, 3, "colour", "Red"),
    ]
    assert result.baskets == [["cap", "tee"]]


def test_the_order_of_rows_changes_nothing(read):
    header, *rows = (FAMILY + "mug,Mug,,no,2,Green,,Mugs\n").splitlines()
    one, other = (read("\n".join([header, *some])).catalog for some in (rows, rows[::-1]))
    assert all(getattr(one, part).equals(getattr(other, part)) for part in ("products", "variants", "attributes"))


def test_parents_of_parents_are_followed(read):
    result = read("item_id,title,parent_id\na,Tee,a\nb,Tee red,a\nc,Tee red S,b\n")
    assert (result.ids, result.catalog.variants["variant_id"].to_list()) == (["a"], ["b", "c"])


def test_rows_that_are_no_products_are_reported(read):
    result = read("item_id,title,price\na,Mug,call us\n,Pot,2\nTotal,,3\n")
    assert (
        result.account
        == "catalog.csv: 1 product.\n  Left out 2 rows without an id.\n  Left out 1 price that could not be read."
    )


def test_the_config_maps_any_column(read):
    result = read(
        "Bericht\nNr;Bezeichnung;price\n7;Tasse;Stufe 2\n",
        orders="Beleg;Nr\n1;7\n",
        config={
            "catalog": {"item_id": "nr", "title": "Bezeichnung", "price": ""},
            "orders": {"order_id": "Beleg", "item_id": "Nr"},
        },
    )
    assert (result.titles, result.baskets) == ({"7": "Tasse"}, [["7"]])
    assert result.catalog.attributes.rows() == [(0, None, "price", "Stufe 2")]
    with pytest.raises(InputError, match=r"no column 'Nr', which inputs\.catalog\.item_id names"):
        read(config={"catalog": {"item_id": "Nr"}})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("item_id,title\n", "has no products"),
        ("item_id,colour\na,red\n", "has no title column. Its columns are: item_id, colour"),
        ("title\nMug\n", "has no item_id column"),
        ("item_id,title\na,\n", "the title column 'title' is empty"),
        ("item_id,title,title\na,b,c\n", "has two columns named 'title'"),
        ("item_id,title\na,Mug\na,Pot\n", "the id 'a' appears with different titles: 'Mug' and 'Pot'"),
        ("item_id,title,parent_id\na,Mug,x\na,Mug,y\n", "the id 'a' appears with different parents"),
        ("item_id,title,parent_id\na,Mug,b\nb,Pot,a\n", "the parents of 'a' go round in a circle"),
    ],
)
def test_a_faulty_catalog_is_named_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=f"catalog.csv: {cause}"):
        read(content)


def test_a_feed_is_recognised_by_its_content(read):
    item = "<item><g:id>a</g:id><title>Mug</title></item>"
    feed = f'<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel>{item}</channel></rss>'
    assert read(feed).titles == {"a": "Mug"}


@pytest.mark.parametrize(
    "lines",
    [
        [
            repr({"asin": "A1", "title": "Tom &amp; Jo's Mug", "categories": [["Home"], ["Home", "Mugs"]], "price": 3.5,
                  "related": {"also_bought": ["A2", "Z9"], "also_viewed": ["Z8", "Z7", "Z6"]}}),
            repr({"asin": "A2", "title": "Lid", "brand": "Acme"}),
        ],
        [
            json.dumps({"category": ["Home", "Mugs"], "also_buy": ["A2", "Z9"], "also_view": [], "rank": [">#4"],
                        "title": "Tom &amp; Jo's Mug", "price": "$3.50", "description": ["Big."], "asin": "A1"}),
            *[json.dumps({"category": [], "title": "Lid", "brand": "Acme", "rank": "9", "asin": "A2"})] * 2,
        ],
    ],
    ids=["2014", "2018"],
)  # fmt: skip
def test_amazon_metadata_gives_a_catalog_and_links(read, lines):
    result = read(gzip.compress("\n".join(lines).encode()))
    assert result.catalog.products.select("title", "product_type", "categories", "price").rows() == [
        ("Tom & Jo's Mug", "Mugs", ["Home", "Mugs"], 3.5),
        ("Lid", None, [], None),
    ]
    assert result.catalog.attributes.rows() == [(1, None, "brand", "Acme")]
    assert result.pairs(result.shop.history.links) == [
        ("A1", "A2", "co_purchase", None),
        ("A2", "A1", "co_purchase", None),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "order_id,item_id,title,email\n1,mug,Mug,marker-a\n1,tea,Tea,marker-a\n",
        "InvoiceNo,StockCode,Description,email\n1,mug,Mug,marker-a\n2,mug,Mug,marker-b\n",
        "Name,Email,Id,Lineitem name\n#1,marker-a,7,Mug\n#2,marker-b,8,Mug\n",
    ],
)
def test_orders_are_refused_as_a_catalog(read, content):
    with pytest.raises(InputError, match=r"catalog.csv: has the column '.*', so it holds orders"):
        read(content)


def test_a_catalog_may_have_order_numbers_of_its_own(read):
    assert read("id,title,order number,order\nmug,Mug,A1,1\ntea,Tea,A2,1\n").ids == ["mug", "tea"]
    assert read("id,title,invoice\nmug,Mug,1\ntea,Tea,1\n", config={"ignore_columns": ["Invoice"]}).ids == [
        "mug",
        "tea",
    ]


@pytest.mark.parametrize("column", ["variant_id", "sku"])
def test_rows_that_repeat_their_products_id_beside_their_own_are_variants(read, column):
    result = read(
        f"product_id,{column},title,size,stock\n1,t-s,Tee,S,0\n1,t-m,Tee,M,3\n2,,Cap,,1\n",
        orders=f"order_id,{column}\n1,t-s\n1,2\n",
    )
    assert (result.titles, result.baskets) == ({"1": "Tee", "2": "Cap"}, [["1", "2"]])
    assert result.catalog.variants.select("variant_id", "available").rows() == [("t-m", True), ("t-s", False)]
    assert result.catalog.attributes.select("variant", "value").rows() == [(0, "M"), (1, "S")]


def test_skus_do_not_hide_an_id_with_two_titles(read):
    with pytest.raises(InputError, match="appears with different titles"):
        read("item_id,sku,title\n1,a,Tee\n1,b,Cap\n")
