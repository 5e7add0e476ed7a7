"""Variances and standard deviations."""

from __future__ import annotations

from typing import SupportsFloat

from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, DType, Input, Output, Result


@public()
def var(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    ddof: SupportsFloat = 0,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    mean: Input | None = None,
    correction: SupportsFloat | None = None,
    weights: Input | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Variance along `axis`: never negative, and accurate even when the mean dwarfs the spread.

    The divisor is never below zero. Integers give float64, and complex numbers their real type.

    >>> tenfold.var([[1, 3], [2, 6]], axis=1, ddof=1)
    array([2., 8.])
    """
    return REDUCE["var"](
        a,
        axis,
        dtype,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        None,  # initial
        False,  # exact
        weights,
        mean,
        ddof,
        correction,
    )


@twin_of(var)
def std() -> None:
    """Standard deviation along `axis`: the square root of `var`.

    >>> tenfold.std([[1, 3], [2, 6]], axis=1)
    array([1., 2.])
    """


@twin_of(var)
def nanvar() -> None:
    """Like `var`, leaving out NaN and its weight. It is NaN where the divisor is not positive.

    >>> tenfold.nanvar([[2, float("nan"), 6]], axis=1)
    array([4.])
    """


@twin_of(std)
def nanstd() -> None:
    """The square root of `nanvar`.

    >>> tenfold.nanstd([[2, float("nan"), 6]], axis=1)
    array([2.])
    """
