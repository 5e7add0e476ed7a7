"""Medians and quantiles through flox, which need whole groups and so have no partial results."""

from typing import Any

import numpy as np
from flox.aggregations import quantile_new_dims_func

from tenfold._integrations.flox.aggregation import Aggregation
from tenfold._integrations.flox.steps import Steps
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import OPERATIONS
from tenfold._typing import Array


class QuantileAggregation(Aggregation):
    """flox adds an axis of levels only for a function that equals "quantile" and has its `q`."""

    def __init__(self, op: str, keywords: dict[str, Any]) -> None:
        if np.ndim(keywords.get("q", 0)):
            raise TypeError(
                "flox_aggregation: give several levels to flox, as for its own quantile: as q= to "
                "xarray_reduce, or as finalize_kwargs={'q': ...} to groupby_reduce"
            )
        self._flox_has_q = not op.endswith("median") and keywords.get("q") is None
        tried = keywords | {"q": 0.5} if self._flox_has_q else keywords
        chooses = group_reduce([0], [0], op, **tried).dtype.kind == "i"
        # Types and empty groups are as for that reduction.
        like = OPERATIONS[("nan" if op.startswith("nan") else "") + ("min" if chooses else "mean")]
        self._describe(op, like, _QuantileSteps(like, keywords, self, op), merges=False)
        if self._flox_has_q:
            self.numpy = (_NamedQuantile(self._steps),)
            self.new_dims_func = quantile_new_dims_func

    def __eq__(self, other: object) -> bool:
        is_named = isinstance(other, str) and other == "quantile"
        return self._flox_has_q if is_named else super().__eq__(other)

    __hash__ = object.__hash__


class _QuantileSteps(Steps):
    def __init__(self, like: Any, keywords: dict[str, Any], aggregation: Any, name: str) -> None:
        super().__init__(like, keywords, aggregation)
        self._name = name

    def _of_groups(self, a: Array, labels: Array, size: int, keywords: dict[str, Any]) -> Any:
        levels = self._aggregation.finalize_kwargs
        return group_reduce(a, labels, self._name, size, -1, **keywords | levels | {"dtype": None})


class _NamedQuantile:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps

    def __call__(self, *args: Any, q: Any, **keywords: Any) -> Any:
        return self._steps.reduce(*args, **keywords)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other == "quantile")

    __hash__ = object.__hash__
