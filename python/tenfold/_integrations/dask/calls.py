"""Turns a call into lazy arrays.

The call first runs on a sample of ones. That raises what it would in memory, and gives the types.
"""

import inspect
import math
from typing import Any

import numpy as np

from tenfold._dispatch import dispatching
from tenfold._integrations.containers.operands import is_given
from tenfold._integrations.containers.pieces import listed_axes
from tenfold._integrations.dask import operands
from tenfold._integrations.dask.chunks import as_argument
from tenfold._integrations.dask.cohorts import Sizes, all_groups, find_cohorts
from tenfold._integrations.dask.graph import kept_per_chunk, picked, reduce_in_trees
from tenfold._integrations.dask.tasks import Job, Joining
from tenfold._integrations.errors import errors_from
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking.held import Held
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import (
    ARG_FORMS,
    SKIP_NAN,
)
from tenfold._reduce.totals import sum as reduce_sum
from tenfold._typing import Function

_OPERANDS: tuple[str, ...] = ("where", "weights", "labels")


def lazy_result(function: Function, arguments: dict[str, Any]) -> Any:
    name = function.__name__
    keywords = {"threads": 1, **_given(function, arguments)}
    if not keywords.get("accumulate"):
        keywords.pop("accumulate", None)
    for key in ("out", "accumulate", "mean"):
        if key in keywords:
            raise TypeError(f"{name}: {key} does not apply to Dask arrays")
    axis = keywords.pop("axis", 0 if name == "group_reduce" else None)
    given = {key: keywords.pop(key) for key in _OPERANDS if key in keywords}
    a, kind, given = operands.read_arrays(name, keywords.pop("a"), axis, given)
    with errors_from(name):
        reduce_sum(np.ones((1,) * a.ndim, bool), axis)  # which refuses a bad axis
    listed = tuple(listed_axes(axis, a.ndim))
    extras: dict[str, Any] = {
        key: operands.read_broadcast(name, key, value, a, listed)
        for key, value in given.items()
        if key != "labels" and value is not None
    }
    if name == "group_reduce":
        return _group_lazily(a, kind, listed, extras, given["labels"], **keywords)
    return _reduce_lazily(function, a, kind, tuple(sorted(listed)), extras, **keywords)


def _reduce_lazily(
    function: Function,
    a: Any,
    kind: Held,
    axes: tuple[int, ...],
    extras: dict[str, Any],
    **keywords: Any,
) -> Any:
    name = function.__name__
    # With one more kept axis the result is never np.ma.masked, which has no type of its own.
    added = (..., None) if kind.masks else (...,)
    samples = {key: operands.sample_of(operand)[added] for key, operand in extras.items()}
    sample = as_argument(kind.but(values=operands.sample_of(a)[added]))
    # The public function reads containers, which the one behind it does not.
    sampled = dispatching(function)(sample, axis=axes, **keywords, **samples)
    results = sampled if name == "stats" else {name: sampled}

    # The tasks spell their keywords as an Accumulator does.
    keywords.pop("names", None)
    if "correction" in keywords:
        keywords["ddof"] = keywords.pop("correction")
    job = Job(name, tuple(results), axes, keywords, tuple(extras), kind.masks)
    cut = [operands.cut_like(name, extra, a.chunks) for extra in extras.values()]
    trees = reduce_in_trees(job, [a, *cut])
    lazy = {
        own: tuple(picked(name, trees, own, result[end], end) for end in (0, 1))
        if own == "minmax"
        else picked(name, trees, own, result)
        for own, result in results.items()
    }
    return lazy if name == "stats" else lazy[name]


def _group_lazily(
    a: Any,
    kind: Held,
    listed: tuple[int, ...],
    extras: dict[str, Any],
    labels: Any,
    op: str,
    num_groups: Any = None,
    **keywords: Any,
) -> Any:
    name, axes = "group_reduce", tuple(sorted(listed))
    labels = operands.read_labels(labels, a, listed)

    def try_on(some_labels: Any, count: Any) -> Any:
        extents = dict(zip(axes, some_labels.shape, strict=True))
        samples: dict[str, Any] = {key: operands.sample_of(x, extents) for key, x in extras.items()}
        sample = as_argument(kind.but(values=operands.sample_of(a, extents)))
        return group_reduce(sample, some_labels, op, count, axes, **keywords, **samples)

    if is_dask_array(labels):
        count = _declared_count(num_groups)
        sampled = try_on(np.empty((0,) * labels.ndim, labels.dtype), min(count, 0))
    else:  # so bad labels and empty groups are found now
        try:
            sampled = try_on(labels.max(keepdims=True), num_groups)
        except (ValueError, IndexError):  # which all the labels will clear up, or put exactly
            sampled = None
        if sampled is None:
            sampled = try_on(labels, num_groups)
        count = sampled.shape[axes[0]]

    chunks = [a.chunks[axis] for axis in axes]
    sizes = Sizes(chunks, count, kept_per_chunk(a, axes), operands.dtype_of(a).itemsize)
    # An error about a group of NaN could not give its number from within a range.
    may_fail = op in ARG_FORMS & SKIP_NAN and "fill_value" not in keywords
    if is_dask_array(labels) or may_fail or all(len(lengths) == 1 for lengths in chunks):
        cohorts = [all_groups(sizes)]
    else:
        cohorts = find_cohorts(labels, sizes)
    sources = [a, *(operands.cut_like(name, extra, a.chunks) for extra in extras.values())]
    joining = _joining(sources, axes, sizes)
    sources.append(operands.cut_like(name, labels, chunks))
    job = Job(name, (op,), axes, keywords, (*extras, "labels"), kind.masks, joining=joining)
    return picked(name, reduce_in_trees(job, sources, cohorts), op, sampled)


def _joining(sources: list[Any], axes: tuple[int, ...], sizes: Sizes) -> Joining | None:
    """For chunks of unknown size that lie in a row along one of the grouped axes."""
    a = sources[0]
    cut = [axis for axis in axes if a.numblocks[axis] > 1]
    if len(cut) != 1 or not any(math.isnan(a.shape[axis]) for axis in axes):
        return None
    (axis,) = cut
    own = (axis if source.numblocks[axis] > 1 else None for source in sources)
    return Joining(sizes.labels_per_box, (*own, axes.index(axis)))


def _declared_count(num_groups: Any) -> int:
    if num_groups is None:
        raise ValueError("group_reduce: Dask labels need num_groups")
    if isinstance(num_groups, bool) or not isinstance(num_groups, (int, np.integer)):
        raise TypeError(f"group_reduce: num_groups must be an integer, not {num_groups!r}")
    return int(num_groups)


def _given(function: Function, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that differ from their defaults. `axis` always counts, even if it is None."""
    signature = inspect.signature(function)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise TypeError(f"{function.__name__}: {error}") from None

    def is_absent(key: str, value: object) -> bool:
        default = signature.parameters[key].default
        if key == "axis" or default is inspect.Parameter.empty:
            return False
        return value is default or not is_given(value)

    return {key: value for key, value in arguments.items() if not is_absent(key, value)}
