"""Audiences, animals, sizes and restrictions: what keeps a related pair apart."""

from functools import cache

import pytest
from catalog.shops import fit_of, fitted, listed, orders


@pytest.mark.parametrize(
    ("male", "female", "column"),
    [("M", "F", "gender"), ("male", "female", "Gender"), ("Herren", "Damen", "geschlecht"), ("Men's", "Women's", None)],
)
def test_a_shirt_gets_trousers_of_its_own_gender_and_a_unisex_belt(male, female, column):
    def product(name, said, thing):
        return (name, {"title": f"{thing} {name}", column: said} if column else {"title": f"{said} {thing}"})

    things = [
        (f"{name}-{thing}", said, thing) for name, said in (("m", male), ("f", female)) for thing in ("Shirt", "Jeans")
    ]
    model = fitted(*(product(*thing) for thing in things), product("belt", "Unisex", "Leather Belt"))
    for name in "mf":
        assert set(listed(model, f"{name}-Jeans")) == {f"{name}-Shirt", "belt"}


SHOP = [
    *("Men's Polo Shirt", "Pleated Skirt", "Boys Shorts", "Kids T-Shirt", "Dog Print Mug", "Cat Teapot"),
    *("Dry Dog Food", "Pet Bowl for Cats", "Pet Bowl for Dogs"),
    *("Road Bike Tyre 700x25c", "Inner Tube 700x23-28", "Inner Tube 700x35-43", 'Inner Tube 26" x 2.1'),
    *("Leather Watch Strap 22mm", "Watch Spring Bars 22 mm", "Watch Spring Bars 18mm"),
    *('6" Inline Fan', "Ducting 150 mm", "Ducting 4 inch"),
    *("Camera Lens Hood 58mm", "UV Lens Filter 58 mm", "ND Lens Filter 67mm"),
    *("Table Lamp E27", "LED Bulb E27", "LED Bulb GU10", "Floor Lamp GU10"),
    *("Plasters 20 pack x10", "Cough Sweets 20mg x10"),
    ("Digital Camera", {"battery_type": "Li-ion"}),
    *((title, {"battery_type": "AA"}) for title in ("Camera Flash", "Wall Clock", "Alkaline Batteries")),
]  # fmt: skip


@cache
def shop():
    return fitted(*SHOP)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Men's Polo Shirt", "Pleated Skirt", "no"),
        ("Men's Polo Shirt", "Boys Shorts", "no"),
        ("Kids T-Shirt", "Boys Shorts", "unknown"),
        ("Dry Dog Food", "Pet Bowl for Cats", "no"),
        ("Dry Dog Food", "Pet Bowl for Dogs", "unknown"),
        ("Dog Print Mug", "Cat Teapot", "unknown"),
        ("Road Bike Tyre 700x25c", "Inner Tube 700x23-28", "yes"),
        ("Road Bike Tyre 700x25c", "Inner Tube 700x35-43", "no"),
        ("Road Bike Tyre 700x25c", 'Inner Tube 26" x 2.1', "no"),
        ("Leather Watch Strap 22mm", "Watch Spring Bars 22 mm", "yes"),
        ("Leather Watch Strap 22mm", "Watch Spring Bars 18mm", "no"),
        ('6" Inline Fan', "Ducting 150 mm", "yes"),
        ('6" Inline Fan', "Ducting 4 inch", "no"),
        ("Camera Lens Hood 58mm", "UV Lens Filter 58 mm", "yes"),
        ("Camera Lens Hood 58mm", "ND Lens Filter 67mm", "no"),
        ("Table Lamp E27", "LED Bulb E27", "yes"),
        ("Table Lamp E27", "LED Bulb GU10", "no"),
        ("Table Lamp E27", "Floor Lamp GU10", "unknown"),
        ("Plasters 20 pack x10", "Cough Sweets 20mg x10", "unknown"),
        ("Digital Camera", "Camera Flash", "unknown"),
        ("Camera Flash", "Wall Clock", "unknown"),
        ("Camera Flash", "Alkaline Batteries", "yes"),
        ("Digital Camera", "Alkaline Batteries", "no"),
    ],
)
def test_a_dimension_binds_the_kinds_that_it_concerns(one, other, expected):
    assert fit_of(shop(), one, other) == expected
    assert expected != "no" or other not in listed(shop(), one)


def test_a_part_for_one_maker_stays_with_that_maker():
    makers = ["Tessaro", "Quillon"]
    batteries = [f"Laptop Battery for {maker} {name}" for maker in makers for name in ("Aero 14", "Slate 13")]
    model = fitted(*batteries, *(f"Laptop Charger 65W for {maker}" for maker in makers))
    assert listed(model, batteries[0]) == ["Laptop Charger 65W for Tessaro"]


def test_models_in_a_column_bind_even_where_no_line_is_shared():
    given = {"Clear Phone Case": "Nova 20", "Glass Screen Protector": "Lumo S8"}
    assert fit_of(fitted(*((title, {"compatible_models": name}) for title, name in given.items())), *given) == "no"


def test_a_long_list_of_models_is_read_to_its_end():
    described = {"description": "Compatible with " + ", ".join(f"Nova {number}" for number in range(10, 200))}
    cases = [f"{thing} for Nova {number}" for thing in ("Phone Case", "Screen Protector") for number in (10, 199, 300)]
    model = fitted(*cases, ("Tavish Screen Protector", described))
    assert [fit_of(model, case, "Tavish Screen Protector") for case in cases[:2]] == ["yes", "yes"]


def test_restricted_goods_stay_among_their_own_however_they_sell():
    flagged = ("Velmora Midnight", {"adult": "yes"})
    titles = ["AA Batteries", "Silicone Vibrator", "Personal Lubricant", "Amoxicillin 500mg", "Pill Organiser"]
    baskets = [
        [titles[0], titles[1]],
        [titles[3], titles[4]],
        ["Teapot", flagged[0]],
        ["Wine Decanter", "House Wine"],
    ]
    model = fitted(*titles, flagged, "Teapot", *baskets[-1], orders=orders(*baskets * 30))
    assert listed(model, titles[0]) == listed(model, titles[4]) == listed(model, "Teapot") == []
    assert titles[2] in listed(model, titles[1])
    assert listed(model, "Wine Decanter") == ["House Wine"]
    assert "restricted (adult)" in model.explain(*titles[:2]).objections[0]
    assert "prescription" in model.explain(titles[4], titles[3]).objections[0]
