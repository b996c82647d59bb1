import runpy
from pathlib import Path

import polars as pl
import pytest

from eccr.knowledge import shipped

generate = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/long_tail_shop.py"))["generate"]


def made(folder, products, lines):
    generate(products, lines, folder, seed=1)
    return pl.read_parquet(folder / "catalog.parquet"), pl.read_parquet(folder / "orders.parquet")


@pytest.mark.parametrize("products", [200, 5000])
def test_a_shop_has_the_asked_size_and_repeats_with_its_seed(tmp_path, products):
    catalog, orders = made(tmp_path / "one", products, 4000)
    assert (catalog["item_id"].n_unique(), orders.height) == (products, 4000)
    assert set(orders["item_id"]) <= set(catalog["item_id"])
    catalog_again, orders_again = made(tmp_path / "two", products, 4000)
    assert catalog.equals(catalog_again)
    assert orders.equals(orders_again)


def test_baskets_follow_goes_with_and_sales_have_a_long_tail(tmp_path):
    catalog, orders = made(tmp_path, 5000, 50_000)
    related = shipped.relations().group_by("kind").agg(goes_with="other_kind")
    kinds = catalog.select("item_id", kind=pl.col("product_type").str.to_lowercase()).join(related, on="kind")
    later = (
        orders.join(kinds, on="item_id", maintain_order="left")
        .with_columns(pl.col("goes_with").first().over("order_id"))
        .filter(~pl.col("order_id").is_first_distinct())
    )
    assert 0.55 < later.select(pl.col("goes_with").list.contains(pl.col("kind")).mean()).item() < 0.85
    assert orders["item_id"].value_counts()["count"].top_k(500).sum() > orders.height / 2
