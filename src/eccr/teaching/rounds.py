"""A lesson's rounds in order, from its sheet to the tables of knowledge."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from eccr.knowledge.tables import PAIRS, PRODUCTS, RELATIONS, Knowledge
from eccr.teaching.desk import Desk
from eccr.teaching.labelling import MERGES, ask_kinds, ask_products, ask_spellings, names, renaming, respelled, terms_in
from eccr.teaching.lesson import KINDS_A_CALL, PAIRS_A_CALL, PRODUCTS_A_CALL, RECORDS, SOURCE, Lesson
from eccr.teaching.relating import ask_pairs, ask_relations, doubtful, kinds_of
from eccr.teaching.sheet import in_reading_order

_SURENESS = 0.95  # a second reading by a strong model finds about one kind in twenty wrong
_NAMES_A_CALL = 3000
_LEAST_UNDERSTOOD = 0.5  # the share of products that must get a kind, or the lists would be emptier than before


@dataclass(frozen=True)
class Taught:
    knowledge: Knowledge
    records: dict[str, pl.DataFrame]


def replay(lesson: Lesson, desk: Desk) -> Taught | None:
    """Go as far as the replies reach. Without a result, the desk's `open` questions are the next round."""
    desk.start()
    desk.examine()
    sample = lesson.sample()
    terms = pl.concat([lesson.terms, *desk.answers(ask_kinds, sample, max(len(sample), 1))])
    if desk.open:
        return None

    batches = desk.answers(partial(ask_products, terms), in_reading_order(lesson.sheet), PRODUCTS_A_CALL)
    if desk.open:
        return None
    read = lesson.sheet.join(pl.concat(batches), ["filing", "line"]).select(lesson.labels.columns)
    labels = pl.concat([lesson.labels, read]).sort("item_id")
    if labels["kind"].count() < _LEAST_UNDERSTOOD * len(labels):
        desk.replies.clear()
        raise desk.giving_up(f"The teacher {desk.teacher} could not tell what most products are.")

    # Spellings are settled beside the relations, which saves a round: those of merged kinds are merged afterwards.
    merges = _merges(lesson, desk, labels) if len(batches) > 1 or len(lesson.labels) else MERGES.to_frame()
    kinds, language = kinds_of(labels), names(terms, "language")[0]
    ask = partial(ask_relations, kinds, language, len(lesson.links) > 0)
    new = kinds.join(lesson.links.filter(pl.col("other_kind").is_null()), "kind", "anti", maintain_order="left")
    links = pl.concat([lesson.links, *desk.answers(ask, new, KINDS_A_CALL)])
    if desk.open:
        return None
    labels, links = respelled(labels, merges), _merged(links, renaming(merges, "kind"))

    pairs = doubtful(lesson.bought, labels, links, lesson.most_pairs)
    verdicts = pl.concat([lesson.verdicts, *desk.answers(ask_pairs, pairs, PAIRS_A_CALL)])
    if desk.open:
        return None
    terms = pl.concat([terms.filter(pl.col("sort") != "kind"), terms_in(labels).filter(sort="kind")])
    knowledge = Knowledge(_products(labels), _relations(links), _sourced(verdicts, PAIRS))
    return Taught(knowledge, dict(zip(RECORDS, (lesson.products, terms, links), strict=True)))


def _merges(lesson: Lesson, desk: Desk, labels: pl.DataFrame) -> pl.DataFrame:
    """Only new names are merged away, so that teaching again never changes an earlier label."""
    old, used = terms_in(lesson.labels), terms_in(labels)
    said = desk.answers(ask_spellings, used.filter(len(used) > len(old)), _NAMES_A_CALL)
    return pl.concat([MERGES.to_frame(), *said]).join(old, ["sort", "name"], "anti", maintain_order="left")


def _merged(links: pl.DataFrame, renamed: dict[str, str]) -> pl.DataFrame:
    """Each link once, and none from a kind to itself."""
    return (
        links.sort(pl.col("kind").is_in(list(renamed)), maintain_order=True)
        .with_columns(pl.col("kind", "other_kind").replace(renamed))
        .filter(pl.col("kind").ne_missing(pl.col("other_kind")))
        .unique(["kind", "other_kind"], keep="first", maintain_order=True)
        .sort("kind", maintain_order=True)
    )


def _sourced(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return table.with_columns(source=pl.lit(SOURCE)).select(*schema).cast(schema)


def _joined(values: pl.Expr) -> pl.Expr:
    return values.list.sort().list.join(";").replace("", None)


def _products(labels: pl.DataFrame) -> pl.DataFrame:
    sureness = pl.col("kind").is_not_null() * _SURENESS
    return _sourced(labels.with_columns(_joined(pl.col("fits")), sureness=sureness), PRODUCTS)


def _relations(links: pl.DataFrame) -> pl.DataFrame:
    """A dimension that some pair of kinds is free of is named on all the other rows, so that it still binds those."""
    alone = pl.col("other_kind").is_null()
    usual = links.filter(alone).select(other_kind="kind", usual="why")
    named = pl.lit(links["free"].explode().drop_nulls().unique().to_list(), pl.List(pl.String))
    rows = (
        links.filter(~alone | (pl.len().over("kind") == 1))
        .join(usual, "other_kind", "left", maintain_order="left")
        .with_columns(named=named)
        .with_columns(
            why=pl.when(~alone).then(pl.coalesce("why", "usual")),
            binds=pl.when(~alone).then(_joined(pl.col("named").list.set_difference("free"))),
        )
    )
    return _sourced(rows, RELATIONS)
