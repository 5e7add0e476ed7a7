"""Running sums, products and extremes."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import DType, Input, Output, Result

_of_scans = public(
    a="The array to go along. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "What a masked array, pandas, xarray, Arrow or Polars calls missing is left out.",
    axis="One axis, or None for the flattened array.",
)


@_of_scans
def cumsum(
    a: Input,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """The running sum. Its errors do not pile up, however long the axis is.

    >>> tenfold.cumsum([[1, 2, 3], [4, 5, 6]], axis=0)
    array([[1, 2, 3],
           [5, 7, 9]])
    """
    return _core.scan("cumsum", False, a, axis, dtype, out, threads, True, None, None)


@_of_scans
def cumprod(
    a: Input,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """The running product, which is right wherever the type can hold it.

    >>> tenfold.cumprod([1.5, 2, 4])
    array([ 1.5,  3. , 12. ])
    """
    return _core.scan("cumprod", False, a, axis, dtype, out, threads, True, None, None)


@_of_scans
def nancumsum(
    a: Input,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """Like `cumsum`, leaving NaN out.

    >>> tenfold.nancumsum([1, float("nan"), 2])
    array([1., 1., 3.])
    """
    return _core.scan("cumsum", True, a, axis, dtype, out, threads, True, None, None)


@_of_scans
def nancumprod(
    a: Input,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """Like `cumprod`, leaving NaN out.

    >>> tenfold.nancumprod([2, float("nan"), 3])
    array([2., 2., 6.])
    """
    return _core.scan("cumprod", True, a, axis, dtype, out, threads, True, None, None)


@_of_scans
def cummin(
    a: Input,
    axis: SupportsIndex | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """The least element so far. NaN spreads to all that follows it.

    >>> tenfold.cummin([3, 1, 2, 0])
    array([3, 1, 1, 0])
    """
    return _core.scan("cummin", False, a, axis, None, out, threads, True, None, None)


@_of_scans
def cummax(
    a: Input,
    axis: SupportsIndex | None = None,
    out: Output | None = None,
    *,
    threads: int | None = None,
) -> Result:
    """The greatest element so far. NaN spreads to all that follows it.

    >>> tenfold.cummax([1, 3, 2, 4])
    array([1, 3, 3, 4])
    """
    return _core.scan("cummax", False, a, axis, None, out, threads, True, None, None)
