"""Catalog rows that are postage, fees and vouchers rather than products."""

import numpy as np
import polars as pl

from eccr.catalog.heads import is_english, senses
from eccr.catalog.words import find_phrases, in_dictionary, listed
from eccr.config import KindSettings
from eccr.sparse import Flags


def _till_lines(products: pl.DataFrame, tokens: pl.DataFrame) -> pl.Series:
    """Where titles are full descriptions, one unfiled word that names no good ("Misc") is a line for the till."""
    lone = tokens.filter(~pl.col("mark")).filter(pl.len().over("row") == 1)
    if lone.is_empty() or len(products) < 100 or len(lone) >= 0.02 * len(products) or not is_english(tokens):
        return lone["row"].clear()
    filed = pl.col("product_type").is_not_null() | pl.any_horizontal(pl.col("categories", "tags").list.len() > 0)
    unfiled = products.select(~filed.fill_null(False)).to_series().gather(lone["row"])
    return lone.filter(unfiled, ~pl.col("word").is_in(senses()["phrase"].implode()))["row"]


def find_fees(products: pl.DataFrame, tokens: pl.DataFrame, settings: KindSettings) -> Flags:
    """Short titles that end in the name of a service and name no good: "Next day delivery", not "Shipping box"."""
    words = tokens.filter(pl.col("word").str.contains(r"^\p{L}")).filter(pl.len().over("row") <= 4)
    words = words.with_columns(after=pl.int_range(pl.len()).reverse().over("row"), words=pl.len().over("row"))
    services = listed("services")
    found = find_phrases(words, [*services, *senses()["phrase"]]).with_columns(service=pl.col("phrase").is_in(services))
    # One word such as "charge" or "tip" also ends the names of real products, which shops file under a type or brand.
    typed = products["product_type"].is_not_null().gather(found["row"])
    thing = in_dictionary(pl.col("phrase"), 0.3)
    foreign = ~pl.col("phrase").is_in(listed("services.en")) & (len(found) > 0 and is_english(tokens))
    telling = (pl.col("length") > 1) | ((pl.col("words") == 1) & ~thing & ~foreign) | ~pl.lit(typed)
    # A word that is also a thing, such as "carriage", is that thing after "baby" or "wooden".
    concrete = in_dictionary(pl.col("word"), 0.3) | pl.col("word").is_in(listed("colours", "materials", "audiences"))
    described = words.filter(concrete, pl.col("after") > 0)["row"].implode()
    telling &= ~(thing & pl.col("row").is_in(described))
    found = found.filter(pl.col("service").all().over("row"), pl.col("after") == 0, telling)
    fees = np.bincount(pl.concat([found["row"], _till_lines(products, tokens)]), minlength=len(products)) > 0
    ids = products["item_id"]
    return np.asarray(
        (fees | ids.is_in(settings.not_products).to_numpy()) & ~ids.is_in(settings.real_products).to_numpy()
    )
