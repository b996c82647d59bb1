"""Titles as vectors, with what each product fits and its maker, and the products that can stand in for each."""

import polars as pl
import scipy.sparse as sp

from eccr import sparse
from eccr.blocks import in_blocks
from eccr.catalog.profiles import Profiles
from eccr.catalog.terms import TermIndex, Uses
from eccr.sparse import Ints, Matrix

_NEAREST = 40
_OTHER_KIND, _FIT = 0.7, 0.35  # a product stands in best when it is the same kind of thing, for the same device


def title_terms(tokens: pl.DataFrame, profiles: Profiles, first: int = 0) -> TermIndex:
    """Of the products from `first` on, whose titles' `tokens` are given."""
    fits = profiles.fits.table.filter(pl.col("list") < len(profiles.kinds), ~pl.col("negated"), "proves")
    brands = profiles.matches.table.filter(pl.col("attribute").is_in(["brand", "range"]))
    facts = [
        fits.select(row="list", term=pl.format("fits:{}", "family")),
        brands.select(row="item", term=pl.format("{}:{}", "attribute", "value")),
    ]
    rows = pl.concat(facts).filter(pl.col("row") >= first).with_columns(pl.col("row") - first)
    words = Uses.of(*tokens.select("row", "word").filter(~tokens["mark"]))
    return TermIndex.of([words, words.pairs(), Uses.of(*rows)], len(profiles.kinds) - first)


def stand_ins(index: TermIndex, vectors: Matrix, items: Ints, profiles: Profiles) -> Matrix:
    """For each of `items`, whose `vectors` are given, the nearest other products."""

    def block(part: slice) -> Matrix:
        found = index.nearest(vectors[part], _NEAREST + 1)
        rows, others = items[part][sparse.row_numbers(found)], found.indices
        likeness = (_OTHER_KIND + (1 - _OTHER_KIND) * profiles.same_kind(rows, others)) * (rows != others)
        return sparse.with_values(found, found.data * likeness * (1 + _FIT * profiles.fit(rows, others)))

    return sp.vstack(list(in_blocks(block, len(items), sparse.ROWS_AT_ONCE)), format="csr")
