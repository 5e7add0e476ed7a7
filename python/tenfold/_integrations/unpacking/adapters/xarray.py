"""xarray's data arrays and variables, around whatever they wrap."""

from typing import Any

import xarray as xr
from xarray.indexes import PandasIndex

from tenfold._integrations.unpacking.adapters.pandas import of_numpy
from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels, ReadInner


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if not isinstance(value, (xr.DataArray, xr.Variable)):
        return None
    held = read_inner(operation, value.data)
    if held.values.dtype.kind == "O":  # as bools become, to make room for NaN
        held = of_numpy(operation, held.values)
    unit = held.unit or str(value.attrs.get("units") or "").strip() or None
    return held.but(skips_nan=True, masks=False, labels=labels_of(value), unit=unit)


def labels_of(value: Any) -> Labels:
    indexes, coordinates = {}, {}
    if isinstance(value, xr.DataArray):
        indexes = value.xindexes
        # A coordinate with no dimensions, as a selection leaves, pairs no elements.
        coordinates = {name: each for name, each in value.coords.variables.items() if each.ndim > 0}
    axes = []
    for name, length in zip(value.dims, value.shape, strict=True):
        is_indexed = name in indexes and isinstance(indexes[name], PandasIndex)
        axes.append(
            AxisLabel(name, indexes[name].to_pandas_index() if is_indexed else None, length)
        )
    return Labels(tuple(axes), coordinates)
