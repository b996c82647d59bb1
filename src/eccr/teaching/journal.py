"""Texts by key, in a file that grows as they arrive, so that a killed run loses nothing that it paid for."""

import json
from contextlib import suppress
from pathlib import Path


class Journal:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.texts: dict[str, str] = {}
        for line in file.read_bytes().splitlines() if file.exists() else ():
            with suppress(ValueError):  # a kill can leave half a line
                self.texts.update(json.loads(line))

    def add(self, key: str, text: str) -> None:
        self.texts[key] = text
        with self.file.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps({key: text})}")

    def clear(self) -> None:
        self.texts.clear()
        self.file.unlink(missing_ok=True)
