"""Several reductions for one read of memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._reduce.selection import Selection
from tenfold._typing import Axis, DType, Input, Number, Result


@public(
    names="The name of a reduction, or several names. The result has an entry for each.",
)
def stats(
    a: Input,
    names: str | Iterable[str],
    axis: Axis = None,
    *,
    dtype: DType | None = None,
    keepdims: bool = False,
    where: Input | None = True,
    weights: Input | None = None,
    ddof: SupportsFloat = 0,
    exact: bool = False,
    initial: Number | None = None,
    ord: SupportsFloat | None = 2,
    last: bool = False,
    fill_value: SupportsIndex | None = None,
    threads: int | None = None,
) -> dict[str, Result]:
    """Compute several reductions in one read of `a`, each with the bits of its own function.

    Each keyword goes to the reductions that take it, and is an error if none does. `dtype` does not
    apply to extremes, indices, counts and truths. The name ``"minmax"`` gives a pair, and as in
    `minmax`, `where` does not need `initial`.

    >>> tenfold.stats([[1, 3], [6, 2]], ["mean", "std", "argmax"], axis=1)
    {'mean': array([2., 4.]), 'std': array([1., 2.]), 'argmax': array([1, 0])}
    """
    selection = Selection("stats", names)
    options = dtype, ddof, exact, initial, ord, last, fill_value
    return selection.by_name(
        _core.stats("stats", selection.ops, a, axis, keepdims, where, weights, threads, options)
    )
