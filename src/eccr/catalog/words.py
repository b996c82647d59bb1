"""Text as a table of words, and as vectors."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from eccr.knowledge import shipped
from eccr.sparse import Ints, Matrix, matrix, row_numbers, scale_columns, unit_rows

LONGEST_PHRASE = 4
_MOST_WORDS = 5000  # room for a description that lists a thousand models
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]"
YEAR = r"(?:19[5-9]|20[0-3])\d"
# A hyphen parts words, but not a model code ("MX-490", "X-T30") or a span of years.
_HYPHENATED = (
    rf"\b(?:(?:[A-Za-z]{{1,2}}-\d{{2}}|[A-Za-z]{{3}}-\d{{3}}|[A-Za-z]-[A-Za-z]\d){_LETTER}*"
    rf"|{YEAR} ?[-–] ?(?:{YEAR}|\d\d)\b)"
)
# A character of a script without spaces, a word ("men's", "10.1", "at&t", "s21+"), or a mark that parts phrases.
_TOKEN = (
    rf"[{UNSPACED}]|{_HYPHENATED}|\d+(?:\.\d+)+{_LETTER}*|\b\p{{L}}{{1,2}}&\p{{L}}\b|{_LETTER}*\d\+\B"
    rf"|{_LETTER}+(?:['’]{_LETTER}+)*|\s[-–—]|[-–—]\s|[,;:|()\[\]{{}}/+&!]|\.\s"
)
# Plural endings. A stem need not be a word, as long as both numbers give the same one.
_ENDINGS = {
    r"['’]s?": "",
    r"^(\p{L}{2,})ies?$": "${1}y",
    r"^(\p{L}+(?:ch|sh|x|ss|o))es?$": "${1}",
    r"^(\p{L}+[lr])ves$": "${1}f",
    r"knives$": "knife",
    r"^(\p{L}{2,}[\p{L}--[su]])s$": "${1}",
}
_MAY_HAVE_ENDING = r"['’]|(?:s|[hiosx]e)$"
_NO_TOKENS = pl.DataFrame(
    schema={"row": pl.Int32, "written": pl.String, "folded": pl.String, "word": pl.String, "mark": pl.Boolean}
)


def folded(text: pl.Expr) -> pl.Expr:
    """In lower case and without accents, which shops type or leave out as they please."""
    return text.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "").str.to_lowercase()


def _stem(words: pl.Series) -> pl.Series:
    at, stem = words.str.contains(_MAY_HAVE_ENDING).arg_true(), pl.first()
    for ending, replacement in _ENDINGS.items():
        stem = stem.str.replace(ending, replacement)
    return words.clone().scatter(at, words[at].to_frame().select(stem).to_series()) if len(at) else words


def tokenise(texts: pl.Series) -> pl.DataFrame:
    """One row a token: its text's `row`, the token as `written`, `folded` in case and accents, and its stem `word`."""
    if not texts.count():  # as for most fields of a new product, where each step's fixed cost is all that counts
        return _NO_TOKENS
    tokens = (
        pl.DataFrame({"written": texts.cast(pl.String).str.extract_all(_TOKEN).list.head(_MOST_WORDS)})
        .select(pl.int_range(pl.len(), dtype=pl.Int32).alias("row"), "written")
        .explode("written")
        .drop_nulls()
    )
    forms = tokens.select(pl.col("written").unique())
    forms = forms.with_columns(folded=folded(pl.col("written")).str.strip_chars().str.replace(r"(\p{L})-", "$1"))
    forms = forms.with_columns(word=_stem(forms["folded"]), mark=~pl.col("folded").str.contains(r"[\p{L}\p{N}]"))
    return tokens.join(forms, on="written", how="left", maintain_order="left")


def _series(phrases: Iterable[str] | pl.Series) -> pl.Series:
    return phrases if isinstance(phrases, pl.Series) else pl.Series(list(phrases), dtype=pl.String)


def stems(phrases: Iterable[str] | pl.Series) -> pl.Series:
    """Each phrase as its stems, joined by spaces: the form in which phrases are compared."""
    if (texts := _series(phrases)).is_empty():
        return pl.Series("phrase", dtype=pl.String)
    distinct = texts.unique()
    found = joined(tokenise(distinct).filter(~pl.col("mark")), "word", len(distinct)).fill_null("")
    return texts.replace_strict(distinct, found, return_dtype=pl.String).alias("phrase")


def joined(tokens: pl.DataFrame, column: str, size: int) -> pl.Series:
    """Each text's values of a column, joined by spaces, or null for a text with none."""
    texts = tokens.group_by("row").agg(column)
    return tokens[column].clear(size).scatter(texts["row"], texts[column].list.join(" "))


@cache
def _listed_stems() -> dict[str, str]:
    words = list(shipped.all_words())
    return dict(zip(words, stems(words), strict=True))


@cache
def listed(*names: str) -> frozenset[str]:
    """The stems of some of the general word lists."""
    return frozenset(_listed_stems()[word] for name in names for word in shipped.words(name))


class WordSet:
    """Many words, hashed once. `is_in` hashes them at each use, which takes far longer than reading one title."""

    def __init__(self, words: Iterable[str] | pl.Series) -> None:
        self._type = pl.Enum(_series(words).drop_nulls().unique()).to_dtype_expr()

    def holds(self, word: pl.Expr) -> pl.Expr:
        return pl.when(word.is_not_null()).then(self.number(word).is_not_null())

    def number(self, word: pl.Expr) -> pl.Expr:
        """Null for a word that it lacks."""
        return word.cast(self._type, strict=False).to_physical()


@cache
def _dictionary(as_good: float) -> WordSet:
    return WordSet(_stem(shipped.goods().filter(pl.col("share") >= as_good)["word"]))


def in_dictionary(word: pl.Expr, as_good: float = 0) -> pl.Expr:
    """Whether a stem is English, with at least this share of its use meaning a physical good."""
    return _dictionary(as_good).holds(word)


def neighbour(column: str, offset: int) -> pl.Expr:
    """The column's value `offset` tokens later in the same text."""
    return pl.when(pl.col("row").shift(-offset) == pl.col("row")).then(pl.col(column).shift(-offset))


def so_far(flag: pl.Expr, run: str = "row") -> pl.Expr:
    """How many tokens of its text have the flag, up to and with this one. Far quicker than a window for each text."""
    total = flag.cum_sum()
    return total - pl.when(_starts(run)).then(total - flag).forward_fill()


def place_in(run: str = "row") -> pl.Expr:
    """How many tokens of its text stand before this one."""
    at = pl.int_range(pl.len())
    return at - pl.when(_starts(run)).then(at).forward_fill()


def _starts(run: str) -> pl.Expr:
    return pl.col(run).ne_missing(pl.col(run).shift())


def with_word_facts(tokens: pl.DataFrame, **facts: pl.Expr) -> pl.DataFrame:
    """`with_columns` for what follows from the `word` alone, which is worked out once for each distinct one."""
    words = tokens.select(pl.col("word").unique()).with_columns(**facts)
    return tokens.join(words, on="word", how="left", maintain_order="left")


def having(tokens: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
    """The texts in which some `word` passes the test."""
    passing = tokens.select(pl.col("word").unique()).filter(test)["word"]
    return tokens.filter(pl.col("word").is_in(passing.implode()).any().over("row"))


def find_phrases(tokens: pl.DataFrame, phrases: Iterable[str] | pl.Series) -> pl.DataFrame:
    """The tokens that end one of the `phrases` (stems), with its `phrase`, `length` and the whole of it as `written`.

    The longest phrase wins, and a phrase inside a longer one does not count.
    """
    known = _series(phrases)
    parts = known.filter(known != "").str.split(" ")
    tokens = tokens.with_row_index("at")
    ends = tokens.filter(pl.col("word").is_in(parts.list.last().implode()))
    if ends.is_empty():
        return ends.with_columns(phrase="word", length=0)
    found, tried = [], ends.with_columns(phrase="word")
    for length in range(1, LONGEST_PHRASE + 1):
        found.append(tried.filter(pl.col("phrase").is_in(known.implode())).with_columns(length=length))
        parts = parts.filter(parts.list.len() > length)
        if parts.is_empty() or (tried := tried.filter(pl.col("at") >= length)).is_empty():
            break
        before = tokens.select(text="row", stem="word", spelt="written")[tried["at"] - length]
        goes_on = (pl.col("text") == pl.col("row")) & pl.col("stem").is_in(parts.list.get(-length - 1).implode())
        tried = tried.hstack(before).filter(goes_on)
        tried = tried.with_columns(
            phrase=pl.concat_str("stem", "phrase", separator=" "),
            written=pl.concat_str("spelt", "written", separator=" "),
        ).drop(before.columns)
    ends = pl.concat(found).sort("at", maintain_order=True).filter(pl.col("at").is_last_distinct())
    start = pl.col("at").cast(pl.Int64) - pl.col("length") + 1
    return ends.filter((start.cum_min(reverse=True).shift(-1) > start).fill_null(True))


def numbered(values: pl.Series, known: pl.Series | None = None) -> tuple[pl.Series, pl.Series]:
    """Each value's number among the sorted distinct values (-1 for null), and those values. `known` ones go first."""
    distinct = values.unique().drop_nulls().sort()
    if known is not None:
        distinct = pl.concat([known, distinct]).unique(maintain_order=True)
    places = pl.DataFrame({"value": distinct, "number": np.arange(len(distinct), dtype=np.int32)})
    numbers = values.to_frame("value").join(places, on="value", how="left", maintain_order="left")["number"]
    return (numbers.fill_null(-1) if numbers.has_nulls() else numbers).alias(values.name), distinct


def grouped(firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, Ints, Ints]:
    """`numbered` for pairs of numbers: each pair's number, and the two sides of the distinct pairs."""
    pairs, numbers = np.unique(firsts.astype(np.int64) << 32 | seconds, return_inverse=True)
    return numbers, (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def wordings(tokens: pl.DataFrame, size: int) -> pl.Series:
    """Each text's words in alphabetical order, or null for a text with none."""
    if tokens.is_empty():
        return tokens["word"].clear(size)
    numbers, words = numbered(tokens["word"])
    held = matrix(tokens["row"], numbers, 1, (size, len(words)))
    return joined(pl.DataFrame({"row": row_numbers(held), "word": words[held.indices]}), "word", size)


def terms(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each text's distinct words and word pairs, as `row` and `term`."""
    words = tokens.filter(~pl.col("mark"))
    pairs = words.select("row", term=pl.concat_str("word", neighbour("word", 1), separator=" "))
    return pl.concat([words.select("row", term="word"), pairs.drop_nulls()]).unique()


def incidence(table: pl.DataFrame, height: int, least: int = 2) -> tuple[Matrix, pl.Series]:
    """Which `row` has which `term`, for the terms that at least `least` rows have, and those terms."""
    table = table.filter(pl.len().over("term") >= least) if least > 1 else table
    columns, names = numbered(table["term"])
    return matrix(table["row"], columns, 1, (height, len(names))), names


def rarity(held: Matrix) -> np.ndarray:
    """Inverse document frequency of each column."""
    return np.log((held.shape[0] + 1) / (np.bincount(held.indices, minlength=held.shape[1]) + 1)) + 1


def tf_idf(held: Matrix) -> Matrix:
    return unit_rows(scale_columns(held, rarity(held)))
