"""Reads a call's arrays, cuts them as the input is cut, and makes samples to try the call on."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from tenfold._inputs import as_array, as_indices
from tenfold._integrations.containers.pieces import listed_axes, piece_of
from tenfold._integrations.dask.arrays import EachBlock, lazy_array
from tenfold._integrations.dask.chunks import as_argument
from tenfold._integrations.errors import errors_from
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, unbroadcast
from tenfold._integrations.unpacking.reading import read
from tenfold._reduce.totals import sum as reduce_sum
from tenfold._typing import Array

_OF_WEIGHTS = ", and have its rank, or else the lengths of the reduced axes in the order listed"


class Operands:
    """The input of a call as a Dask array, and its other arrays with their axes as that has them.

    Those in memory are paired by their labels, and are plain then, with their gaps filled.
    """

    def __init__(self, call: Call) -> None:
        name, a, axis = call.name, call["a"], call["axis"]
        held = _read_meta(name, a) if is_dask_array(a) else read(name, a)
        in_memory = {key: value for key, value in call.items() if not is_dask_array(value)}
        piece = piece_of(name, held, axis, in_memory, a.shape if is_dask_array(a) else None)
        data = piece.data.but(labels=None, masked_array=None)
        self._function = name
        self.a = a if is_dask_array(a) else _as_dask_array(data)
        # What kind of container the chunks are.
        self.kind = Held(np.empty(0), skips_nan=data.skips_nan, masks=data.masks, unit=data.unit)
        with errors_from(name):
            reduce_sum(np.ones((1,) * self.a.ndim, bool), axis)  # which refuses a bad axis
        self._listed = listed_axes(axis, self.a.ndim)
        self.axes = tuple(sorted(self._listed))
        where, weights, labels = (
            call[key] if is_dask_array(call[key]) else getattr(piece, key)
            for key in ("where", "weights", "labels")
        )
        given = {"where": where, "weights": weights}
        self.extras = {key: self._broadcast(key, x) for key, x in given.items() if x is not None}
        self.labels: Any = self._labels(labels) if "labels" in call else None

    def sources(self, a: Any) -> list[Any]:
        """The input, perhaps rechunked, and the extras as Dask arrays that are cut as it is."""
        return [a, *(cut_like(self._function, x, a.chunks) for x in self.extras.values())]

    def samples(self, extents: dict[int, int], added_axes: int = 0) -> dict[str, Any]:
        """Ones in place of the input and the extras. Axes not in `extents` are no longer than 1."""
        samples = {}
        for key, operand in {"a": self.a, **self.extras}.items():
            shape = [extents.get(i, int(n != 0)) for i, n in enumerate(operand.shape)]
            make = np.zeros if dtype_of(operand).kind == "V" else np.ones
            samples[key] = np.broadcast_to(make((), dtype_of(operand)), shape + [1] * added_axes)
        return samples | {"a": as_argument(self.kind.but(values=samples["a"]))}

    def _broadcast(self, name: str, value: Any) -> Any:
        """A mask or weights with an axis for each of the input's, of its length or of 1."""
        a, operand = self.a, _read(self._function, value)
        is_short = name == "where" and operand.ndim < a.ndim
        shaped = operand[(None,) * (a.ndim - operand.ndim)] if is_short else operand
        pairs = zip(shaped.shape, a.shape, strict=False)
        if shaped.ndim != a.ndim or not all(own == 1 or _agree(own, n) for own, n in pairs):
            if name != "weights" or not self.axes or (along := self._along_axes(operand)) is None:
                rule = _OF_WEIGHTS if name == "weights" else ""
                raise ValueError(
                    f"{self._function}: {name} of shape {operand.shape} must broadcast to the "
                    f"input {a.shape}{rule}{_advice(operand, a)}"
                )
            shaped = along[tuple(slice(None) if i in self.axes else None for i in range(a.ndim))]
        # Dask copies an array in memory, which would expand one that is already broadcast.
        return shaped if is_dask_array(shaped) else unbroadcast(shaped)

    def _labels(self, value: Any) -> Any:
        labels = _read("group_reduce", value, as_indices)
        if dtype_of(labels).kind not in "iu":
            raise TypeError(f"group_reduce: labels must be integers, not {labels.dtype}")
        if (along := self._along_axes(labels)) is None:
            wanted = tuple(self.a.shape[axis] for axis in self._listed)
            raise ValueError(
                f"group_reduce: labels have shape {labels.shape}, but the axes to group have shape "
                f"{wanted}{_advice(labels, self.a)}"
            )
        return along

    def _along_axes(self, operand: Any) -> Any:
        """Turned to lie as the input does, or None unless it has the listed axes in their order."""
        wanted = [self.a.shape[axis] for axis in self._listed]
        if operand.ndim != len(wanted) or not all(map(_agree, operand.shape, wanted)):
            return None
        return operand.transpose(tuple(map(self._listed.index, self.axes)))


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


def with_gaps_masked(function: str, value: Any) -> tuple[Any, bool]:
    """A Dask array, or one in memory that can be cut, and whether it was np.ma's to begin with."""
    if is_dask_array(value):
        return value, _read_meta(function, value).masks
    held = read(function, value)
    gaps = held.gaps()
    return (held.values if gaps is None else np.ma.array(held.values, mask=gaps)), held.masks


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


def _as_dask_array(data: Held) -> Any:
    """A container is one chunk, and so keeps all of its rules."""
    values = data.values
    if data.is_plain:
        return da.from_array(values, "auto" if values.size and values.itemsize else -1)
    chunks = tuple((extent,) for extent in values.shape)
    stage = EachBlock("container", chunks, partial(copy.copy, copy.deepcopy(data)))
    return lazy_array(stage, [], np.empty((0,) * values.ndim, values.dtype))


def _agree(one: float, other: float) -> bool:
    return one == other or (math.isnan(one) and math.isnan(other))


def _advice(*arrays: Any) -> str:
    unknown = any(math.isnan(extent) for array in arrays for extent in array.shape)
    return "; call .compute_chunk_sizes() first" if unknown else ""
