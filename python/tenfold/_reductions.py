"""Reductions over any set of axes.

All of them share these arguments:

``axis``
    An axis, a tuple of axes in any order, or None for all. ``()`` reduces nothing.
``dtype``
    The result's type. Accumulation stays wide whatever it is.
``out``
    A writable array of the result's shape. It is returned.
``keepdims``
    Reduced axes stay, with length 1.
``accumulate``
    Adds the result to what ``out`` holds.
``threads``
    The most threads to use; `get_num_threads` by default. It never changes the result.
"""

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
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Sum along `axis`, with an error that does not grow with its length.

    Integers and bools sum in 64 bits, and wrap.

    >>> tenfold.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    """
    return _reduce(_core.SUM, a, axis, dtype, out, keepdims, accumulate, threads, initial)


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Product along `axis`. Floats multiply in sequence, in float64; integers wrap in 64 bits.

    >>> tenfold.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    """
    return _reduce(_core.PROD, a, axis, dtype, out, keepdims, accumulate, threads, initial)


def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Mean along `axis`; NaN if it is empty.

    Integers give float64, from their exact sum. Into an integer result that mean is truncated.

    >>> tenfold.mean([[1, 2], [3, 4]], axis=0)
    array([2., 3.])
    """
    return _reduce(_core.MEAN, a, axis, dtype, out, keepdims, accumulate, threads)


def min(
    a: ArrayLike,
    axis: Axis = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Least value along `axis`. NaN propagates and -0 is below +0.

    An empty axis is an error unless `initial` is given.

    >>> tenfold.min([[1, 2], [3, 0]], axis=1)
    array([1, 0])
    """
    return _reduce(_core.MIN, a, axis, None, out, keepdims, accumulate, threads, initial)


def max(
    a: ArrayLike,
    axis: Axis = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Greatest value along `axis`. NaN propagates and +0 is above -0.

    An empty axis is an error unless `initial` is given.

    >>> tenfold.max([[1, 2], [3, 0]], axis=1)
    array([2, 3])
    """
    return _reduce(_core.MAX, a, axis, None, out, keepdims, accumulate, threads, initial)


def argmin(
    a: ArrayLike,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    last: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Index of the first least value, or of the first NaN; with `last`, of the last.

    Several axes give a flat row-major index over them.

    >>> tenfold.argmin([[1, 0, 0], [2, 3, 2]], axis=1, last=True)
    array([2, 2])
    """
    return _reduce(_core.ARGMIN, a, axis, None, out, keepdims, accumulate, threads, None, last)


def argmax(
    a: ArrayLike,
    axis: Axis = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    last: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Index of the first greatest value, or of the first NaN; with `last`, of the last.

    Several axes give a flat row-major index over them.

    >>> tenfold.argmax([[1, 5, 5], [2, 0, 2]], axis=1)
    array([1, 0])
    """
    return _reduce(_core.ARGMAX, a, axis, None, out, keepdims, accumulate, threads, None, last)


def sum_squares(
    a: ArrayLike,
    axis: Axis = None,
    *,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Sum of squared magnitudes along `axis`. Values widen before they are squared.

    >>> tenfold.sum_squares([[1, 2], [3, 4]], axis=1)
    array([ 5, 25])
    """
    return _reduce(_core.SUM_SQUARES, a, axis, dtype, out, keepdims, accumulate, threads)


def norm(
    a: ArrayLike,
    axis: Axis = None,
    ord: float = 2,
    *,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Vector norm along `axis`, of order 1, 2 or inf, with no false overflow or underflow.

    Several axes count as one long vector, never as a matrix. Integers give float64.

    >>> tenfold.norm([[3, 4], [5, 12]], axis=1)
    array([ 5., 13.])
    """
    return _reduce(_core.NORM, a, axis, dtype, out, keepdims, accumulate, threads, None, False, ord)
