"""What `groupby`, `groupby_bins` and `resample` give."""

import math
from collections.abc import Hashable
from functools import partialmethod
from typing import Any

import numpy as np
import xarray as xr

from tenfold._integrations.xarray import group_arithmetic, group_scans
from tenfold._integrations.xarray.arrays import METHODS, SCANS
from tenfold._integrations.xarray.group_reduction import GroupReduction
from tenfold._integrations.xarray.labels import Labels
from tenfold._integrations.xarray.methods import Flag, Reductions
from tenfold._integrations.xarray.objects import (
    Dims,
    assembled,
    coords_without,
    is_numeric,
    listed,
    not_covered,
    refuse_others,
    variables_of,
)

_OPTIONS = ("skipna", "min_count", "ddof", "dtype", "fill_value", "q", "method")


class Groups(Reductions):
    """Reductions of each group, and arithmetic with one value for each."""

    # So that NumPy leaves `array - groups` to this class.
    __array_ufunc__ = None

    def __init__(self, obj: Any, labels: list[Labels], method: str) -> None:
        self._obj, self._labels = obj, labels
        self._spelling = f"x.{method}(...)"
        self._dims: Dims = tuple(dict.fromkeys(dim for own in labels for dim in own.codes.dims))

    def __len__(self) -> int:
        return math.prod(own.size for own in self._labels)

    def __iter__(self) -> Any:
        raise TypeError(not_covered("iterating over groups", self._spelling))

    def __getitem__(self, key: object) -> Any:
        raise TypeError(not_covered("taking one group", f"{self._spelling}[key]"))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{own.name}: {own.size}" for own in self._labels)
        return f"<tenfold groups of a {type(self._obj).__name__} ({sizes})>"

    def quantile(
        self,
        q: Any,
        dim: Any = None,
        *,
        method: str = "linear",
        keep_attrs: Flag = None,
        skipna: Flag = None,
    ) -> Any:
        """The quantiles at the levels `q`, along a new last dimension if there are several."""
        levels = np.asarray(q, np.float64)
        return self._reduce("quantile", dim, keep_attrs, skipna=skipna, q=levels, method=method)

    def _reduce(self, op: str, dim: Any, keep_attrs: Flag, **options: Any) -> Any:
        obj = self._obj
        dims = self._dims if dim is None else listed(dim, dict.fromkeys((*obj.dims, *self._dims)))
        # These choose among flox's ways, which all give the same.
        ways = ("engine", "reindex") if op == "quantile" else ("engine", "reindex", "method")
        options = {key: value for key, value in options.items() if key not in ways}
        refuse_others(options, _OPTIONS, f"{self._spelling}.{op}")
        if op in SCANS:
            return group_scans.scanned(obj, self._labels, dims, op, keep_attrs, options)
        if not set(dims) & set(self._dims):
            result = getattr(obj.tenfold, op)(dim=dims, keep_attrs=keep_attrs, **options)
            return result.transpose(..., "quantile") if np.ndim(options.get("q", 0)) else result
        reduction = GroupReduction(obj, self._labels, dims, op, options)
        names = [own.name for own in self._labels]
        found = {}
        for name, variable in variables_of(obj).items():
            if isinstance(obj, xr.DataArray) or (name not in names and _is_kept(variable, op)):
                result = reduction.of(variable)
                found[name] = result.transpose(*self._in_order(result.dims, variable.dims, dims))
        coords = coords_without(obj, dims)
        for own in self._labels:
            coords = coords.drop_vars(list(own.coords), errors="ignore").assign(own.coords)
        if op == "quantile":
            coords = coords.assign(quantile=options["q"])
        return assembled(obj, found, coords, keep_attrs)

    def _in_order(self, dims: Dims, given: Dims, reduced: Dims) -> list[Hashable]:
        """As xarray has them with flox: groups along one dimension take its place, or go first."""
        places: dict[Hashable, float] = {dim: i for i, dim in enumerate(given)}
        is_dataset = isinstance(self._obj, xr.Dataset)
        if len(self._dims) > 1 and not is_dataset:
            places |= dict.fromkeys(self._dims, len(given) - 0.5)
        for own in self._labels:
            if not set(given) & set(reduced):
                places[own.name], places["quantile"] = -2, -1
            elif len(self._dims) > 1 or (is_dataset and len(self._labels) > 1):
                places[own.name] = len(given)
            else:
                places[own.name] = -1 if is_dataset else places.get(own.by.dims[0], len(given))
        return sorted(dims, key=lambda dim: places.get(dim, math.inf))

    def _combine(self, op: str, other: Any) -> Any:
        if len(self._labels) > 1:
            raise NotImplementedError(f"{op}: arithmetic needs groups of one variable")
        return group_arithmetic.combined(self._obj, self._labels[0], other, op)

    __add__ = partialmethod(_combine, "add")
    __sub__ = partialmethod(_combine, "subtract")
    __mul__ = partialmethod(_combine, "multiply")
    __truediv__ = partialmethod(_combine, "divide")

    def __radd__(self, other: Any) -> Any:
        # xarray has taken the labels off the other operand by now.
        raise TypeError(not_covered("groups on the right of an operator", self._spelling))

    __rsub__ = __rmul__ = __rtruediv__ = __radd__

    def __eq__(self, other: object) -> bool:
        raise TypeError(not_covered("operators on groups but +, -, * and /", self._spelling))

    __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__
    __pow__ = __floordiv__ = __mod__ = __and__ = __or__ = __xor__ = __eq__


def _is_kept(variable: Any, op: str) -> bool:
    needs_numbers = METHODS[op.replace("idx", "arg")].needs_numbers
    return isinstance(variable.dtype, np.dtype) and (not needs_numbers or is_numeric(variable))
