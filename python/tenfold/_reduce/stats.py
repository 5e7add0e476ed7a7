"""Several reductions for one read of memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, SupportsFloat, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._integrations.errors import errors_from
from tenfold._order import quantiles
from tenfold._order.request import (
    QUANTILES,
    Quantiles,
    lists_quantiles,
    refuse_levels,
    refuse_options,
    refuse_weighted_median,
)
from tenfold._reduce.operations import KEYWORDS, OPERATIONS
from tenfold._reduce.selection import Selection
from tenfold._typing import Axis, DType, Input, Method, Number, Result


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
    q: Input | None = None,
    method: Method = "linear",
    threads: int | None = None,
) -> dict[str, Result]:
    """Compute several reductions in one read of `a`, each with the bits of its own function.

    Each keyword goes to the reductions that take it, and is an error if none does. `dtype` does not
    apply to extremes, indices, counts and truths. The name ``"minmax"`` gives a pair, and as in
    `minmax`, `where` does not need `initial`. Each median or quantile takes a read of its own.

    >>> tenfold.stats([[1, 3], [6, 2]], ["mean", "std", "argmax"], axis=1)
    {'mean': array([2., 4.]), 'std': array([1., 2.]), 'argmax': array([1, 0])}
    """
    options = dtype, ddof, exact, initial, ord, last, fill_value
    names = list(names) if isinstance(names, Iterator) else names
    if lists_quantiles(names):
        shared = {"axis": axis, "keepdims": keepdims, "where": where, "threads": threads}
        own = dict(zip(KEYWORDS, options, strict=True))
        return _with_quantiles(a, names, q, method, weights, shared, own)
    refuse_levels("stats", q, method)
    selection = Selection("stats", names)
    return selection.by_name(
        _core.stats("stats", selection.ops, a, axis, keepdims, where, weights, threads, options)
    )


def _with_quantiles(
    a: Input,
    names: str | Iterable[str],
    q: Input | None,
    method: Method,
    weights: Input | None,
    shared: dict[str, Any],
    options: dict[str, Any],
) -> dict[str, Result]:
    listed = [names] if isinstance(names, str) else list(names)
    ordered = [name for name in listed if isinstance(name, str) and name in QUANTILES]
    if all(name.endswith("median") for name in ordered):
        refuse_levels("stats", q, method)
    found: dict[str, Result] = {}
    if others := [name for name in listed if name not in ordered]:
        ops = Selection("stats", others).op_names
        weighs = any("kWeights" in OPERATIONS[op].words for op in ops)
        found = stats(a, others, weights=weights if weighs else None, **shared, **options)
    else:
        refuse_options("stats", **options)
    for name in dict.fromkeys(ordered):
        refuse_weighted_median("stats", name, weights)
        own = {}
        if not name.endswith("median"):
            own = {
                "q": Quantiles.named("stats", name, q, method).q,
                "method": method,
                "weights": weights,
            }
        with errors_from("stats"):
            found[name] = getattr(quantiles, name)(a, **own, **shared)
    return {name: found[name] for name in listed}
