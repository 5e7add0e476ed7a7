"""Element-by-element arithmetic."""

from __future__ import annotations

from tenfold import _core
from tenfold._dispatch import dispatching
from tenfold._typing import Input, Output, Result


@dispatching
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

    Parameters
    ----------
    a, b
        Arrays or numbers that broadcast together.
    out
        A writable array of the result's shape, which is filled and returned.
    conjugate
        Multiply by the complex conjugate of `b`.
    threads
        The most threads to use. It never changes the result.

    Examples
    --------
    >>> tenfold.multiply([1 + 2j, 3j], 1j, conjugate=True)
    array([2.-1.j, 3.+0.j])
    """
    return _core.pointwise(_core.MULTIPLY, a, b, out, conjugate, threads)


@dispatching
def add(a: Input, b: Input, out: Output | None = None, *, threads: int | None = None) -> Result:
    """Add with NumPy's broadcasting and type promotion. Two bools give their logical or.

    Parameters
    ----------
    a, b, out, threads
        As in `multiply`.

    Examples
    --------
    >>> tenfold.add([[10], [20]], [1, 2])
    array([[11, 12],
           [21, 22]])
    """
    return _core.pointwise(_core.ADD, a, b, out, False, threads)


@dispatching
def subtract(
    a: Input, b: Input, out: Output | None = None, *, threads: int | None = None
) -> Result:
    """Subtract `b` from `a` with NumPy's broadcasting and type promotion. Two bools are refused.

    Parameters
    ----------
    a, b, out, threads
        As in `multiply`.

    Examples
    --------
    >>> tenfold.subtract([5, 7], 0.5)
    array([4.5, 6.5])
    """
    return _core.pointwise(_core.SUBTRACT, a, b, out, False, threads)


@dispatching
def divide(a: Input, b: Input, out: Output | None = None, *, threads: int | None = None) -> Result:
    """Divide `a` by `b` with NumPy's broadcasting and type promotion. Integers give float64.

    A zero divisor gives an infinity or NaN, with no warning.

    Parameters
    ----------
    a, b, out, threads
        As in `multiply`.

    Examples
    --------
    >>> tenfold.divide([1, 3, 0], [2, 0, 0])
    array([0.5, inf, nan])
    """
    return _core.pointwise(_core.DIVIDE, a, b, out, False, threads)
