"""What stands in an order without being a shopper's choice: free gifts, a bundle's parts, and a customer's repeats."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from eccr.engines import Engine
from eccr.inputs.meanings import PURCHASE
from eccr.inputs.shop import PARTS, Catalog, Shop
from eccr.inputs.wording import count, examples

_ALWAYS = 0.9  # of a product's orders; a part is sometimes out of stock, or swapped
_HABIT = 3  # orders; in fewer, a product with a price was given out of goodwill


@dataclass(frozen=True)
class FreeLines:
    lines: int = 0
    gifts: list[int] = field(default_factory=list)  # products that are only ever given away
    parts: pl.DataFrame = field(default_factory=PARTS.to_frame)

    def applied_to(self, shop: Shop) -> Shop:
        products = shop.catalog.products.with_columns(pl.col("sellable") & ~pl.int_range(pl.len()).is_in(self.gifts))
        return replace(shop, catalog=replace(shop.catalog, products=products), parts=self.parts)

    def account(self, catalog: Catalog) -> list[str]:
        ids = catalog.products["item_id"]
        told = {
            f"  Left out {count(self.lines, 'free line')} of paid orders, as gifts or parts of bundles.": self.lines,
            f"  Only ever given away, so in no list: {examples(ids.gather(self.gifts))}.": self.gifts,
            f"  Not shown with what comes free with them: {examples(ids.gather(self.parts['item']))}.": len(self.parts),
        }
        return [line for line, applies in told.items() if applies]


def without_free_lines(lines: str, catalog: Catalog, engine: Engine) -> tuple[str, FreeLines]:
    """The query `lines` less the free purchases of orders in which something was paid for, and what those show."""
    paid = f"MAX(fate = {PURCHASE} AND NOT free) OVER (PARTITION BY order_key)"
    engine.view("priced", f"SELECT *, fate = {PURCHASE} AND free AND {paid} AS thrown_in FROM ({lines}) keyed")
    engine.view(
        "held",
        f"""SELECT order_key, item, MIN(thrown_in) AS thrown_in, MIN(free) AS free
            FROM priced WHERE fate = {PURCHASE} GROUP BY order_key, item""",
    )
    sales = engine.fetch(
        """SELECT item, COUNT(CASE WHEN thrown_in THEN 1 END) AS given, COUNT(CASE WHEN NOT free THEN 1 END) AS sold,
                  COUNT(CASE WHEN NOT free AND with_free THEN 1 END) AS bringing
           FROM (SELECT *, MAX(thrown_in) OVER (PARTITION BY order_key) AS with_free FROM held) seen GROUP BY item"""
    )
    together = engine.fetch(
        """SELECT a.item AS item, b.item AS other, COUNT(*) AS orders
           FROM held a JOIN held b ON a.order_key = b.order_key WHERE NOT a.free AND b.thrown_in
           GROUP BY a.item, b.item HAVING COUNT(*) > 1"""
    )
    # A fixed bundle always brings its part. Where shoppers pick the parts, a part is free only beside its bundle.
    bundles = sales.filter(pl.col("bringing") >= _ALWAYS * pl.col("sold")).select("item", "sold")
    parts = together.join(bundles, "item").join(sales.select("given", other="item"), "other")
    parts = parts.filter(pl.col("orders") >= _ALWAYS * pl.min_horizontal("sold", "given"))
    sales = sales.join(parts.group_by(item="other").agg(as_part=pl.sum("orders")), "item", "left").fill_null(0)
    price, given = pl.lit(catalog.products["price"].gather(sales["item"])), pl.col("given")
    habitual = (given >= _HABIT) & (price.is_null() | (pl.col("as_part") < _ALWAYS * given))
    gifts = sales.filter(given > 0, pl.col("sold") == 0, (price == 0) | habitual)["item"].sort().to_list()
    parts = parts.filter(~pl.col("other").is_in(gifts)).select("item", "other").sort(pl.all())
    found = FreeLines(int(sales["given"].sum()), gifts, parts.cast(PARTS))
    return "SELECT * FROM priced WHERE NOT thrown_in", found


def mark_repeats(purchases: str, engine: Engine, path: Path) -> None:
    """Write the query `purchases` to `path`, with `again` in place of its `customer`, who is thus never stored."""
    (folder := path.with_suffix("")).mkdir()
    engine.write(purchases, folder / path.name)
    engine.view("by_customer", folder / path.name)
    # An account with most of the orders and most of the range is the till's, or a marketplace's, and stands for many.
    sizes = "COUNT(DISTINCT basket) AS orders, COUNT(DISTINCT item) AS products FROM by_customer"
    engine.view(
        "shared",
        f"""SELECT customer AS account FROM (SELECT customer, {sizes} GROUP BY customer) own
            CROSS JOIN (SELECT {sizes}) shop WHERE 2 * own.orders > shop.orders AND 2 * own.products > shop.products""",
    )
    # Purchases of no known customer are spread by their order, so that no worker gets them all.
    buyer = "COALESCE(customer, CAST(basket AS STRING))"
    nth = f"ROW_NUMBER() OVER (PARTITION BY item, {buyer} ORDER BY day NULLS LAST, basket)"
    engine.write(
        f"""SELECT basket, item, day, session, basket IS NOT NULL AND account IS NULL AND {nth} > 1 AS again
            FROM by_customer LEFT JOIN shared ON customer = account""",
        path,
    )
    shutil.rmtree(folder)
