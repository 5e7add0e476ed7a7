"""Builds the tasks. Each block of the result has a tree over the chunks behind it."""

from __future__ import annotations

import dataclasses
import itertools
import math
from functools import partial
from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from tenfold._dask.tasks import Job, pick

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tenfold._dask.cohorts import Cohort

Place = tuple[int, ...]

_MOST_FAN_IN = 8
# States wait in memory for those that they merge with, so large ones merge in pairs.
_MOST_WAITING_OUTPUTS = 1 << 17
_MOST_INLINED_BYTES = 256 << 10


class Graph:
    """`operands` are cut as `a` is. With `cohorts`, groups replace the reduced axes."""

    def __init__(
        self, job: Job, a: Any, operands: list[Any], cohorts: list[Cohort] | None = None
    ) -> None:
        self._job, self._a, self._operands, self._cohorts = job, a, operands, cohorts
        self._kept = [axis for axis in range(a.ndim) if axis not in job.axes]
        groups = max((len(cohort.groups) for cohort in cohorts or ()), default=1)
        self._fan_in = _fan_in(kept_per_chunk(a, job.axes) * groups * len(job.names))
        # The labels say which chunks a range of groups needs.
        ranges = [(cohort.groups.start, cohort.groups.stop) for cohort in cohorts or ()]
        self._token = tokenize(a, operands, vars(job), ranges, self._fan_in)
        self._inlined = _small_blocks_in_memory(operands)
        self._tasks: dict[Any, Any] = {}
        self._blocks: list[Place] = []  # of the result
        self._offsets = _offsets_along_axes(job, a)
        if self._offsets is not None:
            shape = tuple(int(n) if axis in job.axes else 0 for axis, n in enumerate(a.shape))
            job = dataclasses.replace(job, whole_shape=shape)

        unknown = [
            (name, axis)
            for name, operand in zip(job.operands, operands, strict=True)
            for axis, length in enumerate(operand.shape)
            if name != "labels" and math.isnan(length)  # labels never broadcast
        ]
        job = dataclasses.replace(job, unknown=tuple(unknown))

        if cohorts is None:
            trees = [(job, _places(a, job.axes))]
        else:
            whole = partial(dataclasses.replace, job, relabels=len(cohorts) > 1)
            trees = [(whole(groups=cohort.groups), cohort.chunks) for cohort in cohorts]
        for kept in _places(a, self._kept):
            for number, (own_job, places) in enumerate(trees):
                self._add_tree(own_job, self._in_result(kept, 0, number), kept, places)
        self._graph = HighLevelGraph.from_collections(
            self._name("finish"), self._tasks, dependencies=[a, *operands]
        )

    def array(self, name: str, dtype: np.dtype[Any], end: int | None = None) -> Any:
        """One of the results, or one end of minmax."""
        own = f"{name}-{tokenize(self._token, name, end)}"
        layer = {
            (own, *block): (partial(pick, name, end), (self._name("finish"), *block))
            for block in self._blocks
        }
        graph = HighLevelGraph(
            {**self._graph.layers, own: layer},
            {**self._graph.dependencies, own: {self._name("finish")}},
        )
        groups = tuple(len(cohort.groups) for cohort in self._cohorts or ())
        chunks = self._in_result([self._a.chunks[axis] for axis in self._kept], (1,), groups)
        return da.Array(graph, own, chunks, meta=np.zeros((0,) * len(chunks), dtype))

    def _name(self, stage: str) -> str:
        return f"{self._job.function}-{stage}-{self._token}"

    def _in_result(self, kept: Any, reduced: Any, grouped: Any) -> tuple[Any, ...]:
        """Something for each axis of the result."""
        items = list(kept)
        if self._cohorts is not None:
            items.insert(self._job.axes[0], grouped)
        elif self._job.keywords.get("keepdims"):
            for axis in self._job.axes:
                items.insert(axis, reduced)
        return tuple(items)

    def _offset_of(self, place: Place) -> int | None:
        if self._offsets is None:
            return None
        return sum(starts[i] for starts, i in zip(self._offsets, place, strict=True))

    def _inputs_of(self, kept: Place, place: Place) -> list[Any]:
        along = dict(zip([*self._kept, *self._job.axes], kept + place, strict=True))
        index = [along[axis] for axis in range(self._a.ndim)]
        keys = [(self._a.name, *index)]
        for name, operand in zip(self._job.operands, self._operands, strict=True):
            own = place if name == "labels" else index
            pairs = zip(own, operand.numblocks, strict=True)
            keys.append((operand.name, *(i if count > 1 else 0 for i, count in pairs)))
        return [self._inlined.get(key, key) for key in keys]

    def _add_tree(self, job: Job, block: Place, kept: Place, places: list[Place]) -> None:
        self._blocks.append(block)
        root = (self._name("finish"), *block)
        if all(self._a.numblocks[axis] == 1 for axis in job.axes):
            self._tasks[root] = (job.reduce, *self._inputs_of(kept, places[0]))
            return

        keys = [(self._name("absorb"), *block, *place) for place in places]
        for key, place in zip(keys, places, strict=True):
            absorb = partial(job.absorb, self._offset_of(place))
            self._tasks[key] = (absorb, *self._inputs_of(kept, place))
        level, fan_in = 0, self._fan_in
        while len(keys) > fan_in:
            batches = [keys[i : i + fan_in] for i in range(0, len(keys), fan_in)]
            keys = [(self._name("merge"), level, *block, i) for i in range(len(batches))]
            self._tasks.update((k, (job.merge, *b)) for k, b in zip(keys, batches, strict=True))
            level += 1
        self._tasks[root] = (job.finish, *keys)


def kept_per_chunk(a: Any, axes: tuple[int, ...]) -> int:
    """The most outputs that a chunk has, as far as sizes are known."""
    largest = [max(sizes) for axis, sizes in enumerate(a.chunks) if axis not in axes]
    return math.prod(int(size) for size in largest if not math.isnan(size))


def _small_blocks_in_memory(operands: list[Any]) -> dict[Any, Any]:
    """Blocks to put inside the tasks that use them, by key.

    As tasks of their own they queue on a cluster, and chunks that wait for them fill the workers.
    """
    layers = [layer for operand in operands for layer in operand.dask.layers.values()]
    return {
        key: block
        for layer in layers
        if layer.is_materialized()
        for key, block in layer.items()
        if isinstance(block, np.ndarray) and block.nbytes <= _MOST_INLINED_BYTES
    }


def _fan_in(outputs: int) -> int:
    setting = dask.config.get("split_every", None)
    if not isinstance(setting, int):
        setting = min(_MOST_WAITING_OUTPUTS // max(outputs, 1), _MOST_FAN_IN)
    return max(setting, 2)


def _places(a: Any, axes: Iterable[int]) -> list[Place]:
    return list(itertools.product(*(range(a.numblocks[axis]) for axis in axes)))


def _offsets_along_axes(job: Job, a: Any) -> list[list[int]] | None:
    """What a chunk's place along each reduced axis adds to the flat index of its first element.

    None if the sizes are unknown. Pieces then count on from one another, in the order of merging.
    """
    if any(math.isnan(a.shape[axis]) for axis in job.axes):
        indexes = any("arg" in name for name in job.names)
        if indexes and any(a.numblocks[axis] > 1 for axis in job.axes[1:]):
            raise ValueError(
                f"{job.function}: an index over several axes needs their lengths; "
                "call .compute_chunk_sizes() first"
            )
        return None
    offsets = []
    for i, axis in enumerate(job.axes):
        stride = math.prod(int(a.shape[inner]) for inner in job.axes[i + 1 :])
        starts = itertools.accumulate(a.chunks[axis], initial=0)
        offsets.append([int(start) * stride for start in starts])
    return offsets
