"""Compares the keys of two axes, or two coordinates, whichever libraries they come from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tenfold._typing import Array

_EPOCH = "microseconds since 1970-01-01"
# Libraries round a floating count of days differently as they decode it, by a microsecond or two.
_SLACK_IN_MICROSECONDS = 10
_DURATIONS = {
    "day": "D",
    "hour": "h",
    "minute": "m",
    "second": "s",
    "millisecond": "ms",
    "microsecond": "us",
    "nanosecond": "ns",
}


@dataclass(eq=False)
class StoredCoordinate:
    """A coordinate of a netCDF file, with times as counts. It is read only if it is needed."""

    dims: tuple[str, ...]
    units: str
    calendar: str
    load: Callable[[], Array]

    @cached_property
    def values(self) -> Array:
        return self.load()

    def __getstate__(self) -> dict[str, Any]:
        """A copy outlives the file."""
        return {**vars(self), "values": self.values, "load": None}

    def matches(self, other: Any) -> bool:
        """`other` is one of these, an xarray variable, a pandas index or a tuple of names."""
        theirs = np.asarray(other.values if isinstance(other, StoredCoordinate) else other)
        if len(self.dims) > 1:
            if set(self.dims) != set(other.dims):
                return False
            theirs = theirs.transpose([other.dims.index(name) for name in self.dims])
        if theirs.shape != self.values.shape or theirs.size == 0:
            return bool(theirs.shape == self.values.shape)
        try:
            if isinstance(other, StoredCoordinate) and self._counts_otherwise_than(other):
                return self._has_dates(other._decoded(theirs))
            if theirs.dtype.kind == "M" or hasattr(theirs.flat[0], "toordinal"):
                return self._has_dates(theirs)
            if theirs.dtype.kind == "m":
                unit: Any = _DURATIONS[self.units.removesuffix("s")]
                return bool(np.allclose(theirs / np.timedelta64(1, unit), self.values, 1e-12, 0))
        except (KeyError, ValueError, OverflowError):  # One has times, and the other has not.
            return False
        if {theirs.dtype.kind, self.values.dtype.kind} <= set("biuf"):
            return np.array_equal(self.values, theirs, equal_nan=True)
        return np.array_equal(self.values.astype(str), theirs.astype(str))

    def _counts_otherwise_than(self, other: StoredCoordinate) -> bool:
        are_dates = " since " in self.units and " since " in other.units
        return are_dates and (self.units, self.calendar) != (other.units, other.calendar)

    def _decoded(self, counts: Array) -> Array:
        import netCDF4

        return np.asarray(netCDF4.num2date(counts, self.units, self.calendar))

    def _has_dates(self, dates: Array) -> bool:
        apart = _microseconds(self._decoded(self.values)) - _microseconds(dates)
        return bool(np.all(abs(apart) <= _SLACK_IN_MICROSECONDS))


def same_keys(one: Any, other: Any) -> bool:
    """Of two axes, or of two coordinates. None agrees with any."""
    if one is None or other is None or one is other:
        return True
    if isinstance(one, StoredCoordinate):
        return one.matches(other)
    if isinstance(other, StoredCoordinate):
        return other.matches(one)
    if isinstance(one, tuple) or isinstance(other, tuple):
        return tuple(one) == tuple(other)
    # A variable of xarray may have its dimensions in another order, unlike an index of pandas.
    return bool(one.broadcast_equals(other) if hasattr(one, "dims") else one.equals(other))


def _microseconds(dates: Array) -> Array:
    if dates.dtype.kind == "M":
        return dates.astype("M8[us]").view(np.int64)
    import netCDF4

    return np.asarray(netCDF4.date2num(dates, _EPOCH))
