"""Turns a call into lazy arrays.

The call first runs on a sample of ones. That raises what it would in memory, and gives the types.
"""

import math
from typing import Any

import numpy as np

from tenfold._dispatch import route
from tenfold._integrations.containers.operands import is_given
from tenfold._integrations.dask.cohorts import Sizes, all_groups, find_cohorts
from tenfold._integrations.dask.graph import kept_per_chunk, picked, reduce_in_trees
from tenfold._integrations.dask.lines.counts import lazy_counts
from tenfold._integrations.dask.lines.normalizers import lazy_normalizer
from tenfold._integrations.dask.lines.pairs import lazy_pairs
from tenfold._integrations.dask.lines.scans import lazy_scan
from tenfold._integrations.dask.lines.windows import lazy_windows
from tenfold._integrations.dask.operands import Operands, cut_like, dtype_of
from tenfold._integrations.dask.order.quantiles import lazy_quantiles
from tenfold._integrations.dask.order.top_k import lazy_top_k
from tenfold._integrations.dask.tasks import Job, Joining
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.unpacking.call import Call
from tenfold._lines.request import COUNTS, NORMALIZERS, PAIRS, SCANS, WINDOWS
from tenfold._order.request import asks_for_quantiles
from tenfold._reduce.operations import OPERATIONS, OPTIONS

_ALONG_LINES = {
    **dict.fromkeys(WINDOWS, lazy_windows),
    **dict.fromkeys(SCANS, lazy_scan),
    **dict.fromkeys(PAIRS, lazy_pairs),
    **dict.fromkeys(COUNTS, lazy_counts),
    **dict.fromkeys(NORMALIZERS, lazy_normalizer),
}


def lazy_result(call: Call) -> Any:
    for key in ("out", "accumulate", "mean"):
        if is_given(value := call.pop(key, None)) and (key != "accumulate" or value):
            raise TypeError(f"{call.name}: {key} does not apply to Dask arrays")
    given = {k: v for k, v in call.items() if is_given(v) and v is not call.defaults[k]}
    call["threads"] = given.get("threads", 1)
    if call.name in _ALONG_LINES:
        return _ALONG_LINES[call.name](call)
    if call.name == "top_k":
        return lazy_top_k(call, Operands(call))
    if asks_for_quantiles(call.name, call["op"]):
        return _quantiles_lazily(call)
    # The tasks spell their keywords as an Accumulator does.
    keywords = {key: given[key] for key in (*OPTIONS, "keepdims") if key in given}
    if "correction" in keywords:
        keywords["ddof"] = keywords.pop("correction")
    make = _group_lazily if call.name == "group_reduce" else _reduce_lazily
    return make(call, Operands(call), keywords | {"threads": call["threads"]})


def _sampled(call: Call, operands: Operands) -> Any:
    # With one more kept axis the result is never np.ma.masked, which has no type of its own.
    added_axes = 1 if operands.kind.masks else 0
    return route(call.but(axis=operands.axes, **operands.samples({}, added_axes)))


def _sampled_groups(call: Call, operands: Operands) -> tuple[Any, int]:
    """Also gives the number of groups."""
    num_groups, axes, labels = call["num_groups"], operands.axes, operands.labels

    def try_on(some_labels: Any, count: Any) -> Any:
        samples = operands.samples(dict(zip(axes, some_labels.shape, strict=True)))
        return route(call.but(labels=some_labels, num_groups=count, axis=axes, **samples))

    if is_dask_array(labels):
        count = _declared_count(num_groups)
        return try_on(np.empty((0,) * labels.ndim, labels.dtype), min(count, 0)), count
    try:  # so bad labels and empty groups are found now
        sampled = try_on(labels.max(keepdims=True), num_groups)
    except (ValueError, IndexError):  # which all the labels will clear up, or put exactly
        sampled = None
    if sampled is None:
        sampled = try_on(labels, num_groups)
    return sampled, sampled.shape[np.ndim(call["q"]) + axes[0]]


def _quantiles_lazily(call: Call) -> Any:
    if type(call["axis"]) is list:
        call["axis"] = tuple(call["axis"])
    operands = Operands(call)
    if call.name == "group_reduce":
        return lazy_quantiles(call, operands, *_sampled_groups(call, operands))
    return lazy_quantiles(call, operands, _sampled(call, operands), None)


def _reduce_lazily(call: Call, operands: Operands, keywords: dict[str, Any]) -> Any:
    name, masks, sampled = call.name, operands.kind.masks, _sampled(call, operands)
    results = sampled if name == "stats" else {name: sampled}
    job = Job(name, tuple(results), operands.axes, keywords, tuple(operands.extras), masks)
    trees = reduce_in_trees(job, operands.sources(operands.a))
    lazy = {
        own: tuple(picked(name, trees, own, result[end], end) for end in (0, 1))
        if own == "minmax"
        else picked(name, trees, own, result)
        for own, result in results.items()
    }
    return lazy if name == "stats" else lazy[name]


def _group_lazily(call: Call, operands: Operands, keywords: dict[str, Any]) -> Any:
    name, op, a, axes, labels = call.name, call["op"], operands.a, operands.axes, operands.labels
    sampled, count = _sampled_groups(call, operands)
    chunks = [a.chunks[axis] for axis in axes]
    sizes = Sizes(chunks, count, kept_per_chunk(a, axes), dtype_of(a).itemsize)
    # An error about a group of NaN could not give its number from within a range.
    row = OPERATIONS[op]
    may_fail = row.gives == "index" and row.skips_nan and "fill_value" not in keywords
    if is_dask_array(labels) or may_fail or all(len(lengths) == 1 for lengths in chunks):
        cohorts = [all_groups(sizes)]
    else:
        cohorts = find_cohorts(labels, sizes)
    sources, keys = operands.sources(a), (*operands.extras, "labels")
    joining = _joining(sources, axes, sizes)
    job = Job(name, (op,), axes, keywords, keys, operands.kind.masks, joining=joining)
    trees = reduce_in_trees(job, [*sources, cut_like(name, labels, chunks)], cohorts)
    return picked(name, trees, op, sampled)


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
