"""Counts any part of one shop's history by the same rules."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from eccr.behaviour.graphs import Graphs, build_graphs
from eccr.behaviour.holdout import Holdout, hold_out
from eccr.engines import Engine
from eccr.inputs.shop import History
from eccr.sparse import Flags

_USUAL_ORDER = 30  # products; never too many, however small the catalog


@dataclass(frozen=True)
class Counter:
    engine: Engine
    scratch: Path
    fees: Flags
    real: Flags  # products that are never taken for packaging
    order_limit: int

    @property
    def largest_order(self) -> int:
        """An order for a quarter of the catalog is wholesale."""
        return min(self.order_limit, max(_USUAL_ORDER, len(self.fees) // 4))

    def count(self, history: History) -> Graphs:
        return build_graphs(history, self.engine, self.largest_order, self.fees, self.real)

    def split(self, history: History, seed: int, *, by_time: bool = True) -> Holdout:
        folder = Path(mkdtemp(dir=self.scratch)) / "split"
        return hold_out(history, len(self.fees), self.engine, folder, seed, by_time=by_time)
