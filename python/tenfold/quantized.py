"""Reductions of int8 and uint8 codes, each of which stands for ``scale * (code - zero_point)``."""

from __future__ import annotations

from typing import SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Axis, Input, Output, Result

__all__ = ["reduce"]


@public(
    codes="An array of int8 or uint8.",
    op="One of sum, mean, prod, sum_squares, min, max, argmin and argmax.",
    scale="The positive step between the values of neighbouring codes.",
    zero_point="The code that stands for zero.",
    out_scale="The scale of the result, by default `scale`.",
    out_zero_point="The zero point of the result, by default `zero_point`.",
)
def reduce(
    codes: Input,
    op: str,
    axis: Axis = None,
    *,
    scale: SupportsFloat,
    zero_point: SupportsIndex,
    out_scale: SupportsFloat | None = None,
    out_zero_point: SupportsIndex | None = None,
    keepdims: bool = False,
    last: bool = False,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """Reduce the values that `codes` stand for, and give the result's code.

    That code is ``round(result / out_scale) + out_zero_point``, rounded once with ties to even, and
    then saturated. It is exact for any scales, except that a product has float64's precision.

    The result has the type of `codes`; for the other 8-bit type, pass `out`. The arg forms give
    indices, and ignore `out_scale` and `out_zero_point`.

    >>> import numpy as np
    >>> codes = np.array([[130, 131, 136], [0, 10, 20]], np.uint8)
    >>> tenfold.quantized.reduce(codes, "mean", 1, scale=0.5, zero_point=128)
    array([132,  10], dtype=uint8)
    >>> tenfold.quantized.reduce(codes, "sum", 1, scale=0.5, zero_point=128, out_scale=2)
    array([131,  40], dtype=uint8)
    """
    return _core.quantized_reduce(
        codes, op, axis, scale, zero_point, out_scale, out_zero_point, keepdims, last, out, threads
    )
