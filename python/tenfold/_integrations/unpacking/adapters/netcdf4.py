"""netCDF4's variables, which load as masked arrays and name their dimensions."""

from functools import partial
from typing import Any

import netCDF4
import numpy as np

from tenfold._integrations.unpacking.coordinates import StoredCoordinate
from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels, ReadInner
from tenfold._typing import Array


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if not hasattr(type(value), "__len__") or not hasattr(value, "dimensions"):
        return None
    held = read_inner(operation, np.asanyarray(value[...]))
    held = held.but(unit=_attribute(value, "units") or None)
    if len(value.dimensions) != held.values.ndim:  # characters have been joined into strings
        return held
    # As in xarray, the keys of a dimension are among the coordinates too.
    names = *value.dimensions, *_attribute(value, "coordinates").split()
    coordinates: dict[Any, StoredCoordinate] = {
        name: found for name in names if (found := _coordinate(value, name))
    }
    keys = {name: each for name, each in coordinates.items() if each.dims == (name,)}
    lengths = zip(value.dimensions, held.values.shape, strict=True)
    axes = tuple(AxisLabel(name, keys.get(name), length) for name, length in lengths)
    return held.but(labels=Labels(axes, coordinates))


def _coordinate(variable: Any, name: str) -> StoredCoordinate | None:
    """The nearest variable of this name in its group or above, if it lies along its dimensions."""
    # A variable that an MFDataset has joined offers no public way to that.
    group = variable.group() if isinstance(variable, netCDF4.Variable) else variable._grp
    while name not in group.variables:
        if (group := getattr(group, "parent", None)) is None:
            return None
    source = group.variables[name]
    dims = source.dimensions[:-1] if source.dtype == "S1" else source.dimensions
    if not dims or not set(dims) <= set(variable.dimensions):
        return None
    calendar = _attribute(source, "calendar") or "standard"
    load = partial(_load, source, len(dims))
    return StoredCoordinate(dims, _attribute(source, "units"), calendar, load)


def _load(coordinate: Any, rank: int) -> Array:
    values = coordinate[...]
    if values.ndim > rank:
        values = netCDF4.chartostring(np.ma.filled(values, b""))
    elif np.ma.is_masked(values):
        values = values.astype(np.result_type(values, np.float32)).filled(np.nan)
    return np.asarray(values)


def _attribute(variable: Any, name: str) -> str:
    return str(getattr(variable, name, "")).strip()
