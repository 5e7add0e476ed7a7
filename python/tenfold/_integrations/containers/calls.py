"""For each public function, the code for a call that holds a container, or dates."""

from collections.abc import Callable
from typing import Any

from tenfold._integrations.containers import arithmetic, order
from tenfold._integrations.containers.index import bags, gathers, scatters
from tenfold._integrations.containers.lines import counts, normalizers, pairs, scans, windows
from tenfold._integrations.containers.reduce import quantized, reductions
from tenfold._integrations.unpacking.call import Call
from tenfold._lines.request import NORMALIZERS, PAIRS, SCANS, WINDOWS
from tenfold._reduce.operations import REDUCERS

HANDLERS: dict[str, Callable[[Call], Any]] = {
    **dict.fromkeys(REDUCERS, reductions.reduce),
    **dict.fromkeys(("add", "subtract", "multiply", "divide"), arithmetic.pointwise),
    **dict.fromkeys(("take", "take_along_axis", "gather_nd", "copy"), gathers.gather),
    **dict.fromkeys(("scatter_reduce", "scatter_along_axis", "scatter_nd"), scatters.scatter),
    **dict.fromkeys(WINDOWS, windows.moving),
    **dict.fromkeys(SCANS, scans.scanned),
    **dict.fromkeys(PAIRS, pairs.of_pairs),
    **dict.fromkeys(NORMALIZERS, normalizers.normalized),
    "histogram": counts.histogram,
    "histogram2d": counts.histogram2d,
    "bincount": counts.bincount,
    "quantile": order.quantiles,  # and its kin, also in groups
    "top_k": order.top_k,
    "sum_product": arithmetic.sum_product,
    "sum_to_shape": arithmetic.sum_to_shape,
    "take_gradient": scatters.take_gradient,
    "embedding_bag": bags.embedding_bag,
    "quantized.reduce": quantized.reduce,
}
