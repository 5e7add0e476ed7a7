"""A reduction for each label."""

from __future__ import annotations

from typing import SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._order.request import (
    QUANTILES,
    Quantiles,
    refuse_levels,
    refuse_options,
    refuse_weighted_median,
)
from tenfold._typing import Axis, DType, Input, Method, Number, Output, Result


@public(
    labels="An integer for each position along `axis`. A negative one is in no group.",
    op="The name of a reduction, such as ``'mean'``, or of a median or a quantile.",
    num_groups="The number of groups, by default one more than the largest label.",
    axis="The axis, or the tuple of axes, along which `labels` lies.",
    fill_value="What a group with no member gives. Without it, such a group gives the reduction's\n"
    "identity, or else NaN, or else a ValueError.",
)
def group_reduce(
    a: Input,
    labels: Input,
    op: str,
    num_groups: SupportsIndex | None = None,
    axis: Axis = 0,
    *,
    fill_value: Number | None = None,
    weights: Input | None = None,
    dtype: DType | None = None,
    ddof: SupportsFloat = 0,
    exact: bool = False,
    last: bool = False,
    ord: SupportsFloat | None = 2,
    q: Input | None = None,
    method: Method = "linear",
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """Apply the reduction named `op` to the positions along `axis` that share each label.

    In the result, one axis of `num_groups` replaces the grouped axes. The arg forms give an index
    into the original axis. A keyword that the reduction does not take is an error.

    >>> tenfold.group_reduce([1, 5, 3, 8], [0, 2, 0, -1], "mean")
    array([ 2., nan,  5.])
    """
    if isinstance(op, str) and op in QUANTILES:
        refuse_options("group_reduce", dtype=dtype, ddof=ddof, exact=exact, last=last, ord=ord)
        refuse_weighted_median("group_reduce", op, weights)
        groups = {"labels": labels, "num_groups": num_groups, "fill_value": fill_value}
        wanted = Quantiles.named("group_reduce", op, q, method)
        return wanted.of(a, axis, out=out, weights=weights, threads=threads, **groups)
    if isinstance(op, str) and op not in _core.REDUCTIONS:
        names = ", ".join(sorted([*_core.REDUCTIONS, *QUANTILES]))
        raise ValueError(f"group_reduce: op must be one of {names}, not {op!r}")
    refuse_levels("group_reduce", q, method)
    options = dtype, ddof, exact, None, ord, last, fill_value
    return _core.group_reduce(a, labels, op, num_groups, axis, out, True, weights, threads, options)
