"""What `x.tenfold` is."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import xarray as xr
from xarray.groupers import BinGrouper, Resampler, TimeResampler

from tenfold._integrations.xarray import positions
from tenfold._integrations.xarray.arrays import METHODS, SCANS, reduced
from tenfold._integrations.xarray.groups import Groups
from tenfold._integrations.xarray.labels import factorized, of_groupby
from tenfold._integrations.xarray.methods import Flag, Reductions
from tenfold._integrations.xarray.objects import (
    Dims,
    assembled,
    coords_without,
    holds,
    listed,
    one_mapping,
    variables_of,
)
from tenfold._integrations.xarray.weighted import Weighted
from tenfold._integrations.xarray.windows import Coarsen, Rolling


class Accessor(Reductions):
    """xarray's reductions, groups, windows and weights, computed by tenfold.

    Each method takes the arguments of its namesake in xarray, and gives the same result.
    """

    def __init__(self, obj: Any) -> None:
        self._obj = obj

    def _reduce(self, op: str, dim: Any, keep_attrs: Flag, **options: Any) -> Any:
        obj = self._obj
        if op in ("idxmin", "idxmax"):
            return positions.coordinates(obj, op, dim, keep_attrs, **options)
        if op in ("argmin", "argmax") and positions.are_several(obj, op, dim):
            return positions.indices(obj, op, dim, keep_attrs, **options)
        if isinstance(obj, xr.DataArray):
            return obj.reduce(reduced, dim, keep_attrs=keep_attrs, op=op, **options)
        options["numeric_only"] = METHODS[op].needs_numbers
        result = obj.reduce(reduced, dim, keep_attrs=keep_attrs, op=op, **options)
        return result.assign_coords(obj.coords) if op in SCANS else result

    def quantile(
        self,
        q: Any,
        dim: Any = None,
        *,
        method: str = "linear",
        numeric_only: bool = False,
        keep_attrs: Flag = None,
        skipna: Flag = None,
    ) -> Any:
        """The quantiles at the levels `q`, along a new first dimension if there are several."""
        obj, levels = self._obj, np.asarray(q, np.float64)
        dims = listed(dim, obj.dims)
        if not dims:
            options = {"method": method, "keep_attrs": keep_attrs, "skipna": skipna}
            return obj.quantile(levels, dims, **options)
        found = {}
        for name, variable in variables_of(obj).items():
            own = tuple(each for each in variable.dims if each in dims)
            if variable.dims and not own:
                found[name] = variable
            elif holds(variable, "biufc") or not numeric_only:
                found[name] = _quantiles(variable, levels, own, method, skipna)
        coords = coords_without(obj, dims)
        scalars = [name for name, own in coords.variables.items() if not own.dims]
        coords = (coords.drop_vars(scalars) if scalars else coords).assign(quantile=levels)
        return assembled(obj, found, coords, keep_attrs)

    def groupby(
        self,
        group: Any = None,
        *,
        squeeze: Literal[False] = False,
        restore_coord_dims: bool = False,
        eagerly_compute_group: Literal[False] | None = None,
        **groupers: Any,
    ) -> Groups:
        """Groups by the values of variables, or by xarray's `Grouper` objects."""
        return Groups(self._obj, of_groupby(self._obj, group, groupers), "groupby")

    def groupby_bins(
        self,
        group: Any,
        bins: Any,
        right: bool = True,
        labels: Any = None,
        precision: int = 3,
        include_lowest: bool = False,
        *,
        restore_coord_dims: bool = False,
        duplicates: str = "raise",
        eagerly_compute_group: Literal[False] | None = None,
    ) -> Groups:
        """Groups by the interval in which a variable lies."""
        grouper = BinGrouper(bins, right, labels, precision, include_lowest, duplicates)
        return Groups(self._obj, [factorized(self._obj, group, grouper)], "groupby_bins")

    def resample(
        self,
        indexer: Any = None,
        *,
        skipna: Flag = None,
        closed: str | None = None,
        label: str | None = None,
        offset: Any = None,
        origin: Any = "start_day",
        restore_coord_dims: Flag = None,
        **frequencies: Any,
    ) -> Groups:
        """Groups by periods of time, such as ``time="YS"`` for years."""
        given = one_mapping("resample", indexer, frequencies)
        if len(given) != 1:
            raise ValueError("resample: give one dimension, with its frequency")
        ((dim, periods),) = given.items()
        if not isinstance(periods, Resampler):
            periods = TimeResampler(periods, closed, label, origin, offset)
        return Groups(self._obj, [factorized(self._obj, dim, periods)], "resample")

    def rolling(
        self, dim: Any = None, min_periods: int | None = None, center: Any = False, **windows: int
    ) -> Rolling:
        """Moving windows along one dimension."""
        return Rolling(self._obj, one_mapping("rolling", dim, windows), min_periods, center)

    def coarsen(self, *args: Any, **keywords: Any) -> Coarsen:
        """Blocks that do not overlap. The arguments are those of xarray's `coarsen`."""
        return Coarsen(self._obj, *args, **keywords)

    def weighted(self, weights: Any) -> Weighted:
        """Sums, means and variances with weights, which may lack some dimensions."""
        return Weighted(self._obj, weights)


def _quantiles(variable: Any, levels: Any, dims: Dims, method: str, skipna: Flag) -> Any:
    if not METHODS["quantile"].serves(variable.dtype):
        return variable.quantile(levels, list(dims), method=method, skipna=skipna)
    function = METHODS["quantile"].function(variable.dtype, skipna)
    data = function(variable.data, levels, variable.get_axis_num(dims), method=method)
    added: list[Hashable] = ["quantile"] * levels.ndim
    return xr.Variable([*added, *(dim for dim in variable.dims if dim not in dims)], data)
