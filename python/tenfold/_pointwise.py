"""Element-by-element arithmetic, and copies."""

from __future__ import annotations

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Output, Result

_OPERANDS = {"a": "An array or a number.", "b": "Another, which broadcasts together with `a`."}


@public(**_OPERANDS)
def multiply(
    a: Input,
    b: Input,
    out: Output | None = None,
    *,
    conjugate: bool = False,
    threads: int | None = None,
) -> Result:
    """Multiply element by element, with NumPy's broadcasting and type promotion.

    Complex products never use fused multiply-adds, so their bits are the same on every CPU.

    >>> tenfold.multiply([1 + 2j, 3j], 1j, conjugate=True)
    array([2.-1.j, 3.+0.j])
    """
    return _core.pointwise(_core.MULTIPLY, a, b, out, conjugate, threads)


@public(**_OPERANDS)
def add(a: Input, b: Input, out: Output | None = None, *, threads: int | None = None) -> Result:
    """Add with NumPy's broadcasting and type promotion. Two bools give their logical or.

    >>> tenfold.add([[10], [20]], [1, 2])
    array([[11, 12],
           [21, 22]])
    """
    return _core.pointwise(_core.ADD, a, b, out, False, threads)


@public(**_OPERANDS)
def subtract(
    a: Input, b: Input, out: Output | None = None, *, threads: int | None = None
) -> Result:
    """Subtract `b` from `a` with NumPy's broadcasting and type promotion. Two bools are refused.

    >>> tenfold.subtract([5, 7], 0.5)
    array([4.5, 6.5])
    """
    return _core.pointwise(_core.SUBTRACT, a, b, out, False, threads)


@public(**_OPERANDS)
def divide(a: Input, b: Input, out: Output | None = None, *, threads: int | None = None) -> Result:
    """Divide `a` by `b` with NumPy's broadcasting and type promotion. Integers give float64.

    A zero divisor gives an infinity or NaN, with no warning.

    >>> tenfold.divide([1, 3, 0], [2, 0, 0])
    array([0.5, inf, nan])
    """
    return _core.pointwise(_core.DIVIDE, a, b, out, False, threads)


@public(
    a="Any view of an array that holds no objects.",
    out="A writable array of the same shape, which is then returned. Numbers are converted to\n"
    "its type, which is of their kind or a higher one.",
)
def copy(a: Input, out: Output | None = None, *, threads: int | None = None) -> Result:
    """A C-ordered copy of `a`.

    >>> import numpy as np
    >>> tenfold.copy(np.array([[1, 2, 3], [4, 5, 6]]).T).ravel("K")
    array([1, 4, 2, 5, 3, 6])
    """
    return _core.copy(a, out, threads)
