"""Builds lazy arithmetic with a table of groups. A chunk gets only the entries that it needs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import normalize_token

from tenfold._integrations.by_group import combine, result_type
from tenfold._integrations.dask.arrays import Tasks, lazy_array
from tenfold._integrations.dask.operands import cut_like
from tenfold._integrations.dask.rereading import read_again_if_large
from tenfold._integrations.kinds import is_dask_array
from tenfold._typing import Array


@dataclass
class _Combining:
    prefix: str  # the function
    chunks: tuple[tuple[int, ...], ...]
    codes: Array
    axes: tuple[int, ...]
    entries: tuple[int, ...]  # in each chunk of the table

    def __dask_tokenize__(self) -> Any:
        return normalize_token(vars(self))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        first = self.axes[0]
        job = replace(self, chunks=(), codes=np.empty(0), entries=())
        shares = dict(self._shares())
        tasks: Tasks = {}
        for place in np.ndindex(*map(len, self.chunks)):
            own, table = (
                [min(i, n - 1) for i, n in zip(place, x.numblocks, strict=True)] for x in sources
            )
            codes, needed = shares[tuple(place[axis] for axis in self.axes)]
            keys = [(sources[1].name, *table[:first], i, *table[first + 1 :]) for i in needed]
            tasks[(name, *place)] = (partial(job.result, codes), (sources[0].name, *own), *keys)
        return tasks

    def result(self, codes: Array, block: Array, *parts: Array) -> Array:
        table = parts[0] if len(parts) == 1 else np.concatenate(parts, self.axes[0])
        return combine(self.prefix, block, codes, table, self.axes, 1)

    def _shares(self) -> Iterator[tuple[tuple[int, ...], tuple[Array, list[int]]]]:
        """For each block of the codes, the table's chunks that it needs, and its codes in those."""
        bounds = [list(itertools.accumulate(self.chunks[axis], initial=0)) for axis in self.axes]
        sizes = np.array(self.entries)
        ends = np.cumsum(sizes)
        for place in np.ndindex(*(len(own) - 1 for own in bounds)):
            codes = self.codes[
                tuple(slice(*own[i : i + 2]) for own, i in zip(bounds, place, strict=True))
            ]
            needed, which = np.unique(np.searchsorted(ends, codes, "right"), return_inverse=True)
            shifts = np.cumsum(sizes[needed]) - ends[needed]
            yield place, (codes + shifts[which.reshape(codes.shape)], needed.tolist() or [0])


def combine_lazily(op: str, a: Any, codes: Array, table: Any, axes: tuple[int, ...]) -> Any:
    first, extents = axes[0], dict(zip(axes, codes.shape, strict=True))
    a, given = da.asarray(a), table
    chunks = []
    for axis, (own, theirs) in enumerate(zip(a.shape, table.shape, strict=True)):
        if own == extents.get(axis, theirs) or (theirs == 1 and axis not in axes):
            chunks.append(a.chunks[axis])
        elif axis in axes or not is_dask_array(table):
            chunks.append((extents.get(axis, theirs),))
        elif own == 1:
            chunks.append(table.chunks[axis])
    entries = (
        table.chunks[first]
        if is_dask_array(table)
        else _cut(table.shape[first], max(chunks[first]))
    )
    table = cut_like(op, table, [entries if i == first else own for i, own in enumerate(chunks)])
    if _groups_recur(codes):
        a = read_again_if_large(a, given, axes)
    stage = _Combining(op, tuple(chunks), codes, axes, entries)
    return lazy_array(stage, [a, table], np.empty((0,) * a.ndim, result_type(op, a, table)))


def _cut(length: int, most: int) -> tuple[int, ...]:
    most = max(most, 1)
    return tuple(min(most, length - start) for start in range(0, length, most))


def _groups_recur(codes: Array) -> bool:
    """As months do, but years do not. Then no group is complete until the last chunk is read."""
    return codes.ndim > 1 or bool((codes[1:] < codes[:-1]).any())
