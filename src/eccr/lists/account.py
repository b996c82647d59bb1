"""What `fit` made of the data, in a few lines for the shop's engineer."""

import polars as pl

from eccr.behaviour.counter import Counter
from eccr.behaviour.graphs import Graphs
from eccr.catalog.profiles import Profiles
from eccr.inputs.wording import count, examples
from eccr.lists.wording import SURE, Wording
from eccr.ranking.ranker import Ranker

_WELL_UNDERSTOOD, _WELL_COVERED = 0.85, 0.8  # shares of the products on sale
_FIRST = 10  # places that the shares of each basis are counted over


def what_was_left_out(products: pl.DataFrame, profiles: Profiles, graphs: Graphs, counter: Counter) -> list[str]:
    lines, left_out = [], ~profiles.products["is_product"].to_numpy()
    for flags, what in ((~graphs.ubiquitous, "as fees or services"), (graphs.ubiquitous, "as part of most orders")):
        if len(titles := products["title"].filter(flags & left_out)):
            lines.append(f"Left out {count(len(titles), 'product')} {what} ({examples(titles.head(2))}).")
    if oversized := graphs.co_purchase.oversized:
        lines.append(f"Left out {count(oversized, 'order')} of over {counter.largest_order:,} products.")
    return lines


def what_was_made(
    products: pl.DataFrame, profiles: Profiles, graphs: Graphs, ranker: Ranker, wording: Wording, lists: pl.LazyFrame
) -> list[str]:
    table = profiles.products.with_columns(products["available"], item=pl.row_index().cast(pl.Int32))
    on_sale = table.filter("is_product", "sellable", "available")
    sure, size = int((on_sale["sureness"] >= SURE).sum()), len(on_sale)
    fits = profiles.fits.table.filter(pl.col("list").is_in(on_sale["item"].implode()), ~pl.col("negated"))
    understood = f"Sure of the kind of {sure:,} of {count(size, 'product')} on sale"
    understood += f" ({count(on_sale['kind_name'].drop_nulls().n_unique(), 'kind')})"
    lines = [understood + f"; what they fit is known for {fits['list'].n_unique():,}" * bool(len(fits)) + "."]
    if restricted := on_sale["restricted"].count():
        classes = ", ".join(on_sale["restricted"].drop_nulls().unique().sort())
        lines.append(f"Restricted, and so kept out of most lists: {count(restricted, 'product')} ({classes}).")
    lines.append(f"Substitutes are {graphs.substitutes_rule}.")
    if not wording.templates:
        lines.append("eccr cannot write this catalog's language, so reasons are only what a teacher or you supply.")
    has_history = bool(graphs.co_purchase.counts.nnz)
    if not ranker.weights:
        history = "Too little history" if has_history else "No history"
        lines.append(f"{history} to train a ranker: lists lean on the catalog and on knowledge of goods.")

    shown = lists.filter(pl.col(side).is_in(on_sale["item"].implode()) for side in ("list", "other"))
    first = shown.filter(pl.col("list").shift(_FIRST).ne_missing(pl.col("list")))  # rows are in the order of lists
    opening = pl.col("list").shift().ne_missing(pl.col("list"))
    bases = first.group_by("basis", opening=opening).len().collect(engine="streaming")
    covered, bases = int(bases.filter("opening")["len"].sum()), bases.group_by("basis").agg(pl.sum("len")).sort("basis")
    shares = ", ".join(f"{rows / bases['len'].sum():.0%} {basis}" for basis, rows in bases.iter_rows())
    got = f"{covered:,} of {count(size, 'product')} on sale got a list"
    lines += [f"{got} ({shares})."] if shares else [f"{got}.", _why_no_list(table, on_sale)]
    taught = on_sale["source"].is_in(["teacher", "merchant"]).any()
    return [*lines, _next_step(sure / max(size, 1), covered / max(size, 1), taught, has_history)] if size > 1 else lines


def _why_no_list(table: pl.DataFrame, on_sale: pl.DataFrame) -> str:
    if table["is_product"].sum() < 2:
        return "  A list takes at least two products."
    if on_sale.is_empty():
        return "  No product is both for sale and in stock."
    if on_sale["kind"].n_unique() == 1 and on_sale["kind"][0] >= 0:
        return "  All are of one kind, so they replace each other. If that is wrong, see `eccr inspect`."
    return "  No pair that differs in kind and could fit has enough evidence of going together."


def _next_step(understood: float, covered: float, taught: bool, has_history: bool) -> str:
    if not taught and (understood < _WELL_UNDERSTOOD or covered < _WELL_COVERED):
        return (
            "Next: `eccr teach` lets a language model read the catalog once, which helps most where kinds are unsure."
        )
    if understood < _WELL_UNDERSTOOD or covered < _WELL_COVERED:
        return "Next: `eccr knowledge` writes the kinds and relations, for you to fill in what is missing."
    if not has_history:
        return "Next: fit with --orders, so that what sells together comes first."
    return "Next: read the lists of your best sellers with `eccr serve`, and export them."
