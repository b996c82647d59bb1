"""Rules between groups, and pins from a file."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from catalog.shops import catalog, listed

import eccr
from eccr.errors import ConfigError

SHOP = catalog(
    ("Tent", {"brand": "Fernway"}),
    ("Sleeping Bag", {"tags": "sale", "brand": "Orlo"}),
    ("Sleeping Mat", {"categories": "Camp > Sleep"}),
    ("Tent Pegs", {"product_type": "Spikes"}),
    *((f"{name} Sticker", {"product_type": "Stickers"}) for name in ("Fox", "Owl", "Elk")),
    "Phone Case for Nova 20",
    *((f"Screen Protector for {name}", {"tags": "glass"}) for name in ("Nova 20", "Lumo S8")),
)


@pytest.fixture
def model(tmp_path):
    return eccr.fit(SHOP, model=tmp_path / "m")


def test_groups_are_banned_and_parted_in_lists_carts_and_the_table(model):
    assert set(listed(model, "Tent")) == {"Sleeping Bag", "Sleeping Mat", "Tent Pegs"}
    model.rules.never_kind("Tag: SALE")
    model.rules.never_with("category:sleep", "brand:Fernway")
    assert listed(model, "Tent") == model.table().filter(item_id="Tent")["recommended_id"].to_list() == ["Tent Pegs"]
    assert "Tent" not in listed(model, "Sleeping Mat")
    assert "Sleeping Mat" not in listed(model, ["Tent", "Sleeping Bag"])
    assert model.explain("Tent", "Sleeping Mat").objections == ["A rule says that their groups never go together."]
    with pytest.raises(ConfigError, match=r"No tag is called 'sael'\. The nearest: 'sale'"):
        model.rules.never_kind("tag:sael")


def test_groups_go_together_at_once_wherever_they_fit(model):
    model.rules.goes_with("brand:fernway", "stickers")
    model.rules.goes_with("stickers", "stickers")
    model.rules.goes_with("kind:phone case", "tag:glass")
    assert ["Sticker" in item for item in listed(model, "Tent")] == [True, False, False, False, True, True]
    assert set(listed(model, "Fox Sticker")) == {"Owl Sticker", "Elk Sticker"}
    assert listed(model, "Phone Case for Nova 20") == ["Screen Protector for Nova 20"]
    for item, others in model.table(4).group_by("item_id").agg("recommended_id").iter_rows():
        assert others == listed(model, item, 4)


def test_a_rule_follows_a_renamed_type_and_lets_an_untagged_product_go(model):
    model.rules.never_kind("Spikes")
    model.rules.never_kind("tag:sale")
    renamed = SHOP.with_columns(pl.col("product_type").replace("Spikes", "Spikes & Ropes"), tags=None)
    renamed = pl.concat(
        [renamed, catalog(("Steel Tent Pegs", {"product_type": "Spikes & Ropes"}))], how="diagonal_relaxed"
    )
    for _ in range(2):
        assert set(listed(eccr.fit(renamed, model=model.version.folder), "Tent")) == {"Sleeping Bag", "Sleeping Mat"}


def test_pins_come_from_a_file_all_or_none(model, tmp_path):
    def pin(text):
        (tmp_path / "pins.csv").write_text(text)
        arguments = ["rules", "--model", model.version.folder, "pin", "--file", tmp_path / "pins.csv"]
        return subprocess.run([Path(sys.executable).with_name("eccr"), *arguments], capture_output=True, text=True)

    refused = pin("item_id,other_id\nTent,Owl Sticker\nTent,Moose Sticker\n")
    assert refused.returncode == 1 and "Moose Sticker" in refused.stderr and list(model.rules) == []
    assert pin("SKU;Other ID\nTent;Owl Sticker\nTent;Fox Sticker\n").returncode == 0
    assert listed(model, "Tent")[:2] == ["Owl Sticker", "Fox Sticker"]
