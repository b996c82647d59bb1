"""A low-rank model of the co-purchase graph, which sees further than any short walk."""

import numpy as np

from eccr import sparse
from eccr.kernels import matrices
from eccr.sparse import Floats, Ints, Matrix

Factors = tuple[Floats, Floats]
_ROUNDS = 2
_DAMPING = 0.4  # the power of a product's number of partners that its pairs are divided by
_WIDTH, _PRODUCTS_A_FACTOR = 192, 16  # with more factors, a small shop's pairs would be learnt by heart
# In a large catalog, wide factors of the whole graph would take most of the time and memory.
_LARGE_CATALOG, _LARGE_WIDTH, _LARGE_PAIRS = 30_000, 48, 30


def dots(left: np.ndarray, right: Floats, rows: Ints, others: Ints) -> Floats:
    found = np.empty(len(rows), np.float32)
    matrices.dots(sparse.floats(left), sparse.floats(right), rows, others, found)
    return found


def _orthonormal(columns: Floats) -> Floats:
    """A basis of the same space. Many times quicker than QR, and a column too many becomes 0."""
    lengths, axes = np.linalg.eigh(columns.T @ columns)
    floor = 1e-5 * lengths.max()
    return columns @ sparse.floats(axes * (lengths > floor) / np.sqrt(lengths.clip(floor)))


def factorise(graph: Matrix, seed: int) -> Factors:
    """Each product's factors as an anchor and as the other: the graph's leading eigenvectors, by subspace iteration."""
    if not graph.nnz:
        return np.zeros((graph.shape[0], 1), np.float32), np.zeros((graph.shape[0], 1), np.float32)
    width = min(_WIDTH, 2 + int(np.count_nonzero(np.diff(graph.indptr))) // _PRODUCTS_A_FACTOR)
    if graph.shape[0] >= _LARGE_CATALOG:
        width, graph = min(width, _LARGE_WIDTH), sparse.best_entries(graph, _LARGE_PAIRS)
    graph = (graph + graph.T).tocsr().sign()
    damping = (sparse.row_sums(graph) + 2) ** -_DAMPING
    graph = sparse.scale_rows(sparse.scale_columns(graph, damping), damping)
    basis = np.random.default_rng(seed).standard_normal((graph.shape[0], width), np.float32)
    for _ in range(_ROUNDS):
        basis = _orthonormal(graph @ (graph @ basis))
    factors = basis, sparse.floats(graph @ basis)
    for rows in factors:  # halfway to unit length, or best sellers would be near everything
        rows /= np.sqrt(np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-4)[:, None]
    return factors
