"""The compiled verdict against its definition, row by row, on random tables of fits."""

import numpy as np
import polars as pl
import pytest

from eccr import sparse
from eccr.catalog.fit import FITS, Fits
from eccr.inputs.shop import COMPATIBLE
from eccr.kernels.fit import CONFLICT, UNKNOWN, VOUCHED

SIZE = 30


def defined(mine, theirs, given):
    pairs = [(a, b) for a in mine for b in theirs]
    refused = any(
        a["key"] == b["key"] and (a["negated"] or b["negated"]) and (a["dimension"] or b["dimension"]) for a, b in pairs
    )
    pairs = [(a, b) for a, b in pairs if not (a["negated"] or b["negated"] or (a["passive"] and b["passive"]))]
    binding = [(a, b) for a, b in pairs if a["dimension"] and a["dimension"] == b["dimension"]]
    unmet = {a["dimension"] for a, _ in binding} - {a["dimension"] for a, b in binding if a["family"] == b["family"]}
    shared = [a["index"] for a, b in pairs if a["key"] == b["key"] and a["proves"] and b["proves"]]
    if given is False or unmet or (refused and not shared):
        return VOUCHED if given else CONFLICT
    return shared[0] if shared else VOUCHED if given else UNKNOWN


@pytest.mark.parametrize("seed", range(5))
def test_verdicts_follow_their_definition_in_any_order(seed):
    random, count = np.random.default_rng(seed), 3 * SIZE
    keys = random.integers(0, 6, count)
    columns = {"list": np.sort(random.integers(0, SIZE, count)), "key": keys, "family": keys // 2}
    columns |= {
        name: random.random(count) < share for name, share in (("negated", 0.1), ("passive", 0.3), ("proves", 0.7))
    }
    table = pl.DataFrame(columns | {"dimension": random.choice(["a", "b", "c", None], count).tolist()})
    table = table.with_columns(attribute=pl.lit("model"), shown="key", is_device=False).select(*FITS).cast(FITS)
    named = [(a, b) for a, b in random.integers(0, SIZE, (30, 2)).tolist()]
    said = {pair: a * b % 2 == 0 for a, b in named for pair in ((a, b), (b, a))}
    compatible = pl.DataFrame([(*pair, good) for pair, good in said.items()], COMPATIBLE, orient="row")
    fits = Fits(table, np.arange(SIZE, dtype=np.int32), compatible, np.zeros(SIZE, bool))
    rows = [table.with_row_index().filter(list=number).to_dicts() for number in range(SIZE)]
    pairs = random.permutation([*np.ndindex(SIZE, SIZE)])
    expected = [defined(rows[a], rows[b], said.get((a, b))) for a, b in pairs.tolist()]
    assert fits.verdicts(sparse.ints(pairs[:, 0]), sparse.ints(pairs[:, 1])).tolist() == expected
    assert {CONFLICT, UNKNOWN, VOUCHED} < set(expected)
