"""The merchant's changes to a model: rules and stock. Each is checked against the catalog before it is stored."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from eccr.errors import ConfigError
from eccr.serving.products import Mask, Products
from eccr.serving.shelf import LiveShelf
from eccr.store.state import Rule, State

if TYPE_CHECKING:
    from eccr.lists.judge import Judge


class Rules:
    """Iterate over it for the rules in force. A variant's id stands for its whole product."""

    def __init__(self, products: Products, state: State, live: LiveShelf, judge: Callable[[], "Judge"]) -> None:
        self._products, self._state, self._live, self._judge = products, state, live, judge

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._state.rules())

    def pin(self, item_id: str, other_id: str) -> Rule:
        """Put `other_id` first in `item_id`'s list, after earlier pins, whenever it is in stock."""
        item, other = self._pair(item_id, other_id)
        ids = self._products.ids
        refusal = f"{ids[other]} cannot be pinned to {ids[item]}:"
        if not self._products.for_sale[other]:
            raise ConfigError(f"{refusal} it is not for sale.")
        if self._live.now().policy.never[other]:
            raise ConfigError(f"{refusal} a rule says never to recommend it or its kind. Remove that rule first.")
        if self._judge().fit(np.array([item], np.int32), np.array([other], np.int32))[0] < 0:
            raise ConfigError(
                f"{refusal} the two do not fit each other. If they do, say so in a --compatible file and fit again."
            )
        return self._state.add_rule(Rule("pin", ids[item], ids[other]))

    def block(self, item_id: str, other_id: str) -> Rule:
        """Keep `other_id` out of `item_id`'s list, and out of the list of any cart that holds `item_id`."""
        item, other = self._pair(item_id, other_id)
        return self._state.add_rule(Rule("block", self._products.ids[item], self._products.ids[other]))

    def never(self, item_id: str) -> Rule:
        """Keep a product out of every list."""
        return self._state.add_rule(Rule("never", other_id=self._products.ids[self._products.item(item_id)]))

    def never_kind(self, kind: str) -> Rule:
        """Keep a kind or a product type out of every list."""
        return self._state.add_rule(Rule("never_kind", kind=self._products.known_kind(kind)))

    def price_ceiling(self, ratio: float) -> Rule:
        """Recommend nothing that costs more than `ratio` times the anchor, unless it is pinned."""
        if not 0 < ratio < math.inf:
            raise ConfigError(f"The price ceiling must be a number above 0, not {ratio}.")
        if np.isnan(self._products.prices).all():
            raise ConfigError("The catalog has no prices, so a price ceiling would do nothing.")
        return self._state.add_rule(Rule("price_ceiling", ratio=float(ratio)))

    def remove(self, rule_id: int) -> Rule:
        return self._state.remove_rule(rule_id)

    def objection(self, item: int, other: int) -> str | None:
        """The rule that a link between these product numbers breaks, if any."""
        shelf = self._live.now()
        return shelf.broken_rule(item, other, pinned=other in shelf.policy.pinned.get(item, ()))

    def _pair(self, item_id: str, other_id: str) -> tuple[int, int]:
        item, other = self._products.item(item_id), self._products.item(other_id)
        if item == other:
            raise ConfigError(f"{item_id} and {other_id} are the same product.")
        return item, other


class Stock:
    """Availability between fits. A later catalog supersedes these updates, for the ids whose stock it states."""

    def __init__(self, products: Products, state: State, live: LiveShelf, read_at: float) -> None:
        self._products, self._state, self._live, self._read_at = products, state, live, read_at

    def __getitem__(self, item_id: str) -> bool:
        """Whether a product or variant is in stock."""
        return bool(self._live.now().in_stock[self._products.unit(item_id)])

    def by_unit(self) -> Mask:
        return self._live.now().in_stock

    def update(self, available: Mapping[str, bool], *, skip_unknown: bool = False) -> list[str]:
        """Set products or variants in or out of stock, all or none. Returns the ids that `skip_unknown` passed over."""
        find = self._products.find if skip_unknown else self._products.unit
        units = {item_id: find(item_id) for item_id in available}
        if any(state not in (True, False) for state in available.values()):
            raise ConfigError("Stock must be True or False for every id.")
        # Products go first, so that their variants' own updates count whatever the order given.
        known = sorted((unit, bool(available[item_id])) for item_id, unit in units.items() if unit is not None)
        if known:
            self._state.set_stock({self._products.ids[unit]: state for unit, state in known}, self._read_at)
        return [item_id for item_id, unit in units.items() if unit is None]

    def updates(self) -> dict[str, bool]:
        """The updates that no catalog has superseded, oldest first."""

        def read_at(stock_id: str) -> float:
            unit = self._products.find(stock_id)
            return self._read_at if unit is None else float(self._products.stock_read_at[unit])

        return {name: bool(available) for _, time, name, available in self._state.stock() if time > read_at(name)}
