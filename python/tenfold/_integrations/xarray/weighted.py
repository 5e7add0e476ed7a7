"""What `weighted` gives."""

from functools import partial, partialmethod
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.xarray.arrays import METHODS, unless
from tenfold._integrations.xarray.objects import (
    Covering,
    Dims,
    assembled,
    coords_without,
    data_along,
    holds,
    keeps,
    listed,
    variables_of,
    without_extension,
)
from tenfold._reduce.broadcast_sums import sum_product
from tenfold._reduce.counts import nancount
from tenfold._reduce.totals import sum as total


class Weighted(Covering):
    """Sums, means and variances in which each element counts as often as its weight says."""

    _spelling = "x.weighted(...)"

    def __init__(self, obj: Any, weights: Any) -> None:
        if not isinstance(weights, xr.DataArray):
            raise ValueError(f"weighted: the weights must be a DataArray, not {type(weights)}")
        if not is_dask_array(weights.data):
            _checked(weights.data)
        self._obj, self._weights = obj, weights

    def _statistic(
        self, op: str, dim: Any = None, *, skipna: bool | None = None, keep_attrs: Any = None
    ) -> Any:
        join = "exact" if xr.get_options()["arithmetic_join"] == "exact" else "inner"
        obj, weights = xr.align(self._obj, self._weights, join=join, copy=False)
        dims = listed(dim, dict.fromkeys((*obj.dims, *weights.dims)))
        found = {
            name: _of_variable(op, without_extension(own), weights.variable, dims, skipna)
            for name, own in variables_of(obj).items()
            if isinstance(obj, xr.DataArray) or op == "sum_of_weights" or own.dtype.kind in "biufcm"
        }
        coords = coords_without(obj, dims).merge(coords_without(weights, dims))
        if not keeps(keep_attrs):
            coords = coords.drop_attrs()
        return assembled(obj, found, coords.coords, keep_attrs)

    sum = partialmethod(_statistic, "sum")
    mean = partialmethod(_statistic, "mean")
    var = partialmethod(_statistic, "var")
    std = partialmethod(_statistic, "std")

    def sum_of_weights(self, dim: Any = None, *, keep_attrs: bool | None = None) -> Any:
        """The total weight of the elements that are not missing, or NaN where that is zero."""
        return self._statistic("sum_of_weights", dim, keep_attrs=keep_attrs)


def _checked(weights: Any, allows_negative: bool = True) -> Any:
    if nancount(weights) < weights.size:
        raise ValueError("weighted: the weights have missing values; use weights.fillna(0)")
    if not allows_negative and (weights < 0).any():
        raise ValueError("weighted: a variance with negative weights needs them in memory")
    return weights


def _of_variable(op: str, variable: Any, weights: Any, reduced: Dims, skipna: Any) -> Any:
    dims = tuple(dict.fromkeys((*variable.dims, *weights.dims)))
    own = tuple(dim for dim in dims if dim in reduced)
    factors, is_variance = data_along(weights, dims), op in ("var", "std")
    if is_dask_array(factors):
        factors = factors.map_blocks(_checked, not is_variance, meta=factors)
    is_signed = is_variance and not is_dask_array(factors) and (factors < 0).any()
    if is_signed or not (holds(variable, "biufc") and holds(weights, "biuf")):
        method = getattr(xr.DataArray(variable).weighted(xr.DataArray(weights)), op)
        return method(own, **({} if skipna is None else {"skipna": skipna})).variable

    sizes = {**weights.sizes, **variable.sizes}
    data, axes = data_along(variable, dims), tuple(map(dims.index, own))
    if dims != variable.dims:
        data = np.broadcast_to(data, [sizes[dim] for dim in dims])
    skips = variable.dtype.kind in "fc" and skipna is not False
    # As in xarray, integers become float64 if they are asked to skip NaN.
    is_widened = skipna and not skips and not is_variance
    dtype = np.result_type(float if is_widened else data.dtype, factors.dtype)
    if op == "sum":
        found = _total(data, factors, axes, skips, False, dtype)
    elif op == "sum_of_weights":
        found = _total(data, factors, axes, skips, True, factors.dtype)
        found = unless(found == 0, found)
    else:
        dtype = dtype if factors.dtype.kind == "f" else np.result_type(dtype, float)
        dtype = np.finfo(dtype).dtype if is_variance else dtype
        found = METHODS[op].function(data.dtype, skips)(data, axes, dtype, weights=factors)
        if variable.dtype.kind in "fc" and not skips:  # In xarray, even a weight of 0 keeps NaN.
            found = unless(nancount(data, axes) < np.prod([sizes[dim] for dim in own]), found)
    return xr.Variable([dim for dim in dims if dim not in own], found)


def _total(
    data: Any, weights: Any, axes: tuple[int, ...], skips: bool, counts: bool, dtype: Any
) -> Any:
    """Of the elements times their weights, or if it `counts` of those weights alone."""
    dtype = total(np.empty(0, dtype)).dtype
    if not is_dask_array(data) and not is_dask_array(weights):
        return _part(data, weights, axes, skips, counts, dtype, None).squeeze(axes)
    import dask.array as da

    wide = np.result_type(dtype, float) if dtype.kind in "fc" else dtype
    index = tuple(range(data.ndim))
    parts = da.blockwise(
        partial(_part, axes=axes, skips=skips, counts=counts, dtype=wide, threads=1),
        *(index, da.asarray(data), index, da.asarray(weights), index),
        adjust_chunks=dict.fromkeys(axes, 1),
        meta=np.empty((0,) * data.ndim, wide),
    )
    return total(parts, axes, dtype)


def _part(
    data: Any, weights: Any, axes: Any, skips: bool, counts: bool, dtype: Any, threads: int | None
) -> Any:
    where = data == data if skips else True
    own = np.broadcast_to(True, data.shape) if counts else data
    return np.asarray(
        sum_product(own, weights, axes, dtype=dtype, keepdims=True, where=where, threads=threads)
    )
