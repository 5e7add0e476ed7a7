"""Finds the containers in an argument: itself, the items of a list, or what __array__ returns."""

import operator
from collections.abc import Container, Sequence
from typing import Any, TypeGuard

import numpy as np

from tenfold import _bfloat16, _core
from tenfold._integrations.tensors import dlpack, tensors
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.adapters import adapter_for
from tenfold._integrations.unpacking.held import Held
from tenfold._integrations.unpacking.refusals import (
    refuse_objects,
    refuse_overriding,
    refuse_sparse_or_lazy,
)
from tenfold._integrations.unpacking.stacking import is_bare_gap, stacked
from tenfold._typing import Array

PYTHON_NUMBERS = frozenset({bool, int, float, complex})
_FLAT_SEQUENCES = (str, bytes, bytearray, memoryview, range)
_MAX_NESTING = 64  # NumPy refuses anything deeper, a list that holds itself included


def read(operation: str, value: object) -> Held:
    """Any argument as a `Held`, even a plain one."""
    return unpack(operation, value) or Held(as_array(operation, value))


def containers_among(
    operation: str, given: dict[str, Any], keys: Container[str]
) -> dict[str, Held]:
    """Those of some arguments that `unpack` gives a `Held` for."""
    found = {}
    for key, value in given.items():
        if key in keys and (held := unpack(operation, value)) is not None:
            refuse_objects(operation, key, held.values)
            found[key] = held
    return found


def as_array(operation: str, value: object) -> Array:
    """The values of an argument in which nothing may be missing."""
    if tensors.is_tensor(value):
        return tensors.view(operation, tensors.resolved(operation, value))
    if (values := values_if_held(operation, value)) is not None:
        return values
    is_producer = not isinstance(value, np.ndarray) and dlpack.is_producer(value)
    if not is_producer:
        array = np.asarray(with_arrays(operation, value))
        refuse_objects(operation, None, array)
        return array
    shared = dlpack.as_input(operation, value)
    return as_array(operation, np.asanyarray(value)) if shared is None else shared


def unpack(operation: str, value: Any, depth: int = 0) -> Held | None:
    """A container or dates as a `Held`, or None for what the extension can read as it is."""
    if isinstance(value, Held):
        return value
    if _core.is_ordinary(value):
        return None
    refuse_sparse_or_lazy(operation, value)
    adapter = adapter_for(value.__class__)
    if adapter is not None and (held := adapter(operation, value, read)) is not None:
        return held
    refuse_overriding(operation, value)
    if isinstance(value, (np.ndarray, np.generic)):
        return Held(np.asarray(value)) if value.dtype.kind in "mM" else None
    if dlpack.is_producer(value):
        return None
    if hasattr(value, "__array__"):
        return read(operation, np.asanyarray(value))
    return _unpack_items(operation, value, depth) if is_nested(value) else None


def _unpack_items(operation: str, value: Sequence[object], depth: int) -> Held | None:
    if depth == _MAX_NESTING:
        raise ValueError(f"{operation}: the input has more than 32 axes")
    types = set(map(type, value))
    if types <= PYTHON_NUMBERS:
        return None
    is_dates = types in ({np.datetime64}, {np.timedelta64})
    if is_dates and len(set(map(operator.attrgetter("dtype"), value))) == 1:
        return Held(np.asarray(value))
    found = [unpack(operation, item, depth + 1) for item in value]
    if all(held is None for held in found):
        return None
    items = [held or read(operation, item) for item, held in zip(value, found, strict=True)]
    labels = next((item.labels for item in items if item.labels), None)
    if labels is None:
        return stacked(operation, items).but(is_weak=all(map(_is_weak, value, found)))
    for i, item in enumerate(items):
        items[i] = pairing.arranged(operation, "an item", item, labels)
        labels = labels.completed_by(items[i].labels)
    return stacked(operation, items).but(labels=labels.padded(len(labels.axes) + 1))


def _is_weak(item: object, held: Held | None) -> bool:
    if held is None:
        return leaf_types(item) <= PYTHON_NUMBERS
    return held.is_weak or is_bare_gap(held)


def is_nested(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, Sequence) and not isinstance(value, _FLAT_SEQUENCES)


def values_if_held(operation: str, value: object) -> Array | None:
    """The values of a container that has no gaps, or None for what is no container."""
    held = unpack(operation, value)
    if held is not None and held.missing is not None and np.count_nonzero(held.missing):
        raise TypeError(
            f"{operation}: this argument cannot be missing or under a mask; fill it first"
        )
    return None if held is None else held.values


def with_arrays(operation: str, value: object) -> object:
    """A list with views in place of its tensors and DLPack producers, which NumPy reads badly."""
    if not is_nested(value) or hasattr(value, "__array__"):
        return value
    if all(
        t in PYTHON_NUMBERS or issubclass(t, (np.ndarray, np.generic))
        for t in set(map(type, value))
    ):
        return value
    items: list[object] = []
    for item in value:
        if dlpack.is_producer(item):
            items.append(array := as_array(operation, item))
            _bfloat16.require_real(operation, array.dtype)
        else:
            items.append(with_arrays(operation, item))
    return items


def leaf_types(value: object) -> set[type]:
    if not isinstance(value, (list, tuple, range)):
        return {type(value)}
    types = set(map(type, value))
    return types if types <= PYTHON_NUMBERS else set().union(*map(leaf_types, value))


def names_uint64(value: Any) -> bool:
    """Whether an array has that type, or a type is that one."""
    if value is None or value is getattr(np, "_NoValue", None):
        return False
    if tensors.is_tensor(value) or tensors.is_dtype(value):
        return str(getattr(value, "dtype", value)) == "torch.uint64"
    if isinstance(value, (np.dtype, str, type)):
        dtype: Any = np.dtype(value)
    elif not isinstance(dtype := getattr(value, "dtype", None), np.dtype):
        dtype = read("tenfold", value).values.dtype  # a list or a DataFrame does not say
    return bool(dtype.kind == "u" and dtype.itemsize == 8)
