"""Sparse-matrix steps that SciPy lacks: products cut to their best entries, and values at chosen pairs."""

from typing import TypeAlias

import numpy as np
import polars as pl
import scipy.sparse as sp
from numpy.typing import ArrayLike

from eccr.blocks import in_blocks
from eccr.kernels import matrices
from eccr.kernels.compiling import Flags as Flags
from eccr.kernels.compiling import Floats as Floats
from eccr.kernels.compiling import Ints as Ints
from eccr.kernels.compiling import Parts

Matrix: TypeAlias = "sp.csr_array[np.float32, tuple[int, int]]"

ROWS_AT_ONCE = 2048


def ints(values: ArrayLike | pl.Series) -> Ints:
    # One array type, so that each kernel is compiled once. `np.require` takes ten times as long to see to that.
    array = np.asarray(values, np.int32, "C")
    return array if array.flags.writeable else array.copy()


def floats(values: ArrayLike | pl.Series) -> Floats:
    array = np.asarray(values, np.float32, "C")
    return array if array.flags.writeable else array.copy()


def matrix(
    rows: ArrayLike | pl.Series, columns: ArrayLike | pl.Series, values: ArrayLike | pl.Series, shape: tuple[int, int]
) -> Matrix:
    """A matrix from its entries; repeated entries add up."""
    at = ints(rows), ints(columns)
    return sp.csr_array((floats(np.broadcast_to(values, at[0].shape)), at), shape=shape)


def empty(height: int, width: int) -> Matrix:
    return matrix([], [], [], (height, width))


def parts(of: Matrix) -> Parts:
    return ints(of.indptr), ints(of.indices), floats(of.data)


def row_numbers(of: Matrix) -> Ints:
    return np.repeat(np.arange(of.shape[0], dtype=np.int32), np.diff(of.indptr))


def with_values(of: Matrix, values: ArrayLike) -> Matrix:
    """The same pattern with other values; zeros leave it."""
    result: Matrix = sp.csr_array((floats(values), of.indices, of.indptr), shape=of.shape)
    return result if result.data.all() else where(result, result.data != 0)


def scale_rows(of: Matrix, factors: ArrayLike) -> Matrix:
    return with_values(of, of.data * np.repeat(floats(factors), np.diff(of.indptr)))


def scale_columns(of: Matrix, factors: ArrayLike) -> Matrix:
    return with_values(of, of.data * floats(factors)[of.indices])


def row_sums(of: Matrix) -> Floats:
    return floats(of @ np.ones(of.shape[1], np.float32))


def shares(of: Matrix, slack: float = 1e-12) -> Matrix:
    """Rows that add up to one, or to less where their total is small beside `slack`."""
    return scale_rows(of, 1 / (row_sums(of) + slack))


def unit_rows(of: Matrix, slack: float = 1e-12) -> Matrix:
    return scale_rows(of, 1 / np.sqrt(row_sums(with_values(of, of.data**2)) + slack))


def transpose(of: Matrix) -> Matrix:
    return of.T.tocsr()


def where(of: Matrix, kept: Flags) -> Matrix:
    """The entries that are `kept`."""
    at = np.flatnonzero(kept)
    return sp.csr_array((of.data[at], of.indices[at], ints(np.searchsorted(at, of.indptr))), shape=of.shape)


def upper(of: Matrix) -> Matrix:
    """The entries above the diagonal."""
    return where(of, row_numbers(of) < of.indices)


def best_products(a: Matrix, b: Matrix, limit: int, *, skip_self: bool = False) -> Matrix:
    """The `limit` highest entries in each row of a @ b, which is never built whole. Values must be positive."""
    left, right = parts(a), parts(b)

    def block(rows: slice) -> tuple[Ints, Ints, Floats]:
        height = rows.stop - rows.start
        starts, room = np.zeros(height + 1, np.int32), height * min(limit, b.shape[1])
        best = starts, np.empty(room, np.int32), np.empty(room, np.float32)
        (sums, scores), places = np.zeros((2, b.shape[1]), np.float32), np.empty(b.shape[1] + 1, np.int32)
        matrices.best_products(left, right, rows.start, limit, skip_self, sums, scores, places, best)
        return np.diff(starts), best[1][: starts[-1]].copy(), best[2][: starts[-1]].copy()

    lengths, columns, values = map(np.concatenate, zip(*in_blocks(block, a.shape[0], ROWS_AT_ONCE), strict=True))
    starts = ints(np.concatenate([[0], np.cumsum(lengths)]))
    return sp.csr_array((values, columns, starts), shape=(a.shape[0], b.shape[1]))


def best_entries(of: Matrix, limit: int) -> Matrix:
    """The `limit` highest entries of each row."""
    return best_products(sp.eye_array(of.shape[0], dtype=np.float32, format="csr"), of, limit)


def best_columns(of: Matrix) -> Ints:
    """Each row's highest column, or -1 for an empty row."""
    best, columns = best_entries(of, 1), np.full(of.shape[0], -1, np.int32)
    columns[row_numbers(best)] = best.indices
    return columns


def overlaps(a: Matrix, b: Matrix, rows: Ints, others: Ints) -> tuple[Floats, Ints]:
    """a[row] . b[other] for each pair, and the column that adds most to it (-1 if none). Fastest with sorted rows."""
    sums, strongest = np.zeros(len(rows), np.float32), np.full(len(rows), -1, np.int32)
    spread = np.zeros(a.shape[1], np.float32)
    matrices.overlaps(parts(a), parts(b), ints(rows), ints(others), spread, sums, strongest)
    return sums, strongest


def values_at(of: Matrix, rows: Ints | pl.Series, columns: Ints | pl.Series) -> Floats:
    """of[row, column] for each pair; 0 where either is -1."""
    values, spread = np.empty(len(rows), np.float32), np.zeros(of.shape[1] + 1, np.float32)
    # Never sorted in place: matrices share their index arrays.
    of = of if of.has_sorted_indices else of.sorted_indices()
    matrices.values_at(parts(of), ints(rows), ints(columns), spread, values)
    return values


def to_table(of: Matrix) -> pl.DataFrame:
    return pl.DataFrame({"row": row_numbers(of), "column": ints(of.indices), "value": of.data})


def from_table(table: pl.DataFrame, shape: tuple[int, int]) -> Matrix:
    return matrix(table["row"], table["column"], table["value"], shape)


def column_overlaps(of: Matrix, rows: Ints, others: Ints, weights: Floats) -> Floats:
    """For each column, the total weight of the pairs of rows that both have it."""
    totals, held_by = np.zeros(of.shape[1], np.float32), np.full(of.shape[1], -1, np.int32)
    matrices.column_overlaps(parts(of), ints(rows), ints(others), floats(weights), held_by, totals)
    return totals
