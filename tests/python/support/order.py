"""Quantiles and top-k by sorting and exact rational interpolation, with no use of tenfold."""

import math
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np
from arrays import BOOL, FLOATS, INTEGERS, plain

REALS = [BOOL, *INTEGERS, *FLOATS]
CHOOSING = ["inverted_cdf", "closest_observation", "lower", "higher", "nearest"]
METHODS = [
    *("linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen"),
    *("weibull", "median_unbiased", "normal_unbiased", *CHOOSING),
]


@cache
def place(count, level, method):
    """The rank plus its fraction, which NumPy gives as the quantile of the ranks themselves."""
    return Fraction(float(np.quantile(np.arange(count, dtype="f8"), level, method=method)))


def exact_quantile(ascending, level, method):
    """A Fraction, or a float that is not finite."""
    if len(ascending) == 0:
        return math.nan
    rank, fraction = divmod(place(len(ascending), level, method), 1)
    lower, upper = (ascending[i].item() for i in (rank, rank + (fraction > 0)))
    if math.isfinite(lower) and math.isfinite(upper):
        return Fraction(lower) + (Fraction(upper) - Fraction(lower)) * fraction
    return lower + upper


def assert_rounds(got, exact):
    """Correctly rounded, but for a millionth of a unit in the last place."""
    if not isinstance(exact, Fraction):
        assert float(got) == exact or (math.isnan(got) and math.isnan(exact)), (got, exact)
    elif got.dtype.kind in "biu":
        assert int(got) == exact, (got, exact)
    else:
        limits = ml_dtypes.finfo(got.dtype)
        exponent = max(math.frexp(exact)[1] - 1, limits.minexp)
        half = Fraction(2) ** int(exponent - limits.nmant - 1)
        error = abs(Fraction(float(got)) - exact)
        assert error <= half * Fraction(1_000_001, 10**6), (got, float(exact))


def slices_of(a, axis):
    """A row for each slice."""
    axes = range(a.ndim) if axis is None else np.atleast_1d(axis).astype(int).tolist()
    moved = np.moveaxis(a, axes, range(a.ndim - len(axes), a.ndim))
    kept = a.ndim - len(axes)
    return moved.reshape(math.prod(moved.shape[:kept]), math.prod(moved.shape[kept:]))


def assert_quantiles(got, a, q, axis=None, method="linear", skips_nan=False, where=True):
    a, levels = plain(a), np.ravel(q).tolist()
    a = a.astype("f8") if a.dtype in FLOATS else a
    rows, kept = (slices_of(x, axis) for x in (a, np.broadcast_to(plain(where), a.shape)))
    got = np.asarray(got).reshape(len(levels), len(rows))
    for row, keeps, results in zip(rows, kept, got.T, strict=True):
        members = np.sort(row[keeps.astype(bool)])
        is_nan = members != members
        members = members[~is_nan] if skips_nan or not is_nan.any() else members[:0]
        for level, result in zip(levels, results, strict=True):
            assert_rounds(result, exact_quantile(members, level, method))


def best_indices(a, k, axis=-1, mode="largest", missing=False):
    """By a stable sort, in which NaN comes after numbers, and what is missing after that."""
    a = plain(a)
    missing = np.broadcast_to(missing, a.shape)
    if axis is None:
        a, missing, axis = a.ravel(), missing.ravel(), 0
    if a.dtype in FLOATS:
        keys = a.astype("f8") * (-1 if mode == "largest" else 1)
    else:
        keys = ~a if mode == "largest" else a
    order = np.lexsort([np.where(missing, np.zeros_like(keys), keys), missing], axis)
    return np.take(order, np.arange(k), axis)


def patterns(count, dtype="f4"):
    """Orders that slow a careless selection down, or fool a sample."""
    i = np.arange(count)
    made = {
        "sorted": i,
        "reversed": i[::-1],
        "constant": 0 * i,
        "two values": np.random.default_rng(0).integers(0, 2, count),
        "organ pipe": np.minimum(i, count - i),
        "period 64": i % 64,
        "period 1000": i % 1000,
        "one outlier in 50": (i % 50 == 0) * i,
    }
    return {name: x.astype(dtype) for name, x in made.items()}
