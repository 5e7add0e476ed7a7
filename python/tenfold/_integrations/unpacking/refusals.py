"""Inputs that np.asarray would misread, and that no adapter reads."""

import datetime
import reprlib
from typing import Any

import numpy as np

from tenfold._integrations.kinds import is_instance, is_masked_array, packages_of
from tenfold._typing import Array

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
_REMEDIES = {
    "astropy": "pass .to_value(unit) for a quantity, or np.ma.array(x.unmasked, mask=x.mask)",
    "cupy": "move it to the CPU, or see tenfold.experimental.cuda",
    "pint": "pass its magnitude in the unit that you mean, with .m_as(unit)",
}
_FOR_TEXT = "convert text to numbers, or number labels with np.unique(x, return_inverse=True)"
_ANY_REMEDY = "pass its plain numbers, as from np.asarray, or a np.ma array if it has a mask"


def refuse_sparse_or_lazy(operation: str, value: object) -> None:
    for module, name, method in _SPARSE:
        if is_instance(value, module, name):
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
        remedy = next((own for name, own in _REMEDIES.items() if name in packages), _ANY_REMEDY)
        raise TypeError(
            f"{operation}: {kind.__module__}.{kind.__name__} overrides NumPy's functions, and "
            f"its units, mask or other rules would be dropped; {remedy}"
        )
    if "astropy" in packages:
        _refuse_astropy_extras(operation, value)


def refuse_objects(operation: str, role: str | None, values: Array) -> None:
    """Raise for Python objects. Without a `role`, the message shows the argument."""
    if values.dtype.kind != "O":
        return
    # Integers are objects only if they are very large, which has errors of its own.
    for item in values.flat:
        if not isinstance(item, (int, float, complex, np.number, np.bool_)):
            what = role or f"the argument {reprlib.repr(values[:7].tolist())}"
            raise TypeError(
                f"{operation}: {what} has the type object, as it holds {reprlib.repr(item)}; "
                + _remedy_for(item)
            )


def refuse_text(operation: str, role: str, values: Array) -> None:
    if values.dtype.kind in "SU":
        raise TypeError(f"{operation}: {role} must be integers, not {values.dtype}; {_FOR_TEXT}")


def _remedy_for(item: object) -> str:
    if item is None:
        return "mark a gap with np.ma.masked, or pass a pandas Series"
    if isinstance(item, (str, bytes)):
        return _FOR_TEXT
    if isinstance(item, (datetime.date, datetime.timedelta)):
        return "convert it to datetime64 or timedelta64"
    return "convert it to numbers, as with np.asarray(x, float)"


def _refuse_astropy_extras(operation: str, value: Any) -> None:
    """Tables, their columns and images have units and masks, but leave NumPy's functions alone."""
    kind = type(value).__name__
    if getattr(value, "unit", None) is not None:
        has_own_mask = getattr(value, "mask", None) is not None and not is_masked_array(value)
        plain = "np.ma.array(x.data, mask=x.mask)" if has_own_mask else "its .data"
        raise TypeError(
            f"{operation}: the unit {value.unit} of this {kind} would be dropped; "
            f"pass {plain}, once it is in the unit that you mean"
        )
    for name in getattr(value, "colnames", ()):
        column = value.columns[name]
        if hasattr(column, "mask") or getattr(column, "unit", None) is not None:
            raise TypeError(
                f"{operation}: the mask or unit of the column {name!r} of this {kind} would be "
                "dropped; pass the columns one by one"
            )
