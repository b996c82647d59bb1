"""Every fact in every reason and piece of evidence of a full export, against the input."""

import os
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from catalog.shops import demo, demo_shop, truth
from lists.claims import RawShop, untruths

import eccr

BENCHMARKS = sorted(Path(os.environ["ECCR_DATA"]).glob("*/input")) if "ECCR_DATA" in os.environ else []


def test_in_the_demo():
    count, found = untruths(demo(), RawShop(demo_shop().catalog, demo_shop().orders))
    assert count > 1500
    assert found == []


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it", "pt", "nl"])
def test_in_every_written_language(language):
    model = eccr.fit(demo_shop().catalog, config={"reasons": {"language": language}})
    count, found = untruths(model, RawShop(demo_shop().catalog, language=language))
    assert count > 1500
    assert found == []


def test_the_demo_s_fits_and_likenesses_are_the_planted_ones():
    seen = set()
    for item in (item for item, row in truth().items() if row["is_product"]):
        for entry in demo().recommend(item, 50):
            for fact in entry.evidence:
                seen.add(fact["type"])
                if fact["type"] == "fit":
                    assert fact["value"] in set(truth()[item]["fits"]) & set(truth()[entry.item_id]["fits"])
                elif "item_id" in fact:
                    like = item if fact["type"] == "bought_with_similar" else entry.item_id
                    assert truth()[fact["item_id"]]["kind"] == truth()[like]["kind"]
    assert seen >= {"fit", "bought_with_similar", "similar_to_bought"}


@pytest.mark.parametrize(
    ("reason", "evidence"),
    [
        ("Fits your Nova 20.", []),
        ("Fits your Nova 20.", [{"type": "fit", "attribute": "model", "value": "Nova 20"}]),
        ("Also by Quillon.", [{"type": "match", "attribute": "brand", "value": "Quillon"}]),
        ("Shoppers often buy both.", []),
        ("A great choice.", []),
    ],
)
def test_the_check_notices_a_lie(reason, evidence):
    entry = SimpleNamespace(item_id="postage", basis="catalog", reason=reason, evidence=evidence)
    assert list(RawShop(demo_shop().catalog).faults("nova-20", entry, {"nova-20": "phone", "postage": None}))


@pytest.mark.parametrize("folder", BENCHMARKS, ids=lambda folder: folder.parent.name)
def test_in_a_benchmark(folder):
    catalog, orders, links = folder / "catalog.parquet", list(folder.glob("orders*")), list(folder.glob("links*"))
    products = pl.read_parquet(catalog)
    if links:
        raw = RawShop(products, links=pl.read_parquet(links[0]).filter(relation="co_purchase"), exact=False)
    elif orders and orders[0].suffix != ".parquet":
        # Returns lower the true counts, so these are upper bounds.
        ids = {item.upper(): item for item in products["item_id"]}
        code = pl.col("StockCode").str.strip_chars()
        lines = pl.read_csv(orders[0], infer_schema=False).select(
            order_id="InvoiceNo",
            item_id=pl.when(code.is_in(products["item_id"].implode()))
            .then(code)
            .otherwise(code.str.to_uppercase().replace(ids)),
        )
        raw = RawShop(products, lines, exact=False)
    else:
        raw = RawShop(products, pl.read_parquet(orders[0]) if orders else None)
    count, found = untruths(eccr.fit(catalog, orders=orders, links=links), raw)
    assert count > len(products)
    assert found[:20] == []
