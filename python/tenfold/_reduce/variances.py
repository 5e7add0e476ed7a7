"""Variances and standard deviations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, DType, Input, Output


@dispatching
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
) -> Any:
    """Variance along `axis`: never negative, and accurate even when the mean dwarfs the spread.

    The divisor is the count, or the total weight, less `ddof`, and at least zero; `correction` is
    another name for `ddof`. Deviations are measured from `mean` if it is given, which `weights`
    rules out. Integers give float64, and complex numbers their real type.

    >>> tenfold.var([[1, 3], [2, 6]], axis=1, ddof=1)
    array([2., 8.])
    """
    return _reduce(
        _core.VAR,
        a,
        axis,
        dtype,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        None,
        False,
        weights,
        mean,
        ddof,
        correction,
    )


@dispatching
def std(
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
) -> Any:
    """Standard deviation along `axis`: the square root of `var`.

    >>> tenfold.std([[1, 3], [2, 6]], axis=1)
    array([1., 2.])
    """
    return _reduce(
        _core.STD,
        a,
        axis,
        dtype,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        None,
        False,
        weights,
        mean,
        ddof,
        correction,
    )


@dispatching
def nanvar(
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
) -> Any:
    """Like `var`, leaving out NaN and its weight. It is NaN where the divisor is not positive.

    >>> tenfold.nanvar([[2, float("nan"), 6]], axis=1)
    array([4.])
    """
    return _reduce(
        _core.NANVAR,
        a,
        axis,
        dtype,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        None,
        False,
        weights,
        mean,
        ddof,
        correction,
    )


@dispatching
def nanstd(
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
) -> Any:
    """The square root of `nanvar`.

    >>> tenfold.nanstd([[2, float("nan"), 6]], axis=1)
    array([2.])
    """
    return _reduce(
        _core.NANSTD,
        a,
        axis,
        dtype,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        None,
        False,
        weights,
        mean,
        ddof,
        correction,
    )
