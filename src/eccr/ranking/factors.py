"""A low-rank model of the co-purchase graph, which sees further than any short walk."""

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from eccr import sparse
from eccr.kernels import matrices
from eccr.sparse import Floats, Ints, Matrix

Factors = tuple[Floats, Floats]
_ROUNDS, _REGULARIZATION, _CONFIDENCE = 4, 40, 30
_WIDTH = 128
# In a large catalog, wide factors of the whole graph would take most of the time and memory.
_LARGE_CATALOG, _LARGE_WIDTH, _LARGE_PAIRS = 30_000, 48, 30


def dots(left: np.ndarray, right: Floats, rows: Ints, others: Ints) -> Floats:
    found = np.empty(len(rows), np.float32)
    matrices.dots(sparse.floats(left), sparse.floats(right), rows, others, found)
    return found


def factorise(graph: Matrix, seed: int) -> Factors:
    """Each product's factors as an anchor and as the other, by implicit ALS with its co-purchases as one basket."""
    if not graph.nnz:
        return np.zeros((graph.shape[0], 1), np.float32), np.zeros((graph.shape[0], 1), np.float32)
    from implicit.cpu.als import AlternatingLeastSquares  # slow to import, and a shop without history never needs it

    width = _WIDTH
    if graph.shape[0] >= _LARGE_CATALOG:
        width, graph = _LARGE_WIDTH, sparse.best_entries(graph, _LARGE_PAIRS)
    graph = sparse.with_values(graph, np.ones(graph.nnz, np.float32))
    graph = graph.maximum(graph.T).tocsr().sorted_indices()
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(width, _REGULARIZATION, _CONFIDENCE, iterations=_ROUNDS, random_state=seed)
        model.fit(sp.csr_matrix(graph), show_progress=False)
    return model.user_factors, model.item_factors
