"""The device models that a text names. A model is a name word with its designator and suffix: `galaxy s4 mini`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import polars as pl

from eccr.catalog.words import YEAR, find_phrases, listed, neighbour, numbered, with_word_facts

# How makers in any trade tell a model from its siblings.
SUFFIXES = frozenset(
    {"pro", "max", "plus", "mini", "ultra", "lite", "xl", "air", "active", "edge", "neo", "se", "fe", "hd", "lte"}
)
FILLERS = frozenset({"the", "all", "new", "use", "with", "your", "any", "most", "both"})
_SCALES = frozenset({"age", "aged", "grade", "level", "stage", "step", "under", "over", "up"})  # "for ages 3+"
_ALSO_OTHER_WORDS = frozenset({"per", "suit", "pro", "do", "till"})  # cues only in titles of their own language
BLANK = "#"  # stands for a quantity or a product's own noun
VAGUE = "*"  # the key of a whole line of models, such as "iPhone"
CODE = r"[a-z]{1,3}\d{3,4}[a-z]?"  # a designator such as "i9300", which needs no name before it
LINE = r"^(\p{L}*)"  # captures the line of models that a key belongs to
_ROMAN = {"iii": "3", "ii": "2", "iv": "4"}
_MARKS = frozenset({"mark", "mk"})
_CLAUSE_ENDS = frozenset(")]-;.|(")


class Mention(NamedTuple):
    key: str
    shown: str
    cued: bool  # named as what the product is for, rather than as what it is
    negated: bool
    following: str = BLANK  # the next word


class Text(NamedTuple):
    words: list[str]
    written: list[str]


class Grammar(NamedTuple):
    cues: frozenset[str]
    joins: frozenset[str]
    negations: frozenset[str]
    units: frozenset[str]
    ordinary: frozenset[str]  # never part of a name
    praise: frozenset[str]


@cache
def grammar() -> Grammar:
    general = listed("colours", "materials", "patterns", "units", "marketing", "audiences")
    general |= listed("fit_cues") - _ALSO_OTHER_WORDS
    small = listed("prepositions.en", "conjunctions.en", "negations") | FILLERS | _SCALES | {"universal"}
    return Grammar(
        cues=frozenset(phrase for phrase in listed("fit_cues") if " " not in phrase) - _ALSO_OTHER_WORDS,
        joins=listed("conjunctions") - {"", "a", "e", "i", "o", "y", "en", "of"} | {"/", ",", "&"},
        negations=listed("negations") - {"no", "non"},
        units=frozenset(unit for unit in listed("units") if len(unit) > 1 and unit != "in"),
        ordinary=frozenset(word for word in general | small if not is_designator(word)),
        praise=listed("praise"),
    )


@cache
def is_designator(word: str) -> bool:
    """A short token with a digit, or a single letter. Longer ones are part numbers."""
    return (len(word) <= 7 and any(map(str.isdigit, word)) and len(years(word)) < 2) or bool(
        re.fullmatch(r"[b-vx-z]", word)
    )


@cache
def years(word: str) -> range:
    """The years of a span such as "2012-2018" or "2012-18", or of one year."""
    if not (span := re.fullmatch(rf"({YEAR})(?:\W+(\d+))?", word)):
        return range(0)
    first, last = span[1], span[2] or ""
    return range(int(first), int(first[: 4 - len(last)] + last) + 1)


@cache
def _glued(word: str) -> str:
    return found[1] if (found := re.match(r"([^\W\d]{3,})\d", word)) else ""


def plain_words(tokens: pl.DataFrame, heads: list[str]) -> pl.DataFrame:
    """The tokens, with numerals in one spelling, and with quantities ("16 GB") and `heads` blanked."""
    units, word = grammar().units, pl.col("word")
    plain = word.str.replace(r"^(\d+)(st|nd|rd|th)$", "$1")
    for roman, number in _ROMAN.items():
        plain = plain.str.replace(rf"^([a-hj-z]?){roman}$", f"${{1}}{number}")
    tokens = with_word_facts(
        tokens.select("row", "word", "written"),
        plain=plain,
        measured=word.str.extract(r"^[\d.]+(\p{L}+)$").is_in(units) | word.str.contains(r"^\d+x$"),
        number=word.str.contains(r"^[\d.]+$"),
        unit=word.is_in(units),
    )
    nouns = find_phrases(tokens, heads).select(pl.int_ranges(pl.col("at") - pl.col("length") + 1, pl.col("at") + 1))
    in_noun = pl.int_range(pl.len()).is_in(nouns.to_series().explode().implode())
    blank = in_noun | pl.col("measured") | (pl.col("number") & neighbour("unit", 1))
    return tokens.select("row", "written", word=pl.when(blank).then(pl.lit(BLANK)).otherwise("plain"))


def texts(words: pl.DataFrame) -> Iterator[tuple[int, Text]]:
    """Each row of `plain_words` with its text."""
    # One string for each distinct word, which takes a fifth of the memory and is compared sooner.
    plain, written = (
        distinct.to_numpy()[numbers.to_numpy()].tolist()
        for numbers, distinct in map(numbered, words.select("word", "written"))
    )
    rows = words["row"].to_numpy()
    starts = np.flatnonzero(np.diff(rows, prepend=-1, append=-1))
    for row, (start, end) in zip(rows[starts[:-1]].tolist(), pairwise(starts.tolist()), strict=True):
        yield row, Text(plain[start:end], written[start:end])


def _years_beside(words: list[str], start: int, end: int, *, designated: bool) -> range:
    """The model years of the name in words[start:end]: "Strada (2012-2018)", or "2016 Velora Strada"."""
    after = years(words[end + (words[end] == "(")])
    before = years(words[start - 1] if start else BLANK)
    return after if len(after) > 1 else before if len(before) > designated else range(0)


@dataclass
class Lexicon:
    """What a catalog has taught about model names. Plain data, so that it is stored as JSON."""

    heads: list[str] = field(default_factory=list)  # the catalog's nouns for products
    parents: dict[str, list[str]] = field(default_factory=dict)  # each name word, and the name words that precede it
    whole: dict[str, bool] = field(default_factory=dict)  # names that need no designator; true if they need no parent
    suffixed: list[str] = field(default_factory=list)  # keys whose suffix is part of the name
    qualified: list[str] = field(default_factory=list)  # a key and the name word that overrules it
    renamed: dict[str, str] = field(default_factory=dict)  # other spellings of a key

    def __post_init__(self) -> None:
        self._suffixed, self._qualified = set(self.suffixed), set(self.qualified)

    def read(self, text: Text, *, learning: bool = False) -> list[Mention]:
        """The models in a text. While `learning`, every possible suffix and every bare name word counts."""
        cues, joins, negations, *_ = grammar()
        words, written = self._unglued(text)
        padded, parents = Text([*words, BLANK * 2, BLANK * 2, BLANK * 2], written), self.parents
        found: list[Mention] = []
        unknown: list[Mention] = []
        at, cued, negated, name = 0, False, False, ""
        while at < len(words):
            word = words[at]
            if word not in parents:
                cued = word in cues or (cued and (word in FILLERS or word in joins or bool(years(word))))
                negated = word in negations or (negated and word not in _CLAUSE_ENDS)
                # In "for iPhone 4, not 4S" the name word is understood.
                if negated and name and is_designator(word):
                    found.append(Mention(f"{name} {word}", f"{name} {written[at]}", True, True))
                at += 1
                continue
            start, at = at, at + 1
            while at < len(words) and words[at - 1] in self.parents.get(words[at], ()):
                at += 1
            name, named, title = words[at - 1], at, " ".join(written[start:at])
            stands_alone = learning or (name in self.whole and (self.whole[name] or named - start > 1))
            for key, first, at in self._designated(name, padded, named, learning):
                shown = " ".join([title, *written[first:at]])
                following = words[at] if at < len(words) else BLANK
                if f"{key} {following}" in self._qualified:
                    continue
                if found and first > named and key.startswith(f"{found[-1].key} ") and words[first - 1] not in joins:
                    found.pop()  # "S III S3 Mini" names one model twice
                if span := _years_beside(padded.words, start, at, designated=key != name):
                    found += (Mention(f"{key} {year}", f"{shown} {year}", cued, negated) for year in span)
                elif key != name and not learning and re.fullmatch(CODE, key.split()[1]):
                    if first == named and stands_alone:
                        found.append(Mention(name, title, cued, negated, BLANK))
                    found.append(Mention(key.partition(" ")[2], shown, cued, negated, BLANK))
                elif key != name or stands_alone:
                    found.append(Mention(self.renamed.get(key, key), shown, cued, negated, following))
                elif (cued or start == 0) and self.can_name(following):
                    unknown.append(Mention(words[at], f"{title} {written[at]}", cued, negated))
                elif cued and self.parents[name] and not negated:
                    unknown.append(Mention(VAGUE, name, cued, negated))
        if not unknown:
            return found
        # A name that was never learnt ("Samsung Intercept") counts only where the text names no other.
        names = " ".join(f"{mention.key} {mention.shown.lower()}" for mention in found).split()
        lines = [
            m for m in unknown if m.key == VAGUE and not any(m.shown in (n, *self.parents.get(n, ())) for n in names)
        ]
        return found + lines if found else [mention for mention in unknown if mention.key != VAGUE][:1]

    def can_name(self, word: str) -> bool:
        return len(word) > 1 and word.isalpha() and word not in grammar().ordinary and word not in self.parents

    def _designated(self, name: str, text: Text, at: int, learning: bool) -> Iterator[tuple[str, int, int]]:
        """Each key after a name word, with where its tail starts and ends: a list such as "4/4S/5" gives three."""
        words = text.words
        at += words[at] == "(" and bool(re.fullmatch(r"[a-z]\d", words[at + 1]))  # "One (M8)"
        first = True
        while True:
            start, key, word = at, name, words[at]
            spaced = word.isalpha() and len(word) == 1 and words[at + 1].isdigit() and len(words[at + 1]) == 1  # "S 3"
            lettered = name in self.whole and len(word) == 2 and self.can_name(word) and word not in SUFFIXES
            if (is_designator(word) and (first or spaced or not word.isalpha())) or (first and lettered):
                key, at = f"{name} {word}{words[at + 1] * spaced}", at + 1 + spaced
                at += words[at].isdigit() and key.split()[1].lstrip(ascii_letters) == words[at]  # "S3 III"
                mark = words[at] in _MARKS
                if words[at + mark].isdigit() and (mark or text.written[at].lower() in _ROMAN):  # "Z6 II", "5D Mark 4"
                    key, at = f"{key} {words[at + mark]}", at + mark + 1
            elif not first:
                return
            while f"{key} {words[at]}" in self._suffixed or self._is_suffix(words, at, key != name, learning):
                key, at = f"{key} {words[at]}", at + 1
            yield key, start, at
            if key == name:
                return
            first, at = False, at + (words[at] in grammar().joins)

    @staticmethod
    def _is_suffix(words: list[str], at: int, designated: bool, learning: bool) -> bool:
        """Before another word, "ultra" may start "ultra slim case": that is left to what the other titles teach."""
        possible = words[at] in SUFFIXES or (designated and "." in words[at][1:])
        if not possible or f"{words[at]} {words[at + 1]}" in grammar().praise:
            return False
        return learning or (words[at + 1] != BLANK and not words[at + 1].isalpha())

    def _unglued(self, text: Text) -> Text:
        """Splits a name from its designator, as in "iPhone4S"."""
        if self.parents.keys().isdisjoint(map(_glued, text.words)):
            return text
        words: list[str] = []
        written: list[str] = []
        for word, spelt in zip(text.words, text.written, strict=True):
            cut = (name := _glued(word)) in self.parents and len(name)
            words += (word[:cut], word[cut:]) if cut else (word,)
            written += (spelt[:cut], spelt[cut:]) if cut else (spelt,)
        return Text(words, written)
