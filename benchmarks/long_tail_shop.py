"""Generate a fictional long-tail shop of any size, to measure how time and memory grow.

Usage: python benchmarks/long_tail_shop.py PRODUCTS ORDER_LINES FOLDER [--seed N]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eccr.knowledge import shipped

Numbers = NDArray[np.int64]

DEVICES = ["phone", "tablet", "laptop", "camera", "printer"]
FITTED = [
    *["phone case", "screen protector", "lens protector", "phone battery", "replacement screen", "tablet case"],
    *["laptop battery", "laptop charger", "camera battery", "printer ink"],
]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
BRANDS_PER_FAMILY = 4
DAYS = 730


def generate(products: int, order_lines: int, folder: Path, seed: int = 0) -> None:
    """Write `catalog.parquet` and `orders.parquet`, with exactly these numbers of rows.

    Each product has a kind and a family. A family has its own brands, ranges and device model, and most of a basket
    keeps to one family. Kinds, families and ranges all grow in number with the catalog.
    """
    rng = np.random.default_rng(seed)
    kinds = _related_kinds(round(2 * products**0.5))
    families = max(2, round(products**0.5 / 2))
    cell = np.sort(_zipf(rng, kinds.height, products) * families + _zipf(rng, families, products))
    catalog = _catalog(rng, kinds, cell // families, cell % families, families)
    order, item = _baskets(rng, kinds, cell, families, order_lines)
    second = np.sort(rng.integers(0, DAYS * 86_400, order[-1] + 1))[order]
    orders = pl.DataFrame(
        {
            "order_id": order + 1,
            "item_id": catalog["item_id"].gather(item),
            "timestamp": np.datetime64("2024-01-01", "ms") + second.astype("timedelta64[s]"),
        }
    )
    folder.mkdir(parents=True, exist_ok=True)
    catalog.sort("item_id").write_parquet(folder / "catalog.parquet")
    orders.write_parquet(folder / "orders.parquet")


def _zipf(rng: np.random.Generator, choices: int, size: int) -> Numbers:
    """Numbers below `choices`, the low ones commonest."""
    weights = 1 / (np.arange(choices) + 2)
    return rng.choice(choices, size, p=weights / weights.sum())


def _related_kinds(count: int) -> pl.DataFrame:
    """Phones and the kinds nearest to them by what goes with what, so that even a small shop has complements."""
    related = shipped.relations().group_by("kind").agg(goes_with="other_kind")
    plain = pl.concat_list("kind", "names").list.eval(pl.element().filter(~pl.element().str.ends_with("?")))
    table = (
        shipped.kinds().select("kind", department="trade", names=plain).join(related, on="kind", maintain_order="left")
    )
    goes_with = dict(table.select("kind", "goes_with").iter_rows())
    chosen: list[str] = []
    for start in ["phone", *goes_with]:
        queue = [start]
        for kind in queue:
            if kind not in chosen:
                chosen.append(kind)
                queue += goes_with[kind]
    return pl.DataFrame({"kind": chosen[:count]}).join(table, on="kind", maintain_order="left")


def _invented_words(rng: np.random.Generator, count: int, ending: str) -> pl.Series:
    base = len(SYLLABLES)
    numbers = rng.choice(base**3, count, replace=False)
    first, second, third = (pl.Series(SYLLABLES).gather(numbers // base**place % base) for place in range(3))
    return (first + second + third + ending).str.to_titlecase()


def _catalog(
    rng: np.random.Generator, kinds: pl.DataFrame, kind: Numbers, family: Numbers, families: int
) -> pl.DataFrame:
    size = len(kind)
    ranges = max(2, round(size**0.25))

    def own_word(per_family: int, ending: str) -> pl.Series:
        vocabulary = _invented_words(rng, families * per_family, ending)
        return vocabulary.gather(family * per_family + _zipf(rng, per_family, size))

    def sometimes(name: str, chance: float) -> pl.Series:
        vocabulary = pl.Series(sorted(shipped.words(name))).shuffle(int(rng.integers(2**31))).str.to_titlecase()
        return vocabulary.gather(_zipf(rng, len(vocabulary), size)).set(pl.Series(rng.random(size) > chance), None)

    # Neighbouring families are near misses, such as "Bakomix 11" and "Bakomix 11 Pro".
    line = _invented_words(rng, families // 6 + 1, "x").gather(family // 6)
    model = line + pl.Series([" 11", " 11 Pro", " 12", " 12 Pro", " 12 Mini", " 13"]).gather(family % 6)
    parts = kinds[kind].with_columns(
        name=pl.col("names").list.get(pl.Series(_zipf(rng, 12, size)) % pl.col("names").list.len()).str.to_titlecase(),
        brand=own_word(BRANDS_PER_FAMILY, "n"),
        range=own_word(ranges, ""),
        model=model,
        material=sometimes("materials", 0.4),
        pattern=sometimes("patterns", 0.15),
        colour=sometimes("colours", 0.7),
    )
    is_device = pl.col("kind").is_in(DEVICES)
    words = [
        "brand",
        pl.when(is_device).then("model").otherwise("range"),
        pl.when(~is_device).then("pattern"),
        pl.when(~is_device).then("material"),
        "name",
        pl.when(pl.col("kind").is_in(FITTED)).then("for " + pl.col("model")),
        "- " + pl.col("colour"),
    ]
    return parts.select(
        item_id="P" + pl.Series(rng.permutation(size)).cast(pl.String).str.zfill(7),
        title=pl.concat_str(words, separator=" ", ignore_nulls=True),
        product_type=pl.col("kind").str.to_titlecase(),
        categories=pl.format("{} > {}", "department", "kind"),
        brand="brand",
        colour="colour",
        price=pl.Series(np.round(rng.lognormal(3, 1, kinds.height)[kind] * rng.lognormal(0, 0.3, size), 2)),
        available=pl.Series(rng.random(size) > 0.03),
    )


def _baskets(
    rng: np.random.Generator, kinds: pl.DataFrame, cell: Numbers, families: int, lines: int
) -> tuple[Numbers, Numbers]:
    """The order and the product of each line. `cell` is each product's kind and family as one sorted number."""
    # Products of a cell, and of a kind, are neighbours, so one running total lets us draw by popularity from either.
    popularity = np.concatenate([[0], np.cumsum(1 / (rng.permutation(len(cell)) + 10))])
    starts = np.searchsorted(cell, np.arange(kinds.height * families + 1))

    def draw(first: Numbers, end: Numbers) -> Numbers:
        drawn = np.searchsorted(popularity, rng.uniform(popularity[first], popularity[end]), side="right") - 1
        return np.minimum(drawn, end - 1)

    opens = rng.random(lines) < 0.35
    opens[0] = True
    order = np.cumsum(opens) - 1
    item = draw(np.zeros(lines, dtype=np.int64), np.full(lines, len(cell)))

    # Most later lines go with the order's first product. The rest stay as drawn, unrelated to it.
    follows = np.flatnonzero(~opens & (rng.random(lines) < 0.85))
    kind, family = np.divmod(cell[item[opens][order[follows]]], families)
    following = _following_kinds(kinds)
    kind = following[kind, _zipf(rng, following.shape[1], len(follows))]
    wanted = kind * families + family
    in_family = (starts[wanted + 1] > starts[wanted]) & (rng.random(len(follows)) < 0.8)
    first = starts[np.where(in_family, wanted, kind * families)]
    end = starts[np.where(in_family, wanted + 1, (kind + 1) * families)]
    stocked = end > first
    item[follows[stocked]] = draw(first[stocked], end[stocked])
    return order, item


def _following_kinds(kinds: pl.DataFrame) -> Numbers:
    """For each kind, those that are bought after it, likeliest first. It is among them: people buy substitutes too."""
    number = {kind: position for position, kind in enumerate(kinds["kind"])}
    rows = [
        [number[other] for other in [*goes_with, kind] if other in number]
        for kind, goes_with in kinds.select("kind", "goes_with").iter_rows()
    ]
    return np.array([np.resize(row, max(map(len, rows))) for row in rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("products", type=int)
    parser.add_argument("order_lines", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))
