"""A reduction for each label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsFloat, SupportsIndex, cast

from tenfold import _core
from tenfold._dispatch import public
from tenfold._order.request import (
    QUANTILES,
    Quantiles,
    refuse_levels,
    refuse_options,
    refuse_weighted_median,
)
from tenfold._reduce.operations import OPERATIONS, options_from
from tenfold._typing import Axis, DType, Input, Method, Number, Output, Result

_DEFAULTS = {"ddof": 0, "exact": False, "last": False, "ord": 2, "method": "linear"}


@public(
    labels="An integer for each position along `axis`, or a pandas categorical. A negative\n"
    "integer is in no group.",
    op="The name of a reduction, such as ``'mean'``, or of a median or a quantile. A list of\n"
    "names gives a dict of results, for one read of `a`.",
    num_groups="The number of groups, by default one more than the largest label, or that of the\n"
    "categories.",
    axis="The axis, or the tuple of axes, along which `labels` lies.",
    fill_value="What a group with no member gives. Without it, such a group gives the reduction's\n"
    "identity, or else NaN, or else a ValueError.",
)
def group_reduce(
    a: Input,
    labels: Input,
    op: str | Sequence[str],
    num_groups: SupportsIndex | None = None,
    axis: Axis = 0,
    *,
    fill_value: Number | None = None,
    where: Input | None = True,
    weights: Input | None = None,
    dtype: DType | None = None,
    ddof: SupportsFloat = 0,
    exact: bool = False,
    last: bool = False,
    ord: SupportsFloat | None = 2,
    q: Input | None = None,
    method: Method = "linear",
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """Apply the reduction named `op` to the positions along `axis` that share each label.

    In the result, one axis of `num_groups` replaces the grouped axes. The arg forms give an index
    into the original axis. A keyword that the reduction does not take is an error.

    >>> tenfold.group_reduce([1, 5, 3, 8], [0, 2, 0, -1], "mean")
    array([ 2., nan,  5.])
    >>> tenfold.group_reduce([1, 5, 3, 8], [0, 1, 0, 1], ["min", "max"])
    {'min': array([1, 5]), 'max': array([3, 8])}
    """
    if isinstance(op, (list, tuple)):
        if out is not None:
            raise TypeError("group_reduce: out does not apply to a list of reductions")
        own = {"weights": weights, "dtype": dtype, "ddof": ddof, "exact": exact, "last": last}
        own |= {"ord": ord, "q": q, "method": method}
        wanted = {name: {**its, "fill_value": fill_value} for name, its in _shared_out(op, own)}
        return cast("Result", _several(a, labels, wanted, num_groups, axis, where, threads))
    if isinstance(op, str) and op in QUANTILES:
        refuse_options("group_reduce", dtype=dtype, ddof=ddof, exact=exact, last=last, ord=ord)
        refuse_weighted_median("group_reduce", op, weights)
        groups = {"labels": labels, "num_groups": num_groups, "fill_value": fill_value}
        levels = Quantiles.named("group_reduce", op, q, method)
        return levels.of(a, axis, out=out, where=where, weights=weights, threads=threads, **groups)
    if isinstance(op, str) and op not in _core.REDUCTIONS:
        raise _unknown(op)
    refuse_levels("group_reduce", q, method)
    options = dtype, ddof, exact, None, ord, last, fill_value
    return _core.group_reduce(
        a, labels, op, num_groups, axis, out, where, weights, threads, options
    )


def _unknown(op: object) -> ValueError:
    names = ", ".join(sorted([*_core.REDUCTIONS, *QUANTILES]))
    return ValueError(f"group_reduce: op must be one of {names}, not {op!r}")


def _takes(name: str, keyword: str) -> bool:
    if name in QUANTILES:
        return keyword in ("q", "method", "weights") and not name.endswith("median")
    if keyword in ("q", "method", "weights"):
        return keyword == "weights" and "kWeights" in OPERATIONS[name].words
    return OPERATIONS[name].takes(keyword)


def _shared_out(names: Sequence[str], options: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each name, with those of the keywords that it takes."""
    if not names:
        raise ValueError("group_reduce: name at least one reduction")
    for name in names:
        if not isinstance(name, str) or (name not in OPERATIONS and name not in QUANTILES):
            raise _unknown(name)
    for key, value in options.items():
        is_default = value == _DEFAULTS[key] if key in _DEFAULTS else value is None
        if not is_default and not any(_takes(name, key) for name in names):
            raise ValueError(f"group_reduce: the option '{key}' applies to none of {list(names)}")
    return [(name, {k: v for k, v in options.items() if _takes(name, k)}) for name in names]


def _several(
    a: Any,
    labels: Any,
    wanted: dict[str, dict[str, Any]],
    num_groups: Any,
    axis: Any,
    where: Any,
    threads: Any,
) -> dict[str, Any]:
    together = [
        (name, own.get("weights"), options_from(own))
        for name, own in wanted.items()
        if name in OPERATIONS
    ]
    found, given = {}, [value for own in wanted.values() for value in own.values()]
    if together and _core.is_ordinary((a, labels, where, *given)):
        results = _core.group_stats(a, labels, together, num_groups, axis, where, threads)
        found = {name: result for (name, *_), result in zip(together, results, strict=True)}
    shared = {"num_groups": num_groups, "axis": axis, "where": where, "threads": threads}
    return {
        name: found[name] if name in found else group_reduce(a, labels, name, **shared, **own)
        for name, own in wanted.items()
    }
