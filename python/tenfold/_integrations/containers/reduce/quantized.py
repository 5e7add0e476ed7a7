"""quantized.reduce of codes with gaps.

No code could stand in for a gap without changing a mean or a product, so the gaps are cut out.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.containers.pieces import listed_axes
from tenfold._integrations.unpacking import reading
from tenfold._reduce.operations import (
    REDUCE,
)
from tenfold._typing import Array, Function

_NAME = "quantized.reduce"


def reduce(function: Function, arguments: dict[str, Any]) -> Any:
    codes = reading.read(_NAME, arguments["codes"])
    plain = arguments | {"codes": codes.values}
    op, axis, keepdims, threads = map(arguments.get, ("op", "axis", "keepdims", "threads"))
    gaps, missing, compute = codes.gaps(), None, partial(function, **plain)
    if gaps is None:
        return results.delivered(_NAME, compute, None, codes.masks, plain.get("out"))

    out = results.data_of(plain.get("out"))
    blank = np.empty_like(out) if isinstance(out, np.ndarray) else out
    result = np.asarray(compute(out=blank))  # which checks every argument, and gives the type
    if codes.masks or op not in ("sum", "prod", "sum_squares"):
        missing = results.empty_slices(gaps, arguments)
    if op in ("argmin", "argmax"):  # the order of codes is that of their values
        chosen = codes.values, axis, None, result, keepdims, _core.Unless(gaps), False, threads
        REDUCE[op](*chosen, last=plain.get("last"), fill_value=-1)
    else:
        found = _by_length(function, plain, gaps, result.dtype, missing is None)
        result[...] = found.reshape(result.shape)
    store = partial(results.store, _NAME, result)
    return results.delivered(_NAME, store, missing, codes.masks, plain.get("out"))


def _by_length(
    function: Function,
    plain: dict[str, Any],
    gaps: Array,
    dtype: np.dtype[Any],
    reduces_nothing: bool,
) -> Array:
    """Slices with as many codes left are packed into one array, and reduced together."""
    axes = sorted(listed_axes(plain.get("axis"), gaps.ndim))
    order = [i for i in range(gaps.ndim) if i not in axes] + axes
    length = math.prod(gaps.shape[i] for i in axes)
    rows = plain["codes"].transpose(order).reshape(-1, length)
    kept = ~gaps.transpose(order).reshape(-1, length)
    counts = np.count_nonzero(kept, axis=1)
    ranked = np.argsort(counts, kind="stable")
    found = np.zeros(len(rows), dtype)
    for alike in np.split(ranked, np.flatnonzero(np.diff(counts[ranked])) + 1):
        if counts[alike[0]] > 0 or reduces_nothing:
            packed = rows[alike][kept[alike]].reshape(len(alike), counts[alike[0]])
            own = {"codes": packed, "axis": 1, "keepdims": False, "out": found[alike]}
            found[alike] = function(**plain | own)
    return found
