"""Verdicts and facts for any pair of a saved model, by the same definitions that built its lists."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from eccr import sparse
from eccr.behaviour.graphs import Graphs
from eccr.lists.facts import Facts
from eccr.lists.newcomers import Newcomers
from eccr.lists.saved import Saved
from eccr.lists.schema import LISTS
from eccr.lists.scoring import Scorer
from eccr.lists.shortfall import what_it_lacked
from eccr.lists.stages import as_signs
from eccr.ranking.features import Together
from eccr.ranking.index import ProductIndex
from eccr.ranking.walks import Paths
from eccr.sparse import Flags, Ints, Matrix
from eccr.store.versions import Version

_SAID_BY = {
    "label": "People labelled this pair",
    "teacher": "The teacher judged this pair",
    "merchant": "The shop marked this pair",
    "orders": "One comes free with the other in the shop's orders, which marks this pair",
}


def _pair(one: int, other: int) -> tuple[Ints, Ints]:
    return np.array([one], np.int32), np.array([other], np.int32)


class Judge:
    def __init__(self, version: Version) -> None:
        self._version, self.saved = version, Saved(version)
        self.profiles = self.saved.profiles

    def same_kind(self, lists: Ints, others: Ints) -> Flags:
        return self.profiles.same_kind(lists, others)

    def fit(self, lists: Ints, others: Ints) -> np.ndarray:
        return self.profiles.fit(lists, others)

    def best_for(self, anchor: int, others: Ints) -> Ints:
        """Those that could fit the anchor's list: known fits first, then best sellers, then by a lot of the pair's."""
        profiles, lists = self.profiles, np.full(len(others), anchor, np.int32)
        fit, item = profiles.fit(lists, others), profiles.fits.owners[anchor]
        order = np.lexsort(
            (profiles.lots[others] ^ profiles.lots[item], -profiles.products["sales"].to_numpy()[others], -fit)
        )
        usable = (fit > 0) | ((fit == 0) & ~profiles.fits.doubtful(lists, others))
        usable &= profiles.offered[others] & ~profiles.restricted(lists, others)
        return sparse.ints(others[order][usable[order]])

    @cached_property
    def _facts(self) -> Facts:
        links, width = self.saved.learnt_relations, self.profiles.relations.width
        return Facts(self.profiles, sparse.matrix(links["number"], links["other_number"], 1, (width, width)))

    @cached_property
    def _bought(self) -> Matrix:
        return sparse.with_values(self.saved.bought, np.ceil(self.saved.bought.data))

    def orders(self, item: int, other: int) -> int:
        """How many orders or links hold both products."""
        return int(sparse.values_at(self._bought, *_pair(*sorted((item, other))))[0])

    def facts(self, anchor: int, other: int) -> dict[str, Any]:
        """What `evidence` reads, for any pair of lists."""
        items = self.profiles.fits.owners[[anchor, other]].tolist()
        mine, theirs = (self.profiles.products["kind_name"][item] for item in items)
        found = {"orders": self.orders(*items) or None, "anchor_kind": mine, "other_kind": theirs}
        for table, [row] in zip(self._facts.tables, self._facts.rows(*_pair(anchor, other)), strict=True):
            found |= table.row(row, named=True) if row >= 0 else {}
        return dict.fromkeys(LISTS) | found

    @cached_property
    def _scorer(self) -> Scorer:
        profiles, _, titles, signals = self.saved.reading
        signs = as_signs(self.saved.verdicts, len(profiles.kinds))
        return Scorer(Paths(profiles, ProductIndex(profiles, signals), signs), titles.vectors, signs, None)

    @cached_property
    def _history(self) -> Graphs:
        """As much of the co-purchases as the gate asks about, each pair with the lower number first."""
        standing, counts = self._scorer.paths.signals.standing, self._bought
        empty, company = Graphs.none(counts.shape[0]), standing["company"] * (standing["sales"] + 1)
        given = self._version.scan("links").filter(pl.col("item") < pl.col("other"), relation="co_purchase").collect()
        links = sparse.matrix(given["item"], given["other"], 1, counts.shape)
        graph = replace(empty.co_purchase, counts=counts, recents=counts.data, links=links, company=company)
        return replace(empty, co_purchase=graph)

    def _together(self, item: int, other: int) -> Together:
        either_way = Together.of(self._history, *_pair(*sorted((item, other))))
        return either_way._replace(company=self._history.co_purchase.company[[item]])

    @cached_property
    def _least_confidence(self) -> float:
        return float(self._version.json("about")["config"]["lists"]["min_confidence"])

    def shortfall(self, anchor: int, other: int) -> tuple[float | None, list[str]]:
        """The confidence of a pair that nothing rules out, and why it is not in the anchor's list."""
        if self._version.format == 1:
            return None, [
                "Nothing rules it out, but the evidence was too weak. After a new fit, this says what it lacks."
            ]
        item, pair = int(self.profiles.fits.owners[anchor]), _pair(anchor, other)
        together, least = self._together(item, other), self._least_confidence
        if self._scorer.unconfirmed(*pair, together)[0]:
            return None, ["They would have to be for the same model, and one of them names none."]
        features, _, chances = self._scorer.judge(*pair, together)
        confidence = round(float(chances[0]), 2)
        mine, theirs = (self.profiles.products.row(side, named=True) for side in (item, other))
        if chances[0] >= least:
            return confidence, [f"Its confidence of {confidence:.2f} is enough, but likelier products filled the list."]
        too_low = f"Its confidence is {confidence:.2f}, and it takes {least:g} (lists.min_confidence)."
        orders = float(together.orders[0]) if self._bought.nnz else None
        return confidence, [too_low, *what_it_lacked(features, mine, theirs, orders)]

    def objections(self, anchor: int, other: int, public: bool = False) -> list[str]:
        """Why `other` can never be in the anchor's list. The `public` are told only of kind and fit."""
        profiles, pair = self.profiles, _pair(anchor, other)
        mine, theirs = (profiles.products.row(profiles.fits.owners[side], named=True) for side in (anchor, other))
        found = []
        if profiles.fits.owners[anchor] == other:
            return ["They are the same product."]
        if profiles.same_kind(*pair)[0]:
            alike = f"are of the same kind ({mine['kind_name']})" if mine["kind"] >= 0 else "have much the same title"
            found.append(f"Both {alike}, so one replaces the other.")
        if profiles.fit(*pair)[0] < 0:
            found.append(self._misfit(anchor, other))
        if public:
            return found
        if theirs["restricted"] == "prescription":
            found.append("It is a prescription medicine, and those are never recommended.")
        elif profiles.restricted(*pair)[0]:
            found.append(
                f"It is restricted ({theirs['restricted']}), so it appears only beside goods that call for it."
            )
        if profiles.corrected(profiles.fits.owners[pair[0]], profiles.fits.owners[pair[1]])[0] < 0:
            found.append(f"The shop said that {theirs['kind_name']} does not go with {mine['kind_name']}.")
        for source in self._called_bad.get((profiles.fits.owners[anchor], other), ()):
            found.append(f"{_SAID_BY[source]} as a bad match.")
        if not theirs["is_product"]:
            found.append("It is a fee, a service or part of most orders, rather than something to choose.")
        if not theirs["sellable"]:
            found.append("It is not for sale: a draft, an archived product or a gift card.")
        return found

    @cached_property
    def _called_bad(self) -> dict[tuple[int, int], list[str]]:
        """Who said so of each pair."""
        pairs = self.saved.verdicts.filter(good=False).group_by("item", "other").agg("source")
        return {(item, other): sources for item, other, sources in pairs.iter_rows()}

    def _misfit(self, anchor: int, other: int) -> str:
        fits = self.profiles.fits
        if fits.called_incompatible(*_pair(anchor, other))[0]:
            return "They do not fit: the shop lists them as incompatible."
        sides = fits.rows_of(anchor), fits.rows_of(other)

        def in_both(*columns: str, passive: bool = False) -> set[str]:
            mine, theirs = (
                {tuple(row[name] for name in ("attribute", *columns)) for row in rows if row["passive"] >= passive}
                for rows in sides
            )
            return {attribute for attribute, *_ in mine & theirs}

        agreeing = in_both("family", "negated") | in_both(passive=True)
        differing = in_both() - (agreeing - {"model"})
        one, two = (
            dict.fromkeys("not " * row["negated"] + row["shown"] for row in rows if row["attribute"] in differing)
            for rows in sides
        )
        return f"They do not fit: one is for {', '.join([*one][:4])}, and the other for {', '.join([*two][:4])}."

    @cached_property
    def _newcomers(self) -> Newcomers:
        return Newcomers(self.saved)

    def for_new_product(self, title: str, attributes: Mapping[str, str]) -> pl.DataFrame:
        return self._newcomers.list_for(title, attributes)
