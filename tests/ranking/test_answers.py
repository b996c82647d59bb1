"""What the ranker learns to find, and what it holds against a pair."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from catalog.shops import demo, demo_shop, fitted, orders

import eccr
from eccr.paper.study import stored_study
from eccr.ranking.answers import right_answers


def purchases(model):
    with stored_study(model.version) as study:
        return study.graphs.co_purchase, study.shop.catalog.products["item_id"].to_list()


def test_a_particular_pair_is_more_right_than_a_best_seller():
    shelves = [f"Shelf {number}" for number in range(40)]
    baskets = [["Tent", "Tent Pegs"]] * 6 + [["Tent", "Water", *shelves[:8]]] * 6 + [["Water", *shelves[8:]]] * 4
    baskets += [[shelf] for shelf in shelves] * 5
    graph, ids = purchases(fitted("Tent", "Tent Pegs", "Water", *shelves, orders=orders(*baskets)))
    right = right_answers(graph, lambda items, others: np.isin(others, [ids.index("Tent Pegs"), ids.index("Water")]))
    of_tent = dict(zip(ids, right.toarray()[ids.index("Tent")], strict=True))
    assert (of_tent["Tent Pegs"], of_tent["Water"], of_tent["Shelf 0"]) == pytest.approx((1, 0.4, 0))


def test_a_few_orders_beside_links_take_nothing_from_them():
    shop, pairs = demo_shop(), demo().table(50).filter(basis="bought_together")
    links = pairs.select("item_id", other_id="recommended_id", relation=pl.lit("co_purchase"))
    alone, mixed = (eccr.fit(shop.catalog, links=links, orders=lines) for lines in (None, shop.orders.head(40)))
    assert not any(line.startswith("Too little history") for line in mixed.account)
    known = [len(model.table().filter(basis="bought_together")) for model in (alone, mixed)]
    assert known[1] >= 0.97 * known[0]


def test_days_on_sale_count_back_from_the_last_order():
    days = [date(2024, 1, day) for day in (1, 1, 11, 11, 31, 31)]
    lines = orders(["Tent", "Torch"], ["Tent", "Stove"], ["Tent", "Stove"]).with_columns(timestamp=pl.Series(days))
    graph, ids = purchases(fitted("Tent", "Torch", "Stove", "Unsold Mug", orders=lines))
    found = dict(zip(ids, zip(graph.age, graph.idle, strict=True), strict=True))
    assert found == {"Tent": (30, 0), "Torch": (30, 30), "Stove": (20, 0), "Unsold Mug": (0, 0)}
