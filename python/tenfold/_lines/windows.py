"""Statistics of a window that moves along an axis."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Output, Result

_of_windows = public(
    a="The array to go along. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "NaN is left out, as is what a masked array, pandas, xarray, Arrow or Polars calls missing.",
    axis="The axis along which the window moves.",
)


@_of_windows
def move_sum(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The sum of each window. A spike or an infinity that has left leaves no trace.

    >>> tenfold.move_sum([1, 1e30, 1, 1, 1], 2)[3:]
    array([2., 2.])
    """
    return _core.window("move_sum", a, window, min_count, axis, 0, center, out, threads, True)


@_of_windows
def move_mean(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The mean of each window.

    >>> tenfold.move_mean([1, 2, 6, 4], 3, min_count=1, center=True)
    array([1.5, 3. , 4. , 5. ])
    """
    return _core.window("move_mean", a, window, min_count, axis, 0, center, out, threads, True)


@_of_windows
def move_var(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    ddof: float = 0,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The variance of each window. A large mean costs no accuracy.

    >>> tenfold.move_var([1, 3, 7], 2, ddof=1)
    array([nan,  2.,  8.])
    """
    return _core.window("move_var", a, window, min_count, axis, ddof, center, out, threads, True)


@_of_windows
def move_std(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    ddof: float = 0,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The standard deviation of each window. A large mean costs no accuracy.

    >>> tenfold.move_std([1e9, 1e9 + 1, 1e9], 2)
    array([nan, 0.5, 0.5])
    """
    return _core.window("move_std", a, window, min_count, axis, ddof, center, out, threads, True)


@_of_windows
def move_min(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The least element of each window.

    >>> tenfold.move_min([3, 1, 4, 5], 2)
    array([nan,  1.,  1.,  4.])
    """
    return _core.window("move_min", a, window, min_count, axis, 0, center, out, threads, True)


@_of_windows
def move_max(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The greatest element of each window.

    >>> tenfold.move_max([3, 1, 4, 5], 2)
    array([nan,  3.,  4.,  5.])
    """
    return _core.window("move_max", a, window, min_count, axis, 0, center, out, threads, True)


@_of_windows
def move_median(
    a: Input,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    *,
    center: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The median of each window.

    >>> tenfold.move_median([3, 1, 40, 5], 3, min_count=2)
    array([nan,  2.,  3.,  5.])
    """
    return _core.window("move_median", a, window, min_count, axis, 0, center, out, threads, True)
