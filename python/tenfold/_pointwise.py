"""Element-by-element arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tenfold import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tenfold._typing import Array


def multiply(
    a: ArrayLike,
    b: ArrayLike,
    out: Array | None = None,
    *,
    conjugate: bool = False,
    threads: int | None = None,
) -> Any:
    """Multiply with NumPy's broadcasting and type promotion; with `conjugate`, by conj(b).

    Complex products never use fused multiply-adds, so their bits are the same on every CPU.

    >>> tenfold.multiply([1 + 2j, 3j], 1j, conjugate=True)
    array([2.-1.j, 3.+0.j])
    """
    return _core.pointwise(_core.MULTIPLY, a, b, out, conjugate, threads)
