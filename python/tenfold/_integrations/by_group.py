"""Arithmetic between an array and a table that has one entry for each group."""

import itertools
from typing import Any

import numpy as np

from tenfold import _pointwise
from tenfold._index.gathers import take
from tenfold._typing import Array

# A call costs about as much as gathering this many results.
_LEAST_RESULTS_IN_RUN = 16 << 10
# Runs whose elements lie in shorter rows would use only a part of each cache line.
_LEAST_ROW = 64


def result_type(op: str, a: Any, table: Any) -> np.dtype[Any]:
    return getattr(_pointwise, op)(np.empty(0, a.dtype), np.empty(0, table.dtype)).dtype  # type: ignore[no-any-return]


def combine(
    op: str,
    a: Array,
    codes: Array,
    table: Array,
    axes: tuple[int, ...],
    threads: int | None = None,
) -> Array:
    """`codes` lie along `axes`. The table has its entries along the first, and else broadcasts."""
    function, first = getattr(_pointwise, op), axes[0]

    def apply(own: Array, values: Array, out: Array | None) -> Array:
        return function(own, values, out, threads=threads)  # type: ignore[no-any-return]

    extents = dict(zip(axes, codes.shape, strict=True))
    shape = np.broadcast_shapes(
        a.shape, tuple(extents.get(axis, n) for axis, n in enumerate(table.shape))
    )
    before = (slice(None),) * first
    if codes.ndim == 1 and a.shape == shape and a.size >= _LEAST_RESULTS_IN_RUN:
        starts = [0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1), codes.size]
        runs = len(starts) - 1
        row = abs(a.strides[first]) // a.itemsize * codes.size // runs
        if a.size // runs >= _LEAST_RESULTS_IN_RUN and row >= _LEAST_ROW:
            result = np.empty_like(a, result_type(op, a, table))
            for start, stop in itertools.pairwise(starts):
                run, entry = (*before, slice(start, stop)), (*before, codes[start], None)
                apply(a[run], table[entry], result[run])
            return result

    # The entries are gathered straight into what becomes the result.
    table = table.squeeze(axes[1:]).astype(result_type(op, a, table), copy=False)
    gathered = take(table, codes, first, threads=threads)
    gathered = np.moveaxis(gathered, range(first, first + len(axes)), axes)
    return apply(a, gathered, gathered if gathered.shape == shape else None)
