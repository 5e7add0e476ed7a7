"""Turns the ways to state bins into their edges. NumPy spaces even ones, so they are its own."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold import _bfloat16, _core
from tenfold._inputs import as_array
from tenfold._typing import Array

# Gives an array with the least and the greatest element, or with nothing if there is none.
Ends = Callable[[], Array]

_MOST_CACHED_BINS = 4096


def whole_number(function: str, name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{function}: {name} must be an integer, not {value!r}") from None


def check_limit(function: str, bins: int) -> None:
    if bins > _core.MAX_BINS:
        raise ValueError(f"{function}: {bins} bins are more than the limit of {_core.MAX_BINS}")


def stated(function: str, bins: Any) -> int | Array:
    """A number of equal bins, or a copy of the edges. The extension checks that they rise."""
    if isinstance(bins, str):
        raise TypeError(f"{function}: bins must be a number or edges here, not the rule {bins!r}")
    if not isinstance(bins, int):
        edges = _bfloat16.computable(as_array(function, bins))
        if edges.ndim > 0:
            check_limit(function, edges.size - 1)
            return edges.copy()
        bins = edges[()]
    count = whole_number(function, "a number of bins", bins)
    if count < 1:
        raise ValueError(f"{function}: there must be at least 1 bin, not {count}")
    check_limit(function, count)
    return count


def stated_for_both(bins: Any, range: Any) -> tuple[list[int | Array], Any]:
    """The bins and the range of each axis of a grid."""
    name = "histogram2d"
    is_pair = hasattr(bins, "__len__") and getattr(bins, "ndim", 1) > 0 and len(bins) == 2
    both = [stated(name, own) for own in (bins if is_pair else (bins, bins))]
    down, across = (own if isinstance(own, int) else own.size - 1 for own in both)
    check_limit(name, down * across)
    if range is not None and (not hasattr(range, "__len__") or len(range) != 2):
        raise ValueError(f"{name}: range must have one pair for x and one for y, not {range!r}")
    return both, (None, None) if range is None else range


def edges_of(function: str, bins: int | Array, range: Any, dtype: Any, ends: Ends) -> Array:
    """`dtype` is that of the elements."""
    if not isinstance(bins, int):
        return bins
    dtype = as_numpy_has_it(np.empty(0, dtype)).dtype
    if range is None:
        return _spaced(function, as_numpy_has_it(ends()).astype(dtype), bins, None)
    low, high = checked_range(function, range)
    if bins <= _MOST_CACHED_BINS and {type(low), type(high)} <= {int, float} and high != 0:
        return _cached(function, dtype, bins, low, high).copy()
    return _spaced(function, np.empty(0, dtype), bins, (low, high))


def by_rule(elements: Array, rule: str, range: Any) -> Array:
    ends = None if range is None else checked_range("histogram", range)
    elements = as_numpy_has_it(elements)
    if elements.dtype.kind in "iuf" and (rule == "fd" or ends is not None):
        with np.errstate(all="ignore"):
            count = _bins_by_rule(elements, rule, ends)
        check_limit("histogram", int(count) if np.isfinite(count) else 0)
    return _spaced("histogram", elements, rule, ends)


def _bins_by_rule(elements: Array, rule: str, ends: Any) -> Any:
    """About how many there will be. An outlier or a wide range can make them very many."""
    if ends is not None:
        elements = elements[(elements >= ends[0]) & (elements <= ends[1])]
    if elements.size == 0 or elements.min() == elements.max():
        return 0
    low, high = np.array((elements.min(), elements.max()) if ends is None else ends, np.float64)
    if rule == "fd":
        width = 2 * np.subtract(*np.percentile(elements, [75, 25])) / np.cbrt(elements.size)
    else:
        width = np.diff(_spaced("histogram", elements, rule, None)[:2].astype(np.float64))[0]
    return (high - low) / (max(width, 1) if width and elements.dtype.kind in "iu" else width)


def checked_range(function: str, range: Any) -> tuple[Any, Any]:
    try:
        low, high = range
    except (TypeError, ValueError):
        raise TypeError(f"{function}: range must be a pair of numbers, not {range!r}") from None
    low, high = (
        v if isinstance(v, (int, float)) else as_array(function, v)[()] for v in (low, high)
    )
    return low, high


def as_numpy_has_it(elements: Array) -> Array:
    if _bfloat16.matches(elements.dtype):
        return _bfloat16.computable(elements).astype(np.float32)
    return elements.astype(np.uint8) if elements.dtype.kind == "b" else elements


def _spaced(function: str, elements: Array, bins: int | str, range: Any) -> Array:
    if elements.dtype.kind not in "iuf":
        raise TypeError(f"{function}: the input must be real, not {elements.dtype}")
    try:
        with np.errstate(all="ignore"):
            if function == "histogram":
                edges: Array = np.histogram_bin_edges(elements, bins, range)
            else:  # which rounds differently
                edges = np.histogramdd(elements[:, None], [int(bins)], [range])[1][0]
    except (TypeError, ValueError) as error:
        advice = "; pass range" if range is None and "not finite" in str(error) else ""
        raise type(error)(f"{function}: {str(error).rstrip('.')}{advice}") from None
    if not np.isfinite(edges).all():
        raise ValueError(f"{function}: the range is too wide for edges of {edges.dtype}")
    return edges


# Spacing them takes longer than counting ten thousand elements.
@functools.lru_cache(maxsize=16, typed=True)
def _cached(function: str, dtype: Any, bins: int, low: float, high: float) -> Array:
    return _spaced(function, np.empty(0, dtype), bins, (low, high))
