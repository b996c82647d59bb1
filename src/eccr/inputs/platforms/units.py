"""From one row for each product and variant to a `Catalog`: what is the same for every platform."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from eccr.inputs.assemble import assemble, clean_titles, plain_text
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import PRODUCTS, Catalog
from eccr.inputs.tables import Table

OPTION_CELLS = [f"Option{number} {part}" for number in (1, 2, 3) for part in ("Name", "Value", "Linked To")]
LISTED = pl.Schema(
    {
        "sku": pl.String(),
        "name": pl.String(),  # as an order line spells it
        "vendor": pl.String(),
        "price": pl.Float64(),
        "platform_id": pl.String(),
        "link_id": pl.String(),  # its name in the two lists of links; null on a row that an import cannot address
        "shop_title": pl.String(),  # untouched, for an import that wants it back
        "page_links": pl.List(pl.String()),
        "cart_links": pl.List(pl.String()),
        # Those of the links that the shop itself marks as eccr's, and the reasons that it holds for them.
        "page_ours": pl.List(pl.String()),
        "cart_ours": pl.List(pl.String()),
        "page_reasons": pl.String(),
        "cart_reasons": pl.String(),
        # Shopify's import wants these back, untouched: the status, and the `OPTION_CELLS` of each variant in order.
        "status": pl.String(),
        "options": pl.List(pl.Struct(dict.fromkeys(OPTION_CELLS, pl.String()))),
        "on_hand": pl.Boolean(),  # Shopify: counted above 0, or untracked. Null if the export has no count.
        "original_id": pl.String(),  # WooCommerce: another ID that its importer takes to mean this product
    }
)
UNITS = pl.Schema({"row": pl.UInt32(), "variant_id": pl.String(), **PRODUCTS, **LISTED})
LONGEST_VALUE = 255  # longer ones are prose or an app's data
_ALIASES = {"brands": "brand", "color_pattern": "color"}
_MAKERS = {"vendor": "brand", "manufacturer": "brand"}
_IS_VARIANT = pl.col("variant_id").is_not_null()


def catalog_of(
    table: Table, platform: str, units: pl.DataFrame, facts: pl.DataFrame, *, displayed: pl.DataFrame
) -> Catalog:
    """`units` has columns of `UNITS`, with no `variant_id` on a product's own row. `facts` name their unit's `row`.

    `displayed` are more facts, which the storefront shows. They make a name public, unless other facts have it too.
    """
    units = pl.concat([UNITS.to_frame(), units.select(name for name in UNITS if name in units)], how="diagonal_relaxed")
    units = units.with_columns(plain_text(units["description"]))
    # A total or a note under the table has something in the id column, and nothing that describes a product.
    described = pl.any_horizontal(pl.col("title", "description", "product_type", "url", "image").is_not_null())
    units = units.drop_nulls("item_id").filter(
        (described | (pl.col("categories").list.len() > 0)).any().over("item_id")
    )
    every = pl.concat([facts, displayed])
    names = _attribute_names(every["name"].drop_nulls().unique())
    attributes = _attributes(table, units, every, names)
    shown, others = ({names[name] for name in some.drop_nulls()["name"].unique()} for some in (displayed, facts))

    brands = attributes.filter(name="brand").group_by("item_id").agg(brand=pl.col("value").min())
    listings = units.join(brands, "item_id", "left", maintain_order="left").with_columns(vendor="brand")
    listings = listings.filter(pl.any_horizontal(pl.col("sku", "name", "link_id").is_not_null()))
    catalog = assemble(
        table.name,
        units.filter(~_IS_VARIANT),
        units.filter(_IS_VARIANT),
        attributes,
        listings.select("item_id", "variant_id", *LISTED).unique(maintain_order=True),
        platform,
    )
    return replace(catalog, displayed=tuple(sorted(shown - others)))


def variant_ids(options: pl.Expr, *ids: pl.Expr) -> pl.Expr:
    """The first of `ids` that nothing else in the catalog has, or else one such as `crew-tee:Black/S`."""
    own = (pl.when(~one.is_duplicated() & ~one.is_in(pl.col("item_id").implode())).then(one) for one in ids)
    spelt = pl.concat_str("item_id", options.fill_null(""), separator=":")
    repeat = pl.int_range(1, pl.len() + 1).over("item_id", options)
    return pl.coalesce(*own, pl.when(repeat == 1).then(spelt).otherwise(pl.format("{}#{}", spelt, repeat)))


def _attribute_names(written: Iterable[str]) -> dict[str, str]:
    names = {name: _ALIASES.get(snake_case(name), snake_case(name)) for name in written}
    # Beside a brand, a vendor or manufacturer may be a supplier.
    return names if "brand" in names.values() else {name: _MAKERS.get(to, to) for name, to in names.items()}


def _attributes(table: Table, units: pl.DataFrame, facts: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    ignored = ["", *(_ALIASES.get(name, name) for name in map(snake_case, table.settings.ignore_columns))]
    ignored += [_MAKERS[name] for name in ignored if name in _MAKERS and name not in names.values()]
    value = pl.col("value")
    facts = (
        facts.with_columns(pl.col("name").replace_strict(names, return_dtype=pl.String), clean_titles(facts["value"]))
        .filter(
            ~pl.col("name").is_in(ignored) & ~pl.col("name").str.starts_with("eccr_"),
            value.str.len_chars() <= LONGEST_VALUE,
            ~value.str.contains(r'^(\w+://|[\[{]\s*["{]|a:\d+:\{|field_\w{13}$)'),  # links, and data that apps keep
        )
        .join(units.select("row", "item_id", "variant_id"), "row")
        .drop("row")
    )
    variants = units.filter(_IS_VARIANT).select("item_id", "variant_id").unique()
    own, shared = facts.filter(_IS_VARIANT), facts.filter(~_IS_VARIANT)
    # A parent lists every option, but each holds only for the variants that have it, or that leave the choice open.
    inherited = (
        shared.join(own, ["item_id", "name"], "semi")
        .drop("variant_id")
        .join(variants, "item_id")
        .join(own, ["item_id", "variant_id", "name"], "anti")
    )
    return pl.concat([shared.join(own, ["item_id", "name"], "anti"), own, inherited], how="diagonal").unique()
