"""Truths and counts."""

from __future__ import annotations

from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, Input, Output, Result


@public()
def any(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Whether some element along `axis` is not zero. NaN is not zero.

    >>> tenfold.any([[0, 0], [0, 3]], axis=1)
    array([False,  True])
    """
    return REDUCE["any"](a, axis, None, out, keepdims, where, accumulate, threads)


@twin_of(any)
def all() -> None:
    """Whether no element along `axis` is zero. NaN is not zero.

    >>> tenfold.all([[1, 2], [0, 3]], axis=1)
    array([ True, False])
    """


@public()
def count_nonzero(
    a: Input,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    out: Output | None = None,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """How many elements along `axis` are not zero, NaN among them.

    >>> tenfold.count_nonzero([[1, 2], [0, 3]], axis=1)
    array([2, 1])
    """
    return REDUCE["count_nonzero"](a, axis, None, out, keepdims, where, accumulate, threads)


@twin_of(count_nonzero)
def nancount() -> None:
    """How many elements along `axis` are not NaN.

    >>> tenfold.nancount([[1, float("nan")], [0, 3]], axis=1)
    array([1, 2])
    """
