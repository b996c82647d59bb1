import os
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from eccr import fit, sparse
from eccr.config import read_config
from eccr.evaluation.catalog_protocol import DEFAULT_METHODS, CatalogProtocol
from eccr.evaluation.methods import fitted
from eccr.evaluation.methods.interface import Training
from eccr.evaluation.metrics import per_query
from eccr.evaluation.run import evaluate
from eccr.paper.study import stored_study
from eccr.sample.shop import generate

METHODS = [*DEFAULT_METHODS, "chance"]


@pytest.fixture(scope="module")
def shop():
    return generate()


def random_pairs(shop, count, seed=1):
    ids = shop.catalog.filter(pl.col("parent_id").is_null())["item_id"].to_numpy()
    return np.random.default_rng(seed).choice(ids, (count, 2))


def ndcg(result, method, split="test"):
    return result[method][split]["ndcg@10"]


def test_the_demo_beats_every_baseline_and_says_so(demo_result):
    assert list(demo_result) == list(DEFAULT_METHODS)
    ours = demo_result["eccr"]["test"]
    assert ours["ndcg@10_low"] < ours["ndcg@10"] < ours["ndcg@10_high"] and ours["coverage"] > 0.95
    assert ndcg(demo_result, "eccr") > ndcg(demo_result, "co-purchase") > ndcg(demo_result, "best-sellers")
    assert ours["ndcg@10_gain"] == pytest.approx(ours["ndcg@10"] - ndcg(demo_result, "co-purchase"), abs=2e-4)
    assert any("make sense, eccr beats co-purchase counting" in line for line in demo_result.verdict)
    assert "unseen" not in demo_result["eccr"] and "too few" in demo_result.notes[-1]


def test_shuffled_held_out_orders_score_at_chance_and_change_no_list(shop, demo_pipeline):
    # With the gate open, so that the random pairs are answers at all.
    settings = {"lists": {"min_confidence": 0}}
    usual = CatalogProtocol.of(replace(demo_pipeline, config=read_config(settings)))
    cut = date.fromisoformat(usual.held_out.split()[-1])
    late = pl.col("timestamp").dt.date() >= cut
    days = shop.orders.filter(late).unique("order_id", maintain_order=True).select("order_id", "timestamp")
    pairs = np.resize(random_pairs(shop, len(days) // 4), (len(days), 2))
    shuffled = days.with_columns(item_id=pl.Series(pairs.tolist())).explode("item_id")
    orders = pl.concat([shop.orders.filter(~late), shuffled], how="diagonal")
    events = shop.events.filter(~late)
    model = fit(shop.catalog, orders=orders, events=events, config=settings)
    with stored_study(model.version) as whole:
        protocol = CatalogProtocol.of(whole)
        assert protocol.held_out == usual.held_out
        result = protocol.run(METHODS)
        for name in METHODS:
            assert ndcg(result, name) < 0.06 and ndcg(result, name, "as_bought") < 0.06
        assert result.decision.choice != "use"

        # The same exam does notice a method that has seen its answers.
        exam, (leaky, _) = protocol.exams["test"], fitted("co-purchase", Training(whole))
        assert per_query(exam.lists(leaky), exam.answers)["ndcg@10"].mean() > 0.15
        assert protocol.training.study.lists[0].equals(usual.training.study.lists[0])


def evaluated_on_random_links(shop, seed):
    links = pl.DataFrame(random_pairs(shop, 2500, seed), ["item_id", "other_id"])
    links = links.with_columns(relation=pl.lit("co_purchase"))
    with stored_study(fit(shop.catalog, links=links).version) as whole:
        protocol = CatalogProtocol.of(whole)
        result = protocol.run(METHODS)
        # Products that lost all their links are likelier answers, which the ranker learns without seeing any.
        exam = protocol.exams["test"].among(protocol.sold)
        lists = (exam.lists(fitted(name, protocol.training)[0]) for name in ("eccr", "chance"))
        ours, chance = (per_query(one, exam.answers)["ndcg@10"].mean() for one in lists)
    # Behind the gate even chance scores well. The margin is three standard deviations over seeds.
    assert ours < chance + 0.2
    return result


def test_random_links_score_at_chance(shop):
    results = [evaluated_on_random_links(shop, seed) for seed in (1, 2, 3, 4)]
    for name in METHODS:
        assert ndcg(results[0], name, "as_bought") < 0.07
        assert np.mean([ndcg(result, name, "as_bought") for result in results]) < 0.07
    # "Ahead" is 95% sure, so about one draw in twenty wins by luck.
    assert [result.decision.choice for result in results].count("use") <= 1


def test_baselines_get_our_filters_except_as_bought(demo_pipeline):
    protocol = CatalogProtocol.of(demo_pipeline)
    profiles, products = protocol.training.study.profiles, demo_pipeline.shop.catalog.products
    method, _ = fitted("best-sellers", protocol.training)
    for split, exam in protocol.exams.items():
        pairs = pl.concat([exam.answers, exam.lists(method).drop("rank")])
        items, others = sparse.ints(pairs["item"]), sparse.ints(pairs["other"])
        assert products["available"].gather(others).all()
        assert profiles.recommendable(items, others).all() == (split == "test")
    assert not (products["product_type"].gather(items) == products["product_type"].gather(others)).any()


def test_new_products_are_scored_apart():
    colours = [f"tone{number}" for number in range(120)]
    catalog = pl.DataFrame(
        [(f"{kind}-{colour}", f"Garden {kind}", kind, colour) for kind in ("table", "chair") for colour in colours],
        ["item_id", "title", "product_type", "range"],
        orient="row",
    ).with_columns(title=pl.format("{} {}", "range", "title"))
    # The first 60 ranges sell all year, and the rest only on the last days.
    sales = [(colour, day) for day in range(0, 300, 30) for colour in colours[:60]]
    sales += [(colour, day) for day in (330, 331) for colour in colours]
    lines = [
        (order, f"{kind}-{colour}", date(2024, 1, 1) + timedelta(day))
        for order, (colour, day) in enumerate(sales)
        for kind in ("table", "chair")
    ]
    result = evaluate(fit(catalog, orders=pl.DataFrame(lines, ["order_id", "item_id", "timestamp"], orient="row")))
    assert [result["eccr"][split]["queries"] for split in ("test", "sold", "unseen")] == [240, 120, 120]
    assert [ndcg(result, "co-purchase", split) for split in ("test", "sold", "unseen")] == [0.5, 1, 0]
    assert result["co-purchase"]["unseen"]["coverage"] == 0
    assert ndcg(result, "eccr", "unseen") > 0.8


@pytest.mark.parametrize("protocol", ["catalog", "paper"])
@pytest.mark.parametrize("lines", [0, 2, 60])
def test_too_little_data_gets_a_message_and_no_number(shop, protocol, lines, tmp_path):
    model = fit(shop.catalog, orders=shop.orders.head(lines) if lines else None)
    result = evaluate(model, protocol, report=tmp_path / "report.html")
    assert result == {} and result.verdict[0].startswith("Too little data for a verdict")
    assert result.decision.choice == "test" if protocol == "catalog" else result.decision is None
    assert result.verdict[0] in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.skipif("ECCR_DATA" not in os.environ, reason="ECCR_DATA is not set")
def test_real_orders_of_a_small_shop():
    folder = Path(os.environ["ECCR_DATA"]) / "bundles-electronic/input"
    result = evaluate(fit(folder / "catalog.parquet", orders=folder / "orders.parquet"))
    assert all(result["eccr"]["test"]["ndcg@10_low"] > ndcg(result, name) for name in DEFAULT_METHODS[1:])
    assert result.decision.choice == "use"


@pytest.mark.skipif("ECCR_DATA" not in os.environ, reason="ECCR_DATA is not set")
def test_learnt_baselines_beat_chance_on_real_orders():
    pytest.importorskip("torch")
    folder = Path(os.environ["ECCR_DATA"]) / "bundles-electronic/input"
    model = fit(folder / "catalog.parquet", orders=folder / "orders.parquet")
    result = evaluate(model, methods=["pmsc", "p-companion", "chance"])
    for name in ("pmsc", "p-companion"):
        assert result[name]["test"]["ndcg@10_low"] > ndcg(result, "chance")
        assert ndcg(result, name) < result["eccr"]["test"]["ndcg@10_low"]
