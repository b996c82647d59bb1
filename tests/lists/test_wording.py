"""A match is worded as no more than is known of it."""

import pytest
from catalog.shops import fitted

FILLER = [f"{thing} No. {number}" for thing in ("Candle", "Vase") for number in range(4)]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ("Mustard Scarf", "Mustard Gloves", "Comes in mustard to match your scarf."),
        ("Lime Salsa", "Lime Crackers", "Also lime, like your salsa."),
        ("Walnut Bread", "Walnut Cheese", "Also walnut, like your bread."),
    ],
)
def test_a_flavour_is_not_called_a_colour_or_material(one, other, reason):
    matches = {"important": {kind: ["colour", "material"] for kind in ("bread", "cheese") if "Walnut" in one}}
    assert fitted(one, other, *FILLER, config={"matches": matches}).explain(one, other).reason == reason


def test_a_shared_title_word_is_only_said_to_be_in_the_name():
    titles = ["Velmora Mug", "Velmora Teapot", "Velmora Tray"]
    model = fitted(*((title, {"brand": "Kilnby"}) for title in [*titles, *FILLER]))
    assert model.explain(*titles[:2]).reason == "Has Velmora in its name, like your mug."
