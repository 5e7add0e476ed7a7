"""Pair statistics. A pair is left out if either of its elements is missing."""

from typing import Any

from tenfold import _core
from tenfold._integrations.containers.arithmetic import paired_operands
from tenfold._integrations.containers.lines.gaps import masked_where_nan, refuse_dates, unless
from tenfold._integrations.containers.operands import refuse_rounded
from tenfold._integrations.containers.pieces import listed_axes
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, either


def operands_of(call: Call) -> tuple[Held, Held]:
    """They broadcast together. A column lies along the axis of a frame that is reduced."""
    x, y = call.read("x"), call.read("y")
    refuse_dates(call.name, x, y)
    refuse_rounded(call.name, x)
    refuse_rounded(call.name, y)
    axes = listed_axes(call["axis"], 2)
    along = axes[0] if len(axes) == 1 else None
    y = pairing.beside_frame(call.name, "y", y, x, along)
    x = pairing.beside_frame(call.name, "x", x, y, along)
    return paired_operands(call.but(x=x, y=y), "x", "y")


def of_pairs(call: Call) -> Any:
    x, y = operands_of(call)
    options = [call[key] for key in ("axis", "ddof", "keepdims")]

    def compute(out: Any) -> Any:
        where = unless(either(x.missing, y.missing))
        return _core.pair(
            call.name, x.values, y.values, *options, out, call["threads"], where, None, None
        )

    if call.name != "linear_fit":
        return masked_where_nan(call, x.masks or y.masks, compute)
    return tuple(
        masked_where_nan(call, x.masks or y.masks, lambda _, own=own: own) for own in compute(None)
    )
