"""Whose devices a part is for, as in "charger for Tessaro". Makers are learnt from what follows "for"."""

import polars as pl

from eccr.catalog.models import grammar
from eccr.catalog.words import in_dictionary, neighbour
from eccr.sparse import Flags

_FEWEST_USES = 3
_REACH = 2  # words after "for", as a noun may stand between: "for notebook Tessaro"


def learn_makers(tokens: pl.DataFrame, made_for_models: Flags) -> list[str]:
    word, written = pl.col("word"), pl.col("written")
    named = written.str.contains(r"^\p{Lu}\p{L}+$") & ~word.is_in(grammar().ordinary) & ~in_dictionary(word, 0.9)
    tokens = tokens.filter(made_for_models[tokens["row"]]).with_columns(cue=word.is_in(grammar().cues), named=named)
    skipped = neighbour("written", -1).str.contains(r"^\p{Ll}+$") & neighbour("cue", -_REACH)
    targets = tokens.filter("named", neighbour("cue", -1) | skipped)
    return sorted(set(targets.filter(pl.len().over("word") >= _FEWEST_USES)["word"]))


def maker_values(tokens: pl.DataFrame, made_for_models: Flags, makers: list[str]) -> pl.DataFrame:
    """`item` and `value`, for every known maker in a title."""
    named = tokens.filter(made_for_models[tokens["row"]], pl.col("word").is_in(makers))
    return named.select(item="row", value="word").unique()
