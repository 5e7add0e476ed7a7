"""Histograms and counts of plain arrays, with a mask for the containers that have gaps."""

from typing import Any, NamedTuple

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.errors import errors_from
from tenfold._lines import edges
from tenfold._reduce.operations import REDUCE
from tenfold._typing import Array

_LEAST_TO_GUESS = 1 << 18


class Sample(NamedTuple):
    function: str
    values: Array
    where: Any  # True, or an Unless
    threads: Any
    skips_nan: bool = False

    def kept(self) -> Array:
        """A copy, if anything is left out."""
        values = self.values if self.where is True else self.values[~self.where.mask]
        return values[values == values] if self.skips_nan else values

    def ends(self) -> Array:
        values = self.values
        if values.size == 0 or (self.where is not True and self.where.mask.all()):
            return np.empty(0, values.dtype)
        with errors_from(self.function):
            if self.where is True and not self.skips_nan:
                return np.array(
                    _core.minmax(values, None, False, None, True, self.threads), values.dtype
                )
            kept = np.iinfo(values.dtype) if values.dtype.kind in "iu" else None
            starts = (kept.max, kept.min) if kept else (np.inf, -np.inf)
            if values.dtype.kind == "b":
                starts = (True, False)
            low, high = (
                REDUCE["nan" * self.skips_nan + op](
                    values, None, None, None, False, self.where, False, self.threads, initial=start
                )
                for op, start in zip(("min", "max"), starts, strict=True)
            )
        return np.array([] if low > high else [low, high], values.dtype)


def histogram(
    sample: Sample, bins: Any, range: Any, density: Any, weights: Any, axis: Any
) -> tuple[Array, Array]:
    name, values = sample.function, sample.values
    weights = _weights_for(sample, weights) if axis is None else weights
    if not isinstance(bins, str):
        found = edges.edges_of(name, edges.stated(name, bins), range, values.dtype, sample.ends)
    elif weights is None:
        found = edges.by_rule(sample.kept(), bins, range)
    else:
        raise TypeError(f"{name}: the rule {bins!r} takes no weights; pass a number of bins")
    if density and weights is not None and _inputs.as_array(name, weights).itemsize == 2:
        weights = _inputs.as_array(name, weights).astype(np.float32)  # or the totals lose digits
    is_spaced = isinstance(bins, str) or np.ndim(bins) == 0
    limits = _within(found, range, values.dtype) if is_spaced and range is not None else found
    counts = counted(sample, limits, weights, axis)
    if density and counts.dtype == np.float32 and np.isinf(counts).any():
        counts = counted(sample, limits, _inputs.as_array(name, weights).astype(np.float64), axis)
    return (as_density(counts, [found], sample.threads) if density else counts), found


def counted(sample: Sample, found: Array, weights: Any, axis: Any) -> Array:
    def count(own: Any) -> Array:
        return _core.histogram(
            sample.values, comparable(found, sample.values), axis, own, sample.where, sample.threads
        )

    if sample.values.size == 0:  # With no slice, nothing else would look at the edges.
        _core.histogram(np.empty(0), found, None, None, True, 1)
    weights = None if weights is None else _inputs.as_array(sample.function, weights)
    if weights is None or weights.dtype.kind != "c":
        return count(weights)
    parts = np.stack([count(weights.real), count(weights.imag)], -1)
    totals: Array = parts.view(weights.dtype.newbyteorder("="))[..., 0]
    return totals


def _within(found: Array, range: Any, dtype: np.dtype[Any]) -> Array:
    """NumPy holds 64-bit integers against whole ends exactly, and rounds them only between those.

    So each edge becomes the least integer that rounds to it or above.
    """
    if dtype.kind not in "iu" or dtype.itemsize < 8 or max(-found[0], found[-1]) < 2**53:
        return found
    is_whole = [isinstance(end, (int, np.integer)) for end in range]
    if not any(is_whole) or any(end != int(end) for end in range):
        return found
    whole, kind = np.iinfo(dtype), dtype.newbyteorder("=")
    low, high = map(int, range)
    if not whole.min <= low < high <= whole.max:
        return found
    inner = np.minimum(found[1:-1], np.nextafter(float(whole.max), 0))
    least = np.ceil(inner).astype(kind) - ((inner - np.nextafter(inner, -np.inf)) // 2).astype(kind)
    least += least.astype(np.float64) < inner
    ends = np.array([low, high], kind)
    return np.concatenate([ends[:1], np.clip(least, *ends), ends[1:]])


def comparable(found: Array, values: Array) -> Array:
    """Whole edges take the type of 64-bit elements if they can, so that neither is rounded."""
    if values.dtype.kind not in "iu" or values.dtype.itemsize < 8 or found.dtype.kind not in "iu":
        return found
    converted = found.astype(values.dtype.newbyteorder("="))
    return converted if np.array_equal(converted < 0, found < 0) else found


def histogram2d(
    x: Sample, y: Sample, bins: Any, range: Any, density: Any, weights: Any
) -> tuple[Array, Array, Array]:
    if x.values.shape != y.values.shape:
        raise ValueError(
            f"{x.function}: x and y must have the same shape, not {x.values.shape} and "
            f"{y.values.shape}"
        )
    weights = _weights_for(x, weights)
    if weights is not None and weights.dtype.kind in "iu" and weights.itemsize == 8:
        weights = weights.astype(np.float64)  # as the result is, and as their totals could wrap
    both, ranges = edges.stated_for_both(bins, range)
    common = np.result_type(*(edges.as_numpy_has_it(np.empty(0, v.values.dtype)) for v in (x, y)))
    down, across = (
        edges.edges_of(x.function, own, ends, common, sample.ends)
        for own, ends, sample in zip(both, ranges, (x, y), strict=True)
    )
    counts = _core.histogram2d(
        x.values,
        y.values,
        comparable(down, x.values),
        comparable(across, y.values),
        weights,
        x.where,
        x.threads,
    )
    return (as_density(counts, [down, across], x.threads) if density else counts), down, across


def bincount(sample: Sample, weights: Any, minlength: Any, length: Any) -> Array:
    name, values = sample.function, sample.values
    if values.ndim != 1:
        raise ValueError(f"{name}: the input must have one axis, not the shape {values.shape}")
    if values.dtype.kind not in "biu":
        raise TypeError(f"{name}: the input must hold integers, not {values.dtype}")
    weights = _weights_for(sample, weights)
    least = edges.whole_number(name, "minlength", minlength)
    if least < 0:
        raise ValueError(f"{name}: minlength must not be negative, but is {least}")
    if length is None and weights is None and (found := _by_guess(sample, least)) is not None:
        return found
    if length is None:
        low, high = map(int, sample.ends().tolist() or (0, -1))
        if low < 0:
            raise ValueError(f"{name}: the input must have no negative elements, but has {low}")
        length = max(high + 1, least)
    elif least > (length := edges.whole_number(name, "length", length)) >= 0:
        raise ValueError(f"{name}: minlength is {least}, but length is only {length}")
    edges.check_limit(name, length)
    return _core.bincount(values, length, weights, sample.where, sample.threads)


def _by_guess(sample: Sample, least: int) -> Array | None:
    """Spares the read for the greatest element, unless a few others are far short of it."""
    values = sample.values
    if values.size < _LEAST_TO_GUESS or sample.where is not True:
        return None
    length = 256
    if values.itemsize > 1:
        few = np.sort(values[:: values.size // 256])
        most = int(few[-1])
        if most > 1.05 * int(few[-5]) + 512:  # a long tail
            return None
        length = most + most // 16 + (16 if most > 512 else 1024 - most)
    if not 0 < length <= min(values.size, _core.MAX_BINS) or least > length:
        return None
    counts = _core.bincount(values, length, None, True, sample.threads)
    if REDUCE["sum"](counts, None, None, None, False, True, False, sample.threads) < values.size:
        return None
    used = length - int(np.argmax(counts[::-1] != 0))
    return counts[: max(used, least)].copy()


def as_density(counts: Array, all_edges: list[Array], threads: Any) -> Array:
    """The bins are the last axes. A histogram with nothing in it gives NaN."""
    axes = tuple(np.arange(-len(all_edges), 0).tolist())
    wide = np.complex128 if counts.dtype.kind == "c" else np.float64
    total = REDUCE["sum"](counts, axes, wide, None, True, True, False, threads)
    for axis, own in zip(axes, all_edges, strict=True):
        # As unsigned integers, the differences of integers are exact.
        spaced = own.astype(np.uint64 if own.dtype.kind in "biu" else np.float64)
        widths = _core.pointwise(_core.SUBTRACT, spaced[1:], spaced[:-1], None, False, threads)
        along = widths.astype(np.float64).reshape(-1, *[1] * (-1 - axis))
        counts = _core.pointwise(_core.DIVIDE, counts, along, None, False, threads)
    return _core.pointwise(_core.DIVIDE, counts, total, None, False, threads)


def _weights_for(sample: Sample, given: Any) -> Array | None:
    weights = None if given is None else _inputs.as_array(sample.function, given)
    if weights is not None and weights.shape != sample.values.shape:
        raise ValueError(
            f"{sample.function}: weights must have the same shape as the input, "
            f"{sample.values.shape}, not {weights.shape}"
        )
    return weights
