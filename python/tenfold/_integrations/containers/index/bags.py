"""embedding_bag, which leaves out a table's missing elements, and rows of missing weight."""

import operator
from typing import Any

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.containers import operands, results
from tenfold._integrations.errors import errors_from
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, can_be_nan, filled
from tenfold._reduce.operations import options_from
from tenfold._typing import Array


def embedding_bag(call: Call) -> Any:
    name, table, dropped = call.name, call.read("table"), None
    operands.refuse_rounded(name, table)
    plain, indices = call.but(table=table.values), call.container("indices")
    for key in ("indices", "offsets"):
        if held := call.container(key):
            plain[key] = operands.as_indices(name, key, held)
    if weights := call.container("weights"):
        weights = pairing.arranged(name, "weights", weights, indices.labels if indices else None)
        plain["weights"], dropped = weights.values, weights.gaps()

    # Of a large table, only the rows that are used are searched for gaps.
    is_searched = np.shape(table.values)[:1] <= (_inputs.as_indices(name, plain["indices"]).size,)
    has_gaps = table.gaps() is not None if is_searched else table.may_have_gaps
    if dropped is not None or has_gaps:
        # One column is enough for the extension to check everything else.
        column = table.values[tuple(slice(1 if i else None) for i in range(table.values.ndim))]
        plain(table=column, out=None)
        plain = _without_dropped(plain, len(table.values), dropped)
    if not has_gaps:
        return results.delivered(plain, None, table.masks)
    with errors_from(name):
        return _over_used_rows(plain, table)


def _without_dropped(plain: Call, rows: int, dropped: Array | None) -> Call:
    """The same bags as flat indices and offsets, with neither padding nor what is dropped."""
    indices = _inputs.as_indices(plain.name, plain["indices"]).astype(np.int64)
    if operands.is_given(plain["offsets"]):
        offsets = _inputs.as_indices(plain.name, plain["offsets"]).astype(np.int64)
    else:
        offsets = np.arange(len(indices)) * indices.shape[1]
    kept = np.full(indices.shape, len(offsets) > 0) if dropped is None else ~dropped
    if operands.is_given(plain["padding_index"]):
        kept = kept & (indices % rows != operator.index(plain["padding_index"]) % rows)
    weights = plain["weights"]
    weights = _inputs.as_array(plain.name, weights)[kept] if operands.is_given(weights) else None
    offsets = np.searchsorted(np.flatnonzero(kept), offsets)
    return plain.but(indices=indices[kept], offsets=offsets, weights=weights, padding_index=None)


def _over_used_rows(plain: Call, table: Held) -> Any:
    indices, offsets, threads = plain["indices"], plain["offsets"], plain["threads"]
    used = table.viewed(lambda array: _core.take(array, indices, 0, None, None, None, threads))
    gaps = used.gaps()
    if gaps is None or len(offsets) == 0:
        return results.delivered(plain, None, table.masks)
    in_order, sizes = np.arange(len(indices)), np.diff(offsets, append=len(indices))
    is_empty = (sizes == 0).reshape(-1, *[1] * (gaps.ndim - 1))
    missing = ~plain.function(~gaps, in_order, offsets, "max", threads=threads) & ~is_empty
    if plain["op"] == "sum":
        plain = plain.but(table=filled(used.values, gaps, 0), indices=in_order)
        return results.delivered(plain, missing if table.masks else None, table.masks)
    if plain["op"] == "max":
        lowest = -np.inf if can_be_nan(used.values.dtype) else used.values.min()
        plain = plain.but(table=filled(used.values, gaps, lowest), indices=in_order)
        return results.delivered(plain, missing, table.masks)

    def means(out: Any) -> Any:
        labels = np.repeat(np.arange(len(offsets)), sizes)
        groups, options = (labels, "mean", len(offsets), 0), options_from({"fill_value": 0})
        return _core.group_reduce(
            used.values, *groups, out, _core.Unless(gaps), plain["weights"], threads, options
        )

    return results.delivered(plain, missing, table.masks, means)
