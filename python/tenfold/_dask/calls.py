"""Turns a call into lazy arrays.

The call first runs on a sample of ones. That raises what it would in memory, and gives the types.
"""

from __future__ import annotations

import inspect
import math
import operator
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from tenfold._dask import operands
from tenfold._dask.cohorts import Cohort, find_cohorts
from tenfold._dask.graph import Graph
from tenfold._dask.tasks import Job
from tenfold._foreign.dispatch import is_dask_array
from tenfold._reductions.totals import sum as reduce_sum

if TYPE_CHECKING:
    from collections.abc import Callable


def call_lazily(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    name = function.__name__
    keywords = _given(function, arguments)
    for key in ("out", "accumulate", "mean"):
        if key in keywords:
            raise TypeError(f"{name}: {key} does not apply to Dask arrays")
    keywords.setdefault("threads", 1)
    a = operands.read(name, "a", keywords.pop("a"))
    a = a if is_dask_array(a) else da.from_array(a)
    axis = keywords.pop("axis", 0 if name == "group_reduce" else None)
    listed = _list_axes(name, a, axis)
    axes = tuple(sorted(listed))
    extras = {
        key: operands.with_full_rank(
            name, key, operands.read(name, key, keywords.pop(key)), a, axes
        )
        for key in ("where", "weights")
        if key in keywords
    }
    if name == "group_reduce":
        return _group_lazily(function, a, listed, extras, keywords)

    samples = {key: operands.sample_of(operand) for key, operand in extras.items()}
    sampled = function(operands.sample_of(a), axis=axis, **keywords, **samples)
    results = sampled if name == "stats" else {name: sampled}
    keywords.pop("names", None)
    if "correction" in keywords:
        keywords["ddof"] = keywords.pop("correction")
    job = Job(name, tuple(results), axes, keywords, tuple(extras))
    graph = Graph(job, a, _cut(name, extras, a), None)
    lazy = {
        own: tuple(graph.array(own, end, result[end].dtype) for end in (0, 1))
        if own == "minmax"
        else graph.array(own, None, result.dtype)
        for own, result in results.items()
    }
    return lazy if name == "stats" else lazy[name]


def _group_lazily(
    function: Callable[..., Any],
    a: Any,
    listed: tuple[int, ...],
    extras: dict[str, Any],
    keywords: dict[str, Any],
) -> Any:
    name, axes = function.__name__, tuple(sorted(listed))
    op, count = keywords.pop("op"), keywords.pop("num_groups", None)
    labels = operands.in_input_order(
        operands.read(name, "labels", keywords.pop("labels")), a, listed
    )
    known = not is_dask_array(labels)
    if not known and count is None:
        raise ValueError(f"{name}: Dask labels need num_groups")
    if not known and (count := operator.index(count)) < 0:
        raise ValueError(f"{name}: num_groups is {count}, which is negative")

    # Labels in memory are checked whole.
    whole = axes if known else ()
    samples = {key: operands.sample_of(operand, whole) for key, operand in extras.items()}
    tried = (labels, op, count) if known else (np.zeros_like(operands.sample_of(labels)), op, 1)
    sampled = function(operands.sample_of(a, whole), *tried, axes, **keywords, **samples)
    count = sampled.shape[axes[0]] if known else count

    chunks = [a.chunks[axis] for axis in axes]
    # An error about a group of NaN could not give its number from within a range.
    may_fail = op.startswith("nanarg") and "fill_value" not in keywords
    if known and not may_fail and any(len(sizes) > 1 for sizes in chunks):
        kept = [max(sizes) for axis, sizes in enumerate(a.chunks) if axis not in axes]
        per_chunk = math.prod(size for size in kept if not math.isnan(size))
        cohorts = find_cohorts(labels, chunks, count, per_chunk)
    else:
        cohorts = [Cohort(range(count), list(np.ndindex(*map(len, chunks))))]
    job = Job(name, (op,), axes, keywords, (*extras, "labels"))
    cut = [*_cut(name, extras, a), operands.cut_like(name, labels, a, axes)]
    return Graph(job, a, cut, cohorts).array(op, None, sampled.dtype)


def _given(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that say something. An axis of None does."""
    signature = inspect.signature(function)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise TypeError(f"{function.__name__}: {error}") from None

    def is_absent(key: str, value: object) -> bool:
        default = signature.parameters[key].default
        if key == "axis" or default is inspect.Parameter.empty:
            return False
        return value is None or value is default or type(value).__name__ == "_NoValueType"

    return {key: value for key, value in arguments.items() if not is_absent(key, value)}


def _list_axes(name: str, a: Any, axis: Any) -> tuple[int, ...]:
    try:
        reduce_sum(np.ones((1,) * a.ndim, bool), axis)
    except (TypeError, ValueError) as error:
        raise type(error)(name + str(error).removeprefix("sum")) from None
    if axis is None or a.ndim == 0:
        return tuple(range(a.ndim))
    return tuple(operator.index(i) % a.ndim for i in (axis if isinstance(axis, tuple) else [axis]))


def _cut(name: str, extras: dict[str, Any], a: Any) -> list[Any]:
    return [operands.cut_like(name, extra, a, tuple(range(a.ndim))) for extra in extras.values()]
