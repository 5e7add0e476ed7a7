"""Inputs that np.asarray would misread, and that no adapter reads."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from tenfold._containers.adapters import packages_of

_SPARSE = (
    ("scipy.sparse", "spmatrix", "toarray"),
    ("scipy.sparse", "sparray", "toarray"),
    ("sparse", "SparseArray", "todense"),
)
_LAZY = (
    "a Dask-backed argument would have to be computed; call .compute() first. "
    "Reductions, stats and group_reduce stay lazy on Dask arrays, so give them a DataArray's .data"
)
_PROTOCOLS = ("__array_function__", "__array_ufunc__")
_WAYS_OUT = {
    "astropy": "pass .to_value(unit) for a quantity, or np.ma.array(x.unmasked, mask=x.mask)",
    "cupy": "move it to the CPU, or see tenfold.experimental.cuda",
    "pint": "pass its magnitude in the unit that you mean, with .m_as(unit)",
}
_ANY_WAY_OUT = "pass its plain numbers, as from np.asarray, or a np.ma array if it has a mask"


def refuse_sparse_or_lazy(operation: str, value: object) -> None:
    for module, name, method in _SPARSE:
        # A module that is not loaded has made none.
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            raise TypeError(
                f"{operation}: sparse arrays are not supported; convert with .{method}()"
            )
    graph = getattr(type(value), "__dask_graph__", None)
    if graph is not None and graph(value) is not None:
        raise TypeError(f"{operation}: {_LAZY}")


def refuse_overriding(operation: str, value: Any, base: type = np.ndarray) -> None:
    """Raise for a type that has its own rules for NumPy's functions, which `base` has not."""
    kind, packages = type(value), packages_of(value)
    if any(getattr(kind, name, own := getattr(base, name)) is not own for name in _PROTOCOLS):
        way_out = next((way for name, way in _WAYS_OUT.items() if name in packages), _ANY_WAY_OUT)
        raise TypeError(
            f"{operation}: {kind.__module__}.{kind.__name__} overrides NumPy's functions, and "
            f"its units, mask or other rules would be dropped; {way_out}"
        )
    # A table's column has a unit, though it leaves NumPy's functions alone.
    if "astropy" in packages and getattr(value, "unit", None) is not None:
        raise TypeError(
            f"{operation}: the unit {value.unit} of this {kind.__name__} would be dropped; "
            "pass its .data, once it is in the unit that you mean"
        )
