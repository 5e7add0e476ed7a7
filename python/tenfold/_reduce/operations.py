"""The list of reductions, as the extension exports it.

include/tenfold/reduction_list.h is that list, and explains words such as ``kExtreme``.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tenfold import _core
from tenfold._typing import Result

# For each name, the function that takes (a, axis, dtype, out, keepdims, where, accumulate, threads)
# and then the reduction's own options.
REDUCE: dict[str, Callable[..., Result]] = {
    name: partial(_core.reduce, number) for name, number in _core.REDUCTIONS.items()
}
# The functions that apply reductions from the list.
REDUCERS = (*REDUCE, "minmax", "stats", "group_reduce")
# The keywords that only some reductions take, each with the words that say so.
OPTIONS = {
    "dtype": ("kTotal", "kSquares", "kMean", "kNorm", "kVariance", "kLogarithm"),
    "ddof": ("kDdof",),
    "correction": ("kDdof",),
    "exact": ("kExact",),
    "initial": ("kInitial",),
    "ord": ("kOrd",),
    "last": ("kIndex",),
    "fill_value": ("kIndex",),
}
# The order in which `stats`, `group_reduce` and `Accumulator` hand them to the extension.
KEYWORDS = ("dtype", "ddof", "exact", "initial", "ord", "last", "fill_value")


class Operation(NamedTuple):
    """What the list says of a reduction. A nan form has the words of its plain form."""

    name: str
    base: str  # the name of its plain form, which is mostly its own
    gives: str  # such as "mean" for kMean, but "difference" for an extreme that subtracts
    words: tuple[str, ...]

    @property
    def skips_nan(self) -> bool:
        return "kSkipsNan" in self.words

    @property
    def keeps_type(self) -> bool:
        """Whether the result has the input's type, as it chooses an element or subtracts two."""
        return "kExtreme" in self.words

    def takes(self, option: str) -> bool:
        return any(word in self.words for word in OPTIONS[option])

    def never_wins(self, dtype: np.dtype[Any]) -> float:
        """The value of this type that changes no result of an extreme."""
        is_highest = "kHighest" in self.words
        if dtype.kind in "iu":
            return np.iinfo(dtype).max if is_highest else np.iinfo(dtype).min
        if dtype.kind == "b":
            return is_highest
        return np.inf if is_highest else -np.inf


def options_from(given: Mapping[str, object]) -> tuple[object, ...]:
    return tuple(map(given.get, KEYWORDS))


def _read_rows() -> dict[str, Operation]:
    rows: dict[str, Operation] = {}  # by their names in C++
    for name, (cpp_name, columns) in zip(_core.REDUCTIONS, _core.REDUCTION_ROWS, strict=True):
        if plain := rows.get(columns):
            rows[cpp_name] = plain._replace(name=name, words=(*plain.words, "kSkipsNan"))
        else:
            words = tuple(columns.replace(",", " ").replace("|", " ").split())
            gives = "difference" if "kSubtracts" in words else words[0].removeprefix("k").lower()
            rows[cpp_name] = Operation(name, name, gives, words)
    return {op.name: op for op in rows.values()}


OPERATIONS = _read_rows()
