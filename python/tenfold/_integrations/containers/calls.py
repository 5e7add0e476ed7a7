"""Sends a call that holds a container, or dates, to the code for its kind of function."""

from collections.abc import Callable
from typing import Any

from tenfold import _core
from tenfold._integrations.containers import arithmetic
from tenfold._integrations.containers.index import bags, gathers, scatters
from tenfold._integrations.containers.reduce import quantized, reductions
from tenfold._typing import Function

_KINDS: dict[str, Callable[[Function, dict[str, Any]], Any]] = {
    **dict.fromkeys((*_core.REDUCTIONS, "minmax", "stats", "group_reduce"), reductions.reduce),
    **dict.fromkeys(("add", "subtract", "multiply", "divide"), arithmetic.pointwise),
    **dict.fromkeys(("take", "take_along_axis", "gather_nd"), gathers.gather),
    **dict.fromkeys(("scatter_reduce", "scatter_along_axis", "scatter_nd"), scatters.scatter),
    "sum_product": arithmetic.sum_product,
    "sum_to_shape": arithmetic.sum_to_shape,
    "take_gradient": scatters.take_gradient,
    "embedding_bag": bags.embedding_bag,
    "reduce": quantized.reduce,
}


def call(function: Function, arguments: dict[str, Any]) -> Any:
    return _KINDS[function.__name__](function, arguments)
