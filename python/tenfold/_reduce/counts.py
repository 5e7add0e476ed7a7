"""Truths and counts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, Input, Output


@dispatching
def any(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Whether some element along `axis` is not zero. NaN is not zero.

    >>> tenfold.any([[0, 0], [0, 3]], axis=1)
    array([False,  True])
    """
    return _reduce(_core.ANY, a, axis, None, out, keepdims, where, accumulate, threads)


@dispatching
def all(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Whether no element along `axis` is zero. NaN is not zero.

    >>> tenfold.all([[1, 2], [0, 3]], axis=1)
    array([ True, False])
    """
    return _reduce(_core.ALL, a, axis, None, out, keepdims, where, accumulate, threads)


@dispatching
def count_nonzero(
    a: Input,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    out: Output | None = None,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """How many elements along `axis` are not zero, NaN among them.

    >>> tenfold.count_nonzero([[1, 2], [0, 3]], axis=1)
    array([2, 1])
    """
    return _reduce(_core.COUNT_NONZERO, a, axis, None, out, keepdims, where, accumulate, threads)


@dispatching
def nancount(
    a: Input,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    out: Output | None = None,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """How many elements along `axis` are not NaN.

    >>> tenfold.nancount([[1, float("nan")], [0, 3]], axis=1)
    array([1, 2])
    """
    return _reduce(_core.NANCOUNT, a, axis, None, out, keepdims, where, accumulate, threads)
