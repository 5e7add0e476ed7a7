"""Builds lazy quantiles: of whole slices where one fits a task, and else by counting passes."""

import math
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from dask.utils import parse_bytes

from tenfold._integrations.dask.arrays import rechunked
from tenfold._integrations.dask.cohorts import Cohort, Sizes, all_groups
from tenfold._integrations.dask.graph import kept_per_chunk, picked, reduce_in_trees
from tenfold._integrations.dask.operands import Operands, cut_like, dtype_of
from tenfold._integrations.dask.order.counting import CountingJob
from tenfold._integrations.dask.rereading import read_again
from tenfold._integrations.dask.tasks import Grids, Job
from tenfold._integrations.unpacking.call import Call
from tenfold._order import quantiles
from tenfold._reduce.groups import group_reduce

# A pass's counts may take as much memory as a chunk, within these limits. More means fewer passes.
_LEAST_COUNT_BYTES = 1 << 20
_MOST_COUNT_BYTES = 16 << 20
_FEWEST_BITS = 4
_MOST_BITS = 16


@dataclass(frozen=True)
class _WholeSlices(Job):
    def reduce(self, grids: Grids, *blocks: object) -> dict[str, Any]:
        chunk, operands = self._arguments(self._read(grids, blocks))
        keywords, (name,) = {"axis": self.axes, **self.keywords, **operands}, self.names
        if self.groups is None:
            return {name: getattr(quantiles, name)(chunk, **keywords)}
        return {name: group_reduce(chunk, op=name, num_groups=len(self.groups), **keywords)}


def lazy_quantiles(call: Call, operands: Operands, sample: Any, num_groups: int | None) -> Any:
    name, axes, q = call["op"] or call.name, operands.axes, call["q"]
    keywords = {key: call[key] for key in ("method", "keepdims", "fill_value") if key in call}
    if q is not None:  # NumPy's types depend on whether it is a Python number.
        keywords["q"] = q if type(q) in (int, float) else np.array(q)
    a = _with_whole_slices(operands.a, axes)
    ranks = 2 * np.size(q)
    if any(a.numblocks[axis] > 1 for axis in axes):
        least_counts = max(ranks * (num_groups or 1), 1) * 8 << _FEWEST_BITS
        cut = _cut_between_slices(a, axes, _room_for_counts(a) // least_counts)
        a = rechunked(a, cut) if cut else a
    sources, keys = operands.sources(a), tuple(operands.extras)
    chunks = [a.chunks[axis] for axis in axes]
    if num_groups is not None:
        sources, keys = [*sources, cut_like(call.name, operands.labels, chunks)], (*keys, "labels")
    given = call.name, (name,), axes, keywords | {"threads": call["threads"]}, keys
    kept, itemsize = kept_per_chunk(a, axes), dtype_of(a).itemsize

    def cohorts(states_per_group: int) -> list[Cohort] | None:
        if num_groups is None:
            return None
        boxes = all_groups(Sizes(chunks, num_groups * states_per_group, kept, itemsize)).boxes
        return [Cohort(range(num_groups), boxes)]

    if all(len(lengths) == 1 for lengths in chunks):
        trees = reduce_in_trees(_WholeSlices(*given, operands.kind.masks), sources, cohorts(1))
    else:
        trees, shift = None, 8 * itemsize
        for bits in _bits_of_passes(a, kept * (num_groups or 1) * ranks):
            shift -= bits
            job = CountingJob(*given, operands.kind.masks, bits=bits, shift=shift, to=sample.dtype)
            # Sixteen counts are as large as the state of a reduction.
            parts = cohorts(max((ranks << bits) // 16, 1))
            trees = reduce_in_trees(job, read_again(sources, trees), parts, trees)
    return picked(call.name, trees, name, sample, chunks=(*zip(np.shape(q)), *trees.chunks))


def _chunk_bytes(a: Any) -> int:
    return kept_per_chunk(a, ()) * dtype_of(a).itemsize


def _with_whole_slices(a: Any, axes: tuple[int, ...]) -> Any:
    """Rechunked, unless a slice is too large for a task, or of unknown size."""
    limit = max(parse_bytes(dask.config.get("array.chunk-size")), _chunk_bytes(a))
    slice_bytes = math.prod(a.shape[axis] for axis in axes) * dtype_of(a).itemsize
    if all(a.numblocks[axis] == 1 for axis in axes) or not slice_bytes <= limit:
        return a
    # Rechunking holds a few copies of each new chunk.
    wanted = max(limit // 4, _chunk_bytes(a)) // max(slice_bytes, 1)
    return rechunked(a, dict.fromkeys(axes, -1) | _cut_between_slices(a, axes, wanted))


def _cut_between_slices(a: Any, axes: tuple[int, ...], wanted: int) -> dict[int, Any]:
    """The kept axes whose chunks must be split, so that none has more slices than wanted."""
    chunks, slices, wanted = {}, kept_per_chunk(a, axes), max(wanted, 1)
    for axis, lengths in enumerate(a.chunks):
        if axis not in axes and slices > wanted and not math.isnan(a.shape[axis]):
            slices //= max(lengths)
            most = max(wanted // slices, 1)
            chunks[axis] = tuple(part for length in lengths for part in _even_parts(length, most))
            slices *= most
    return chunks


def _even_parts(length: int, most: int) -> list[int]:
    count = -(-length // most)
    return [(length + i) // count for i in range(count)]


def _room_for_counts(a: Any) -> int:
    return min(max(_chunk_bytes(a), _LEAST_COUNT_BYTES), _MOST_COUNT_BYTES)


def _bits_of_passes(a: Any, ranks: int) -> list[int]:
    """How many bits of the elements each pass settles, when a task follows this many ranks."""
    bits = (_room_for_counts(a) // (8 * max(ranks, 1))).bit_length() - 1
    return _even_parts(8 * dtype_of(a).itemsize, min(max(bits, _FEWEST_BITS), _MOST_BITS))
