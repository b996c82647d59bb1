"""The loops of `eccr.sparse`. Unsigned indices spare a check for negative ones."""

import numpy as np

from eccr.kernels.compiling import FloatRows, Floats, Ints, Parts, compiled, helper, prefetch

_AHEAD = 6  # rows
_SPREAD = 12  # entries of a row take as long to spread out as one takes to search for


@helper
def fetch_ahead(of: Parts, rows: Ints, at: int) -> None:
    """For a loop over `rows`. They lie far apart, and waiting for each takes longer than working on it."""
    if at + _AHEAD < len(rows):
        row = rows[at + _AHEAD]
        first, last = of[0][row], of[0][row + 1] - 1
        for place in (np.intp(first), (first + last) >> 1, last):
            prefetch(of[1], place)
            prefetch(of[2], place)


@helper
def keep_best(scores: Floats, places: Ints, count: int, limit: int) -> int:
    """Move the `limit` highest of the first `count` scores, and their places, to the front. Returns how many."""
    low, high = 0, count
    while low < limit < high:
        middle, last, front = (low + high) >> 1, high - 1, np.uint64(low)
        pivot, its_place = scores[middle], places[middle]
        scores[middle], places[middle] = scores[last], places[last]
        # No branch depends on a score, as it would be guessed wrong half the time. Ties go to each side in turn.
        for i in range(np.uint64(low), np.uint64(last)):
            score, place = scores[i], places[i]
            scores[i], places[i] = scores[front], places[front]
            scores[front], places[front] = score, place
            front += np.uint64(score > pivot) | (np.uint64(score == pivot) & i)
        scores[last], places[last] = scores[front], places[front]
        scores[front], places[front] = pivot, its_place
        middle = int(np.intp(front))
        low, high = (low, middle) if limit <= middle else (middle + 1, high)
    return count if count < limit else limit


@compiled
def best_products(
    a: Parts, b: Parts, start: int, limit: int, skip_self: bool, sums: Floats, scores: Floats, places: Ints, best: Parts
) -> None:
    total = 0
    for out in range(len(best[0]) - 1):
        row, count = start + out, 0
        for i in range(a[0][row], a[0][row + 1]):
            fetch_ahead(b, a[1], i)
            step, weight = a[1][i], a[2][i]
            for j in range(np.uint64(b[0][step]), np.uint64(b[0][step + 1])):
                column = np.uint32(b[1][j])
                places[np.uint64(count)] = column
                count += sums[column] == 0
                sums[column] += weight * b[2][j] + np.float32(1e-30)
        for i in range(count):
            column = np.uint32(places[i])
            scores[i], sums[column] = 0 if skip_self and column == row else sums[column], 0
        for i in range(keep_best(scores, places, count, limit)):
            best[1][np.uint64(total)], best[2][np.uint64(total)] = places[i], scores[i]
            total += scores[i] > 0
        best[0][out + 1] = total


@helper
def _run_end(rows: Ints, start: int) -> int:
    stop = start + 1
    while stop < len(rows) and rows[np.uint64(stop)] == rows[start]:
        stop += 1
    return stop


@helper
def _spread_out(of: Parts, low: int, high: int, spread: Floats, times: float) -> None:
    for i in range(np.uint64(low), np.uint64(high)):
        spread[np.uint32(of[1][i])] = of[2][i] if times else 0


@compiled
def overlaps(a: Parts, b: Parts, rows: Ints, others: Ints, spread: Floats, sums: Floats, strongest: Ints) -> None:
    start = len(rows[:0])  # a plain 0 would make Numba compile the helper twice
    while start < len(rows):
        stop, low, high = _run_end(rows, start), a[0][rows[start]], a[0][rows[start] + 1]
        _spread_out(a, low, high, spread, 1.0)
        for pair in range(start, stop if low < high else start):
            fetch_ahead(b, others, pair)
            total, most, column, other = np.float32(0), np.float32(0), np.int32(-1), others[pair]
            for j in range(np.uint64(b[0][other]), np.uint64(b[0][other + 1])):
                term = spread[np.uint32(b[1][j])] * b[2][j]
                total += term
                if term > most:
                    most, column = term, b[1][j]
            sums[pair], strongest[pair] = total, column
        _spread_out(a, low, high, spread, 0.0)
        start = stop


@helper
def first_from(values: Ints, low: int, high: int, least: int) -> int:
    """The first place in the sorted values[low:high] that holds at least `least`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low, size = low + (half & -int(values[np.uint64(low + half - 1)] < least)), size - half
    return low + (size > 0 and values[np.uint64(low)] < least)


@helper
def value_at(of: Parts, row: int, column: int) -> np.float32:
    """One entry of a matrix whose columns are sorted."""
    at = first_from(of[1], of[0][row], of[0][row + 1], column)
    return np.float32(of[2][at] if at < of[0][row + 1] and of[1][at] == column else 0)


@compiled
def values_at(of: Parts, rows: Ints, columns: Ints, spread: Floats, values: Floats) -> None:
    """The last place of `spread` stays 0, for the columns that the matrix lacks."""
    start, outside = len(rows[:0]), np.uint32(len(spread) - 1)
    while start < len(rows):
        stop, row = _run_end(rows, start), rows[start]
        low, high = of[0][row if row > 0 else 0], of[0][row + 1]  # no entries for row -1
        if stop - start > 2 and high - low < _SPREAD * (stop - start):
            _spread_out(of, low, high, spread, 1.0)
            for pair in range(np.uint64(start), np.uint64(stop)):
                column = np.uint32(columns[pair])
                values[pair] = spread[column if column < outside else outside]
            _spread_out(of, low, high, spread, 0.0)
        else:
            for pair in range(np.uint64(start), np.uint64(stop)):
                values[pair] = value_at(of, row, columns[pair]) if row >= 0 else 0
        start = stop


@compiled
def column_overlaps(of: Parts, rows: Ints, others: Ints, weights: Floats, held_by: Ints, totals: Floats) -> None:
    for pair in range(len(rows)):
        if pair == 0 or rows[pair] != rows[pair - 1]:
            for i in range(of[0][rows[pair]], of[0][rows[pair] + 1]):
                held_by[of[1][i]] = rows[pair]
        for j in range(of[0][others[pair]], of[0][others[pair] + 1]):
            if held_by[of[1][j]] == rows[pair]:
                totals[of[1][j]] += weights[pair]


@compiled
def dots(left: FloatRows, right: FloatRows, rows: Ints, others: Ints, found: Floats) -> None:
    for pair in range(len(rows)):
        total = np.float32(0)
        for at in range(left.shape[1]):
            total += left[rows[pair], at] * right[others[pair], at]
        found[pair] = total
