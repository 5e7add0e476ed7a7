"""Reads, joins and casts computed chunks, which need not be what their Dask array declares."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tenfold._integrations.errors import misdeclared
from tenfold._integrations.unpacking.held import Held
from tenfold._integrations.unpacking.reading import read


def read_box(
    function: str, blocks: Iterator[object], grid: tuple[int, ...], dtype: np.dtype[Any]
) -> Held:
    """Takes a grid of chunks, in row-major order, and makes one array of them."""
    parts = [_read(function, block, dtype) for block in itertools.islice(blocks, math.prod(grid))]
    for axis, count in reversed(list(enumerate(grid))):
        parts = [concatenate(parts[i : i + count], axis) for i in range(0, len(parts), count)]
    return parts[0]


def concatenate(parts: Sequence[Held], axis: int) -> Held:
    if len(parts) == 1:
        return parts[0]
    gaps, missing = [part.gaps() for part in parts], None
    if any(own is not None for own in gaps):
        pairs = zip(gaps, parts, strict=True)
        filled = [np.zeros(part.values.shape, bool) if own is None else own for own, part in pairs]
        missing = np.concatenate(filled, axis)
    values = np.concatenate([part.values for part in parts], axis)
    return Held(values, missing, masks=any(part.masks for part in parts))


def as_argument(held: Held) -> Any:
    """Plain arrays take the shorter way through a call."""
    return held.values if held.is_plain else held


def as_declared(function: str, result: Any, dtype: np.dtype[Any]) -> Any:
    """A block of a result. Its type differs if chunks were wider than their array declared."""
    if result.dtype == dtype:
        return result
    if result is np.ma.masked:  # which is a float64, whatever it stands for
        return np.ma.array(np.zeros((), dtype), mask=True)
    if result.dtype.kind == dtype.kind == "f" or result.dtype.kind == dtype.kind == "c":
        with np.errstate(over="ignore"):
            return result.astype(dtype)
    if {result.dtype.kind, dtype.kind} <= set("biuf"):
        with np.errstate(all="ignore"):
            cast = result.astype(dtype)
        if np.ma.filled(cast == result, True).all():
            return cast
    raise misdeclared(function, result.dtype, dtype)


def _read(function: str, block: object, dtype: np.dtype[Any]) -> Held:
    held = read(function, block).but(labels=None)  # blocks pair by position
    # A chunk that is wider than declared stays so, lest it lose digits before it is reduced.
    own = held.values.dtype
    if not np.can_cast(own, dtype, "equiv") and np.can_cast(own, dtype):
        return held.but(values=held.values.astype(dtype))
    return held
