"""The sentences of reasons, in gettext's PO format. Each English sentence is the id of its translations."""

import re
from functools import cache
from pathlib import Path

import polars as pl
import polib

from eccr.errors import InputError
from eccr.knowledge.shipped import DATA, ENGLISH
from eccr.knowledge.tables import TEMPLATES

PLACE = re.compile(r"\{(\w+)\}")
_LONGEST = 200  # characters


def _entries(path: Path) -> dict[str, str]:
    return {entry.msgid: entry.msgstr for entry in polib.pofile(path.read_text("utf-8-sig")).translated_entries()}


@cache
def shipped_templates(language: str | None) -> dict[str, str]:
    """Empty for a language that eccr cannot write."""
    path = DATA / "reasons" / f"{language}.po"
    return _entries(path) if path.exists() else {}


def read_templates(path: Path) -> pl.DataFrame:
    """Rows of `TEMPLATES`, for the sentences that are not as some shipped language has them."""
    try:
        entries = _entries(path)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: is no PO file in UTF-8 ({error}).") from None
    for name, text in entries.items():
        if name not in shipped_templates(ENGLISH):
            raise InputError(f"{path}: there is no sentence {name[:60]!r}. `eccr knowledge` writes them all.")
        if len(text) > _LONGEST or not set(PLACE.findall(text)) <= set(PLACE.findall(name)):
            raise InputError(
                f"{path}: {text[:60]!r} is over {_LONGEST} characters, or has a place that its msgid lacks."
            )
    usual = {entry for file in (DATA / "reasons").glob("*.po") for entry in shipped_templates(file.stem).items()}
    return pl.DataFrame(
        [(*entry, "merchant") for entry in entries.items() if entry not in usual], TEMPLATES, orient="row"
    )


def po_text(language: str | None, templates: dict[str, str]) -> str:
    catalog = polib.pofile((DATA / "reasons" / f"{ENGLISH}.po").read_text("utf-8"))
    catalog.metadata["Language"] = language or ""
    for entry in catalog:
        entry.msgstr = templates.get(entry.msgid, "")
    return str(catalog)
