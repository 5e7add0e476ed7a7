"""Makes a Dask array of some tasks, as a graph or as an array expression, whichever Dask uses."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import dask.array as da
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph


class Source(Protocol):
    """An input of the tasks."""

    @property
    def name(self) -> str: ...

    @property
    def numblocks(self) -> tuple[int, ...]: ...


class Stage(Protocol):
    """Tasks whose keys are not fixed yet, because optimizing an expression renames it."""

    @property
    def prefix(self) -> str: ...

    @property
    def chunks(self) -> tuple[tuple[int, ...], ...]: ...

    def tasks(
        self, name: str, sources: Sequence[Source], graphs: Sequence[Mapping[Any, Any]]
    ) -> dict[Any, Any]:
        """Those that make the blocks of `name`. `graphs` are what is at hand of the operands'."""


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
