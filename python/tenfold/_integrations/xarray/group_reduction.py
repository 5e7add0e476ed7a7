"""Reduces the groups of one variable after another."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.xarray import positions
from tenfold._integrations.xarray.arrays import METHODS, reduced, unless
from tenfold._integrations.xarray.labels import Labels, combined
from tenfold._integrations.xarray.objects import Dims, axis_names, data_along, without_extension
from tenfold._reduce.groups import group_reduce

# These say something about the elements, in a type of their own.
_ANSWERS = ("count", "any", "all")


class GroupReduction:
    def __init__(
        self, obj: Any, labels: list[Labels], dims: Dims, op: str, options: dict[str, Any]
    ) -> None:
        self._obj, self._labels, self._dims, self._op = obj, labels, dims, op
        self._options = options
        q = options.get("q", 0)
        self._levels = {"quantile": np.size(q)} if np.ndim(q) else {}
        self._method = METHODS[op.replace("idx", "arg")]
        codes = [own.codes for own in labels]
        extents = {dim: size for own in codes for dim, size in own.sizes.items()}
        # Along a dimension of the labels that is not reduced, each position has groups of its own.
        kept = {dim: size for dim, size in extents.items() if dim not in dims}
        self._new = kept | {own.name: own.size for own in labels}
        counted = [xr.Variable([dim], np.arange(size)) for dim, size in kept.items()]
        self._codes = combined(counted + codes, list(self._new.values()))
        self._count = math.prod(self._new.values())
        self._gives_positions = op.startswith(("arg", "idx"))
        if self._gives_positions and (len(dims) > 1 or self._codes.ndim > 1):
            raise ValueError(f"{op}: groups must lie along the one dimension that is reduced")

    def of(self, variable: Any) -> Any:
        codes = self._codes
        variable = without_extension(variable)
        dims = tuple(dim for dim in variable.dims if dim in self._dims)
        if not set(variable.dims) & set(codes.dims):  # so all groups have the same result
            is_changed = dims or self._op in _ANSWERS
            own = self._alone(variable, dims) if is_changed else variable
            return own.set_dims({**self._new, **self._levels, **own.sizes})
        variable = variable.set_dims({**variable.sizes, **codes.sizes})
        along = tuple(dim for dim in variable.dims if dim in codes.dims or dim in dims)
        axes, data = variable.get_axis_num(along), variable.data
        labels = _spread(data_along(codes, along), data, axes)
        if self._method.serves(variable.dtype):
            found = self._by_tenfold(data, labels, axes)
        else:
            found = self._one_by_one(data, labels, axes)
        rest = [dim for dim in variable.dims if dim not in along]
        at = len(self._levels) + axes[0]
        if len(self._new) > 1:
            found = found.reshape((*found.shape[:at], *self._new.values(), *found.shape[at + 1 :]))
        order = [*self._levels, *rest[: axes[0]], *self._new, *rest[axes[0] :]]
        result = xr.Variable(order, found)
        return self._located(result, variable) if self._gives_positions else result

    @cached_property
    def _is_empty(self) -> Any:
        """For each group, or None if all are known to have members."""
        codes = self._codes.data
        is_empty: Any = group_reduce(codes, codes, "nancount", self._count, None) == 0
        return is_empty if is_dask_array(is_empty) or is_empty.any() else None

    def _marks_empty_groups(self) -> bool:
        """With NaN. A count has it only if some group is empty in all kept positions."""
        if self._op in ("any", "all") or self._is_empty is None:
            return False
        if self._op != "count" or is_dask_array(self._is_empty):
            return True
        if len(self._labels) == 1 and not self._labels[0].counts_may_lack:
            return False
        groups = math.prod(own.size for own in self._labels)
        return bool(self._is_empty.reshape(-1, groups).all(0).any())

    def _by_tenfold(self, data: Any, labels: Any, axes: tuple[int, ...]) -> Any:
        options, method = dict(self._options), self._method
        op = method.function(data.dtype, options.pop("skipna", None)).__name__
        min_count = options.pop("min_count", None) if self._op in ("sum", "prod") else None
        if self._gives_positions:
            return group_reduce(data, labels, op, self._count, axes, fill_value=positions.NOWHERE)
        fill = options.pop("fill_value", None)
        if fill is not None and self._op not in ("sum", "prod"):
            min_count = 1  # as in flox, it also fills a group of nothing but NaN
        is_missing = self._is_empty if fill is not None or self._marks_empty_groups() else None
        if is_missing is not None:
            is_missing = is_missing.reshape((-1,) + (1,) * (data.ndim - len(axes) - axes[0]))
            options["fill_value"] = np.array("NaT", data.dtype) if _gives_dates(data, op) else 0
        if not min_count:
            found = group_reduce(data, labels, op, self._count, axes, **options)
            return found if is_missing is None else unless(is_missing, found, fill)
        both = group_reduce(data, labels, [op, "nancount"], self._count, axes, **options)
        return unless(both["nancount"] < min_count, both[op], fill)

    def _one_by_one(self, data: Any, labels: Any, axes: tuple[int, ...]) -> Any:
        """For text and objects, which xarray reduces."""
        data = np.moveaxis(data, axes, range(len(axes)))
        names = ["member", *axis_names(data.ndim - len(axes))]
        members = xr.DataArray(data.reshape((-1, *data.shape[len(axes) :])), dims=names)
        codes = np.asarray(labels).ravel()
        by = xr.DataArray(np.where(codes < 0, np.nan, codes), dims="member", name="code")
        options = dict(self._options)
        fill = options.pop("fill_value", None)
        found = members.groupby(by).map(
            lambda own: getattr(own, self._op.replace("idx", "arg"))(dim="member", **options)
        )
        order = (*self._levels, *names[1 : 1 + axes[0]], "code", ...)
        found = found.reindex(code=np.arange(self._count)).transpose(*order)
        if self._gives_positions:
            return found.fillna(positions.NOWHERE).data.astype(np.intp)
        return (found if fill is None else found.fillna(fill)).data

    def _alone(self, variable: Any, dims: Dims) -> Any:
        if self._op == "quantile":
            return xr.DataArray(variable).tenfold.quantile(dim=dims, **self._options).variable
        return variable.reduce(reduced, dims, op=self._op, **self._options)

    def _located(self, index: Any, variable: Any) -> Any:
        """From an index along the dimension, to its coordinate or to one within the group."""
        (dim,) = self._dims
        if self._op.startswith("idx"):
            if dim not in self._obj.coords:
                raise KeyError(f"{self._op}: the dimension {dim!r} has no coordinate")
            values = self._obj.coords[dim].variable
        else:
            codes = self._codes.values
            order = np.argsort(codes, kind="stable")
            ranks = np.empty_like(order)
            ranks[order] = np.arange(codes.size) - np.searchsorted(codes[order], codes[order])
            values = xr.Variable([dim], ranks)
        function = self._method.function(variable.dtype, self._options["skipna"])
        may_lack = function is self._method.skipping or self._is_empty is not None
        return positions.looked_up(values, index, self._options.get("fill_value", np.nan), may_lack)


def _gives_dates(data: Any, op: str) -> bool:
    return bool(data.dtype.kind in "mM" and op != "nancount")


def _spread(codes: Any, data: Any, axes: tuple[int, ...]) -> Any:
    """The labels for all the reduced axes, in no more memory."""
    shape = tuple(data.shape[axis] for axis in axes)
    if codes.shape == shape:
        return codes
    if not is_dask_array(data):
        return np.broadcast_to(codes, shape)
    import dask.array as da

    chunks = tuple(data.chunks[axis] for axis in axes)
    own = tuple((1,) if n == 1 else sizes for n, sizes in zip(codes.shape, chunks, strict=True))
    return da.broadcast_to(da.asarray(codes).rechunk(own), shape, chunks)
