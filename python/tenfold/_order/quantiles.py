"""Medians, quantiles and percentiles."""

from __future__ import annotations

from tenfold._dispatch import public
from tenfold._order.request import Quantiles
from tenfold._typing import Axis, Input, Method, Output, Result

_WEIGHTS = (
    'Frequencies, for the method ``"inverted_cdf"``. Zero leaves an element out. They have the\n'
    "input's rank and broadcast to it, or have the lengths of the reduced axes."
)
_MEDIAN = Quantiles.named("median", "median", None, "linear")
_NANMEDIAN = Quantiles.named("nanmedian", "nanmedian", None, "linear")


@public()
def median(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Median along `axis`; NaN if the slice has a NaN, or is empty. Integers give float64.

    >>> tenfold.median([[10, 7, 4], [3, 2, 1]], axis=0)
    array([6.5, 4.5, 2.5])
    """
    return _MEDIAN.of(a, axis, out, keepdims, where, None, threads)


@public()
def nanmedian(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Like `median`, leaving NaN out.

    >>> tenfold.nanmedian([[10, float("nan"), 4], [3, 2, 1]], axis=1)
    array([7., 2.])
    """
    return _NANMEDIAN.of(a, axis, out, keepdims, where, None, threads)


@public(weights=_WEIGHTS)
def quantile(
    a: Input,
    q: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Input | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Quantiles along `axis`; NaN if the slice has a NaN, or is empty.

    Several levels share one read. The types of the results are NumPy's.

    >>> tenfold.quantile([[10, 7, 4], [3, 2, 1]], [0.25, 1], axis=1)
    array([[ 5.5,  1.5],
           [10. ,  3. ]])
    """
    wanted = Quantiles.named("quantile", "quantile", q, method)
    return wanted.of(a, axis, out, keepdims, where, weights, threads)


@public(weights=_WEIGHTS)
def nanquantile(
    a: Input,
    q: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Input | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Like `quantile`, leaving out NaN and its weight.

    >>> tenfold.nanquantile([[10, float("nan"), 4], [3, 2, 1]], 0.25, axis=1)
    array([5.5, 1.5])
    """
    wanted = Quantiles.named("nanquantile", "nanquantile", q, method)
    return wanted.of(a, axis, out, keepdims, where, weights, threads)


@public(weights=_WEIGHTS)
def percentile(
    a: Input,
    q: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Input | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Like `quantile`, with levels from 0 to 100.

    >>> tenfold.percentile([[10, 7, 4], [3, 2, 1]], 75, axis=1, method="higher")
    array([10,  3])
    """
    wanted = Quantiles.named("percentile", "percentile", q, method)
    return wanted.of(a, axis, out, keepdims, where, weights, threads)


@public(weights=_WEIGHTS)
def nanpercentile(
    a: Input,
    q: Input,
    axis: Axis = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Input | None = None,
    where: Input | None = True,
    threads: int | None = None,
) -> Result:
    """Like `percentile`, leaving out NaN and its weight.

    >>> tenfold.nanpercentile([[10, float("nan"), 4], [3, 2, 1]], 25, axis=1)
    array([5.5, 1.5])
    """
    wanted = Quantiles.named("nanpercentile", "nanpercentile", q, method)
    return wanted.of(a, axis, out, keepdims, where, weights, threads)
