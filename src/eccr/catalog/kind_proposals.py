"""The kinds that a product's title, type, categories and tags each propose."""

import polars as pl

from eccr.catalog.heads import is_english, mentions, senses
from eccr.catalog.words import listed, neighbour, stems, tokenise

_MOST_TAGS = 20
_TYPE_WEIGHT, _CATEGORY_WEIGHT = 0.6, 0.15


def shop_labels(products: pl.DataFrame) -> pl.DataFrame:
    """Each product's type and categories, as `row`, `label` and `is_type`. A path counts by its last step."""
    rows = products.with_row_index("row").with_columns(pl.col("row").cast(pl.Int32))
    last_category = pl.col("categories").list.last()
    labels = pl.concat(
        [
            rows.select("row", text=pl.coalesce("product_type", last_category), is_type=True),
            rows.select("row", text="categories", is_type=False).explode("text"),
            rows.select("row", text=pl.col("tags").list.head(_MOST_TAGS), is_type=False).explode("text"),
        ]
    ).drop_nulls()
    texts = labels["text"].unique()
    leaves = texts.str.extract(r"([^>]*[^>\s])[>\s]*$").str.replace_all(r"(\p{L})(\p{Lu}\p{Ll}{2})", "$1 $2")
    named = pl.DataFrame({"text": texts, "leaf": leaves.str.strip_chars(), "label": stems(leaves)})
    labels = labels.join(named, on="text", maintain_order="left")
    labels = labels.filter(~pl.col("label").is_in(listed("placeholders") | {""}))
    general = pl.element().is_in(listed("departments", "audiences", "conjunctions"))
    broad = pl.col("label").str.split(" ").list.eval(general).list.all() | pl.col("label").str.ends_with("accessory")
    labels = labels.with_columns(pl.col("is_type") & ~broad).filter(~pl.col("label").is_in(listed("departments")))
    return labels.unique(["row", "label"], keep="first", maintain_order=True)


def _names_one_thing(named: pl.DataFrame, tokens: pl.DataFrame) -> pl.Series:
    """Which mentions are what their whole label names: "Road Bikes", but not "Pens & Pencils" or "Bike Care"."""
    word = pl.col("word")
    listing = (word.is_in(listed("conjunctions.en", "prepositions.en")) | word.is_in(["&", ",", "/"])).any().over("row")
    ends = tokens.select(neighbour("word", 1).is_null() & ~listing).to_series().gather(named["at"])
    # "Juice nectars" is a list too, where "phone docks" is not.
    things = ((pl.col("prior") >= 0.3) & ~pl.col("served")).sum().over("row")
    return named.select(ends & (things == 1)).to_series()


def _meanings(found: pl.DataFrame) -> pl.DataFrame:
    """One row for each kind that a mention can mean. A good that the table lacks is a kind of its own."""
    meant = found.with_row_index("mention").join(senses(), on="phrase", how="left", maintain_order="left_right")
    # "Short" and "glass" are seldom "shorts" and "glasses".
    doubt = pl.when(pl.col("plural_right") & ~pl.col("plural")).then(0.25).otherwise(1)
    own_kind = pl.col("written").str.to_lowercase().min().over("phrase")
    return meant.with_columns(kind=pl.coalesce("kind", own_kind), weight=pl.col("weight") * doubt).drop("plural_right")


def propose_kinds(tokens: pl.DataFrame, labels: pl.DataFrame, read_titles: bool) -> pl.DataFrame:
    """Every kind proposed for a product, with the `source` phrase or label whose reliability is learnt."""
    from_titles = mentions(tokens if read_titles else tokens.clear()).with_columns(
        source="phrase", in_title=True, is_type=False
    )
    distinct = labels.group_by("label").agg(pl.col("leaf").min()).sort("label")
    label_tokens = tokenise(distinct["leaf"])
    named = mentions(label_tokens if is_english(label_tokens) else label_tokens.clear())
    named = named.with_columns(
        label=distinct["label"].gather(named["row"]), whole=_names_one_thing(named, label_tokens)
    )
    named = named.drop("row")
    unnamed = distinct.join(named.filter(pl.col("prior") >= 0.3), on="label", how="anti").select(
        phrase="label",
        written="leaf",
        plural=pl.col("leaf").str.ends_with("s"),
        prior=0.05,
        weight=1.0,
        served=False,
        label="label",
    )
    from_labels = pl.concat(
        [
            labels.join(named, on="label", maintain_order="left_right"),
            labels.filter("is_type").join(unnamed, on="label", maintain_order="left_right"),
        ],
        how="diagonal",
    ).with_columns(
        source=pl.concat_str("label", "phrase", separator=":"),
        weight=pl.col("weight") * pl.when("is_type").then(_TYPE_WEIGHT).otherwise(_CATEGORY_WEIGHT),
        in_title=False,
    )
    return _meanings(pl.concat([from_titles, from_labels.select(*from_titles.columns, "whole")], how="diagonal"))
