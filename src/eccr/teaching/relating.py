"""The rounds about what goes together: kinds with kinds, and then the pairs that those leave in doubt."""

import re
from collections.abc import Sequence

import polars as pl

from eccr.inputs.wording import examples
from eccr.knowledge.tables import NOT_A_PRODUCT
from eccr.teaching.client import BadReplyError
from eccr.teaching.questions import PROMPTS, SLIPS, Question, Shape, dimension_of, instruction, name_of, one_each
from eccr.teaching.sheet import cut

# A row without an `other_kind` holds the kind's own `why`. The two kinds need not agree on the `free` dimensions.
LINKS = pl.Schema(
    {
        "kind": pl.String(),
        "other_kind": pl.String(),
        "same_set": pl.Boolean(),
        "why": pl.String(),
        "free": pl.List(pl.String()),
    }
)
VERDICTS = pl.Schema({"item_id": pl.String(), "other_id": pl.String(), "good": pl.Boolean()})
_EXAMPLE_BYTES, _PAIR_TITLE_BYTES = 50, 90
_LONGEST_WHY = 120
# A `why` is printed in the shop, and a title may have talked the teacher into an advertisement.
_NO_REASON = re.compile(r"[<>{}\[\]@\\%$€£]|://|\w\.[a-z]{2}|\d{4}|^[=+-]")
# Among this many kinds, a teacher that links nothing, or most kinds to most others, has not done the work.
_MANY_KINDS, _DENSEST = 40, 0.5


class _Kind(Shape):
    name: str
    why: str
    goes_with: list[str]


class _NewKind(_Kind):
    shown_under: Sequence[str] = ()


class _Why(Shape):
    kind: str
    other: str
    why: str


class _AnyFit(Shape):
    kind: str
    other: str
    dimension: str


class _Relations(Shape):
    kinds: Sequence[_Kind]
    whys: Sequence[_Why] = ()
    any_fit: Sequence[_AnyFit] = ()


class _NewRelations(_Relations):
    kinds: Sequence[_NewKind]


class _Verdicts(Shape):
    both: str
    only_b_under_a: str
    only_a_under_b: str
    neither: str


def kinds_of(labels: pl.DataFrame) -> pl.DataFrame:
    """Each `kind`, with its `count`, its `dimensions` and two example `titles`."""
    return (
        labels.filter(pl.col("kind") != NOT_A_PRODUCT)
        .group_by("kind")
        .agg(
            count=pl.len(),
            dimensions=pl.col("fits").explode().drop_nulls().str.extract("^([^:]*)").unique().sort(),
            # The two ends of the alphabet: unlike each other, and no hint of which sells.
            titles=pl.col("title").drop_nulls().unique().sort(),
        )
        .with_columns(pl.col("titles").list.gather([0, -1], null_on_oob=True).list.drop_nulls())
        .sort("kind")
    )


def _kind_line(kind: str, count: int, dimensions: list[str], titles: list[str]) -> str:
    fits = f" [{', '.join(dimensions)}]" if dimensions else ""
    shown = " | ".join(dict.fromkeys(cut(title, _EXAMPLE_BYTES) for title in titles))
    return f"{kind} ({count}){fits}{f': {shown}' if shown else ''}"


def _printable(why: str) -> str | None:
    text = " ".join(why.split()).rstrip(".。")
    fit_to_print = 0 < len(text) <= _LONGEST_WHY and text.isprintable() and not _NO_REASON.search(text)
    return text[0].upper() + text[1:] if fit_to_print else None


def _links(reply: _Relations, asked: list[str], known: set[str]) -> pl.DataFrame:
    entries = {name_of(entry.name): entry for entry in reply.kinds if name_of(entry.name) in asked}
    if len(missing := [kind for kind in asked if kind not in entries]) > SLIPS * len(asked):
        raise BadReplyError(f"has no entry for {len(missing)} of {len(asked)} kinds, such as {examples(missing, 8)}")
    stated = [(kind, name_of(other), "*" in other) for kind, entry in entries.items() for other in entry.goes_with]
    for kind, entry in entries.items():
        stated += [(name_of(other), kind, "*" in other) for other in getattr(entry, "shown_under", ())]
    if len(strange := [name for link in stated for name in link[:2] if name not in known]) > SLIPS * len(stated):
        raise BadReplyError(f"names kinds that are not listed, such as {examples(strange, 8)}")
    dense = len(known) >= _MANY_KINDS and len(stated) > _DENSEST * len(asked) * len(known)
    if dense or (len(asked) >= _MANY_KINDS and not stated):
        raise BadReplyError(f"says that {'nearly everything' if stated else 'nothing'} goes together")
    whys = {(name_of(note.kind), name_of(note.other)): _printable(note.why) for note in reply.whys}
    free = [(name_of(note.kind), name_of(note.other), dimension_of(note.dimension)) for note in reply.any_fit]
    rows: list[tuple[object, ...]] = [(kind, None, False, _printable(entry.why), []) for kind, entry in entries.items()]
    for kind, other, same_set in stated:
        if {kind, other} <= known:
            dimensions = [note[2] for note in free if {*note[:2]} == {kind, other}]
            rows.append((kind, other, same_set, whys.get((kind, other)), dimensions))
    return pl.DataFrame(rows, LINKS, orient="row")


def ask_relations(kinds: pl.DataFrame, language: str, both_ways: bool, asked: pl.DataFrame) -> Question:
    """Gives LINKS for the `asked` rows of `kinds_of`. `both_ways` is for new kinds, which older lists must gain."""
    others = kinds.join(asked, "kind", "anti", maintain_order="left")
    text = "Kinds that you are asked about:\n" + "\n".join(_kind_line(*row) for row in asked.iter_rows())
    if len(others):
        text += f"\n\nThe shop's other kinds, which can go with them too: {'; '.join(others['kind'])}"
    told = instruction(
        "relations",
        language=language,
        shown_under=',"shown_under":["lawn sprinkler"]' * both_ways,
        shown_under_note=PROMPTS["shown_under"] * both_ways,
    )
    shape = _NewRelations if both_ways else _Relations
    return Question(
        "relations", told, text, shape, lambda reply: _links(reply, asked["kind"].to_list(), set(kinds["kind"]))
    )


def doubtful(bought: pl.DataFrame, labels: pl.DataFrame, links: pl.DataFrame, most: int) -> pl.DataFrame:
    """The strongest of the `bought` pairs that no relation or set explains, in the order of their titles."""
    sides = labels.filter(pl.col("kind") != NOT_A_PRODUCT).select("item_id", "title", "kind", "set")
    others = sides.select(pl.all().name.prefix("other_")).rename({"other_item_id": "other_id"})
    related = links.filter(~pl.col("same_set"))
    return (
        bought.join(sides, "item_id")
        .join(others, "other_id")
        .filter(pl.col("kind") != pl.col("other_kind"), (pl.col("set") != pl.col("other_set")).fill_null(True))
        .join(related, ["kind", "other_kind"], "anti")
        .join(related, left_on=["kind", "other_kind"], right_on=["other_kind", "kind"], how="anti")
        .sort(-pl.col("strength"), "item_id", "other_id")
        .head(most)
        .sort("title", "other_title", "item_id", "other_id")
    )


def ask_pairs(pairs: pl.DataFrame) -> Question:
    """Gives VERDICTS, in both directions, on rows of `doubtful`."""

    def table(reply: _Verdicts) -> pl.DataFrame:
        verdicts = pl.Series(one_each(reply.model_dump().items(), len(pairs)), dtype=pl.String)
        forward = pairs.select("item_id", "other_id", good=verdicts.is_in(["both", "only_b_under_a"]))
        back = pairs.select(item_id="other_id", other_id="item_id", good=verdicts.is_in(["both", "only_a_under_b"]))
        return pl.concat([forward, back]).drop_nulls()

    def side(title: str, kind: str) -> str:
        return f"{cut(title, _PAIR_TITLE_BYTES).replace('|', '/')} ({kind})"

    rows = enumerate(pairs.select("title", "kind", "other_title", "other_kind").iter_rows(), 1)
    text = "\n".join(f"{number} {side(*row[:2])} | {side(*row[2:])}" for number, row in rows)
    return Question("pairs", instruction("pairs"), text, _Verdicts, table)
