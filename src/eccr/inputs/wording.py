"""Counts and examples, as messages and the account word them."""

from collections.abc import Iterable
from itertools import islice
from pathlib import PurePath


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def examples(values: Iterable[str], most: int = 3) -> str:
    return ", ".join(repr(value[:60]) for value in islice(dict.fromkeys(values), most))


def account(name: str, read: str, left_out: Iterable[str]) -> list[str]:
    """One line for what a file gave, and one under it for each reason to leave something out."""
    return [f"{PurePath(name).name}: {read}.", *(f"  Left out {reason}." for reason in left_out)]
