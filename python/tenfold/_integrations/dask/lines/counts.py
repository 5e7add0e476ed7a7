"""Builds lazy histograms and counts. Each chunk is counted, and the counts add up a tree."""

from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np

from tenfold._dispatch import route
from tenfold._integrations.dask import chunks
from tenfold._integrations.dask.graph import picked, reduce_in_trees
from tenfold._integrations.dask.operands import Operands, cut_like, dtype_of, with_gaps_masked
from tenfold._integrations.dask.tasks import Grids, Job
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import as_numbers
from tenfold._lines import counting, histograms
from tenfold._lines.edges import stated, stated_for_both
from tenfold._reduce.totals import sum as reduce_sum
from tenfold._typing import Array


@dataclass(frozen=True)
class _CountJob(Job):
    edges: tuple[Array, ...] = ()  # none for bincount
    bins: int = 0
    density: bool = False

    @property
    def states_per_output(self) -> int:
        return self.bins

    def reduce(self, grids: Grids, *blocks: object) -> dict[str, Any]:
        return self.finish(self.absorb(0, grids, *blocks))

    def absorb(self, offset: int | None, grids: Grids, *blocks: object) -> Any:
        first, *others = self._read(grids, blocks)
        given = dict(zip(self.operands, others, strict=True))
        if (weights := given.get("weights")) is not None and weights.values.dtype.kind not in "biu":
            wide = np.complex128 if weights.values.dtype.kind == "c" else np.float64
            given["weights"] = weights.but(values=weights.values.astype(wide, copy=False))
        arguments = {key: chunks.as_argument(held) for key, held in given.items()}
        found = getattr(histograms, self.function)(
            chunks.as_argument(first), **arguments, **self.keywords
        )
        return found[0] if self.edges else found

    def merge(self, *parts: Any) -> Any:
        return (
            parts[0]
            if len(parts) == 1
            else reduce_sum(np.stack(parts), 0, threads=self.keywords["threads"])
        )

    def finish(self, *parts: Any) -> dict[str, Any]:
        counts = self.merge(*parts)
        if self.density:
            counts = counting.as_density(
                counts, list(map(as_numbers, self.edges)), self.keywords["threads"]
            )
        # A stage can add axes only in front.
        return {self.function: np.moveaxis(counts, -1, 0) if len(self.edges) == 1 else counts}


def lazy_counts(call: Call) -> Any:
    name, key = call.name, "a" if call.name == "histogram" else "x"
    _require_stated_bins(call)
    given = {
        own: with_gaps_masked(name, call[own])[0]
        for own in (key, "y", "weights")
        if call[own] is not None
    }
    shape = given[key].shape
    for own, operand in given.items():
        if call["axis"] is None and str(operand.shape) != str(shape):  # which may hold NaN
            raise ValueError(
                f"{name}: {own} must have the same shape as the input, {shape}, not {operand.shape}"
            )
    if not is_dask_array(given[key]):
        lazy = next((v for v in given.values() if is_dask_array(v) and v.shape == shape), None)
        given[key] = da.from_array(given[key], "auto" if lazy is None else lazy.chunks)
    weights = given.get("weights") if is_dask_array(call["weights"]) else call["weights"]
    operands = Operands(call.but(a=given[key], weights=weights))
    a, axes = operands.a, operands.axes

    samples = {own: np.zeros((0,) * a.ndim, dtype_of(operand)) for own, operand in given.items()}
    found = route(call.but(**samples))
    sample, *edges = found if isinstance(found, tuple) else (found,)
    lengths = sample.shape[-max(len(edges), 1) :]
    keywords = (
        {"length": call["length"]} if not edges else {"bins": edges if len(edges) > 1 else edges[0]}
    )
    if name == "histogram" and np.ndim(call["bins"]) == 0:  # whose ends may be finer than edges
        keywords = {"bins": lengths[0], "range": tuple(call["range"])}
    keywords |= {"threads": call["threads"]} | ({"axis": axes} if name == "histogram" else {})
    sources, further = operands.sources(a), tuple(operands.extras)
    if "y" in given:
        sources, further = [*sources, cut_like(name, given["y"], a.chunks)], (*further, "y")
    bins, density = int(np.prod(lengths)), bool(call["density"])
    job = _CountJob(
        name, (name,), axes, keywords, further, edges=tuple(edges), bins=bins, density=density
    )
    trees = reduce_in_trees(job, sources)
    counts = picked(name, trees, name, sample, chunks=(*((n,) for n in lengths), *trees.chunks))
    if len(edges) == 1 and counts.ndim > 1:
        counts = counts.transpose((*range(1, counts.ndim), 0))
    return (counts, *edges) if edges else counts


def _require_stated_bins(call: Call) -> None:
    name, bins, range = call.name, call["bins"], call["range"]
    if name == "bincount":
        if call["length"] is None:
            raise ValueError(
                "bincount: a Dask array needs length, as the result's shape must be known"
            )
        return
    if isinstance(bins, str):
        is_stated = False
    elif name == "histogram":
        is_stated = range is not None or not isinstance(stated(name, bins), int)
    else:
        pairs = zip(*stated_for_both(bins, range), strict=True)
        is_stated = all(ends is not None or not isinstance(own, int) for own, ends in pairs)
    if not is_stated:
        raise ValueError(
            f"{name}: a Dask array needs bins that are stated: their edges, or a number and a range"
        )
