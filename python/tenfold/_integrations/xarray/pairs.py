"""Covariances and correlations of two DataArrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.xarray.objects import (
    agreed,
    coords_without,
    data_along,
    holds,
    listed,
    not_covered,
)
from tenfold._lines.pairs import correlation, covariance


def corr(da_a: Any, da_b: Any, dim: Any = None, weights: None = None) -> Any:
    """Pearson's correlation, as `xarray.corr` gives it. A pair with a NaN is left out.

    >>> import xarray as xr
    >>> tenfold.xarray.corr(xr.DataArray([1, 2, 3]), xr.DataArray([6, 4, 2])).item()
    -1.0
    """
    found = _of_pairs("corr", correlation, da_a, da_b, dim, weights)
    dtype = np.result_type(*(_with_room_for_nan(own.dtype) for own in (da_a, da_b)))
    return found if found.dtype == dtype else found.copy(False, found.data.astype(dtype))


def cov(da_a: Any, da_b: Any, dim: Any = None, ddof: float = 1, weights: None = None) -> Any:
    """The covariance, as `xarray.cov` gives it. A pair with a NaN is left out.

    >>> import xarray as xr
    >>> tenfold.xarray.cov(xr.DataArray([1, 2, 3]), xr.DataArray([6, 4, 2])).item()
    -2.0
    """
    found = _of_pairs("cov", partial(covariance, ddof=ddof), da_a, da_b, dim, weights)
    return found.copy(False, found.data.astype(np.float64))


def _with_room_for_nan(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind == "f":
        return dtype
    return np.dtype(np.float32 if dtype.kind in "iu" and dtype.itemsize <= 2 else np.float64)


def _of_pairs(
    name: str, function: Callable[..., Any], x: Any, y: Any, dim: Any, weights: Any
) -> Any:
    if not (isinstance(x, xr.DataArray) and isinstance(y, xr.DataArray)):
        raise TypeError(f"{name}: expected two DataArrays, not {type(x)} and {type(y)}")
    if weights is not None:
        raise NotImplementedError(not_covered("weights", f"xr.{name}"))
    if refused := [own.dtype for own in (x, y) if not holds(own, "biuf")]:
        raise TypeError(not_covered(f"the type {refused[0]}", f"xr.{name}"))
    x, y = xr.align(x, y, join="inner", copy=False)
    dims = tuple(dict.fromkeys((*x.dims, *y.dims)))
    reduced = listed(dim, dims)
    found = function(
        *(data_along(own.variable, dims) for own in (x, y)), tuple(map(dims.index, reduced))
    )
    coords = coords_without(x.coords.merge(y.coords), reduced)
    kept = [own for own in dims if own not in reduced]
    result = xr.DataArray(xr.Variable(kept, found, agreed(x.attrs, y.attrs)), coords)
    return result.rename(x.name if x.name == y.name else None)
