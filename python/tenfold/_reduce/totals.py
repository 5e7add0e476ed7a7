"""Sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, DType, Input, Number, Output


@dispatching
def sum(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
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


@dispatching
def nansum(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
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


@dispatching
def prod(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Product along `axis`. Floats have no false overflow; integers wrap in 64 bits.

    >>> tenfold.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    """
    return _reduce(_core.PROD, a, axis, dtype, out, keepdims, where, accumulate, threads, initial)


@dispatching
def nanprod(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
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
