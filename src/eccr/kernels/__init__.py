"""Loops over pairs, as machine code. They import only NumPy and Numba, so that the package's build can compile them."""
