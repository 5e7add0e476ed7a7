"""Reductions of datetime64 and timedelta64, as exact reductions of their counts of the unit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers.pieces import LeftOut, Read
from tenfold._integrations.containers.reduce.emptiness import NO_MEMBER, Outcome, Reduction
from tenfold._integrations.errors import beyond_unit
from tenfold._integrations.unpacking.held import NAT, converted_exactly
from tenfold._typing import Array

_WRAPPED = 2.0**62  # A sum that has wrapped is off by 2^64, far more than any rounding.
_INT64 = np.dtype(np.int64)
_HAS_NAT = Read("any", "nan")
_DEFAULTS = {"exact": False, "ddof": 0, "last": False, "ord": 2}


def planned(
    operation: str, reductions: Sequence[Reduction], dtype: np.dtype[Any]
) -> list[DateReduction]:
    """Raises for what has no meaning for dates, or no exact result."""
    dtype, ops = dtype.newbyteorder("="), [each.op for each in reductions]
    allowing = {"kDates", "kDurations"} if dtype.kind == "m" else {"kDates"}
    if refused := [op.base for op in ops if allowing.isdisjoint(op.words)]:
        raise TypeError(
            f"{operation}: the type {dtype} has no {min(refused)}; subtract a date, or divide by a "
            "duration such as np.timedelta64(1, 's'), first"
        )
    _, options, grouped, weighted = reductions[0]
    if weighted:
        raise TypeError(
            f"{operation}: with weights, the type {dtype} has no exact result; subtract a date, "
            "and divide by a duration such as np.timedelta64(1, 's'), first"
        )
    for key, value in options.items():
        is_default = key in _DEFAULTS and value == _DEFAULTS[key]
        if not (
            is_default or any(op.takes(key) for op in ops) or (grouped and key == "fill_value")
        ):
            raise ValueError(f"{operation}: the option '{key}' does not apply to {dtype}")
    if np.dtype(options.get("dtype", dtype)) not in (dtype, np.dtype(dtype.char)):
        raise TypeError(f"{operation}: a result keeps the type {dtype}; convert it afterwards")
    return [DateReduction(operation, each, dtype) for each in reductions]


class DateReduction:
    """The reads that one reduction takes, and its result from theirs."""

    def __init__(self, operation: str, reduction: Reduction, dtype: np.dtype[Any]) -> None:
        op, options = reduction.op, dict(reduction.options)
        self._operation = operation
        self._dtype = np.dtype(dtype.str.replace("M", "m")) if op.gives == "difference" else dtype
        self._gives_dates = op.gives not in ("index", "count", "truth")
        self._fill = self._initial = None
        if self._gives_dates and reduction.fills_groups:
            self._fill = ticks_of(operation, "fill_value", options["fill_value"], self._dtype)
        if "initial" in options and op.takes("initial"):
            self._initial = ticks_of(operation, "initial", options["initial"], self._dtype)
            options["initial"] = self._initial
            if self._initial == NAT:
                del options["initial"]
        self._reduction = reduction._replace(options=options)
        self._reads = self._plan()

    def is_alike(self, other: DateReduction) -> bool:
        own = self._reads, self._fill, self._initial
        return own == (other._reads, other._fill, other._initial)

    def reads(self) -> list[Read]:
        of_groups = [NO_MEMBER] if self._reduction.fills_groups else []
        return [*self._reads.values(), self._reduction.tally(), *of_groups]

    def outcome(self, ask: Callable[[Read], Array], masks: bool) -> Outcome:
        reduction, op = self._reduction, self._reduction.op
        # The members of a group that can be filled may still all be NaT.
        needs_tally = op.base == "std" or (self._fill is not None and op.base != "sum")
        missing = None
        if needs_tally or reduction.can_be_missing(masks, _INT64):
            missing = reduction.none_left(ask)
        got = {role: ask(read) for role, read in self._reads.items()}
        value = got["value"]
        if "first NaT" in got:
            value = np.where(got["has NaT"], got["first NaT"], value)
        if not self._gives_dates:
            return value[()], missing
        is_nat = got.get("has NaT", np.False_) | (not op.skips_nan and self._initial == NAT)
        if op.base == "sum":
            total = got["rounded"] + float(reduction.options.get("initial", 0))
            self._refuse_overflow(((abs(total - value) > _WRAPPED) | (value == NAT)) & ~is_nat)
        elif op.base == "std" and missing is not None:
            self._refuse_overflow((value == NAT) & ~is_nat & ~missing)
        elif op.gives == "difference":  # which is negative only if it has wrapped
            self._refuse_overflow((value < 0) & ~is_nat)
        counts = np.where(is_nat, np.int64(NAT), value)
        if self._fill is not None:
            counts = np.where(ask(NO_MEMBER), np.int64(self._fill), counts)
        return counts.view(self._dtype)[()], missing

    def _refuse_overflow(self, overflows: Array) -> None:
        if overflows.any():
            raise beyond_unit(self._operation, self._reduction.op.base, self._dtype)

    def _plan(self) -> dict[str, Read]:
        op, options, grouped, _ = self._reduction
        # The type is chosen below, and a group's date is filled in afterwards.
        own = {
            key: _inputs.as_number(self._operation, key, value)
            for key, value in options.items()
            if (op.takes(key) and key not in ("dtype", "exact"))
            or (key == "fill_value" and grouped and not self._gives_dates)
        }
        own |= self._reduction._replace(options=own).stand_ins(_INT64)

        def read(name: str, leaves_out: LeftOut = "gaps and nan", **more: Any) -> Read:
            return Read(name, "values", leaves_out, tuple((own | more).items()))

        if op.base == "nancount":
            return {"value": read("count_nonzero")._replace(of="ones")}
        if op.name == "argmax":  # NaT is the least integer, so argmin finds it
            first_nat = read("argmin", "gaps")
            return {"value": read("argmax", "gaps"), "has NaT": _HAS_NAT, "first NaT": first_nat}
        if not self._gives_dates:
            return {"value": read(op.base, "gaps and nan" if op.skips_nan else "gaps")}
        types: dict[str, Any] = {"mean": {"dtype": "i8"}, "std": {"dtype": "truncated"}}
        reads = {"value": read(op.base, **types.get(op.base, {}))}
        if op.base == "sum":  # which wraps, unlike this one
            own.pop("initial", None)
            reads["rounded"] = read("sum", dtype="f8", exact=True)
        return reads if op.skips_nan else reads | {"has NaT": _HAS_NAT}


def ticks_of(operation: str, keyword: str, value: Any, dtype: np.dtype[Any]) -> int:
    """A keyword's date or duration, as a count of the unit of `dtype`."""
    given = _inputs.as_array(operation, value)
    if given.ndim == 0 and (given.dtype.kind in "fmM" and np.isnan(given)):
        return NAT
    is_count = given.dtype.kind in "iu" and dtype.kind == "m"
    if given.ndim != 0 or not (is_count or given.dtype.kind == dtype.kind):
        raise TypeError(f"{operation}: {keyword} must be one {dtype}, not {value!r}")
    if (converted := converted_exactly(given, dtype)) is None:
        raise ValueError(f"{operation}: {dtype} cannot hold the {keyword} {value}")
    return int(converted.view(np.int64))
