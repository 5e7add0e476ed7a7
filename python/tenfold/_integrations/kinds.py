"""Tells which library a value belongs to, without importing that library."""

import functools
import sys
from typing import Any


def is_instance(value: object, module: str, name: str) -> bool:
    """A module that has not been imported has made no objects, so it need not be imported here."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_masked_array(value: object) -> bool:
    return is_instance(value, "numpy.ma", "MaskedArray")


def is_dask_array(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def packages_of(value: object) -> frozenset[str]:
    """The packages that define its class, or a base of that."""
    kind: Any = type(value)
    return _packages_of(kind)


@functools.lru_cache(maxsize=256)
def _packages_of(kind: type) -> frozenset[str]:
    return frozenset(str(base.__module__).partition(".")[0] for base in kind.__mro__)
