"""Which products tell the teacher most: those unlike the ones before, above all if they sell or are in doubt."""

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.words import incidence, terms, tf_idf, tokenise
from eccr.sparse import Floats, Ints, Matrix

_BLOCK = 25_000  # products compared with each other; choosing within blocks keeps the time linear
_BEST_SELLER = (
    2  # a wrong label on one shows in many lists, so the best counts three times as much as an unsold product
)


def weights_of(profiles: pl.DataFrame) -> pl.Series:
    standing = (pl.col("sales").rank("min") - 1) / pl.len()
    doubt = 1 - pl.coalesce(pl.col("^sureness$"), 0)  # by pattern, as the first release stored no such column
    return profiles.select((1 + _BEST_SELLER * standing**2) * (1 + doubt)).to_series()


def _far_apart(vectors: Matrix, weights: Floats, count: int) -> Ints:
    """Farthest-first traversal, with each product's distance from those chosen scaled by its weight."""
    postings, distance, chosen = sparse.transpose(vectors), np.ones(len(weights), np.float32), np.empty(count, np.int32)
    for place in range(count):
        chosen[place] = row = int(np.argmax(distance * weights))
        alike = vectors[row : row + 1] @ postings
        distance[alike.indices] = np.minimum(distance[alike.indices], np.maximum(1 - alike.data, 0))
        distance[row] = -1
    return chosen


def most_telling(products: pl.DataFrame, count: int) -> pl.DataFrame:
    """`count` of the rows, which have a `title`, `filing` and `weight`. Every head of the result is spread as well."""
    parts = [products.clear().with_columns(turn=pl.lit(0.0))]
    for block in products.sort("filing", "title", "item_id").iter_slices(_BLOCK):
        texts = block.select(pl.concat_str("title", "filing", separator=" ")).to_series()
        held, _ = incidence(terms(tokenise(texts)), len(block))
        share = min(len(block), -(-count * len(block) // len(products)))
        chosen = block[_far_apart(tf_idf(held), sparse.floats(block["weight"]), share)]
        parts.append(chosen.with_columns(turn=pl.int_range(share) / share))
    return pl.concat(parts).sort("turn", maintain_order=True).head(count).drop("turn")
