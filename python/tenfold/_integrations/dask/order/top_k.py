"""Builds a lazy top-k. Each chunk gives its best elements, and the best of those go up a tree."""

import itertools
import math
import operator
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from tenfold._dispatch import route
from tenfold._integrations.containers.order import best_of, shown_best
from tenfold._integrations.dask.chunks import concatenate
from tenfold._integrations.dask.graph import picked, reduce_in_trees
from tenfold._integrations.dask.operands import Operands
from tenfold._integrations.dask.tasks import Grids, Job
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held
from tenfold._typing import Array


class _Best(NamedTuple):
    elements: Held
    indices: Array
    # Where sizes are unknown, indices count from the part's start, and this is the part's length.
    length: int


@dataclass(frozen=True)
class _BestJob(Job):
    k: int = 0
    axis: int | None = None

    @property
    def states_per_output(self) -> int:
        return self.k

    @property
    def gives_indices(self) -> bool:
        return True

    def reduce(self, grids: Grids, *blocks: object) -> dict[str, Any]:
        return self.finish(self.absorb(0, grids, *blocks))

    def absorb(self, offset: int | None, grids: Grids, *blocks: object) -> Any:
        (chunk,) = self._read(grids, blocks)
        shape = chunk.values.shape
        length = math.prod(shape[axis] for axis in self.axes)
        best, indices = self._best(chunk, min(self.k, length), self.axis)
        if offset is None:
            return _Best(best, indices, length)
        if self.axis is None and len(shape) > 1 and self.whole_shape and indices.size:
            indices = np.ravel_multi_index(np.unravel_index(indices, shape), self.whole_shape)
        return _Best(best, indices + offset, 0)

    def merge(self, *parts: Any) -> Any:
        along = self.axis or 0
        return self._merged(parts, min(self.k, sum(part.indices.shape[along] for part in parts)))

    def finish(self, *parts: Any) -> dict[str, Any]:
        best, indices, _ = self._merged(parts, self.k)
        both = shown_best(best.but(masks=best.masks or self.masks), indices)
        return dict(zip(("values", "indices"), both, strict=True))

    def _best(self, elements: Held, k: int, axis: int | None) -> tuple[Held, Array]:
        return best_of(elements, k, axis, self.keywords["mode"], True, self.keywords["threads"])

    def _merged(self, parts: tuple[_Best, ...], k: int) -> _Best:
        along = self.axis or 0
        starts = list(itertools.accumulate((part.length for part in parts), initial=0))
        pairs = zip(parts, starts, strict=False)
        indices = np.concatenate([part.indices + start for part, start in pairs], along)
        elements = concatenate([part.elements for part in parts], along)
        if self.axis is None:  # Chunks interleave in the flat order, which decides ties.
            order = np.argsort(indices)
            elements, indices = elements.viewed(lambda array: array[order]), indices[order]
        best, places = self._best(elements, k, along)
        return _Best(best, np.take_along_axis(indices, places, along), starts[-1])


def lazy_top_k(call: Call, operands: Operands) -> tuple[Any, Any]:
    a, axes, k = operands.a, operands.axes, call["k"]
    # The sample is as long as it must be, or too short in the same way.
    k = operator.index(k) if isinstance(k, SupportsIndex) else 0
    length = math.prod(a.shape[axis] for axis in axes)
    extent = abs(k) if math.isnan(length) else (k if 0 <= k <= length else length)
    extents = dict.fromkeys(axes[:1], extent)
    samples = route(call.but(axis=call["axis"], **operands.samples(extents)))

    axis = None if call["axis"] is None or not axes else axes[0]
    keywords = {"mode": call["mode"], "threads": call["threads"], "keepdims": axis is not None}
    job = _BestJob("top_k", (), axes, keywords, (), operands.kind.masks, k=k, axis=axis)
    trees = reduce_in_trees(job, [a])
    chunks = [(k,) if i == axis else lengths for i, lengths in enumerate(trees.chunks)] or [(k,)]
    values, indices = (
        picked("top_k", trees, name, sample, chunks=tuple(chunks))
        for name, sample in zip(("values", "indices"), samples, strict=True)
    )
    return values, indices
