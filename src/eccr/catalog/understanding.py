"""From a catalog, and what was bought together, to the products' profiles."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.audiences import find_audiences
from eccr.catalog.checks import check_kind_names
from eccr.catalog.fit_mining import mine_fits
from eccr.catalog.kinds import infer_kinds
from eccr.catalog.matches import mine_matches
from eccr.catalog.models import Lexicon
from eccr.catalog.profiles import PROFILES, Profiles, same_kinds
from eccr.config import Config
from eccr.inputs.public import public_attributes
from eccr.inputs.shop import Shop
from eccr.sparse import Flags, Floats, Matrix

_STRONGEST_PAIRS = 30


@dataclass(frozen=True)
class Understanding:
    profiles: Profiles
    lexicon: Lexicon
    traits: Matrix


def understand(
    shop: Shop, tokens: pl.DataFrame, bought: Matrix, sales: Floats, not_products: Flags, config: Config
) -> Understanding:
    """`bought` holds the strength of each co-purchase that is above chance."""
    products = shop.catalog.products
    kinds = infer_kinds(products, tokens, config.kinds)
    check_kind_names(shop.catalog, kinds.names, config)
    alike = same_kinds(kinds.kind, kinds.shop_type, sparse.row_numbers(bought), bought.indices)
    pairs = sparse.best_entries(sparse.with_values(bought, bought.data * ~alike), _STRONGEST_PAIRS)
    pairs = sparse.with_values(pairs, np.ones(pairs.nnz))
    fits, variant_lists, lexicon = mine_fits(shop, tokens, kinds, pairs, config.fit)
    table = kinds.nouns.with_columns(
        kind=kinds.kind,
        kind_name=kinds.kind_name,
        shop_type=kinds.shop_type,
        audience=find_audiences(shop.catalog, tokens),
        is_product=~not_products,
        sellable=products["sellable"],
        fit_unstated=fits.unstated,
        sales=sales,
    )
    public = replace(shop.catalog, attributes=public_attributes(shop.catalog, config.named_columns))
    matches = mine_matches(public, tokens, kinds, lexicon, pairs, config.matches)
    return Understanding(
        Profiles(table.select(*PROFILES).cast(PROFILES), fits, matches, variant_lists), lexicon, kinds.traits
    )
