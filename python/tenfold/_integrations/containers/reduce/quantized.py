"""quantized.reduce of codes with gaps.

No code could stand in for a gap without changing a mean or a product, so the gaps are cut out.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from tenfold._integrations.containers import results
from tenfold._integrations.containers.pieces import ALL_LEFT_OUT, Piece, listed_axes
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.unpacking.call import Call
from tenfold._typing import Array


def reduce(call: Call) -> Any:
    codes, op = call.read("codes"), call["op"]
    plain, gaps = call.but(codes=codes.values), codes.gaps()
    if gaps is None:
        return results.delivered(plain, None, codes.masks)

    out = results.data_of(call["out"])
    blank = np.empty_like(out) if isinstance(out, np.ndarray) else out
    result = np.asarray(plain(out=blank))  # which checks every argument, and gives the type
    reader, missing = Reader(call, Piece(call.name, codes)), None
    if codes.masks or op not in ("sum", "prod", "sum_squares"):
        missing = reader.ask(ALL_LEFT_OUT)
    if op in ("argmin", "argmax"):  # the order of codes is that of their values
        options = {"last": call["last"], "fill_value": -1}
        reader.run(op, options, codes.values, reader.piece.kept(), None, result)
    else:
        result[...] = _by_length(plain, gaps, result.dtype, missing is None).reshape(result.shape)
    return results.delivered(call, missing, codes.masks, partial(results.store, call, result))


def _by_length(plain: Call, gaps: Array, dtype: np.dtype[Any], reduces_nothing: bool) -> Array:
    """Slices with as many codes left are packed into one array, and reduced together."""
    axes = sorted(listed_axes(plain["axis"], gaps.ndim))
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
            found[alike] = plain(codes=packed, axis=1, keepdims=False, out=found[alike])
    return found
