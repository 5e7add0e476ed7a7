"""Sums of squares, of magnitudes and of exponentials."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, DType, Input, Output


@dispatching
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
) -> Any:
    """Sum of squared magnitudes along `axis`. Values widen before they are squared.

    >>> tenfold.sum_squares([[1, 2], [3, 4]], axis=1)
    array([ 5, 25])
    """
    return _reduce(_core.SUM_SQUARES, a, axis, dtype, out, keepdims, where, accumulate, threads)


@dispatching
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
) -> Any:
    """Vector norm along `axis`, of order 1, 2 or inf, with no false overflow or underflow.

    Several axes count as one long vector, never as a matrix. Integers give float64.

    >>> tenfold.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    return _reduce(_core.NORM, a, axis, dtype, out, keepdims, where, accumulate, threads, ord=ord)


@dispatching
def logsumexp(
    a: Input,
    axis: Axis = None,
    *,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """``log(sum(exp(a)))`` along `axis`, with no false overflow; -inf if it is empty.

    Integers give float64, and complex numbers are refused.

    >>> tenfold.logsumexp([[1000, 1000]], axis=1).round(3)
    array([1000.693])
    """
    return _reduce(_core.LOGSUMEXP, a, axis, dtype, out, keepdims, where, accumulate, threads)
