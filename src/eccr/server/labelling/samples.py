"""Drawing the pairs to label. Lots are hashes of ids, so every worker and labeller gets the same cards in the same
order, and a refit changes only those whose pairs changed."""

import hashlib
import threading

import numpy as np
import polars as pl

from eccr.server.labelling.tasks import COMPANION, EQUATION_1, OURS, TEACHER, Card, Task
from eccr.serving import Model

PAIRS = 200  # from each method, as in the paper
DEPTH = 10  # a ranked method's pair is drawn from this many first places
_DRAWN = pl.Schema({"item": pl.Int32(), "other": pl.Int32(), "method": pl.String(), "text": pl.String()})


class Samples:
    """Keeps the cards of the version in use, since equation 1 counts the shop's whole history."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[Task, tuple[str, dict[str, Card]]] = {}

    def cards(self, model: Model, task: Task) -> dict[str, Card]:
        with self._lock:
            if task not in self._kept or self._kept[task][0] != model.version.id:
                self._kept[task] = model.version.id, draw(model, task)
            return self._kept[task][1]


def draw(model: Model, task: Task) -> dict[str, Card]:
    """A task's cards by id, shuffled."""
    ids = model.products.ids
    digests = b"".join(hashlib.blake2b(one.encode(), digest_size=8).digest() for one in ids[: model.products.count])
    lots = pl.Series(np.frombuffer(digests, "<u8"))
    drawn = _pairs(model, lots) if task == "pairs" else _explanations(model, lots)
    merged = drawn.group_by("item", "other", "text").agg(pl.col("method").unique().sort())
    cards = [Card(task, ids[item], ids[other], text, methods) for item, other, text, methods in merged.iter_rows()]
    return {card.id: card for card in sorted(cards, key=lambda card: card.id)}


def _pairs(model: Model, lots: pl.Series) -> pl.DataFrame:
    """One pair a product from each method. Products that most methods cover go first, to compare like with like."""
    version, for_sale = model.version, pl.lit(pl.Series(model.products.for_sale))
    # The stored lists, because the merchant's pins and blocks are no merit of the method.
    ranked = {OURS.method: version.scan("lists").select(item="list", other="other")}
    if COMPANION.table and version.has(COMPANION.table):
        ranked[COMPANION.method] = version.scan(COMPANION.table).select("item", "other")
    methods = ranked | {EQUATION_1.method: _equation_1(model).lazy()}

    covered = pl.concat(pairs.select("item").unique() for pairs in methods.values()).group_by("item").len()
    covered = covered.filter(pl.col("item") < len(lots)).collect().lazy().filter(for_sale.gather("item"))
    anchors = (
        covered.with_columns(lot=pl.lit(lots).gather("item")).sort("len", "lot", descending=True).collect()["item"]
    )

    drawn = []
    for method, pairs in methods.items():
        chosen = anchors.filter(anchors.is_in(pairs.select("item").unique().collect()["item"].implode())).head(PAIRS)
        pool = pairs.filter(pl.col("item").is_in(chosen.implode())).collect()
        if method in ranked:
            pool = pool.group_by("item").head(DEPTH)
        pool = pool.sort(_lot(lots)).unique("item", keep="first")
        drawn.append(pool.with_columns(method=pl.lit(method), text=pl.lit("")).cast(_DRAWN))
    return pl.concat(drawn)


def _equation_1(model: Model) -> pl.DataFrame:
    # Counting is imported here because a server that nobody labels on never needs it.
    from eccr import sparse
    from eccr.paper.study import stored_study

    with stored_study(model.version) as study:
        pairs = sparse.to_table(study.graphs.complements)
    items, others = sparse.ints(pairs["row"]), sparse.ints(pairs["column"])
    coherent = model.judge().profiles.coherent(items, others)
    return pl.DataFrame({"item": items[coherent], "other": others[coherent]})


def _explanations(model: Model, lots: pl.Series) -> pl.DataFrame:
    """The same pairs for the teacher and the model."""
    if not TEACHER.table or not model.version.has(TEACHER.table):
        return _DRAWN.to_frame()
    rows = model.version.table(TEACHER.table).select("item", "other", "text", method="source").drop_nulls()
    chosen = rows.select("item", "other").unique().sort(_lot(lots)).head(PAIRS)
    return rows.join(chosen, on=["item", "other"])


def _lot(lots: pl.Series) -> pl.Expr:
    """A pair's lot. The product wraps around, which mixes the two sides' bits."""
    mine, theirs = (pl.lit(lots).gather(side) for side in ("item", "other"))
    return (mine | 1) * theirs + mine
