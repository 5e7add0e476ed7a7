"""Sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tenfold import _core
from tenfold._core import reduce as _reduce

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from tenfold._typing import Array, Axis, Number


def sum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike | None = True,
    *,
    exact: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Sum along `axis`, with an error that does not grow with its length.

    Integers and bools sum in 64 bits, and wrap.

    >>> tenfold.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    >>> tenfold.sum([[1e100, 1.0, -1e100]], axis=1, exact=True)
    array([1.])
    """
    return _reduce(
        _core.SUM, a, axis, dtype, out, keepdims, where, accumulate, threads, initial, exact
    )


def nansum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike | None = True,
    *,
    exact: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `sum`, leaving NaN out.

    >>> tenfold.nansum([[1, float("nan")], [3, 4]], axis=0)
    array([4., 4.])
    """
    return _reduce(
        _core.NANSUM, a, axis, dtype, out, keepdims, where, accumulate, threads, initial, exact
    )


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Product along `axis`. Floats multiply in sequence, in float64; integers wrap in 64 bits.

    >>> tenfold.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    """
    return _reduce(_core.PROD, a, axis, dtype, out, keepdims, where, accumulate, threads, initial)


def nanprod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `prod`, leaving NaN out.

    >>> tenfold.nanprod([[2, float("nan")], [3, 4]], axis=1)
    array([ 2., 12.])
    """
    return _reduce(
        _core.NANPROD, a, axis, dtype, out, keepdims, where, accumulate, threads, initial
    )
