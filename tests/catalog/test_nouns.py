"""What a sentence calls a product. No noun is better than a wrong one."""

from functools import cache

import pytest
from catalog.shops import fitted

import eccr

TITLES = {
    "12 Pencils in a Tube": "pencils",
    "Heart on a Stick": None,
    "Head Tube Badge": "badge",
    "Saddle Pak": None,
    "Meatloaf with Mashed Potatoes": None,
    "Mac & Cheese": None,
    "Ham, Egg & Cheese Muffin": None,
    "Sugar Free Gum": None,
    "Cabinet 2 Drawers": None,
    "Set of 4 Mugs": "mugs",
    "Snap On Phone Case": "phone case",
    "2 in 1 Shampoo": "shampoo",
    "Braided USB Cable 2m": "USB cable",
    "ENAMEL MUG RED": "mug",
}
TYPED = {
    "Kaycee": ("Beanies", "beanie"),
    "Greta": ("Sunglasses", "sunglasses"),
    "Wooden Vela": ("Baskets", "basket"),
    "Fury 16GB": ("RAM", "RAM"),
    "Party Sixpack": ("Plates, Bowls & Cutlery", None),
    "Orla": ("Helmets and Gloves", None),
}


@cache
def shop():
    return fitted(*TITLES)


@pytest.mark.parametrize(("title", "noun"), TITLES.items())
def test_a_title_s_noun_is_its_head(title, noun):
    assert eccr.inspect(shop(), title)["kind"]["noun"] == noun


def test_a_type_gives_its_own_name_where_it_names_one_thing():
    model = fitted(*((title, {"product_type": filed}) for title, (filed, _) in TYPED.items()))
    found = {title: eccr.inspect(model, title)["kind"]["noun"] for title in TYPED}
    assert found == {title: noun for title, (_, noun) in TYPED.items()}
