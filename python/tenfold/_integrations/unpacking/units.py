"""Keeps apart values that count from different origins, or in different units.

tenfold converts no unit. It only compares the ones that containers state.
"""

from collections.abc import Iterable

import numpy as np

from tenfold._integrations.unpacking.held import ZONED, Held

_NAIVE = "dates with no time zone"


def unit_of(held: Held) -> str | None:
    """None goes with any unit. Dates always have one, except for a lone NaT."""
    if held.values.dtype.kind != "M":
        return None if held.has_dates else held.unit
    if held.values.ndim == 0 and (np.isnat(held.values) or held.missing):
        return None
    return ZONED if held.unit == ZONED else _NAIVE


def common_unit(operation: str, items: Iterable[Held]) -> str | None:
    return agreed_unit(operation, map(unit_of, items))


def agreed_unit(operation: str, units: Iterable[str | None]) -> str | None:
    stated = [unit for unit in dict.fromkeys(units) if unit is not None]
    if ZONED in stated and _NAIVE in stated:
        raise TypeError(
            f"{operation}: {ZONED} cannot be compared with {_NAIVE}; give a zone to all, as with "
            "tz_localize, or to none"
        )
    if len(stated) > 1:
        raise ValueError(
            f"{operation}: the units {stated[0]!r} and {stated[1]!r} differ; convert the values to "
            "one unit and set the `units` attribute to it, or pass plain arrays"
        )
    return stated[0] if stated else None
