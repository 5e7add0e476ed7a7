"""The partial results of numbers, in forms that neither overflow nor lose digits as they merge."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold._integrations.flox.records import Record
from tenfold._integrations.flox.reducers import Across, Groups
from tenfold._reduce.operations import Operation
from tenfold._typing import Array

_NO_EXPONENT = -2000  # below that of any float64 but zero
_MANTISSAS_PER_PRODUCT = 512  # half as many as could underflow
_BEYOND_ANY_EXPONENT = 5000  # gives zero or infinity, and still fits the int32 that ldexp takes
# A variance this small may have lost digits to underflow. That cannot be if the mean is above
# _TINY_MEAN, as values of that size differ by nothing, or by enough to square.
_TINY_VARIANCE = 1e-280
_TINY_MEAN = 1e-100
_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal


@dataclass(frozen=True)
class Partial:
    """`value` is the reduction's own result, in float64 or 64-bit integers if it could round."""

    op: Operation
    keywords: dict[str, Any]
    final: np.dtype[Any]

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        keywords = self._order()
        if self.op.takes("dtype") and (a.dtype.kind not in "iu" or self.final.kind in "fc"):
            keywords["dtype"] = _wide(a) if self.op.gives == "total" else np.float64
        return Record(count, grouped(self.op.name, a, **keywords))

    def merge(self, over: Across, parts: Record) -> Record:
        """One record from several, except for its count, which the caller adds up."""
        if self.op.gives == "extreme":
            return Record(value=over.extreme(self.op.base, parts.value, parts.count > 0))
        op = "sum" if "kAddsUp" in self.op.words else self.op.base
        return Record(value=over(op, parts.value, where=parts.count > 0, **self._order()))

    def finish(self, total: Record) -> Any:
        """The results. The caller replaces that of a group whose count is 0."""
        return total.value

    def _like(self, base: str) -> str:
        """Another reduction, which leaves out NaN if this one does."""
        return f"nan{base}" if self.op.skips_nan else base

    def _order(self) -> dict[str, Any]:
        return {"ord": self.keywords.get("ord", 2)} if self.op.takes("ord") else {}


class Mean(Partial):
    """`value` is the sum. `rest` is that sum modulo 2^64 for integers, and over 2^64 for floats."""

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        total = grouped(self._like("sum"), a, dtype=_wide(a))
        if a.dtype.kind in "iu":
            return Record(count, total, grouped("sum", a).view(np.int64))
        if not _has_doubles(a):  # whose sum cannot overflow
            return Record(count, total)
        scaled = _scaled(total, -64)
        if not np.isfinite(total).all():
            by_mean = _by_parts(np.multiply, grouped(self.op.name, a), count * 2.0**-64)
            scaled = np.where(np.isfinite(total) | (count == 0), scaled, by_mean)
        return Record(count, total, scaled)

    def merge(self, over: Across, parts: Record) -> Record:
        rest = False if parts.rest.dtype == bool else over("sum", parts.rest)
        return Record(value=over("sum", parts.value), rest=rest)

    def finish(self, total: Record) -> Any:
        value, rest = total.value, total.rest
        if rest.dtype.kind == "i" and self.final.kind in "iu":
            means = truncated_quotient(unwrapped(value, rest), total.count)
            return (means % 2**64).astype(np.uint64).astype(self.final)
        if rest.dtype.kind == "i":
            value = _wraps_of(value, rest) * 2.0**64 + rest
        mean = _by_parts(np.divide, value, total.count)
        if rest.dtype.kind not in "fc":
            return mean
        return np.where(np.isfinite(mean), mean, _by_parts(np.divide, rest, total.count * 2.0**-64))


class Variance(Partial):
    """The mean is `value + rest`, and the true variance is `variance * 4 ** exponent`.

    For integers `value` is one too, so that differences between means are exact.
    """

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        variance = grouped(self._like("var"), a, dtype=np.float64)
        if a.dtype.kind in "iu":
            total = grouped("sum", a)
            pivot = grouped("mean", a, dtype=total.dtype)
            remainder = (total - pivot * count.astype(total.dtype)).view(np.int64)
            return Record(count, pivot, remainder / count, variance)

        pivot = grouped(self._like("mean"), a, dtype=_wide(a))
        if self.final.itemsize <= 4 and not _has_doubles(a):  # the mean's rounding cannot show
            return Record(count, pivot, False, variance)
        rest = grouped(self._like("mean"), a - pivot[..., grouped.labels])
        # Deviations that overflow dwarf the mean's rounding.
        rest = np.where(np.isfinite(rest), rest, 0)
        is_extreme = _is_out_of_range(variance, pivot) & (count > 1)
        if not (_has_doubles(a) and is_extreme.any()):
            return Record(count, pivot, rest, variance)
        mantissa, exponent = np.frexp(grouped(self._like("std"), a))
        variance = np.where(is_extreme, mantissa**2, variance)
        return Record(count, pivot, rest, variance, exponent * is_extreme)

    def merge(self, over: Across, parts: Record) -> Record:
        count = parts.count
        pivot = over("mean", parts.value, weights=count)
        if parts.value.dtype.kind in "iu":
            pivot = _near_integer(pivot, parts.value.dtype)
            missed = over("mean", _difference(parts.value, pivot), weights=count)
            pivot += _near_integer(missed, np.dtype(np.int64)).view(pivot.dtype)
            means = _difference(parts.value, pivot) + parts.rest
        else:
            means = (parts.value - pivot) + parts.rest
        variance = over("mean", parts.variance, weights=count) + over("var", means, weights=count)
        if pivot.dtype.kind in "fc" and (
            parts.exponent.any() or _is_out_of_range(variance, pivot).any()
        ):
            return self._merge_scaled(over, parts, pivot)
        return Record(value=pivot, rest=over("mean", means, weights=count), variance=variance)

    def _merge_scaled(self, over: Across, parts: Record, pivot: Array) -> Record:
        count = parts.count
        halvings = (abs(pivot) > 1).astype(np.int32)  # so that no difference overflows
        value, centre, rest = (_scaled(x, -halvings) for x in (parts.value, pivot, parts.rest))
        means = (value - centre) + rest
        # Powers of two bring the largest term near 1, and change no digit of it.
        of_variances = _exponent_of(np.sqrt(parts.variance)) + parts.exponent
        exponent = over.extreme("max", np.maximum(of_variances, _exponent_of(means)), count > 0)
        exponent = np.maximum(exponent, _NO_EXPONENT)
        within = over(
            "mean", np.ldexp(parts.variance, 2 * (parts.exponent - exponent)), weights=count
        )
        between = over("var", _scaled(means, halvings - exponent), weights=count)
        rest = _scaled(over("mean", means, weights=count), halvings)
        return Record(value=pivot, rest=rest, variance=within + between, exponent=exponent)

    def finish(self, total: Record) -> Any:
        divisor = np.maximum(total.count - float(self.keywords.get("ddof", 0)), 0)
        variance = total.variance * (total.count / divisor)
        if self.op.skips_nan:
            variance[divisor == 0] = np.nan
        exponent = total.exponent.astype(np.int32)
        if self.op.base == "std":
            return np.ldexp(np.sqrt(variance), exponent)
        return np.ldexp(variance, 2 * exponent)


class Product(Partial):
    """A floating product, which is `value * 2 ** exponent`."""

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        product = grouped(self.op.name, a, dtype=_wide(a))
        is_normal = np.isfinite(product) & (abs(product) >= _SMALLEST_NORMAL)
        mantissa, exponent = _split(product)
        if not (is_normal | (count == 0)).all():
            mantissa, exponent = self._beyond_the_range(grouped, a)
        return Record(count, mantissa, exponent=exponent)

    def merge(self, over: Across, parts: Record) -> Record:
        present = parts.count > 0
        mantissa, exponent = _split(over("prod", parts.value, where=present))
        return Record(
            value=mantissa, exponent=exponent + over("sum", parts.exponent, where=present)
        )

    def finish(self, total: Record) -> Any:
        return _scaled(
            total.value, np.clip(total.exponent, -_BEYOND_ANY_EXPONENT, _BEYOND_ANY_EXPONENT)
        )

    def _beyond_the_range(self, grouped: Groups, a: Array) -> tuple[Array, Array]:
        """Multiplies runs of each group's mantissas, until so few are left that none underflows."""
        order = np.argsort(grouped.labels, kind="stable")
        labels = grouped.labels[order]
        mantissas, exponents = _split(np.ma.filled(a[..., order].astype(_wide(a)), 1))
        op = self.op.name
        while np.bincount(labels).max() > _MANTISSAS_PER_PRODUCT:
            starts = np.diff(labels, prepend=-1) != 0
            starts[::_MANTISSAS_PER_PRODUCT] = True
            runs = grouped._replace(labels=np.cumsum(starts) - 1, size=int(starts.sum()))
            mantissas, more = _split(runs(op, mantissas))
            # A NaN that comes of multiplying is not one to leave out.
            labels, exponents, op = labels[starts], runs("sum", exponents) + more, "prod"
        grouped = grouped._replace(labels=labels)
        mantissas, more = _split(grouped(op, mantissas))
        return mantissas, grouped("sum", exponents) + more


class Ends(Partial):
    """`value` is the least element and `rest` the greatest, and for dates their ticks."""

    def summarize(self, grouped: Groups, a: Array, count: Array) -> Record:
        if self.final.kind != "m":
            return Record(count, *(grouped(self._like(end), a) for end in ("min", "max")))
        durations = a.astype(a.dtype.newbyteorder("="), copy=False).view(self.final)
        ends = (grouped(self._like(end), durations).view(np.int64) for end in ("min", "max"))
        return Record(count, *ends)

    def merge(self, over: Across, parts: Record) -> Record:
        present = parts.count > 0
        least = over.extreme("min", parts.value, present)  # which is NaT if any is
        return Record(value=least, rest=over.extreme("max", parts.rest, present))

    def finish(self, total: Record) -> Any:
        if total.value.dtype == bool:  # No chunk had any of these groups.
            return np.zeros(total.value.shape, self.final)
        ends = np.stack([total.value, total.rest])
        if self.final.kind == "m":
            ends = np.where(total.count > 0, ends.view(self.final), np.array("NaT", self.final))
        return Across(0, 1)(self.op.base, ends)[0]


# The reductions whose results for chunks are not enough to give the result for the whole.
OWN_PARTIALS = {"mean": Mean, "var": Variance, "std": Variance, "ptp": Ends}


def can_merge(op: Operation) -> bool:
    """If it cannot, flox needs each group to lie within one chunk."""
    return op.base in OWN_PARTIALS or "kAddsUp" in op.words or "kReapplies" in op.words


def unwrapped(rounded: Array, wrapped: Array) -> Any:
    """A sum as Python's integers."""
    wraps = _wraps_of(rounded, wrapped).astype(np.int64).astype(object)
    return (wraps << 64) + wrapped.astype(object)


def truncated_quotient(totals: Array, count: Array) -> Any:
    return np.sign(totals) * (abs(totals) // np.maximum(count, 1).astype(object))


def _wraps_of(rounded: Array, wrapped: Array) -> Any:
    """How often a sum of integers has passed 2^64, which their floating sum tells."""
    return np.rint((rounded - wrapped) / 2.0**64)


def _wide(a: Array) -> type:
    return np.complex128 if a.dtype.kind == "c" else np.float64


def _has_doubles(a: Array) -> bool:
    return a.dtype.type is _wide(a)


def _is_out_of_range(variance: Array, mean: Array) -> Any:
    is_tiny = (variance < _TINY_VARIANCE) & (abs(mean) < _TINY_MEAN)
    return is_tiny | (np.isfinite(mean) & ~np.isfinite(variance))


def _by_parts(function: np.ufunc, values: Array, other: Any) -> Any:
    """Complex arithmetic with a real number would turn the partner of an infinity into NaN."""
    if values.dtype.kind != "c":
        return function(values, other)
    result = function(values.real, other).astype(values.dtype)
    result.imag = function(values.imag, other)
    return result


def _scaled(values: Array, exponent: Any) -> Any:
    return _by_parts(np.ldexp, np.asarray(values, _wide(values)), np.asarray(exponent, np.int32))


def _exponent_of(values: Array) -> Any:
    largest = np.maximum(abs(values.real), abs(values.imag))
    return np.where(largest == 0, _NO_EXPONENT, np.frexp(largest)[1])


def _split(values: Array) -> tuple[Any, Any]:
    """Mantissas, and exponents of 64 bits."""
    exponents = np.where(values == 0, 0, _exponent_of(values)).astype(np.int64)
    return _scaled(values, -exponents), exponents


def _near_integer(values: Array, dtype: np.dtype[Any]) -> Any:
    limits = np.iinfo(dtype)
    return np.clip(np.nan_to_num(values), limits.min, np.nextafter(limits.max, 0)).astype(dtype)


def _difference(one: Array, other: Array) -> Any:
    """Of two integers of 64 bits, rounded once. It may need 65."""
    distance = (np.maximum(one, other) - np.minimum(one, other)).view(np.uint64)
    return np.where(one < other, -1.0, 1.0) * distance
