"""Finds the containers in an argument: itself, the items of a list, or what __array__ returns."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.containers import pairing
from tenfold._integrations.containers.adapters import reader_for
from tenfold._integrations.containers.held import AxisLabel, Held, Labels
from tenfold._integrations.containers.refusals import refuse_overriding, refuse_sparse_or_lazy
from tenfold._integrations.containers.stacking import is_bare_gap, stacked
from tenfold._integrations.tensors import dlpack

if TYPE_CHECKING:
    from collections.abc import Sequence


def read(operation: str, value: object) -> Held:
    held = unpack(operation, value)
    return Held(_inputs.as_array(operation, value)) if held is None else held


def unpack(operation: str, value: Any, depth: int = 0) -> Held | None:
    """None for plain numbers, and for whatever else the extension reads as it is."""
    if isinstance(value, Held):
        return value
    if _core.is_ordinary(value):
        return None
    refuse_sparse_or_lazy(operation, value)
    reader = reader_for(value)
    if reader is not None and (held := reader(operation, value)) is not None:
        return held
    refuse_overriding(operation, value)
    if isinstance(value, (np.ndarray, np.generic)):
        return Held(np.asarray(value)) if value.dtype.kind in "mM" else None
    if dlpack.is_producer(value):
        return None
    if hasattr(value, "__array__"):
        return read(operation, np.asanyarray(value))
    return _unpack_items(operation, value, depth) if _inputs.is_nested(value) else None


def _unpack_items(operation: str, value: Sequence[object], depth: int) -> Held | None:
    _inputs.check_nesting(operation, depth)
    types = set(map(type, value))
    if types <= _inputs.PYTHON_NUMBERS:
        return None
    is_dates = types in ({np.datetime64}, {np.timedelta64})
    if is_dates and len(set(map(operator.attrgetter("dtype"), value))) == 1:
        return Held(np.asarray(value))
    found = [unpack(operation, item, depth + 1) for item in value]
    if all(held is None for held in found):
        return None
    items = [
        read(operation, item) if held is None else held
        for item, held in zip(value, found, strict=True)
    ]
    first = next((item for item in items if item.labels is not None), None)
    if first is None or first.labels is None:
        is_weak = all(map(_is_weak, value, found))
        return stacked(operation, items).but(is_weak=is_weak)
    items = [pairing.arranged(operation, "an item", item, first) for item in items]
    labels = Labels((AxisLabel(), *first.labels.axes), first.labels.coordinates)
    return stacked(operation, items).but(labels=labels)


def _is_weak(item: object, held: Held | None) -> bool:
    if held is None:
        return _inputs.leaf_types(item) <= _inputs.PYTHON_NUMBERS
    return held.is_weak or is_bare_gap(held)
