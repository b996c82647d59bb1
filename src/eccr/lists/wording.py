"""One sentence for the shopper, from a pair's facts alone. Sales figures never appear in it."""

import re

import polars as pl

from eccr.catalog.models import FILLERS
from eccr.knowledge import shipped

OFTEN = 3  # orders
_LONGEST_VALUE = 4  # words, so that no sentence passes 25

# What shoppers did, strongest first, and the sentence for it. Each has a place for `this` product and for `yours`.
_SUPPORT = {
    "Shoppers often buy {this} with {yours}.": pl.col("orders") >= OFTEN,
    "Shoppers have bought {this} with {yours}.": pl.col("orders") > 0,
    "Shoppers who chose something like {yours} also picked {this}.": pl.col("via") >= 0,
    "Shoppers have paired {yours} with something like {this}.": pl.col("via_other") >= 0,
    "{This} {goes} well with {yours}.": pl.col("kinds_source") != "orders",
    "Shoppers who chose something like {yours} also picked something like {this}.": pl.col("kinds_source") == "orders",
}
_BOUGHT_OFTEN, _BOUGHT = 0, 1
_PLACE = r"\{(\w+)\}"

# All that a sentence depends on.
WORDED = {
    **{name: pl.col(name) for name in ("anchor", "anchor_plural", "anchor_is_device", "noun", "plural", "is_device")},
    **{name: pl.col(name) for name in ("fit_on", "fit_value", "match_on", "match_value", "consumable")},
    "support": pl.coalesce(pl.when(holds).then(rank) for rank, holds in enumerate(_SUPPORT.values())),
}


def _short(column: str) -> pl.Expr:
    return pl.when(pl.col(column).str.count_matches(r"\S+") <= _LONGEST_VALUE).then(column)


def _numbered(one: str, several: str, plural: str | pl.Expr = "plural") -> pl.Expr:
    return pl.when(plural).then(pl.lit(several)).otherwise(pl.lit(one))


def _fit(yours: pl.Expr) -> pl.Expr:
    on, value = pl.col("fit_on"), pl.col("fit_value")
    value = pl.when(value.str.count_matches(r"\S+") <= 2 * _LONGEST_VALUE).then(value)
    return (
        pl.when(on == "merchant")
        .then(pl.format("Confirmed by the shop to work with {}", yours))
        .when(on != "model")
        .then(pl.format("Shares the {} {} with {}", _short("fit_value"), _attribute("fit_on"), yours))
        .when(pl.col("anchor_is_device") & ~pl.col("is_device"))
        .then(pl.format("Fits your {}", value))
        .when("is_device")
        .then(pl.format("The {} that {} {}", value, yours, _numbered("fits", "fit", "anchor_plural")))
        .otherwise(pl.format("Fits the {}, like {}", value, yours))
    )


def _attribute(column: str) -> pl.Expr:
    words = pl.col(column).str.replace_all("_", " ")
    return pl.when(words.str.count_matches(" ") < _LONGEST_VALUE - 1).then(words)


def _match(yours: pl.Expr) -> pl.Expr:
    on, value = pl.col("match_on"), _short("match_value")
    lower = value.str.to_lowercase()
    # The mustard of a dressing is no colour, and a title that starts with "Blue" may not be by the maker of that name.
    ambiguous = pl.col("consumable") & on.is_in(["colour", "pattern", "material"])
    ambiguous |= (on == "brand") & lower.is_in(shipped.words("colours") | shipped.words("materials"))
    return (
        pl.when(ambiguous)
        .then(pl.format("Also {}, like {}", lower, yours))
        .when(on == "brand")
        .then(pl.format("From {}, like {}", value, yours))
        .when(on == "range")
        .then(pl.format("From the {} range, like {}", value, yours))
        .when(on == "colour")
        .then(pl.format("Comes in {} to match {}", lower, yours))
        .when(on == "pattern")
        .then(pl.format("Shares the {} pattern of {}", lower, yours))
        .when(on == "material")
        .then(pl.format("In {}, like {}", lower, yours))
        .when(on == "name")  # a range, a maker or just a word: only that both titles have it is sure
        .then(pl.format("Has {} in its name, like {}", pl.when(~lower.is_in(FILLERS)).then(value), yours))
        .otherwise(pl.format("Has the same {} as {} ({})", _attribute("match_on"), yours, value))
    )


def _filled(template: str, **parts: pl.Expr) -> pl.Expr:
    return pl.format(re.sub(_PLACE, "{}", template), *(parts[name] for name in re.findall(_PLACE, template)))


def reason() -> pl.Expr:
    """A fit or a match leads, and what shoppers did follows. Without either, the sentence names both products."""
    yours = pl.format("your {}", _short("anchor").fill_null("item"))
    this = pl.format("{} {}", _numbered("this", "these"), _short("noun")).fill_null("this")
    goes = _numbered("goes", "go", this.str.starts_with("these"))
    parts = {"yours": yours, "this": this, "This": "T" + this.str.slice(1), "goes": goes}
    lead, support = pl.coalesce(_fit(yours), _match(yours)), pl.col("support")
    led = (
        pl.when(support == _BOUGHT_OFTEN)
        .then(pl.format("{}, and often bought with {}.", lead, _numbered("it", "them", "anchor_plural")))
        .when(support == _BOUGHT)
        .then(pl.format("{}, and shoppers have bought the two together.", lead))
        .otherwise(pl.format("{}.", lead))
    )
    unled = (pl.when(support == rank).then(_filled(text, **parts)) for rank, text in enumerate(_SUPPORT))
    unworded = pl.when(pl.any_horizontal(pl.col("fit_on", "match_on").is_not_null()))
    return pl.coalesce(led, *unled, unworded.then(pl.format("Has a detail in common with {}.", yours)))
