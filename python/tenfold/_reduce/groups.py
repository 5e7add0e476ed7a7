"""A reduction for each label."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, DType, Input, Number, Output


@dispatching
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
) -> Any:
    """Apply the reduction named `op` to the positions along `axis` that share each label.

    `labels` has the extents of `a` along `axis`, and one axis of `num_groups` replaces those; by
    default it ends at the largest label. A negative label is in no group. A group with no member
    gives `fill_value`, or else the reduction's identity, or else NaN, or else a ValueError. The arg
    forms give an index into the original axis. The other keywords are the reduction's own.

    >>> tenfold.group_reduce([1, 5, 3, 8], [0, 2, 0, -1], "mean")
    array([ 2., nan,  5.])
    """
    return _core.group_reduce(
        a,
        labels,
        op,
        num_groups,
        axis,
        fill_value,
        weights,
        dtype,
        ddof,
        exact,
        last,
        ord,
        out,
        threads,
        True,
    )
