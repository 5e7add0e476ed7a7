"""Sums and products."""

from __future__ import annotations

from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, DType, Input, Number, Output, Result


@public()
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
) -> Result:
    """Sum along `axis`, with an error that does not grow with its length.

    Integers and bools sum in 64 bits, and wrap.

    >>> tenfold.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    >>> tenfold.sum([[1e100, 1.0, -1e100]], axis=1, exact=True)
    array([1.])
    """
    return REDUCE["sum"](a, axis, dtype, out, keepdims, where, accumulate, threads, initial, exact)


@twin_of(sum)
def nansum() -> None:
    """Like `sum`, leaving NaN out.

    >>> tenfold.nansum([[1, float("nan")], [3, 4]], axis=0)
    array([4., 4.])
    """


@public()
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
) -> Result:
    """Product along `axis`. Floats have no false overflow; integers wrap in 64 bits.

    >>> tenfold.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    """
    return REDUCE["prod"](a, axis, dtype, out, keepdims, where, accumulate, threads, initial)


@twin_of(prod)
def nanprod() -> None:
    """Like `prod`, leaving NaN out.

    >>> tenfold.nanprod([[2, float("nan")], [3, 4]], axis=1)
    array([ 2., 12.])
    """
