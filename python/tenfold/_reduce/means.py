"""Means, plain and weighted."""

from __future__ import annotations

from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, DType, Input, Output, Result


@public()
def mean(
    a: Input,
    axis: Axis = None,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    weights: Input | None = None,
    exact: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Mean along `axis`; NaN if it is empty, or if the weights total zero.

    Integers give float64, from their exact sum. Into an integer result that mean is truncated.

    >>> tenfold.mean([[1, 2], [3, 4]], axis=0)
    array([2., 3.])
    >>> tenfold.mean([[1, 2], [3, 4]], axis=0, weights=[3, 1])
    array([1.5, 2.5])
    """
    return REDUCE["mean"](
        a, axis, dtype, out, keepdims, where, accumulate, threads, exact=exact, weights=weights
    )


@twin_of(mean)
def nanmean() -> None:
    """Like `mean`, leaving out NaN and its weight.

    >>> tenfold.nanmean([[1, float("nan")], [3, 4]], axis=0)
    array([2., 4.])
    """
