"""WooCommerce's importer can mistake an ID and lose a SKU, and its shop needs the snippet."""

import shutil
import subprocess
from pathlib import Path

import pytest
from platforms.mock_shops import WooCommerce


@pytest.mark.parametrize("with_meta", [True, False])
def test_leftover_original_ids_send_nothing_to_the_wrong_product(with_meta, tmp_path):
    shop = WooCommerce(tmp_path)
    shop.with_meta, shop.meta["_original_id"] = with_meta, {"mug": shop.number("tent"), "mat": shop.number("pegs")}
    shop.cycle(tent=["pegs"])
    assert shop.links["page"] == {"tent": ["pegs"]}


def test_a_product_with_no_sku_and_a_misleading_id_is_left_alone(tmp_path):
    shop = WooCommerce(tmp_path)
    shop.skus, shop.meta["_original_id"] = {"pegs": "", "lamp": ""}, {"mug": "101", "lamp": "103"}
    shop.links["page"]["stove"] = ["pegs"]
    said = shop.cycle(**{"tent": ["id:101", "id:103"], "id:101": ["tent"], "id:103": ["tent"], "stove": ["mug"]})
    assert shop.links["page"] == {"tent": ["lamp"], "lamp": ["tent"], "stove": ["pegs"]}
    assert "no link to 1 product ('id:101')" in said


def test_products_that_share_a_sku_keep_it(tmp_path):
    shop = WooCommerce(tmp_path)
    shop.skus = {"pegs": "same", "mallet": "same"}
    shop.cycle(**{"id:102": ["tent"], "tent": ["id:102"]})
    assert shop.links["page"] == {"mallet": ["tent"], "tent": ["mallet"]}
    assert (shop.sku("mallet"), shop.sku("tent")) == ("same", "tent")


def test_the_merchants_link_to_a_trashed_product_stays_and_eccrs_goes(tmp_path):
    shop = WooCommerce(tmp_path)
    shop.skus["torch"] = ""
    shop.links["page"] = {"tent": ["mug"], "mat": ["torch"]}
    shop.cycle(stove=["mug"])
    shop.trash = {"mug", "torch"}
    said = shop.cycle(tent=["pegs"], stove=["lamp"], mat=["tent"])
    assert shop.links["page"] == {"tent": ["mug"], "stove": ["lamp"], "mat": ["torch", "tent"]}
    assert "Left 1 product untouched ('tent')" in said


def test_a_link_stays_eccrs_when_its_sku_changes(tmp_path):
    shop = WooCommerce(tmp_path)
    shop.cycle(tent=["pegs"])
    shop.skus["pegs"] = "stakes"
    shop.cycle(tent=["lamp"])
    assert shop.links["page"]["tent"] == ["lamp"]


@pytest.mark.skipif(not shutil.which("php"), reason="needs PHP")
def test_the_snippet_keeps_the_order_hides_locked_products_and_fills_the_block_cart(tmp_path):
    WooCommerce(tmp_path).fit(tent=["pegs"]).write()
    command = ["php", Path(__file__).with_name("wordpress.php"), tmp_path / "import.snippet.php"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines() == [
        "none asc none asc post__in title",
        "101,103",
        '<li class="post-101 product"><h2>Pegs</h2><p class="eccr-reason">Hold &lt;it&gt; down.</p></li>'
        '<li class="post-103 product"><h2>Lamp</h2></li>',
    ]
