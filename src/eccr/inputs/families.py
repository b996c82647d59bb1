"""What a product takes from its variants."""

import polars as pl

_INHERITED = ("description", "product_type", "categories", "tags", "url", "image")


def with_parents(products: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    """What a parent lacks, even a row of its own, comes from its variants. Both frames have a product's columns."""
    shown = ~pl.col("withheld")
    families = variants.group_by("item_id").agg(
        pl.col("title", *_INHERITED).filter(shown).drop_nulls().first(),
        pl.col("price").filter(shown).min(),
        pl.col("available", "sellable").fill_null(True).any(),
    )
    families = families.join(_shared_titles(variants), "item_id", "left")
    products = products.join(families, "item_id", "full", coalesce=True)
    return products.select(
        "item_id",
        *(pl.coalesce(column, f"{column}_right") for column in (*_INHERITED, "price", "sellable")),
        title=pl.coalesce("title", "shared", "title_right"),
        available=pl.coalesce("available_right", "available"),
    )


def _shared_titles(variants: pl.DataFrame) -> pl.DataFrame:
    """`Tee - Red` and `Blue Tee` are a `Tee`: the words that all titles have, before any options."""
    title = pl.col("title")
    titles = variants.select("item_id", "title").drop_nulls().unique().sort("item_id", "title")
    titles = titles.filter(pl.len().over("item_id") > 1)
    words = titles.with_columns(
        titles=pl.len().over("item_id"), word=title.str.replace(r"^(.+) [-–|] .*", "$1").str.split(" ")
    ).explode("word")
    everywhere = title.n_unique().over("item_id", "word") == pl.col("titles")
    words = words.filter(everywhere, title == title.first().over("item_id"))
    shared = pl.col("word").str.join(" ").str.replace(r"(?i)( (for|in|with))+$", "").str.strip_chars(" ,-–|/")
    return words.group_by("item_id").agg(shared=shared).filter(pl.col("shared") != "")


def lift_shared(attributes: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    """A value that all of a product's variants have belongs to the product. Both frames are numbered."""
    own = pl.col("variant").is_not_null()
    holders = pl.col("variant").n_unique().over("item", "name", "value")
    lifted = attributes.filter(own).join(variants.group_by("item").len(), "item")
    lifted = lifted.with_columns(pl.when(holders < pl.col("len")).then("variant")).drop("len")
    return pl.concat([attributes.filter(~own), lifted])
