"""Reduce, gather and broadcast at the speed of memory, accurately, with reproducible bits."""

from tenfold._core import __version__, take
from tenfold._pointwise import multiply
from tenfold._reductions import argmax, argmin, max, mean, min, norm, prod, sum, sum_squares
from tenfold._runtime import get_num_threads, info, set_num_threads

__all__ = [
    "__version__",
    "argmax",
    "argmin",
    "get_num_threads",
    "info",
    "max",
    "mean",
    "min",
    "multiply",
    "norm",
    "prod",
    "set_num_threads",
    "sum",
    "sum_squares",
    "take",
]
