import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from eccr import sparse
from eccr.language_model.indexing import p2v_codes, sequential_names
from eccr.language_model.items import ItemEncoder
from eccr.language_model.p2v import product_vectors
from eccr.language_model.settings import TrainSettings
from eccr.paper.hiding import without


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 2**32))
def test_codes_follow_equation_2(seed):
    vector = np.random.default_rng(seed).integers(-1, 2, 128).astype(np.float32)
    tokens = [sum((vector[8 * group + bit] > 0) * 2**bit for bit in range(8)) for group in range(16)]
    assert p2v_codes(vector[None]).item() == "".join(f"<{token}>" for token in [*tokens, 0])


def test_codes_stay_distinct_past_256_collisions():
    codes = p2v_codes(np.ones((70_000, 128), np.float32))
    assert codes.n_unique() == 70_000
    assert codes.str.count_matches("<").gather([0, 255, 256, 65_536]).to_list() == [17, 17, 18, 19]


def test_sequential_names_survive_a_changed_catalog():
    names = sequential_names(pl.Series(["a", "new", "z"]), appeared=pl.Series(["z", "gone", "a"]))
    assert names.to_list() == ["item_3", "item_4", "item_1"]


def test_substitutes_get_near_vectors_even_without_their_links(datasets):
    study = datasets.study
    rows, columns = sparse.row_numbers(study.substitutes), study.substitutes.indices
    for shop in (study, without(study, study.substitutes)):
        vectors = product_vectors(shop)
        likeness = vectors @ vectors.T
        assert vectors.shape == (192, 128)
        assert np.allclose(likeness.diagonal(), 1, atol=1e-4)
        assert likeness[rows, columns].mean() > likeness.mean() + 0.4


def test_links_change_the_vectors(datasets):
    encoder, study = ItemEncoder.learn(datasets, companions=False), datasets.study
    linked, unlinked = (encoder.encode(shop, TrainSettings()) for shop in (study, without(study, study.substitutes)))
    assert not np.allclose(linked.vectors[:, :128], unlinked.vectors[:, :128], atol=0.01)


def test_companions_find_held_out_pairs(datasets):
    items = ItemEncoder.learn(datasets, companions=True).encode(datasets.visible, TrainSettings())
    odds, held_out = (items.asking @ items.offering.T).numpy(), datasets.pairs.filter(split="test")
    beaten_by = (odds[held_out["item"]] > odds[held_out["item"], held_out["other"]][:, None]).sum(1)
    assert np.median(beaten_by) < 20  # of 192
