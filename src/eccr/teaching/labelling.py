"""The rounds about products: the shop's terms, each product's labels, and one spelling for each name."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import polars as pl

from eccr.knowledge.tables import NOT_A_PRODUCT, RESTRICTIONS
from eccr.teaching.client import BadReplyError
from eccr.teaching.questions import Question, Shape, dimension_of, fit_of, instruction, name_of, numbers_in, one_each
from eccr.teaching.sheet import cut, numbered_lines

# `sort` is language, kind, dimension, fit or set. A kind's note is its `why`, and a dimension's says what it means.
TERMS = pl.Schema({"sort": pl.String(), "name": pl.String(), "note": pl.String()})
LABELS = pl.Schema({"kind": pl.String(), "fits": pl.List(pl.String()), "set": pl.String(), "restricted": pl.String()})
MERGES = pl.Schema({"sort": pl.String(), "name": pl.String(), "into": pl.String()})
UNKNOWN = "unknown"
_AUDIENCES = {f"audience:{group}" for group in ("men", "women", "kids", "boys", "girls", "baby")}
_NOTE_BYTES = 200


class _Dimension(Shape):
    name: str
    note: str = ""


class _Survey(Shape):
    language: str
    kinds: list[str]
    dimensions: Sequence[_Dimension] = ()


class _Group(Shape):
    name: str
    numbers: str


class _Restricted(Shape):
    name: Literal[RESTRICTIONS]  # type: ignore[valid-type]
    numbers: str


class _Labels(Shape):
    kinds: list[_Group]
    fits: Sequence[_Group] = ()
    sets: Sequence[_Group] = ()
    restricted: Sequence[_Restricted] = ()


class _Merge(Shape):
    name: str
    into: str


class _Merges(Shape):
    kinds: list[_Merge]
    fits: Sequence[_Merge] = ()
    sets: Sequence[_Merge] = ()


def names(terms: pl.DataFrame, sort: str) -> list[str]:
    return terms.filter(sort=sort)["name"].unique(maintain_order=True).to_list()


def terms_in(labels: pl.DataFrame) -> pl.DataFrame:
    """The kinds, fits and sets that some product has."""
    used = {"kind": labels["kind"], "fit": labels["fits"].explode(), "set": labels["set"]}
    rows = [(sort, name, None) for sort, found in used.items() for name in found.drop_nulls().unique().sort()]
    return pl.DataFrame(rows, TERMS, orient="row").filter(pl.col("name") != NOT_A_PRODUCT)


def ask_kinds(sample: pl.DataFrame) -> Question:
    """Gives TERMS, for the batches of the next round to share."""

    def table(reply: _Survey) -> pl.DataFrame:
        kinds = sorted(set(map(name_of, reply.kinds)) - {"", UNKNOWN, NOT_A_PRODUCT})
        if not kinds or not name_of(reply.language):
            raise BadReplyError("must name a language and at least one kind")
        rows: list[tuple[str, str, str | None]] = [("language", name_of(reply.language).title(), None)]
        rows += [("kind", kind, None) for kind in kinds]
        for dimension in reply.dimensions:
            rows.append(("dimension", dimension_of(dimension.name), cut(" ".join(dimension.note.split()), _NOTE_BYTES)))
        return pl.DataFrame(rows, TERMS, orient="row")

    return Question("kinds", instruction("kinds"), numbered_lines(sample), _Survey, table)


def ask_products(terms: pl.DataFrame, rows: pl.DataFrame) -> Question:
    """Gives the rows that got a kind, with LABELS. A kind that the teacher cannot tell is null."""
    size = len(rows)

    def by_row(groups: list[tuple[str, str]]) -> list[list[str]]:
        found = defaultdict(set)
        for name, numbers in groups:
            for row in numbers_in(numbers, size):
                found[row].add(name)
        return [sorted(found[row] - {""}) for row in range(size)]

    def table(reply: _Labels) -> pl.DataFrame:
        fits = [(fit_of(group.name), group.numbers) for group in reply.fits]
        if not all(fit for fit, _ in fits):
            raise BadReplyError("has a fit whose name is not dimension:value")
        sets = by_row([(name_of(group.name), group.numbers) for group in reply.sets])
        restricted = by_row([(group.name, group.numbers) for group in reply.restricted])
        labels = {
            "kind": one_each(((name_of(group.name), group.numbers) for group in reply.kinds), size),
            # An audience of "unisex" would conflict with every other.
            "fits": by_row([fit for fit in fits if fit[0] in _AUDIENCES or not fit[0].startswith("audience:")]),
            "set": [min(found, default=None) for found in sets],
            "restricted": [max(found, key=RESTRICTIONS.index, default=None) for found in restricted],
        }
        labelled = rows.hstack(pl.DataFrame(labels, LABELS)).drop_nulls("kind")
        return labelled.with_columns(pl.col("kind").replace(UNKNOWN, None))

    dimensions = [f"{name} ({note})" for _, name, note in terms.filter(sort="dimension").iter_rows()]
    known = {"kinds": names(terms, "kind"), "dimensions": dimensions}
    heading = "".join(f"The shop's {title}: {'; '.join(found) or 'none yet'}\n" for title, found in known.items())
    return Question("products", instruction("products"), f"{heading}\n{numbered_lines(rows)}", _Labels, table)


def ask_spellings(terms: pl.DataFrame) -> Question:
    """Gives MERGES. One that names something unlisted is left out, as it can only do harm."""
    listed = {sort: names(terms, sort) for sort in ("kind", "fit", "set")}

    def table(reply: _Merges) -> pl.DataFrame:
        parts = ("kind", name_of, reply.kinds), ("fit", fit_of, reply.fits), ("set", name_of, reply.sets)
        rows = [(sort, spell(merge.name), spell(merge.into)) for sort, spell, merges in parts for merge in merges]
        return pl.DataFrame([row for row in rows if set(row[1:]) <= set(listed[row[0]])], MERGES, orient="row")

    text = "\n\n".join(f"{sort}s: {'; '.join(found)}" for sort, found in listed.items())
    return Question("spellings", instruction("spellings"), text, _Merges, table)


def renaming(merges: pl.DataFrame, sort: str) -> dict[str, str]:
    """Each merged name's last name. Chains are followed, and a circle ends where it would close."""
    final: dict[str, str] = {}
    for _, name, into in merges.filter(sort=sort).iter_rows():
        target = final.get(into, into)
        if name not in final and name != target:
            final = {old: target if new == name else new for old, new in final.items()} | {name: target}
    return final


def respelled(labels: pl.DataFrame, merges: pl.DataFrame) -> pl.DataFrame:
    return labels.with_columns(
        pl.col("kind").replace(renaming(merges, "kind")),
        pl.col("set").replace(renaming(merges, "set")),
        pl.col("fits").list.eval(pl.element().replace(renaming(merges, "fit"))).list.unique().list.sort(),
    )
