"""The platforms' own sample exports, from the folder in ECCR_DATA, counted again with the standard library."""

import csv
import os
import re
from pathlib import Path

import pytest
from platforms.mock_shops import read_rows

import eccr
from eccr.exports.platforms.shopify import Shopify

pytestmark = pytest.mark.skipif("ECCR_DATA" not in os.environ, reason="needs the sample exports in ECCR_DATA")
SHOPIFY = ("apparel", "bicycles", "snowdevil", "template_new_headers", "template_old_headers")
SAMPLES = (
    *(f"shopify/{name}.csv" for name in SHOPIFY),
    "woocommerce/sample_products.csv",
    "woocommerce/importer_test_sample.csv",
    *(f"woocommerce/export_11_{language}.csv" for language in ("english", "german", "lithuanian")),
    "magento/catalog_product.csv",
    "google-merchant/example_feed_xml_rss.xml",
)


def count(path, platform):
    """Products and variants."""
    if platform == "google":
        text = path.read_text("utf-8")
        groups = re.findall("<g:item_group_id>(.*?)<", text)
        return text.count("<item>") - len(groups) + len(set(groups)), len(groups)
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = [{name.lower(): cell for name, cell in row.items()} for row in csv.DictReader(file)]
    if platform == "shopify":
        priced = sum(bool(row.get("variant price") or row.get("price")) for row in rows)
        return sum(bool(row["title"]) for row in rows), priced
    variations = sum("variation" in list(row.values())[:2] for row in rows)
    return len(rows) - variations, variations


def options(rows):
    names = [f"Option{number} {part}" for number in (1, 2, 3) for part in ("Name", "Value")]
    return [[row[name].strip() for name in ("Handle", *names)] for row in sorted(rows, key=lambda row: row["Handle"])]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_read_whole_and_exported(name, tmp_path):
    path, platform = Path(os.environ["ECCR_DATA"], "exports", name), re.match(r"\w+", name)[0]
    model = eccr.fit(path)
    products, variants = count(path, platform)
    assert (len(model.version.table("products")), len(model.version.table("variants"))) == (products, variants)

    model.export(tmp_path / "out.csv", format=platform, allow_old=True)
    rows = read_rows(tmp_path / "out.csv")
    assert rows or products < 20  # the templates have too few kinds of thing to pair
    if platform == "shopify":
        assert {row["Handle"] for row in rows} <= set(model.table()["item_id"])
        titles = {row["Handle"]: row["Title"].strip() for row in read_rows(path) if row["Title"] and "Handle" in row}
        for row in (row for row in rows if titles and row["Title"]):
            assert row["Title"] == titles[row["Handle"]]
            assert set(row[Shopify.link_columns["page"]].split("; ")) <= set(titles) - {row["Handle"]}
        written = {row["Handle"] for row in rows if titles}
        assert options(row for row in rows if titles) == options(
            row for row in read_rows(path) if row.get("Handle") in written and row["Option1 Value"]
        )
