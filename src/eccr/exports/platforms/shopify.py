"""Shopify's import. It has no update of one field: a product's rows also set its title, status and variants."""

from typing import TYPE_CHECKING, ClassVar

import polars as pl

from eccr.errors import ConfigError
from eccr.exports.platforms.base import LINK_ID, Format, unless
from eccr.exports.table import FORMULA
from eccr.inputs.platforms.shopify import FIELDS
from eccr.inputs.platforms.units import OPTION_CELLS
from eccr.inputs.wording import count

if TYPE_CHECKING:
    from eccr.serving.model import Model

NO_OPTIONS = ("Title", "Default Title")  # the name and value that Shopify gives a product without options
_NAMES, _VALUES, _LINKED = (OPTION_CELLS[part::3] for part in range(3))


def _columns(content: str, page: str, cart: str) -> dict[str, str]:
    labels = {"page": page, "cart": cart}
    return {slot: f"{label} (product.metafields.{FIELDS[f'{slot}_{content}']})" for slot, label in labels.items()}


class Shopify(Format):
    name = "Shopify"
    link_columns: ClassVar = _columns("links", "Complementary products", "Cart products")
    reason_columns: ClassVar = _columns("reasons", "Reasons", "Cart reasons")
    mark_columns: ClassVar = _columns("ours", "Links by eccr", "Cart links by eccr")
    snippet = "shopify.liquid"
    snippet_slots = ("cart",)
    between = "; "
    most_links = 10
    most_bytes = 14_000_000  # of the 15 MB that one import takes
    rewrites_products = True
    cannot_express = (
        "an update needs the exact handle, title and options, and these are incomplete or would run as formulas"
    )
    how_to_import = 'Import it under Products > Import, with "Overwrite products with matching handles" ticked.'

    def check(self) -> None:
        if not self.listings["options"].count():
            raise ConfigError(
                "This model does not hold the products' options, and an import without them would replace their "
                "variants. Export the products with all their columns, and fit again."
            )

    def notes(self) -> list[str]:
        notes, variants = [], self.listings.drop_nulls("variant")
        if uncounted := variants.filter(pl.col("on_hand").is_null())["item"].n_unique():
            notes.append(
                f"The stock of {count(uncounted, 'product')} is unknown, as the catalog has no quantity for them. "
                "Shopify hides links to those that are sold out: mark them with `eccr stock --file` and export again."
            )
        if not self.listings[f"{self.slot}_ours"].count():
            notes.append(
                f"Under Settings > Custom data > Products, define the metafield {FIELDS[f'{self.slot}_ours']} as a "
                "list of products before you import. In it the shop keeps which links are eccr's."
            )
        return notes

    def unshown(self, model: "Model") -> list[int]:
        """Shopify's own slot wants a price and stock above 0. "Continue selling" does not count."""
        if self.slot != "page":
            return []
        products, variants = model.products, self.listings.drop_nulls("variant")
        updated = [unit for unit in map(products.find, model.stock.updates()) if unit is not None]
        unit = pl.col("variant") + products.count
        held = pl.col("on_hand").fill_null(True) | unit.is_in(updated) | pl.col("item").is_in(updated)
        in_stock = pl.lit(pl.Series(model.stock.by_unit())).gather(unit)
        shown = variants.filter((pl.col("price") > 0).fill_null(True), held, in_stock)
        return variants.join(shown, "item", "anti")["item"].unique().to_list()

    def keys(self) -> dict[str, pl.Expr]:
        status = pl.when(_exact_options()).then(pl.col("status").fill_null("active"))
        return {"Handle": unless(LINK_ID), "Title": unless(pl.col("shop_title")), "Status": status}

    def token(self) -> pl.Expr:
        return unless(LINK_ID, r"[;,\s]")

    def finish(self, rows: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
        """A row for each variant, in the shop's order. As in an export, only the first has the product's cells."""
        variants = rows.with_columns(anchors["options"]).explode("options").unnest("options").drop_nulls("Handle")
        variants = variants.with_columns(pl.col(*_NAMES, *_LINKED).drop_nulls().first().over("Handle"))
        variants = variants.with_columns(
            pl.col(name).fill_null(usual) for name, usual in zip(OPTION_CELLS, NO_OPTIONS, strict=False)
        )
        first = pl.col("Handle").is_first_distinct()
        variants = variants.with_columns(pl.when(first).then(pl.exclude("Handle", *_VALUES)).name.keep())
        options = [name for name in OPTION_CELLS if name not in _LINKED or variants[name].count()]
        keys = list(self.keys())
        return variants.select(*keys, *options, pl.exclude(*keys, *OPTION_CELLS))


def _exact_options() -> pl.Expr:
    """Whether a product's `options` name each option, tell all its variants apart, and can be written as they are."""

    def cells(header: str) -> pl.Expr:
        return pl.col("options").list.eval(pl.element().struct.field(header))

    def filled(header: str) -> pl.Expr:
        return cells(header).list.drop_nulls().list.len()

    size = pl.col("options").list.len()
    chosen = pl.col("options").list.eval(pl.struct(pl.element().struct.field(header) for header in _VALUES))
    optionless = (size == 1) & (cells(_VALUES[0]).list.first().fill_null(NO_OPTIONS[1]) == NO_OPTIONS[1])
    whole = [
        pl.when(filled(name) > 0).then(filled(value) == size).otherwise(filled(value) == 0)
        for name, value in zip(_NAMES, _VALUES, strict=True)
    ]
    formulas = (cells(header).list.eval(pl.element().str.contains(FORMULA)).list.any() for header in OPTION_CELLS)
    return pl.all_horizontal(
        whole[0] | optionless, *whole[1:], chosen.list.n_unique() == size, ~pl.any_horizontal(formulas)
    )
