"""Cuts masks, weights and labels as the input is cut, and makes samples to try a call on."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from tenfold._foreign.dispatch import is_dask_array
from tenfold._inputs import as_array, as_indices, refuse_misreadable

if TYPE_CHECKING:
    from tenfold._typing import Array


def read(function: str, name: str, value: Any) -> Any:
    """A Dask array of plain chunks, or a NumPy array."""
    if not is_dask_array(value):
        return (as_indices if name == "labels" else as_array)(function, value)
    refuse_misreadable(function, meta_from_array(value))
    return value


def with_full_rank(function: str, name: str, operand: Any, a: Any, axes: tuple[int, ...]) -> Any:
    """A mask or weights with an axis for each of the input's, of its length or of 1."""
    missing = a.ndim - operand.ndim
    shaped = None
    if missing == 0:
        shaped = operand
    elif missing > 0 and name == "where":
        shaped = operand[(None,) * missing]
    elif operand.ndim == len(axes) == 1 and _agree(operand.shape[0], a.shape[axes[0]]):
        shaped = operand[tuple(slice(None) if i in axes else None for i in range(a.ndim))]
    if shaped is None or not all(
        own == 1 or _agree(own, extent) for own, extent in zip(shaped.shape, a.shape, strict=True)
    ):
        rule = ", and have its rank or the length of a single reduced axis"
        raise ValueError(
            f"{function}: {name} of shape {operand.shape} must broadcast to the input {a.shape}"
            + (rule if name == "weights" else "")
            + _advice(operand, a)
        )
    return shaped


def in_input_order(labels: Any, a: Any, listed: tuple[int, ...]) -> Any:
    """Labels whose axes lie as the input's do."""
    wanted = tuple(a.shape[axis] for axis in listed)
    if labels.ndim != len(wanted) or not all(map(_agree, labels.shape, wanted)):
        raise ValueError(
            f"group_reduce: labels have shape {labels.shape}, but the axes to group have shape "
            f"{wanted}{_advice(labels, a)}"
        )
    return labels.transpose(tuple(sorted(range(len(listed)), key=listed.__getitem__)))


def cut_like(function: str, operand: Any, a: Any, axes: tuple[int, ...]) -> Any:
    """A Dask array that is cut as `a` is along `axes`, except where it is broadcast."""
    chunks = tuple(
        a.chunks[axis] if _agree(own, a.shape[axis]) else (1,)
        for own, axis in zip(operand.shape, axes, strict=True)
    )
    if not is_dask_array(operand):
        return da.from_array(operand, chunks=chunks)
    known = {}
    for i, wanted in enumerate(chunks):
        if not math.isnan(operand.shape[i]):
            known[i] = wanted
        elif len(wanted) != operand.numblocks[i]:
            raise ValueError(f"{function}: an operand has other chunks{_advice(operand, a)}")
    if all(operand.chunks[i] == wanted for i, wanted in known.items()):
        return operand
    return operand.rechunk(known)


def sample_of(operand: Any, whole_axes: tuple[int, ...] = ()) -> Array:
    """Ones of the same type and rank, with no axis longer than 1 but `whole_axes`."""
    shape = [n if i in whole_axes else int(n != 0) for i, n in enumerate(operand.shape)]
    ones = np.ones((), operand.dtype) if operand.dtype.kind != "V" else np.zeros((), operand.dtype)
    return np.broadcast_to(ones, shape)


def _agree(one: float, other: float) -> bool:
    return one == other or (math.isnan(one) and math.isnan(other))


def _advice(*arrays: Any) -> str:
    unknown = any(math.isnan(extent) for array in arrays for extent in array.shape)
    return "; call .compute_chunk_sizes() first" if unknown else ""
