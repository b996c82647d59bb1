"""Lists for one product, for a cart and for the whole catalog, all filtered before they are cut to k."""

import sys
from collections.abc import Callable, Container, Iterable, Sequence
from copy import copy, deepcopy
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eccr.lists.schema import PINNED
from eccr.progress import stage
from eccr.serving.products import Numbers, Products
from eccr.serving.results import Evidence, Recommendation
from eccr.serving.shelf import Shelf
from eccr.serving.stored import CONFIDENCES, MILLION, Block, StoredLists
from eccr.store.versions import Version

if TYPE_CHECKING:
    from eccr.lists.judge import Judge

ALL = sys.maxsize
_ROWS = pl.Schema(
    {"item": pl.Int32(), "other": pl.Int32(), "score": pl.Float64(), "confidence": pl.Float64()}
    | {"basis": pl.String(), "reason": pl.String()}
)

# Recommendations by product number, best first.
Found = dict[int, Recommendation]
# Products that one request does not want, or None if it takes any.
Unwanted = Container[int] | None


class Lookup:
    """Answers from one table of lists: the everyday one, or with `new_only` that of pairs never bought together."""

    def __init__(self, version: Version, products: Products, judge: Callable[[], "Judge"], new_only: bool) -> None:
        self.stored = StoredLists(version, "new_lists" if new_only else "lists", products.ids)
        self._products, self._judge, self._new_only = products, judge, new_only
        self._items, self._lists = products.items.data, products.lists.data
        self._pinned_reason: str = version.json("about").get("pinned_reason", PINNED)
        self._pins: dict[tuple[int, int], Recommendation | None] = {}

    def single(self, shelf: Shelf, unit: int, k: int, unwanted: Unwanted = None) -> Found:
        found: Found = {}
        if pins := shelf.policy.pinned.get(self._items[unit]):
            self._add_chosen(found, (o for o in pins if not shelf.objection(unit, o, pinned=True)), unit, k, unwanted)
        parts = self.stored.parts(self._lists[unit])
        if not shelf.policy.together:
            return self.fill(found, parts, shelf, unit, k, unwanted)
        # Each rule's best product leads, as a pin does. Its next ones fill what the list leaves empty.
        called = list(shelf.called_for(unit, [block.others[row] for block, rows in parts for row in rows]))
        self._add_chosen(found, [other for group in called for other in group[:1]], unit, k, unwanted)
        self.fill(found, parts, shelf, unit, k, unwanted)
        last = min((entry.score for entry in found.values()), default=1.0)
        self._add_chosen(found, [other for group in called for other in group[1:]], unit, k, unwanted, last)
        return found

    def stored_rows(self, shelf: Shelf, unit: int, k: int) -> list[tuple[Block, list[int]]] | None:
        """Where the entries of `single` are stored, or None if the merchant's choices add to them."""
        policy, item, doubtful = shelf.policy, self._items[unit], shelf.doubtful
        if item in policy.pinned or (policy.together and any(anchors[item] for anchors, _ in policy.together)):
            return None
        ruled, parts = self._is_ruled(shelf, unit), []
        for block, rows in self.stored.parts(self._lists[unit]):
            others, taken = block.others, []
            for row in rows:
                if k == 0:
                    break
                if not ((ruled or doubtful[others[row]]) and shelf.objection(unit, others[row])):
                    taken.append(row)
                    k -= 1
            parts.append((block, taken))
        return parts

    def _is_ruled(self, shelf: Shelf, unit: int | None) -> bool:
        """Whether a rule may keep even a product that is not `doubtful` from this unit's list."""
        policy = shelf.policy
        blocks = unit is not None and self._items[unit] in policy.blocked
        return blocks or policy.ceiling is not None or bool(policy.apart)

    def _add_chosen(
        self, found: Found, others: Iterable[int], unit: int, k: int, unwanted: Unwanted, score: float = 1
    ) -> None:
        for other in others:
            wanted = len(found) < k and other not in found and not (unwanted and other in unwanted)
            if wanted and (pin := self._pin(unit, other)):
                found[other] = copy(pin)
                found[other].score = float(score)

    def fill(
        self,
        found: Found,
        parts: Iterable[tuple[Block, range]],
        shelf: Shelf,
        unit: int | None,
        k: int,
        unwanted: Unwanted,
    ) -> Found:
        """Add rows until there are k. Every request runs this loop, hence its local names."""
        ids, titles, doubtful = self._products.ids, self._products.titles, shelf.doubtful
        anchor_id, ruled = None if unit is None else ids[unit], self._is_ruled(shelf, unit)
        for block, rows in parts:
            others, scores, bases, names = block.others, block.scores, block.bases, block.basis_names
            reasons, text, cuts, evidence = block.reasons, block.text, block.cuts, block.evidence
            for row in rows:
                if len(found) >= k:
                    return found
                other = others[row]
                if other in found or (unwanted and other in unwanted):
                    continue
                if (ruled or doubtful[other]) and shelf.objection(unit, other):
                    continue
                code = reasons[row]
                reason = text[cuts[code] : cuts[code + 1]].decode()
                found[other] = Recommendation(
                    ids[other],
                    titles[other],
                    scores[row] / MILLION,
                    names[bases[row]],
                    reason,
                    anchor_id,
                    CONFIDENCES[block.confidences[row]],
                    evidence,
                    row,
                )
        return found

    def cart(self, shelf: Shelf, units: Sequence[int], k: int, unwanted: Unwanted) -> Found:
        """What several of the cart's products call for rises; each entry keeps the reason of its strongest caller."""
        best: Found = {}
        missed: dict[int, float] = {}
        for unit in units:
            for other, entry in self.single(shelf, unit, ALL, unwanted).items():
                missed[other] = missed.get(other, 1) * (1 - entry.score)
                if other not in best or _strength(entry) > _strength(best[other]):
                    best[other] = entry
        items = {self._items[unit] for unit in units}
        barred = items.union(*(shelf.policy.blocked.get(item, ()) for item in items))
        barred.update(
            o for o in best if best[o].basis != "pinned" and any(shelf.policy.parts(item, o) for item in items)
        )
        ranked = sorted((o for o in best if o not in barred), key=lambda o: (best[o].basis != "pinned", missed[o]))
        lists, found, batch = self._products.lists[list(units)], {}, max(4 * k, 64)
        for start in range(0, len(ranked), batch):
            others = np.array(ranked[start : start + batch], np.int32)
            pairs = np.tile(lists, len(others)), np.repeat(others, len(lists))
            clashes = self._judge().same_kind(*pairs) | (self._judge().fit(*pairs) < 0)
            for other in others[~clashes.reshape(len(others), -1).any(axis=1)].tolist():
                if any(shelf.fit_sold_out(unit, other) for unit in units):
                    continue
                found[other] = best[other]
                found[other].score = round(1 - missed[other], 6)
                if len(found) == k:
                    return found
        return found

    def table(self, shelf: Shelf, k: int) -> pl.DataFrame:
        products = self._products
        # Lists that hold the merchant's choices are read one by one.
        chosen = np.zeros(products.count, bool)
        chosen[list(shelf.policy.pinned)] = True
        for anchors, _ in shelf.policy.together:
            chosen |= anchors
        pins = [
            (item, other, entry.score, entry.confidence, entry.basis, entry.reason)
            for item in np.flatnonzero(chosen).tolist()
            for other, entry in self.single(shelf, item, k).items()
        ]
        frames = [pl.DataFrame(pins, _ROWS, orient="row")]

        def shown(block: Block) -> tuple[pl.DataFrame, int]:
            items = block.lists()
            items = items[items < products.count]  # variants' own lists come last
            rows = np.flatnonzero(shelf.allows(items, np.asarray(block.others)[: len(items)]) & ~chosen[items])
            return block.frame(rows[_ranks(items[rows]) <= k]), len(block.others)

        with stage("Collecting the lists", self.stored.rows) as advance:
            for frame, read in self.stored.of_blocks(shown):
                frames.append(frame)
                advance(read)
        pairs = pl.concat(frames).sort("item", maintain_order=True)
        pairs = pairs.with_columns(rank=_ranks(pairs["item"].to_numpy()))
        pairs = pairs.filter(pl.col("rank") <= min(k, pairs.height))
        ids, titles = products.frame["item_id"], products.frame["title"]
        return pairs.select(
            ids.gather(pairs["item"]),
            "rank",
            ids.gather(pairs["other"]).alias("recommended_id"),
            "score",
            "basis",
            "reason",
            titles.gather(pairs["item"]).alias("item_title"),
            titles.gather(pairs["other"]).alias("recommended_title"),
            "confidence",
        )

    def _pin(self, unit: int, other: int) -> Recommendation | None:
        if (unit, other) not in self._pins:
            self._pins[unit, other] = self._judged_pin(unit, other)
        return self._pins[unit, other]

    def _judged_pin(self, unit: int, other: int) -> Recommendation | None:
        """A pin keeps the facts of its stored row. One without a row may have become a wrong fit since it was made."""
        reason, facts = self._pinned_reason, Evidence()
        stored = ((b, r) for b, rows in self.stored.parts(self._lists[unit]) for r in rows if b.others[r] == other)
        if place := next(stored, None):
            reason, facts = place[0].reason(place[1]), place[0].evidence(place[1])
        else:
            pair = np.array([self._lists[unit]], np.int32), np.array([other], np.int32)
            if self._judge().fit(*pair)[0] < 0:
                return None
            if self._new_only and self._judge().orders(self._items[unit], other):
                return None
        ids, titles, facts = self._products.ids, self._products.titles, [*facts, {"type": "pinned"}]
        return Recommendation(
            ids[other], titles[other], 1.0, "pinned", reason, ids[unit], 1.0, lambda _: deepcopy(facts), 0
        )


def _ranks(items: Numbers) -> Numbers:
    """Each row's place among those of its item, from 1. `items` are sorted."""
    rows = np.arange(len(items), dtype=np.int32)
    firsts = np.maximum.accumulate(rows * (np.diff(items, prepend=items[:1]) > 0))
    return np.asarray(rows - firsts + 1, np.int32)


def _strength(entry: Recommendation) -> tuple[bool, float]:
    return entry.basis == "pinned", entry.score
