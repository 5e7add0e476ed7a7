"""Builds lazy moving windows. A chunk borrows the ends of the neighbours that its windows reach."""

import bisect
import itertools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.base import normalize_token

from tenfold._dispatch import route
from tenfold._integrations.dask import chunks
from tenfold._integrations.dask.arrays import Tasks, lazy_array, meta_like
from tenfold._integrations.dask.cohorts import runs_of
from tenfold._integrations.dask.operands import Operands, dtype_of
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held
from tenfold._lines import windows

_MOST_LENDERS = 2


@dataclass
class _Windows:
    prefix: str  # the function
    chunks: tuple[tuple[int, ...], ...]
    axis: int
    keywords: dict[str, Any]
    dtypes: tuple[np.dtype[Any], np.dtype[Any]]  # of the input and of the result
    masks: bool

    def __dask_tokenize__(self) -> Any:
        return normalize_token(vars(self))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        (a,), axis, window = sources, self.axis, self.keywords["window"]
        after = (window - 1) // 2 if self.keywords["center"] else 0
        before = window - 1 - after
        starts = list(itertools.accumulate(self.chunks[axis], initial=0))
        # Tasks hold the stage, so theirs has no list of chunks.
        job = replace(self, chunks=())
        tasks: Tasks = {}
        for place in np.ndindex(*a.numblocks):
            own, lent = place[axis], []
            first = last = own
            if len(starts) > 2:
                first = min(max(bisect.bisect_right(starts, starts[own] - before) - 1, 0), own)
                last = max(
                    bisect.bisect_left(starts, starts[own + 1] + after, hi=len(starts) - 1) - 1, own
                )
            for other in range(first, last + 1):
                key = (a.name, *place[:axis], other, *place[axis + 1 :])
                if other != own:
                    end = (f"{'end' if other < own else 'start'}-of-{name}", *key[1:])
                    tasks[end] = (job.end_of, key, -before if other < own else after)
                    key = end
                lent.append(key)
            tasks[(name, *place)] = (job.result, own - first, *lent)
        return tasks

    def end_of(self, block: object, count: int) -> Held:
        """Its first elements, or if `count` is negative its last. A copy lets the block go."""
        along = (*[slice(None)] * self.axis, slice(count, None) if count < 0 else slice(count))
        return self._read(block).viewed(lambda array: array[along].copy())

    def result(self, own: int, *blocks: object) -> Any:
        parts = list(map(self._read, blocks))
        whole = chunks.concatenate(parts, self.axis)
        given = chunks.as_argument(whole.but(masks=whole.masks or self.masks))
        found = getattr(windows, self.prefix)(given, axis=self.axis, **self.keywords)
        lengths = [part.values.shape[self.axis] for part in parts]
        found = found[
            (*[slice(None)] * self.axis, slice(sum(lengths[:own]), sum(lengths[: own + 1])))
        ]
        # A view of a short chunk would keep all its neighbours' results alive.
        found = found.copy() if 2 * lengths[own] < sum(lengths) else found
        return chunks.as_declared(self.prefix, found, self.dtypes[1])

    def _read(self, block: object) -> Held:
        return chunks.read_box(self.prefix, iter([block]), (), self.dtypes[0])


def lazy_windows(call: Call) -> Any:
    operands = Operands(call.but(axis=None))
    a, sample = operands.a, route(call.but(**operands.samples({})))
    axis = operator.index(call["axis"]) % a.ndim
    if a.numblocks[axis] > 1 and math.isnan(a.shape[axis]):
        raise ValueError(
            f"{call.name}: a window needs the chunks' lengths; call .compute_chunk_sizes() first"
        )
    keywords = {key: call[key] for key in ("min_count", "ddof", "threads") if key in call}
    keywords |= {"window": operator.index(call["window"]), "center": bool(call["center"])}
    dtypes = (dtype_of(a), sample.dtype)
    lengths = joined = a.chunks[axis]
    # Else each short chunk would work through a whole window of its neighbours.
    if len(lengths) > 1 and keywords["window"] > _MOST_LENDERS * a.shape[axis] / len(lengths):
        joined = tuple(sum(lengths[i] for i in run) for run in runs_of(lengths, keywords["window"]))
        a = a.rechunk({axis: joined})
    stage = _Windows(call.name, a.chunks, axis, keywords, dtypes, operands.kind.masks)
    result = lazy_array(stage, [a], meta_like(sample, a.ndim))
    return result if joined is lengths else result.rechunk({axis: lengths})
