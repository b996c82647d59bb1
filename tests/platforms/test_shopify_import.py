"""Shopify's import rewrites whole products, and its slot shows only some."""

import copy
import os
import time

import polars as pl
import pytest
from platforms.mock_shops import Shopify, fit_with_lists, read_rows, write_rows

from eccr.errors import ConfigError

TENTS = [{"Size": size, "Lens, Left": lens} for size in ("XL", "02", "S") for lens in ("+2.00", "N/A")]


def handles(shop):
    return {row["Handle"] for row in read_rows(shop.out)}


def test_variants_return_exactly_and_no_draft_is_touched(tmp_path):
    shop = Shopify(tmp_path)
    shop.variants = {"tent": TENTS, "mug": [{"Colour": "Red"}]}
    shop.status = {"stove": "draft", "mat": "archived", "torch": "unlisted"}
    shop.cells = {sku: {"Published": str(sku != "lamp")} for sku in shop.titles}
    before = copy.deepcopy(shop.variants)
    said = shop.cycle(**{sku: ["pegs"] for sku in shop.titles if sku != "pegs"})
    assert handles(shop) == {"tent", "mug", "mallet"}
    assert shop.variants == before | {"mallet": [{"Title": "Default Title"}]}
    assert "no list" not in said


def test_only_products_whose_links_change_get_rows(tmp_path):
    shop = Shopify(tmp_path)
    shop.cycle(tent=["pegs"], stove=["mug"])
    shop.cycle(tent=["pegs"], stove=["lamp"])
    assert handles(shop) == {"stove"}
    shop.defined["eccr.reasons"] = {}
    for expected in ({"tent", "stove"}, set()):
        shop.fit(tent=["pegs"], stove=["lamp"]).write(reasons=True)
        shop.import_()
        assert handles(shop) == expected


def test_a_second_file_from_one_catalog_undoes_the_first(tmp_path):
    shop = Shopify(tmp_path)
    shop.cycle(tent=["pegs"])
    shop.model.rules.never("pegs")
    shop.write()
    shop.import_()
    assert shop.links["page"]["tent"] == []


def test_linked_options_return_and_images_are_no_variants(tmp_path):
    linked = {"Option1 Name": "Color", "Option1 Linked To": "product.metafields.shopify.color-pattern"}
    rows = [
        {"URL handle": "tent", "Title": "Ridge Tent", "Option1 Value": "red"} | linked,
        {"URL handle": "tent", "Product image URL": "2.png"},
        {"URL handle": "tent", "Option1 Value": "blue"},
        {"URL handle": "pegs", "Title": "Steel Pegs", "Option1 Name": "Title", "Option1 Value": "Default Title"},
    ]
    model = fit_with_lists(write_rows(tmp_path / "catalog.csv", rows), tmp_path / "model", {"tent": ["pegs"]})
    model.export(tmp_path / "out.csv", format="shopify")
    first, second = read_rows(tmp_path / "out.csv")
    assert first.items() >= linked.items()
    assert {name: cell for name, cell in second.items() if cell} == {"Handle": "tent", "Option1 Value": "blue"}


@pytest.mark.parametrize("column", ["Option1 Name", "Option2 Name", "Option2 Value", "^Option2.*$"])
def test_a_product_whose_options_were_cut_gets_no_row(column, tmp_path):
    shop = Shopify(tmp_path)
    shop.variants = {"tent": TENTS}
    catalog = pl.read_csv(shop.export(), infer_schema=False).drop(column)
    shop.model = fit_with_lists(catalog, tmp_path / "model", {"tent": ["pegs"], "stove": ["mug"]})
    assert "no list for 1 product ('tent')" in shop.write()
    assert handles(shop) == {"stove"}


def test_a_catalog_without_options_is_refused(tmp_path):
    shop = Shopify(tmp_path)
    catalog = pl.read_csv(shop.export()).drop("^Option.*$")
    shop.model = fit_with_lists(catalog, tmp_path / "model", {"tent": ["pegs"]})
    with pytest.raises(ConfigError, match="would replace their variants"):
        shop.write()


def test_an_old_catalog_is_refused_unless_allowed(tmp_path):
    shop = Shopify(tmp_path)
    os.utime(catalog := shop.export(), (time.time() - 30 * 3600,) * 2)
    shop.model = fit_with_lists(catalog, tmp_path / "model", {"tent": ["pegs"]})
    with pytest.raises(ConfigError, match=r"30 hours ago.*--allow-old"):
        shop.write()
    assert not shop.out.exists()
    assert "Wrote 1 link" in shop.write(allow_old=True)


def test_the_slot_holds_only_what_shopify_will_show(tmp_path):
    shop = Shopify(tmp_path)
    shop.cells = {
        "pegs": {"Variant Inventory Qty": 0, "Variant Inventory Policy": "continue"},
        "mallet": {"Variant Price": 0},
        "lamp": {"Variant Inventory Qty": 0, "Variant Inventory Tracker": ""},
        "mat": {"Variant Inventory Qty": ""},
    }
    said = shop.fit(tent=["pegs", "mallet", "lamp", "mat", "mug"]).write(k=2)
    shop.import_()
    assert shop.links["page"]["tent"] == ["lamp", "mat"]
    assert "The stock of 1 product is unknown" in said
    shop.model.stock.update({"pegs": True, "mat": False})
    shop.write()
    shop.import_()
    assert shop.links["page"]["tent"] == ["pegs", "lamp", "mug"]
