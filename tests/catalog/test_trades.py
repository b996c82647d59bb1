"""Fit from titles alone, in small shops of several trades."""

import re
from itertools import combinations

import pytest
from catalog.shops import fit_of, fitted, listed

# Each title has the letters of the things that it truly fits, and none if it goes with anything.
SHOPS = {
    "two phones": {"Phone Case for Nova 20": "a", "Screen Protector for Nova 19": "b", "Wall Charger": ""},
    "names seen once": {
        "Leather Phone Case for Nova 20": "a",
        "Silicone Phone Case for Lumo S8": "b",
        "Screen Protector for Nova 20": "a",
        "Screen Protector for Kestrel 5": "c",
        "Wall Charger": "",
    },
    "printers": {
        "Inkora JetPro 2700 Inkjet Printer": "a",
        "Inkora JetPro 4100 Inkjet Printer": "b",
        "Printell MX-490 All-in-One Printer": "c",
        "Printell MX-530 Wireless Printer": "d",
        "Inkora 305XL Black Ink Cartridge for JetPro 2700": "a",
        "Inkora 305 Colour Ink Cartridge for JetPro 2710, 2700, 2720": "a",
        "Inkora 912 Black Ink Cartridge for JetPro 4100 / 4120": "b",
        "Printell PG-545 Black Ink Cartridge for Printell MX490": "c",
        "Colour Ink Cartridge Compatible with Printell MX-520 MX-530": "d",
        "A4 Printer Paper 500 Sheets": "",
    },
    "cameras": {
        "Fotara X-T30 Mirrorless Camera": "a",
        "Fotara X-T4 Mirrorless Camera": "b",
        "Lumera D3500 DSLR Camera": "c",
        "Lumera Z6 Mirrorless Camera": "d",
        "Lumera Z6 II Mirrorless Camera": "e",
        "NP-W126 Battery for Fotara X-T30": "a",
        "NP-W235 Battery for Fotara X-T4": "b",
        "EN-EL14 Battery for Lumera D3500, D5600": "c",
        "EN-EL15 Battery for Lumera Z6 Mark II": "e",
        "Battery Charger for Lumera D3500": "c",
        "Battery Charger for Fotara X-T4": "b",
        "64GB SD Memory Card": "",
        "Camera Bag for Travel": "",
    },
    "car parts by year": {
        "Front Brake Pads for Velora Strada 2012-2018": "ab",
        "Front Brake Pads for 2019-24 Velora Strada": "c",
        "Front Brake Pads for Velora Pico 2010-2016": "d",
        "Front Brake Discs for Velora Strada (2011 - 2014)": "a",
        "Front Brake Discs for Velora Strada 2017-2021": "bc",
        "Front Brake Discs for 2013 Velora Pico": "d",
        "Oil Filter for Velora Strada 2013": "a",
        "Oil Filter for Hanwick Ranger 2013": "e",
        "Brake Fluid DOT 4 500ml": "",
    },
    "car parts by name": {
        "Front Brake Pads for Velora Strada": "a",
        "Front Brake Pads for Velora Pico": "b",
        "Front Brake Discs for Velora Strada": "a",
        "Front Brake Discs for Hanwick Ranger": "c",
        "Oil Filter for Velora Pico": "b",
        "Oil Filter for Hanwick Ranger": "c",
        "Engine Oil 5W-30 5L": "",
    },
    "coffee pods": {
        "Brevano Piccolo Pod Coffee Machine": "a",
        "Caldero Rondo Pod Coffee Machine": "b",
        "Dark Roast Coffee Pods for Piccolo": "a",
        "Decaf Coffee Pods Compatible with Piccolo": "a",
        "Piccolo Compatible Lungo Coffee Pods": "a",
        "Dark Roast Coffee Pods for Rondo": "b",
        "Decaf Coffee Pods Compatible with Rondo Machines": "b",
        "Pod Holder for Piccolo": "a",
        "Pod Holder for Rondo": "b",
        "Liquid Descaler": "",
    },
    "watches": {
        "Tempra Pulse 4 Smartwatch 40mm": "a",
        "Tempra Pulse 5 Smartwatch 44mm": "b",
        "Orvane Stride 2 Smartwatch": "c",
        "Leather Watch Strap for Tempra Pulse 4": "a",
        "Nylon Watch Strap for Pulse 4/5": "ab",
        "Steel Watch Strap for Orvane Stride 2": "c",
        "Screen Protector for Pulse 4 40mm": "a",
        "Screen Protector for Pulse 5 44mm": "b",
        "Screen Protector for Stride 2": "c",
    },
    "purposes": dict.fromkeys(
        [f"Yoga {thing} for {use}" for thing in ("Mat", "Block") for use in ("Beginners", "Travel", "Home Use")], ""
    ),
    "hair": dict.fromkeys(
        [f"{thing} for {use} Hair" for thing in ("Shampoo", "Conditioner") for use in ("Dry", "Oily", "Curly")], ""
    ),
    "ages and sizes": dict.fromkeys(
        [
            *(f"{thing} for Ages {age}" for thing in ("Jigsaw Puzzle", "Board Game") for age in ("3+", "8-12")),
            *(f"{thing} for {count} People" for thing in ("Tent", "Picnic Basket") for count in (2, 4)),
            *(f"{thing} Size {size}" for thing in ("Football", "Goalkeeper Gloves") for size in (4, 5)),
        ],
        "",
    ),
}


@pytest.mark.parametrize("name", SHOPS)
def test_every_pair_gets_its_true_verdict(name):
    fits = SHOPS[name]
    model = fitted(*fits)
    wrong = {}
    for one, other in combinations(fits, 2):
        true = "unknown" if not (fits[one] and fits[other]) else "yes" if set(fits[one]) & set(fits[other]) else "no"
        if all(re.search(r"(Printer|Camera|Smartwatch)( \d+mm)?$", title) for title in (one, other)):
            true = "unknown"  # two devices say nothing of each other
        if (found := fit_of(model, one, other)) != true:
            wrong[one, other] = found
        if true == "no":
            assert other not in listed(model, one)
    assert wrong == {}


def test_a_printer_is_offered_its_own_ink_first():
    model = fitted(*SHOPS["printers"])
    first = model.recommend("Inkora JetPro 4100 Inkjet Printer")[0]
    assert first.title == "Inkora 912 Black Ink Cartridge for JetPro 4100 / 4120"
    assert first.reason.endswith("Fits your JetPro 4100.")
