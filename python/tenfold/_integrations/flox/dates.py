"""Dates through flox: cftime's as durations, and partial results in exact integers."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from tenfold._integrations.errors import beyond_unit
from tenfold._integrations.flox.partials import Partial, truncated_quotient, unwrapped
from tenfold._integrations.flox.records import Record
from tenfold._integrations.flox.reducers import Across, Groups
from tenfold._integrations.kinds import is_instance
from tenfold._integrations.unpacking.held import NAT
from tenfold._typing import Array


@dataclass(frozen=True)
class Calendar:
    """The way back from counts of a unit to what the caller gave."""

    dtype: np.dtype[Any]
    epoch: Any = None  # a date of cftime's, from which durations count

    def restored(self, dates: Array) -> Array:
        if self.epoch is None:
            return dates
        objects = np.full(dates.shape, np.timedelta64("NaT", "us"), object)
        present = ~np.isnat(dates)
        objects[present] = dates[present].astype(object) + self.epoch
        return objects


def read_dates(a: Array) -> tuple[Array, Calendar | None]:
    """The array as tenfold reduces it, and its calendar if it has dates or durations."""
    if a.dtype.kind in "mM":
        return a, Calendar(a.dtype.newbyteorder("="))
    if a.dtype != object:
        return a, None
    is_date = np.vectorize(lambda item: is_instance("cftime", "datetime", item), [bool])(a)
    if not is_date.any():
        return a, None
    epoch = a[is_date][0].replace(
        year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0
    )
    durations = np.full(a.shape, "NaT", "m8[us]")
    durations[is_date] = a[is_date] - epoch
    return durations, Calendar(durations.dtype, epoch)


class Dates(Partial):
    """`rest` says whether there is a NaT. `value` is an extreme, or else the sum.

    That sum, and the sum of squares in `variance`, are Python's integers.
    """

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        gaps = np.ma.getmaskarray(a)
        counts = np.ma.getdata(a).astype(a.dtype.newbyteorder("="), copy=False).view(np.int64)
        is_nat = (counts == NAT) & ~gaps
        has_nat = False if self.op.skips_nan else grouped("any", is_nat)
        if self.op.gives == "extreme":
            extreme = grouped(self.op.base, np.ma.array(counts, mask=gaps | is_nat))
            return Record(count, extreme, has_nat)
        if self.op.base not in ("sum", "mean", "std"):
            raise TypeError(f'flox_aggregation: {self.op.name} of dates needs method="blockwise"')
        counts = np.where(gaps | is_nat, 0, counts)
        squares: Any = False
        if self.op.base == "std":
            high, low = counts >> 32, counts & 0xFFFF_FFFF
            squares = (
                (_exact_sum(grouped, high * high) << 64)
                + (_exact_sum(grouped, high * low) << 33)
                + _exact_sum(grouped, low.astype(np.uint64) ** 2)
            )
        return Record(count, _exact_sum(grouped, counts), has_nat, squares)

    def merge(self, over: Across, parts: Record) -> Record:
        has_nat = over("any", parts.rest)
        if self.op.gives == "extreme":
            return super().merge(over, parts)._replace(rest=has_nat)
        total, squares = (x.sum(over.axis, keepdims=True) for x in (parts.value, parts.variance))
        return Record(
            value=total, rest=has_nat, variance=squares if self.op.base == "std" else False
        )

    def finish(self, total: Record) -> Any:
        calendar = next((each for each in total.calendar.flat if each), Calendar(self.final))
        counts = total.value.astype(object)
        if self.op.base == "mean":
            counts = truncated_quotient(counts, total.count)
        elif self.op.base == "std":
            counts = np.frompyfunc(self._deviation, 3, 1)(total.count, counts, total.variance)
        is_nat = total.rest | ((total.count == 0) & (self.op.base != "sum"))
        if self.op.base == "sum" and (abs(counts[~is_nat]) >= 2**63).any():
            raise beyond_unit("flox_aggregation", "sum", calendar.dtype)
        counts[is_nat] = NAT
        return calendar.restored(counts.astype(np.int64).view(calendar.dtype))

    def _deviation(self, count: int, total: int, squares: int) -> int:
        divisor = count * (count - Fraction(float(self.keywords.get("ddof", 0))))
        root = math.isqrt((count * squares - total**2) // divisor) if divisor > 0 else NAT
        return root if root < 2**63 else NAT


def _exact_sum(grouped: Groups, values: Array) -> Any:
    return unwrapped(grouped("sum", values, dtype=np.float64), grouped("sum", values))
