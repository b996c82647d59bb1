"""Whether two products physically work together: yes, no or unknown. Every other part asks here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from eccr import sparse
from eccr.catalog.sizes import dimension_of
from eccr.catalog.words import grouped, numbered
from eccr.kernels.fit import CONFLICT, NEGATED, PASSIVE, PROVES, SORTS, UNKNOWN, FitArrays, verdicts
from eccr.sparse import Flags, Ints

# One row for each thing that a product, or a variant with a list of its own, fits.
FITS = pl.Schema(
    {
        "list": pl.Int32(),
        "attribute": pl.String(),  # "model", or a dimension such as "socket" or "audience"
        "key": pl.String(),
        "family": pl.String(),  # keys of one family never conflict, but only equal keys are a known fit
        "shown": pl.String(),
        "dimension": pl.String(),  # two lists with a dimension in common must share a family; null if not binding
        "negated": pl.Boolean(),
        "is_device": pl.Boolean(),  # the product is that model, rather than made for it
        "passive": pl.Boolean(),  # two such rows say nothing of each other: two devices, or two takers of batteries
        "proves": pl.Boolean(),  # sharing it is a known fit; other rows, such as an audience, can only rule a pair out
    }
)


@dataclass(frozen=True)
class Fits:
    table: pl.DataFrame  # FITS, by list, and in each the best-known model first
    owners: Ints  # each list's product
    compatible: pl.DataFrame  # the merchant's verdicts, which win
    unstated: Flags  # products of a kind that is made for one model, that name none
    earlier: "Fits | None" = None  # whose rows come first, and need not be numbered again

    @cached_property
    def of_products(self) -> "Fits":
        """Without the lists of variants."""
        size = len(self.unstated)
        return Fits(self.table.filter(pl.col("list") < size), self.owners[:size], self.compatible, self.unstated)

    @cached_property
    def _starts(self) -> Ints:
        return sparse.ints(np.searchsorted(self.table["list"].to_numpy(), np.arange(len(self.owners) + 1)))

    @cached_property
    def _numbered(self) -> dict[str, tuple[Ints, pl.Series]]:
        """Each row's `key`, `family` and `dimension` as a number, and the values that the numbers stand for."""
        done, measure = len(self.earlier.table) if self.earlier else 0, dimension_of(pl.col("attribute")) + ":"
        rows = self.table[done:].select("dimension", key=measure + pl.col("key"), family=measure + pl.col("family"))
        found = {}
        for values in rows:
            before, known = self.earlier._numbered[values.name] if self.earlier else (sparse.ints([]), None)
            numbers, distinct = numbered(values, known)
            found[values.name] = np.concatenate([before, numbers]), distinct
        return found

    @property
    def _family_numbers(self) -> Ints:
        return self._numbered["family"][0]

    @cached_property
    def _rows(self) -> tuple[tuple[Ints, Ints, Ints, Ints], int]:
        """As `FitArrays` has them, and the highest number."""
        keys, dimensions = self._numbered["key"][0], self._numbered["dimension"][0]
        families = grouped(dimensions, self._family_numbers)[0]
        columns, last = [], 0
        for numbers, given in ((keys, True), (dimensions, dimensions >= 0), (families, dimensions >= 0)):
            columns.append(sparse.ints((numbers + last + 1) * given))
            last += int(numbers.max(initial=0)) + 1
        flags = NEGATED * pl.col("negated") + PASSIVE * pl.col("passive") + PROVES * pl.col("proves")
        return (columns[0], columns[1], columns[2], sparse.ints(self.table.select(flags).to_series())), last

    def arrays(self) -> FitArrays:
        """For one call of a kernel."""
        rows, last = self._rows
        scratch = sparse.ints([-1, 0]), np.zeros((last + 1, SORTS), np.int64)
        return FitArrays(self._starts, *rows, self.owners, sparse.parts(self._merchant), *scratch)

    def verdicts(self, lists: Ints, others: Ints) -> Ints:
        """`UNKNOWN`, `CONFLICT`, `VOUCHED`, or the row of `table` that both products share."""
        judged = np.flatnonzero(self.stated[lists] & self.stated[others])
        found, known = np.full(len(lists), UNKNOWN, np.int32), np.empty(len(judged), np.int32)
        if len(judged):
            verdicts(self.arrays(), sparse.ints(lists[judged]), sparse.ints(others[judged]), known)
        found[judged] = known
        return found

    def called_incompatible(self, lists: Ints, others: Ints) -> Flags:
        return sparse.values_at(self._merchant, self.owners[lists], self.owners[others]) < 0

    def rows_of(self, number: int) -> list[dict[str, Any]]:
        """One list's rows of `table`."""
        return [self.table.row(at, named=True) for at in range(*self._starts[number : number + 2])]

    @cached_property
    def _merchant(self) -> sparse.Matrix:
        signs, size = self.compatible["compatible"].cast(pl.Int8) * 2 - 1, len(self.unstated)
        return sparse.matrix(self.compatible["item"], self.compatible["other"], signs, (size, size))

    @cached_property
    def stated(self) -> Flags:
        """The lists of which anything is said. With any other, the verdict is unknown."""
        return np.asarray((np.diff(self._starts) > 0) | (np.diff(self._merchant.indptr) > 0)[self.owners])

    @cached_property
    def bound(self) -> Flags:
        """The lists that work only with the models that they name."""
        binding = self.table.filter(pl.col("dimension").is_not_null(), attribute="model")["list"]
        return np.bincount(binding, minlength=len(self.owners)) > 0

    def doubtful(self, lists: Ints, others: Ints) -> Flags:
        """Pairs that need to share a model, where one of the two names none."""
        mine, theirs = self.unstated[self.owners[lists]], self.unstated[self.owners[others]]
        return np.asarray((mine | theirs) & (mine | self.bound[lists]) & (theirs | self.bound[others]))

    @cached_property
    def families(self) -> sparse.Matrix:
        """Lists x the families that they fit. An audience is too broad to count."""
        stated = (~self.table["negated"] & (self.table["attribute"] != "audience")).to_numpy()
        lists, families = self.table["list"].to_numpy()[stated], self._family_numbers[stated]
        held = sparse.matrix(lists, families, 1, (len(self.owners), int(self._family_numbers.max(initial=0)) + 1))
        return sparse.with_values(held, held.data > 0)


def signs(verdicts: Ints) -> np.ndarray:
    """Verdicts as 1 (fits), 0 (unknown) and -1 (does not fit)."""
    return np.where(verdicts == CONFLICT, -1, verdicts != UNKNOWN).astype(np.int8)
