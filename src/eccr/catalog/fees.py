"""Catalog rows that are postage, fees and vouchers rather than products."""

import numpy as np
import polars as pl

from eccr.catalog.names import english_names
from eccr.catalog.words import find_phrases, having, in_dictionary, listed, neighbour, so_far
from eccr.config import KindSettings
from eccr.knowledge import shipped
from eccr.sparse import Flags

_LONGEST_TITLE = 4  # words
_THING = 0.3  # the share of a word's use that means a physical good, from which it may be one here
_FULL_TITLES, _LONE_TITLES = 100, 0.02  # a catalog of so many products, of which fewer have a title of one word


def _till_lines(products: pl.DataFrame, tokens: pl.DataFrame) -> pl.Series:
    """Where titles are full descriptions, one unfiled English word that names no good ("Misc") is a till line."""
    lone = tokens.filter(~pl.col("mark")).filter(pl.len().over("row") == 1)
    if len(products) < _FULL_TITLES or len(lone) >= _LONE_TITLES * len(products):
        return lone["row"].clear()
    filed = pl.col("product_type").is_not_null() | pl.any_horizontal(pl.col("categories", "tags").list.len() > 0)
    unfiled = products.select(~filed.fill_null(False)).to_series().gather(lone["row"])
    word = pl.col("word")
    english = in_dictionary(word) | word.is_in(listed("placeholders"))
    return lone.filter(unfiled, english, ~in_dictionary(word, _THING), ~word.is_in(english_names().implode()))["row"]


def find_fees(products: pl.DataFrame, tokens: pl.DataFrame, settings: KindSettings) -> Flags:
    """Short titles that end in the name of a service and name no good: "Next day delivery", not "Shipping box"."""
    # "Shipping Protection by Orlo (Loss, Theft)" is named before its maker and its details.
    ends = so_far(pl.col("mark") | (pl.col("word") == "by")) > 0
    opening = find_phrases(tokens.filter(~ends), [name for name in listed("services") if " " in name])
    tokens = tokens.filter(~ends | ~pl.col("row").is_in(opening["row"].implode()))
    services = listed("services")
    last_words = pl.col("word").is_in([name.rpartition(" ")[2] for name in services])
    numbered = having(tokens, last_words)
    numbered = numbered.with_columns(numbered=neighbour("word", 1).str.contains(r"^\d{1,2}$").fill_null(False))
    words = numbered.filter(pl.col("word").str.contains(r"^\p{L}")).filter(pl.len().over("row") <= _LONGEST_TITLE)
    words = words.with_columns(after=pl.int_range(pl.len()).reverse().over("row"), words=pl.len().over("row"))
    suspects = words.filter(pl.col("row").is_in(find_phrases(words, services)["row"].implode()))
    found = find_phrases(suspects, pl.concat([english_names(), pl.Series(list(services))])).with_columns(
        service=pl.col("phrase").is_in(services)
    )
    # One word such as "charge" or "tip" also ends the names of real products, which shops file under a type or brand.
    typed = products["product_type"].is_not_null().gather(found["row"])
    thing = in_dictionary(pl.col("phrase"), _THING)
    english = pl.col("phrase").is_in(listed("services.en"))
    convincing = (pl.col("length") > 1) | ((pl.col("words") == 1) & ~thing & english) | ~pl.lit(typed)
    # "Pulsa Charge 5" is a model, and French "fées" are no fees.
    written = pl.col("written").str.to_lowercase()
    accented = written.str.contains(r"[^\x00-\x7f]") & ~written.is_in(shipped.words("services"))
    convincing &= ~(pl.col("numbered") & (pl.col("length") == 1) & (pl.col("words") > 1) & english) & ~accented
    # A word that is also a thing, such as "carriage", is that thing after "baby" or "wooden".
    concrete = in_dictionary(pl.col("word"), _THING) | pl.col("word").is_in(listed("colours", "materials", "audiences"))
    convincing &= ~(thing & pl.col("row").is_in(words.filter(concrete, pl.col("after") > 0)["row"].implode()))
    found = found.filter(pl.col("service").all().over("row"), pl.col("after") == 0, convincing)
    fees = np.bincount(pl.concat([found["row"], _till_lines(products, tokens)]), minlength=len(products)) > 0
    ids = products["item_id"]
    return np.asarray(
        (fees | ids.is_in(settings.not_products).to_numpy()) & ~ids.is_in(settings.real_products).to_numpy()
    )
