"""Turns whatever xarray groups by into a number for each position."""

import copy
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from xarray.groupers import BinGrouper, Grouper, Resampler, UniqueGrouper

from tenfold._integrations.kinds import is_dask_array


class Labels(NamedTuple):
    name: Hashable  # of the groups' dimension
    codes: Any  # a variable, which is -1 where there is no group
    size: int
    coords: Any  # along the groups' dimension
    by: Any  # the DataArray that was grouped by
    counts_may_lack: bool = True  # else an empty group counts 0, as with stated labels in xarray


def of_groupby(obj: Any, group: Any, groupers: Mapping[str, Any]) -> list[Labels]:
    if (group is None) == (not groupers):
        raise ValueError("groupby: pass either what to group by, or keywords with groupers")
    if isinstance(group, (np.ndarray, pd.Index, Grouper)):
        raise TypeError(
            f"groupby: cannot group by a {type(group).__name__}; pass a DataArray, a name, or "
            "name=grouper"
        )
    if group is None or isinstance(group, Mapping):
        return [factorized(obj, *pair) for pair in (group or groupers).items()]
    several = group if isinstance(group, (list, tuple)) else [group]
    return [factorized(obj, each, UniqueGrouper()) for each in several]


def factorized(obj: Any, group: Any, grouper: Any) -> Labels:
    by = _resolved(obj, group)
    name, is_lazy, counts_may_lack = by.name, is_dask_array(by.data), True
    is_plain = type(grouper) is UniqueGrouper and grouper.labels is None
    is_named = not isinstance(group, (xr.DataArray, xr.Variable))
    if is_plain and is_named and name in obj.dims and name not in obj.xindexes:
        return Labels(name, xr.Variable(by.dims, np.arange(by.size)), by.size, xr.Coordinates(), by)
    # For these two, xarray's own would also list each group's members, one by one in Python.
    if is_plain and not is_lazy and name not in by.dims:
        codes, index = pd.factorize(_flat(by), sort=True)
        codes = xr.Variable(by.dims, codes.reshape(by.shape))
    elif type(grouper) is BinGrouper and not is_lazy:
        name, (codes, index) = f"{name}_bins", _binned(by, grouper)
    else:
        encoded = copy.deepcopy(grouper).factorize(by)
        codes, index = encoded.codes.variable, encoded.full_index
        name = name if isinstance(grouper, Resampler) else encoded.codes.name
        counts_may_lack = is_lazy or encoded.unique_coord.size != len(index)
    if not is_lazy and codes.data.max() < 0:
        raise ValueError(f"no value of {by.name!r} is in any group: all are missing or in no bin")
    if isinstance(index, pd.MultiIndex):
        coords = xr.Coordinates.from_pandas_multiindex(index, name)
    else:
        coords = xr.Coordinates({name: xr.Variable([name], index, by.attrs)})
    return Labels(name, codes, len(index), coords, by, counts_may_lack)


def _resolved(obj: Any, group: Any) -> Any:
    by = xr.DataArray(group) if isinstance(group, xr.Variable) else group
    if isinstance(by, xr.DataArray):
        try:
            xr.align(obj, by, join="exact", copy=False)
        except ValueError as error:
            raise ValueError(
                "what is grouped by must have the data's lengths and indexes"
            ) from error
        by = by if by.name else by.rename("group")
    else:
        by = obj[group]
    if by.size == 0 or by.ndim == 0:
        raise ValueError(f"cannot group by {by.name!r}, which has the shape {by.shape}")
    return by


def _flat(by: Any) -> Any:
    return by.to_index() if by.ndim == 1 else pd.Index(by.values.ravel())


def _binned(by: Any, grouper: Any) -> tuple[Any, Any]:
    keywords = ("bins", "right", "labels", "precision", "include_lowest", "duplicates")
    cut = pd.cut(by.values.ravel(), **{key: getattr(grouper, key) for key in keywords})
    is_renamed = grouper.labels is not None and isinstance(grouper.bins, pd.IntervalIndex)
    index = pd.Index(grouper.labels) if is_renamed else cut.categories
    return xr.Variable(by.dims, cut.codes.reshape(by.shape)), index


def combined(codes: list[Any], sizes: list[int]) -> Any:
    """One number for each combination of groups, in row-major order."""
    flat = codes[0]
    for own, size in zip(codes[1:], sizes[1:], strict=True):
        flat = (flat.astype(np.int64) * size + own).where((flat >= 0) & (own >= 0), -1)
    return flat
