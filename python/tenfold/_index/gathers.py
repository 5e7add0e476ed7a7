"""Gathers: of slices, with an index for each element, or with coordinates."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import dispatching
from tenfold._typing import Input, Mode, Output, Result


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
) -> Result:
    """Gather slices of `a` along `axis`, or elements of the flattened array if it is None.

    Parameters
    ----------
    a
        An array of any type that holds no objects.
    indices
        Integers of any shape, which replaces `axis` in the result.
    axis
        The axis that is indexed.
    out
        A writable array of the result's shape, which is filled and returned.
    mode
        On an axis of length n, ``"raise"`` accepts [-n, n), and anything else is an `IndexError`.
        ``"clip"`` clamps indices to [0, n), ``"wrap"`` takes them modulo n, and ``"fill"`` gives
        `fill_value` for those outside [-n, n).
    fill_value
        One element of the type of `a`. It is zero by default.
    threads
        The most threads to use. It never changes the result.

    Examples
    --------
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
) -> Result:
    """Gather from each 1-D slice of `a` along `axis` by the matching slice of `indices`.

    Parameters
    ----------
    a
        An array of any type that holds no objects.
    indices
        Integers of the rank of `a`. The two broadcast together along the other axes.
    axis
        The axis that is indexed. If it is None, `a` is flattened and `indices` is 1-D.
    out, mode, fill_value, threads
        As in `take`.

    Examples
    --------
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
) -> Result:
    """Gather the elements or slices of `a` whose coordinates lie on the last axis of `indices`.

    Parameters
    ----------
    a
        An array of any type that holds no objects.
    indices
        Integers. The coordinates are for the axes of `a` that follow the batch axes.
    batch_dims
        How many leading axes `a` and `indices` share.
    out, mode, fill_value, threads
        As in `take`. `mode` applies to each coordinate, and with ``"fill"`` a bad one gives a whole
        slice of `fill_value`.

    Examples
    --------
    >>> tenfold.gather_nd([[10, 20, 30], [40, 50, 60]], [[0, 2], [1, 0]])
    array([30, 40])
    """
    return _core.gather_nd(a, indices, batch_dims, out, mode, fill_value, threads)
