"""One module for each library, imported when one of its objects is first seen.

Each has ``read(operation, value, read_inner)``, which gives a `Held`, or None for an object that is
no container. An adapter calls `read_inner` for an array that its container wraps.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tenfold._integrations.kinds import is_masked_array, packages_of
from tenfold._integrations.unpacking.held import Held, ReadInner

Adapter = Callable[[str, Any, ReadInner], Held | None]

# The scalars of pandas derive from those of datetime, so it comes first.
_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray", "netCDF4", "datetime")


def adapter_for(value: Any) -> Adapter | None:
    if is_masked_array(value):
        return _adapter("masked")
    packages = packages_of(value)
    return next((_adapter(library) for library in _LIBRARIES if library in packages), None)


@functools.cache
def _adapter(module: str) -> Adapter:
    read: Adapter = importlib.import_module(f"{__name__}.{module.lower()}").read
    return read
