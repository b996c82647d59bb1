"""Tells one release's code and shipped data from another's, also between two version numbers."""

import hashlib
from functools import cache
from pathlib import Path

_MAKING_LISTS = ("behaviour", "catalog", "kernels", "knowledge", "lists", "ranking", "refit")


@cache
def release() -> str:
    root, digest = Path(__file__).parent, hashlib.sha256()
    for file in sorted(file for folder in _MAKING_LISTS for file in (root / folder).rglob("*.*")):
        if file.parent.name != "__pycache__":
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
