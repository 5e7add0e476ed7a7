"""Sums of squares, of magnitudes and of exponentials."""

from __future__ import annotations

from typing import SupportsFloat

from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, DType, Input, Output, Result


@public()
def sum_squares(
    a: Input,
    axis: Axis = None,
    *,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Sum of squared magnitudes along `axis`. Values widen before they are squared.

    >>> tenfold.sum_squares([[1, 2], [3, 4]], axis=1)
    array([ 5, 25])
    """
    return REDUCE["sum_squares"](a, axis, dtype, out, keepdims, where, accumulate, threads)


@public()
def norm(
    a: Input,
    axis: Axis = None,
    ord: SupportsFloat | None = 2,
    *,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Vector norm along `axis`, of order 1, 2 or inf, with no false overflow or underflow.

    Several axes count as one long vector, never as a matrix. Integers give float64.

    >>> tenfold.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    return REDUCE["norm"](a, axis, dtype, out, keepdims, where, accumulate, threads, ord=ord)


@twin_of(norm)
def nannorm() -> None:
    """Like `norm`, leaving NaN out. A slice of nothing but NaN gives 0.

    >>> tenfold.nannorm([[3, float("nan"), 4]], axis=1)
    array([5.])
    """


@twin_of(sum_squares)
def logsumexp() -> None:
    """``log(sum(exp(a)))`` along `axis`, with no false overflow; -inf if it is empty.

    Integers give float64, and complex numbers are refused.

    >>> tenfold.logsumexp([[1000, 1000]], axis=1).round(3)
    array([1000.693])
    """
