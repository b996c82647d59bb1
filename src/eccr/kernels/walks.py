"""Every walk from each anchor is summed, and the best recommendable products are kept."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numba import types

from eccr.kernels.compiling import Flags, FloatRows, Floats, IntRows, Ints, Parts, compiled, helper
from eccr.kernels.fit import CONFLICT, FitArrays, verdict
from eccr.kernels.matrices import fetch_ahead, keep_best

WALKS = 16
SEARCHED, WANTED = 1, 2  # how an anchor calls for a kind
_UNCALLED_FOR = 0.3  # what is left of the claim to a place, where no relation calls for the product's kind

_PARTS = types.Tuple([types.int32[::1], types.int32[::1], types.float32[::1]])
_OfEachWalk: TypeAlias = Annotated[tuple[Parts, ...], types.UniTuple(_PARTS, WALKS)]


class Products(NamedTuple):
    kinds: Ints
    rivals: Ints
    offered: Flags
    stated: Flags  # by list


class Scratch(NamedTuple):
    """For one anchor at a time. Each product that it has `reached` has a slot, from 1 on."""

    called: Floats  # by kind, from -1 on
    slots: Ints  # by product
    met: Ints  # by product: the last anchor that it was bought with, from 1 on
    ends: Ints  # of one walk's steps
    worths: Floats  # of those
    reached: Ints
    allowed: Floats
    sums: FloatRows  # walks x slots
    blends: Floats
    scores: Floats
    places: IntRows  # the slots of the products already bought with it, and of the rest


class Found(NamedTuple):
    counts: Ints  # by anchor
    highest: FloatRows  # walks x anchors
    others: Ints  # by pair
    blends: Floats
    sums: FloatRows  # walks x pairs


@helper
def _walk(
    first: Parts, second: Parts, at: int, free: bool, kinds: Ints, room: Scratch, sums: Floats, count: int
) -> int:
    """Unless it is `free`, a walk reaches no new product of a kind that is not called. Returns the next slot."""
    called, slots, _, ends, worths, reached = room[:6]
    steps = np.uint64(0)
    # Most steps lead elsewhere, and they are dropped first. Unsigned indices spare a check for negative ones.
    for i in range(first[0][at], first[0][at + 1]):
        fetch_ahead(second, first[1], i)
        via, share = first[1][i], first[2][i]
        for j in range(np.uint64(second[0][via]), np.uint64(second[0][via + 1])):
            other = np.uint32(second[1][j])
            ends[steps], worths[steps] = other, share * second[2][j]
            steps += np.uint64(free | (slots[other] > 0) | (called[np.uint32(kinds[other] + 1)] > 0))
    for step in range(steps):
        other = np.uint32(ends[step])
        new = slots[other] == 0
        slot = slots[other] + count * new
        reached[np.uint64(count)], slots[other] = other, slot
        count += new
        sums[np.uint64(slot)] += worths[step]
    return count


@compiled
def choose(
    firsts: _OfEachWalk, seconds: _OfEachWalk, weights: Floats, order: Ints, free: int, calls: Parts, bought: Parts,
    products: Products, fits: FitArrays, lists: Ints, known: int, total: int, room: Scratch, found: Found,
) -> None:  # fmt: skip
    """The first `free` walks in `order` may reach any product."""
    kinds, rivals, offered, stated = products
    called, slots, met, _, _, reached, allowed, sums, blends, scores, places = room
    pair = 0
    for at in range(len(lists)):
        row, count = lists[at], len(lists[:1])  # a plain 1 would make Numba compile the helpers twice
        for j in range(calls[0][at], calls[0][at + 1]):
            called[calls[1][j] + 1] = calls[2][j]
        for j in range(np.uint64(bought[0][at]), np.uint64(bought[0][at + 1])):
            met[np.uint32(bought[1][j])] = at + 1
        for turn in range(WALKS):
            walk = order[turn]
            count = _walk(firsts[walk], seconds[walk], at, turn < free, kinds, room, sums[walk], count)
        old = fresh = count - count
        for slot in range(1, count):
            other = np.uint32(reached[slot])
            usable = offered[other] & (rivals[fits.owners[row]] != rivals[other])
            if stated[row] and stated[other] & usable:
                usable = verdict(fits, row, np.int32(other)) != CONFLICT
            slots[other], allowed[slot], blends[slot] = 0, usable, 0
            places[0, np.uint64(old)] = places[1, np.uint64(fresh)] = slot
            old, fresh = old + (usable & (met[other] == at + 1)), fresh + (usable & (met[other] != at + 1))
        for walk in range(WALKS):
            # Positive numbers are in the order of their bits, and only those are compared many at a time.
            values, most = sums[walk], np.float32(1e-9).view(np.int32)
            for slot in range(count):
                most = max(most, np.float32(values[slot] * allowed[slot]).view(np.int32))
            found.highest[walk, at] = np.int32(most).view(np.float32)
            scale = weights[walk] / found.highest[walk, at]
            for slot in range(count):
                blends[slot] += values[slot] * scale
        # Pairs already bought together have their own quota, so that there are always new ones too.
        for side in range(2):
            place, size, quota = (places[1], fresh, total - found.counts[at]) if side else (places[0], old, known)
            for i in range(size):
                chosen = np.uint32(place[i])
                wanted = called[np.uint32(kinds[np.uint32(reached[chosen])] + 1)] >= WANTED
                scores[i] = blends[chosen] * np.float32(1 if wanted else _UNCALLED_FOR)
            taken = keep_best(scores, place, size, quota)
            for i in range(taken):
                found.others[pair + i], found.blends[pair + i] = reached[place[i]], blends[place[i]]
            for walk in range(WALKS):
                values, kept = sums[walk], found.sums[walk][pair:]
                for i in range(taken):
                    kept[i] = values[np.uint32(place[i])]
            found.counts[at] += taken
            pair += taken
        for walk in range(WALKS):
            values = sums[walk]
            for slot in range(count):
                values[slot] = 0
        for j in range(calls[0][at], calls[0][at + 1]):
            called[calls[1][j] + 1] = 0
