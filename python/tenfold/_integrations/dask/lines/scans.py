"""Builds lazy scans. Each chunk is read once, and hands its lines' states to the next."""

import itertools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import dask.array as da
import numpy as np
from dask.base import normalize_token

from tenfold import _core
from tenfold._dispatch import route
from tenfold._integrations.containers.lines.scans import STATES_FOR_DATES, Carry, scanned
from tenfold._integrations.dask import chunks
from tenfold._integrations.dask.arrays import Tasks, lazy_array, meta_like, rechunked
from tenfold._integrations.dask.graph import kept_per_chunk
from tenfold._integrations.dask.operands import Operands, dtype_of
from tenfold._integrations.unpacking.call import Call
from tenfold._lines import scans
from tenfold._typing import Array


@dataclass
class _Scan:
    prefix: str  # the function
    chunks: tuple[tuple[int, ...], ...]
    axis: int
    keywords: dict[str, Any]
    dtype: np.dtype[Any]  # of the input
    masks: bool

    def __dask_tokenize__(self) -> Any:
        return normalize_token(vars(self))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        (a,), axis = sources, self.axis
        job = replace(self, chunks=())
        tasks: Tasks = {}
        for place in np.ndindex(*a.numblocks):
            before = (f"states-of-{name}", *place[:axis], place[axis] - 1, *place[axis + 1 :])
            goes_on = place[axis] + 1 < a.numblocks[axis]
            both = (f"step-of-{name}", *place)
            tasks[both] = (job.step, (a.name, *place), before if place[axis] else None, goes_on)
            tasks[(name, *place)] = (operator.getitem, both, 0)
            if goes_on:
                tasks[(before[0], *place)] = (operator.getitem, both, 1)
        return tasks

    def step(self, block: object, earlier: Array | None, goes_on: bool) -> tuple[Any, Array | None]:
        data = chunks.read_box(self.prefix, iter([block]), (), self.dtype)
        # States mean the same only if all chunks have one type.
        values = chunks.as_declared(self.prefix, data.values, self.dtype)
        data = data.but(values=values, masks=data.masks or self.masks)
        later = None
        if goes_on:
            lines = [n for axis, n in enumerate(values.shape) if axis != self.axis]
            sets = STATES_FOR_DATES if data.has_dates else 1
            later = np.zeros((sets, *lines, _core.SCAN_STATE_BYTES), np.uint8)
        function = getattr(scans, self.prefix).__wrapped__
        call = Call(function, {"a": data, "axis": self.axis, **self.keywords})
        return scanned(call, Carry(earlier, later)), later


@dataclass
class _Flattening:
    """Lays blocks end to end, each of which is one stretch of the flattened array."""

    prefix: str
    chunks: tuple[tuple[int, ...], ...]

    def __dask_tokenize__(self) -> Any:
        return normalize_token(vars(self))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        places = np.ndindex(*sources[0].numblocks)
        return {(name, i): (np.ravel, (sources[0].name, *place)) for i, place in enumerate(places)}


def _flattened(a: Any) -> Any:
    """Array expressions have no reshape, and Dask's own fails on empty chunks."""
    if a.ndim == 1:
        return a
    if a.size == 0:
        return da.from_array(meta_like(a._meta, 1))
    if any(count > 1 for count in a.numblocks[1:]):
        room, lengths = kept_per_chunk(a, ()), []
        for extent in reversed(a.shape):
            lengths.append(max(min(room, extent), 1))
            room //= extent
        a = rechunked(a, dict(enumerate(reversed(lengths))))
    sizes = tuple(map(math.prod, itertools.product(*a.chunks)))
    return lazy_array(_Flattening("flatten", (sizes,)), [a], meta_like(a._meta, 1))


def lazy_scan(call: Call) -> Any:
    operands = Operands(call.but(axis=None))
    a, sample = operands.a, route(call.but(**operands.samples({})))
    if call["axis"] is None or a.ndim == 0:
        a, axis = _flattened(a), 0
    else:
        axis = operator.index(call["axis"]) % a.ndim
    keywords = {key: call[key] for key in ("dtype", "threads") if key in call}
    stage = _Scan(call.name, a.chunks, axis, keywords, dtype_of(a), operands.kind.masks)
    return lazy_array(stage, [a], meta_like(sample, a.ndim))
