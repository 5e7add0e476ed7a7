"""Sums over a broadcast, with no temporary."""

from __future__ import annotations

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Axis, DType, Input, Output, Result, Shape


@public(
    a="The first factor.",
    b="The second factor. The two are broadcast together, and `axis` counts in that shape.",
)
def sum_product(
    a: Input,
    b: Input,
    axis: Axis = None,
    *,
    dtype: DType | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    where: Input | None = True,
    conjugate: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Sum ``a * b`` along `axis`, without building the product in memory.

    Types promote as in `multiply`, and values widen before they are multiplied.

    >>> tenfold.sum_product([[1, 2], [3, 4]], [10, 1], axis=1)
    array([12, 34])
    """
    return _core.sum_product(
        a, b, axis, dtype, out, keepdims, where, conjugate, accumulate, threads
    )


@public(
    a="The array to sum.",
    shape="The shape of the result, which must broadcast to that of `a`.",
)
def sum_to_shape(
    a: Input,
    shape: Shape,
    *,
    dtype: DType | None = None,
    out: Output | None = None,
    where: Input | None = True,
    exact: bool = False,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result:
    """Sum over the axes along which `shape` broadcasts to `a`: the gradient of that broadcast.

    >>> tenfold.sum_to_shape([[[1, 2], [3, 4]], [[5, 6], [7, 8]]], (2, 1))
    array([[14],
           [22]])
    """
    return _core.sum_to_shape(a, shape, dtype, out, where, exact, accumulate, threads)
