"""netCDF4's variables, which load as masked arrays and name their dimensions."""

from typing import Any

import numpy as np

from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels, ReadInner


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if not hasattr(type(value), "__array__"):
        return None
    held = read_inner(operation, np.asanyarray(value))
    if len(value.dimensions) != held.values.ndim:  # characters have been joined into strings
        return held
    return held.but(labels=Labels(tuple(map(AxisLabel, value.dimensions))))
