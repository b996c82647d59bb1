"""Products as weighted terms, in a vocabulary that can be stored and applied to a later catalog."""

from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from eccr import sparse
from eccr.catalog.words import terms
from eccr.paper.study import Study
from eccr.sparse import Matrix

WIDTH = 128
_MOST_TERMS = 30_000
_MOST_PRODUCTS = 20_000  # that an encoder learns from, so that the work is bounded in any catalog
_FACT_WEIGHT = 2.0


def _terms(study: Study) -> pl.DataFrame:
    """Each product's title words and word pairs, and its facts, which alone hold "="."""
    profiles = study.profiles
    fits = profiles.fits.table.filter(pl.col("list") < len(profiles.kinds), ~pl.col("negated"))
    facts = [
        fits.select(row="list", term=pl.format("fits={}", "key")),
        profiles.matches.table.select(row="item", term=pl.format("{}={}", "attribute", "value")),
        profiles.products.select(row=pl.int_range(pl.len(), dtype=pl.Int32), term=pl.format("kind={}", "kind_name")),
    ]
    return pl.concat([terms(study.tokens), *facts]).drop_nulls().unique()


def learn_vocabulary(study: Study) -> pl.DataFrame:
    """The commonest terms, each with a `weight` that is higher for rare terms and for facts."""
    counts = _terms(study).group_by("term").len().sort("len", "term", descending=True)
    size = len(study.profiles.kinds)
    counts = counts.head(max(min((counts["len"] >= 3).sum(), _MOST_TERMS), 10 * WIDTH))  # type: ignore[arg-type]
    emphasis = pl.when(pl.col("term").str.contains("=")).then(_FACT_WEIGHT).otherwise(1)
    return counts.select("term", weight=(((size + 1) / (pl.col("len") + 1)).log() + 1) * emphasis)


def text_features(study: Study, vocabulary: pl.DataFrame) -> Matrix:
    held = _terms(study).join(vocabulary.with_row_index("column"), on="term")
    shape = len(study.profiles.kinds), max(len(vocabulary), 1)
    return sparse.unit_rows(sparse.matrix(held["row"], held["column"], held["weight"], shape))


def best_linked(text: Matrix, graph: Matrix) -> tuple[Matrix, Matrix]:
    """The text and the graph of the products to learn from."""
    kept = np.sort(np.argsort(-np.diff(graph.indptr), kind="stable")[:_MOST_PRODUCTS])
    return text[kept], graph[kept][:, kept]


class _Times(torch.autograd.Function):
    """The gradient is the same product with the transpose, which is far quicker than embedding_bag's own."""

    @staticmethod
    def forward(context: Any, rows: Matrix, dense: Tensor) -> Tensor:
        context.rows = rows
        columns, starts, weights = map(torch.tensor, (rows.indices, rows.indptr[:-1], rows.data))
        return functional.embedding_bag(columns, dense.detach(), starts, mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, times(sparse.transpose(context.rows), gradient.contiguous())


def times(rows: Matrix, dense: Tensor) -> Tensor:
    """rows @ dense, with gradients."""
    return _Times.apply(rows, dense)  # type: ignore[no-any-return, no-untyped-call]


def leading_directions(text: Matrix) -> Tensor:
    """Terms x WIDTH: the truncated SVD of the text, by subspace iteration."""
    basis, by_term = torch.randn(text.shape[1], WIDTH), sparse.transpose(text)
    for _ in range(4):
        found = torch.linalg.qr(times(by_term, times(text, basis))).Q
        basis = functional.pad(found, (0, WIDTH - found.shape[1]))
    return basis
