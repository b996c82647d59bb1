"""The merchant's rules in row numbers. A rule on a product that has left the catalog waits for its return."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from eccr.serving.groups import Groups
from eccr.serving.products import Mask, Numbers, Products
from eccr.store.state import Rule, State


def covered_by(rule: Rule, groups: Groups, state: State) -> list[Mask]:
    """The products of each group that a rule names."""
    return [groups.members(group, state.members(rule.id, side)) for side, group in enumerate(rule.groups)]


@dataclass
class Policy:
    never: Mask
    pinned: dict[int, list[int]] = field(default_factory=dict)
    blocked: dict[int, set[int]] = field(default_factory=dict)
    together: list[list[Mask]] = field(default_factory=list)  # anchors, and the products that go with them
    apart: list[list[Mask]] = field(default_factory=list)
    ceiling: float | None = None

    @classmethod
    def of(cls, state: State, products: Products, groups: Groups) -> Self:
        policy = cls(np.zeros(products.count, bool))
        pinned: dict[int, list[int]] = defaultdict(list)
        blocked = defaultdict(set)
        for rule in state.rules():
            units = (None if name is None else products.find(name) for name in (rule.item_id, rule.other_id))
            item, other = (None if unit is None else int(products.items[unit]) for unit in units)
            if rule.action == "price_ceiling":
                policy.ceiling = rule.ratio
            elif rule.action == "never_kind":
                policy.never |= covered_by(rule, groups, state)[0]
            elif rule.groups:
                (policy.together if rule.action == "goes_with" else policy.apart).append(
                    covered_by(rule, groups, state)
                )
            elif rule.action == "never" and other is not None:
                policy.never[other] = True
            elif item is None or other is None or item == other:
                continue
            elif rule.action == "block":
                blocked[item].add(other)
            elif other not in pinned[item]:
                pinned[item].append(other)
        policy.pinned, policy.blocked = dict(pinned), dict(blocked)
        return policy

    def parts(self, items: int | Numbers, others: int | Numbers) -> Mask | bool:
        """Whether a rule keeps these products' groups apart, which holds either way round."""
        parted: Mask | bool = False
        for one, two in self.apart:
            parted = parted | (one[items] & two[others]) | (two[items] & one[others])
        return parted
