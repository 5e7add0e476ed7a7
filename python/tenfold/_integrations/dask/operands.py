"""Reads a call's arrays, cuts them as the input is cut, and makes samples to try the call on."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from tenfold._inputs import as_array, as_indices
from tenfold._integrations.containers.pieces import piece_of
from tenfold._integrations.dask.arrays import lazy_array
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking.held import Held, unbroadcast
from tenfold._integrations.unpacking.reading import read
from tenfold._typing import Array


def read_arrays(
    function: str, a: Any, axis: Any, given: dict[str, Any]
) -> tuple[Any, Held, dict[str, Any]]:
    """The input as a Dask array, what kind of container its chunks are, and its operands.

    Those in memory are paired by their labels, and come back plain, with their gaps filled.
    """
    held = _read_meta(function, a) if is_dask_array(a) else read(function, a)
    in_memory = {key: value for key, value in given.items() if not is_dask_array(value)}
    piece = piece_of(function, held, axis, in_memory, a.shape if is_dask_array(a) else None)
    operands = given | {key: getattr(piece, key) for key in in_memory}
    data = piece.data.but(labels=None, masked_array=None)
    kind = Held(np.empty(0), skips_nan=data.skips_nan, masks=data.masks, unit=data.unit)
    if is_dask_array(a):
        return a, kind, operands
    if not data.is_plain:
        meta = np.empty((0,) * data.values.ndim, data.values.dtype)
        return lazy_array(_Whole(copy.deepcopy(data)), [], meta), kind, operands
    values = data.values
    return da.from_array(values, "auto" if values.size and values.itemsize else -1), kind, operands


@dataclass(frozen=True)
class _Whole:
    """A container as one chunk, which so keeps all of its rules."""

    held: Held
    prefix: str = "container"

    @property
    def chunks(self) -> tuple[tuple[int, ...], ...]:
        return tuple((extent,) for extent in self.held.values.shape)

    def tasks(self, name: str, *_: object) -> dict[Any, Any]:
        return {(name, *[0] * len(self.chunks)): self.held}


def read_broadcast(function: str, name: str, value: Any, a: Any, listed: tuple[int, ...]) -> Any:
    """A mask or weights with an axis for each of the input's, of its length or of 1."""
    operand = _read(function, value)
    missing = a.ndim - operand.ndim
    shaped = None
    if missing == 0 or (missing > 0 and name == "where"):
        shaped = operand[(None,) * missing] if missing else operand
    if shaped is None or not all(
        own == 1 or _agree(own, extent) for own, extent in zip(shaped.shape, a.shape, strict=True)
    ):
        shaped = None
        if name == "weights" and listed and _lies_along(operand, a, listed):
            places = tuple(slice(None) if axis in listed else None for axis in range(a.ndim))
            shaped = _in_order(operand, listed)[places]
    if shaped is None:
        rule = ", and have its rank, or else the lengths of the reduced axes in the order listed"
        raise ValueError(
            f"{function}: {name} of shape {operand.shape} must broadcast to the input {a.shape}"
            + (rule if name == "weights" else "")
            + _advice(operand, a)
        )
    if is_dask_array(shaped):
        return shaped
    # Dask copies an array in memory, which would expand one that is already broadcast.
    return unbroadcast(shaped)


def read_labels(value: Any, a: Any, listed: tuple[int, ...]) -> Any:
    """Labels whose axes lie as the input's do."""
    labels = _read("group_reduce", value, as_indices)
    if dtype_of(labels).kind not in "iu":
        raise TypeError(f"group_reduce: labels must be integers, not {labels.dtype}")
    if not _lies_along(labels, a, listed):
        wanted = tuple(a.shape[axis] for axis in listed)
        raise ValueError(
            f"group_reduce: labels have shape {labels.shape}, but the axes to group have shape "
            f"{wanted}{_advice(labels, a)}"
        )
    return _in_order(labels, listed)


def cut_like(function: str, operand: Any, chunks: Sequence[tuple[int, ...]]) -> Any:
    """A Dask array with these chunks, except along the axes where it is broadcast."""
    wanted = tuple(
        (1,) if own == 1 and sum(sizes) != 1 else sizes
        for own, sizes in zip(operand.shape, chunks, strict=True)
    )
    if not is_dask_array(operand):
        return da.from_array(operand, wanted)
    if operand.size == 0:  # which rechunk may leave as it is
        return da.from_array(np.empty(operand.shape, dtype_of(operand)), wanted)
    known = {}
    for i, sizes in enumerate(wanted):
        if not math.isnan(operand.shape[i]):
            known[i] = sizes
        elif len(sizes) != operand.numblocks[i]:
            raise ValueError(f"{function}: an operand has other chunks{_advice(operand)}")
    if all(operand.chunks[i] == sizes for i, sizes in known.items()):
        return operand
    return operand.rechunk(known)


def sample_of(operand: Any, extents: dict[int, int] | None = None) -> Array:
    """Ones of the same type and rank. Axes that are not in `extents` are no longer than 1."""
    shape = [(extents or {}).get(i, int(n != 0)) for i, n in enumerate(operand.shape)]
    dtype = dtype_of(operand)
    return np.broadcast_to(np.zeros((), dtype) if dtype.kind == "V" else np.ones((), dtype), shape)


def dtype_of(operand: Any) -> np.dtype[Any]:
    """An array expression's own attribute is whatever it was given, such as a string."""
    given = operand.dtype
    dtype: np.dtype[Any] = np.dtype(given) if isinstance(given, (str, type)) else given
    return dtype


def _read(function: str, value: Any, convert: Callable[[str, Any], Array] = as_array) -> Any:
    """A Dask array or a NumPy array."""
    if not is_dask_array(value):
        return convert(function, value)
    _read_meta(function, value)
    return value


def _read_meta(function: str, array: Any) -> Held:
    """Refuses a Dask array whose chunks would be refused, as far as it declares them."""
    if not isinstance(dtype_of(array), np.dtype):
        raise TypeError(f"{function}: a Dask array of {array.dtype} has no NumPy type")
    return read(function, meta_from_array(array, dtype=dtype_of(array))).but(labels=None)


def _lies_along(operand: Any, a: Any, listed: tuple[int, ...]) -> bool:
    wanted = [a.shape[axis] for axis in listed]
    return operand.ndim == len(wanted) and all(map(_agree, operand.shape, wanted))


def _in_order(operand: Any, listed: tuple[int, ...]) -> Any:
    """With its axes, which are those listed, turned to lie as the input's do."""
    return operand.transpose(tuple(sorted(range(len(listed)), key=listed.__getitem__)))


def _agree(one: float, other: float) -> bool:
    return one == other or (math.isnan(one) and math.isnan(other))


def _advice(*arrays: Any) -> str:
    unknown = any(math.isnan(extent) for array in arrays for extent in array.shape)
    return "; call .compute_chunk_sizes() first" if unknown else ""
