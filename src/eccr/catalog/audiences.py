"""Whom a product is for, where its title or columns say so."""

import numpy as np
import polars as pl

from eccr.catalog import knowledge
from eccr.catalog.words import stems, tokenise
from eccr.inputs.shop import Catalog
from eccr.sparse import Flags, Ints

_BITS = {"men": 1, "women": 2, "boys": 4, "girls": 8, "kids": 12, "baby": 28, "unisex": 15}


def find_audiences(catalog: Catalog, tokens: pl.DataFrame) -> Ints:
    groups = knowledge.audiences()
    bits = dict(zip(stems(list(groups)), (_BITS[group] for group in groups.values()), strict=True))
    # "Male" and "female" mostly describe plugs, and "baby" sizes and colours.
    in_titles = tokens.filter(~pl.col("word").is_in(["male", "female", "baby", "man"])).select("row", "word")
    cells = catalog.attributes.filter(pl.col("name").str.contains("gender|audience|geschlecht"))
    in_cells = tokenise(cells["value"]).select(pl.lit(cells["item"]).gather(pl.col("row")).alias("row"), "word")
    said = pl.concat([in_titles, in_cells]).filter(pl.col("word").is_in(list(bits)))
    found = np.zeros(len(catalog.products), np.int32)
    np.bitwise_or.at(found, said["row"].to_numpy(), said["word"].replace_strict(bits, return_dtype=pl.Int32).to_numpy())
    return found


def audience_names(bits: int) -> list[str]:
    """The broadest groups that together make up an audience."""
    held = {name: group for name, group in _BITS.items() if group & bits == group}
    return [name for name, group in held.items() if not any(group | wider == wider != group for wider in held.values())]


def clash(audiences: Ints, items: Ints, others: Ints) -> Flags:
    mine, theirs = audiences[items], audiences[others]
    return np.asarray((mine > 0) & (theirs > 0) & (mine & theirs == 0))
