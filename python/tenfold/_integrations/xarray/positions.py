"""Where the extremes lie: as indices along several dimensions, or as coordinates."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.xarray.arrays import METHODS, reduced
from tenfold._integrations.xarray.objects import Dims, keeps, listed

NOWHERE = -1


def are_several(obj: Any, op: str, dim: Any) -> bool:
    """Whether the result is a dict, with an entry for each dimension."""
    several = dim is ... or (isinstance(dim, Sequence) and not isinstance(dim, str))
    if several and isinstance(obj, xr.Dataset):
        raise ValueError(f"{op}: on a Dataset, dim must be one dimension, not {dim!r}")
    return several


def indices(array: Any, op: str, dim: Any, keep_attrs: Any, **options: Any) -> dict[Hashable, Any]:
    dims = listed(dim, array.dims)
    if not dims or not METHODS[op].serves(array.dtype):
        return dict(getattr(array, op)(dims, keep_attrs=keep_attrs, **options))
    # Among equal elements the first wins, counted in the order in which the dimensions are listed.
    flat = array.transpose(..., *dims, transpose_coords=False).reduce(
        reduced, dims, keep_attrs=keep_attrs, op=op, **options
    )
    found, rest = {}, flat.data
    for own in reversed(dims):
        index = np.where(flat.data == NOWHERE, NOWHERE, rest % array.sizes[own])
        found[own], rest = flat.copy(False, index), rest // array.sizes[own]
    return {own: found[own] for own in dims}


def coordinates(obj: Any, op: str, dim: Any, keep_attrs: Any, skipna: Any, fill_value: Any) -> Any:
    several = are_several(obj, op, dim) or (dim is None and len(obj.dims) > 1)
    if isinstance(obj, xr.Dataset):
        if dim is None and any(own.ndim > 1 for own in obj.data_vars.values()):
            raise ValueError(f"{op}: name the dimension, as a variable has several")
        return obj.map(coordinates, keeps(keep_attrs), (op, dim, keep_attrs, skipna, fill_value))
    arg = op.replace("idx", "arg")
    if not METHODS[arg].serves(obj.dtype):
        return getattr(obj, op)(dim, skipna=skipna, fill_value=fill_value, keep_attrs=keep_attrs)
    dims = _with_coordinates(obj, op, dim)
    may_lack = METHODS[arg].function(obj.dtype, skipna) is METHODS[arg].skipping
    found = {}
    for own, index in indices(obj, arg, dims, False, skipna=skipna, fill_value=NOWHERE).items():
        at = looked_up(obj.coords[own].variable, index.variable, fill_value, may_lack)
        found[own] = index.copy(False, at.data).rename(own)
        found[own].attrs = dict(obj.coords[own].attrs) if keeps(keep_attrs) else {}
    return found if several else found[dims[0]]


def looked_up(coordinate: Any, index: Any, fill_value: Any, may_lack: bool) -> Any:
    """The variable of the coordinate's values at these indices."""
    # As objects, dates keep their time zone.
    is_plain, data = isinstance(coordinate.dtype, np.dtype), index.data
    values = coordinate.values if is_plain else np.asarray(coordinate.to_index(), object)
    is_lazy = is_dask_array(data)
    taken = data.map_blocks(values.take, dtype=values.dtype) if is_lazy else values.take(data)
    found = xr.Variable(index.dims, taken if is_lazy else np.asarray(taken, values.dtype))
    if not may_lack or not (is_lazy or np.any(data == NOWHERE)):
        return found
    return found.where(index != NOWHERE, *([] if fill_value is np.nan else [fill_value]))


def _with_coordinates(array: Any, op: str, dim: Any) -> Dims:
    if array.ndim == 0:
        raise ValueError(f"{op}: a scalar has no coordinate to give")
    try:
        dims = listed(dim, array.dims)
    except ValueError as error:  # as in xarray
        raise KeyError(*error.args) from None
    if lacking := [own for own in dims if own not in array.coords]:
        raise KeyError(f"{op}: the dimension {lacking[0]!r} has no coordinate")
    return dims
