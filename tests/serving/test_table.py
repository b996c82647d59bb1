import csv
import tempfile
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from serving.small_models import contents, full_disk, write_model

from eccr.errors import ConfigError
from eccr.serving import load
from eccr.store.state import Rule

COUNT = 7
items = st.integers(0, COUNT - 1)
prices = st.sampled_from([None, 0.0, 1.0, 2.0, 5.0])
products = st.fixed_dictionaries(
    {"price": prices, "kind_name": st.sampled_from("xyz"), "available": st.sampled_from([True, True, True, False])}
)
steps = st.one_of(
    st.tuples(st.sampled_from(["pin", "block"]), items, items),
    st.tuples(st.just("never"), items),
    st.tuples(st.just("never_kind"), st.just("x")),
    st.tuples(st.just("price_ceiling"), st.sampled_from([0.5, 1, 2])),
    st.tuples(st.just("stock"), st.sampled_from(["p0", "p1", "p2", "v0", "v1"]), st.booleans()),
    st.tuples(st.just("remove")),
)


def take(step, model, lists):
    match step:
        case ("pin" | "block" as action, item, other) if other in lists[item]:
            model.state.add_rule(Rule(action, f"p{item}", f"p{other}"))
        case ("never", item):
            model.rules.never(f"p{item}")
        case ("never_kind", kind):
            model.state.add_rule(Rule("never_kind", kind=kind))
        case ("price_ceiling", ratio):
            model.state.add_rule(Rule("price_ceiling", ratio=ratio))
        case ("stock", item_id, available):
            model.stock.update({item_id: available})
        case ("remove",) if rules := list(model.rules):
            model.rules.remove(rules[0].id)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    catalog=st.lists(products, min_size=COUNT, max_size=COUNT),
    rows=st.lists(st.lists(items, unique=True), min_size=COUNT + 1, max_size=COUNT + 1),
    changes=st.lists(steps, max_size=8),
    k=st.integers(1, 6),
    row_group=st.sampled_from([2, 5, 100]),
)
def test_the_table_is_every_products_list(catalog, rows, changes, k, row_group):
    lists = {item: [other for other in others if other != item] for item, others in enumerate(rows)}
    catalog = [product | {"item_id": f"p{item}"} for item, product in enumerate(catalog)]
    variants = [{"item": 0, "variant_id": f"v{n}", "available": catalog[0]["available"]} for n in range(2)]
    with tempfile.TemporaryDirectory() as folder, patch("eccr.store.versions.ROW_GROUP", row_group):
        model = load(write_model(folder, catalog, lists, variants))
        for step in changes:
            take(step, model, lists)
            model.recommend("p0")  # so that it follows the changes one by one, unlike the fresh model below
        expected = [
            (f"p{item}", rank, e.item_id, e.score, e.basis, e.reason, f"Title of p{item}", e.title, e.confidence)
            for item in range(COUNT)
            for rank, e in enumerate(model.recommend(f"p{item}", k), 1)
        ]
        assert load(folder).table(k).rows() == expected
        assert all(model.stock[row[2]] for row in expected)


@pytest.mark.parametrize(("name", "read"), [("a[1].parquet", pl.read_parquet), ("new/a.JSONL", pl.read_ndjson)])
def test_exports_hold_the_table(model, tmp_path, name, read):
    assert model.export(tmp_path / name, k=2) == [f"Wrote 6 recommendations for 3 products to {tmp_path / name}."]
    written = read((tmp_path / name).read_bytes())
    assert written.rows(named=True) == model.table(2).rows(named=True)
    assert written.columns[:6] == ["item_id", "rank", "recommended_id", "score", "basis", "reason"]


@pytest.mark.parametrize("title", ["=SUM(A1)", "+1", "-1", "@x", "\t=1", " =1", '=1,"2"\n3'])
def test_csv_keeps_titles_as_text_and_ids_exact(tmp_path, title):
    catalog = [{"item_id": "-007", "title": title}, {"item_id": "1e3", "title": title}]
    load(write_model(tmp_path / "m", catalog, {0: [{"other": 1, "reason": title}]})).export(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["item_id"], row["recommended_id"]) == ("-007", "1e3")
    assert row["item_title"] == row["recommended_title"] == row["reason"] == "'" + title


def test_csv_holds_no_id_that_would_run(tmp_path):
    catalog = [{"item_id": "=SUM(A1)"}, {"item_id": "@SUM(1)"}]
    load(write_model(tmp_path / "m", catalog, {0: [1]})).export(tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv").select("item_id", "recommended_id").rows() == [("'=SUM(A1)", "'@SUM(1)")]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl"])
def test_a_failed_export_keeps_the_last_one(model, tmp_path, name):
    model.export(tmp_path / name, k=1)
    before = contents(tmp_path)
    with pytest.raises(ConfigError, match=f"{name}: cannot be written"), full_disk():
        model.export(tmp_path / name)
    assert contents(tmp_path) == before


def test_exports_to_wrong_places_are_refused(model, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    before = contents(tmp_path)
    for out in (tmp_path / "a.xlsx", tmp_path / "folder.csv", model.version.path("lists")):
        with pytest.raises(ConfigError, match=out.name):
            model.export(out)
    assert contents(tmp_path) == before
