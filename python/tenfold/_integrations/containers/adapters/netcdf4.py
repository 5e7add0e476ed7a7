"""netCDF4's variables, which load as masked arrays and name their dimensions."""

from __future__ import annotations

from typing import Any

import numpy as np

from tenfold._integrations.containers import reading
from tenfold._integrations.containers.held import AxisLabel, Held, Labels


def read(operation: str, value: Any) -> Held | None:
    if not hasattr(type(value), "__array__"):
        return None
    held = reading.read(operation, np.asanyarray(value))
    if len(value.dimensions) != held.values.ndim:  # characters have been joined into strings
        return held
    return held.but(labels=Labels(tuple(map(AxisLabel, value.dimensions))))
