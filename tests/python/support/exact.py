"""What each reduction of one slice should give, in Python integers and fractions.

Each function takes a list of Python numbers and their element type. It returns a `Near`, or a pair
of them for a complex result, or a `Within`, or else the one right answer. No NumPy arithmetic is
involved.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import ml_dtypes
import numpy as np
from arrays import is_integral


class Near(NamedTuple):
    """Within `slack` of `value`, and then rounded once to the result's type."""

    value: Fraction | float  # a float only for NaN and the infinities
    slack: Fraction = Fraction(0)


class Within(NamedTuple):
    """From `low` to `high`, rounding included."""

    low: Fraction
    high: Fraction


def ulp_exponent(x, info):
    """The power of two that separates the floats around the fraction `x`."""
    n, d = abs(x.numerator), x.denominator
    exponent = n.bit_length() - d.bit_length()
    exponent -= (n << max(-exponent, 0)) < (d << max(exponent, 0))
    return max(exponent, info.minexp) - info.nmant


def round_to(x, dtype):
    """The value of a floating `dtype` nearest to the fraction `x`, with ties to even."""
    info = ml_dtypes.finfo(dtype)
    n, d = abs(x.numerator), x.denominator
    ulp = ulp_exponent(x, info)
    n, d = n << max(-ulp, 0), d << max(ulp, 0)
    units, rest = divmod(n, d)
    units += 2 * rest + units % 2 > d
    size = math.inf if units and units.bit_length() + ulp > info.maxexp else math.ldexp(units, ulp)
    return -size if x < 0 else size


def sum_bound(dtype):
    """The promised k in `k * sum(abs(x))`. Integers that give a float count as float64."""
    size = 8 if is_integral(dtype) else dtype.itemsize // (2 if dtype.kind == "c" else 1)
    return Fraction(1, 2 ** {2: 18, 4: 40, 8: 48}[size])


def scaled(xs):
    """Integers, and the power of two that divides them to give `xs`."""
    ratios = [x.as_integer_ratio() for x in xs]
    scale = max((d for _, d in ratios), default=1)
    return [n * (scale // d) for n, d in ratios], scale


def _non_finite(xs):
    return [x for x in xs if not math.isfinite(x)]


def _parts(xs, dtype):
    return [part for x in xs for part in (x.real, x.imag)] if dtype.kind == "c" else xs


def split(xs, dtype):
    """The real parts and the imaginary parts, or `xs` alone."""
    return [[x.real for x in xs], [x.imag for x in xs]] if dtype.kind == "c" else [xs]


def _wrap(n, dtype):
    return n % 2**64 if dtype.kind == "u" else (n + 2**63) % 2**64 - 2**63


def sqrt(x):
    """To 200 bits, far below any slack."""
    return Fraction(math.isqrt(x.numerator * x.denominator << 400), x.denominator << 200)


def _real_sum(xs, k, divisor):
    if special := _non_finite(xs):
        return Near(sum(special))
    ns, scale = scaled(xs)
    return Near(Fraction(sum(ns), scale * divisor), k * sum(map(abs, ns)) / (scale * divisor))


def _float_sum(xs, dtype, divisor=1):
    k = sum_bound(dtype)
    if dtype.kind != "c":
        return _real_sum(xs, k, divisor)
    return _real_sum([x.real for x in xs], k, divisor), _real_sum([x.imag for x in xs], k, divisor)


def _squares(xs, dtype):
    xs = _parts(xs, dtype)
    if special := _non_finite(xs):
        return sum(map(abs, special))
    ns, scale = scaled(xs)
    return Fraction(sum(n * n for n in ns), scale * scale)


def _relative(x, dtype):
    return Near(x, x * sum_bound(dtype)) if isinstance(x, Fraction) else Near(x)


def without_slack(answer):
    """What `exact=True` makes of an answer."""
    if isinstance(answer, Near):
        return Near(answer.value)
    return tuple(map(without_slack, answer)) if type(answer) is tuple else answer


def total(xs, dtype):
    return _wrap(sum(xs), dtype) if is_integral(dtype) else _float_sum(xs, dtype)


def _weighted_mean(xs, k, weights):
    ws, _ = scaled(weights)
    if special := [x * w for x, w in zip(xs, weights, strict=True) if not math.isfinite(x)]:
        return Near(sum(special) * (1 if sum(ws) > 0 else -1))
    ns, scale = scaled(xs)
    terms = [n * w for n, w in zip(ns, ws, strict=True)]
    value = Fraction(sum(terms), scale * sum(ws))
    # A quotient of two sums, each with a sum's bound.
    sizes = Fraction(sum(map(abs, terms)), scale) + abs(value) * sum(map(abs, ws))
    return Near(value, k * sizes / abs(sum(ws)))


def mean(xs, dtype, weights=None):
    if not xs or (weights is not None and math.fsum(weights) == 0):
        return (Near(math.nan),) * 2 if dtype.kind == "c" else Near(math.nan)
    if weights is not None:
        answers = [_weighted_mean(part, sum_bound(dtype), weights) for part in split(xs, dtype)]
        return tuple(answers) if dtype.kind == "c" else answers[0]
    if is_integral(dtype):
        return Near(Fraction(sum(xs), len(xs)))
    return _float_sum(xs, dtype, len(xs))


def sum_product(xs, ys, dtype):
    """Of finite values; `dtype` is their promoted type."""
    if is_integral(dtype):
        return _wrap(sum(x * y for x, y in zip(xs, ys, strict=True)), dtype)
    (ms, m_scale), (ns, n_scale) = (
        scaled([p for z in zs for p in (z.real, z.imag)]) for zs in (xs, ys)
    )
    quads = zip(ms[::2], ms[1::2], ns[::2], ns[1::2], strict=True)
    terms = [(a * c - b * d, a * d + b * c) for a, b, c, d in quads]
    sizes = sum(math.isqrt(re * re + im * im) if im else abs(re) for re, im in terms)
    scale = m_scale * n_scale
    slack = sum_bound(dtype) * sizes / scale
    re, im = (Near(Fraction(sum(term[k] for term in terms), scale), slack) for k in (0, 1))
    return (re, im) if dtype.kind == "c" else re


def product(xs, dtype):
    """Floats get one float64 rounding a factor."""
    if is_integral(dtype):
        return _wrap(math.prod(xs), dtype)
    if _non_finite(_parts(xs, dtype)):
        return Near(math.prod(xs))
    ns, scale = scaled(_parts(xs, dtype))
    scale, drift = scale ** len(xs), Fraction(len(xs), 2**53)
    if dtype.kind != "c":
        value = Fraction(math.prod(ns), scale)
        return Near(value, drift * Fraction(abs(float(value))))
    re, im = 1, 0
    for c, d in zip(ns[::2], ns[1::2], strict=True):
        re, im = re * c - im * d, re * d + im * c
    # A complex product errs by at most sqrt(5) roundings of its modulus.
    slack = drift * Fraction(math.sqrt(5) * math.hypot(re / scale, im / scale))
    return Near(Fraction(re, scale), slack), Near(Fraction(im, scale), slack)


def sum_squares(xs, dtype):
    if is_integral(dtype):
        return _wrap(sum(x * x for x in xs), dtype)
    return _relative(_squares(xs, dtype), dtype)


def norm2(xs, dtype):
    squares = _squares(xs, dtype)
    return _relative(sqrt(squares) if isinstance(squares, Fraction) else squares, dtype)


def norm1(xs, dtype):
    if dtype.kind != "c":
        return _real_sum([abs(x) for x in xs], sum_bound(dtype), 1)
    ns, scale = scaled(_parts(xs, dtype))
    moduli = (math.isqrt(c * c + d * d << 400) for c, d in zip(ns[::2], ns[1::2], strict=True))
    return _relative(Fraction(sum(moduli), scale << 200), dtype)


def norm_inf(xs, dtype):
    if dtype.kind != "c":
        largest = extreme(max, [0, *map(abs, xs)], dtype)
        return Near(Fraction(largest) if math.isfinite(largest) else largest)
    ns, scale = scaled(_parts(xs, dtype))
    square = max((c * c + d * d for c, d in zip(ns[::2], ns[1::2], strict=True)), default=0)
    return _relative(sqrt(Fraction(square, scale * scale)), dtype)


def extreme(pick, xs, dtype):
    """`pick` is min or max. NaN wins, and -0 is below +0."""
    if not xs or any(x != x for x in xs):
        return math.nan
    best = pick(xs)
    return best or pick((x for x in xs if x == 0), key=lambda zero: math.copysign(1, zero))


def peak_to_peak(xs, dtype):
    if is_integral(dtype):
        lowest, span = int(np.iinfo(dtype).min), 256**dtype.itemsize
        return (max(xs, default=0) - min(xs, default=0) - lowest) % span + lowest
    least, greatest = extreme(min, xs, dtype), extreme(max, xs, dtype)
    if not (math.isfinite(least) and math.isfinite(greatest)):
        return Near(greatest - least)
    return Near(Fraction(greatest) - Fraction(least))


def position(pick, xs, dtype, last=False):
    """NaN wins, and -0 ties with +0."""
    best = pick(xs)
    winners = [i for i, x in enumerate(xs) if x != x] or [i for i, x in enumerate(xs) if x == best]
    return winners[-1 if last else 0]
