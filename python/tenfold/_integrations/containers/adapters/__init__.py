"""One module for each library, imported when one of its objects is first seen.

Each has ``read(operation, value)``, which gives a `Held`, or None for what is no container.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from tenfold._integrations.containers.held import Held

Reader: TypeAlias = Callable[[str, Any], "Held | None"]

# The scalars of pandas derive from those of datetime, so it comes first.
_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray", "netCDF4", "datetime")


def packages_of(value: object) -> frozenset[str]:
    """Those that define its class, or a base of that."""
    kind: Any = type(value)
    return _packages_of(kind)


def is_masked_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ()))


def reader_for(value: object) -> Reader | None:
    if is_masked_array(value):
        return _reader("masked")
    packages = packages_of(value)
    return next((_reader(library) for library in _LIBRARIES if library in packages), None)


@functools.lru_cache(maxsize=256)
def _packages_of(kind: type) -> frozenset[str]:
    return frozenset(str(base.__module__).partition(".")[0] for base in kind.__mro__)


@functools.cache
def _reader(module: str) -> Reader:
    read: Reader = importlib.import_module(f"{__name__}.{module.lower()}").read
    return read
