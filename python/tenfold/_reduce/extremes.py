"""Least and greatest values."""

from __future__ import annotations

from tenfold import _core
from tenfold._dispatch import public
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.twins import twin_of
from tenfold._typing import Axis, Input, Number, Output, Result, ResultPair


@public()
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
) -> Result:
    """Least value along `axis`. NaN propagates and -0 is below +0.

    An empty axis, or `where`, is an error unless `initial` is given.

    >>> tenfold.min([[1, 2], [3, 0]], axis=1)
    array([1, 0])
    """
    return REDUCE["min"](a, axis, None, out, keepdims, where, accumulate, threads, initial)


@twin_of(min)
def max() -> None:
    """Greatest value along `axis`. NaN propagates and +0 is above -0.

    An empty axis, or `where`, is an error unless `initial` is given.

    >>> tenfold.max([[1, 2], [3, 0]], axis=1)
    array([2, 3])
    """


@twin_of(min)
def nanmin() -> None:
    """Like `min`, leaving NaN out. A slice of nothing but NaN gives `initial`, or else NaN.

    >>> tenfold.nanmin([[1, float("nan")], [3, 2]], axis=1)
    array([1., 2.])
    """


@twin_of(max)
def nanmax() -> None:
    """Like `max`, leaving NaN out. A slice of nothing but NaN gives `initial`, or else NaN.

    >>> tenfold.nanmax([[1, float("nan")], [3, 2]], axis=1)
    array([1., 3.])
    """


@public()
def minmax(
    a: Input,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> ResultPair:
    """`min` and `max` for one read of `a`.

    `initial` goes to both. `where` does not need it, but without it a slice that keeps no element
    is a `ValueError`.

    >>> tenfold.minmax([[1, 2], [3, 0]], axis=1)
    (array([1, 0]), array([2, 3]))
    """
    return _core.minmax(a, axis, keepdims, initial, where, threads)


@public()
def ptp(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """The greatest value along `axis` less the least ("peak to peak"). NaN propagates.

    The result has the input's type, so signed integers may wrap, but dates give a duration. Bools
    and an empty axis are errors. A slice that `where` leaves empty gives NaN, or 0 for integers.

    >>> tenfold.ptp([[4, 9, 2], [7, 7, 7]], axis=1)
    array([7, 0])
    """
    return REDUCE["ptp"](a, axis, None, out, keepdims, where, accumulate, threads)
