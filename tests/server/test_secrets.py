"""Without the token, a draft is like a product that does not exist, and a rule is like weak evidence."""

import polars as pl
import pytest
from refit.camping import catalog, orders
from server.running import Server, publish

import eccr

LISTS = "/v1/recommendations"
DRAFTS = pl.DataFrame(
    [
        ("secret-drone", "Aurora Drone", "Aurora Drone", None),
        ("secret-tent", "Aurora Tent", "Tent", None),
        ("secret-bag", "Aurora Sleeping Bag", None, "Sleeping Bag"),
    ],
    ["item_id", "title", "product_type", "parent_id"],
    orient="row",
).with_columns(status=pl.lit("draft"))
SOLD = pl.DataFrame({"item_id": ["bag-long"], "title": "Sleeping Bag", "parent_id": "Sleeping Bag"})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    trial = [
        (1000 + order, item)
        for order in range(20)
        for item in (f"secret-{('tent', 'drone')[order % 2]}", "Sleeping Bag")
    ]
    lines = pl.concat([orders(), pl.DataFrame(trial, orders().schema, orient="row")])
    model = eccr.fit(pl.concat([catalog(price=5), DRAFTS, SOLD], how="diagonal"), orders=lines, model=folder)
    # Whichever lists borrow from the draft, these all do.
    publish(
        folder,
        lists=model.version.table("lists").with_columns(via=pl.lit(model.products.item("secret-tent"), pl.Int32)),
    )
    with Server(folder) as server:
        yield server


@pytest.mark.parametrize(
    "path",
    [
        f"{LISTS}?item_id=Tent",
        f"{LISTS}?item_id=Tent&item_id=Teapot",
        f"{LISTS}?item_id=Tent&kind=auror",
        "/v1/explain?item_id=Tent&other_id=Sleeping+Bag",
        "/v1/search?kind=drone",
        "/v1/search?q=bag",
        "/v1/product?item_id=Sleeping+Bag",
    ],
)
def test_no_answer_names_a_draft(shop, path):
    for client, named in ((shop.merchant, True), (shop.shopper, False)):
        text = client.get(path).text.lower()
        assert ("secret" in text or "aurora" in text) == named


@pytest.mark.parametrize(
    ("path", "draft"),
    [
        (f"{LISTS}?item_id=", "secret-tent"),
        (f"{LISTS}?item_id=", "secret-bag"),
        (f"{LISTS}?skip_unknown=true&item_id=", "secret-tent"),
        (f"{LISTS}?item_id=Tent&exclude=", "secret-bag"),
        ("/v1/product?item_id=", "secret-bag"),
    ],
)
def test_a_draft_answers_like_an_unknown_id(shop, path, draft):
    shop.merchant.get(path + draft).raise_for_status()
    assert shop.shopper.get(path + draft).text.replace(draft, "nothing") == shop.shopper.get(f"{path}nothing").text


@pytest.mark.parametrize("title", ["Dome Tent", "Drone", "Aurora"])
def test_a_new_product_learns_nothing_of_a_draft(shop, title):
    answer = shop.shopper.post(f"{LISTS}/new-product", json={"title": title})
    assert "secret" not in answer.text and "aurora" not in answer.text.lower()
    assert bool(answer.json()["items"]) == ("Tent" in title)


@pytest.mark.parametrize(
    "rule",
    [
        {"action": "block", "item_id": "Tent", "other_id": "Sleeping Bag"},
        {"action": "never", "other_id": "Sleeping Bag"},
        {"action": "price_ceiling", "ratio": 0.5},
    ],
)
def test_explain_keeps_rules_for_the_merchant(shop, rule):
    def why(client, other):
        answer = client.get("/v1/explain", params={"item_id": "Tent", "other_id": other}).json()
        return {name: value for name, value in answer.items() if not name.startswith("other_")}

    number = shop.merchant.post("/v1/rules", json=rule).json()["id"]
    told, ruled, weak = (
        why(shop.merchant, "Sleeping Bag"),
        why(shop.shopper, "Sleeping Bag"),
        why(shop.shopper, "Ink Bottle"),
    )
    shop.merchant.delete(f"/v1/rules/{number}")
    assert "A rule" in str(told["objections"])
    assert ruled == weak
