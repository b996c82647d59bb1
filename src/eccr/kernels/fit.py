"""The verdict on whether two lists fit. `eccr.catalog.fit` says what their rows mean."""

from typing import Annotated, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from eccr.kernels.compiling import Ints, Parts, compiled, helper
from eccr.kernels.matrices import value_at

UNKNOWN, CONFLICT, VOUCHED = -1, -2, -3  # any other verdict is the row that both lists share
PASSIVE, NEGATED, PROVES = 1, 2, 4
SORTS = 4  # of row, by its first two flags
_LAST_BIT = 62  # each dimension of a list has one


class FitArrays(NamedTuple):
    """Rows by list. Their keys, dimensions and families are numbered in one run from 1, and 0 is none."""

    starts: Ints
    keys: Ints
    dimensions: Ints
    families: Ints  # within their dimensions
    flags: Ints
    owners: Ints
    merchant: Parts
    # Scratch space, where one list at a time is laid out, so that a verdict only reads the rows of the other.
    held: Ints  # that list or -1, and its flags
    marks: Annotated[NDArray[np.int64], types.int64[:, ::1]]  # numbers x the `SORTS` of row that meet them


@helper
def _hold(fits: FitArrays, one: int) -> None:
    """A dimension and its families are marked with its bit, and a key with how far its first row is from the end."""
    starts, keys, dimensions, families, flags, _, _, held, marks = fits
    if held[0] >= 0:
        for i in range(starts[held[0]], starts[held[0] + 1]):
            for sort in range(2):
                marks[keys[i], sort] = marks[dimensions[i], sort] = marks[families[i], sort] = 0
    held[0], held[1], bits = one, 0, 0
    for i in range(starts[one], starts[one + 1]):
        held[1] |= flags[i]
        for sort in range(0 if flags[i] & NEGATED else 2 - (flags[i] & PASSIVE)):  # two passive rows never meet
            if dimensions[i]:
                if not marks[dimensions[i], 0]:
                    marks[dimensions[i], 0], bits = 1 << bits, bits + (bits < _LAST_BIT)
                marks[dimensions[i], sort] = marks[families[i], sort] = marks[dimensions[i], 0]
            if flags[i] & PROVES and not marks[keys[i], sort]:
                marks[keys[i], sort] = starts[one + 1] - i


@helper
def _refusing(fits: FitArrays, one: int, other: int) -> bool:
    """Whether one says that it is not for something that the other names."""
    starts, keys, dimensions, _, flags = fits[:5]
    for i in range(starts[one], starts[one + 1]):
        for j in range(starts[other], starts[other + 1]):
            if keys[i] == keys[j] and (flags[i] | flags[j]) & NEGATED and dimensions[i] | dimensions[j]:
                return True
    return False


@helper
def verdict(fits: FitArrays, one: int, other: int) -> int:
    starts, keys, dimensions, families, flags, owners, merchant, held, marks = fits
    given = value_at(merchant, owners[one], owners[other])
    if given < 0:
        return CONFLICT
    if held[0] != one:
        _hold(fits, one)
    binding = met = proof = 0
    seen = held[1]
    for j in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
        sort, seen = np.uint64(flags[j] & (SORTS - 1)), seen | flags[j]
        binding |= marks[np.uint32(dimensions[j]), sort]
        met |= marks[np.uint32(families[j]), sort]
        mark = marks[np.uint32(keys[j]), sort] * (flags[j] >= PROVES)
        proof = mark if mark > proof else proof
    if binding != met or (seen & NEGATED and not proof and _refusing(fits, one, other)):
        return VOUCHED if given > 0 else CONFLICT
    return int(starts[one + 1] - proof) if proof else VOUCHED if given > 0 else UNKNOWN


@compiled
def verdicts(fits: FitArrays, lists: Ints, others: Ints, found: Ints) -> None:
    for pair in range(len(lists)):
        found[pair] = verdict(fits, lists[pair], others[pair])
