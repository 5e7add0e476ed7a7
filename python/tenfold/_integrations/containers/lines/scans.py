"""Scans, which pass over a gap. The result has a gap there too, unless the input is xarray's."""

from typing import Any, NamedTuple

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import operands, results
from tenfold._integrations.containers.lines.gaps import unless
from tenfold._integrations.errors import beyond_unit
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import NAT, Held, as_numbers, can_be_nan, either, find_nan
from tenfold._lines.request import SCANS
from tenfold._typing import Array

# Durations take three scans: of the ticks, of their size, and of whether they have ended in NaT.
STATES_FOR_DATES = 3


class Carry(NamedTuple):
    """For one chunk of a longer line: a set of the extension's states for each scan."""

    earlier: Array | None = None
    later: Array | None = None

    def of(self, scan: int) -> list[Array | None]:
        return [None if states is None else states[scan] for states in self]


def scanned(call: Call, carry: Carry | None = None) -> Any:
    name, data, carry = call.name, call.read("a"), carry or Carry()
    op, skips_nan = SCANS[name]
    if data.integers and name not in ("cumprod", "nancumprod"):
        _refuse_rounded(call, data)
    fills_gaps = data.labels is not None and data.labels.is_named
    shown = data.missing if skips_nan else data.gaps()
    if (fills_gaps or skips_nan) and not data.masks:
        shown = None
    if shown is not None and (call["axis"] is None or shown.ndim == 0):
        shown = shown.ravel()

    if data.has_dates:
        dates = _of_dates(call, data, carry)
        result = results.delivered(
            call, shown, data.masks, lambda out: results.store(call, dates, out)
        )
    else:
        # A gap in floats may then become an integer, which NaN would not.
        truncates = call["dtype"] is not None and not can_be_nan(np.dtype(call["dtype"]))
        where = unless(data.gaps() if truncates else data.missing)
        skips_nan = skips_nan or (data.skips_nan and not truncates)

        def compute(out: Any) -> Any:
            arguments = (call["axis"], call["dtype"], out, call["threads"], where, *carry.of(0))
            return _named(name, op, skips_nan, data.values, *arguments)

        result = results.delivered(call, shown, data.masks, compute)
    is_new = call["out"] is None and is_masked_array(result)
    return results.like(result, data) if is_new else result


def _named(name: str, *arguments: Any) -> Any:
    """A scan whose errors name the function that the user called."""
    try:
        return _core.scan(*arguments)
    except (TypeError, ValueError) as error:
        source, _, text = str(error).partition(": ")
        if source == name or source not in SCANS:
            raise
        raise type(error)(f"{name}: {text}") from None


def _refuse_rounded(call: Call, data: Held) -> None:
    """A frame's integers count as its common type, which must hold their running sums too."""
    operands.refuse_rounded(call.name, data)
    if data.integers is None or "sum" not in call.name or call["axis"] not in (0, -2):
        return
    for _, block in data.integers.blocks:
        arguments = (0, None, None, call["threads"], unless(block.missing), None, None)
        sums = _core.scan("cumsum", False, block.values, *arguments)
        with np.errstate(all="ignore"):
            if not np.array_equal(sums.astype(data.values.dtype).astype(sums.dtype), sums):
                raise operands.would_round(call.name, data.values.dtype)


def _of_dates(call: Call, data: Held, carry: Carry) -> Array:
    name, dtype = call.name, data.values.dtype.newbyteorder("=")
    op, skips_nat = SCANS[name]
    if op == "cumprod" or (op == "cumsum" and dtype.kind == "M"):
        raise TypeError(f"{name}: the type {dtype} is not supported; view it as int64")
    if call["dtype"] is not None:
        raise TypeError(f"{name}: dtype does not apply to {dtype}")
    ticks, nat = as_numbers(data.values), find_nan(data.values)
    left_out = either(data.missing, nat)

    def scan(number: int, own: str, values: Array, into: Any, gaps: Array | None) -> Array:
        arguments = (call["axis"], into, None, call["threads"], unless(gaps), *carry.of(number))
        result: Array = _named(name, own, False, values, *arguments)
        return result

    result = scan(0, op, ticks, None, left_out)
    if op == "cumsum":
        # One that has wrapped is far from its estimate.
        is_wrong = (abs(scan(1, op, ticks, np.float64, left_out) - result) > 2.0**62) | (
            result == NAT
        )
    else:  # whether no element has come yet
        is_wrong = ~scan(1, "cummax", np.broadcast_to(True, ticks.shape), None, left_out)
    if not (skips_nat or data.skips_nan):
        spoilt = np.broadcast_to(False, ticks.shape) if nat is None else nat
        has_ended = scan(2, "cummax", spoilt, None, data.missing)
        result[has_ended], is_wrong[has_ended] = NAT, False
    if op == "cumsum" and is_wrong.any():
        raise beyond_unit(name, "sum", dtype)
    result[is_wrong] = NAT
    return result.view(dtype)
