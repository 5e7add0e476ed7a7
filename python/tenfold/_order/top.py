"""The greatest or least few elements."""

from __future__ import annotations

from typing import Literal, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, ResultPair


@public(
    a="The array to search. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "What a masked array, pandas, xarray, Arrow or Polars calls missing comes last.",
    k="How many elements to give, from 0 to the length of the axis.",
    axis="One axis, or None for the flattened array.",
    mode='Which end is wanted: ``"largest"`` or ``"smallest"``.',
    sorted="Whether the best comes first. Otherwise the same elements come in any order.",
)
def top_k(
    a: Input,
    k: SupportsIndex,
    /,
    *,
    axis: SupportsIndex | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    threads: int | None = None,
) -> ResultPair:
    """The `k` largest or smallest elements along `axis`, and their indices.

    Ties go to the lowest index. NaN comes last in both modes.

    >>> tenfold.top_k([5, 1, 7, 5], 2)
    (array([7, 5]), array([2, 0]))
    """
    return _core.top_k(a, k, axis, mode, sorted, threads, True, False)
