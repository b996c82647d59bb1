"""What `fit` made of the data, in a few lines for the shop's engineer."""

from typing import TYPE_CHECKING

import polars as pl

from eccr.inputs.wording import count, examples

if TYPE_CHECKING:
    from eccr.pipeline import Pipeline


def account_of(pipeline: "Pipeline") -> list[str]:
    lists = pipeline.ranked.scans[0]  # first, as building them needs the memory that `graphs` would hold
    products, graphs, profiles = pipeline.shop.catalog.products, pipeline.graphs, pipeline.profiles
    lines = []
    for flags, what in ((pipeline.fees, "as fees or services"), (graphs.ubiquitous, "as part of most orders")):
        if len(titles := products["title"].filter(flags & ~profiles.products["is_product"].to_numpy())):
            lines.append(f"Left out {count(len(titles), 'product')} {what} ({examples(titles.head(2))}).")
    if oversized := graphs.co_purchase.oversized:
        lines.append(f"Left out {count(oversized, 'order')} of over {pipeline.largest_order:,} products.")

    fits = profiles.fits.table.filter(pl.col("list") < len(products), ~pl.col("negated"))
    found = f"Found {count(profiles.products['kind_name'].drop_nulls().n_unique(), 'kind')} of product"
    lines.append(
        f"{found}; what they fit is known for {count(fits['list'].n_unique(), 'product')}."
        if len(fits)
        else f"{found}."
    )
    lines.append(f"Substitutes are {graphs.substitutes_rule}.")
    if not pipeline.ranker.networks:
        history = "Too little history" if graphs.co_purchase.counts.nnz else "No history"
        lines.append(f"{history} to train a ranker: lists lean on the catalog and on general knowledge of retail.")

    in_stock = pl.col("other").is_in(products["available"].arg_true().cast(pl.Int32).implode())
    listed = lists.filter(pl.col("list") < len(products), in_stock).select("list", "basis").collect()
    first_ten = listed.filter(pl.int_range(pl.len()).over("list") < 10)
    bases = first_ten["basis"].value_counts(normalize=True).sort("basis").iter_rows()
    shares = ", ".join(f"{share:.0%} {basis}" for basis, share in bases)
    got = f"{listed['list'].n_unique():,} of {count(len(products), 'product')} got a list"
    return [*lines, f"{got} ({shares})."] if shares else [*lines, f"{got}.", *_why_no_list(pipeline)]


def _why_no_list(pipeline: "Pipeline") -> list[str]:
    real = pipeline.profiles.products.filter("is_product")
    if len(real) < 2:
        return ["  A list takes at least two products."]
    if not pipeline.shop.catalog.products["available"].filter(pipeline.profiles.offered).any():
        return ["  No product is both for sale and in stock."]
    if any(real[name].n_unique() == 1 and real[name][0] >= 0 for name in ("kind", "shop_type")):
        return [
            "  All are of one kind or product type, so they replace each other. If that is wrong, see `eccr inspect`."
        ]
    return [
        "  Of the pairs that differ in kind, could fit and are in stock, none has enough evidence of going together.",
        "  Fit again with more orders or products, or choose pairs yourself with `eccr rules pin`.",
    ]
