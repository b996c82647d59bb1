"""Work on every core."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

Result = TypeVar("Result")
Item = TypeVar("Item")


def slices(count: int, size: int) -> list[slice]:
    """Consecutive slices of range(count). There is always at least one."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def in_blocks(
    work: Callable[[slice], Result], count: int, size: int, advance: Callable[[float], None] | None = None
) -> Iterator[Result]:
    """`work` on each of the `slices`, in order."""
    parts, pool = slices(count, size), ThreadPoolExecutor(THREADS)
    try:
        for part, result in zip(parts, (pool.map if parts[1:] else map)(work, parts), strict=True):
            if advance:
                advance(part.stop - part.start)
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def together(first: Callable[[], Result], second: Callable[[], Item]) -> tuple[Result, Item]:
    """Two steps that need nothing of each other. The `first` runs in this thread."""
    with ThreadPoolExecutor(1) as pool:
        beside = pool.submit(second)
        return first(), beside.result()
