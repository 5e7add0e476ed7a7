"""Least and greatest values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, Input, Number, Output


@dispatching
def min(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Least value along `axis`. NaN propagates and -0 is below +0.

    An empty axis, or `where`, is an error unless `initial` is given.

    >>> tenfold.min([[1, 2], [3, 0]], axis=1)
    array([1, 0])
    """
    return _reduce(_core.MIN, a, axis, None, out, keepdims, where, accumulate, threads, initial)


@dispatching
def max(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Greatest value along `axis`. NaN propagates and +0 is above -0.

    An empty axis, or `where`, is an error unless `initial` is given.

    >>> tenfold.max([[1, 2], [3, 0]], axis=1)
    array([2, 3])
    """
    return _reduce(_core.MAX, a, axis, None, out, keepdims, where, accumulate, threads, initial)


@dispatching
def nanmin(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `min`, leaving NaN out. A slice of nothing but NaN gives `initial`, or else NaN.

    >>> tenfold.nanmin([[1, float("nan")], [3, 2]], axis=1)
    array([1., 2.])
    """
    return _reduce(_core.NANMIN, a, axis, None, out, keepdims, where, accumulate, threads, initial)


@dispatching
def nanmax(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    *,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `max`, leaving NaN out. A slice of nothing but NaN gives `initial`, or else NaN.

    >>> tenfold.nanmax([[1, float("nan")], [3, 2]], axis=1)
    array([1., 3.])
    """
    return _reduce(_core.NANMAX, a, axis, None, out, keepdims, where, accumulate, threads, initial)


@dispatching
def minmax(
    a: Input,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> tuple[Any, Any]:
    """`min` and `max` for one read of `a`.

    `initial` goes to both. `where` does not need it, but without it a slice that keeps no element
    is a `ValueError`.

    >>> tenfold.minmax([[1, 2], [3, 0]], axis=1)
    (array([1, 0]), array([2, 3]))
    """
    ops = _core.MIN, _core.MAX
    least, greatest = _core.stats("minmax", ops, a, axis, keepdims, initial, where, threads)
    return least, greatest
