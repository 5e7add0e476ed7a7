"""A reduction for each label."""

from __future__ import annotations

from typing import SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Axis, DType, Input, Number, Output, Result


@public(
    labels="An integer for each position along `axis`. A negative one is in no group.",
    op="The name of a reduction, such as ``'mean'``.",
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
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """Apply the reduction named `op` to the positions along `axis` that share each label.

    In the result, one axis of `num_groups` replaces the grouped axes. The arg forms give an index
    into the original axis. A keyword that the reduction does not take is an error.

    >>> tenfold.group_reduce([1, 5, 3, 8], [0, 2, 0, -1], "mean")
    array([ 2., nan,  5.])
    """
    options = dtype, ddof, exact, None, ord, last, fill_value
    return _core.group_reduce(a, labels, op, num_groups, axis, out, True, weights, threads, options)
