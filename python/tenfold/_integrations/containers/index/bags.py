"""embedding_bag, which leaves out a table's missing elements, and rows of missing weight."""

import operator
from functools import partial
from typing import Any

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.containers import operands, results
from tenfold._integrations.errors import errors_from
from tenfold._integrations.unpacking import pairing, reading
from tenfold._integrations.unpacking.held import Held, can_be_nan, filled
from tenfold._reduce.operations import (
    options_from,
)
from tenfold._typing import Array, Function


def embedding_bag(function: Function, arguments: dict[str, Any]) -> Any:
    name, plain = function.__name__, dict(arguments)
    table = reading.read(name, arguments["table"])
    operands.refuse_rounded(name, table)
    plain["table"], out = table.values, plain.pop("out", None)
    found = {key: reading.unpack(name, plain.get(key)) for key in ("indices", "offsets", "weights")}
    for key in ("indices", "offsets"):
        if (held := found[key]) is not None:
            plain[key] = operands.as_indices(name, key, held)
    dropped = None
    if (weights := found["weights"]) is not None:
        if found["indices"] is not None:
            weights = pairing.arranged(name, "weights", weights, found["indices"])
        plain["weights"], dropped = weights.values, weights.gaps()

    # Of a large table, only the rows that are used are searched for gaps.
    is_searched = np.shape(table.values)[:1] <= (_inputs.as_indices(name, plain["indices"]).size,)
    has_gaps = table.gaps() is not None if is_searched else table.may_have_gaps
    missing = None
    if dropped is not None or has_gaps:
        # One column is enough for the extension to check everything else.
        column = table.values[tuple(slice(1 if i else None) for i in range(table.values.ndim))]
        function(**plain | {"table": column})
        plain |= _without_dropped(name, plain, len(table.values), dropped)
    if has_gaps:
        with errors_from(name):
            function, plain, missing = _over_used_rows(function, plain, table)
    return results.delivered(name, partial(function, **plain), missing, table.masks, out)


def _without_dropped(
    name: str, plain: dict[str, Any], rows: int, dropped: Array | None
) -> dict[str, Any]:
    """The same bags as flat indices and offsets, with neither padding nor what is dropped."""
    indices = _inputs.as_indices(name, plain["indices"]).astype(np.int64)
    if operands.is_given(plain.get("offsets")):
        offsets = _inputs.as_indices(name, plain["offsets"]).astype(np.int64)
    else:
        offsets = np.arange(len(indices)) * indices.shape[1]
    kept = np.full(indices.shape, len(offsets) > 0) if dropped is None else ~dropped
    if operands.is_given(plain.get("padding_index")):
        kept = kept & (indices % rows != operator.index(plain["padding_index"]) % rows)
    weights = plain.get("weights")
    return {
        "indices": indices[kept],
        "offsets": np.searchsorted(np.flatnonzero(kept), offsets),
        "weights": _inputs.as_array(name, weights)[kept] if operands.is_given(weights) else None,
        "padding_index": None,
    }


def _over_used_rows(
    function: Function, plain: dict[str, Any], table: Held
) -> tuple[Function, dict[str, Any], Array | None]:
    """A call that gives the bags, its arguments, and which of its result is missing."""
    indices, offsets, weights = plain["indices"], plain["offsets"], plain["weights"]
    op, threads = plain.get("op", "sum"), plain.get("threads")
    used = table.viewed(lambda array: _core.take(array, indices, 0, None, None, None, threads))
    gaps = used.gaps()
    if gaps is None or len(offsets) == 0:
        return function, plain, None
    plain = plain | {"indices": np.arange(len(indices))}
    sizes = np.diff(offsets, append=len(indices))
    is_empty = (sizes == 0).reshape(-1, *[1] * (gaps.ndim - 1))
    missing = ~function(~gaps, plain["indices"], offsets, "max", threads=threads) & ~is_empty
    if op == "sum":
        plain["table"] = filled(used.values, gaps, 0)
        return function, plain, missing if table.masks else None
    if op == "max":
        lowest = -np.inf if can_be_nan(used.values.dtype) else used.values.min()
        return function, plain | {"table": filled(used.values, gaps, lowest)}, missing

    def means(out: Any) -> Any:
        labels = np.repeat(np.arange(len(offsets)), sizes)
        groups, options = (labels, "mean", len(offsets), 0), options_from({"fill_value": 0})
        return _core.group_reduce(
            used.values, *groups, out, _core.Unless(gaps), weights, threads, options
        )

    return means, {}, missing
