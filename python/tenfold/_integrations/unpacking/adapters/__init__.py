"""One module for each library, imported when one of its objects is first seen.

Each has ``read(operation, value, read_inner)``, which gives a `Held`, or None for an object that is
no container. An adapter calls `read_inner` for an array that its container wraps.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tenfold._integrations.kinds import lineage_of
from tenfold._integrations.unpacking.held import Held, ReadInner

Adapter = Callable[[str, Any, ReadInner], Held | None]

# By a class, after its package, or else by a package.
_MODULES = {"numpy.MaskedArray": "masked"} | {
    name: name.lower() for name in ("pandas", "polars", "pyarrow", "xarray", "netCDF4", "datetime")
}


@functools.lru_cache(maxsize=256)
def adapter_for(kind: type) -> Adapter | None:
    module = next((_MODULES[name] for name in lineage_of(kind) if name in _MODULES), None)
    return None if module is None else importlib.import_module(f"{__name__}.{module}").read
