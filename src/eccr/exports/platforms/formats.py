"""Every platform's format, and the two that need no module of their own."""

from typing import ClassVar

import polars as pl

from eccr.exports.platforms.base import LINK_ID, Format, unless
from eccr.exports.platforms.shopify import Shopify
from eccr.exports.platforms.woocommerce import WooCommerce


class Magento(Format):
    name = "Magento"
    link_columns: ClassVar = {"page": "related_skus", "cart": "crosssell_skus"}
    reason_columns: ClassVar = {"page": "eccr_reasons"}
    snippet = "magento.phtml"
    only_adds = True
    cannot_express = "a list of SKUs has no escape for a comma, nor for a spreadsheet's formula"
    how_to_import = 'Import it under System > Data Transfer > Import, as Products, with the behavior "Add/Update".'

    def keys(self) -> dict[str, pl.Expr]:
        return {"sku": unless(LINK_ID)}

    def token(self) -> pl.Expr:
        return unless(LINK_ID, ",|^__EMPTY__VALUE__$")  # that word would delete the product's links

    def kept(self, shown: pl.Expr, token: pl.Expr) -> pl.Expr:
        return token  # only to set its position: a link that is left out stays in the shop

    def finish(self, rows: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
        links = self.link_columns[self.slot]
        positions = pl.int_ranges(1, pl.col(links).str.count_matches(",") + 2).cast(pl.List(pl.String)).list.join(",")
        return rows.insert_column(2, positions.alias(links.replace("_skus", "_position")))


class Google(Format):
    name = "Google Merchant Center"
    link_columns: ClassVar = {"page": "related_product"}
    endings = (".tsv", ".txt", ".csv")
    most_links = 30
    cannot_express = "a related product's id may hold only letters, digits, underscores and dashes"
    how_to_import = "Add it in Merchant Center as a supplemental data source of the feed that was fitted."

    def keys(self) -> dict[str, pl.Expr]:
        return {"id": unless(LINK_ID, r"[\t\r\n]")}

    def token(self) -> pl.Expr:
        return unless(LINK_ID, r"[^A-Za-z0-9_\-]")

    def target(self, shown: pl.Expr) -> pl.Expr:
        return shown.str.replace(r"(?i)^\w+:id:", "")

    def added(self, token: pl.Expr, basis: pl.Expr) -> pl.Expr:
        relation = pl.when(basis == "bought_together").then(pl.lit("often_bought_with")).otherwise(pl.lit("accessory"))
        return pl.format("{}:id:{}", relation, token)


FORMATS: dict[str, type[Format]] = {
    "shopify": Shopify,
    "woocommerce": WooCommerce,
    "magento": Magento,
    "google": Google,
}
