"""Turns whatever is not a plain NumPy array into one, or refuses it. The extension calls these."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from tenfold._typing import Array

_PYTHON_NUMBERS = frozenset({bool, int, float, complex})
_MAX_NESTING = 64  # NumPy refuses anything deeper, a list that holds itself included

# Module, base class and why np.asarray would misread it. A module that is not loaded has made none.
_SPARSE = "sparse arrays are not supported; convert with .toarray()"
_MISREADABLE = (
    (
        "numpy.ma",
        "MaskedArray",
        "masked arrays are not supported, as their mask would be ignored; "
        "use .filled(value), .compressed(), or NumPy's where=~mask",
    ),
    ("scipy.sparse", "spmatrix", _SPARSE),
    ("scipy.sparse", "sparray", _SPARSE),
    ("sparse", "SparseArray", "sparse arrays are not supported; convert with .todense()"),
)


def refuse_misreadable(operation: str, value: object, depth: int = 0) -> None:
    """Raise if np.asarray would drop a mask, wrap a sparse matrix or compute a lazy array."""
    if isinstance(value, (list, tuple)):
        if depth < _MAX_NESTING and not _PYTHON_NUMBERS.issuperset(map(type, value)):
            for item in value:
                if type(item) is not np.ndarray and not isinstance(item, np.generic):
                    refuse_misreadable(operation, item, depth + 1)
        elif depth == _MAX_NESTING:
            raise ValueError(f"{operation}: the input has more than 32 axes")
        return
    for module, name, reason in _MISREADABLE:
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            raise TypeError(f"{operation}: {reason}")
    graph = getattr(type(value), "__dask_graph__", None)
    if graph is not None and graph(value) is not None:
        raise TypeError(f"{operation}: Dask-backed arrays are not supported; call .compute() first")


def as_array(operation: str, value: object) -> Array:
    refuse_misreadable(operation, value)
    array = np.asanyarray(value)
    refuse_misreadable(operation, array)  # __array__ may hand back a masked array
    return np.asarray(array)


def as_indices(operation: str, value: object) -> Array:
    """Like `as_array`, but Python integers stay integers where NumPy would make them floats."""
    array = as_array(operation, value)
    if array.dtype.kind not in "fO" or not isinstance(value, (int, list, tuple, range)):
        return array
    items = np.asarray(value, dtype=object)
    if not all(isinstance(item, (int, np.integer)) for item in items.flat):
        return array
    low, high = min(map(int, items.flat), default=0), max(map(int, items.flat), default=0)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return items.astype(dtype)
    raise OverflowError(f"{operation}: no 64-bit type holds indices from {low} to {high}")


def as_number(operation: str, name: str, value: object) -> complex:
    """A Python float, complex, or int that fits in 64 bits."""
    if type(value) not in _PYTHON_NUMBERS:
        array = as_array(operation, value)
        if array.ndim != 0 or not (array.dtype.kind in "biufc" or _is_bfloat16(array.dtype)):
            raise TypeError(f"{operation}: {name} must be a number, not {value!r}")
        value = array.item()
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else float(value)
    number: Any = value
    return complex(number) if np.iscomplexobj(number) else float(number)


def as_element(operation: str, value: object, dtype: np.dtype[Any]) -> bytes:
    refuse_misreadable(operation, value)
    element = np.array(value, dtype)
    if element.ndim != 0:
        raise TypeError(f"{operation}: fill_value must be one element, not {value!r}")
    return element.tobytes().ljust(dtype.itemsize, b"\0")


def as_operands(operation: str, a: object, b: object) -> tuple[Array, Array]:
    """Two arrays. A Python number takes its partner's type where it can, as in NumPy 2."""
    if type(a) in _PYTHON_NUMBERS and type(b) not in _PYTHON_NUMBERS:
        return as_operands(operation, b, a)[::-1]
    first = as_array(operation, a)
    if type(b) not in _PYTHON_NUMBERS:
        return first, as_array(operation, b)
    if type(a) is int and type(b) in (float, complex):
        first = np.asarray(a, np.float64)  # it may be beyond 64 bits
    dtype = _weak_dtype(type(b), first.dtype.newbyteorder("="))
    if dtype.kind in "iu" and isinstance(b, int):
        limits = np.iinfo(dtype)
        if not limits.min <= b <= limits.max:
            raise OverflowError(f"{operation}: Python integer {b} is out of bounds for {dtype}")
    with np.errstate(over="ignore"):
        return first, np.asarray(b, dtype)


def check_can_receive(operation: str, out: Array, result: Array) -> None:
    """Raise unless `out` can be given a result of another type."""
    if out.shape != result.shape:
        raise ValueError(
            f"{operation}: out has shape {out.shape}, but the result has shape {result.shape}"
        )
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(
            f"{operation}: cannot cast the {result.dtype} result to an output of type {out.dtype}"
        )
    if any(n > 1 and abs(s) < out.itemsize for n, s in zip(out.shape, out.strides, strict=True)):
        raise ValueError(f"{operation}: the output overlaps itself")


def _is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__name__ == "bfloat16"


def _weak_dtype(number: type, partner: np.dtype[Any]) -> np.dtype[Any]:
    kind = "f" if _is_bfloat16(partner) else partner.kind
    if kind in {bool: "biufc", int: "iufc", float: "fc", complex: "c"}[number]:
        return partner
    if number is complex and kind == "f" and partner.itemsize <= 4:
        return np.dtype(np.complex64)
    return np.dtype(number)
