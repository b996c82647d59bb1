"""The order of each list, for `eccr.lists.selection`."""

from eccr.kernels.compiling import Floats, Ints, compiled, helper


@helper
def _sort_down(scores: Floats, rows: Ints, start: int, stop: int) -> None:
    # Lists are short.
    for i in range(start + 1, stop):
        row, j = rows[i], i
        while j > start and scores[rows[j - 1]] < scores[row]:
            rows[j] = rows[j - 1]
            j -= 1
        rows[j] = row


@compiled
def pick(
    lists: Ints, scores: Floats, kinds: Ints, titles: Ints, shown: Ints, depth: int, varied: int, keep: float,
    listed_in: Ints, rows: Ints,
) -> int:  # fmt: skip
    """Moves each list's chosen `rows` to the front, and returns how many.

    For each of the first `varied` places, a product's score is lowered by `keep` for every one of its kind above it.
    A product that is out of stock, and so not `shown`, takes up no place.
    """
    start = stop = total = len(lists[:0])  # a plain 0 would make Numba compile the helper twice
    while start < len(lists):
        while stop < len(lists) and lists[stop] == lists[start]:
            stop += 1
        _sort_down(scores, rows, start, stop)
        end = total
        for i in range(start, stop):
            if listed_in[titles[rows[i]]] != start:
                listed_in[titles[rows[i]]], rows[end] = start, rows[i]
                end += 1
        place, filled = total, 0
        while place < end and filled < varied:
            best, most = place, -1.0
            for i in range(place, end):
                score = scores[rows[i]]
                for above in range(total, place):
                    score *= keep if shown[rows[above]] and kinds[rows[above]] == kinds[rows[i]] >= 0 else 1.0
                if score > most:
                    best, most = i, score
            chosen = rows[best]
            for i in range(best, place, -1):
                rows[i] = rows[i - 1]
            rows[place] = chosen
            place, filled = place + 1, filled + shown[chosen]
        start, total = stop, end if end < total + depth else total + depth
    return total
