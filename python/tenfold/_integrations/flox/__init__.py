"""`group_reduce` as a flox aggregation.

On Dask, flox summarizes each chunk, merges the summaries in a tree, and finishes the last one.
`steps` has those three functions. A summary is a `Record` for each group, and the classes in
`partials` say what a record holds for each kind of reduction.
"""

from typing import TYPE_CHECKING, Any

from tenfold._order.request import QUANTILES
from tenfold._parameters import documented

if TYPE_CHECKING:
    from tenfold._integrations.flox.aggregation import Aggregation

_KEYWORDS = ("ddof", "exact", "last", "ord", "q", "method", "threads")


@documented(
    op='The name of the reduction, such as ``"nanmean"``.',
    keywords="Any of `ddof`, `exact`, `last`, `ord`, `q`, `method` and `threads`, as in\n"
    "`group_reduce`. Give `dtype`, `fill_value` and `min_count` to flox instead.",
)
def flox_aggregation(op: str, **keywords: Any) -> "Aggregation":
    """Make one of `group_reduce`'s reductions a `flox.Aggregation`, to pass as flox's `func`.

    On Dask, `argmin`, `argmax` and their nan forms need one chunk along the grouped axes, and
    `exact`, medians and quantiles need flox's ``method="blockwise"``. Several levels go to flox.

    >>> import flox
    >>> deviation = tenfold.flox_aggregation("std", ddof=1)
    >>> flox.groupby_reduce([1, 5, 2, 3], ["a", "b", "a", "a"], func=deviation)[0]
    array([ 1., nan])
    """
    for key in keywords:
        if key not in _KEYWORDS:
            raise TypeError(f"flox_aggregation: takes {', '.join(_KEYWORDS)}, but not {key}")
    from tenfold._integrations.flox import aggregation, quantiles

    kind = quantiles.QuantileAggregation if op in QUANTILES else aggregation.Aggregation
    return kind(op, keywords)
