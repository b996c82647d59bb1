"""Which product a line means: by id or SKU, then by name. Where several remain, the line is reported, not guessed."""

from functools import cached_property

import polars as pl

from eccr.errors import InputError
from eccr.inputs.assemble import clean_titles
from eccr.inputs.shop import Catalog
from eccr.inputs.values import plain
from eccr.inputs.wording import examples

UNKNOWN, AMBIGUOUS = -1, -2
_LINE = {"item_id": pl.String, "sku": pl.String, "title": pl.String, "brand": pl.String, "price": pl.Float64}
_UNIT = {"item": pl.Int32, "sku": pl.String, "name": pl.String, "vendor": pl.String, "price": pl.Float64}
# A line's column and the catalog's, in the order in which they are tried.
_CODES = [
    ("item_id", "item_id"),
    ("item_id", "variant_id"),
    ("sku", "sku"),
    ("sku", "variant_id"),
    ("sku", "item_id"),
    ("item_id", "sku"),
    ("item_id", "platform_id"),
]
_BEFORE_OPTIONS = 3  # how many of a name's " - " may belong to the product's own title


def _name(titles: pl.Expr) -> pl.Expr:
    return plain(titles.map_batches(clean_titles, pl.String)).str.replace_all(" [–—] ", " - ")


class Matcher:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @cached_property
    def _units(self) -> pl.DataFrame:
        """Everything that a line could name: products, variants and the platform's listings."""
        catalog = self.catalog
        products = catalog.products.with_row_index("item").with_columns(pl.col("item").cast(pl.Int32))
        attributes = catalog.attributes
        brands = (
            attributes.filter(pl.col("name").is_in(["brand", "vendor"])).group_by("item").agg(vendor=pl.min("value"))
        )
        parts = [
            pl.DataFrame(schema=_UNIT | {"platform_id": pl.String}),
            products.select("item", "item_id", name="title", price="price"),
            catalog.variants.select("item", "variant_id", "price", name="title"),
            attributes.filter(pl.col("name") == "sku").select("item", sku="value"),
            catalog.listings.select(pl.selectors.by_name(*_UNIT, "platform_id", require_all=False)),
        ]
        units = pl.concat(parts, how="diagonal_relaxed").join(brands, "item", "left")
        units = units.join(products.select("item", "title"), "item")
        return units.with_columns(vendor=pl.coalesce("vendor", "vendor_right")).drop("vendor_right")

    def match(self, lines: pl.DataFrame) -> pl.Series:
        """Each line's `item`, or UNKNOWN or AMBIGUOUS. Lines have any of item_id, sku, title, brand and price."""
        absent = (pl.lit(None, kind).alias(name) for name, kind in _LINE.items() if name not in lines.columns)
        lines = lines.with_columns(absent).select(list(_LINE)).with_row_index("line")
        found = self._candidates(lines)
        several = pl.col("item").n_unique().over("line") > 1
        doubtful = found.filter(several)
        if len(doubtful):
            found = pl.concat([found.filter(~several), _narrow(doubtful, lines)])
        verdict = pl.when(pl.col("item").n_unique() == 1).then(pl.first("item")).otherwise(AMBIGUOUS)
        matched = lines.join(found.group_by("line").agg(verdict), "line", "left", maintain_order="left")
        return matched["item"].fill_null(UNKNOWN).cast(pl.Int32)

    def _candidates(self, lines: pl.DataFrame) -> pl.DataFrame:
        """For each line, the units that the first successful try finds."""

        def loose(column: str) -> pl.Expr:  # exports guard a code from spreadsheets, and pandas saves 17 as 17.0
            return (
                pl.col(column)
                .str.replace(r"""^'|^="(.*)"$|^(\d+)\.0$""", "$1$2")
                .str.normalize("NFC")
                .str.to_lowercase()
            )

        tries = [(pl.col(ours), pl.col(theirs)) for ours, theirs in _CODES]
        # With its name first, or a placeholder SKU would make every product a candidate for every line.
        tries.insert(2, (pl.col("sku") + "\0" + _name(pl.col("title")), pl.col("sku") + "\0" + _name(pl.col("name"))))
        tries += [(loose(ours), loose(theirs)) for ours, theirs in _CODES]
        tries += [(_name(pl.col("title")), _name(pl.col("name")))]
        tries += [(start, _name(pl.col("title"))) for start in _starts(_name(pl.col("title")))]
        found = [self._units.clear().with_columns(line=pl.lit(0, pl.UInt32))]
        for ours, theirs in tries:
            if len(keys := lines.select("line", key=ours).drop_nulls()):
                hits = self._units.with_columns(key=theirs).join(keys, "key").drop("key")
                lines = lines.join(hits, "line", "anti")
                found.append(hits)
            if lines.is_empty():
                break
        return pl.concat(found)

    def check_share(self, name: str, matched: int, total: int, unknown: pl.Series, least: float) -> None:
        """Stop if too few of a file's lines matched. `unknown` are ids, SKUs or titles that did not."""
        if matched >= least * total:
            return
        columns = {"ids": "item_id", "SKUs": "sku", "titles": "title"}
        known = {label: self._units[column].drop_nulls().unique().sort() for label, column in columns.items()}
        theirs = "; ".join(f"{label} {examples(some)}" for label, some in known.items() if len(some))
        raise InputError(
            f"{name}: only {matched:,} of {total:,} lines match a product in the catalog. "
            f"It has {examples(unknown) or 'names without codes'}; "
            f"the catalog has {theirs}. Check that the files are from one shop and that the right columns are read, "
            "or lower inputs.least_matched."
        )


def _starts(names: pl.Expr) -> list[pl.Expr]:
    """`Tee - Black / S` may be a `Tee` in options that the catalog no longer has. Longest first."""
    parts = names.str.split(" - ")
    return [
        pl.when(parts.list.len() > size).then(parts.list.head(size).list.join(" - "))
        for size in range(_BEFORE_OPTIONS, 0, -1)
    ]


def _narrow(found: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """Keep the candidates that agree with the line on each thing in turn, unless none does."""
    ours = lines.select("line", said=_name(pl.col("title")), brand=plain(pl.col("brand")), paid="price")
    rows = found.join(ours, "line")
    said, title = pl.col("said"), _name(pl.col("title"))
    for agrees in (
        said == _name(pl.col("name")),
        (said == title) | said.str.starts_with(title + " - "),
        pl.col("brand") == plain(pl.col("vendor")),
        (pl.col("paid") - pl.col("price")).abs() < 0.005,
    ):
        rows = rows.with_columns(agrees=agrees.fill_null(False)).filter(
            pl.col("agrees") == pl.max("agrees").over("line")
        )
    return rows.select(found.columns)
