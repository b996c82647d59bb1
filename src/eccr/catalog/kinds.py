"""What each product is, at the level where two of them replace each other. Later sources win."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.names import is_english_name
from eccr.catalog.recognition import likeliest
from eccr.catalog.student import Student, student_terms
from eccr.catalog.terms import TermIndex
from eccr.catalog.words import neighbour, numbered
from eccr.knowledge import shipped
from eccr.knowledge.tables import RESTRICTIONS
from eccr.sparse import Flags, Ints, Matrix

_NAMED = 0.35  # below this sureness, a reading is no kind
_EXAMPLE = 0.75  # from this, it teaches the student
_BY_LIKENESS = 0.8  # the most that likeness to other readings can give
_SUPPLIED = 0.97
_LABEL = 0.3  # the shop's own label holds products that may or may not replace each other
_CAUTION = 0.3  # a product is restricted from this chance on: showing one costs more than hiding one
_FEW_EXAMPLES = 30  # fewer supplied kinds than this are corrections, and hardly speak for other products
_TEACHING_SOURCES = ("teacher", "merchant")


@dataclass(frozen=True)
class Kinds:
    # kind_name, sureness, source; shipped_kind, whatever was supplied; and restricted
    table: pl.DataFrame

    @property
    def kind_name(self) -> pl.Series:
        return self.table["kind_name"]

    @cached_property
    def kind(self) -> Ints:
        """Numbers in the order of `names`, and -1 where unknown."""
        return sparse.ints(self._numbered[0])

    @property
    def names(self) -> pl.Series:
        return self._numbered[1]

    @cached_property
    def _numbered(self) -> tuple[pl.Series, pl.Series]:
        return numbered(self.kind_name)

    @cached_property
    def general(self) -> pl.Series:
        """The shipped kind whose marks and purpose hold for each product."""
        known = pl.col("kind_name").is_in(shipped.kinds()["kind"].implode())
        # Our reading holds for a supplied kind where most of that kind's products are read alike.
        agreed = pl.len().over("kind_name", "shipped_kind") >= pl.len().over("kind_name") / 2
        return self.table.select(pl.when(known).then("kind_name").when(agreed).then("shipped_kind")).to_series()

    @cached_property
    def consumable(self) -> Flags:
        """The products that are eaten or used on the body, or of an unknown kind among mostly such."""
        kinds = shipped.kinds()
        of_kind = kinds["trade"].is_in(shipped.words("consumable_trades"))
        found = self.general.replace_strict(kinds["kind"], of_kind, default=None, return_dtype=pl.Boolean)
        return found.fill_null(2 * found.sum() > found.count()).to_numpy()

    @cached_property
    def _general_numbers(self) -> Ints:
        return shipped.numbers(self.general)

    def marked(self, mark: str) -> Flags:
        return shipped.has_mark(mark)[self._general_numbers]


def _opinion(names: pl.Series, numbers: Ints, sureness: np.ndarray) -> pl.DataFrame:
    named = pl.Series(np.where(sureness >= _NAMED, numbers, -1)).replace(-1, None)
    return pl.DataFrame({"kind": names.gather(named), "sureness": sureness})


@dataclass(frozen=True)
class Reading:
    """What the shipped names say of some products, and what the student may see of them."""

    belief: Matrix
    tokens: pl.DataFrame
    labels: pl.DataFrame

    @classmethod
    def known(cls, kinds: pl.Series, sureness: pl.Series, tokens: pl.DataFrame, labels: pl.DataFrame) -> Self:
        numbers = kinds.replace_strict(shipped.kinds()["kind"], shipped.kinds()["number"], default=None)
        rows, shape = numbers.is_not_null().arg_true(), (len(kinds), len(shipped.kinds()))
        return cls(sparse.matrix(rows, numbers[rows], sureness[rows], shape), tokens, labels)

    @cached_property
    def best(self) -> pl.DataFrame:
        return _opinion(shipped.kinds()["kind"], *likeliest(self.belief))

    @cached_property
    def unsure(self) -> Flags:
        """The products that no name settles."""
        return np.asarray(self.best["sureness"].to_numpy() < _BY_LIKENESS / 2)

    @cached_property
    def unsure_words(self) -> TermIndex:
        """A name before another only describes it: "head tube badge"."""
        tokens, labels = (rows.filter(self.unsure[rows["row"]]) for rows in (self.tokens, self.labels))
        describes = (is_english_name(pl.col("word")) & is_english_name(neighbour("word", 1))).fill_null(False)
        return student_terms(tokens.filter(~describes), labels, len(self.best))

    @cached_property
    def words_and_kinds(self) -> TermIndex:
        return student_terms(self.tokens, self.labels, len(self.best), self.best["kind"])


@dataclass(frozen=True)
class Students:
    of_readings: Student  # for titles that name no kind
    of_supplied: Student | None  # for products that a teacher or the merchant left out
    broad_labels: frozenset[str]  # that most of the shop has, and so are no kind

    @classmethod
    def taught(cls, reading: Reading, words: TermIndex, supplied: pl.DataFrame) -> Self:
        """`words` are the products' `student_terms` without their readings."""
        sure = reading.best.select(pl.when(pl.col("sureness") >= _EXAMPLE).then("kind")).to_series()
        given = supplied.select(pl.when(pl.col("source").is_in(_TEACHING_SOURCES)).then("kind")).to_series()
        return cls(
            Student.taught(words, sure, shipped.kinds()["kind"]),
            Student.taught(reading.words_and_kinds, given, numbered(given)[1]) if given.count() else None,
            frozenset(reading.labels.filter(pl.len().over("label") > max(len(sure) / 2, 1))["label"]),
        )


def leaf_labels(labels: pl.DataFrame, size: int) -> pl.Series:
    """Each product's type, or else its last category."""
    leaves = labels.filter(pl.col("field").is_in(["type", "category"])).unique("row", keep="first")
    return pl.repeat(None, size, dtype=pl.String, eager=True).scatter(leaves["row"], leaves["text"].str.to_lowercase())


def _restrictions(belief: Matrix) -> pl.Expr:
    chances = {name: belief @ shipped.has_mark(f"restricted={name}")[:-1] for name in reversed(RESTRICTIONS)}
    return pl.coalesce(pl.when(pl.Series(chance >= _CAUTION)).then(pl.lit(name)) for name, chance in chances.items())


def settle_kinds(reading: Reading, students: Students, supplied: pl.DataFrame) -> Kinds:
    """`supplied` has a row for each product, as `Knowledge.by_product` gives it."""
    size, read = len(supplied), reading.best

    def overruled(
        table: pl.DataFrame, opinion: pl.DataFrame, source: str | pl.Series, where: pl.Series
    ) -> pl.DataFrame:
        if not where.any():
            return table
        other = opinion.select("kind", pl.col("sureness").cast(pl.Float32), source=pl.lit(source))
        return table.select(pl.when(where).then(other[name]).otherwise(name).alias(name) for name in table.columns)

    filed = leaf_labels(reading.labels.filter(~pl.col("label").is_in(students.broad_labels)), size)
    table = pl.DataFrame({"kind": filed}).with_columns(sureness=pl.lit(_LABEL, pl.Float32), source=pl.lit("shipped"))
    table = overruled(table, read, "shipped", read["kind"].is_not_null())
    if reading.unsure.any():
        votes = _BY_LIKENESS * students.of_readings.votes(reading.unsure_words)
        alike = _opinion(students.of_readings.names, *likeliest(votes))
        table = overruled(table, alike, "student", alike["sureness"] > table["sureness"].clip(_NAMED))
    if students.of_supplied:
        rival = read["sureness"].to_numpy() / (1 + (students.of_supplied.kinds >= 0).sum() / _FEW_EXAMPLES) ** 3
        votes = _SUPPLIED * students.of_supplied.votes(reading.words_and_kinds, rival)
        best = sparse.best_columns(votes)
        taught = _opinion(
            students.of_supplied.names, best, sparse.values_at(votes, np.arange(size, dtype=np.int32), best)
        )
        table = overruled(table, taught, "student", taught["kind"].is_not_null())
    given = supplied.with_columns(pl.col("sureness").fill_null(_SUPPLIED))
    table = overruled(table, given, given["source"], given["kind"].is_not_null())

    # The merchant's word on a kind also lifts a restriction that our own reading brought.
    doubted = pl.when(~pl.col("source").is_in(["merchant", "config"])).then(_restrictions(reading.belief))
    restricted = pl.coalesce(supplied["restricted"], shipped.mark_values(table["kind"], "restricted"), doubted)
    return Kinds(
        table.select(
            pl.col("sureness") * pl.col("kind").is_not_null(),
            "source",
            kind_name="kind",
            shipped_kind=read["kind"],
            restricted=restricted.replace("none", None),
        )
    )
