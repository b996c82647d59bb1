"""An anchor's visit to the shelves of `eccr.ranking.shelves`."""

from math import sqrt

from eccr.kernels.compiling import FloatRows, Floats, IntRows, Ints, Parts, compiled
from eccr.kernels.fit import CONFLICT, FitArrays, verdict
from eccr.kernels.matrices import first_from

_BEST_SELLERS, _DRAWN = 8, 4  # from each shelf. The drawn ones differ by anchor, so that no few fill every list.
_TRIED = 60  # products of a shelf, in search of those that fit


@compiled
def visit(
    facts: Parts, starts: Ints, stock: Ints, stock_kinds: Ints, appeal: Floats, wanted: Parts, kinds: Ints, lots: Ints,
    fits: FitArrays, lists: Ints, others: IntRows, values: FloatRows,
) -> None:  # fmt: skip
    for at in range(len(lists)):
        row, count = lists[at], 0
        item = fits.owners[row]
        if kinds[item] < 0:
            continue
        for f in range(facts[0][at], facts[0][at + 1]):
            first, last = starts[facts[1][f]], starts[facts[1][f] + 1]
            for w in range(wanted[0][kinds[item]], wanted[0][kinds[item] + 1]):
                low = first_from(stock_kinds, first, last, wanted[1][w])
                size = first_from(stock_kinds, first, last, wanted[1][w] + 1) - low
                sold = 0
                while sold < size and sold < _BEST_SELLERS and appeal[stock[low + sold]] > 1:
                    sold += 1
                taken = drawn = 0
                for step in range(size if size < _TRIED else _TRIED):
                    place = step if step < sold else sold + (lots[item] + step) % (size - sold)
                    other = stock[low + place]
                    if count < others.shape[1] and verdict(fits, row, other) != CONFLICT:
                        others[at, count], values[at, count] = other, facts[2][f] * wanted[2][w] / sqrt(1 + taken)
                        count, taken, drawn = count + 1, taken + 1, drawn + (step >= sold)
                        if drawn == _DRAWN:
                            break
