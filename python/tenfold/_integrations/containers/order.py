"""Quantiles and top-k of a piece that has gaps or dates."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import operands, results
from tenfold._integrations.containers.pieces import piece_of
from tenfold._integrations.containers.reduce.dates import ticks_of
from tenfold._integrations.containers.reduce.emptiness import Reduction
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.errors import errors_from
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import NAT, Held, as_numbers, can_be_nan
from tenfold._order.request import Quantiles
from tenfold._reduce.operations import OPERATIONS
from tenfold._typing import Array

NOTHING_LEFT = "a slice has no element left, so pass floats or a np.ma array"


def quantiles(call: Call) -> Any:
    name, wanted = call.name, Quantiles.asked_by(call.name, call)
    if type(call["axis"]) is list:
        call["axis"] = tuple(call["axis"])
    piece = piece_of(name, call.read("a"), call["axis"], call)
    data, fill_value = piece.data, call["fill_value"]
    operands.refuse_rounded(name, data)
    operands.check_stand_ins(name, data, call)
    if data.has_dates and piece.weights is not None:
        raise TypeError(f"{name}: weights do not apply to {data.values.dtype}; view it as int64")
    dtype = data.values.dtype.newbyteorder("=")
    if data.has_dates and fill_value is not None:
        fill_value = ticks_of(name, "fill_value", fill_value, dtype)

    # The extension leaves NaN out by itself, with no mask.
    wanted = wanted._replace(skips_nan=wanted.skips_nan or data.skips_nan)
    where = replace(piece, data=data.but(skips_nan=False)).kept()
    stand_in = NAT if data.has_dates else 0
    result = np.asarray(
        wanted.of(
            as_numbers(data.values),
            call["axis"],
            keepdims=call["keepdims"],
            where=where,
            weights=piece.weights,
            threads=call["threads"],
            dates=data.has_dates,
            fill_value=stand_in if fill_value is None else fill_value,
            **({"labels": piece.labels, "num_groups": call["num_groups"]} if "op" in call else {}),
        )
    )
    missing = None
    if fill_value is not None:
        may_be_missing = data.masks or can_be_nan(result.dtype) or data.has_dates
    else:  # A group that has members gives NaN, and not the stand-in.
        may_be_missing = (result == stand_in).any() or ("op" in call and (result != result).any())
    if may_be_missing:
        # Its slices are empty where those of a mean are.
        mean = OPERATIONS["nanmean" if wanted.skips_nan and can_be_nan(dtype) else "mean"]
        options = {} if fill_value is None else {"fill_value": fill_value}
        like = Reduction(mean, options, piece.labels is not None, piece.weights is not None)
        with errors_from(name):
            missing = like.none_left(Reader(call, piece).ask)
    result = result.view(dtype) if data.has_dates else result
    compute = partial(results.store, call, result)
    with errors_from(name):
        return results.delivered(call, missing, data.masks, compute, NOTHING_LEFT)


def top_k(call: Call) -> tuple[Any, Any]:
    data = call.read("a")
    operands.refuse_rounded("top_k", data)
    best, indices = best_of(
        data, call["k"], call["axis"], call["mode"], call["sorted"], call["threads"]
    )
    values, places = shown_best(best, indices)
    return results.like(values, data), places


def best_of(
    data: Held, k: Any, axis: Any, mode: Any, sorted: Any, threads: Any
) -> tuple[Held, Array]:
    """The best elements, with their gaps, and their indices."""
    where = True if data.missing is None else _core.Unless(data.missing)
    values, indices = _core.top_k(
        as_numbers(data.values), k, axis, mode, sorted, threads, where, data.has_dates
    )
    if data.has_dates:
        values = values.view(data.values.dtype.newbyteorder("="))
    missing = None
    if data.missing is not None and axis is None:
        missing = data.missing.flat[indices]
    elif data.missing is not None:
        missing = np.take_along_axis(data.missing, indices, axis)
    return Held(values, missing, data.skips_nan, data.masks), indices


def shown_best(best: Held, indices: Array) -> tuple[Any, Any]:
    remedy = "a slice has fewer than k elements left, so pass floats or a np.ma array"
    values = results.shown("top_k", best.values, best.missing, best.masks, remedy)
    return values, results.shown("top_k", indices, best.missing, True) if best.masks else indices
