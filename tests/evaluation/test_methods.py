"""One contract for every method in the registry, on the training data of both protocols."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl
import pytest

from eccr import sparse
from eccr.errors import MissingExtraError
from eccr.evaluation.catalog_protocol import CatalogProtocol
from eccr.evaluation.methods import FAMILIES, Family, Validation, fitted
from eccr.evaluation.methods.interface import Paths, Training, Vectors, top_lists
from eccr.evaluation.metrics import per_query
from eccr.evaluation.paper_protocol import PaperProtocol
from eccr.inputs.shop import History
from eccr.paper.datasets import build_datasets


def learnt(name, training, rounds=2):
    try:
        learner = FAMILIES[name].learner()
    except MissingExtraError as error:
        pytest.skip(str(error))
    return list(islice(learner(training, FAMILIES[name].grid[0]), rounds))[-1]


@pytest.fixture(scope="module", params=["catalog", "paper"])
def task(request, demo_pipeline):
    """Training data, and the recommendable held-out pairs."""
    if request.param == "catalog":
        protocol = CatalogProtocol.of(demo_pipeline)
        return protocol.training, protocol.exams["test"].answers
    protocol = PaperProtocol(build_datasets(demo_pipeline))
    pairs = protocol.datasets.pairs.filter(split="test")
    return protocol.training, pairs.filter(demo_pipeline.profiles.recommendable(*columns(pairs)))


@pytest.fixture(scope="module", params=FAMILIES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def method(name, task):
    return learnt(name, task[0])


def columns(pairs):
    return sparse.ints(pairs["item"]), sparse.ints(pairs["other"])


def anything(items, others):
    return np.ones(len(items), bool)


def every_score(method, size):
    items, others = map(sparse.ints, np.divmod(np.arange(size * size), size))
    return method.score(items, others).reshape(size, size)


def test_lists_are_the_best_allowed_pairs_by_score(method, task):
    size = task[0].size
    scores = every_score(method, size)
    assert not np.isnan(scores).any()
    # So few are allowed that the first look never reaches deep enough.
    lists = top_lists(method, sparse.ints(np.arange(size)), lambda _, others: others % 20 == 0, size, seed=0)
    np.fill_diagonal(scores, -np.inf)
    wanted = -np.sort(-scores[:, ::20], axis=1)[:, :10]
    found = np.full_like(wanted, -np.inf)
    found[lists["item"], lists["rank"]] = scores[columns(lists)]
    np.testing.assert_allclose(found, wanted, atol=1e-4)
    assert (lists["other"] % 20 == 0).all() and not lists.select("item", "other").is_duplicated().any()


def test_no_anchors_give_no_lists(method, task):
    nobody = sparse.ints([])
    assert top_lists(method, nobody, anything, task[0].size, seed=0).is_empty()
    assert method.score(nobody, nobody).shape == (0,)


def test_the_same_seed_gives_the_same_scores(name, method, task):
    np.testing.assert_array_equal(every_score(learnt(name, task[0]), task[0].size), every_score(method, task[0].size))


def test_methods_that_use_the_anchor_beat_chance(name, method, task):
    training, answers = task
    known = sparse.empty(training.size, training.size) if training.right is None else training.right

    def allowed(items, others):
        return training.study.profiles.recommendable(items, others) & (sparse.values_at(known, items, others) == 0)

    lists = top_lists(method, np.unique(columns(answers)[0]), allowed, training.size, seed=0)
    recall = per_query(lists, answers)["recall@10"].mean()
    assert (recall > 0.3) == (name not in ("chance", "best-sellers"))


def test_a_shop_without_history_is_no_fault(name, demo_pipeline):
    empty = Training(replace(demo_pipeline, shop=replace(demo_pipeline.shop, history=History())))
    assert not np.isnan(every_score(learnt(name, empty, rounds=1), empty.size)).any()


def test_ties_favour_no_place_in_the_catalog():
    for tied in (Vectors(*np.ones((2, 80, 1), np.float32)), Paths.of(sparse.matrix([0] * 80, range(80), 1, (80, 80)))):
        firsts = [top_lists(tied, sparse.ints([0]), anything, 80, seed)["other"][0] for seed in range(40)]
        assert 30 < np.mean(firsts) < 50


def test_tuning_refits_with_the_best_options_and_rounds(monkeypatch):
    trained = []

    def learn(training, options):
        for quality in {1: [1, 2, 1, 1, 9], 2: [1, 3, 5, 4, 4, 9]}[options["size"]]:
            trained.append(quality)
            yield training, quality

    monkeypatch.setitem(FAMILIES, "planted", Family("planted", "", ({"size": 1}, {"size": 2})))
    monkeypatch.setattr(Family, "learner", lambda _: learn)
    tuned = partial(fitted, "planted", validation=Validation("earlier", lambda method: method[1]))
    assert tuned("all") == (("all", 5), {"size": 2, "rounds": 3})
    assert 9 not in trained


def test_a_table_moves_only_the_rows_it_gave_out():
    torch = pytest.importorskip("torch")
    from eccr.evaluation.methods.descent import Table

    table = Table(torch.zeros(4, 2), rate=0.5)
    first, second = table.rows(torch.tensor([1]), torch.tensor([3, 3]))
    (first @ torch.tensor([30.0, 40.0]) - second[:, 0].sum()).backward()
    np.testing.assert_allclose(table.values, [[0, 0], [-0.3, -0.4], [0, 0], [0.5 * 2**0.5, 0]], atol=1e-6)


@pytest.mark.parametrize(("focus", "share"), [(0, 0.5), (1, 0.75), (2, 0.9)])
def test_strong_pairs_are_drawn_more_often(focus, share):
    pytest.importorskip("torch")
    from eccr.evaluation.methods.descent import Relation

    relation = Relation(sparse.matrix([0, 2], [2, 1], [1, 3], (3, 3)), np.random.default_rng(0), focus)
    items, others = relation.pairs(10_000)
    assert (items == 2).float().mean() == pytest.approx(share, abs=0.02)
    assert [set(side.tolist()) for side in relation.onward(items, others)] == [{0}, {1}]


def test_stored_lists_keep_their_order_through_equal_scores():
    lists = pl.DataFrame({"list": [0, 0, 0, 4], "other": [3, 1, 2, 1], "score": 0.5})
    assert top_lists(Paths.listed(lists, 4), sparse.ints([0, 1]), anything, 4, 0)["other"].to_list() == [3, 1, 2]
