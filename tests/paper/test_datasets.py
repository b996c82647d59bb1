from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from language_model.planted import planted_shop
from polars.testing import assert_frame_equal

import eccr
from eccr import sparse
from eccr.errors import ConfigError
from eccr.paper.datasets import TASKS, build_datasets
from eccr.paper.hiding import among, as_matrix, as_pairs
from eccr.paper.negatives import draw_negatives
from eccr.paper.splits import split_pairs, stratified_sample
from eccr.paper.study import Study, stored_study


@contextmanager
def study_of(model):  # holds the model, whose temporary folder goes with it
    with stored_study(model.version) as study:
        yield study


@pytest.fixture(scope="module", params=["links", "orders"])
def datasets(request):
    catalog, links = planted_shop()
    model = eccr.fit(catalog, links=links) if request.param == "links" else eccr.demo()
    with study_of(model) as study:
        yield build_datasets(study)


def in_coherent_set(study, items, others):
    items, others = sparse.ints(items), sparse.ints(others)
    return study.profiles.coherent(items, others, sparse.values_at(study.graphs.complements, items, others) > 0)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.floats(0.02, 0.4), st.floats(0.3, 1))
def test_mirrors_share_a_split_and_unseen_anchors_are_never_trained_on(seed, density, anchor_share):
    random = np.random.default_rng(seed)
    linked = np.triu(random.random((60, 60)) < density, 1)
    items, others = np.nonzero(linked | linked.T)
    anchors, degree = random.random(60) < anchor_share, np.bincount(items, minlength=60)
    pairs = split_pairs(pl.DataFrame({"item": items, "other": others}), anchors, 10, random)
    mirrored = pairs.join(pairs, left_on=["item", "other"], right_on=["other", "item"])
    assert (mirrored["split"] == mirrored["split_right"]).all()
    assert anchors[pairs["item"]].all()
    unseen, seen = anchors & (degree < 10), pairs.filter(pl.col("split") != "unseen")
    assert not unseen[seen["item"]].any() and not unseen[seen["other"]].any()
    assert len(pairs.filter(split="unseen")) == degree[unseen].sum()


def test_each_anchor_is_split_eight_one_one():
    stars = pl.DataFrame({"item": np.arange(5).repeat(20), "other": np.arange(5, 105)})
    pairs = split_pairs(as_pairs(as_matrix(stars, 105)), np.arange(105) < 5, 10, np.random.default_rng(0))
    assert set(pairs.group_by("item", "split").len().drop("item").rows()) == {
        ("train", 16),
        ("validation", 2),
        ("test", 2),
    }


def test_negatives_follow_the_pools_and_unrelated_items_only_fill_a_shortfall():
    def pool(*ranges):
        return pl.DataFrame(
            [(item, other) for item, others in enumerate(ranges) for other in others], ["item", "other"], orient="row"
        ).cast(pl.Int32)

    incoherent, substitutes = pool(range(10, 40), range(10, 13)), pool(range(40, 50), range(40, 42))
    related = as_matrix(pl.concat([incoherent, substitutes, pool([], range(50, 60))]), 100)
    drawn = draw_negatives(
        np.int32([0, 1]), incoherent, substitutes, related, np.arange(10, 100, dtype=np.int32), np.random.default_rng(0)
    )
    assert np.histogram(drawn[0], [10, 40, 50, 100])[0].tolist() == [15, 5, 0]
    assert {10, 11, 12, 40, 41} < set(drawn[1]) and not set(range(50, 60)) & set(drawn[1])
    assert [len(set(row)) for row in drawn] == [20, 20]


def test_the_explanation_sample_takes_a_tenth_of_each_type_pair():
    pairs = pl.DataFrame({"item": np.arange(300), "other": np.zeros(300, int), "split": "train"})
    types = np.repeat([0, 1, 2], [200, 70, 30])
    assert np.bincount(types[stratified_sample(pairs, types, 10, np.random.default_rng(0))["item"]]).tolist() == [
        20,
        7,
        3,
    ]


def test_each_query_has_exactly_one_coherent_answer_among_21(datasets):
    queries = datasets.recommendation
    candidates = queries["candidates"].to_numpy()
    right = in_coherent_set(datasets.study, queries["item"].to_numpy().repeat(21), candidates.ravel()).reshape(-1, 21)
    assert candidates[right].tolist() == queries["other"].to_list()
    assert (queries["candidates"].arr.n_unique() == 21).all()
    assert right.mean(0).max() < 0.1  # the answer's place gives nothing away


def test_classification_labels(datasets):
    study, complement, substitution = datasets.study, datasets.complement, datasets.substitution
    assert in_coherent_set(study, complement["item"], complement["other"]).tolist() == complement["label"].to_list()
    assert among(substitution.filter("label"), study.substitutes).all()
    assert (
        in_coherent_set(study, substitution["item"], substitution["other"]) != substitution["label"].to_numpy()
    ).all()
    assert complement["label"].mean() == substitution["label"].mean() == 0.5


def test_nothing_held_out_is_in_a_training_row_or_a_visible_graph(datasets):
    held_out = pl.concat(table.select("item", "other", "split") for table in (datasets.pairs, datasets.substitution))
    held_out = held_out.filter(pl.col("split") != "train")
    assert len(held_out) > 100 and among(held_out, datasets.hidden).all()
    candidates = datasets.recommendation.with_columns(other="candidates").explode("other")
    for table in (candidates, datasets.complement, datasets.substitution, datasets.explanation):
        assert not among(table.filter(split="train"), datasets.hidden).any()
    visible = datasets.visible
    for graphs in (visible.graphs, visible.count(visible.split(1).hidden)):
        for graph in (
            graphs.co_purchase.strength("weight"),
            graphs.co_view.counts,
            graphs.view_purchase,
            visible.substitutes,
        ):
            assert not among(as_pairs(graph), datasets.hidden).any()
    assert among(datasets.pairs.filter(split="train"), visible.graphs.co_purchase.counts).all()


def test_the_same_seed_gives_the_same_datasets(datasets):
    study = datasets.study
    again = build_datasets(Study(study.shop, study.config, study.knowledge, study.counter))
    for task in TASKS:
        assert_frame_equal(getattr(again, task), getattr(datasets, task))


def test_anchors_can_be_limited(datasets):
    study = datasets.study
    types, sales = study.shop.catalog.products["product_type"], study.profiles.products["sales"]
    chosen = types[datasets.pairs["item"]].drop_nulls().mode().min()
    anchors = build_datasets(study, product_type=chosen.upper(), popular=5).pairs["item"].unique()
    assert 0 < len(anchors) <= 5 and set(types[anchors]) == {chosen}
    assert sales[anchors].min() >= sales.filter(types == chosen).top_k(5).min()
    with pytest.raises(ConfigError, match="no product type or kind 'kettle lids'"):
        build_datasets(study, product_type="kettle lids")


def test_files_use_the_shops_ids_and_agree_with_the_statistics(datasets, tmp_path):
    datasets.write(tmp_path)
    statistics, ids = pl.read_csv(tmp_path / "statistics.csv"), datasets.study.shop.catalog.products["item_id"]
    for task in TASKS:
        written = pl.read_parquet(tmp_path / f"{task}.parquet")
        assert len(written) == statistics[task].sum() > 0
        assert written["other_id"].to_list() == ids[getattr(datasets, task)["other"]].to_list()
    queries = pl.read_parquet(tmp_path / "recommendation.parquet")
    assert queries.select(pl.col("candidates").arr.contains(pl.col("other_id")).all()).item()


def test_a_small_shop_lowers_the_bar_for_unseen_anchors():
    catalog, links = planted_shop(devices=3)
    catalog = catalog.filter(pl.col("title").str.contains("Black|Red"))
    links = links.filter(pl.all_horizontal(pl.col("item_id", "other_id").is_in(catalog["item_id"].implode())))
    with study_of(eccr.fit(catalog, links=links)) as study:
        datasets = build_datasets(study)
    assert datasets.fewest_complements < 10
    assert len(datasets.recommendation.filter(split="train")) > len(datasets.pairs) / 3


def test_a_shop_without_history_has_empty_datasets(tmp_path):
    with study_of(eccr.fit(planted_shop()[0])) as study:
        datasets = build_datasets(study)
        datasets.write(tmp_path)
    assert datasets.statistics().select(pl.sum_horizontal(TASKS).sum()).item() == 0
