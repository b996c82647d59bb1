"""Every name of a kind in all that a shop says of a product: title, type, categories, tags and description."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
import polars as pl

from eccr.blocks import THREADS, in_blocks, slices
from eccr.catalog.languages import language_evidence, languages_of
from eccr.catalog.names import find_names
from eccr.catalog.words import listed, numbered, stems, tokenise
from eccr.knowledge.shipped import ENGLISH

# How often the first name in each field is what the product is, until the shop's own titles say otherwise.
FIELDS = {"title": 0.97, "type": 0.85, "category": 0.75, "parent": 0.25, "tag": 0.3, "description": 0.5}
_MOST_TAGS, _DESCRIPTION_START, _LONGEST_TITLE = 12, 160, 400
_TEXTS_AT_ONCE = 60_000  # the search takes about 5 kB for each
_FEWEST_TO_SHARE = 1000  # texts, that are worth a thread
_WORTH_READING = 0.1  # the chance of a language from which a text is read in it
_BORROWED = 0.7  # an English name in a title of another language is usually a loanword

# What is left of a name's chance in each circumstance.
_DOUBTS = {
    "aside": 0.35,  # "case with strap"
    "dull": 0.35,  # "cream", "glass" and "DDR5" mostly describe
    "open": 0.8,  # "chain whip", if the table lacks whips
    "modifies": 0.35,  # a weak name before another good, as in "head tube badge"
    "apart": 0.9,
    "inflected": 0.8,  # stems run words together, such as Spanish "plato" and "plata"
    "by_chance": 0.15,  # English "cat" has the stem of Portuguese "cato"
}
# Shares of a catalog's words in no known language. Brands reach the first; at the second, short names are chance.
_STRANGE = (0.45, 0.7)
_SHORT = 6  # letters
_KEPT = (
    *("number", "name", "said", "phrase", "stem", "length", "words_before", "chance"),
    *("weak", "usual", "implied", "apart", "aside", "open", "english"),
)


def shop_labels(products: pl.DataFrame) -> pl.DataFrame:
    """Each product's (`row`) type, categories and tags, as `field` and `text`. The steps of a path count apart."""
    rows = products.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
    steps, path = pl.col("product_type").str.split(">"), pl.col("categories")
    fields = {
        "type": steps.list.tail(1),
        "category": path.list.tail(1),
        "parent": pl.concat_list(part.list.reverse().list.slice(1, 1).fill_null([]) for part in (steps, path)),
        "tag": pl.col("tags").list.head(_MOST_TAGS),
    }
    labels = rows.select("row", **fields).unpivot(index="row", variable_name="field", value_name="text")
    if (labels := labels.explode("text").drop_nulls()).is_empty():
        return labels.select("row", "field", label="text", text="text")
    texts = labels["text"].unique()
    parted = texts.str.replace_all(r"(\p{L})(\p{Lu}\p{Ll}{2})", "$1 $2").str.strip_chars()  # "CPUCooler"
    named = pl.DataFrame({"text": texts, "parted": parted, "label": stems(parted)})
    named = named.filter(~pl.col("label").is_in(listed("placeholders", "departments") | {""}))
    labels = labels.join(named, on="text", maintain_order="left").select("row", "field", "label", text="parted")
    return labels.unique(["row", "label"], keep="first", maintain_order=True)


def _in_texts(texts: pl.Series, shares: Mapping[str, float]) -> pl.DataFrame:
    """The names in each `text`, read in English and in its own language, and the `chance` that each is meant."""
    tokens = tokenise(texts)
    spoken = languages_of(language_evidence(tokens, len(texts)), shares)
    foreign = spoken["chance"].to_numpy()
    readings = {ENGLISH: 1 - (1 - _BORROWED) * foreign}
    for code in sorted(set(spoken.filter(foreign >= _WORTH_READING)["language"])):
        readings[code] = foreign * (spoken["language"] == code).to_numpy()

    def read(code: str, rows: slice) -> pl.DataFrame:
        chances, within = readings[code], pl.col("row").is_between(rows.start, rows.stop, "left")
        names = find_names(tokens.filter(within, chances[tokens["row"]] >= _WORTH_READING), code)
        at = names["row"].to_numpy()
        # The title's own language has the first word on what its head is.
        second = (foreign[at] > 0.5) == (code == ENGLISH)
        return names.with_columns(chance=chances[at], second=second, english=code == ENGLISH)

    # English is read in every text, so its part of the work is shared out.
    share = {ENGLISH: max(len(texts) // THREADS + 1, _FEWEST_TO_SHARE)}
    jobs = [(code, rows) for code in readings for rows in slices(len(texts), share.get(code, _TEXTS_AT_ONCE))]
    at_once = 1 if len(texts) >= _FEWEST_TO_SHARE else len(jobs)
    found = chain(*in_blocks(lambda part: [read(*job) for job in jobs[part]], len(jobs), at_once))
    strange = np.interp(shares["unknown"], _STRANGE, (1, 0.1))
    short = (pl.col("length") == 1) & (pl.col("stem").str.len_chars() <= _SHORT)
    chance = pl.col("chance") * pl.when(short).then(strange).otherwise(1)
    for name, left in _DOUBTS.items():
        chance *= pl.when(name).then(left).otherwise(1)
    names = pl.concat(found).with_columns(chance=chance)
    names = names.sort("row", "second", "order", "number", -pl.col("length"), "weak", "name")
    names = names.select(*_KEPT, text="row", place=pl.struct("row", "second", "order").rle_id())
    return names.filter(pl.struct("place", "number").rle_id().is_first_distinct())


def find_mentions(products: pl.DataFrame, labels: pl.DataFrame, shares: Mapping[str, float]) -> pl.DataFrame:
    """A row for each kind (`number`) that a name can mean. A `place` is one name, and a `passage` one product's text.

    In each passage, the places come in the order in which they could be its head.
    """
    own = {"title": pl.col("title").str.head(_LONGEST_TITLE)}
    own["description"] = pl.col("description").str.head(_DESCRIPTION_START)
    row = pl.int_range(pl.len(), dtype=pl.Int32)
    passages = [products.select(row=row, field=pl.lit(name), text=text) for name, text in own.items()]
    said = pl.concat([*passages, labels.drop("label")]).drop_nulls().with_row_index("passage")
    numbers, texts = numbered(said["text"])

    def named(part: slice) -> pl.DataFrame:
        return _in_texts(texts[part], shares).with_columns(pl.col("text") + part.start)

    names = pl.concat(map(named, slices(len(texts), _TEXTS_AT_ONCE)))
    said = said.with_columns(pl.col("field").cast(pl.Enum(list(FIELDS))), text=numbers)
    mentions = said.join(names, on="text", maintain_order="left_right")
    # Each label earns its own trust, and so does each word of descriptions.
    labelled = mentions.with_row_index().filter(pl.col("field") != "title")
    label = pl.lit(texts[labelled["text"]]).str.to_lowercase()
    source = pl.concat_str("field", pl.when(field="description").then("stem").otherwise(label), "number", separator=":")
    sources = pl.repeat(None, len(mentions), dtype=pl.String, eager=True)
    sources.scatter(labelled["index"], labelled.select(source).to_series())
    return mentions.with_columns(place=pl.struct("passage", "place").rle_id(), source=sources).drop("text", "stem")
