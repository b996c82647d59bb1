"""What holds for every list."""

import re

import polars as pl
import pytest
from catalog.shops import demo, demo_shop, demo_without_history, fitted, listed, orders, truly_misfit, truth


@pytest.mark.parametrize("new_only", [False, True])
@pytest.mark.parametrize("model", [demo, demo_without_history])
def test_no_list_holds_what_must_never_be_recommended(model, new_only):
    out_of_stock = set(demo_shop().catalog.filter(~pl.col("available"))["item_id"])
    count = 0
    for item, anchor in truth().items():
        entries = model().recommend(item, 50, new_only=new_only)
        scores, others = [entry.score for entry in entries], [entry.item_id for entry in entries]
        count += len(entries)
        assert scores == sorted(scores, reverse=True) and all(0 <= score <= 1 for score in scores)
        assert len(set(others)) == len(others)
        assert out_of_stock.isdisjoint(others)
        assert [
            other for other in others if truth()[other]["kind"] == anchor["kind"] or truly_misfit(item, other)
        ] == []
        assert not any(truth()[other]["parent_id"] or other == "postage" for other in others)
        assert not (new_only and any(entry.basis == "bought_together" for entry in entries))
    assert count > 1000


def test_the_carrier_bag_is_in_no_list():
    assert "carrier-bag" not in demo().table(50)["recommended_id"]


def test_reasons_are_short_and_without_sales_figures():
    for reason in demo().table(50)["reason"].unique():
        assert len(reason.split()) <= 25
        assert re.fullmatch(r"[A-Z][^.\d]+\.( [A-Z][^.\d]+\.)?", re.sub(r"Nova \d+|Lumo S\d|Kestrel \d", "", reason)), (
            reason
        )


@pytest.mark.parametrize("words", [4, 8, 12])
@pytest.mark.parametrize("column", ["compatible_models", "socket", "brand", "range", "name_of_the_glaze"])
def test_long_names_never_make_a_long_reason(column, words):
    value = " ".join("qwrtpsdfghjk"[:words])
    kinds = {"Teapot": "very tall round pot", "Mug": "very wide flat cup"}
    model = fitted(
        *((title, {column: value}) for title in kinds),
        *((title, {column: title}) for title in ("Tent", "Hammer", "Vase")),
        orders=orders(*[["Teapot", "Mug"]] * 20, *[["Tent", "Hammer"]] * 30),
        config={
            "kinds": {"products": kinds},
            "matches": {"important": {kind: [column] for kind in kinds.values()}},
            "lists": {"min_confidence": 0},
        },
    )
    assert listed(model, "Teapot")[0] == "Mug"
    assert len(model.recommend("Teapot")[0].reason.split()) <= 25


@pytest.mark.parametrize(
    ("other", "objection"),
    [
        ("nova-20-clear-case", "They are the same product."),
        ("felt-sleeve-case", "Both are of the same kind (phone case), so one replaces the other."),
        ("lumo-s8-lens-protector", "They do not fit: one is for Nova 20, not Nova 20 Pro, and the other for Lumo S8."),
        ("postage", "It is a fee, a service or part of most orders, rather than something to choose."),
    ],
)
def test_explain_says_why_not(other, objection):
    assert demo().explain("nova-20-clear-case", other).objections == [objection]
