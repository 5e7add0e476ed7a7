"""Gathers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from tenfold._core import take as _take

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tenfold._typing import Array


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    mode: Literal["raise", "clip", "wrap", "fill"] = "raise",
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
    return _take(a, indices, axis, out, mode, fill_value, threads)
