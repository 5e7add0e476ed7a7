"""Reductions of datetime64 and timedelta64, as exact reductions of their counts of the unit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers.pieces import Read
from tenfold._integrations.containers.reduce.emptiness import NO_MEMBER, Reduction
from tenfold._integrations.errors import beyond_unit
from tenfold._integrations.unpacking.held import NAT, converted_exactly
from tenfold._reduce.operations import (
    ARG_FORMS,
    COUNTS,
    DIFFERENCES,
    SKIP_NAN,
    TAKE_DTYPE,
    TRUTHS,
    VARIANCES,
    names_with,
)
from tenfold._typing import Array

_WRAPPED = 2.0**62  # A sum that has wrapped is off by 2^64, far more than any rounding.
_INT64 = np.dtype(np.int64)
_HAS_NAT = Read("any", "nan")
_TAKEN_BY = {
    "initial": names_with("kInitial"),
    "exact": names_with("kExact"),
    "ddof": VARIANCES,
    "correction": VARIANCES,
    "last": ARG_FORMS,
    "fill_value": ARG_FORMS,
    "dtype": TAKE_DTYPE,
}
_DEFAULTS = {"exact": False, "ddof": 0, "last": False, "ord": 2}


def reductions_of(
    operation: str, reductions: Sequence[Reduction], dtype: np.dtype[Any]
) -> list[DateReduction]:
    """Raises for what has no meaning for dates, or no exact result."""
    dtype = dtype.newbyteorder("=")
    bases = {each.base for each in reductions}
    allowed = names_with("kDates", "kDurations") if dtype.kind == "m" else names_with("kDates")
    if refused := sorted(bases - allowed):
        raise TypeError(
            f"{operation}: the type {dtype} has no {refused[0]}; subtract a date, or divide by a "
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
        is_taken = bases & _TAKEN_BY.get(key, set()) or (grouped and key == "fill_value")
        if not (is_default or is_taken):
            raise ValueError(f"{operation}: the option '{key}' does not apply to {dtype}")
    if np.dtype(options.get("dtype", dtype)) not in (dtype, np.dtype(dtype.char)):
        raise TypeError(f"{operation}: a result keeps the type {dtype}; convert it afterwards")
    return [DateReduction(operation, each, dtype) for each in reductions]


class DateReduction:
    """The reads that one reduction takes, and its result from theirs."""

    def __init__(self, operation: str, reduction: Reduction, dtype: np.dtype[Any]) -> None:
        base, options = reduction.base, dict(reduction.options)
        self._operation = operation
        self._dtype = np.dtype(dtype.str.replace("M", "m")) if base in DIFFERENCES else dtype
        self._gives_dates = base not in ARG_FORMS | COUNTS | TRUTHS
        self._propagates = reduction.op not in SKIP_NAN
        self._fill = self._initial = None
        if self._gives_dates and reduction.grouped and "fill_value" in options:
            self._fill = self._count_of("fill_value", options["fill_value"])
        if base in _TAKEN_BY["initial"] and "initial" in options:
            self._initial = options["initial"] = self._count_of("initial", options["initial"])
            if self._initial == NAT:
                del options["initial"]
        self.reduction = reduction._replace(options=options)
        self._reads = self._plan()

    def is_alike(self, other: DateReduction) -> bool:
        own = self._reads, self._fill, self._initial
        return own == (other._reads, other._fill, other._initial)

    def reads(self) -> list[Read]:
        return [*self._reads.values(), *self.reduction.tallies()]

    def result(self, ask: Callable[[Read], Array], masks: bool) -> tuple[Array, Array | None]:
        """The values, and which of them are missing."""
        reduction = self.reduction
        missing = None
        if reduction.can_be_missing(masks, _INT64) or reduction.base == "std" or self._is_filled():
            missing = reduction.none_left(ask)
        got = {role: ask(read) for role, read in self._reads.items()}
        if "first NaT" in got:
            return np.where(got["has NaT"], got["first NaT"], got["value"]), missing
        if not self._gives_dates:
            return got["value"], missing
        is_nat = got.get("has NaT", np.False_) | (self._propagates and self._initial == NAT)
        if "rounded" in got:
            total = got["rounded"] + float(reduction.options.get("initial", 0))
            wrapped = (abs(total - got["value"]) > _WRAPPED) | (got["value"] == NAT)
            if np.any(wrapped & ~is_nat):
                raise beyond_unit(self._operation, "sum", self._dtype)
        is_std = reduction.base == "std"
        if is_std and missing is not None and np.any((got["value"] == NAT) & ~is_nat & ~missing):
            raise beyond_unit(self._operation, "std", self._dtype)
        if reduction.base in DIFFERENCES and np.any((got["value"] < 0) & ~is_nat):  # It wrapped.
            raise beyond_unit(self._operation, reduction.base, self._dtype)
        counts = np.where(is_nat, np.int64(NAT), got["value"])
        if self._fill is not None:
            counts = np.where(ask(NO_MEMBER), np.int64(self._fill), counts)
        return counts.view(self._dtype), missing

    def _is_filled(self) -> bool:
        """Such a group's members may still all be NaT."""
        return self._fill is not None and self.reduction.base != "sum"

    def _plan(self) -> dict[str, Read]:
        reduction, base = self.reduction, self.reduction.base
        own = {
            key: _inputs.as_number(self._operation, key, value)
            for key, value in reduction.options.items()
            if key in ("initial", "ddof", "correction", "last") and base in _TAKEN_BY[key]
        }
        if self._gives_dates:
            own |= reduction._replace(options=own).stand_ins(_INT64)
        elif "fill_value" in reduction.options and (reduction.grouped or base in ARG_FORMS):
            fill_value = reduction.options["fill_value"]
            own["fill_value"] = _inputs.as_number(self._operation, "fill_value", fill_value)
        else:
            own |= reduction.stand_ins(_INT64)

        def read(op: str, leaves_out: Any = "gaps and nan", **more: Any) -> Read:
            return Read(op, "values", leaves_out, tuple((own | more).items()))

        if base == "nancount":
            return {"value": read("count_nonzero")._replace(of="ones")}
        if not self._gives_dates:
            reads = {"value": read(base, "gaps" if self._propagates else "gaps and nan")}
            if reduction.op == "argmax":  # NaT is the least integer, so argmin finds it
                reads |= {"has NaT": _HAS_NAT, "first NaT": read("argmin", "gaps")}
            return reads
        types = {"mean": {"dtype": "i8"}, "std": {"dtype": "truncated"}}
        reads = {"value": read(base, **types.get(base, {}))}
        if base == "sum":  # which wraps, unlike this one
            own.pop("initial", None)
            reads["rounded"] = read("sum", dtype="f8", exact=True)
        return reads | ({"has NaT": _HAS_NAT} if self._propagates else {})

    def _count_of(self, keyword: str, value: Any) -> int:
        given = _inputs.as_array(self._operation, value)
        if given.ndim == 0 and (given.dtype.kind in "fmM" and np.isnan(given)):
            return NAT
        is_count = given.dtype.kind in "iu" and self._dtype.kind == "m"
        if given.ndim != 0 or not (is_count or given.dtype.kind == self._dtype.kind):
            raise TypeError(
                f"{self._operation}: {keyword} must be one {self._dtype}, not {value!r}"
            )
        if (converted := converted_exactly(given, self._dtype)) is None:
            raise ValueError(f"{self._operation}: {self._dtype} cannot hold the {keyword} {value}")
        return int(converted.view(np.int64))
