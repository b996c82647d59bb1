"""Which language each text is in, judged by the words that the shipped names use. Catalogs mix languages."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit, softmax

from eccr import sparse
from eccr.catalog.names import known_words
from eccr.catalog.words import UNSPACED, WordSet, folded, in_dictionary, listed
from eccr.knowledge import shipped
from eccr.knowledge.shipped import ENGLISH
from eccr.sparse import Matrix

_BEGINNING = 6  # letters of a word that are compared, so that endings and compounds do not hide it
# What one word adds to the log-odds of a foreign title. English counts less: every language names its goods in it.
_FOREIGN_WORD, _ENGLISH_WORD = 3.0, 0.8
_RAREST = 0.002  # no language is ever ruled out
_ROUNDS = 4


def _beginnings_in(code: str) -> pl.LazyFrame:
    linking = " ".join([*shipped.words(f"prepositions.{code}"), *shipped.words(f"conjunctions.{code}")])
    text, word = pl.col("names").append(pl.col("purpose")).append(pl.lit(linking)), pl.col("word")
    spaced = shipped.translated_lines(code).select(word=text.str.split(" ").explode().unique())
    words = spaced.select(word.str.extract_all(rf"[{UNSPACED}]|\p{{L}}{{3,}}").explode().str.head(_BEGINNING).unique())
    return words.select(beginning=folded(word).str.head(_BEGINNING).unique(), language=_foreign().index(code))


@cache
def _vocabulary() -> tuple[WordSet, Matrix]:
    """The beginnings of words in all languages but English, and a weight that the languages of each one share."""
    table = pl.concat(map(_beginnings_in, _foreign())).drop_nulls().collect(engine="in-memory")
    beginnings = WordSet(table["beginning"])
    rows = table.select(beginnings.number(pl.col("beginning"))).to_series().to_numpy()
    uses = np.bincount(rows)
    return beginnings, sparse.matrix(rows, table["language"], uses[rows] ** -0.5, (len(uses), len(_foreign())))


class Evidence(NamedTuple):
    odds: np.ndarray  # texts x foreign languages, the log-odds against English
    strange: np.ndarray  # for each text with words, the share of them that are in no known language


def language_evidence(tokens: pl.DataFrame, size: int) -> Evidence:
    beginnings, weights = _vocabulary()
    word, forms = pl.col("word"), tokens.select("folded", "word").filter(pl.col("folded").is_first_distinct())
    forms = forms.filter(word.str.contains(rf"^([{UNSPACED}]|\p{{L}}{{3,}}$)")).select(
        "folded",
        english=in_dictionary(word) | _english_names().holds(word),
        beginning=beginnings.number(pl.col("folded").str.head(_BEGINNING)).cast(pl.Int32).fill_null(-1),
    )
    words = tokens.select("row", "folded").join(forms, on="folded")
    rows, english, beginning = (words[name].to_numpy() for name in ("row", "english", "beginning"))
    shared = beginning >= 0
    foreign = shared & ~english
    odds = _FOREIGN_WORD * (sparse.matrix(rows[foreign], beginning[foreign], 1, (size, weights.shape[0])) @ weights)
    counts = np.bincount(rows, minlength=size)
    return Evidence(
        odds.toarray() - _ENGLISH_WORD * np.bincount(rows, english * (1 - 0.5 * shared), size)[:, None],
        np.bincount(rows, ~english & ~shared, size)[counts > 0] / counts[counts > 0],
    )


def _foreign() -> list[str]:
    return [code for code in shipped.languages() if code != ENGLISH]


@cache
def _english_names() -> WordSet:
    return WordSet(known_words(ENGLISH) | listed("prepositions.en", "conjunctions.en"))


def _with_prior(odds: np.ndarray, shares: Mapping[str, float]) -> np.ndarray:
    return np.asarray(odds + logit(np.clip([shares.get(code, 0) for code in _foreign()], _RAREST, 1 - _RAREST)))


def language_shares(evidence: Evidence) -> dict[str, float]:
    """The share of a catalog's titles in each language. "unknown" is the share of its words that none of them has."""
    codes, (odds, strange) = _foreign(), evidence
    shares = dict.fromkeys(codes, 0.1)
    for _ in range(_ROUNDS):
        weighed = _with_prior(odds, shares)
        # Languages that share a title's words share the title, until other titles tell them apart.
        found = expit(weighed.max(axis=1)) @ softmax(weighed, axis=1) / (len(odds) + 1)
        shares = dict(zip(codes, found.tolist(), strict=True))
    return shares | {ENGLISH: 1 - sum(shares.values()), "unknown": float(strange.sum() / (len(strange) + 1))}


def languages_of(evidence: Evidence, shares: Mapping[str, float]) -> pl.DataFrame:
    """For each text, its likeliest `language` but English, and the `chance` that it is in that one."""
    odds = _with_prior(evidence.odds, shares)
    return pl.DataFrame({"language": pl.Series(_foreign()).gather(odds.argmax(1)), "chance": expit(odds.max(1))})


def with_english_cues(tokens: pl.DataFrame, languages: pl.DataFrame) -> pl.DataFrame:
    """Every language's "for" as that word. Czech "pro" and Polish "do" mean it only in their own titles."""
    cues = [f"{code} {word}" for code in _foreign() for word in shipped.words(f"fit_cues.{code}")]
    if not (languages["chance"] > 0.5).any():
        return tokens
    spoken = languages.select(pl.when(pl.col("chance") > 0.5).then("language")).to_series().gather(tokens["row"])
    is_cue = (pl.lit(spoken) + " " + pl.col("written")).is_in(cues)
    return tokens.with_columns(word=pl.when(is_cue).then(pl.lit("for")).otherwise("word"))
