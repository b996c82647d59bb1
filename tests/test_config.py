"""Every setting takes effect, is documented, and refuses mistakes by name."""

import re
import tomllib
from pathlib import Path

import polars as pl
import pytest
from catalog.shops import demo_shop, facts, fit_of, fitted, listed, orders, same_kind

import eccr
from eccr.config import Config, read_config
from eccr.errors import ConfigError

DOCS = (Path(__file__).parents[1] / "docs" / "config.md").read_text(encoding="utf-8")
CASE, FILM, OLD_FILM = "Phone Case for Nova 20", "Screen Protector for Nova 20", "Screen Protector for Nova 19"
SHOP = [
    *(CASE, FILM, OLD_FILM, "Phone Case for Nova 19", "Phone Case N20", "Paisley Scarf", "Paisley Handbag", "Postage"),
    ("Teapot", {"product_type": "Pots", "brand": "Kilnby", "glaze": "Raku"}),
    ("Mug", {"product_type": "Cups", "brand": "Kilnby", "glaze": "Raku"}),
    ("Vase", {"product_type": "Vases", "glaze": "Salt"}),
    ("Desk Lamp", {"bulb_base": "E14", "dimmer": "Leading"}),
    ("Light Bulb", {"bulb_base": "E27", "dimmer": "Leading"}),
    ("Garden Hose", {"coupling": "Click"}),
    ("Sprinkler", {"coupling": "Screw"}),
]


def is_product(model, item):
    return eccr.inspect(model, item)["status"]["is_product"]


# A line of config, a question, and its answers without and with that line.
OVERRIDES = [
    ("kinds.infer = false", lambda m: same_kind(m, FILM, OLD_FILM), True, False),
    ('kinds.products."Vase" = "Mug"', lambda m: same_kind(m, "Vase", "Mug"), False, True),
    (f'kinds.products."{FILM}" = "skin"', lambda m: same_kind(m, FILM, OLD_FILM), True, False),
    ('kinds.types = { pots = "tea things", Cups = "tea things" }', lambda m: "Mug" in listed(m, "Teapot"), True, False),
    ('kinds.not_products = ["Mug"]', lambda m: "Mug" in listed(m, "Teapot"), True, False),
    ('kinds.real_products = ["Postage"]', lambda m: is_product(m, "Postage"), False, True),
    (
        "fit.infer = false",
        lambda m: (fit_of(m, CASE, OLD_FILM), fit_of(m, "Desk Lamp", "Light Bulb")),
        ("no", "no"),
        ("unknown", "no"),
    ),
    ('fit.columns = ["Coupling"]', lambda m: fit_of(m, "Garden Hose", "Sprinkler"), "unknown", "no"),
    ('fit.ignore = ["Bulb base"]', lambda m: fit_of(m, "Desk Lamp", "Light Bulb"), "no", "unknown"),
    ('fit.ignore = ["Nova 19"]', lambda m: fit_of(m, CASE, OLD_FILM), "no", "unknown"),
    ('fit.aliases."N20" = "Nova 20"', lambda m: fit_of(m, "Phone Case N20", FILM), "unknown", "yes"),
    ('fit.aliases."Nova 19" = "Nova 20"', lambda m: fit_of(m, CASE, OLD_FILM), "no", "yes"),
    (f'fit.universal = ["{CASE}"]', lambda m: fit_of(m, CASE, OLD_FILM), "no", "unknown"),
    ('fit.universal = ["Screen Protector"]', lambda m: fit_of(m, CASE, OLD_FILM), "no", "unknown"),
    (
        f'fit.products."{CASE}" = ["Nova 19"]',
        lambda m: (fit_of(m, CASE, FILM), fit_of(m, CASE, OLD_FILM)),
        ("yes", "no"),
        ("no", "yes"),
    ),
    (
        "matches.infer = false",
        lambda m: facts(m, "Paisley Scarf", "Paisley Handbag", "match"),
        [("pattern", "paisley")],
        [],
    ),
    (
        'matches.important = { Pots = ["Glaze"], mug = ["glaze"] }',
        lambda m: facts(m, "Teapot", "Mug", "match"),
        [("brand", "Kilnby")],
        [("glaze", "Raku")],
    ),
    ('matches.ignore = ["brand"]', lambda m: facts(m, "Teapot", "Mug", "match"), [("brand", "Kilnby")], []),
    ('matches.ignore = ["KILNBY"]', lambda m: facts(m, "Teapot", "Mug", "match"), [("brand", "Kilnby")], []),
]


@pytest.fixture(scope="module")
def plain():
    return fitted(*SHOP)


@pytest.mark.parametrize(("line", "ask", "before", "after"), OVERRIDES, ids=[case[0] for case in OVERRIDES])
def test_an_override_takes_effect(plain, tmp_path, line, ask, before, after):
    (tmp_path / "eccr.toml").write_text(line)
    assert ask(plain) == before
    assert ask(fitted(*SHOP, config=tmp_path / "eccr.toml")) == after


def test_an_alias_holds_for_a_new_product_too():
    model = fitted(*SHOP, config={"fit": {"aliases": {"N20": "Nova 20"}}})
    assert model.recommend_new("Glitter Phone Case N20")[0].reason.endswith("Fits the Nova 20 too.")


def test_a_real_product_in_most_orders_keeps_its_purchases():
    baskets = [[title, "Mug"] for title in ("Teapot", "Vase", "Sprinkler", "Desk Lamp")] * 10
    assert not is_product(fitted(*SHOP, orders=orders(*baskets)), "Mug")
    model = fitted(*SHOP, orders=orders(*baskets), config={"kinds": {"real_products": ["Mug"]}})
    assert {"type": "bought_together", "orders": 10} in model.explain("Teapot", "Mug").evidence


def test_largest_order():
    lines = orders(["Teapot", "Mug", "Vase"], ["Teapot", "Mug"])
    model = fitted(*SHOP, orders=lines, config={"behaviour": {"largest_order": 2}})
    assert {"type": "bought_together", "orders": 1} in model.explain("Teapot", "Mug").evidence


def test_depth_and_variety():
    def table(**settings):
        model = eccr.fit(demo_shop().catalog, config={"lists": {"depth": 4, **settings}})
        kinds = dict(model.products.frame.select("item_id", "kind").iter_rows())
        return model.table(50).with_columns(kind=pl.col("recommended_id").replace(kinds))

    plain, varied = table(variety=0.0), table(variety=0.5)
    assert plain["rank"].max() == 4
    assert varied.n_unique(["item_id", "kind"]) > plain.n_unique(["item_id", "kind"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[kinds]\ninfr = true", "kinds.infr: unknown setting"),
        ('[lists]\ndepth = "5"', "lists.depth"),
        ("[lists]\nvariety = 1.0", "lists.variety"),
        ("seed = ", "not valid"),
        ('kinds.products."Nope" = "mug"', "kinds.products: the catalog has no product 'Nope'"),
        ('kinds.types."Nope" = "mug"', "kinds.types: the catalog has no product type"),
        ('fit.columns = ["nope"]', "fit.columns: the catalog has no column 'nope'"),
        ('fit.universal = ["Nope"]', "fit.universal: the catalog has no product, kind or product type 'nope'"),
        ('matches.important."Nope" = ["brand"]', "matches.important: the catalog has no kind or product type 'nope'"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, text, message):
    (tmp_path / "eccr.toml").write_text(text)
    with pytest.raises(ConfigError, match=re.escape(message)):
        fitted(*SHOP, config=tmp_path / "eccr.toml", model=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_docs_name_every_setting_and_their_example_is_valid():
    sections = Config().model_dump(exclude={"seed", "inputs"})
    names = {f"{section}.{name}" for section, settings in sections.items() for name in settings}
    assert set(re.findall(r"(?m)^\| `([\w.]+)` \|", DOCS)) == names | {"seed"}
    assert read_config(tomllib.loads(re.search(r"```toml\n(.*?)```", DOCS, re.S)[1])) != Config()
