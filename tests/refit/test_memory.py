"""What the merchant gave one fit still holds after the next."""

import polars as pl
import pytest
from refit.camping import catalog, listed, orders

import eccr
from eccr.errors import ConfigError

MISFIT = pl.DataFrame({"item_id": ["Tent"], "other_id": ["Tent Pegs"], "compatible": ["no"]})
NO_COLOUR = {"inputs": {"ignore_columns": ["colour"]}}
WITHOUT_PEGS = catalog().filter(pl.col("item_id") != "Tent Pegs")


@pytest.fixture
def fit(tmp_path):
    def fit(products=None, **options):
        products = catalog(colour="Red") if products is None else products
        return eccr.fit(products, orders=orders(), model=tmp_path, **options)

    return fit


def has_colour(model):
    return "colour" in model.version.table("attributes")["name"]


def test_config_and_verdicts_last_until_replaced_or_forgotten(fit, tmp_path):
    fit(config=NO_COLOUR, compatible=MISFIT)
    model = fit()
    assert not has_colour(model) and "Tent Pegs" not in listed(model)
    assert sum("--forget" in line for line in model.account) == 2
    model = fit(forget="compatible")
    assert not has_colour(model) and "Tent Pegs" in listed(model)
    assert has_colour(fit(config={"seed": 1}))
    eccr.rollback(tmp_path)
    assert not has_colour(fit())
    assert has_colour(fit(forget=["config"]))
    with pytest.raises(ConfigError, match="no 'rules' to forget"):
        fit(forget="rules")


def test_they_wait_for_a_product_that_has_left(fit):
    fit(config={"kinds": {"products": {"Tent Pegs": "stake"}}}, compatible=MISFIT)
    fit(WITHOUT_PEGS)
    model = fit()
    assert model.product("Tent Pegs").kind == "stake" and "Tent Pegs" not in listed(model)


def test_an_error_says_that_the_config_was_remembered(fit):
    fit(catalog().rename({"title": "label"}), config={"inputs": {"catalog": {"title": "label"}}})
    with pytest.raises(eccr.EccrError, match=r"no column 'label'.*--forget config"):
        fit()


def test_a_damaged_version_does_not_lose_them(fit):
    fit(config=NO_COLOUR)
    fit().version.path("lists").write_bytes(b"")
    assert not has_colour(fit())


def test_a_stock_mark_lasts_until_a_catalog_states_that_stock(fit):
    fit().stock.update({"Tent Pegs": False, "Teapot": False})
    assert "Tent Pegs" not in listed(fit())
    assert fit(catalog(stock={"Teapot": 4})).stock.updates() == {"Tent Pegs": False}
    model = fit()
    assert model.stock["Teapot"] and not model.stock["Tent Pegs"]


def test_a_products_mark_lasts_for_the_variants_that_are_not_counted(fit):
    sizes = pl.DataFrame({"item_id": ["S", "L"], "title": "Tent Pegs", "parent_id": "Tent Pegs", "stock": [2, None]})
    products = pl.concat([catalog(), sizes], how="diagonal")
    fit(products).stock.update({"Tent Pegs": False})
    stock = fit(products).stock
    assert [stock[name] for name in ("Tent Pegs", "S", "L")] == [True, True, False]
