import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs.reading import CATALOG, Reader

from eccr.errors import InputError
from eccr.inputs.shop import PURCHASES, VIEWS


def test_what_is_no_purchase_is_left_out_and_reported(read):
    result = read(
        orders="order_id,item_id,quantity,status\n1,mug,1,paid\n1,mug,2,paid\n1,tea,1,paid\n2,mug,1,Cancelled\n"
        "C3,tea,-1,paid\n4,pot,0,paid\n,pot,1,paid\n(not set),lid,1,paid\nNA,lid,1,paid\n5,gone,1,paid\n5,,1,paid\n"
    )
    assert result.baskets == [["mug", "tea"]]
    assert result.purchases.schema == PURCHASES
    assert result.account.splitlines()[1:] == [
        "orders.csv: 3 order lines.",
        "  Left out 1 line without a product.",
        "  Left out 1 line not in the catalog ('gone').",
        "  Left out 3 lines without an order id.",
        "  Left out 1 line cancelled or refunded.",
        "  Left out 2 lines returned, or with a quantity of zero or less.",
        "2 purchases in 1 order, counting a product once an order.",
    ]


def test_a_return_undoes_only_what_it_returns(read):
    lines = "order_id,item_id,qty,returned\n1,mug,1,\n1,mug,-1,\n1,tea,3,\n1,tea,-1,\n1,pot,1,yes\n1,lid,1,\n"
    assert read(orders=lines).baskets == [["lid", "tea"]]


def test_ids_are_text_and_case_matters_only_where_it_must(read):
    catalog = "item_id,title\n0017,A\n17,B\nNA,C\n1e3,D\n85A,E\nab,F\nAB,G\n"
    result = read(catalog, orders="InvoiceNo,StockCode\n1,0017\n1,NA\n01,17\n01,1e3\n2,85a\n2,ab\n3,Ab\n3,1000\n")
    assert result.baskets == [["0017", "NA"], ["17", "1e3"], ["85A", "ab"]]
    assert "1 line that could be several products ('Ab')" in result.account


def test_codes_as_exports_guard_them_and_pandas_saves_them(read):
    catalog = "item_id,title\n0017,A\n18,B\n19,C\n19.0,D\n"
    assert read(catalog, orders='order_id,item_id\n1,"=""0017"""\n1,18.0\n1,19.0\n').baskets == [["0017", "18", "19.0"]]


@pytest.mark.parametrize(
    ("column", "kept", "undone"),
    [
        ("status", "Partially refunded", "Cancelled by customer"),
        ("status", "Payment pending", "Payment failed"),
        ("order_state", "complete", "canceled"),
        ("transaction_type", "Sale", "Refund"),
        ("refunded", "0.00 EUR", "10.00 EUR"),
    ],
)
def test_ways_to_say_that_there_was_no_sale(read, column, kept, undone):
    assert read(orders=f"order_id,item_id,{column}\n1,mug,{kept}\n2,tea,{undone}\n").baskets == [["mug"]]


def test_a_line_number_is_not_taken_for_a_product(read):
    result = read("id,title\n1,Mug\n2,Tea\n3,Pot\n", orders="order_id,item_id,product_id\n9,1,3\n9,2,2\n")
    assert result.baskets == [["2", "3"]]


def test_overlapping_files_count_each_order_once(read):
    header = "order_id,item_id,quantity,status\n"
    january = header + "1,mug,1,paid\n1,tea,1,paid\n2,pot,1,paid\n3,lid,1,paid\n3,tea,1,paid\n"
    february = header + "2,pot,1,refunded\n3,lid,1,paid\n3,tea,1,paid\n3,tea,-1,paid\n4,mug,1,paid\n"
    assert read(orders=[january, february]).baskets == [["lid"], ["mug"], ["mug", "tea"]]


def test_order_ids_that_restart_are_told_apart_by_their_dates(read):
    def year(number, first, second):
        lines = [(1, "mug", 1), (1, first, 1), (2, second, 2)]
        return "order_id,item_id,date\n" + "".join(f"{order},{item},{number}-01-0{day}\n" for order, item, day in lines)

    old, new = year(2023, "tea", "pot"), year(2024, "lid", "tea")
    expected = [["lid", "mug"], ["mug", "tea"], ["pot"], ["tea"]]
    assert read(orders=[old, new]).baskets == read(orders=[new, old, new]).baskets == expected


def test_session_ids_that_restart_are_told_apart_by_their_dates(read):
    days = [f"session_id,item_id,event,date\n1,{item},view,2024-01-0{day}\n" for day, item in ((1, "mug"), (5, "tea"))]
    assert read(events=days).sessions == [["mug"], ["tea"]]


def test_shards_of_one_export_are_put_together(read):
    def shard(first, second, day):
        return f"order_id,item_id,date\n1,{first},2024-01-01\n2,{second},2024-01-0{day}\n"

    assert read(orders=[shard("mug", "pot", 2), shard("tea", "lid", 2)]).baskets == [["lid", "pot"], ["mug", "tea"]]
    with pytest.raises(InputError, match=r"inputs\.ids_restart"):  # as two tills' files of one day would be
        read(orders=[shard("mug", "pot", 1), shard("tea", "lid", 1)])

    views = "session_id,item_id,event\n1,mug,view\n2,tea,view\n"
    result = read(events=[views, "session_id,item_id,event\n1,pot,purchase\n2,lid,purchase\n"])
    assert set(result.purchases["session"]) == set(result.views["session"])


def test_without_dates_ids_that_may_restart_are_asked_about(read):
    files = ["order_id,item_id\n1,mug\n2,tea\n", "order_id,item_id\n1,pot\n2,lid\n"]
    with pytest.raises(InputError, match=r"orders.csv: has 2 order ids of .*orders.csv again.*inputs.ids_restart"):
        read(orders=files)
    assert read(orders=files, config={"ids_restart": True}).baskets == [["lid"], ["mug"], ["pot"], ["tea"]]
    assert read(orders=files, config={"ids_restart": False}).baskets == [["lid", "tea"], ["mug", "pot"]]
    assert read(orders=[files[0], "order_id,item_id\n2,pot\n3,lid\n"]).baskets == [["lid"], ["mug"], ["pot", "tea"]]


@pytest.mark.parametrize("column", ["order_id", "item_id"])
def test_the_cell_limit_holds_for_parquet_that_the_engine_reads(read, column):
    pl.DataFrame({"order_id": "1", "item_id": "mug", column: "x" * 1_000_001}).write_parquet(read.folder / "o.parquet")
    with pytest.raises(InputError, match=r"o.parquet: has a cell of more than 1,000,000 characters"):
        read(orders=read.folder / "o.parquet")


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    st.lists(st.tuples(st.text("ab1", min_size=1, max_size=4), st.sampled_from(["mug", "tea", "pot"])), min_size=2),
    st.randoms(),
)
def test_numbers_depend_on_the_data_alone(tmp_path_factory, lines, random):
    read = Reader(tmp_path_factory.mktemp("shuffled"))
    whole = pl.DataFrame(lines, ["order_id", "item_id"], orient="row")
    mixed = whole.sample(fraction=1, shuffle=True, seed=random.randrange(99))
    cut = random.randrange(1, len(lines))
    mixed[cut - 1 :].write_parquet(rest := read.folder / "rest.parquet")
    one, other = read(orders=whole), read(orders=[rest, mixed[:cut].write_csv()], config={"ids_restart": False})
    assert one.purchases.equals(other.purchases)
    assert one.baskets == sorted(sorted({item for order, item in lines if order == key}) for key in dict(lines))
    assert set(one.purchases["basket"]) == set(range(len(dict(lines))))


TYPED = {
    "times": pl.Series([datetime(2024, 3, 25, 23, 30)] * 3),
    "nanoseconds": pl.Series([datetime(2024, 3, 25, 23, 30)] * 3).dt.cast_time_unit("ns"),
    "zoned": pl.Series([datetime(2024, 3, 25, 23, 30, tzinfo=UTC)] * 3).dt.convert_time_zone("Asia/Tokyo"),
    "seconds": pl.Series([1711409400] * 3),
    "float seconds": pl.Series([1711409400.5] * 3),
    "microseconds": pl.Series([1711409400123456] * 3),
    "text": pl.Series(["2024-03-26 05:00:59.120 +05:30"] * 3),
}


@pytest.mark.parametrize("stamps", TYPED)
def test_typed_columns_read_alike_from_memory_files_and_folders(read, stamps):
    orders = pl.DataFrame({"Order ID": [1.0, 1.0, float("nan")], "SKU": [17, 18, 17], "Date": TYPED[stamps]})
    orders.write_parquet(file := read.folder / "orders.parquet")
    orders.write_parquet(odd := read.folder / "orders [1].parquet")
    orders.with_columns(part=pl.Series([1, 2, 2])).write_parquet(folder := read.folder / "parts", partition_by="part")
    for source in (orders, orders.to_pandas(), file, odd, folder):
        result = read("item_id,title\n17,Mug\n18,Tea\n", orders=source)
        assert (result.baskets, result.days) == ([["17", "18"]], ["2024-03-25"])


def test_dates(read):
    def orders(*dates):
        return "order_id,item_id,date\n" + "".join(f"{number},mug,{date}\n" for number, date in enumerate(dates))

    assert read(orders=orders("01/02/2024 10:00:05", "13/02/2024 9:00:00")).days == ["2024-02-01", "2024-02-13"]
    assert "the unreadable date of 1 line" in read(orders=orders("2024-01-01", "2024-01-02", "soon")).account
    with pytest.raises(InputError, match=r"orders.csv: '01/02/2024'.*inputs.day_first"):
        read(orders=orders("01/02/2024"))
    with pytest.raises(InputError, match="column 'date' has cells like 'xxxx 9', which are not dates"):
        read(orders=orders("week 1"))


def test_orders_alone_name_each_product_by_its_commonest_title(read):
    lines = "InvoiceNo,StockCode,Description\n1,85A,MUG\n2,85a,MUG\n3,85A,MUG\n4,85A,damaged\n4,NA,TEA\n"
    lines += "5,,TEA\n5,,Gift wrap\n5,,Gift wrap\n"
    result = read(None, orders=lines)
    assert result.titles == {"85A": "MUG", "Gift wrap": "Gift wrap", "NA": "TEA"}
    assert result.baskets == [["85A"], ["85A"], ["85A"], ["85A", "NA"], ["Gift wrap", "NA"]]


EVENTS = """session_id,item_id,event,timestamp
a,mug,view,2024-01-05
a,mug,View,2024-01-05
a,pot,view_item,2024-01-05
a,pot,add_to_cart,2024-01-05
a,pot,purchase,2024-01-05
a,lid,purchase,2024-01-05
b,tea,looked,2024-02-01
b,tea,purchase,2024-02-01
,tea,view,2024-02-01
"""


def test_events_give_views_and_baskets_that_share_sessions(read):
    result = read(events=EVENTS)
    assert (result.sessions, result.baskets) == ([["mug", "pot"]], [["lid", "pot"], ["tea"]])
    assert result.views.schema == VIEWS
    assert result.views.join(result.purchases, ["session", "item"])["item"].to_list() == [result.ids.index("pot")]
    assert "2 lines of other events ('add_to_cart', 'looked')" in result.account
    assert read(events=EVENTS, config={"event_names": {"looked": "view"}}).sessions == [["mug", "pot"], ["tea"]]


def test_a_sale_in_both_orders_and_events_counts_once(read):
    result = read(orders="order_id,item_id,date\n1,pot,2024-01-05\n1,lid,2024-01-05\n", events=EVENTS)
    assert result.baskets == [["lid", "pot"], ["tea"]]
    assert result.purchases.filter(pl.col("basket").is_null())["session"].to_list() == [result.views["session"][0]] * 2


def test_ga4_export_with_nested_items(read):
    def event(name, visitor, order, *items):
        lines = [{"item_id": item, "item_name": item.title(), "quantity": 1} for item in items]
        return {"event_date": "20240105", "event_name": name, "user_pseudo_id": visitor, "ga_session_id": 7,
                "ecommerce": {"transaction_id": order}, "items": lines}  # fmt: skip

    log = [
        event("page_view", "u", None),
        event("view_item", "u", None, "mug"),
        event("view_item", "v", None, "tea"),
        event("purchase", "u", "T1", "mug", "lid", "pot"),
        event("refund", "u", "T1", "pot"),
        event("purchase", "v", "(not set)", "tea"),
    ]
    result = read(None, events="\n".join(map(json.dumps, log)))
    assert (result.sessions, result.baskets) == ([["mug"], ["tea"]], [["lid", "mug"]])


def test_events_without_titles_use_brand_and_category(read):
    log = (
        "event_time,event_type,product_id,category_code,brand,price,user_id,user_session\n"
        "2019-10-01 00:00:00 UTC,view,1,home.kitchen.tea_pot,acme,3.5,9,s\n2019-10-01 00:00:09 UTC,view,2,,,1,9,s\n"
    )
    result = read(None, events=log)
    assert (result.titles, result.sessions) == ({"1": "acme tea pot", "2": "2"}, [["1", "2"]])
    assert result.catalog.products["categories"][0].to_list() == ["home", "kitchen", "tea pot"]


@pytest.mark.parametrize(
    ("role", "content", "cause"),
    [
        ("orders", "", "is empty"),
        ("orders", "order_id,item_id\n", "has a header but no rows"),
        ("orders", "item_id,quantity\nmug,1\n", "has no order_id column"),
        ("orders", "order_id,quantity\n1,1\n", "has no item_id column"),
        ("orders", "order_id,item_id\n,mug\n", "has no purchases: 1 line without an order id"),
        (
            "orders",
            "order_id,item_id\n1,mug\n1,X-1\n2,X-2\n",
            "only 1 of 3 lines match.*'X-1', 'X-2'.*ids 'lid', 'mug'",
        ),
        ("orders", "order_id,item_id\n5.12346E+12,mug\n", "column 'order_id' has ids that a spreadsheet has rounded"),
        ("events", "visitor_id;item_id;event\n5,1E+12;mug;view\n", "column 'visitor_id' has ids that a spreadsheet"),
        ("events", "session_id,item_id\n1,mug\n", "has no event column"),
        ("events", "session_id,item_id,event\n1,mug,saw\n", "has no views or purchases.*'saw'.*inputs.event_names"),
        ("links", "item_id,other_id,relation\nmug,tea,likes\n", "the relation 'likes' is not co_purchase"),
        ("links", "item_id,other_id,relation\na,b,co_view\n", "only 0 of 1 lines match"),
        ("compatible", "item_id,other_id,compatible\nmug,lid,yes\nlid,mug,no\n", "says both that 'mug' and 'lid'"),
    ],
)
def test_a_faulty_history_is_named_with_its_cause(read, role, content, cause):
    with pytest.raises(InputError, match=f"{role}.csv: {cause}"):
        read(CATALOG, **{role: content})


def test_damage_inside_a_parquet_file_is_named(read):
    pd.DataFrame({"order_id": map(str, range(999)), "item_id": map(str, range(999))}).to_parquet(
        path := read.folder / "o.parquet"
    )
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 6000 + content[6004:])
    with pytest.raises(InputError, match=r"o.parquet: is damaged"):
        read(orders=path)


def test_links_and_compatible_pairs(read):
    links = "item_id,other_id,relation,count\nmug,tea,co_purchase,3\ntea,mug,co_purchase,3\n"
    links += "POT,lid,view_purchase,\nmug,x,co_view,1\n"
    result = read(links=[links, links], compatible="item_id,other_id,compatible\npot,lid,\nmug,lid,no\n")
    assert result.pairs(result.shop.history.links) == [
        ("mug", "tea", "co_purchase", 3),
        ("pot", "lid", "view_purchase", None),
        ("tea", "mug", "co_purchase", 3),
    ]
    verdicts = [("lid", "mug", False), ("lid", "pot", True), ("mug", "lid", False), ("pot", "lid", True)]
    assert result.pairs(result.shop.compatible) == verdicts
    assert "1 row with a product that is not in the catalog ('x')" in result.account


def test_real_files_agree_with_a_plain_count(read, data):
    folder = data / "online-retail/input"
    result = read(folder / "catalog.parquet", orders=folder / "orders.csv.gz")
    lines = pd.read_csv(folder / "orders.csv.gz", dtype={"InvoiceNo": str}).query("Quantity > 0")
    lines["code"] = lines["StockCode"].str.upper()
    lines = lines[lines["code"].isin([item.upper() for item in result.ids])]
    free = lines["UnitPrice"] == 0
    lines = lines[~free | free.groupby(lines["InvoiceNo"]).transform("all")]
    assert len(result.purchases) == len(lines.drop_duplicates(["InvoiceNo", "code"]))

    log = pd.read_csv(path := data / "exports/events/ga4_purchases.csv", na_values=["(not set)"]).dropna()
    log["item_name"] = log["item_name"].str.replace("&quot;", '"').str.split().str.join(" ")
    day = pd.to_datetime(log["event_date"].astype(str))
    log["later"] = (day - day.groupby(log["transaction_id"]).transform("min")).dt.days >= 7
    assert read(None, events=path).baskets == sorted(
        sorted(set(names)) for _, names in log.groupby(["transaction_id", "later"])["item_name"]
    )

    log = pd.read_csv(path := data / "exports/events/rees46_events.csv.gz").query("event_type == 'view'")
    assert len(read(None, events=path).views) == len(log[["user_session", "product_id"]].dropna().drop_duplicates())
