"""Arithmetic, which carries gaps, and the sums over a broadcast, which leave them out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers import results
from tenfold._integrations.containers.pieces import Read, listed_axes, piece_of
from tenfold._integrations.containers.reduce import frames
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking import pairing, reading
from tenfold._integrations.unpacking.held import Held, either
from tenfold._integrations.unpacking.units import common_unit
from tenfold._typing import Function


def pointwise(function: Function, arguments: dict[str, Any]) -> Any:
    name = function.__name__
    a, b = _pair(name, arguments)
    if name in ("add", "subtract"):
        common_unit(name, [a, b])
    out = arguments.get("out")
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    masks = a.masks or b.masks
    # In a plain result, NaN carries itself.
    shows_masks = masks or is_masked_array(out)
    missing = either(*(each.gaps() if shows_masks else each.missing for each in (a, b)))
    if name != "divide" and (a.integers or b.integers):
        frames.check_pair(name, *_as_given(a, b, arguments), function(a.values, b.values), True)
    compute = partial(function, **arguments | {"a": a.values, "b": b.values})
    result = results.delivered(name, compute, missing, masks, out)
    return result if out is not None else results.like(result, a, b)


def sum_product(function: Function, arguments: dict[str, Any]) -> Any:
    name = function.__name__
    a, b = _pair(name, arguments)
    shape = np.broadcast_shapes(a.values.shape, b.values.shape)
    gaps = either(a.gaps(), b.gaps())
    both = Held(
        np.broadcast_to(False, shape),
        None if gaps is None else np.broadcast_to(gaps, shape),
        masks=a.masks or b.masks,
        labels=max((a, b), key=lambda each: (each.labels is not None, each.values.ndim)).labels,
    )
    if both.labels is not None and len(both.labels.axes) < len(shape):
        both = both.but(labels=pairing.padded(both.labels, len(shape)))
    piece = piece_of(name, both, arguments.get("axis"), {"where": arguments.get("where")})
    where = piece.operands_of(Read("sum"))["where"]
    # A mask may have brought new dimensions, which follow the others.
    whole = piece.data.values.shape
    new_axes = (..., *[None] * (len(whole) - len(shape)))
    first = a.values[new_axes] if whole == shape else np.broadcast_to(a.values[new_axes], whole)
    plain = arguments | {"a": first, "b": b.values[new_axes], "where": where}
    if a.integers or b.integers:
        totals = function(**plain | {"out": None, "accumulate": False})
        is_kept = len(whole) - 1 not in listed_axes(arguments.get("axis"), len(whole))
        frames.check_pair(name, *_as_given(a, b, arguments), totals, is_kept)

    def none_left() -> Any:
        left_out = piece.operands_of(Read("all", "left out"))["a"]
        return results.empty_slices(left_out, arguments)

    return _summed(function, plain, both.masks, none_left)


def sum_to_shape(function: Function, arguments: dict[str, Any]) -> Any:
    name = function.__name__
    data = reading.read(name, arguments["a"])
    piece = piece_of(name, data, None, {"where": arguments.get("where")})
    data, where = piece.data, piece.operands_of(Read("sum"))["where"]
    plain = arguments | {"a": data.values, "where": where}
    if data.integers is not None:
        totals = function(data.values, arguments["shape"], where=where)
        is_kept = np.shape(totals)[-1:] == data.values.shape[-1:]
        frames.check_result(name, data, "sum", totals, is_kept)

    def none_left() -> Any:
        ones = np.broadcast_to(np.float32(1), data.values.shape)
        counts = function(ones, arguments["shape"], where=where, threads=arguments.get("threads"))
        return counts == 0

    return _summed(function, plain, data.masks, none_left)


def _summed(
    function: Function, plain: dict[str, Any], masks: bool, none_left: Callable[[], Any]
) -> Any:
    name, out, accumulate = function.__name__, plain.get("out"), bool(plain.get("accumulate"))
    if out is None:
        result = function(**plain)
        may_have_empty = masks and not result.all()
        return results.shown(name, result, none_left() if may_have_empty else None, masks)
    missing = np.asarray(none_left()) if masks else None
    return results.delivered(name, partial(function, **plain), missing, masks, out, accumulate)


def _as_given(a: Held, b: Held, arguments: dict[str, Any]) -> tuple[Held, Held]:
    """A Python integer is one again, though it has taken its partner's type."""
    whole = Held(np.zeros((), np.int64))
    return (
        whole if isinstance(arguments["a"], int) else a,
        whole if isinstance(arguments["b"], int) else b,
    )


def _pair(name: str, arguments: dict[str, Any]) -> tuple[Held, Held]:
    """Two operands that broadcast together. A Python number takes its partner's type."""
    given = arguments["a"], arguments["b"]
    found = [reading.unpack(name, value) for value in given]
    for held in found:
        if held is not None and held.has_dates:
            raise TypeError(
                f"{name}: the type {held.values.dtype} is not supported; use NumPy's operators, "
                "as in (dates - start) / np.timedelta64(1, 's'), which gives numbers"
            )
    plain = (
        value if held is None else held.values for value, held in zip(given, found, strict=True)
    )
    arrays = _inputs.as_operands(name, *plain)
    a, b = (
        Held(array) if held is None else held for array, held in zip(arrays, found, strict=True)
    )
    # Polars lays a column along the rows of a frame, and NumPy would lay it along the columns.
    if found[1] is not None and b.labels is None and pairing.is_unindexed_frame(a):
        b = pairing.beside_frame(name, "b", b, a, None)
    elif found[0] is not None and a.labels is None and pairing.is_unindexed_frame(b):
        a = pairing.beside_frame(name, "a", a, b, None)
    a, b = pairing.paired(name, "b", a, b)
    try:
        np.broadcast_shapes(a.values.shape, b.values.shape)
    except ValueError:
        raise ValueError(
            f"{name}: the shapes {a.values.shape} and {b.values.shape} do not broadcast together"
        ) from None
    return a, b
