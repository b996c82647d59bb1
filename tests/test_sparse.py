"""The sparse kernels against dense NumPy. Values are small whole numbers, so sums are exact and ties are common."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from eccr import sparse
from eccr.kernels.matrices import keep_best

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
sides = st.integers(1, 8)


def dense(height, width):
    return arrays(np.float32, (height, width), elements=st.sampled_from([0, 0, 0, 1, 2, 3]), fill=st.nothing())


def jumbled(values):
    """The same matrix with each row's columns in falling order, as products may leave them."""
    flipped = sp.csr_array(values[:, ::-1])
    return sp.csr_array((flipped.data, values.shape[1] - 1 - flipped.indices, flipped.indptr), shape=values.shape)


@st.composite
def with_pairs(draw):
    height, width, count = draw(sides), draw(sides), draw(st.integers(0, 12))
    numbers = arrays(np.int32, count, elements=st.integers(0, height - 1), fill=st.nothing())
    return draw(dense(height, width)), draw(dense(height, width)), draw(numbers), draw(numbers)


@quick
@given(st.lists(st.integers(0, 5), max_size=30), st.integers(0, 35))
def test_keep_best_moves_the_highest_to_the_front(values, limit):
    scores, places = sparse.floats(values), np.arange(len(values), dtype=np.int32)
    count = keep_best(scores, places, len(values), limit)
    assert sorted(scores[:count], reverse=True) == sorted(values, reverse=True)[:limit]
    assert [values[place] for place in places] == scores.tolist()
    assert len(set(places)) == len(values)


@quick
@given(st.data(), sides, sides, sides, sides, st.booleans())
def test_best_products_are_the_highest_of_the_dense_product(data, height, inner, width, limit, skip_self):
    a, b = data.draw(dense(height, inner)), data.draw(dense(inner, width))
    whole = a @ b * (1 - skip_self * np.eye(height, width))
    found = sparse.best_products(jumbled(a), jumbled(b), limit, skip_self=skip_self).toarray()
    assert (found[found > 0] == whole[found > 0]).all()
    assert (np.sort(found)[:, -limit:] == np.sort(whole)[:, -limit:]).all()
    assert ((found > 0).sum(axis=1) <= limit).all()


def test_best_products_join_their_blocks_in_order():
    rows = np.arange(5000)
    of = sparse.matrix(rows, rows % 7, rows + 1, (5000, 7))
    assert (sparse.best_entries(of, 2) != of).nnz == 0


@quick
@given(with_pairs())
def test_overlaps_are_dot_products_with_their_largest_term(case):
    a, b, rows, others = case
    sums, strongest = sparse.overlaps(jumbled(a), jumbled(b), rows, others)
    terms = a[rows] * b[others]
    assert (sums == terms.sum(axis=1)).all()
    assert ((strongest == -1) == (sums == 0)).all()
    assert (terms[np.arange(len(rows)), strongest] == terms.max(axis=1)).all()


@quick
@given(with_pairs())
def test_values_at_reads_entries_and_leaves_the_matrix_alone(case):
    a, _, rows, others = case
    of, columns = jumbled(a), others % (a.shape[1] + 1) - 1
    before = of.indices.copy()
    assert (sparse.values_at(of, rows, columns) == a[rows, columns] * (columns >= 0)).all()
    assert (of.indices == before).all()


def test_values_at_reads_long_and_short_runs_of_a_row_alike():
    random = np.random.default_rng(0)
    a = np.float32(random.integers(0, 3, (6, 200)))
    rows = np.repeat(random.integers(-1, 6, 60), random.choice([1, 2, 5, 80], 60))
    columns = random.integers(-1, 203, len(rows))
    assert (sparse.values_at(jumbled(a), rows, columns) == np.pad(a, ((0, 1), (0, 4)))[rows, columns]).all()


@quick
@given(with_pairs())
def test_column_overlaps_weigh_the_pairs_that_share_each_column(case):
    a, _, rows, others = case
    weights = np.arange(len(rows), dtype=np.float32)
    assert (sparse.column_overlaps(jumbled(a), rows, others, weights) == weights @ (a[rows] * a[others] > 0)).all()


@quick
@given(with_pairs())
def test_row_steps_agree_with_dense_ones(case):
    a, b, _, _ = case
    of, totals = jumbled(a), a.sum(axis=1, keepdims=True)
    best = sparse.best_columns(of)
    assert ((best == -1) == (totals[:, 0] == 0)).all()
    assert (a[np.arange(len(a)), best] == a.max(axis=1)).all()
    assert np.allclose(sparse.shares(of).toarray(), a / totals.clip(1))
    assert np.allclose(sparse.unit_rows(of).toarray(), a / np.linalg.norm(a, axis=1, keepdims=True).clip(1))
    assert (sparse.scale_rows(of, b[:, 0]).toarray() == a * b[:, :1]).all()
    assert sparse.scale_columns(of, b[0]).nnz == np.count_nonzero(a * b[0])
    assert (sparse.from_table(sparse.to_table(of), a.shape).toarray() == a).all()
