"""The catalog as the teacher sees it. This is the only place that chooses which of a shop's text is sent."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import polars as pl

from eccr.inputs.shop import Catalog

_TEXTS = ("title", "filing", "brand", "description")
_FILING_LEVELS, _FILING_BYTES = 2, 80  # the narrowest levels say the most
_BARE_TITLE_BYTES = 60  # a longer title says what the product is
# A line has 150 bytes where 1,000 products must fit in 100,000 tokens, and up to twice that in a smaller shop.
_SHEET_BYTES, _LINE_BYTES = 150_000, (150, 300)
_OPENING_LETTERS = 600
# Four words in a row that open a tenth of the descriptions are the shop's boilerplate.
_PHRASE, _COMMON_SHARE, _COMMON_LEAST, _SAMPLE = 4, 0.1, 5, 2000


def cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore").strip()


def _one_line(text: pl.Expr) -> pl.Expr:
    """No text can start a line of its own, and so pose as another product."""
    return text.fill_null("").str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()


def _filing(categories: str, product_type: str) -> str:
    levels = {level.casefold(): level for level in re.split(r" ?> ?", f"{categories}>{product_type}") if level}
    return cut(" > ".join(list(levels.values())[-_FILING_LEVELS:]), _FILING_BYTES)


def public_text(catalog: Catalog) -> pl.DataFrame:
    """Each product on sale: its `item`, `item_id`, the texts that may be sent, and their `fingerprint`."""
    brands = catalog.attributes.filter(name="brand").group_by("item").agg(brand=pl.min("value"))
    products = (
        catalog.products.with_columns(item=pl.int_range(pl.len(), dtype=pl.Int32))
        .filter("sellable")
        .join(brands, "item", "left", maintain_order="left")
        .with_columns(pl.col("categories").list.join(">"), pl.col("description").str.head(_OPENING_LETTERS))
        .select("item", "item_id", _one_line(pl.col("title", "categories", "product_type", "brand", "description")))
    )
    filings = [_filing(*row) for row in products.select("categories", "product_type").iter_rows()]
    products = products.with_columns(filing=pl.Series(filings, dtype=pl.String))
    marks = [hashlib.sha256(json.dumps(row).encode()).hexdigest()[:16] for row in products.select(_TEXTS).iter_rows()]
    return products.select("item", "item_id", *_TEXTS, fingerprint=pl.Series(marks, dtype=pl.String))


def _phrases(words: list[str]) -> Iterator[tuple[str, ...]]:
    return (tuple(words[start : start + _PHRASE]) for start in range(len(words) - _PHRASE + 1))


def _boilerplate(descriptions: pl.Series) -> set[tuple[str, ...]]:
    written = descriptions.filter(descriptions != "")
    sample = written.gather_every(len(written) // _SAMPLE + 1)
    times = Counter(phrase for text in sample for phrase in set(_phrases(text.split())))
    return {phrase for phrase, count in times.items() if count >= max(_COMMON_LEAST, _COMMON_SHARE * len(sample))}


def with_lines(chosen: pl.DataFrame, products: pl.DataFrame) -> pl.DataFrame:
    """The `chosen` rows of `public_text`, each with the `line` that is sent for it."""
    boilerplate, names_brands = _boilerplate(products["description"]), products["brand"].n_unique() > 1
    most = min(max(_SHEET_BYTES // max(len(products), 1), _LINE_BYTES[0]), _LINE_BYTES[1])

    def line(title: str, brand: str, description: str) -> str:
        if len(title.encode()) > _BARE_TITLE_BYTES:
            return cut(title, most)
        words = description.removeprefix(title).lstrip(".,: ").split()
        stock = {start + n for start, said in enumerate(_phrases(words)) if said in boilerplate for n in range(_PHRASE)}
        own = " ".join(word for place, word in enumerate(words) if place not in stock)
        maker = f" [{brand}]" if names_brands and brand.casefold().partition(" ")[0] not in title.casefold() else ""
        return cut(f"{title}{maker} ~ {own}" if own else title + maker, most)

    lines = [line(*row) for row in chosen.select("title", "brand", "description").iter_rows()]
    return chosen.with_columns(line=pl.Series(lines, dtype=pl.String))


def in_reading_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Distinct lines, with alike products adjacent. The order depends on their text alone, so it tells no sales."""
    return rows.select("filing", "line").unique().sort("filing", pl.col("line").str.to_lowercase(), "line")


def numbered_lines(rows: pl.DataFrame) -> str:
    lines = []
    for filing, group in groupby(enumerate(rows.iter_rows(named=True), 1), lambda entry: entry[1]["filing"]):
        lines += [f"# {filing}"] if filing else []
        lines += [f"{number} {row['line']}" for number, row in group]
    return "\n".join(lines)
