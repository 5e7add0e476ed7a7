"""Statistics of two arrays together."""

from __future__ import annotations

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Axis, Input, Output, Result, ResultPair

_of_pairs = public(
    x="One array. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.",
    y="Another, which broadcasts with `x`. A pair is left out if either has NaN or is missing.",
    axis="An axis of their common shape, a tuple of axes, or None for all.",
)


@_of_pairs
def covariance(
    x: Input,
    y: Input,
    axis: Axis = None,
    ddof: float = 1,
    *,
    out: Output | None = None,
    keepdims: bool = False,
    threads: int | None = None,
) -> Result:
    """The covariance of `x` and `y` along `axis`, in one read. Large means cost no accuracy.

    >>> tenfold.covariance([[1, 2, 3], [3, 2, 1]], [0, 2, 4], axis=1)
    array([ 2., -2.])
    """
    return _core.pair("covariance", x, y, axis, ddof, keepdims, out, threads, True, None, None)


@_of_pairs
def correlation(
    x: Input,
    y: Input,
    axis: Axis = None,
    *,
    out: Output | None = None,
    keepdims: bool = False,
    threads: int | None = None,
) -> Result:
    """Pearson's correlation of `x` and `y` along `axis`. It is NaN if either is constant.

    >>> tenfold.correlation([[1, 2, 3], [3, 2, 1]], [0, 2, 4], axis=1)
    array([ 1., -1.])
    """
    return _core.pair("correlation", x, y, axis, None, keepdims, out, threads, True, None, None)


@_of_pairs
def linear_fit(
    x: Input, y: Input, axis: Axis = None, *, keepdims: bool = False, threads: int | None = None
) -> ResultPair:
    """The slope and the intercept of the least-squares line of `y` on `x`, along `axis`.

    >>> tenfold.linear_fit([0, 1, 2], [[1, 3, 5], [4, 4, 4]], axis=1)
    (array([2., 0.]), array([1., 4.]))
    """
    both = _core.pair("linear_fit", x, y, axis, None, keepdims, None, threads, True, None, None)
    return both[0], both[1]
