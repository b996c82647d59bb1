"""All that is known of the products, and the one definition of each test on a pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.fit import Fits, signs
from eccr.catalog.matches import Matches
from eccr.catalog.relations import Relations, with_agreement
from eccr.catalog.words import numbered
from eccr.knowledge import shipped
from eccr.sparse import Flags, Floats, Ints

PROFILES = pl.Schema(
    {
        "kind": pl.Int32(),  # -1 where unknown
        "kind_name": pl.String(),
        "sureness": pl.Float32(),  # the chance that the kind is right
        "source": pl.String(),  # of the kind
        "shipped_kind": pl.String(),  # the kind whose marks and purpose hold
        "shop_type": pl.Int32(),  # the shop's own type or last category; -1 where it has none
        "wording": pl.Int32(),  # one number for titles that differ only in colour, pattern or size; else -1
        "set": pl.String(),  # as supplied
        "restricted": pl.String(),
        "noun": pl.String(),
        "brand_named": pl.Boolean(),  # its title has its brand
        "audience": pl.Int32(),  # one bit for each group that the product is for; 0 for anyone
        "is_product": pl.Boolean(),  # false for fees and for what comes with every order
        "sellable": pl.Boolean(),
        "fit_unstated": pl.Boolean(),
        "sales": pl.Int32(),  # orders, or co-purchase links
        "lot": pl.Int32(),  # a number drawn from the id, which breaks ties the same way in every fit
    }
)
_HOME_TRADE = 0.1  # of a shop's products
RANGES = ("range", "name", "pattern")  # the matches that can make a set
_STRAY = 0.05  # of the products of its type
TABLES = ("profiles", "fits", "compatible", "matches", "relations", "list_owners", "variant_lists")


@dataclass(frozen=True)
class Profiles:
    """Tests take arrays of pairs. Either side may be a product's `item` or a variant's list number."""

    products: pl.DataFrame  # PROFILES
    fits: Fits
    matches: Matches
    stated_relations: pl.DataFrame  # RELATIONS
    variant_lists: Ints
    known_relations: Relations | None = None  # of other profiles with the same kinds

    @cached_property
    def relations(self) -> Relations:
        if self.known_relations:
            return self.known_relations
        names = self.products.select(kind="kind_name", number="kind").drop_nulls().unique().sort("number")
        return Relations(self.stated_relations, names)

    @cached_property
    def kinds(self) -> Ints:
        return sparse.ints(self.products["kind"])

    @cached_property
    def types(self) -> Ints:
        return sparse.ints(self.products["shop_type"])

    @cached_property
    def sureness(self) -> Floats:
        return sparse.floats(self.products["sureness"])

    @cached_property
    def guessed(self) -> Flags:
        """The products whose kind is the student's."""
        return self.products["source"].eq_missing("student").to_numpy()

    @cached_property
    def stray(self) -> Flags:
        """The products that are read as another kind than nearly all that the shop files with them."""
        filed, alike = pl.len().over("shop_type"), pl.len().over("shop_type", "kind")
        odd = (pl.col("shop_type") >= 0) & (alike < _STRAY * filed) & (alike.max().over("shop_type") > filed / 2)
        return self.products.select(odd & pl.col("source").eq_missing("shipped")).to_series().to_numpy()

    @cached_property
    def lots(self) -> Ints:
        return sparse.ints(self.products["lot"])

    @cached_property
    def sets(self) -> Ints:
        return sparse.ints(numbered(self.products["set"])[0])

    @cached_property
    def _restrictions(self) -> Ints:
        return sparse.ints(numbered(self.products["restricted"])[0])

    @cached_property
    def rivals(self) -> Ints:
        """Products with one number replace each other. In a kind that goes with itself, each has its own."""
        size, kinds, wordings = len(self.kinds), self.kinds, self.products["wording"].to_numpy()
        alone = -1 - np.arange(size)
        of_kind = np.where(self.relations.rows(kinds, kinds) >= 0, alone, size + kinds)
        return sparse.ints(np.where(kinds >= 0, of_kind, np.where(wordings >= 0, wordings, alone)))

    @cached_property
    def offered(self) -> Flags:
        """The products that may be recommended whenever they are in stock."""
        products = self.products
        return np.array(
            products["is_product"] & products["sellable"] & products["restricted"].ne_missing("prescription")
        )

    @cached_property
    def _shipped_kinds(self) -> Ints:
        return shipped.numbers(self.products["shipped_kind"])

    @cached_property
    def in_ranges(self) -> Flags:
        """The products of kinds that are sold in matching ranges."""
        return shipped.has_mark("range")[self._shipped_kinds]

    @cached_property
    def by_model(self) -> Flags:
        """The products of kinds that work only with particular models."""
        return shipped.has_mark("model")[self._shipped_kinds]

    @cached_property
    def devices(self) -> Flags:
        return shipped.has_mark("device")[self._shipped_kinds]

    @cached_property
    def sized(self) -> sparse.Matrix:
        """Products x the shipped dimensions that concern their kinds."""
        marks = np.stack([shipped.has_mark(name) for name in shipped.dimensions()], axis=1)
        kinds, dimensions = np.nonzero(marks)
        return sparse.matrix(kinds, dimensions, 1, marks.shape)[self._shipped_kinds]

    @cached_property
    def trades(self) -> Ints:
        return sparse.ints(np.append(shipped.kinds()["trade"].rle_id() + 1, 0)[self._shipped_kinds])

    @cached_property
    def at_home(self) -> Floats:
        """How usual each product's trade is in this shop, up to 1. A stray is often a misreading."""
        share = np.bincount(self.trades)[self.trades] / len(self.trades) / _HOME_TRADE
        read = (self.products["source"] == "shipped").fill_null(False).to_numpy() & (self.trades > 0)
        return sparse.floats(np.where(read, share.clip(0.1, 1), 1))

    def same_kind(self, lists: Ints, others: Ints) -> Flags:
        return np.asarray(self.rivals[self.fits.owners[lists]] == self.rivals[self.fits.owners[others]])

    def fit(self, lists: Ints, others: Ints) -> np.ndarray:
        """1 where they fit, -1 where they do not, and 0 where that is unknown."""
        return signs(self.fits.verdicts(lists, others))

    def match(self, items: Ints, others: Ints) -> Flags:
        return self.matches.shared(items, others)[1] >= 0

    def same_set(self, items: Ints, others: Ints) -> Flags:
        """Of one supplied set or, unless both were given theirs, of one range by their columns or names."""
        mine, theirs = self.sets[items], self.sets[others]
        return np.where((mine >= 0) & (theirs >= 0), mine == theirs, self.matches.share(items, others, *RANGES))

    def relation(self, items: Ints, others: Ints) -> Ints:
        """The row of `relations.numbered` that calls for each pair, or -1."""
        rows = self.relations.rows(self.kinds[items], self.kinds[others])
        within = np.flatnonzero(self.relations.within_sets[rows])
        if len(within):
            rows[within[~self.same_set(items[within], others[within])]] = -1
        return rows

    def corrected(self, items: Ints, others: Ints) -> Floats:
        """1 where the merchant said that their kinds go together, -1 where that they do not, and else 0."""
        return sparse.values_at(self.relations.corrected, self.kinds[items], self.kinds[others])

    def restricted(self, lists: Ints, others: Ints) -> Flags:
        """Restricted goods appear only beside their own class, or where a relation calls for them."""
        items, classes = self.fits.owners[lists], self._restrictions
        barred = np.asarray((classes[others] >= 0) & (classes[others] != classes[items]))
        if barred.any():
            barred[barred] = self.relation(items[barred], others[barred]) < 0
        return barred

    def coherent(self, items: Ints, others: Ints, complement: Flags | bool = True) -> Flags:
        """The paper's equation 1: a complement that is compatible or relevant."""
        return np.asarray(complement & ((self.fit(items, others) > 0) | self.match(items, others)))

    def recommendable(self, lists: Ints, others: Ints) -> Flags:
        """Not the anchor's kind, not a wrong fit, not restricted, and for sale. Stock is checked in serving."""
        barred = self.same_kind(lists, others) | (self.fit(lists, others) < 0) | self.restricted(lists, others)
        return np.asarray(~barred & self.offered[others])

    def to_tables(self) -> dict[str, pl.DataFrame]:
        return {
            "profiles": self.products,
            "fits": self.fits.table,
            "matches": self.matches.table,
            "relations": self.stated_relations,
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
            with_agreement(tables["relations"]),
            sparse.ints(tables["variant_lists"]["list"]),
        )
