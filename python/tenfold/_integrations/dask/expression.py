"""A stage of tasks as a node among Dask's array expressions."""

from typing import Any, ClassVar

# Dask has no public base class for them yet.
from dask.array._array_expr._expr import ArrayExpr


class StageExpression(ArrayExpr):  # type: ignore[misc]
    """Its operands are a `Stage`, the array's meta, and then the expressions of the sources."""

    _parameters: ClassVar = ["stage", "meta"]

    @property
    def _name(self) -> str:
        return f"{self.stage.prefix}-{self.deterministic_token}"

    @property
    def _meta(self) -> Any:
        return self.meta

    @property
    def chunks(self) -> Any:
        return self.stage.chunks

    def _layer(self) -> Any:
        sources = self.dependencies()
        graphs = [operand._layer() for operand in sources[1:] if not operand.dependencies()]
        return self.stage.tasks(self._name, sources, graphs)
