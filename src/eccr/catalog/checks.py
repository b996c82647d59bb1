"""A config that names a product or column which the catalog lacks is a mistake, not a setting to ignore."""

import polars as pl

from eccr.config import Config
from eccr.errors import ConfigError
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import Catalog

# What `kinds.types` may name: a product's type, that type's last step, or its last category.
SHELF_NAMES = (
    pl.col("product_type"),
    pl.col("product_type").str.split(">").list.last().str.strip_chars(),
    pl.col("categories").list.last(),
)


def check_names(catalog: Catalog, config: Config) -> None:
    ids, types = (
        catalog.products["item_id"],
        catalog.products.select(pl.concat_list(SHELF_NAMES).explode().str.to_lowercase()).to_series(),
    )
    named = {
        "kinds.products": (list(config.kinds.products), ids, "product"),
        "kinds.not_products": (config.kinds.not_products, ids, "product"),
        "kinds.real_products": (config.kinds.real_products, ids, "product"),
        "kinds.types": ([name.lower() for name in config.kinds.types], types, "product type or category"),
        "fit.products": (list(config.fit.products), ids, "product"),
        "fit.columns": ([snake_case(name) for name in config.fit.columns], catalog.attributes["name"], "column"),
    }
    for setting, (names, present, thing) in named.items():
        _require(setting, names, present, thing)


def check_kind_names(catalog: Catalog, kinds: pl.Series, config: Config) -> None:
    """The same for settings that may name a kind, once the kinds are known."""
    groups = pl.concat([kinds, catalog.products["product_type"]]).str.to_lowercase()
    anything = pl.concat([groups, catalog.products["item_id"].str.to_lowercase()])
    _require("fit.universal", [*map(str.lower, config.fit.universal)], anything, "product, kind or product type")
    _require("matches.important", [*map(str.lower, config.matches.important)], groups, "kind or product type")


def _require(setting: str, names: list[str], present: pl.Series, thing: str) -> None:
    if names and (missing := sorted(set(names) - set(present))):
        raise ConfigError(f"config: {setting}: the catalog has no {thing} {missing[0]!r}.")
