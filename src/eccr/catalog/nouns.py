"""The words by which titles call their products. A wrong noun is a false statement, so doubt gives none."""

import polars as pl

from eccr.catalog.kinds import Kinds
from eccr.knowledge import shipped

_SURE = 0.7


def _naming(mentions: pl.DataFrame, kinds: pl.Series) -> pl.DataFrame:
    """The mentions that name their product's kind."""
    return mentions.filter(mentions["number"].to_numpy() == shipped.numbers(kinds)[mentions["row"]])


def head_words(mentions: pl.DataFrame, kinds: pl.Series) -> list[str]:
    """The nouns of this catalog's titles, which are never part of a model's name."""
    heads = _naming(mentions, kinds).filter(~pl.col("apart"), field="title")
    # "iPhone" names a kind, and a line of models too.
    heads = heads.filter(pl.Series(~shipped.has_mark("device")[heads["number"]]) | pl.col("usual"))
    return sorted(heads["phrase"].unique())


def choose_nouns(mentions: pl.DataFrame, kinds: Kinds) -> pl.DataFrame:
    """Each product's English `noun`, from its title or type, or as supplied."""
    heads = _naming(mentions, kinds.kind_name).filter(
        pl.col("field").is_in(["title", "type"]), ~pl.any_horizontal("apart", "aside", "open"), "english"
    )
    heads = heads.unique("row", keep="first", maintain_order=True)
    said = heads.select(pl.when(pl.col("field") == "title").then("said").otherwise("name")).to_series()
    read = pl.repeat(None, len(kinds.kind), dtype=pl.String, eager=True).scatter(heads["row"], said)
    supplied = ~pl.col("source").is_in(["shipped", "student"])
    noun = pl.when(supplied).then("kind_name").when(pl.col("sureness") >= _SURE).then(read)
    return kinds.table.select(noun=noun)
