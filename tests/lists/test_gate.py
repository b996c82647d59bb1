"""The gate, what `explain` says of it, and lists that stay put."""

from functools import cache

import numpy as np
import polars as pl
from catalog.shops import catalog, demo_shop, fitted, listed, orders, same_kind

import eccr
from eccr.store.state import GOOD_MATCH, Label

CAMPING = ["Tent", "Sleeping Bag", "Sleeping Mat", "Tent Pegs", "Lipstick", "Bananas"]
# Bananas meet everything, and the lipstick meets the tent now and then.
BASKETS = [["Tent", "Sleeping Bag", "Bananas"]] * 20 + [["Tent", "Lipstick"]] * 4 + [["Lipstick"], ["Bananas"]] * 25


@cache
def camping():
    return fitted(*CAMPING, orders=orders(*BASKETS))


def test_a_co_purchase_is_no_pass_and_knowledge_needs_no_purchase():
    entries = camping().recommend("Tent")
    assert {entry.item_id for entry in entries} == {"Sleeping Bag", "Sleeping Mat", "Tent Pegs"}
    assert all(0.5 <= entry.confidence <= 1 for entry in entries)
    assert camping().table().filter(item_id="Tent")["confidence"].to_list() == [entry.confidence for entry in entries]


def test_one_threshold_brings_the_long_lists_back():
    entries = fitted(*CAMPING, orders=orders(*BASKETS), config={"lists": {"min_confidence": 0}}).recommend("Tent")
    assert len(entries) == 5 and entries[0].item_id == "Sleeping Bag"
    assert {entry.item_id for entry in entries if entry.confidence < 0.5} == {"Lipstick", "Bananas"}


def test_explain_gives_the_confidence_and_what_it_lacked():
    answer = camping().explain("Tent", "Lipstick")
    assert 0 < answer.confidence < 0.5
    assert (
        answer.objections[0] == f"Its confidence is {answer.confidence:.2f}, and it takes 0.5 (lists.min_confidence)."
    )
    assert answer.objections[1] == "No relation says that the kind lipstick goes with the kind tent."
    assert "4 times" in answer.objections[-1]


def test_explain_names_a_label(tmp_path):
    fitted(*CAMPING, model=tmp_path).state.add_labels(
        Label("list", "eccr", "Tent", "Sleeping Bag", "", GOOD_MATCH, False, "a")
    )
    objections = fitted(*CAMPING, model=tmp_path).explain("Tent", "Sleeping Bag").objections
    assert objections == ["People labelled this pair as a bad match."]


def test_strong_particular_pairs_work_in_a_trade_that_no_table_knows():
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("bdfgklmnprstvz"), 7)) for _ in range(40)]
    noise = [random.choice(names, 2, replace=False) for _ in range(200)]
    model = fitted(*names, orders=orders(*[names[at : at + 2] for at in range(0, 20, 2)] * 12, *noise))
    assert [listed(model, name) for name in names[:20:2]] == [[name] for name in names[1:20:2]]
    assert not any(listed(model, name) for name in names[20:])


def test_no_few_products_fill_every_list():
    model = fitted(*(f"{thing} No. {number}" for thing in ("Tent", "Sleeping Bag") for number in range(60)))
    firsts = model.table(3).filter(pl.col("item_id").str.starts_with("Tent"))["recommended_id"]
    assert len(firsts) == 180 and firsts.value_counts()["count"].max() <= 12


def test_a_catch_all_type_empties_no_list_and_a_game_gets_its_own_expansion():
    titles = ["Harbour Kings", "Harbour Kings: Pirates (Expansion)", "Little Owl", "Poker Chips Case"]
    games = fitted(*((title, {"categories": "Games > Board Games"}) for title in titles))
    assert [listed(games, title) for title in titles[::2]] == [[titles[1]], []]
    clothes = fitted(*((title, {"product_type": "Hillside Products"}) for title in ("Wool Blazer", "Wool Waistcoat")))
    assert listed(clothes, "Wool Blazer") == ["Wool Waistcoat"]


def first_threes(model):
    return {item: set(others) for item, others in model.table(3).group_by("item_id").agg("recommended_id").iter_rows()}


def test_a_refit_moves_few_lists_and_still_lets_a_strong_new_pair_in(tmp_path):
    shop, lines = demo_shop().catalog, demo_shop().orders.select("order_id", "item_id")
    earlier = lines.filter(pl.col("order_id").rle_id() < 0.98 * pl.col("order_id").rle_id().max())
    before = first_threes(model := eccr.fit(shop, orders=earlier, model=tmp_path))
    assert eccr.fit(shop, orders=earlier, model=tmp_path).table().equals(model.table())
    anchor = "marlowe-tote-bag-navy"
    # Of another kind than the first three, or variety alone could keep it out.
    unbought = listed(model, anchor, new_only=True)
    newcomer = [item for item in unbought if not any(same_kind(model, item, first) for first in before[anchor])][-1]
    later = pl.concat([lines, orders(*[[anchor, newcomer]] * 100)])
    same_folder, fresh = (first_threes(eccr.fit(shop, orders=later, model=folder)) for folder in (tmp_path, None))
    moved, unsteady = (np.mean([after.get(item) != before[item] for item in before]) for after in (same_folder, fresh))
    assert moved <= 0.1 < unsteady
    assert newcomer in listed(eccr.load(tmp_path), anchor, 2)  # ahead of products that held their places


def test_the_ranker_learns_what_sells_together_in_this_shop():
    """Only this season's sleeping bags still sell, which common sense cannot know from last year's larger counts."""
    random, count = np.random.default_rng(0), 200
    tents, old, new = (
        [f"{thing} No. {start + n}" for n in range(count)]
        for thing, start in (("Tent", 0), ("Sleeping Bag", 1000), ("Sleeping Bag", 2000))
    )
    season = [(old, range(0, 100), 7000), (new, range(200, 330), 5000)]
    lines = [
        (f"{days[0]}-{order}", item, str(np.datetime64("2024-01-01") + day))
        for bags, days, sold in season
        for order, (tent, day) in enumerate(
            zip(random.integers(count, size=sold), random.choice(days, sold), strict=True)
        )
        for item in (tents[tent], bags[(tent + random.integers(4)) % count])
    ]
    table = eccr.fit(
        catalog(*tents, *old, *new), orders=pl.DataFrame(lines, ["order_id", "item_id", "date"], orient="row")
    ).table(3)
    assert table.filter(pl.col("item_id").is_in(tents))["recommended_id"].is_in(new).mean() > 0.9


def test_one_shared_word_does_not_make_two_products_twins():
    pair = ["Alva Zorbel Classic", "Zorbel Drelk Cartridges"]
    model = fitted(*pair, "Tent", "Vase", orders=orders(*[pair] * 20, *[["Tent"], ["Vase"]] * 20))
    assert listed(model, pair[0]) == pair[1:]


def test_a_shared_model_alone_makes_no_pair():
    things = ["Phone Case", "Screen Protector", "Replacement Phone Battery"]
    model = fitted(*(f"{thing} for {phone}" for thing in things for phone in ("Nova 20", "Lumo S8", "Zeta Q4")))
    assert listed(model, "Phone Case for Nova 20") == ["Screen Protector for Nova 20"]
