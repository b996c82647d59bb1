"""The phrases in a title that may say what the product is, weighted by where they stand."""

from functools import cache

import numpy as np
import polars as pl

from eccr.catalog import knowledge
from eccr.catalog.words import find_phrases, goods, in_dictionary, listed, neighbour, stems

# What is left of a phrase's weight after each thing that parts it from the title's start.
_AFTER_MARK, _AFTER_CUE, _AFTER_PREPOSITION = 0.5, 0.25, 0.1
# English puts the head last: each later phrase of the same clause leaves this much.
_BEFORE_ANOTHER, _SERVED = 0.5, 0.15


@cache
def senses() -> pl.DataFrame:
    """Each name (`phrase`) in the table of retail kinds, with every `kind` that it can mean and its spelling."""
    table = knowledge.kinds().select("kind", "department", name="names").explode("name")
    table = table.with_columns(phrase=stems(table["name"]), plural=pl.col("name").str.contains(r"[^su']s$"))
    return (
        table.group_by("phrase", "kind", "department")
        .agg(pl.col("plural").all(), pl.col("name").first(), own_name=(pl.col("name") == pl.col("kind")).any())
        .sort("phrase", "kind")
    )


def is_english(tokens: pl.DataFrame) -> bool:
    """Whether these texts can be read with English words and English word order."""
    english = listed("prepositions.en", "conjunctions.en")
    every = tokens.filter(pl.col("word").str.len_chars() > 1)["word"]
    native, foreign = (
        int(every.is_in(small).sum()) for small in (english, listed("prepositions", "conjunctions") - english)
    )
    word = pl.col("word")
    words = tokens.filter(word.str.contains(r"^(\p{L}{3,}|[\p{L}--\p{Latin}]+)$"))
    known = words.filter(in_dictionary(word) | word.is_in(senses()["phrase"].implode()) | word.is_in(english))
    # Coined names can fill most of an English title, but then its small words still give it away.
    least = 0.3 if native > 5 * foreign + len(every) / 50 else 0.5
    return len(known) > least * len(words) and foreign <= native + len(every) / 100


def _served(found: pl.DataFrame) -> pl.Series:
    """Where a one-word name stands just before something that goes with it, as in "printer cable"."""
    abutting = neighbour("at", 1) - neighbour("length", 1) == pl.col("at")
    following = pl.when(abutting).then(neighbour("phrase", 1))
    pairs = found.select("at", "phrase", following=pl.when(pl.col("length") == 1).then(following)).drop_nulls()
    wanted = knowledge.kinds().select("kind", "goes_with").explode("goes_with").join(senses(), on="kind")
    wanted = wanted.join(
        senses().select(goes_with="kind", following="phrase").join(pairs, on="following", how="semi"), on="goes_with"
    )
    return pairs.join(wanted, on=["phrase", "following"], how="semi")["at"]


def mentions(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each possible head: its `row`, `phrase`, `written` form, whether it is `plural`, and its `weight`.

    It is `length` tokens long and ends `at` a row of `tokens`.
    `prior` is how likely the phrase is a head wherever it stands: a known name, or else a word for a physical good.
    """
    word = pl.col("word")
    fading = (
        pl.when(word.is_in(["/", "&", "of"]))
        .then(1.0)
        .when(word.is_in(["on", "in", "to"]))  # "snap on case" and "built in stand" go on describing the same thing
        .then(_AFTER_MARK)
        .when(word.is_in(listed("fit_cues.en") - {"fit", "suit"}))
        .then(_AFTER_CUE)
        .when(word.is_in(listed("prepositions.en") | {"w", "+"}))
        .then(_AFTER_PREPOSITION)
        .when("mark")
        .then(_AFTER_MARK)
        .otherwise(1.0)
    )
    tokens = tokens.with_columns(clause=(fading < 1).cum_sum(), faded=fading.log().cum_sum())

    describing = listed("colours", "materials", "patterns", "units", "audiences", "marketing")
    priors = pl.concat(
        [
            senses().select(
                "phrase",
                prior=pl.when(pl.col("phrase").str.contains(" "))
                .then(0.9)
                .when(pl.len().over("phrase") > 2)
                .then(0.35)
                .otherwise(0.6),
            ),
            goods()
            .filter(pl.col("share") >= 0.3, ~word.is_in(describing), word.str.len_chars() > 2)
            .select(phrase="word", prior=pl.col("share").cast(pl.Float64) / 6),
        ]
    ).unique("phrase", keep="first")
    priors = priors.with_columns(pl.col("prior") * pl.when(pl.col("phrase").is_in(describing)).then(0.3).otherwise(1))
    found = find_phrases(tokens, priors["phrase"]).join(priors, on="phrase", maintain_order="left")
    # Only a likely head pushes back the phrases before it.
    later = pl.col("prior").clip(0, 0.6) / 0.6
    later = (later.cum_sum(reverse=True) - later).over("row", "clause")
    start = pl.col("faded").filter(pl.col("prior") >= 0.3).first().over("row").fill_null(pl.col("faded"))
    weight = ((pl.col("faded") - start).clip(None, 0) + later * np.log(_BEFORE_ANOTHER)).exp()
    served = pl.col("at").is_in(_served(found).implode())
    weight *= pl.when(served).then(_SERVED).otherwise(1)
    return found.select("row", "at", "length", "phrase", "written", "plural", "prior", weight=weight, served=served)
