"""Whether a generated sentence may stand as a reason: it is whole, and the evidence supports all that it says."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from eccr.lists.wording import OFTEN

_RULES = tomllib.loads(files(__package__).joinpath("claims.toml").read_text("utf-8"))
_NEUTRAL, _DANGLING = (frozenset(_RULES[name].split()) for name in ("neutral", "dangling"))
_CLAIMS = {re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"): set(needs) for pattern, needs in _RULES["claims"].items()}
_WRONG_ROLES = [re.compile(pattern) for pattern in _RULES["roles"]["patterns"]]
_FEWEST_WORDS, _MOST_WORDS, _MOST_DESCRIBING = 3, 25, 4
_ATTRIBUTES = ("brand", "range", "colour", "pattern", "material")
_NEGATIONS = {"no", "non", "not", "without"}


def _plain(text: str) -> str:
    """Lower-case words with single spaces. Only the punctuation between words goes: "S21+" and "10.1" stay whole."""
    return " ".join(re.sub(r"[,.:;!](?=\s|$)|[()]", " ", text.lower()).split())


def _mentions(noun: str | None, title: str) -> list[str]:
    """A product's noun, its last word, and the noun with the words that lead up to it in its title."""
    before, found, _ = f" {_plain(title)} ".partition(f" {_plain(noun or '')} ")
    words = before.split() if found and not _NEGATIONS & set(before.split()) else []
    described = (" ".join([*words[-count:], noun]) for count in range(1, _MOST_DESCRIBING + 1) if noun)
    return [noun, *noun.split()[-1:], *described] if noun else []


def _marked(text: str, row: Mapping[str, Any]) -> str:
    roles = {
        "<anchor>": [*_mentions(row["anchor_noun"], row["anchor_title"]), row["anchor_kind"]],
        "<other>": [*_mentions(row["other_noun"], row["other_title"]), row["other_kind"]],
        "<match>": [row["match_value"]],
        "<fit>": [row["fit_value"]],
    }
    marks = {_plain(name): mark for mark, names in roles.items() for name in names if name and _plain(name)}
    names = "|".join(map(re.escape, sorted(marks, key=len, reverse=True))) or "(?!)"
    return re.sub(rf"(?<!\S)(?:{names})(?!\S)", lambda found: marks[found[0]], _plain(text))


def _facts(row: Mapping[str, Any]) -> set[str]:
    held = {
        "fit": row["fit_on"] is not None,
        "merchant": row["fit_on"] == "merchant",
        "match": row["match_on"] is not None,
        row["match_on"]: row["match_on"] in _ATTRIBUTES,
        "bought": row["orders"] is not None,
        "often": (row["orders"] or 0) >= OFTEN,
        "kinds": row["kinds_source"] is not None,
    }
    return {fact for fact, holds in held.items() if holds}


def _is_whole(sentence: str) -> bool:
    words = _plain(sentence).split()
    if not _FEWEST_WORDS <= len(words) <= _MOST_WORDS or sentence[0].islower() or sentence[-1] not in ".!":
        return False
    triples = list(zip(words, words[1:], words[2:], strict=False))
    return words[-1] not in _DANGLING and len(set(triples)) == len(triples) and not set("<>") & set(sentence)


def objection(sentence: str, row: Mapping[str, Any]) -> str | None:
    """Why the sentence cannot stand for a row of `LISTS` that also has both nouns and titles. None if it can."""
    if sentence == row["reason"]:
        return None
    if not _is_whole(sentence):
        return "it is no whole sentence"
    said, known, facts = _marked(sentence, row), _marked(row["reason"] or "", row), _facts(row)
    if said == known:
        return None
    if any(role.search(said) and not role.search(known) for role in _WRONG_ROLES):
        return "it gives a name the wrong role"
    unclaimed, claimed = said, False
    for claim, needs in _CLAIMS.items():
        for found in claim.finditer(said):
            if not needs & facts:
                return f"nothing supports {found[0]!r}"
            unclaimed, claimed = unclaimed[: found.start()] + " " * len(found[0]) + unclaimed[found.end() :], True
    marks = {"<anchor>", "<other>", "<match>", "<fit>"}
    if strange := set(unclaimed.split()) - _NEUTRAL - marks - set(known.split()):
        return f"nothing supports {min(strange)!r}"
    return None if claimed else "it gives no reason"
