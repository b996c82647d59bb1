"""All that is known of the products, and the one definition of each test on a pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog import knowledge
from eccr.catalog.fit import Fits, signs
from eccr.catalog.matches import Matches
from eccr.sparse import Flags, Ints, compiled

PROFILES = pl.Schema(
    {
        "kind": pl.Int32(),  # -1 where unknown
        "kind_name": pl.String(),
        "shop_type": pl.Int32(),  # -1 where unknown
        "noun": pl.String(),
        "plural": pl.Boolean(),
        "audience": pl.Int32(),  # one bit for each group that the product is for; 0 for anyone
        "is_product": pl.Boolean(),  # false for fees and for what comes with every order
        "sellable": pl.Boolean(),
        "fit_unstated": pl.Boolean(),
        "sales": pl.Int32(),  # orders, or co-purchase links
    }
)


@compiled
def is_same_kind(one: tuple[int, int, int], other: tuple[int, int, int]) -> bool:
    """Each side is a product's number, kind and type."""
    return (one[0] == other[0]) | ((one[1] == other[1]) & (one[1] >= 0)) | ((one[2] == other[2]) & (one[2] >= 0))


@compiled
def _same_kinds(kinds: Ints, types: Ints, items: Ints, others: Ints, found: Flags) -> None:
    for pair in range(len(items)):
        item, other = items[pair], others[pair]
        found[pair] = is_same_kind((item, kinds[item], types[item]), (other, kinds[other], types[other]))


def same_kinds(kinds: Ints, types: Ints, items: Ints, others: Ints) -> Flags:
    found = np.empty(len(items), np.bool_)
    _same_kinds(kinds, types, sparse.ints(items), sparse.ints(others), found)
    return found


@dataclass(frozen=True)
class Profiles:
    """Tests take arrays of pairs. Either side may be a product's `item` or a variant's list number."""

    products: pl.DataFrame  # PROFILES
    fits: Fits
    matches: Matches
    variant_lists: Ints

    @cached_property
    def kinds(self) -> Ints:
        return sparse.ints(self.products["kind"])

    @cached_property
    def types(self) -> Ints:
        return sparse.ints(self.products["shop_type"])

    @cached_property
    def offered(self) -> Flags:
        """The products that may be recommended whenever they are in stock."""
        return np.array(self.products["is_product"] & self.products["sellable"])

    @cached_property
    def consumable(self) -> Flags:
        """The products that are eaten or used on the body. One of an unknown kind counts as most of the shop does."""
        kinds = knowledge.kinds()
        of_kind = kinds["department"].is_in(knowledge.words("consumable_departments"))
        found = self.products["kind_name"].replace_strict(kinds["kind"], of_kind, default=None, return_dtype=pl.Boolean)
        return found.fill_null(2 * found.sum() > found.count()).to_numpy()

    def same_kind(self, lists: Ints, others: Ints) -> Flags:
        return same_kinds(self.kinds, self.types, self.fits.owners[lists], self.fits.owners[others])

    def fit(self, lists: Ints, others: Ints) -> np.ndarray:
        """1 where they fit, -1 where they do not, and 0 where that is unknown."""
        return signs(self.fits.verdicts(lists, others))

    def match(self, items: Ints, others: Ints) -> Flags:
        return self.matches.shared(items, others)[1] >= 0

    def coherent(self, items: Ints, others: Ints, complement: Flags | bool = True) -> Flags:
        """The paper's equation 1: a complement that is compatible or relevant."""
        return np.asarray(complement & ((self.fit(items, others) > 0) | self.match(items, others)))

    def recommendable(self, lists: Ints, others: Ints) -> Flags:
        """Not the anchor's kind, not a wrong fit, and for sale. Stock is checked when a list is read."""
        return np.asarray(~self.same_kind(lists, others) & (self.fit(lists, others) >= 0) & self.offered[others])

    def to_tables(self) -> dict[str, pl.DataFrame]:
        return {
            "profiles": self.products,
            "fits": self.fits.table,
            "matches": self.matches.table,
            "list_owners": pl.DataFrame({"item": self.fits.owners}),
            "variant_lists": pl.DataFrame({"list": self.variant_lists}),
        }

    @classmethod
    def from_tables(cls, tables: Mapping[str, pl.DataFrame]) -> Self:
        products = tables["profiles"]
        owners = sparse.ints(tables["list_owners"]["item"])
        return cls(
            products,
            Fits(tables["fits"], owners, tables["compatible"], products["fit_unstated"].to_numpy()),
            Matches(tables["matches"], len(products)),
            sparse.ints(tables["variant_lists"]["list"]),
        )


TABLES = ("profiles", "fits", "compatible", "matches", "list_owners", "variant_lists")
