"""Reads, joins and casts computed chunks, which need not be what their Dask array declares."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold._inputs import as_array

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tenfold._typing import Array


def read_box(
    function: str, blocks: Iterator[object], grid: tuple[int, ...], dtype: np.dtype[Any]
) -> Array:
    """Takes a grid of chunks, in row-major order, and makes one array of them."""
    arrays = [_read(function, block, dtype) for block in itertools.islice(blocks, math.prod(grid))]
    for axis, count in reversed(list(enumerate(grid))):
        arrays = [concatenate(arrays[i : i + count], axis) for i in range(0, len(arrays), count)]
    return arrays[0]


def concatenate(arrays: Sequence[Array], axis: int) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis)


def as_declared(function: str, result: Any, dtype: np.dtype[Any]) -> Any:
    """A block of a result. It differs only if chunks were wider than their array declared."""
    if result.dtype == dtype:
        return result
    if result.dtype.kind == dtype.kind == "f" or result.dtype.kind == dtype.kind == "c":
        with np.errstate(over="ignore"):
            return result.astype(dtype)
    if result.dtype.kind in "biuf" and dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            cast = result.astype(dtype)
        if np.all(cast == result):
            return cast
    raise TypeError(
        f"{function}: the chunks give a result of {result.dtype}, which does not fit the {dtype} "
        "that follows from their Dask array's dtype; give that array the dtype of its chunks"
    )


def _read(function: str, block: object, dtype: np.dtype[Any]) -> Array:
    array = as_array(function, block)
    # A chunk that is wider than declared stays so, lest it lose digits before it is reduced.
    if not np.can_cast(array.dtype, dtype, "equiv") and np.can_cast(array.dtype, dtype):
        return array.astype(dtype)
    return array
