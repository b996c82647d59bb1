"""General knowledge of retail that ships with the package. `data/README.md` describes each table."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

DATA = Path(__file__).parent / "data"
ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    head: Literal["first", "last"]  # where a phrase has its noun: "phone case", but "funda de móvil"
    stemmer: str | None = None  # Snowball's name for it
    plural: str = ""  # an ending to cut first, where the stemmer would take a plural noun for a verb
    adjectives: str = ""  # a pattern for their endings, where they may stand before a noun that comes first
    compounds: bool = False
    spaced: bool = True


@dataclass(frozen=True)
class Dimension:
    """A size or specification on which products must agree."""

    patterns: list[str]  # each captures a value, or both ends of a range, in lower-case text
    unit: str = ""
    same: dict[str, str] = field(default_factory=dict)  # other spellings of a value
    written: list[str] = field(default_factory=list)  # values in their usual casing, for reasons
    columns: list[str] = field(default_factory=list)
    supplied_by: str = ""  # if given, it binds only pairs in which one product's kind matches this pattern


def _parts(column: str) -> pl.Expr:
    return pl.col(column).fill_null("").str.extract_all(r"[^;\s](?:[^;]*[^;\s])?")


def _lines(source: Path | bytes, *columns: str) -> pl.LazyFrame:
    schema = dict.fromkeys(columns, pl.String)
    table = pl.scan_csv(source, separator="|", has_header=False, quote_char=None, schema=schema, glob=False)
    return table.select(pl.all().str.strip_chars().replace("", None))


@cache
def kinds() -> pl.DataFrame:
    """Each `kind` with its `number`, `trade`, other English `names`, what it `goes_with`, `purpose` and `marks`."""
    paths = sorted((DATA / "kinds").glob("*.txt"))
    text = b"".join(
        b"%b|%b\n" % (trade, line)
        for trade, lines in ((path.stem.encode(), path.read_bytes()) for path in paths)
        for line in lines.splitlines()
    )
    table = _lines(text, "trade", "kind", "names", "goes_with", "purpose", "marks")
    lists = map(_parts, ("names", "goes_with", "marks"))
    return table.with_columns(*lists, number=pl.int_range(pl.len(), dtype=pl.Int32)).collect().rechunk()


@cache
def relations() -> pl.DataFrame:
    """`kind`, `other_kind`, `same_set` and whether the relation is `sure`, best first."""
    table = kinds().select("kind", other_kind="goes_with").explode("other_kind").drop_nulls()
    other = pl.col("other_kind")
    return table.with_columns(
        other.str.strip_chars_end("*?"), same_set=other.str.ends_with("*"), sure=~other.str.contains("?", literal=True)
    )


@cache
def _marks() -> dict[str, list[int]]:
    """The numbers of the kinds that have each mark."""
    marks = kinds().select("marks", "number").explode("marks").drop_nulls()
    return dict(marks.group_by("marks").agg("number").iter_rows())


@cache
def _kind_type() -> pl.DataTypeExpr:
    return pl.Enum(kinds()["kind"]).to_dtype_expr()


def numbers(names: pl.Series) -> NDArray[np.int32]:
    """Each of these kinds' `number`. Any other name gets the one after the last."""
    found = pl.lit(names).cast(pl.String).cast(_kind_type(), strict=False).to_physical().cast(pl.Int32)
    return pl.select(found.fill_null(len(kinds()))).to_series().to_numpy()


@cache
def has_mark(mark: str) -> NDArray[np.bool_]:
    """By the kinds' `numbers`."""
    return np.bincount(np.array(_marks().get(mark, []), int), minlength=len(kinds()) + 1) > 0


@cache
def _mark_values(mark: str) -> pl.Series:
    parts = ((name.partition("="), holders) for name, holders in _marks().items())
    values = {kind: value for (name, _, value), holders in parts if name == mark and value for kind in holders}
    return pl.Series(map(values.get, range(len(kinds()) + 1)), dtype=pl.String)


def mark_values(names: pl.Series, mark: str) -> pl.Series:
    """What each of these kinds' mark says, as "dog" for `animal=dog`."""
    return _mark_values(mark)[numbers(names)].alias(names.name)


@cache
def languages() -> dict[str, Language]:
    return {code: Language(**entry) for code, entry in _toml("languages").items()}


@cache
def translation(language: str) -> pl.DataFrame:
    """Each `kind`'s `names`, the usual one first, and its `purpose` where the language has one."""
    if language == ENGLISH:
        return kinds().select("kind", names=pl.concat_list("kind", "names"), purpose="purpose")
    return translated_lines(language).with_columns(_parts("names")).collect().rechunk()


def translated_lines(language: str) -> pl.LazyFrame:
    """`translation` with its names left in one text, which is quicker to read."""
    return _lines(DATA / "languages" / f"{language}.txt", "kind", "names", "purpose")


@cache
def dimensions() -> dict[str, Dimension]:
    return {name: Dimension(**entry) for name, entry in _toml("dimensions").items()}


@cache
def goods() -> pl.DataFrame:
    """Each English `word` in its dictionary form, and the `share` (0 to 1) of its use that means a physical good."""
    table = pl.read_csv(DATA / "goods.tsv.gz", separator="\t", schema={"word": pl.String, "share": pl.Float32})
    # A dictionary has "vintage" as a wine and "pack" as a bundle. Titles mean neither.
    return table.with_columns(share=pl.when(pl.col("word").is_in(words("marketing"))).then(0).otherwise("share"))


@cache
def words(name: str) -> frozenset[str]:
    """One list of `words.toml`, such as "colours", with all its parts. "fit_cues.en" is one, and may be empty."""
    entry = _toml("words")
    for key in name.split("."):
        entry = entry.get(key, "")
    text = entry if isinstance(entry, str) else ";".join(entry.values())
    return frozenset(filter(None, map(str.strip, text.split(";"))))


def all_words() -> frozenset[str]:
    return frozenset().union(*map(words, _toml("words")))


def meanings(name: str) -> dict[str, str]:
    """For each word of a list such as "animals", the part that it stands in."""
    return {word: part for part in _toml("words")[name] for word in sorted(words(f"{name}.{part}"))}


@cache
def _toml(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))
