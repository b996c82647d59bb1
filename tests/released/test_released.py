"""What users stored with a release opens whole in every later one. Never regenerate these folders: add new ones.

`format-1` is a fictional shop of twelve products, with a rule of each sort, a stock update, a label and an export.
"""

import shutil
from pathlib import Path

import pytest

import eccr
from eccr.store.shops import stored_shop


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "model"))


def ids(entries):
    return [entry.item_id for entry in entries]


def test_its_lists_rules_and_stock_are_whole(folder):
    model = eccr.load(folder)
    assert [rule.action for rule in model.rules] == ["pin", "block", "never", "never_kind", "price_ceiling"]
    assert model.stock.updates() == {"cable": False}
    found = model.recommend("nova-20")
    assert ids(found) == ["mount", "film-20", "folio", "case-20"]
    assert found[0].basis == "pinned"
    assert found[1].reason == "Fits your Nova 20, and often bought with it."
    assert {"type": "fit", "attribute": "model", "value": "Nova 20"} in found[1].evidence
    assert model.table().height == 40


def test_its_variants_carts_and_explanations_work(folder):
    model = eccr.load(folder)
    assert "film-pro" in ids(model.recommend("folio-pro"))
    assert "film-pro" not in ids(model.recommend("folio-20"))
    assert "case-pro" not in ids(model.recommend(["nova-20", "charger"]))
    assert "do not fit" in model.explain("nova-20", "case-pro").objections[0]
    assert "film-pro" in ids(model.recommend_new("Leather Case for Nova 20 Pro"))
    assert eccr.inspect(model, "case-20")["kind"]["noun"] == "case"


def test_its_labels_exports_and_history_are_whole(folder):
    model = eccr.load(folder)
    assert model.state.labelled_pairs().rows() == [("case-20", "film-20", True)]
    assert model.state.exported("shopify", "page").height == 40
    shop, _ = stored_shop(model.version)
    assert len(shop.catalog.products) == 12
    assert eccr.evaluate(model).verdict[0].startswith("Too little data")


def test_a_refit_keeps_the_state_and_can_go_back(folder):
    before = eccr.load(folder).table()
    assert len(list(eccr.demo(folder).rules)) == 5
    eccr.rollback(folder)
    assert eccr.load(folder).table().equals(before)


def test_its_state_takes_new_rules_and_its_knowledge_can_be_written(folder, tmp_path):
    model = eccr.load(folder)
    before = list(model.rules), model.state.labels(), model.state.exported("shopify", "page").rows()
    model.rules.never_with("phone", "screen protector")
    assert (list(model.rules)[:-1], model.state.labels(), model.state.exported("shopify", "page").rows()) == before
    assert "film-20" not in ids(model.recommend("nova-20"))
    assert model.recommend("nova-20")[-1].confidence is None
    model.export_knowledge(tmp_path / "knowledge")
    assert "phone,phone case," in (tmp_path / "knowledge/kinds.csv").read_text()
