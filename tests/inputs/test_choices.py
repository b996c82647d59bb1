"""Only what shoppers chose counts as bought together."""

import polars as pl
import pytest

import eccr
from eccr.behaviour.counting import count_together
from eccr.config import BehaviourSettings
from eccr.engines import DuckDB

PRICES = {"pot": 30, "tea": 5, "mug": 8, "lid": 3, "kit": 35, "tote": 9, "tray": 12}


def catalog(**prices):
    return "item_id,title,price\n" + "".join(f"{item},{item},{price}\n" for item, price in (PRICES | prices).items())


def orders(*baskets, columns="price", free="0", paid="5"):
    """Each basket is its products' ids; a star marks one that cost nothing."""
    lines = ((order, item) for order, basket in enumerate(baskets) for item in basket.split())
    rows = (f"{order},{item.strip('*')},{free if '*' in item else paid}\n" for order, item in lines)
    return f"order_id,item_id,{columns}\n" + "".join(rows)


def not_for_sale(result):
    return result.catalog.products.filter(~pl.col("sellable"))["item_id"].to_list()


def pair_counts(read, result):
    counts = count_together(DuckDB(read.folder, BehaviourSettings()), result.shop.history.purchases, "basket", 500)
    return {(one, other): count for one, other, count, *_ in result.pairs(counts.pairs)}


@pytest.mark.parametrize(
    ("price", "marks"),
    [
        (9, {}),
        (9, {"columns": "price,qty,Lineitem discount", "free": "9,2,18", "paid": "5,1,1"}),
        (9, {"columns": "Gross Sales,Net Sales", "free": "$9.00,$0.00", "paid": "$5.00,$5.00"}),
        (0, {"columns": "qty", "free": "1", "paid": "1"}),
    ],
)
def test_a_free_gift_is_no_purchase_and_not_for_sale(read, price, marks):
    result = read(catalog(tote=price), orders=orders("pot tea tote*", "mug tote*", "lid tote*", "tea", **marks))
    assert result.baskets == [["lid"], ["mug"], ["pot", "tea"], ["tea"]]
    assert not_for_sale(result) == ["tote"]
    assert "Left out 3 free lines" in result.account


def test_a_product_that_is_also_paid_for_or_given_once_stays_for_sale(read):
    result = read(catalog(), orders=orders("pot tote*", "mug tote*", "lid tote*", "tea tote", "pot tray*"))
    assert result.baskets == [["lid"], ["mug"], ["pot"], ["pot"], ["tea", "tote"]]
    assert not_for_sale(result) == []


def test_a_best_seller_is_no_bundle_for_meeting_a_free_line(read):
    assert read(catalog(), orders=orders("pot tea*", "pot tea*", "pot", "pot tea")).shop.parts.is_empty()


def test_orders_without_any_price_are_kept(read):
    result = read(catalog(), orders=orders(*["pot* tea*"] * 3))
    assert (result.baskets, not_for_sale(result)) == ([["pot", "tea"]] * 3, [])


@pytest.mark.parametrize("kits", [["kit pot* mug*"] * 4, ["kit pot*", "kit mug*"] * 3], ids=["fixed", "picked"])
def test_a_bundle_is_kept_from_its_parts(read, kits):
    history = orders(*kits, "pot tea")
    result = read(catalog(), orders=history)
    assert (pair_counts(read, result), not_for_sale(result)) == ({("pot", "tea"): 1}, [])
    assert result.pairs(result.shop.parts) == [("kit", "mug"), ("kit", "pot")]


def test_a_bundle_and_its_part_are_not_listed_together_unless_the_merchant_says_so(read):
    products = read.file("item_id,title,price\nkit,Teapot,30\ntea,Tea Strainer,5\npot,Tent,90\n")
    history, model = read.file(orders(*["kit tea*"] * 3, "pot")), read.folder / "model"

    def pairs(**given):
        return eccr.fit(products, model=model, **given).table().select("item_id", "recommended_id").rows()

    assert pairs(orders=history) == []
    assert ("kit", "tea") in pairs(orders=history, compatible=read.file("item_id,other_id\nkit,tea\n"))
    assert pairs(orders=history, forget="compatible") == []
    assert ("kit", "tea") in pairs(allow_shrink=True)


def by_customer(*baskets):
    lines = [(order, who, item) for order, (who, items) in enumerate(baskets) for item in items.split()]
    return pl.DataFrame(lines, ["order_id", "customer_id", "item_id"], orient="row")


@pytest.mark.parametrize("parquet", [False, True])
def test_a_pair_counts_once_a_customer_who_is_not_stored(read, parquet):
    trade = [("C-7", "pot lid"), ("c-7", "pot lid mug"), ("C-7", "pot lid")]
    history = by_customer(*trade, *((who, "pot tea") for who in ("A", "B", "Guest", "guest", None, "0", "0")))
    history.filter(order_id=0).write_parquet(first := read.folder / "first.parquet")
    result = read(catalog(), orders=[first, history.filter(pl.col("order_id") > 0)] if parquet else history)
    assert pair_counts(read, result) == {("lid", "pot"): 1, ("lid", "mug"): 1, ("mug", "pot"): 1, ("pot", "tea"): 7}
    assert result.purchases.columns == ["basket", "item", "day", "session", "again"]
    assert [path.name for path in read.folder.glob("scratch*/**/*.parquet")] == ["purchases.parquet"]


def test_a_tills_one_account_stands_for_many_customers(read):
    result = read(catalog(), orders=by_customer(*[("1", "pot tea"), ("1", "mug lid")] * 3, ("2", "tray")))
    assert pair_counts(read, result) == {("pot", "tea"): 3, ("lid", "mug"): 3}


def test_an_id_that_recurs_much_later_is_another_order(read):
    header = "order_id,item_id,qty,date\n"
    old = "1,pot,1,2024-01-05\n1,tea,1,2024-01-07\n1,tray,1,2024-01-05\n1,tray,-1,2024-03-01\n2,kit,1,2024-01-09\n"
    new = "1,mug,1,2025-01-05\n1,lid,1,2025-01-05\n"
    expected = [["kit"], ["lid", "mug"], ["pot", "tea"]]
    assert read(catalog(), orders=header + old + new).baskets == expected
    assert read(catalog(), orders=[header + old + new, header + new]).baskets == expected
    assert len(read(catalog(), orders=header + old + new, config={"ids_restart": False}).baskets) == 2


def test_a_till_may_start_from_one_each_day(read):
    lines = (f"1,{item},2025-01-0{day}\n" for day, item in enumerate(["pot", "mug", "lid"], 1))
    assert read(orders="order_id,item_id,date\n" + "".join(lines)).baskets == [["lid"], ["mug"], ["pot"]]


def test_shipping_protection_is_in_no_list():
    fees = ["Route Package Protection", "Green Shipping Protection", "Worry-Free Delivery", "Order Protection"]
    goods = ["Teapot", "Tea Strainer", "Tent", "Sleeping Bag"]
    baskets = [[*goods[:2], *fees[:2]], [*goods[2:], *fees[2:]], goods[:1], goods[3:]] * 10
    pairs = eccr.fit(orders=pl.DataFrame({"items": baskets})).table().select("item_id", "recommended_id").rows()
    assert ("Teapot", "Tea Strainer") in pairs
    assert {other for _, other in pairs} <= set(goods)
