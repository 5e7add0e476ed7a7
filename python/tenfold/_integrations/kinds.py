"""Tells which library a value belongs to, without importing that library."""

import functools
import sys
from typing import Any


def is_instance(module: str, name: str, value: object) -> bool:
    """A module that has not been imported has made no objects, so it need not be imported here."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


is_masked_array = functools.partial(is_instance, "numpy.ma", "MaskedArray")
is_dask_array = functools.partial(is_instance, "dask.array", "Array")


def is_categorical(value: object) -> bool:
    return is_instance("pandas", "CategoricalDtype", getattr(value, "dtype", None))


def codes_of(categorical: Any) -> tuple[Any, int]:
    """With the index or the dimension that it has, and the number of its categories."""
    count = len(categorical.dtype.categories)
    if is_instance("xarray", "DataArray", categorical):
        return categorical.copy(
            False, sys.modules["pandas"].Categorical(categorical.data).codes
        ), count
    return getattr(categorical, "cat", categorical).codes, count


@functools.lru_cache(maxsize=256)
def lineage_of(kind: type) -> tuple[str, ...]:
    """The class and then each of its bases, as "package.Class" followed by "package"."""
    packages = {base: str(base.__module__).partition(".")[0] for base in kind.__mro__}
    return tuple(name for base, own in packages.items() for name in (f"{own}.{base.__name__}", own))
