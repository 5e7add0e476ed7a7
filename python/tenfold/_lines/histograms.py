"""Counts of the elements that fall into bins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

from tenfold import _inputs
from tenfold._dispatch import public
from tenfold._lines import counting
from tenfold._typing import Axis, Input, Result, ResultPair

_WEIGHTS = "What each element adds to its bin, in place of 1. They have the input's shape."
_DENSITY = "Whether to divide by the bins' sizes and by the total, so that the integral is 1."


@public(
    a="The array to count. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "What a masked array, pandas, xarray, Arrow or Polars calls missing is left out.",
    bins="A number of equal bins, their edges, or the name of one of NumPy's rules.",
    range="Where equal bins begin and end. By default at the least and the greatest element.",
    density=_DENSITY,
    weights=f"{_WEIGHTS}\nWith `axis`, they may also be as for `mean`.",
    axis="The axes to count over, by default all. The others stay, and the bins come last.",
)
def histogram(
    a: Input,
    bins: Input | str = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: Input | None = None,
    *,
    axis: Axis = None,
    threads: int | None = None,
) -> ResultPair:
    """How many elements each bin has, and the bins' edges. All slices have the same edges.

    A bin includes its lower edge, and the last one its upper edge too.

    >>> tenfold.histogram([1, 2, 2, 4], 3)
    (array([1, 2, 1]), array([1., 2., 3., 4.]))
    """
    sample = counting.Sample("histogram", _inputs.as_array("histogram", a), True, threads)
    return counting.histogram(sample, bins, range, density, weights, axis)


@public(
    x="The first coordinate of each point.",
    y="The second, in the same shape. A point is left out if either is missing.",
    bins="A number of equal bins or their edges, for both axes, or a pair with one for each.",
    range="A pair with the two ends for each axis, as for `histogram`.",
    density=_DENSITY,
    weights=_WEIGHTS,
)
def histogram2d(
    x: Input,
    y: Input,
    bins: Any = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: Input | None = None,
    *,
    threads: int | None = None,
) -> tuple[Result, Result, Result]:
    """How many points each bin of a grid has, as float64, and the edges of `x` and of `y`.

    >>> tenfold.histogram2d([0, 1, 1], [0, 0, 1], 2)[0]
    array([[1., 0.],
           [1., 1.]])
    """
    name = "histogram2d"
    first, second = (
        counting.Sample(name, _inputs.as_array(name, v), True, threads) for v in (x, y)
    )
    return counting.histogram2d(first, second, bins, range, density, weights)


@public(
    x="One axis of integers, of which none is negative. A missing one is left out.",
    weights=_WEIGHTS,
    minlength="The least length of the result.",
    length="Its exact length, which spares a read. Greater integers are then not counted.",
)
def bincount(
    x: Input,
    /,
    weights: Input | None = None,
    minlength: SupportsIndex = 0,
    *,
    length: SupportsIndex | None = None,
    threads: int | None = None,
) -> Result:
    """How often each integer occurs, from 0 to the greatest.

    >>> tenfold.bincount([0, 3, 1, 3])
    array([1, 1, 0, 2])
    """
    sample = counting.Sample("bincount", _inputs.as_indices("bincount", x), True, threads)
    return counting.bincount(sample, weights, minlength, length)
