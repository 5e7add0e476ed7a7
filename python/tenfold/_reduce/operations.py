"""The list of reductions, as the extension exports it.

include/tenfold/reduction_list.h is that list, and explains words such as ``kExtreme``.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._typing import Result

# For each name, the function that takes (a, axis, dtype, out, keepdims, where, accumulate, threads)
# and then the reduction's own options.
REDUCE: dict[str, Callable[..., Result]] = {
    name: partial(_core.reduce, number) for name, number in _core.REDUCTIONS.items()
}
# For each name, that of the reduction which it is but for leaving NaN out. Mostly that is its own.
PLAIN_FORM: dict[str, str] = {}
_WORDS: dict[str, set[str]] = {}


@cache
def names_with(*words: str) -> frozenset[str]:
    """The reductions whose rows have any of these words. A nan form has those of its plain form."""
    return frozenset(name for name, own in _WORDS.items() if not own.isdisjoint(words))


def never_wins(extreme: str, dtype: np.dtype[Any]) -> float:
    """The value of this type that changes no result of a reduction such as `min`."""
    is_highest = extreme in names_with("kHighest")
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_highest else np.iinfo(dtype).min
    if dtype.kind == "b":
        return is_highest
    return np.inf if is_highest else -np.inf


def options_from(given: dict[str, object]) -> tuple[object, ...]:
    """The options as `stats`, `group_reduce` and `Accumulator` hand them to the extension."""
    keys = "dtype", "ddof", "exact", "initial", "ord", "last", "fill_value"
    return tuple(map(given.get, keys))


def _read_rows() -> None:
    names: dict[str, str] = {}  # by their names in C++
    for name, (cpp_name, columns) in zip(_core.REDUCTIONS, _core.REDUCTION_ROWS, strict=True):
        names[cpp_name] = name
        is_nan_form = "," not in columns
        PLAIN_FORM[name] = names[columns] if is_nan_form else name
        own = columns.replace(",", " ").replace("|", " ").split()
        _WORDS[name] = {*_WORDS[PLAIN_FORM[name]], "kSkipsNan"} if is_nan_form else set(own)


_read_rows()

TOTALS = names_with("kTotal")
MEANS = names_with("kMean")
VARIANCES = names_with("kVariance")
ARG_FORMS = names_with("kIndex")
COUNTS = names_with("kCount")
TRUTHS = names_with("kTruth")
SKIP_NAN = names_with("kSkipsNan")
# Those whose result has the input's type either choose an element or subtract two.
OF_INPUT_TYPE = names_with("kExtreme")
DIFFERENCES = names_with("kSubtracts")
EXTREMES = OF_INPUT_TYPE - DIFFERENCES
# Those that compute a new number, and so take `dtype`.
TAKE_DTYPE = frozenset(PLAIN_FORM) - OF_INPUT_TYPE - ARG_FORMS - COUNTS - TRUTHS
