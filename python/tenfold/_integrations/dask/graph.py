"""Builds the tasks. Each block of the result has a tree over the chunks behind it."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.base import tokenize

from tenfold._integrations.dask.arrays import EachBlock, Tasks, lazy_array, meta_like
from tenfold._integrations.dask.cohorts import Box, Cohort, single_chunks
from tenfold._integrations.dask.operands import dtype_of
from tenfold._integrations.dask.tasks import Grids, Job, pick

Place = tuple[int, ...]

_MOST_FAN_IN = 8  # states that one task merges
# States wait in memory for those that they merge with, so large ones merge in pairs.
_MOST_WAITING_OUTPUTS = 1 << 17
_MOST_INLINED_BYTES = 256 << 10


def reduce_in_trees(
    job: Job, sources: list[Any], cohorts: list[Cohort] | None = None, earlier: Any = None
) -> Any:
    """A Dask array whose blocks are dicts of results, for `picked` to choose from.

    The sources are the input, and operands that are cut as it is. With `cohorts`, groups replace
    the reduced axes. Given the `earlier` result of a like call, each leaf also gets its block.
    """
    trees = _Trees(job, sources, cohorts)
    sources = sources if earlier is None else [*sources, earlier]
    return lazy_array(trees, sources, np.empty((0,) * len(trees.chunks), object))


def picked(
    function: str, results: Any, name: str, sample: Any, end: int | None = None, chunks: Any = None
) -> Any:
    """One of the results, or one end of minmax, with the sample's type."""
    chunks = chunks or results.chunks
    stage = EachBlock(name, chunks, partial(pick, function, name, end, sample.dtype))
    return lazy_array(stage, [results], meta_like(sample, len(chunks)))


def kept_per_chunk(a: Any, axes: tuple[int, ...]) -> int:
    """The most outputs that a chunk has, as far as sizes are known."""
    largest = [max(sizes) for axis, sizes in enumerate(a.chunks) if axis not in axes]
    return math.prod(int(size) for size in largest if not math.isnan(size))


class _Leaf(NamedTuple):
    offset: int | None
    grids: Grids
    inputs: list[Any]


class _Trees:
    def __init__(self, job: Job, sources: list[Any], cohorts: list[Cohort] | None) -> None:
        a, *operands = sources
        self._offsets = _offsets_along_axes(job, a)
        if self._offsets is not None:
            shape = tuple(int(n) if axis in job.axes else 0 for axis, n in enumerate(a.shape))
            job = dataclasses.replace(job, whole_shape=shape)
        unknown = tuple(
            (name, axis)
            for name, operand in zip(job.operands, operands, strict=True)
            for axis, length in enumerate(operand.shape)
            if math.isnan(length)
        )
        job = dataclasses.replace(job, unknown=unknown, dtypes=tuple(map(dtype_of, sources)))

        self._job, self._is_grouped = job, cohorts is not None
        self._kept = [axis for axis in range(a.ndim) if axis not in job.axes]
        self._reduced_chunks = math.prod(a.numblocks[axis] for axis in job.axes)
        if cohorts is None:
            self._trees = [(job, single_chunks([a.numblocks[axis] for axis in job.axes]))]
        else:
            whole = partial(dataclasses.replace, job, relabels=len(cohorts) > 1)
            self._trees = [(whole(groups=cohort.groups), cohort.boxes) for cohort in cohorts]
        groups = tuple(len(cohort.groups) for cohort in cohorts or ())
        outputs = kept_per_chunk(a, job.axes) * max(groups, default=1) * job.states_per_output
        self._fan_in = _fan_in(outputs)
        self.prefix = f"{job.function}-finish"
        self.chunks = self._in_result([a.chunks[axis] for axis in self._kept], (1,), groups)
        # The labels say which chunks a range of groups needs.
        self._token = tokenize(vars(job), groups, len(self._trees[0][1]), self._fan_in)

    def __dask_tokenize__(self) -> Any:
        return self._token

    def tasks(
        self, name: str, sources: Sequence[Any], graphs: Sequence[Mapping[Any, Any]]
    ) -> Tasks:
        inlined = _small_blocks_in_memory(graphs)
        tasks: Tasks = {}
        for kept in np.ndindex(*(sources[0].numblocks[axis] for axis in self._kept)):
            for number, (job, boxes) in enumerate(self._trees):
                leaves = [self._leaf(sources, inlined, kept, box) for box in boxes]
                tasks.update(self._tree(name, self._in_result(kept, 0, number), job, leaves))
        return tasks

    def _in_result(self, kept: Any, reduced: Any, grouped: Any) -> tuple[Any, ...]:
        """Something for each axis of the result."""
        items = list(kept)
        if self._is_grouped:
            items.insert(self._job.axes[0], grouped)
        elif self._job.keywords.get("keepdims"):
            for axis in self._job.axes:
                items.insert(axis, reduced)
        return tuple(items)

    def _leaf(
        self, sources: Sequence[Any], inlined: dict[Any, Any], kept: Place, box: Box
    ) -> _Leaf:
        along = dict(zip(self._job.axes, box, strict=True))
        along.update((axis, range(i, i + 1)) for axis, i in zip(self._kept, kept, strict=True))
        whole = [along[axis] for axis in range(len(along))]
        grids = []
        keys: list[Any] = []
        for keyword, source in zip(("a", *self._job.operands), sources, strict=False):
            pairs = zip(box if keyword == "labels" else whole, source.numblocks, strict=True)
            own = [places if count > 1 else range(1) for places, count in pairs]
            grids.append(tuple(map(len, own)))
            keys.extend(itertools.product([source.name], *own))
        keys.extend(
            (earlier.name, *self._in_result(kept, 0, 0)) for earlier in sources[len(grids) :]
        )
        offset = None
        if self._offsets is not None:
            offset = sum(s[places.start] for s, places in zip(self._offsets, box, strict=True))
        return _Leaf(offset, tuple(grids), [inlined.get(key, key) for key in keys])

    def _tree(self, name: str, block: Place, job: Job, leaves: list[_Leaf]) -> Tasks:
        root = (name, *block)
        # A lone box needs no states, unless an index would then count from the wrong start.
        if math.prod(leaves[0].grids[0]) == self._reduced_chunks:
            return {root: (partial(job.reduce, leaves[0].grids), *leaves[0].inputs)}

        absorb, merge = (name.replace("-finish-", f"-{step}-") for step in ("absorb", "merge"))
        tasks: Tasks = {
            (absorb, *block, i): (partial(job.absorb, leaf.offset, leaf.grids), *leaf.inputs)
            for i, leaf in enumerate(leaves)
        }
        keys, level, fan_in = list(tasks), 0, self._fan_in
        while len(keys) > fan_in:
            batches = [keys[i : i + fan_in] for i in range(0, len(keys), fan_in)]
            keys = [(merge, level, *block, i) for i in range(len(batches))]
            tasks.update((k, (job.merge, *b)) for k, b in zip(keys, batches, strict=True))
            level += 1
        tasks[root] = (job.finish, *keys)
        return tasks


def _small_blocks_in_memory(graphs: Sequence[Mapping[Any, Any]]) -> dict[Any, Any]:
    """Blocks to put inside the tasks that use them, by key.

    As tasks of their own they queue on a cluster, and chunks that wait for them fill the workers.
    """
    return {
        key: block
        for graph in graphs
        for key, block in graph.items()
        if isinstance(block, np.ndarray) and block.nbytes <= _MOST_INLINED_BYTES
    }


def _fan_in(outputs: int) -> int:
    setting = dask.config.get("split_every", None)
    if not isinstance(setting, int):
        setting = min(_MOST_WAITING_OUTPUTS // max(outputs, 1), _MOST_FAN_IN)
    return max(setting, 2)


def _offsets_along_axes(job: Job, a: Any) -> list[list[int]] | None:
    """What a chunk's place along each reduced axis adds to the flat index of its first element.

    None if the sizes are unknown. Pieces then count on from one another, in the order of merging.
    """
    if any(math.isnan(a.shape[axis]) for axis in job.axes):
        if job.gives_indices and any(a.numblocks[axis] > 1 for axis in job.axes[1:]):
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
