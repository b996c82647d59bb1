"""What each product is, and which rows are no products at all."""

from functools import cache

import numpy as np
import pytest
from catalog.shops import demo, demo_shop, fitted, listed, same_kind, truth

import eccr

LOOKS = ["Red", "Floral", "Slim", "Rugged", "Glitter", "Marble"]
MISFILED = "Sonnick Bluetooth Headphones"


@cache
def typed():
    things = {
        "Basic Cases": "Phone Case",
        "Wallet Cases": "Wallet Phone Case",
        "Headphones": "Headphones",
        "Necklaces": "Necklace",
        "Earrings": "Earrings",
    }
    return fitted(
        *((f"{look} {thing}", {"product_type": filed}) for filed, thing in things.items() for look in LOOKS),
        (MISFILED, {"product_type": "Basic Cases"}),
        ("Silver Bracelet", {"product_type": "Accessories"}),
        ("Wool Scarf", {"product_type": "Accessories"}),
    )


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Red Phone Case", "Slim Wallet Phone Case", True),
        ("Floral Necklace", "Floral Earrings", False),
        ("Floral Necklace", "Red Necklace", True),
        (MISFILED, "Red Headphones", True),
        (MISFILED, "Red Phone Case", False),
        ("Silver Bracelet", "Wool Scarf", False),
    ],
)
def test_kinds_mend_the_shop_s_types(one, other, same):
    assert same_kind(typed(), one, other) == same


def test_titles_alone_give_kinds():
    kinds = {
        "Sterling Silver Heart Necklace": "necklace",
        "Sterling Silver Heart Earrings": "earrings",
        "Necklace with Heart Charm, Gift Box Included": "necklace",
        "STONEWARE MUGS (SET OF 4)": "mug",
        "Teapot for Loose Tea": "teapot",
        "Phone Case with Screen Protector": "phone case",
        "Screen Protector, Case Friendly": "screen protector",
    }
    model = fitted(*kinds)
    assert {title: model.product(title).kind for title in kinds} == kinds
    assert "Sterling Silver Heart Earrings" in listed(model, "Sterling Silver Heart Necklace")


def test_a_thing_named_after_what_it_is_for_is_not_that_thing():
    model = fitted("Inkjet Printer", "Laser Printer", "Photo Printer", "Printer Paper", "USB Printer Cable 2m")
    assert not same_kind(model, "Inkjet Printer", "Printer Paper")
    assert not same_kind(model, "Inkjet Printer", "USB Printer Cable 2m")


@pytest.mark.parametrize("dropped", [[], ["product_type", "categories"]])
def test_the_demo_s_planted_kinds_are_found(dropped):
    model = eccr.fit(demo_shop().catalog.drop(dropped)) if dropped else demo()
    planted = np.array([truth()[item]["kind"] for item in model.products.frame["item_id"]])
    one, other = np.triu_indices(len(planted), 1)
    found, true = model.judge().same_kind(one, other), planted[one] == planted[other]
    assert (found & true).sum() >= 0.97 * max(found.sum(), true.sum())


FEES = ["Postage", "Next Day Delivery", "Shipping", "Bank Charges", "Gift Card", "Versandkosten", "DISCOUNT"]
FEES += ["Shipping Protection (Loss, Theft, Damage)", "Package Protection by Orlo"]
GOODS = ["Shipping Box", "Baby Carriage", "Postage Stamp Album", "Delivery Van Toy", "Felt Tip", "Gift Card Holder"]


@cache
def with_fees():
    return fitted(*FEES, *GOODS, "Packing Tape")


@pytest.mark.parametrize("title", FEES + GOODS)
def test_fees_are_told_from_goods_with_like_names(title):
    assert eccr.inspect(with_fees(), title)["status"]["is_product"] == (title in GOODS)


def test_a_typed_product_keeps_a_name_that_is_a_fee_elsewhere():
    filed = {"Porto": "Wine", "Carriage": "Prams", "Postage": "Other", "Red Wine with Cork": "Wine", "Baby Hat": "Hats"}
    model = fitted(*((title, {"product_type": name}) for title, name in filed.items()))
    assert [row["title"] for row in eccr.inspect(model)["left_out"]["products"]] == ["Postage"]


def test_the_shop_s_trade_settles_a_word_s_sense():
    cycling = ["Road Bike", "Bike Helmet", "Bike Pump", "Bottle Cage", "Crankset", "Race Tube", "Classic Chain"]
    model = fitted(*cycling, "Head Tube Badge", "Quad Lock Phone Mount", "Pulsa Charge 5", "Le repas des Fées")
    assert [model.product(title).kind for title in cycling[-2:]] == ["inner tube", "bike chain"]
    assert model.product("Head Tube Badge").kind != "inner tube"
    assert "mount" in model.product("Quad Lock Phone Mount").kind
    assert eccr.inspect(model)["left_out"]["products"] == []
    jewellery = fitted("Gold Ring", "Pearl Earrings", "Heart Pendant", "Charm Bracelet", "Classic Chain")
    assert jewellery.product("Classic Chain").kind != "bike chain"


def test_a_title_that_names_nothing_is_read_from_the_rest_or_left_unknown():
    said = {"product_type": "Beanies", "categories": "Wear > Beanies", "description": "A warm beanie."}
    # Descriptions count in a shop whose titles bear them out.
    described = [(f"{maker} Wool Scarf", {"description": "A long scarf."}) for maker in "ABCDEF"]
    for column, text in said.items():
        model = fitted(("Kaycee", {column: text}), "Greta", *described, "Leather Gloves")
        assert (model.product("Kaycee").kind, model.product("Greta").kind) == ("hat", None)


def test_a_lone_word_among_full_titles_is_a_line_for_the_till():
    model = fitted("Misc", "Teapot", *(f"Stoneware Mug No. {number}" for number in range(120)))
    assert [row["title"] for row in eccr.inspect(model)["left_out"]["products"]] == ["Misc"]
