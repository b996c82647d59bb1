"""WooCommerce's import.

It looks an ID up in the meta `_original_id` first, which an unfinished import leaves behind, and which an export may
not show. So a product goes by its SKU wherever it has one of its own.
"""

from typing import ClassVar

import polars as pl

from eccr.errors import ConfigError
from eccr.exports.platforms.base import LINK_ID, Format
from eccr.exports.table import without_formulas

_BY_ID = r"^id:\d+$"
# PHP takes "0" for an empty cell; the others would be read as an ID, an escape or a quotation.
_MISREAD = rf"""^0$|{_BY_ID}|\\(,|$)|^"|^'[=+\-@]"""
_SKU = pl.when(pl.col("sku") == LINK_ID, ~pl.col("sku").str.contains(_MISREAD)).then("sku")


class WooCommerce(Format):
    name = "WooCommerce"
    link_columns: ClassVar = {"page": "Upsells", "cart": "Cross-sells"}
    reason_columns: ClassVar = {"page": "Meta: eccr_reasons", "cart": "Meta: eccr_cart_reasons"}
    mark_columns: ClassVar = {"page": "Meta: eccr_links", "cart": "Meta: eccr_cart_links"}
    snippet = "woocommerce.php"
    snippet_slots = ("page", "cart")
    between = ", "
    cannot_express = "they have no SKU that the importer would read back, and no ID that it would take for theirs"
    how_to_import = (
        'Import it under Products > Import, with "Update existing products" ticked. '
        'In later exports, tick "Export custom meta": there the shop keeps which links are eccr\'s.'
    )

    def check(self) -> None:
        if not self.listings[f"{self.slot}_links"].count():
            raise ConfigError(
                f"This model's catalog had no {self.link_columns[self.slot]} column, so an import would wipe the links "
                'that were set by hand. Export the products with "Export all columns", and fit again.'
            )

    def keys(self) -> dict[str, pl.Expr]:
        return {"SKU": pl.coalesce(_SKU, self._id())}

    def token(self) -> pl.Expr:
        return pl.coalesce(_escaped(_SKU), self._id())

    def mark(self) -> pl.Expr:
        # The ID outlasts a change of SKU. The SKU is all that an export tells of a product in the trash.
        return pl.concat_str(
            pl.format("id:{}", "platform_id"), _escaped(_SKU), separator=self.between, ignore_nulls=True
        )

    def kept(self, shown: pl.Expr, token: pl.Expr) -> pl.Expr:
        # The importer finds no SKU in the trash, which an export leaves out. It would drop that link.
        by_id = shown.str.contains(_BY_ID) & ~shown.str.strip_prefix("id:").is_in(self._misleading_ids())
        return pl.coalesce(token, pl.when(by_id).then(shown))

    def apart(self) -> pl.Expr:
        return _SKU.is_null() & pl.col("sku").is_not_null()  # a blank cell beside their ID would wipe their SKU

    def finish(self, rows: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
        by_id = pl.col("SKU").str.contains(_BY_ID)
        rows = rows.select(
            pl.when(by_id).then(pl.col("SKU").str.strip_prefix("id:")).alias("ID"),
            pl.when(~by_id).then("SKU"),
            pl.exclude("SKU"),
        )
        unused = [key for key in ("ID", "SKU") if not rows[key].count()][:1]
        return rows.drop(unused).select(without_formulas(*rows.drop(unused).columns))

    def _id(self) -> pl.Expr:
        return pl.when(~pl.col("platform_id").is_in(self._misleading_ids())).then(pl.format("id:{}", "platform_id"))

    def _misleading_ids(self) -> list[str]:
        return self.listings.filter(pl.col("original_id") != pl.col("platform_id"))["original_id"].to_list()


def _escaped(sku: pl.Expr) -> pl.Expr:
    return sku.str.replace_all(",", "\\,", literal=True)
