"""Gathers: of slices, with an index for each element, or with coordinates."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Mode, Output, Result

_SOURCE = {
    "a": "An array of any type that holds no objects.",
    "fill_value": "One element of the type of `a`. It is zero by default.",
}


@public(
    **_SOURCE,
    indices="Integers of any shape, which replaces `axis` in the result.",
    axis="The axis that is indexed.",
)
def take(
    a: Input,
    indices: Input,
    axis: SupportsIndex | None = None,
    out: Output | None = None,
    mode: Mode = "raise",
    *,
    fill_value: object = None,
    threads: int | None = None,
) -> Result:
    """Gather slices of `a` along `axis`, or elements of the flattened array if it is None.

    >>> tenfold.take([10, 20, 30], [2, -1, 7], mode="fill", fill_value=-1)
    array([30, 30, -1])
    """
    return _core.take(a, indices, axis, out, mode, fill_value, threads)


@public(
    **_SOURCE,
    indices="Integers of the rank of `a`. The two broadcast together along the other axes.",
    axis="The axis that is indexed. If it is None, `a` is flattened and `indices` is 1-D.",
)
def take_along_axis(
    a: Input,
    indices: Input,
    axis: SupportsIndex | None = -1,
    *,
    out: Output | None = None,
    mode: Mode = "raise",
    fill_value: object = None,
    threads: int | None = None,
) -> Result:
    """Gather from each 1-D slice of `a` along `axis` by the matching slice of `indices`.

    >>> tenfold.take_along_axis([[10, 20, 30], [40, 50, 60]], [[2, 0], [1, 1]])
    array([[30, 10],
           [50, 50]])
    """
    return _core.take_along_axis(a, indices, axis, out, mode, fill_value, threads)


@public(
    **_SOURCE,
    indices="Integers. The coordinates are for the axes of `a` that follow the batch axes.",
    batch_dims="How many leading axes `a` and `indices` share.",
    mode='As in `take`, for each coordinate. With ``"fill"``, a bad one fills its whole slice.',
)
def gather_nd(
    a: Input,
    indices: Input,
    batch_dims: SupportsIndex = 0,
    *,
    out: Output | None = None,
    mode: Mode = "raise",
    fill_value: object = None,
    threads: int | None = None,
) -> Result:
    """Gather the elements or slices of `a` whose coordinates lie on the last axis of `indices`.

    >>> tenfold.gather_nd([[10, 20, 30], [40, 50, 60]], [[0, 2], [1, 0]])
    array([30, 40])
    """
    return _core.gather_nd(a, indices, batch_dims, out, mode, fill_value, threads)
