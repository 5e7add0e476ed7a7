"""Windows, scans and pairs in exact arithmetic, and the bounds that their results must keep."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

FLOATS = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16]
INTEGERS = [
    np.bool_,
    np.int8,
    np.uint8,
    np.int16,
    np.uint16,
    np.int32,
    np.uint32,
    np.int64,
    np.uint64,
]
WINDOW_OPS = ["sum", "mean", "var", "std", "min", "max", "median"]
K = {2: Fraction(2) ** -18, 4: Fraction(2) ** -40, 8: Fraction(2) ** -48}


def drawn(seed, shape, dtype, gaps=0.0):
    """Integers span their type. Floats have a mean that dwarfs their spread, and a few spikes."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    x = rng.normal(size=shape) + (seed % 2) * (10 if dtype.itemsize == 2 else 1e5)
    x = np.where(rng.random(shape) < 0.02, x * (4 if dtype.itemsize == 2 else 1e12), x)
    return np.where(rng.random(shape) < gaps, np.nan, x).astype(dtype)


def numbers(line):
    """Fractions, with None for NaN. Infinities stay floats."""
    items = line.tolist() if line.dtype.kind in "biu" else line.astype(np.float64).tolist()
    return [None if v != v else v if math.isinf(v) else Fraction(v) for v in items]


def ulp(value, dtype):
    limits = ml_dtypes.finfo(dtype)
    size = max(abs(Fraction(value)), Fraction(2) ** int(limits.minexp))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > size
    return Fraction(2) ** (exponent - int(limits.nmant))


def root(value):
    """To 200 bits."""
    shift = 200 + value.denominator.bit_length()
    return Fraction(math.isqrt((value.numerator << 2 * shift) // value.denominator), 1 << shift)


def assert_within(got, want, slack, dtype, where=""):
    got = float(got)
    if want is None or isinstance(want, float):
        assert (got != got) if want is None else got == want, (where, got, want)
    elif math.isinf(got):
        assert (want if got > 0 else -want) + slack > float(ml_dtypes.finfo(dtype).max), where
    else:
        assert got == got, where
        assert abs(Fraction(got) - want) <= slack, (where, got, float(want))


def sum_slack(total, magnitude, dtype):
    return ulp(total, dtype) / 2 + K[np.dtype(dtype).itemsize] * magnitude


def spread_slack(value, dtype):
    wide = np.dtype(dtype).itemsize == 8
    return max(ulp(value, dtype), abs(value) * Fraction(2) ** -44 * wide)


def of_window(op, items, dtype, ddof=0):
    """The plain reduction of these numbers alone, and how far from it a result may be."""
    count = len(items)
    if op in ("min", "max", "median"):
        ordered = sorted(items)
        chosen = {
            "min": ordered[:1],
            "max": ordered[-1:],
            "median": ordered[(count - 1) // 2 : count // 2 + 1],
        }[op]
        value = sum(chosen) / len(chosen)
        if isinstance(value, float):
            return (None if value != value else value), 0
        # Integers beyond 2^53 are rounded before their midpoint is taken.
        rounding = sum(abs(Fraction(float(v)) - v) for v in chosen) if len(chosen) > 1 else 0
        return value, ulp(value, dtype) / 2 + rounding
    infinities = {v for v in items if isinstance(v, float)}
    if infinities:
        return (infinities.pop() if len(infinities) == 1 and op in ("sum", "mean") else None), 0
    total = sum(items)
    if op in ("sum", "mean"):
        divisor = count if op == "mean" else 1
        return total / divisor, sum_slack(total / divisor, sum(map(abs, items)) / divisor, dtype)
    if count <= ddof:
        return None, 0
    variance = (sum(v * v for v in items) - total * total / count) / (count - Fraction(ddof))
    value = variance if op == "var" else root(variance)
    return value, spread_slack(value, dtype)


def check_windows(op, line, got, window, min_count=None, center=False, ddof=0, places=None):
    items, after = numbers(line), (window - 1) // 2 if center else 0
    for i in range(len(items)) if places is None else places:
        inside = [v for v in items[max(i + after - window + 1, 0) : i + after + 1] if v is not None]
        enough = len(inside) >= (min_count or window)
        want, slack = of_window(op, inside, got.dtype, ddof) if enough else (None, 0)
        assert_within(got[i], want, slack, got.dtype, (op, len(items), window, i))


def moments(x, y):
    """The count, the two means, and the sums of xx, yy and xy about them."""
    pairs = [pair for pair in zip(numbers(x), numbers(y), strict=True) if None not in pair]
    if not pairs:
        return 0, 0, 0, 0, 0, 0
    mx, my = (sum(own) / len(pairs) for own in zip(*pairs, strict=True))
    centred = [(a - mx, b - my) for a, b in pairs]
    return (
        len(pairs),
        mx,
        my,
        *(sum(p[i] * p[j] for p in centred) for i, j in ((0, 0), (1, 1), (0, 1))),
    )


def check_pairs(x, y, covariance, correlation, slope, intercept, ddof=1):
    """Errors count against the spreads, as a covariance may cancel to nothing."""
    count, mx, my, xx, yy, xy = moments(x, y)
    dtype, tiny = covariance.dtype, Fraction(2) ** -44

    def check(got, want, scale):
        assert_within(
            got, want, 0 if want is None else ulp(want, dtype) + tiny * scale, dtype, count
        )

    both = root(Fraction(xx * yy))
    check(
        covariance,
        *((xy / (count - ddof), both / (count - ddof)) if count > max(ddof, 0) else (None, 0)),
    )
    check(correlation, xy / both if both else None, 1)
    assert not abs(float(correlation)) > 1
    check(slope, *((xy / xx, both / xx) if xx else (None, 0)))
    check(
        intercept,
        *(
            (my - xy / xx * mx, abs(my) + root(yy) + both / xx * (abs(mx) + root(xx)))
            if xx
            else (None, 0)
        ),
    )


def views_of(x):
    """The same values, stored in other ways."""
    wide = np.zeros(tuple(2 * n + 3 for n in x.shape), x.dtype)
    inner = wide[tuple(slice(1, 1 + n) for n in x.shape)]
    spaced = np.zeros_like(wide)[tuple(slice(1, 1 + 2 * n, 2) for n in x.shape)]
    inner[...] = spaced[...] = x
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    unaligned[...] = x
    views = [np.asfortranarray(x), np.flip(np.flip(x).copy()), inner, spaced, unaligned]
    return views if x.dtype.kind == "V" else [*views, x.astype(x.dtype.newbyteorder())]


def assert_same(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    wide = [np.asarray(a, np.float32) if a.dtype.kind == "V" else a for a in (got, want)]
    np.testing.assert_array_equal(*wide)
