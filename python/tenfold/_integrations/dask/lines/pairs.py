"""Builds lazy pair statistics. Each pair of chunks gives moments, which merge up a tree."""

import math
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np

from tenfold import _core
from tenfold._dispatch import route
from tenfold._integrations.containers import results
from tenfold._integrations.containers.lines.gaps import unless
from tenfold._integrations.containers.operands import refuse_rounded
from tenfold._integrations.containers.pieces import listed_axes
from tenfold._integrations.dask.graph import picked, reduce_in_trees
from tenfold._integrations.dask.operands import cut_like, dtype_of, with_gaps_masked
from tenfold._integrations.dask.rereading import read_again_if_large
from tenfold._integrations.dask.tasks import Grids, Job
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, either, find_nan
from tenfold._typing import Array


@dataclass(frozen=True)
class _PairJob(Job):
    """The first source has the shape of both operands, and `places` says which are x and y."""

    places: tuple[int, int] = (0, 1)

    @property
    def states_per_output(self) -> int:
        return 4

    def reduce(self, grids: Grids, *blocks: object) -> dict[str, Any]:
        return self.finish(self.absorb(0, grids, *blocks))

    def absorb(self, offset: int | None, grids: Grids, *blocks: object) -> Any:
        piece = self._read(grids, blocks)
        x, y = (piece[place] for place in self.places)
        kept = [n for axis, n in enumerate(piece[0].values.shape) if axis not in self.axes]
        states = np.empty((*kept, _core.PAIR_STATE_BYTES), np.uint8)
        self._run(x.values, y.values, self.axes, either(x.missing, y.missing), None, states)
        return states

    def merge(self, *parts: Any) -> Any:
        states = np.empty_like(parts[0])
        self._joined(parts, states)
        return states

    def finish(self, *parts: Any) -> dict[str, Any]:
        found = np.asarray(self._joined(parts, None))
        shown = []
        for own in found if len(self.names) > 1 else [found]:
            own = np.expand_dims(own, self.axes if self.keywords["keepdims"] else ())
            shown.append(
                results.shown(self.function, own, find_nan(own) if self.masks else None, self.masks)
            )
        return dict(zip(self.names, shown, strict=True))

    def _joined(self, parts: tuple[Array, ...], later: Array | None) -> Any:
        x, y = (np.empty((*parts[0].shape[:-1], 0), self.dtypes[place]) for place in self.places)
        return self._run(x, y, -1, None, np.stack(parts), later)

    def _run(self, x: Array, y: Array, axis: Any, missing: Array | None, *states: Any) -> Any:
        ddof, threads = self.keywords["ddof"], self.keywords["threads"]
        return _core.pair(
            self.function, x, y, axis, ddof, False, None, threads, unless(missing), *states
        )


def lazy_pairs(call: Call) -> Any:
    name = call.name
    (x, x_masks), (y, y_masks) = (with_gaps_masked(name, call[key]) for key in "xy")
    x, y = _beside_frame(call, x, "y"), _beside_frame(call, y, "x")
    rank = max(x.ndim, y.ndim)
    x, y = (v[(None,) * (rank - v.ndim)] if v.ndim < rank else v for v in (x, y))
    chunks = _common_chunks(name, x, y)
    ones = [np.ones((1,) * rank, dtype_of(v)) for v in (x, y)]
    samples = route(call.but(x=ones[0], y=ones[1]))
    samples = samples if isinstance(samples, tuple) else (samples,)

    x, y = _not_waiting_for(y, x), _not_waiting_for(x, y)
    sources, places = [cut_like(name, v, chunks) for v in (x, y)], (0, 1)
    if _is_stretched(x, y):
        if _is_stretched(y, x):
            sources, places = (
                [da.zeros(tuple(map(sum, chunks)), chunks=chunks, dtype=bool), *sources],
                (1, 2),
            )
        else:
            sources, places = sources[::-1], (1, 0)
    axes = tuple(sorted(listed_axes(call["axis"], rank)))
    names = ("slope", "intercept") if len(samples) > 1 else (name,)
    keywords = {key: call[key] for key in ("ddof", "keepdims", "threads")}
    further = ("x", "y") if len(sources) > 2 else ("xy"[places[0] == 0],)
    job = _PairJob(name, names, axes, keywords, further, x_masks or y_masks, places=places)
    trees = reduce_in_trees(job, sources)
    lazy = tuple(
        picked(name, trees, own, np.ma.array(sample) if job.masks else sample)
        for own, sample in zip(names, samples, strict=True)
    )
    return lazy if len(lazy) > 1 else lazy[0]


def _beside_frame(call: Call, column: Any, other: str) -> Any:
    """As in memory, a column lies along the axis of a frame that is reduced."""
    if not is_dask_array(column) or column.ndim != 1 or is_dask_array(call[other]):
        return column
    frame = call.container(other)
    if frame is None or frame.values.ndim != 2:
        return column
    refuse_rounded(call.name, frame)
    axes = listed_axes(call["axis"], 2)
    like = Held(np.broadcast_to(0, 2 if math.isnan(column.size) else column.size))
    role = "x" if other == "y" else "y"
    turned = pairing.beside_frame(call.name, role, like, frame, axes[0] if len(axes) == 1 else None)
    return column[:, None] if turned.values.shape[1:] == (1,) else column


def _not_waiting_for(series: Any, field: Any) -> Any:
    if _is_stretched(field, series):
        return field
    return read_again_if_large(field, series, [i for i, n in enumerate(series.shape) if n == 1])


def _is_stretched(one: Any, other: Any) -> bool:
    return any(own == 1 != theirs for own, theirs in zip(one.shape, other.shape, strict=True))


def _common_chunks(function: str, x: Any, y: Any) -> tuple[tuple[int, ...], ...]:
    """Along each axis, those of the larger Dask array that is not broadcast there."""
    first, second = (
        (y, x) if is_dask_array(y) and (not is_dask_array(x) or y.size > x.size) else (x, y)
    )
    chunks = []
    for axis, (own, other) in enumerate(zip(first.shape, second.shape, strict=True)):
        if 1 not in (own, other) and own != other and not (math.isnan(own) and math.isnan(other)):
            advice = "; call .compute_chunk_sizes() first" if math.isnan(own + other) else ""
            raise ValueError(
                f"{function}: the shapes {x.shape} and {y.shape} do not broadcast together{advice}"
            )
        chosen = second if own == 1 != other else first
        chunks.append(chosen.chunks[axis] if is_dask_array(chosen) else (other,))
    return tuple(chunks)
