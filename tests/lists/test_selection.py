"""`shortlist` against a plain restatement of its rules."""

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from eccr.lists.selection import shortlist

SCHEMA = {"list": pl.Int32, "odds": pl.Float32, "kind": pl.Int32, "title": pl.Int32}
# Odds and varieties are such that no product rounds.
rows = st.tuples(st.integers(0, 3), st.sampled_from([1, 0.75, 0.5, 0.125]), st.integers(-1, 3), st.integers(0, 9))


def expected(scored, depth, variety):
    for number in sorted({row[0] for row in scored}):
        by_title = {}
        for row in sorted((row for row in scored if row[0] == number), key=lambda row: -row[1]):
            by_title.setdefault(row[3], row)
        waiting, first = list(by_title.values()), []
        while waiting and len(first) < 3:
            claims = [row[1] * (1 - variety) ** sum(above[2] == row[2] >= 0 for above in first) for row in waiting]
            first.append(waiting.pop(claims.index(max(claims))))
        yield from (first + waiting)[:depth]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(rows, max_size=40), st.integers(1, 8), st.sampled_from([0, 0.5]))
def test_lists_are_short_start_varied_and_repeat_no_title(scored, depth, variety):
    scored.sort(key=lambda row: row[0])
    found = shortlist(
        pl.DataFrame(scored, SCHEMA, orient="row").with_columns(held=False, available=True), depth, variety
    )
    assert found.select(*SCHEMA).rows() == list(expected(scored, depth, variety))
    assert found.filter(pl.col("score").diff().over("list") > 0).is_empty()
