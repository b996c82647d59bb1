"""The profile of one more product, read the way the catalog's were."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.fit import FITS, Fits
from eccr.catalog.kinds import infer_kinds
from eccr.catalog.matches import MATCHES, Matches, attribute_of
from eccr.catalog.models import LINE, Lexicon
from eccr.catalog.profiles import PROFILES, Profiles
from eccr.catalog.statements import read_statements, with_spelt_values
from eccr.catalog.words import find_phrases, stems, tokenise
from eccr.config import Config, KindSettings
from eccr.inputs.assemble import unescaped
from eccr.inputs.headers import snake_case
from eccr.inputs.shop import ATTRIBUTES, COMPATIBLE, PRODUCTS, Catalog
from eccr.sparse import Ints

_CLOSE = 0.4


@dataclass(frozen=True)
class Newcomer:
    """Rows of `PROFILES`, `FITS` and `MATCHES`, without a number yet."""

    product: pl.DataFrame
    fits: pl.DataFrame
    matches: pl.DataFrame

    def among(self, profiles: Profiles, items: Ints) -> Profiles:
        """The profiles of `items` (ascending), numbered from 0, and then this product's."""
        size = len(items) + 1

        def joined(table: pl.DataFrame, mine: pl.DataFrame, schema: pl.Schema, number: str) -> pl.DataFrame:
            kept = table.filter(pl.col(number).is_in(pl.Series(items).implode()))
            kept = kept.with_columns(pl.Series(number, np.searchsorted(items, kept[number]), pl.Int32))
            return pl.concat([kept, mine.with_columns(pl.lit(size - 1).alias(number)).select(*schema).cast(schema)])

        products = pl.concat([profiles.products[items], self.product])
        fits = joined(profiles.fits.table, self.fits, FITS, "list")
        return Profiles(
            products,
            Fits(fits, np.arange(size, dtype=np.int32), COMPATIBLE.to_frame(), products["fit_unstated"].to_numpy()),
            Matches(joined(profiles.matches.table, self.matches, MATCHES, "item"), size),
            sparse.ints([]),
        )


def profile_beside(
    title: str,
    attributes: Mapping[str, str],
    products: pl.DataFrame,
    profiles: Profiles,
    lookalikes: pl.DataFrame,
    lexicon: Lexicon,
    config: Config,
) -> Newcomer:
    """`lookalikes` has the `list` and `likeness` of the products with the nearest titles."""
    texts = unescaped(pl.Series(list(attributes.values()), dtype=pl.String))
    cells = dict(zip(map(snake_case, attributes), texts, strict=True))
    row = pl.DataFrame([{"item_id": "", "title": title, "product_type": cells.pop("product_type", None)}], PRODUCTS)

    # Its lookalikes, with their kinds held fixed, give its words their sense in this shop.
    near, known = products[lookalikes["list"]], profiles.products[lookalikes["list"]]
    fixed = {item_id: kind for item_id, kind in zip(near["item_id"], known["kind_name"], strict=True) if kind}
    together = pl.concat([row.select(near.columns), near])
    settings = KindSettings(infer=config.kinds.infer, products=fixed, types=config.kinds.types)
    kinds = infer_kinds(together, tokenise(together["title"]), settings)
    # Far titles that share a word or two would otherwise vote it into their kind.
    grounded = kinds.in_title[0] or row["product_type"][0] or (lookalikes["likeness"] >= _CLOSE).any()
    name = kinds.kind_name[0] if grounded else None
    kin = profiles.products.with_row_index("list").filter(pl.col("kind_name") == pl.lit(name, pl.String))
    typed = products["product_type"].str.to_lowercase() == (row["product_type"][0] or "").lower()
    types = (profiles.products.filter(typed) if typed.any() else kin)["shop_type"].mode().sort()

    columns = pl.DataFrame([(0, None, name, value) for name, value in cells.items()], ATTRIBUTES, orient="row")
    tokens, stored = tokenise(row["title"]), profiles.fits.table
    stated = read_statements(Catalog(row, attributes=columns), tokens, lexicon, config.fit)
    of_kin = stored.filter(pl.col("list").is_in(kin["list"].cast(pl.Int32).implode()), ~pl.col("negated"))
    if config.fit.infer and len(of_kin):
        known = stored.join(of_kin, on="attribute", how="semi").with_columns(kind=0)
        stated = with_spelt_values(stated, tokens, sparse.ints([0]), known)
    of_kin = of_kin.filter(pl.col("attribute") == "model")
    # A product of a new kind is bound as the others are that name its line of models.
    line = pl.col("key").str.extract(LINE)
    peers = of_kin if len(kin) else stored.join(stated, on=[pl.col("attribute"), line], how="semi")
    dimension = peers.filter(attribute="model")["dimension"].mode().sort().first()
    families = stored.select("attribute", "key", "family", usual="shown").unique(["attribute", "key"])
    fits = stated.join(families, on=["attribute", "key"], how="left", maintain_order="left").with_columns(
        family=pl.coalesce("family", "key"),
        shown=pl.coalesce("usual", "shown"),
        dimension=pl.when(pl.col("attribute") != "model")
        .then("attribute")
        .when(~pl.col("negated"))
        .then(pl.lit(dimension)),
        is_device=~pl.col("cued") & bool(of_kin["is_device"].any()),
    )

    values = profiles.matches.table.filter(pl.col("weight") > 0).unique(
        ["attribute", "value"], keep="first", maintain_order=True
    )
    titled = values.filter(pl.col("attribute") != "brand")
    titled = titled.filter(pl.col("value").is_in(find_phrases(tokens, titled["value"])["phrase"].implode()))
    given = columns.select(
        attribute=pl.Series(map(attribute_of, cells), dtype=pl.String), value=stems(columns["value"])
    )
    product = kinds.nouns.head(1).with_columns(
        kind=pl.lit(kin["kind"].first() if len(kin) else -1),
        kind_name=pl.lit(name),
        shop_type=pl.lit(types[0] if len(types) else -1),
        audience=0,
        is_product=True,
        sellable=True,
        fit_unstated=dimension is not None and fits.is_empty(),
        sales=0,
    )
    matches = pl.concat([titled, values.join(given, on=["attribute", "value"], how="semi")]).unique(
        ["attribute", "value"]
    )
    return Newcomer(product.select(*PROFILES).cast(PROFILES), fits, matches)
