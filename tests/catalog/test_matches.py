"""Matches, and the paper's equation 1."""

from functools import cache

import numpy as np
import pytest
from catalog.shops import demo, facts, fitted, listed, orders, pair

import eccr

FILLER = [f"{thing} No. {number}" for thing in ("Candle", "Vase") for number in range(4)]


@cache
def shop():
    return fitted(
        ("Travel Mug", {"brand": "Generic", "weight": "300 g", "in_box": "yes"}),
        ("Travel Kettle", {"brand": "GENERIC", "weight": "300 g", "in_box": "yes"}),
        ("Tall Mug", {"brand": "Unknown"}),
        ("Tall Teapot", {"brand": "Unknown"}),
        ("Round Teapot", {"brand": "Kilnby", "socket": "A"}),
        ("Round Mug", {"brand": "kilnby"}),
        ("Square Mug", {"brand": "Potterel", "socket": "A"}),
        "Kilnby Sugar Bowl",
        *("Paisley Scarf", "Paisley Handbag", "Teal Hat", "Teal Gloves", "Wallet with Teal Gift Box"),
        *FILLER,
    )


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Travel Mug", "Travel Kettle", []),
        ("Tall Mug", "Tall Teapot", []),
        ("Round Teapot", "Round Mug", [("brand", "Kilnby")]),
        ("Round Teapot", "Kilnby Sugar Bowl", [("brand", "Kilnby")]),
        ("Paisley Scarf", "Paisley Handbag", [("pattern", "paisley")]),
        ("Teal Hat", "Teal Gloves", [("colour", "teal")]),
        ("Teal Hat", "Wallet with Teal Gift Box", []),
    ],
)
def test_what_is_a_match(one, other, expected):
    assert facts(shop(), one, other, "match") == expected


@pytest.mark.parametrize(
    ("other", "related"), [("Round Mug", True), ("Square Mug", True), ("Tall Mug", False)], ids=["match", "fit", "none"]
)
@pytest.mark.parametrize("complement", [True, False])
def test_coherent_is_a_complement_that_fits_or_matches(other, related, complement):
    found = shop().judge().profiles.coherent(*pair(shop(), "Round Teapot", other), np.array([complement]))
    assert found.item() == (complement and related)


def test_what_the_whole_shop_shares_is_no_match():
    model = fitted(*((title, {"brand": "Kilnby"}) for title in ["Mug", "Teapot", *FILLER]))
    assert facts(model, "Mug", "Teapot", "match") == []


def test_shoppers_show_which_attributes_matter():
    colours, finishes = ["red", "blue", "green", "pink", "teal", "grey"], ["raku", "salt", "ash", "slip", "lustre"]
    grid = [(colour, finish) for colour in colours for finish in finishes]
    names = {(thing, *cell): f"{thing} {number}" for thing in ("Mug", "Teapot") for number, cell in enumerate(grid)}
    baskets = [
        [names["Mug", colour, finish], names["Teapot", other, finish]]
        for colour, finish in grid
        for other in colours
        if other != colour
    ]
    model = fitted(
        *((title, {"colour": colour, "glaze": finish}) for (_, colour, finish), title in names.items()),
        orders=orders(*baskets * 3),
    )
    counts = {row["attribute"]: row["counts"] for row in eccr.inspect(model, "Mug 0")["matches"]["values"]}
    assert counts == {"colour": False, "glaze": True}


def test_a_range_is_mined_from_titles():
    assert ("name", "Marlowe") in [
        (row["attribute"], row["value"]) for row in eccr.inspect(demo(), "marlowe-tote-bag-navy")["matches"]["values"]
    ]
    assert all(item.startswith("marlowe") for item in listed(demo(), "marlowe-tote-bag-navy", 3))


def test_the_merchant_s_own_columns_are_never_a_match():
    columns = ["Supplier", "Internal notes", "Warehouse", "Created by", "Factory", "EK", "Remark 2", "Glaze"]
    titles = ["Mug", "Teapot", *FILLER]
    model = fitted(*((title, dict.fromkeys(columns, "abcde"[at // 2] * 3)) for at, title in enumerate(titles)))
    assert [row["attribute"] for row in eccr.inspect(model, "Mug")["matches"]["values"]] == ["glaze"]
