"""Makes a Dask array of some tasks, as a graph or as an array expression, whichever Dask uses."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import dask.array as da
import numpy as np
from dask.base import normalize_token, tokenize
from dask.highlevelgraph import HighLevelGraph

Tasks = dict[Any, Any]


class Stage(Protocol):
    """Tasks whose keys are not fixed yet, because optimizing an expression renames it."""

    prefix: str
    chunks: tuple[tuple[int, ...], ...]

    def tasks(
        self, name: str, sources: Sequence[Any], graphs: Sequence[Mapping[Any, Any]]
    ) -> Tasks:
        """Those that make the blocks of `name`. `graphs` are what is at hand of the operands'.

        Of each source, only the `name` and the `numblocks` may be used.
        """


@dataclass
class EachBlock:
    """The stage that applies one function to the blocks that lie at the same place.

    The result may have more axes than the sources, in front.
    """

    prefix: str
    chunks: tuple[tuple[int, ...], ...]
    function: partial[Any]

    def __dask_tokenize__(self) -> Any:
        return normalize_token((self.function.args, self.chunks))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        added = len(self.chunks) - len(sources[0].numblocks) if sources else 0
        return {
            (name, *place): (self.function, *((source.name, *place[added:]) for source in sources))
            for place in np.ndindex(*map(len, self.chunks))
        }


def meta_like(sample: Any, rank: int) -> Any:
    """What a Dask array declares of blocks that are like the sample."""
    make = np.ma.zeros if np.ma.isMaskedArray(sample) else np.zeros
    return make((0,) * rank, sample.dtype)


def rechunked(a: Any, chunks: dict[int, Any]) -> Any:
    # Array expressions build a broken graph when they rechunk in several steps.
    return a.rechunk(chunks, threshold=sys.maxsize if da.array_expr_enabled() else None)


def lazy_array(stage: Stage, sources: Sequence[Any], meta: Any) -> Any:
    """The first source is the input, and the others are its operands."""
    if da.array_expr_enabled():
        from tenfold._integrations.dask.expression import StageExpression

        return da.Array(StageExpression(stage, meta, *(source.expr for source in sources)))
    name = f"{stage.prefix}-{tokenize(stage, sources)}"
    layers = [layer for operand in sources[1:] for layer in operand.dask.layers.values()]
    tasks = stage.tasks(name, sources, [layer for layer in layers if layer.is_materialized()])
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=sources)
    return da.Array(graph, name, stage.chunks, meta=meta)
