"""Converts whatever is not a plain NumPy array to one, or refuses it.

The extension calls these functions by name, `as_array` among them.
"""

import numbers
from typing import Any

import numpy as np

from tenfold import _bfloat16
from tenfold._integrations.unpacking.adapters import adapter_for
from tenfold._integrations.unpacking.held import converted_exactly
from tenfold._integrations.unpacking.reading import (
    PYTHON_NUMBERS,
    is_nested,
    leaf_types,
    values_if_held,
    with_arrays,
)
from tenfold._integrations.unpacking.reading import as_array as as_array
from tenfold._integrations.unpacking.refusals import (
    refuse_overriding,
    refuse_sparse_or_lazy,
    refuse_text,
)
from tenfold._typing import Array


def refuse_misreadable(operation: str, value: Any) -> None:
    """Raise if taking `value` for plain numbers would drop something, or start a computation."""
    if adapter_for(value.__class__) is None and not is_nested(value):
        refuse_sparse_or_lazy(operation, value)
        refuse_overriding(operation, value)
    else:
        values_if_held(operation, value)


def as_indices(operation: str, value: object) -> Array:
    """Like `as_array`, but Python integers stay integers where NumPy would make them floats."""
    array = as_array(operation, value)
    refuse_text(operation, "indices and labels", array)
    if array.dtype.kind not in "fO" or not isinstance(value, (int, list, tuple, range)):
        return array
    items = np.asarray(with_arrays(operation, value), dtype=object)
    if not all(isinstance(item, (int, np.integer)) for item in items.flat):
        return array
    low, high = min(map(int, items.flat), default=0), max(map(int, items.flat), default=0)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return items.astype(dtype)
    raise OverflowError(f"{operation}: no type of 64 bits holds indices from {low} to {high}")


def as_number(operation: str, name: str, value: object) -> complex:
    """A Python float, complex, or int that fits in 64 bits."""
    if not isinstance(value, numbers.Number) or isinstance(value, np.generic):
        try:
            array = _bfloat16.computable(as_array(operation, value))
        except TypeError as error:
            reason = str(error).removeprefix(f"{operation}: ")
            raise TypeError(f"{operation}: {name} must be a number, but {reason}") from None
        if array.ndim != 0 or not (array.dtype.kind in "biufc" or _bfloat16.matches(array.dtype)):
            raise TypeError(f"{operation}: {name} must be a number, not {value!r}")
        value = array.item()
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return int(value)
    number: Any = value
    try:
        return complex(number) if np.iscomplexobj(number) else float(number)
    except OverflowError:
        raise OverflowError(f"{operation}: {name} is too large for any element type") from None


def as_element(operation: str, value: object, dtype: np.dtype[Any]) -> bytes:
    held = values_if_held(operation, value)
    if held is not None and {held.dtype.kind, dtype.kind} <= set("mM") and not np.isnat(held).all():
        if held.dtype.kind != dtype.kind:
            raise TypeError(f"{operation}: fill_value must be one {dtype}, not {value!r}")
        if np.can_cast(held.dtype, dtype) and converted_exactly(held, dtype) is None:
            raise ValueError(f"{operation}: {dtype} cannot hold the fill_value {value}")
    with np.errstate(all="ignore"):
        element = np.array(value if held is None else held, dtype)
    if element.ndim != 0:
        raise TypeError(f"{operation}: fill_value must be one element, not {value!r}")
    return element.tobytes().ljust(dtype.itemsize, b"\0")


def as_operands(operation: str, a: object, b: object) -> tuple[Array, Array]:
    """Two arrays. A Python number takes its partner's type where it can, as in NumPy 2."""
    if type(b) not in PYTHON_NUMBERS:
        second = as_array(operation, b)
        if type(a) not in PYTHON_NUMBERS:
            return as_array(operation, a), second
        return _weak_array(operation, a, second.dtype), second
    if type(a) in PYTHON_NUMBERS:
        first = _weak_array(operation, a, np.dtype(type(b)))
    else:
        first = as_array(operation, a)
    return first, _weak_array(operation, b, first.dtype)


def as_values(operation: str, values: object, dtype: np.dtype[Any]) -> Array:
    """What a scatter writes. Python numbers, in lists too, take `dtype` where they can."""
    if type(values) in PYTHON_NUMBERS:
        return _weak_array(operation, values, dtype)
    array = as_array(operation, values)
    types = leaf_types(values)
    if not types <= PYTHON_NUMBERS:
        return array
    dtype = _weak_dtype(next((t for t in (complex, float, int) if t in types), bool), dtype)
    if dtype.kind in "iu" and array.size > 0:
        exact = array if array.dtype.kind in "biu" else np.asarray(values, dtype=object)
        _check_range(operation, int(exact.min()), dtype)
        _check_range(operation, int(exact.max()), dtype)
    with np.errstate(all="ignore"):
        return _bfloat16.asarray(values, dtype)


def check_cast(operation: str, source: Array, out: Array) -> None:
    if not np.can_cast(
        _bfloat16.for_rules(source.dtype), _bfloat16.for_rules(out.dtype), "same_kind"
    ):
        raise TypeError(
            f"{operation}: cannot cast the {source.dtype} result to an output of type {out.dtype}"
        )


def copy_into(out: Array, result: Array) -> None:
    with np.errstate(all="ignore"):
        result = _bfloat16.computable(result)
        if _bfloat16.is_stand_in(out.dtype):
            result = _bfloat16.asarray(result, out.dtype)
        np.copyto(out, result, "unsafe")  # check_cast has allowed it


def _check_range(operation: str, number: int, dtype: np.dtype[Any]) -> None:
    limits = np.iinfo(dtype)
    if not limits.min <= number <= limits.max:
        raise OverflowError(f"{operation}: the integer {number} is out of bounds for {dtype}")


def _weak_dtype(number: type, partner: np.dtype[Any]) -> np.dtype[Any]:
    kind = "f" if _bfloat16.matches(partner) else partner.kind
    if kind in {bool: "biufc", int: "iufc", float: "fc", complex: "c"}[number]:
        return partner
    if number is complex and kind == "f" and partner.itemsize <= 4:
        return np.dtype(np.complex64)
    return np.dtype(number)


def _weak_array(operation: str, number: object, partner: np.dtype[Any]) -> Array:
    dtype = _weak_dtype(type(number), partner if partner.isnative else partner.newbyteorder("="))
    if dtype.kind in "iu" and isinstance(number, int):
        if operation == "divide":  # which works in float64, so the number need not fit its partner
            dtype = np.dtype(np.float64)
        else:
            _check_range(operation, number, dtype)
    with np.errstate(all="ignore"):
        return _bfloat16.asarray(number, dtype)
