"""Reduces the array inside a variable, by xarray's rules for gaps and types."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from tenfold._integrations.xarray.objects import axis_names, is_of
from tenfold._lines import scans
from tenfold._order import quantiles
from tenfold._reduce import counts, extremes, indices, means, totals, variances
from tenfold._reduce.stats import stats


class Method(NamedTuple):
    """One of xarray's reductions or scans."""

    plain: Callable[..., Any]
    skipping: Callable[..., Any]
    kinds: str  # of the types that tenfold computes it for; others are left to xarray
    needs_numbers: bool = True  # a Dataset drops its other variables

    def function(self, dtype: np.dtype[Any], skipna: bool | None) -> Callable[..., Any]:
        # xarray keeps NaT by default, except in a mean.
        by_default = "fcmM" if self.plain is means.mean else "fc"
        skips = dtype.kind in by_default if skipna is None else skipna and dtype.kind in "fcmM"
        return self.skipping if skips else self.plain

    def serves(self, dtype: Any) -> bool:
        return is_of(dtype, self.kinds)


METHODS = {
    "sum": Method(totals.sum, totals.nansum, "biufc"),
    "prod": Method(totals.prod, totals.nanprod, "biufc"),
    "mean": Method(means.mean, means.nanmean, "biufcmM"),
    "std": Method(variances.std, variances.nanstd, "biufc"),
    "var": Method(variances.var, variances.nanvar, "biufc"),
    "median": Method(quantiles.median, quantiles.nanmedian, "biuf"),
    "quantile": Method(quantiles.quantile, quantiles.nanquantile, "biuf", False),
    "min": Method(extremes.min, extremes.nanmin, "biufmM", False),
    "max": Method(extremes.max, extremes.nanmax, "biufmM", False),
    "argmin": Method(indices.argmin, indices.nanargmin, "biufmM", False),
    "argmax": Method(indices.argmax, indices.nanargmax, "biufmM", False),
    "count": Method(counts.nancount, counts.nancount, "biufcmM", False),
    "any": Method(counts.any, counts.any, "biufc", False),
    "all": Method(counts.all, counts.all, "biufc", False),
    "cumsum": Method(scans.cumsum, scans.nancumsum, "biufc"),
    "cumprod": Method(scans.cumprod, scans.nancumprod, "biufc"),
}
SCANS = ("cumsum", "cumprod")


def reduced(data: Any, axis: Any = None, *, op: str, **options: Any) -> Any:
    """As the `func` of xarray's `reduce`. The options are those of xarray's method."""
    method = METHODS[op]
    if not method.serves(data.dtype) or axis == () or data.ndim == 0:
        return _by_xarray(data, axis, op, options)
    skipna = options.pop("skipna", None)
    function = method.function(data.dtype, skipna)
    if op in SCANS:
        axes = range(data.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
        for each in axes:
            data = function(data, each, **options)
        return data
    min_count = options.pop("min_count", None) if op in ("sum", "prod") else None
    if min_count is None or (function is method.plain and not skipna):
        return function(data, axis, **options)
    both = stats(data, [function.__name__, "nancount"], axis, **options)
    return unless(both["nancount"] < min_count, both[function.__name__])


def unless(is_missing: Any, result: Any, fill_value: Any = None) -> Any:
    """NaN or NaT by default where a result is missing, in a type that can show it."""
    dtype = result.dtype
    if fill_value is not None:
        return np.where(is_missing, fill_value, result)
    if dtype.kind in "mM":
        return np.where(is_missing, np.array("NaT", dtype), result)
    return np.where(is_missing, np.array(np.nan, dtype if dtype.kind in "fc" else float), result)


def _by_xarray(data: Any, axis: Any, op: str, options: dict[str, Any]) -> Any:
    """For text and objects, and for a variable of a Dataset that has nothing to reduce."""
    variable = xr.Variable(axis_names(data.ndim), data)
    dims = None if axis is None else [variable.dims[i] for i in np.atleast_1d(axis).astype(int)]
    return getattr(variable, op)(dims[0] if dims and len(dims) == 1 else dims, **options).data
