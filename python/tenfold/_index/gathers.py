"""Gathers: of slices, with an index for each element, or with coordinates."""

from __future__ import annotations

from typing import Any, SupportsIndex

from tenfold import _core
from tenfold._dispatch import dispatching
from tenfold._typing import Input, Mode, Output


@dispatching
def take(
    a: Input,
    indices: Input,
    axis: SupportsIndex | None = None,
    out: Output | None = None,
    mode: Mode = "raise",
    *,
    fill_value: object = None,
    threads: int | None = None,
) -> Any:
    """Gather slices of `a` along `axis`, or elements of the flattened array if it is None.

    `a` may have any type that holds no objects; `indices` has an integer type and any shape.
    On an axis of length n, `mode` is one of:

    - ``"raise"``: [-n, n) is valid, and anything else is an `IndexError`;
    - ``"clip"``: indices are clamped to [0, n);
    - ``"wrap"``: indices are taken modulo n;
    - ``"fill"``: indices outside [-n, n) give `fill_value`, which is zero by default.

    >>> tenfold.take([10, 20, 30], [2, -1, 7], mode="fill", fill_value=-1)
    array([30, 30, -1])
    """
    return _core.take(a, indices, axis, out, mode, fill_value, threads)


@dispatching
def take_along_axis(
    a: Input,
    indices: Input,
    axis: SupportsIndex | None = -1,
    *,
    out: Output | None = None,
    mode: Mode = "raise",
    fill_value: object = None,
    threads: int | None = None,
) -> Any:
    """Gather from each 1-D slice of `a` along `axis` by the matching slice of `indices`.

    The two have the same rank, and broadcast together along the other axes. If `axis` is None,
    `a` is flattened and `indices` is 1-D. Types, `mode` and `fill_value` are as in `take`.

    >>> tenfold.take_along_axis([[10, 20, 30], [40, 50, 60]], [[2, 0], [1, 1]])
    array([[30, 10],
           [50, 50]])
    """
    return _core.take_along_axis(a, indices, axis, out, mode, fill_value, threads)


@dispatching
def gather_nd(
    a: Input,
    indices: Input,
    batch_dims: SupportsIndex = 0,
    *,
    out: Output | None = None,
    mode: Mode = "raise",
    fill_value: object = None,
    threads: int | None = None,
) -> Any:
    """Gather the elements or slices of `a` whose coordinates lie on the last axis of `indices`.

    The two share their first `batch_dims` axes, and the coordinates are for the axes of `a` that
    follow. Types are as in `take`. So is `mode`, for each coordinate: with ``"fill"``, a bad one
    gives a whole slice of `fill_value`.

    >>> tenfold.gather_nd([[10, 20, 30], [40, 50, 60]], [[0, 2], [1, 0]])
    array([30, 40])
    """
    return _core.gather_nd(a, indices, batch_dims, out, mode, fill_value, threads)
