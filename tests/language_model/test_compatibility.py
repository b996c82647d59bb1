from dataclasses import replace

import polars as pl
import pytest

from eccr.language_model.compatibility import labelled_pairs, predict_fits
from eccr.language_model.settings import TrainSettings
from eccr.paper.datasets import build_datasets
from eccr.paper.hiding import among, as_matrix


def settings(tiny, steps):
    return TrainSettings(
        compatibility_backbone=tiny["distilbert"], compatibility_minutes=5, steps=steps, learning_rate=0.02
    )


@pytest.fixture(scope="module")
def vouched(datasets):
    """No fit is mined. The merchant says that black and red things work together, and blue and green ones never do."""
    study = datasets.study
    pairs = pl.DataFrame({"item": range(192)}).join(pl.DataFrame({"other": range(192)}), how="cross").cast(pl.Int32)
    pairs = pairs.filter((pl.col("item") // 4 + pl.col("other") // 4) % 3 > 0, pl.col("item") != pl.col("other"))
    pairs = pairs.with_columns(compatible=(pl.col("item") % 4 < 2) & (pl.col("other") % 4 < 2))
    config = study.config.model_copy(update={"fit": study.config.fit.model_copy(update={"infer": False})})
    return replace(study, shop=replace(study.shop, compatible=pairs), config=config)


def test_tested_devices_are_never_trained_on(datasets):
    train, test = labelled_pairs(datasets.study)
    trained, tested = (set(pl.concat([pairs["item"], pairs["other"]]) // 16) for pairs in (train, test))
    assert trained and tested and not trained & tested
    assert (train["label"] == (train["item"] // 16 == train["other"] // 16)).all()
    assert test["label"].mean() == 0.5


def test_the_merchants_rule_is_learnt_and_extends_the_coherent_set(vouched, tiny, tmp_path):
    found = predict_fits(vouched, settings(tiny, 200), tmp_path)
    assert found.precision > 0.95 and found.recall > 0.9
    assert len(found.pairs) > 20 and (found.pairs.to_numpy() % 4 < 2).mean() > 0.95
    assert not among(found.pairs, as_matrix(vouched.shop.compatible, 192)).any()
    before, after = (build_datasets(vouched, hold_out=False, compatible=pairs).pairs for pairs in (None, found.pairs))
    assert len(after) > len(before) and among(found.pairs, as_matrix(after, 192)).all()


def test_a_resumed_run_keeps_the_fits_that_it_judged(vouched, tiny, tmp_path):
    earlier = pl.DataFrame({"item": [0, 1], "other": [4, 5], "fits": [True, False]})
    earlier.write_parquet(tmp_path / "fits.parquet")
    assert predict_fits(vouched, settings(tiny, 200), tmp_path).pairs.rows() == [(0, 4)]


def test_an_imprecise_classifier_is_not_used(vouched, tiny, tmp_path):
    found = predict_fits(vouched, settings(tiny, 1), tmp_path)
    assert found.pairs.is_empty() and "It is not used" in found.account
