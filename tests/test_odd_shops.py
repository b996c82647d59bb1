"""Degenerate shops give a model that can be asked everything, or one clear error."""

import json

import polars as pl
import pytest
from catalog.shops import catalog, orders

import eccr
from eccr.errors import InputError

FEW = ["Teapot", "Mug", "Tent"]
LONG = [f"{thing} for Nova {n} " * 250 for thing in ("Phone Case", "Screen Protector") for n in (19, 20)]
SHOPS = {
    "one product": (catalog("Teapot"), None),
    "one product, sold": (catalog("Teapot"), orders(*[["Teapot"]] * 40)),
    "two products, always together": (catalog("Teapot", "Mug"), orders(*[["Teapot", "Mug"]] * 40)),
    "digits": (catalog("1", "22", "3.5", "2012-2018"), orders(*[["1", "22"], ["3.5"]] * 20)),
    "punctuation": (catalog("!!!", "...", "(-)", "%", "😀"), orders(*[["!!!", "..."], ["%"]] * 20)),
    "no word at all": (catalog("%", "*"), None),
    "orders of one line": (catalog(*FEW), orders(*[[item] for item in FEW] * 20)),
    "one huge order": (catalog(*map(str, range(600))), orders(map(str, range(600)))),
    "long titles": (catalog(*((str(n), {"title": title}) for n, title in enumerate([*LONG, "x" * 5000]))), None),
    "one title": (catalog(*((str(n), {"title": "Mug"}) for n in range(30))), orders(*[["1", "2"], ["3"]] * 20)),
    "only fees": (catalog("Postage", "Discount"), orders(*[["Postage", "Discount"]] * 40)),
    "nothing in stock": (catalog(*((title, {"available": False}) for title in FEW)), orders(*[FEW] * 5)),
    "half sentences": (
        catalog("for", "Case for", "for Nova", "for Nova (", "for Nova 2 Mark", "not 2", "Nova 2 /"),
        None,
    ),
    "empty cells": (
        catalog(*((title, {"socket": ";", "brand": " ", "colour": "/", "fits": "-"}) for title in FEW)),
        None,
    ),
    "orders alone": (None, orders(*[FEW[:2], FEW[2:]] * 5)),
}


@pytest.mark.parametrize("name", SHOPS)
def test_every_question_gets_an_answer(name):
    products, lines = SHOPS[name]
    model = eccr.fit(products, orders=lines)
    first, last = model.products.ids[0], model.products.ids[-1]
    table = model.table()
    assert table.filter(pl.col("item_id") == pl.col("recommended_id")).is_empty()
    assert table["score"].is_between(0, 1).all() and not table["reason"].has_nulls()
    assert len(model.recommend(first)) == len(table.filter(item_id=first))
    assert first not in [entry.item_id for entry in model.recommend([first, last])]
    assert (answer := model.explain(first, last)).recommended or answer.objections
    assert len(model.recommend_new("Blue Teapot for Nova 20", k=2)) <= 2
    assert json.loads(json.dumps(eccr.inspect(model)))["products"] == model.products.count
    assert eccr.inspect(model, first)["item_id"] == first


def test_two_products_that_always_sell_together_are_each_other_s_list():
    products, lines = SHOPS["two products, always together"]
    assert eccr.fit(products, orders=lines).table()["recommended_id"].to_list() == ["Teapot", "Mug"]


@pytest.mark.parametrize(
    ("shop", "cause"),
    [
        (SHOPS["one product"], "at least two products"),
        (SHOPS["nothing in stock"], "for sale and in stock"),
        (SHOPS["one title"], "of one kind"),
        ((catalog("Teapot", "Tent"), None), "has enough evidence"),
        (SHOPS["two products, always together"], None),
    ],
)
def test_a_fit_without_any_list_says_why(shop, cause):
    explained = "\n".join(eccr.fit(shop[0], orders=shop[1]).account).partition("got a list")[2].partition("\n")[2]
    assert cause in explained if cause else explained.startswith("Next:")


@pytest.mark.parametrize(
    ("products", "lines", "cause"),
    [
        (catalog(*FEW), orders(["A", "B"], ["C"]), "match"),
        (catalog(*FEW).clear(), None, "catalog"),
        (None, None, "catalog"),
        (None, pl.DataFrame({"session_id": "s", "item_id": "Mug", "event": "view"}), "Give it as --events"),
    ],
    ids=["orders of another shop", "no rows", "no input", "events as orders"],
)
def test_nothing_to_learn_from_is_a_clear_error(products, lines, cause):
    with pytest.raises((InputError, eccr.errors.ConfigError), match=cause):
        eccr.fit(products, orders=lines)
