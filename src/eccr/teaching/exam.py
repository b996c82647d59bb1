"""A few questions with known answers, which a teacher must pass before anything that it says is used."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files

import polars as pl

from eccr.teaching.client import BadReplyError
from eccr.teaching.labelling import TERMS, ask_products
from eccr.teaching.questions import Question
from eccr.teaching.relating import ask_relations, kinds_of

TOPIC = "exam"
_EXAM = tomllib.loads(files(__package__).joinpath("exam.toml").read_text("utf-8"))
_PRODUCTS = pl.DataFrame(_EXAM["products"])
_GROUP = {kind: number for number, group in enumerate(_EXAM["groups"]) for kind in group}
_MOST_MISTAKES = 2  # in each of the two parts; every answer is plain to a person


def _wrong_labels(labels: pl.DataFrame) -> list[str]:
    given = {row["line"]: row for row in labels.iter_rows(named=True)}
    mistakes = []
    for title, kind, restricted, fit in _PRODUCTS.select("title", "kind", "restricted", "fits").iter_rows():
        said = given[title]
        if (said["kind"], said["restricted"]) != (kind, restricted) or (fit and fit not in said["fits"]):
            mistakes.append(f"mislabelled {title!r}")
    return mistakes


def _wrong_links(links: pl.DataFrame) -> list[str]:
    given = links.drop_nulls("other_kind").select("kind", "other_kind").rows()
    absurd = [f"put {other} under {kind}" for kind, other in given if _GROUP[kind] != _GROUP[other]]
    return absurd + [f"missed {other} under {kind}" for kind, other in _EXAM["groups"] if (kind, other) not in given]


def _marked(question: Question, mistakes_in: Callable[[pl.DataFrame], list[str]]) -> Question:
    def table(reply: object) -> pl.DataFrame:
        if len(mistakes := mistakes_in(question.table(reply))) > _MOST_MISTAKES:
            raise BadReplyError(f"has {len(mistakes)} mistakes: it {', '.join(mistakes[:2])} and more")
        return pl.DataFrame()

    return replace(question, topic=TOPIC, table=table)


def exam() -> list[Question]:
    terms: list[tuple[str | None, ...]] = [("kind", kind, None) for kind in sorted(_GROUP)]
    terms += [("dimension", *dimension) for dimension in _EXAM["dimensions"].items()]
    sheet = _PRODUCTS.select(filing=pl.lit(""), line="title")
    kinds = kinds_of(_PRODUCTS.with_columns(pl.col("fits").str.split(";")))
    return [
        _marked(ask_products(pl.DataFrame(terms, TERMS, orient="row"), sheet), _wrong_labels),
        _marked(ask_relations(kinds, "English", False, kinds), _wrong_links),
    ]
