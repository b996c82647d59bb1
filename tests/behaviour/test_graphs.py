"""The paper's complement and substitute sets, and lines that must not shape the lists."""

import numpy as np
import polars as pl
import pytest
from catalog.shops import catalog, demo, fitted, listed, orders, truth

import eccr
from eccr.paper.study import stored_study

THINGS = ["Tent", "Sleeping Bag", "Teapot", "Mug", "Hammer", "Nails", "Dog Lead", "Dog Collar", "Candle", "Vase"]
PRODUCTS = [*THINGS, "Large Tent", "Small Tent"]
PAIRS = [THINGS[at : at + 2] for at in range(0, len(THINGS), 2)]


def named(model, matrix):
    ids = model.products.ids
    assert (matrix.sign() != matrix.sign().T).nnz == 0
    return {frozenset((ids[one], ids[other])) for one, other in zip(*matrix.nonzero(), strict=True)}


def sets(model):
    with stored_study(model.version) as study:
        return named(model, study.graphs.complements), named(model, study.substitutes)


def both(*pairs):
    return {frozenset(pair) for pair in pairs}


def links(**relations):
    rows = [(*pair, relation) for relation, pairs in relations.items() for pair in pairs]
    return pl.DataFrame(rows, ["item_id", "other_id", "relation"], orient="row")


def events(*sessions):
    rows = [
        (f"session-{number}", item, event)
        for number, session in enumerate(sessions)
        for event, items in zip(("view", "purchase"), session, strict=True)
        for item in items
    ]
    return pl.DataFrame(rows, ["session_id", "item_id", "event"], orient="row")


def test_links_give_the_paper_s_sets():
    given = links(
        co_purchase=[("Tent", "Sleeping Bag"), ("Teapot", "Mug"), ("Hammer", "Nails")],
        co_view=[("Teapot", "Mug"), ("Tent", "Large Tent"), ("Tent", "Small Tent")],
        view_purchase=[("Nails", "Hammer"), ("Large Tent", "Tent"), ("Teapot", "Mug")],
    )
    assert sets(fitted(*PRODUCTS, links=given)) == (both(("Tent", "Sleeping Bag")), both(("Tent", "Large Tent")))


def test_without_view_to_purchase_substitutes_are_co_views_less_co_purchases():
    model = fitted(
        *PRODUCTS, links=links(co_purchase=[("Teapot", "Mug")], co_view=[("Teapot", "Mug"), ("Candle", "Vase")])
    )
    assert sets(model)[1] == both(("Candle", "Vase"))
    assert any("co-views that are not co-purchases" in line for line in model.account)


def test_without_views_substitutes_are_near_titles_of_one_kind():
    model = fitted(*PRODUCTS, orders=orders(*PAIRS * 5))
    tents = both(("Tent", "Large Tent"), ("Tent", "Small Tent"), ("Large Tent", "Small Tent"))
    assert sets(model) == (both(*PAIRS), tents)
    assert any("as there are no views" in line for line in model.account)


def test_one_stray_view_cancels_no_complement_and_makes_no_substitute():
    bought = [(pair, pair) for pair in PAIRS] * 10
    compared = [(["Tent", "Large Tent"], ["Large Tent"])] * 10
    strays = [(["Teapot", "Mug"], ["Mug"]), (["Small Tent", "Vase"], ["Vase"])]
    model = fitted(*PRODUCTS, events=events(*bought, *compared, *strays))
    assert sets(model) == (both(*PAIRS), both(("Tent", "Large Tent")))


def test_the_demo_s_substitutes_are_of_one_kind_and_its_complements_are_not():
    complements, substitutes = (
        np.mean([len({truth()[item]["kind"] for item in pair}) == 1 for pair in pairs]) for pairs in sets(demo())
    )
    assert substitutes > 0.95
    assert complements < 0.15


def pairs_listed(model):
    table = model.table().filter(pl.col("item_id").is_in(PRODUCTS))
    return set(table.select("item_id", "recommended_id", "basis", "reason").iter_rows())


@pytest.mark.parametrize(("extra", "why"), [("Carrier Bag", "part of most orders"), ("Postage", "fees or services")])
def test_what_comes_with_every_order_shapes_no_list(extra, why):
    model = fitted(*PRODUCTS, extra, orders=orders(*([*pair, extra] for pair in PAIRS * 10)))
    assert pairs_listed(model) == pairs_listed(fitted(*PRODUCTS, orders=orders(*PAIRS * 10)))
    assert f"Left out 1 product as {why} ('{extra}')." in model.account


def test_packaging_is_found_among_regular_customers_too():
    baskets = [[*pair, "Carrier Bag"] for pair in PAIRS * 20]
    history = pl.DataFrame({"customer_id": [f"c{at % 15}" for at in range(len(baskets))], "items": baskets})
    assert (
        "Left out 1 product as part of most orders ('Carrier Bag')."
        in fitted(*PRODUCTS, "Carrier Bag", orders=history).account
    )


def test_a_wholesale_order_shapes_no_list():
    products = catalog(*PRODUCTS, *(f"Greeting Card No. {number}" for number in range(988)))
    usual = eccr.fit(products, orders=orders(*PAIRS * 10))
    model = eccr.fit(products, orders=orders(*PAIRS * 10, products["item_id"]))
    assert model.table().equals(usual.table())
    assert "Left out 1 order of over 250 products." in model.account


@pytest.mark.parametrize("alone", [0, 30], ids=["always with extras", "often alone"])
def test_a_best_seller_stays_a_product(alone):
    extras = ["Coffee Beans", "Milk Frother", "Descaler"]
    baskets = [["Espresso Machine", extra] for extra in extras] * 20 + [["Espresso Machine"]] * alone + PAIRS * 5
    model = fitted(*PRODUCTS, *extras, "Espresso Machine", orders=orders(*baskets))
    assert listed(model, "Espresso Machine")
    assert not any("part of most orders" in line for line in model.account)


def test_the_only_thing_that_a_shop_is_known_for_stays_a_product():
    extras = ["Coffee Beans", "Milk Frother", "Descaler"]
    baskets = [["Espresso Machine", extra] for extra in extras] * 20 + [["Espresso Machine"]] * 40
    model = fitted(*extras, "Espresso Machine", orders=orders(*baskets))
    assert listed(model, "Espresso Machine")
    assert not any("part of most orders" in line for line in model.account)


def test_a_product_repeated_in_an_order_counts_once():
    model = fitted(*PRODUCTS, orders=orders(*[["Teapot", "Mug", "Mug", "Teapot"]] * 4, *PAIRS[2:] * 4))
    assert {"type": "bought_together", "orders": 4} in model.explain("Teapot", "Mug").evidence


def test_held_out_orders_and_links_are_never_visible():
    with stored_study(demo().version) as study:
        parts = study.split(0)
        whole, visible, hidden = (
            pl.read_parquet(h.purchases) for h in (study.shop.history, parts.visible, parts.hidden)
        )
        assert len(visible) + len(hidden) == len(whole)
        assert visible["day"].max() < hidden["day"].min()
    every = [(one, other) for one in PRODUCTS for other in PRODUCTS if one < other]
    model = fitted(*PRODUCTS, links=links(co_purchase=every, view_purchase=every))
    with stored_study(model.version) as study:
        parts = study.split(0)
        visible, hidden = (both(*h.links.select("item", "other").rows()) for h in (parts.visible, parts.hidden))
        assert hidden and not visible & hidden and len(visible | hidden) == len(every)
