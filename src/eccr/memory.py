"""Keeps a large fit's peak down."""

import ctypes
import sys

_WORTH_IT = 1_500_000  # kB at the peak so far. Below that, the time that it takes to get memory again matters more.


def give_back_memory() -> None:
    """The GNU C library keeps what a step has freed, in pieces too small for the next step's arrays."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        import resource  # not on Windows

        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _WORTH_IT:
            libc.malloc_trim(0)
