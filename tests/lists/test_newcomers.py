"""Lists for products that are not in the catalog yet."""

import pytest
from catalog.shops import demo, demo_without_history, fitted, truth


@pytest.mark.parametrize("model", [demo, demo_without_history])
@pytest.mark.parametrize(
    ("title", "attributes", "kind", "fits"),
    [
        ("Glitter Case for Nova 20", {}, "phone case", {"Nova 20"}),
        ("Glitter Case for Nova 20 Pro", {}, "phone case", {"Nova 20 Pro"}),
        ("Glitter Case for Nova 20 (Not for Nova 19)", {}, "phone case", {"Nova 20"}),
        ("Glitter Phone Case", {"Phone model": "Lumo S8"}, "phone case", {"Lumo S8"}),
        ("Glass Screen Protector for Nova 30", {}, "screen protector", set()),
        ("Glass Screen Protector for Zephyr 3", {}, "screen protector", set()),
        ("Screen Protector", {}, "screen protector", set()),
        ("Zephyr Gadget for Nova 30", {}, None, set()),
        ("Zephyr Gadget for Nova 19", {}, None, {"Nova 19"}),
        ("Quillon Nova 30 Smartphone", {}, "phone", set()),
        ("Hazelnut Coffee Pods", {"Pod System": "Rondo"}, "coffee pods", {"Rondo"}),
        ("Hazelnut Coffee Pods for Rondo", {}, "coffee pods", {"Rondo"}),
    ],
)
def test_a_new_product_gets_only_what_fits_it(model, title, attributes, kind, fits):
    entries = model().recommend_new(title, attributes, 50)
    others = [truth()[entry.item_id] for entry in entries]
    assert entries or kind is None
    assert all(other["kind"] != kind and other["is_product"] for other in others)
    assert [other["item_id"] for other in others if other["fits"] and not fits & set(other["fits"])] == []
    assert any(other["fits"] for other in others) == bool(fits)
    assert [entry.score for entry in entries] == sorted((entry.score for entry in entries), reverse=True)
    assert all(entry.basis != "bought_together" and "bought with" not in entry.reason for entry in entries)


def test_a_new_product_joins_its_range():
    entries = demo().recommend_new("Avelline Marlowe Floral Clutch Bag", k=3)
    assert [truth()[entry.item_id]["range"] for entry in entries] == ["Marlowe"] * 3


@pytest.mark.parametrize("column", ["brand", "Vendor", "Hersteller"])
def test_a_new_product_s_columns_are_read_as_the_catalog_s_are(column):
    entries = demo().recommend_new("Hazelnut Coffee Beans", {column: "Brevano"}, 50)
    assert any({"type": "match", "attribute": "brand", "value": "Brevano"} in entry.evidence for entry in entries)


@pytest.mark.parametrize("title", ["!!!", "12345", "zzz", "新しい", "qq " * 5000], ids=lambda title: title[:5])
def test_a_title_like_no_other_gets_no_list(title):
    assert demo().recommend_new(title) == []


def test_a_shop_without_kinds_or_lists_can_be_asked():
    assert (
        fitted("111", "222").recommend_new("111 Phone Case", {"socket": "A", "brand": "B", "product_type": "C"}) == []
    )
