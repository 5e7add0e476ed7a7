"""Combines each element with the value of its group, as in `grouped - normals`."""

import operator
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.by_group import combine
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.xarray.labels import Labels
from tenfold._integrations.xarray.objects import agreed, data_along, holds, variables_of

_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def combined(obj: Any, labels: Labels, other: Any, op: str) -> Any:
    name, codes = labels.name, labels.codes.compute()
    if not isinstance(other, (xr.DataArray, xr.Dataset)):
        raise TypeError(f"{op}: groups combine with a DataArray or a Dataset, not {type(other)}")
    if name not in other.dims:
        raise ValueError(
            f"{op}: the other operand needs the groups' dimension {name!r}, but has "
            f"{tuple(other.dims)}"
        )
    if not set(codes.dims) <= set(obj.dims):
        raise ValueError(f"{op}: groups that overlap have no one value for an element")
    if codes.data.min() < 0:  # What is in no group is dropped, or else becomes NaN.
        is_member = xr.DataArray(codes >= 0)
        obj, codes = obj.where(is_member, drop=True), _members_of(codes, is_member)
    other = _for_each_group(other, labels, codes)
    scalars = [own for own, coordinate in other.coords.variables.items() if not coordinate.dims]
    beside = other.coords.to_dataset().drop_vars(scalars).isel({name: codes}, missing_dims="ignore")
    join = xr.get_options()["arithmetic_join"]
    obj, other = xr.align(obj, other, join=join, copy=False, exclude=[name, *codes.dims])
    spread = {own: other.coords[own].variable.set_dims(codes.sizes) for own in scalars}
    along = {own: x for own, x in beside.variables.items() if set(x.dims) & set(codes.dims)}
    rest = other.coords.drop_vars([*scalars, *along])
    theirs = rest.assign(
        {
            own: x.to_base_variable()
            for own, x in (along | spread).items()
            if own not in obj.xindexes
        }
    )
    coords = obj.coords.merge(theirs).coords

    def of_both(own: Any, values: Any) -> Any:
        return _of_variables(own, codes, values, name, op)

    mine, others = variables_of(obj), variables_of(other)
    if isinstance(obj, xr.DataArray) and isinstance(other, xr.DataArray):
        result = xr.DataArray(of_both(obj.variable, other.variable), coords)
        return result.rename(obj.name if obj.name == other.name else None)
    if isinstance(obj, xr.DataArray):
        mine = dict.fromkeys(others, obj.variable)
    elif isinstance(other, xr.DataArray):
        others = dict.fromkeys(mine, other.variable)
    found = {key: of_both(own, others[key]) for key, own in mine.items() if key in others}
    return xr.Dataset(found, coords, agreed(obj.attrs, other.attrs))


def _members_of(codes: Any, is_member: Any) -> Any:
    """Without the rows and columns that are in no group. Other such positions get any group."""
    kept = {dim: is_member.any(set(codes.dims) - {dim}).data for dim in codes.dims}
    return codes.where(is_member.variable, codes.max()).isel(kept)


def _for_each_group(other: Any, labels: Labels, codes: Any) -> Any:
    """In the order of the codes, and NaN for a group that it lacks."""
    if labels.name not in labels.coords or labels.name not in other.xindexes:
        if other.sizes[labels.name] != labels.size:
            raise ValueError(
                f"{labels.name!r} has no coordinate, and is not of length {labels.size}"
            )
        return other.assign_coords(labels.coords)
    index = labels.coords.to_index()
    if other.indexes[labels.name].equals(index):
        return other
    # An empty group needs no value, and must not turn integers into floats.
    wanted = np.full(labels.size, codes.data.max())
    wanted[codes.data] = codes.data
    used, places = np.unique(wanted, return_inverse=True)
    return other.reindex({labels.name: index[used]}).isel({labels.name: places})


def _of_variables(own: Any, codes: Any, values: Any, name: Any, op: str) -> Any:
    if name not in values.dims or not (holds(own, "biufc") and holds(values, "biufc")):
        expanded = values.isel({name: codes}, missing_dims="ignore")
        return _OPERATORS[op](own, expanded)
    theirs = [each for dim in values.dims for each in (codes.dims if dim == name else [dim])]
    dims = tuple(dict.fromkeys((*own.dims, *theirs)))
    dims = (*(dim for dim in reversed(codes.dims) if dim not in own.dims), *dims)
    dims = tuple(dict.fromkeys(dims))
    along = tuple(dim for dim in dims if dim in codes.dims)
    axes = tuple(map(dims.index, along))
    if set(values.dims) & set(along) - {name}:
        raise ValueError(f"{op}: the other operand must not have the grouped dimensions {along}")
    table = data_along(values, tuple(name if dim == along[0] else dim for dim in dims))
    given = op, data_along(own, dims), data_along(codes, along), table, axes
    if is_dask_array(own.data) or is_dask_array(table):
        from tenfold._integrations.dask.by_group import combine_lazily

        return xr.Variable(dims, combine_lazily(*given), agreed(own.attrs, values.attrs))
    return xr.Variable(dims, combine(*given), agreed(own.attrs, values.attrs))
