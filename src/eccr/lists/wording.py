"""A reason for the shopper: what the product does, and then one checkable fact. Sales figures never appear in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from eccr.catalog.models import FILLERS
from eccr.catalog.profiles import Profiles
from eccr.knowledge import shipped
from eccr.knowledge.shipped import ENGLISH
from eccr.knowledge.tables import Knowledge
from eccr.knowledge.templates import PLACE, shipped_templates

OFTEN = 3  # orders
SURE = 0.7  # a purpose is said only of a product whose kind is that sure
_FEWEST_READ_ALIKE = 3
_LONGEST_VALUE = 8  # words
_UNREAD = 0.6  # the share of a catalog's words in no known language, from which its own language is none of ours

# Each fact's sentences. Neighbours in a list take turns, so that they do not read alike.
_SENTENCES: dict[str, Sequence[str]] = {
    "your_device": ["Fits your {value}.", "Made for your {value}."],
    "same_device": ["Fits the {value} too.", "Also made for the {value}."],
    "the_device": ["The matching model: {value}."],
    "size": ["Both are {value}, so they work together.", "Comes in {value} to match."],
    "merchant": ["Confirmed by the shop as compatible."],
    **dict.fromkeys(["range", "name"], ("From the same {value} range.", "Part of the {value} range too.")),
    "brand": ["Also by {value}."],
    "colour": ["In matching {value}."],
    "material": ["In matching {value}."],
    "pattern": ["Shares the {value} look."],
    "column": ["Same {attribute}: {value}."],
    "often": ["The two are often bought together.", "Shoppers often buy both."],
    "bought": ["Shoppers have bought the two together."],
    "kinds_bought": ["Shoppers pair products like these two."],
    "related": ["A natural companion to this product."],
}
_SLIGHT = ("brand", "colour", "material", "often")  # worth saying once in a while, and not under every product
_TURNS = 6

# All that the sentence on a fact depends on.
_WORDED = {
    "has_purpose": pl.col("purpose").is_not_null(),
    **{name: pl.col(name) for name in ("fit_on", "fit_value", "match_on", "match_value", "kinds_source")},
    **{name: pl.col(name) for name in ("anchor_is_device", "is_device", "brand_named")},
    "orders": pl.when(pl.col("orders") >= OFTEN).then(OFTEN).otherwise(pl.col("orders").clip(0, 1)).fill_null(0),
    "turn": pl.int_range(pl.len()).over("list") % _TURNS,
}


def _worded_once(table: pl.DataFrame, word: Callable[[dict[str, Any]], str | None]) -> pl.Series:
    """The text for each row, as categories. Most rows are like many others."""
    hashes = table.select(pl.all().to_physical()).hash_rows()
    first = hashes.arg_unique()
    texts = pl.Series(map(word, table[first].iter_rows(named=True)), dtype=pl.String).cast(pl.Categorical)
    return texts[hashes.replace_strict(hashes[first], pl.int_range(len(first), eager=True), return_dtype=pl.UInt32)]


def _reason(parts: Mapping[str, str | None]) -> str | None:
    purpose = parts["purpose"] and parts["purpose"] + "." * (parts["purpose"][-1] not in ".!。！")
    return " ".join(filter(None, (purpose, parts["fact"]))) or None


def catalog_language(shares: Mapping[str, float]) -> str | None:
    """The language of most titles, if it is one that eccr reads."""
    return None if shares["unknown"] >= _UNREAD else max(shipped.languages(), key=shares.__getitem__)


@dataclass(frozen=True)
class Wording:
    language: str | None
    templates: dict[str, str]

    @classmethod
    def of(cls, language: str | None, knowledge: Knowledge) -> Self:
        return cls(language, shipped_templates(language) | dict(knowledge.templates.select("id", "text").iter_rows()))

    def purposes(self, kinds: pl.Series) -> pl.Series:
        """What each of these shipped kinds does, where the language has it."""
        if self.language not in shipped.languages():
            return kinds.clear(len(kinds))
        table = shipped.translation(self.language or ENGLISH)
        return kinds.replace_strict(table["kind"], table["purpose"], default=None, return_dtype=pl.String)

    def product_purposes(self, profiles: Profiles) -> pl.Series:
        # A kind of the shop's own may be the very correction of our reading, unless several products bear that out.
        holds = (pl.col("kind_name") == pl.col("shipped_kind")) | (pl.len().over("kind_name") >= _FEWEST_READ_ALIKE)
        read = self.purposes(profiles.products.select(pl.when(holds).then("shipped_kind")).to_series())
        # What all of a kind's supplied relations say of it also holds where only a set or a purchase links it.
        agreed = ((pl.col("why").n_unique() == 1) & (pl.len() > 1)).over("other_kind")
        said = profiles.relations.numbered.drop_nulls("why").filter(agreed).unique("other_kind")
        kinds = profiles.products["kind_name"]
        return kinds.replace_strict(said["other_kind"], said["why"], default=read, return_dtype=pl.String)

    def _facts(self, pair: Mapping[str, Any]) -> list[tuple[str, str]]:
        """What could be said of a pair, with its value, most telling first."""
        facts, fit, match = [], pair["fit_value"], pair["match_value"]
        if pair["fit_on"] == "merchant":
            facts.append(("merchant", ""))
        elif pair["fit_on"] == "model":
            role = "the_device" if pair["is_device"] else "your_device" if pair["anchor_is_device"] else "same_device"
            facts.append((role, fit))
        # A bare number says nothing, and "9-speed" is English.
        elif fit and not fit.isdigit() and (self.language == ENGLISH or not re.search(r"[ -][a-z]{4}", fit)):
            facts.append(("size", fit))
        on, called_for = pair["match_on"], pair["kinds_source"] not in (None, "orders")
        # A shop's "vendor" may be its wholesaler, and a word that two titles share may be chance.
        doubtful = (on == "brand" and not pair["brand_named"]) or (
            on == "name" and (called_for or pair["has_purpose"] or pair["orders"] or match.lower() in FILLERS)
        )
        if on and not doubtful:
            lower = on in ("colour", "material", "pattern") and self.language != "de"
            facts.append((on if on in _SENTENCES and on != "size" else "column", match.lower() if lower else match))
        facts += [("often", "")] * (pair["orders"] >= OFTEN)
        if not pair["has_purpose"] or not called_for:
            facts += [("bought", "")] * (pair["orders"] > 0)
            facts += [("related" if called_for else "kinds_bought", "")] * (pair["kinds_source"] is not None)
        elif pair["turn"] % 3:
            facts = [fact for fact in facts if fact[0] not in _SLIGHT]
        return [(name, value) for name, value in facts if len(value.split()) <= _LONGEST_VALUE]

    def _sentence(self, pair: Mapping[str, Any]) -> str | None:
        for name, value in self._facts(pair)[:1]:
            text = self.templates.get(_SENTENCES[name][pair["turn"] % len(_SENTENCES[name])], "")
            places = {"value": value, "attribute": (pair["match_on"] or "").replace("_", " ")}
            text = PLACE.sub(lambda found, places=places: places[found[1]], text)  # type: ignore[misc]
            return text[:1].upper() + text[1:]
        return None

    def reasons(self, pairs: pl.DataFrame) -> pl.Series:
        """From each pair's `purpose` and facts. Null where nothing can be said in the shop's language."""
        facts = _worded_once(pairs.select(**_WORDED), self._sentence)
        return _worded_once(pairs.select("purpose", fact=facts), _reason)
