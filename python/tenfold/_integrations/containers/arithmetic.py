"""Arithmetic, which carries gaps, and the sums over a broadcast, which leave them out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers import results
from tenfold._integrations.containers.pieces import ALL_LEFT_OUT, listed_axes, piece_of
from tenfold._integrations.containers.reduce import frames
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, either
from tenfold._integrations.unpacking.units import common_unit


def pointwise(call: Call) -> Any:
    a, b = paired_operands(call)
    if call.name in ("add", "subtract"):
        common_unit(call.name, [a, b])
    masks = a.masks or b.masks
    # In a plain result, NaN carries itself.
    shows_masks = masks or is_masked_array(call["out"])
    missing = either(*(each.gaps() if shows_masks else each.missing for each in (a, b)))
    if call.name != "divide" and (a.integers or b.integers):
        _check_integers(call, a, b, call.function(a.values, b.values), True)
    result = results.delivered(call.but(a=a.values, b=b.values), missing, masks)
    return result if call["out"] is not None else results.like(result, a, b)


def sum_product(call: Call) -> Any:
    a, b = paired_operands(call)
    shape = np.broadcast_shapes(a.values.shape, b.values.shape)
    gaps = either(a.gaps(), b.gaps())
    both = Held(
        np.broadcast_to(False, shape), None if gaps is None else np.broadcast_to(gaps, shape)
    )
    # The product has the labels of the factor that has most, and the lengths of the broadcast.
    if labels := max((a, b), key=lambda each: (each.labels is not None, each.values.ndim)).labels:
        pairs = zip(labels.padded(len(shape)).axes, shape, strict=True)
        both.labels = labels._replace(axes=tuple(axis._replace(length=n) for axis, n in pairs))
    piece = piece_of(call.name, both, call["axis"], call)
    # A mask may have brought new dimensions, which follow the others.
    whole = piece.data.values.shape
    new_axes = (..., *[None] * (len(whole) - len(shape)))
    first = a.values[new_axes] if whole == shape else np.broadcast_to(a.values[new_axes], whole)
    plain = call.but(a=first, b=b.values[new_axes], where=piece.kept())
    if a.integers or b.integers:
        is_kept = len(whole) - 1 not in listed_axes(call["axis"], len(whole))
        _check_integers(call, a, b, plain(out=None, accumulate=False), is_kept)
    return _summed(plain, a.masks or b.masks, lambda: Reader(call, piece).ask(ALL_LEFT_OUT))


def sum_to_shape(call: Call) -> Any:
    piece = piece_of(call.name, call.read("a"), None, call)
    data, shape, where = piece.data, call["shape"], piece.kept()
    if data.integers:
        totals = call.function(data.values, shape, where=where)
        is_kept = np.shape(totals)[-1:] == data.values.shape[-1:]
        frames.check_result(call.name, data.integers, "total", totals, is_kept)

    def none_left() -> Any:
        ones = np.broadcast_to(np.float32(1), data.values.shape)
        return np.asarray(call.function(ones, shape, where=where, threads=call["threads"]) == 0)

    return _summed(call.but(a=data.values, where=where), data.masks, none_left)


def _summed(plain: Call, masks: bool, none_left: Callable[[], Any]) -> Any:
    if plain["out"] is not None or not masks:
        return results.delivered(plain, none_left() if masks else None, masks)
    result = plain()
    return results.shown(plain.name, result, None if result.all() else none_left(), masks)


def _check_integers(call: Call, a: Held, b: Held, result: Any, keeps_columns: bool) -> None:
    """Beside floats, the integer columns of a frame give no integer result."""
    for frame, other, given in (a, b, call["b"]), (b, a, call["a"]):
        # A Python integer counts as one, though it has taken its partner's type.
        is_whole = other.integers or other.values.dtype.kind in "biu" or isinstance(given, int)
        if frame.integers and is_whole:
            is_kept = keeps_columns and np.shape(result)[-1:] == frame.values.shape[-1:]
            frames.check_result(call.name, frame.integers, "total", result, is_kept)


def paired_operands(call: Call, one: str = "a", other: str = "b") -> tuple[Held, Held]:
    """Two operands that broadcast together. A Python number takes its partner's type."""
    name, first, second = call.name, call.container(one), call.container(other)
    for held in first, second:
        if held and held.has_dates:
            raise TypeError(
                f"{name}: the type {held.values.dtype} is not supported; use NumPy's operators, "
                "as in (dates - start) / np.timedelta64(1, 's'), which gives numbers"
            )
    plain = first.values if first else call[one], second.values if second else call[other]
    arrays = _inputs.as_operands(name, *plain)
    a, b = first or Held(arrays[0]), second or Held(arrays[1])
    # Polars lays a column along the rows of a frame, and NumPy would lay it along the columns.
    if second and b.labels is None and pairing.is_unindexed_frame(a):
        b = pairing.beside_frame(name, other, b, a, None)
    elif first and a.labels is None and pairing.is_unindexed_frame(b):
        a = pairing.beside_frame(name, one, a, b, None)
    a, b = pairing.paired(name, other, a, b)
    try:
        np.broadcast_shapes(a.values.shape, b.values.shape)
    except ValueError:
        raise ValueError(
            f"{name}: the shapes {a.values.shape} and {b.values.shape} do not broadcast together"
        ) from None
    return a, b
