"""What `rolling` and `coarsen` give."""

import math
from collections.abc import Hashable, Mapping
from functools import partialmethod
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.xarray.arrays import reduced
from tenfold._integrations.xarray.objects import (
    Covering,
    assembled,
    axis_names,
    holds,
    keeps,
    not_covered,
    refuse_others,
    variables_of,
)
from tenfold._lines import windows


class Rolling(Covering):
    """Statistics of a window that moves along one dimension."""

    _spelling = "x.rolling(...)"

    def __init__(
        self, obj: Any, lengths: dict[Hashable, int], min_periods: int | None, center: Any
    ) -> None:
        if len(lengths) != 1:
            what = f"windows over {len(lengths)} dimensions"
            raise NotImplementedError(not_covered(what, self._spelling))
        ((dim, window),) = lengths.items()
        if dim not in obj.dims:
            raise KeyError(f"rolling: {dim!r} is not among the dimensions {tuple(obj.dims)}")
        if window <= 0 or (min_periods is not None and min_periods <= 0):
            raise ValueError("rolling: the window and min_periods must be at least 1")
        self._obj, self._dim, self._window = obj, dim, window
        self._least = window if min_periods is None else min_periods
        self._center = center.get(dim, False) if isinstance(center, Mapping) else center

    def _statistic(
        self, op: str, keep_attrs: bool | None = None, *, skipna: bool | None = None, **options: Any
    ) -> Any:
        obj = self._obj
        refuse_others(options, ["ddof"], f"{self._spelling}.{op}")
        if skipna is False:
            raise NotImplementedError(not_covered("skipna=False", f"{self._spelling}.{op}"))
        if isinstance(obj, xr.DataArray):
            return obj.reduce(self._moved, self._dim, keep_attrs=keep_attrs, op=op, **options)
        found = {
            name: own.reduce(self._moved, self._dim, op=op, **options)
            if self._dim in own.dims
            else own.copy()
            for name, own in variables_of(obj).items()
        }
        return assembled(obj, found, obj.coords, keep_attrs)

    sum = partialmethod(_statistic, "sum")
    mean = partialmethod(_statistic, "mean")
    var = partialmethod(_statistic, "var")
    std = partialmethod(_statistic, "std")
    min = partialmethod(_statistic, "min")
    max = partialmethod(_statistic, "max")
    median = partialmethod(_statistic, "median")
    count = partialmethod(_statistic, "count")

    def _moved(self, data: Any, axis: int, op: str, **options: Any) -> Any:
        window, least, center = self._window, self._least, self._center
        if op == "count":
            is_there = xr.Variable(axis_names(data.ndim), data).notnull().data
            counts = windows.move_sum(is_there, window, 1, axis, center=center)
            return np.where(counts < least, np.nan, counts)
        if not holds(data, "biuf"):
            names = axis_names(data.ndim)
            own = xr.DataArray(data, dims=names).rolling({names[axis]: window}, least, center)
            return getattr(own, op)(**options).data
        move = getattr(windows, f"move_{op}")
        found = move(data, window, min(least, window), axis, center=center, **options)
        return found if least <= window else np.full_like(found, np.nan)


def _mean_of_dates(blocks: Any, axis: tuple[int, ...], **options: Any) -> Any:
    """xarray averages floats that count from a New Year. Where those are exact, integers do."""
    ticks, count = blocks.view(np.int64), math.prod(blocks.shape[i] for i in axis)
    day = int(np.timedelta64(1, "D").astype(blocks.dtype.str.replace("M", "m")).view(np.int64))
    if ticks.size > 0 and not np.isnat(blocks).any():
        first, bits = ticks.min(), int(np.bitwise_or.reduce(ticks, None)) | day
        reach = count * (int(ticks.max()) - int(first) + 366 * day)
        if reach < min((bits & -bits) << 53, 1 << 63):
            means, rests = np.divmod((ticks - first).sum(axis), count)
            if not rests.any():
                return (means + first).view(blocks.dtype)
    names = axis_names(blocks.ndim)
    return xr.Variable(names, blocks).mean([names[i] for i in axis], **options).data


class Coarsen(Covering):
    """Statistics of blocks."""

    _spelling = "x.coarsen(...)"

    def __init__(self, obj: Any, *args: Any, **keywords: Any) -> None:
        self._obj, self._blocks = obj, obj.coarsen(*args, **keywords)

    def _statistic(self, op: str, keep_attrs: bool | None = None, **options: Any) -> Any:
        obj, blocks, keep = self._obj, self._blocks, keeps(keep_attrs)

        def coarsened(variable: Any, function: Any, **own: Any) -> Any:
            how = blocks.windows, function, blocks.boundary, blocks.side, keep
            return variable.coarsen(*how, **own)

        found = {
            name: coarsened(variable, reduced, op=op, **options)
            for name, variable in variables_of(obj).items()
        }
        # The coordinates must have xarray's last bits, or they would not align with its own.
        shared = {"skipna": options["skipna"]} if "skipna" in options else {}
        coords = dict(obj.coords.variables)
        for name, own in coords.items():
            if name in found:
                coords[name] = found[name]
            elif not blocks.windows.keys().isdisjoint(own.dims):
                function = blocks.coord_func[name]
                if function == "mean" and holds(own, "M") and own.chunks is None:
                    function = _mean_of_dates
                coords[name] = coarsened(own.to_base_variable(), function, **shared)
            elif not keep and isinstance(obj, xr.Dataset):
                coords[name] = own.copy(False)
                coords[name].attrs = {}
        if isinstance(obj, xr.Dataset):
            return xr.Dataset(found, coords, obj.attrs if keep else None)
        return xr.DataArray(found[obj.name], coords, name=obj.name)

    sum = partialmethod(_statistic, "sum")
    prod = partialmethod(_statistic, "prod")
    mean = partialmethod(_statistic, "mean")
    var = partialmethod(_statistic, "var")
    std = partialmethod(_statistic, "std")
    min = partialmethod(_statistic, "min")
    max = partialmethod(_statistic, "max")
    median = partialmethod(_statistic, "median")
    count = partialmethod(_statistic, "count")
    any = partialmethod(_statistic, "any")
    all = partialmethod(_statistic, "all")
