"""As exact.py, for variances, logsumexp and counts."""

import math
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction

import ml_dtypes
from arrays import is_integral
from exact import Near, Within, scaled, split, sqrt, ulp_exponent


def _info(dtype):
    return ml_dtypes.finfo("f8" if is_integral(dtype) else dtype)


def _squared_deviations(xs, ws, centre):
    """From the weighted mean, unless a `centre` is given. `ws` are integers."""
    (*ns, c), scale = scaled([*xs, centre or 0])
    if centre is not None:
        return Fraction(sum((n - c) ** 2 for n in ns), scale * scale)
    terms = [n * w for n, w in zip(ns, ws, strict=True)]
    squares = sum(n * term for n, term in zip(ns, terms, strict=True))
    return Fraction(squares * sum(ws) - sum(terms) ** 2, sum(ws) * scale * scale)


def variance(xs, dtype, ddof=0, weights=None, mean=None, root=False, skips_nan=False):
    parts = split(xs, dtype)
    ws, unit = ([1] * len(xs), 1) if weights is None else scaled(weights)
    if not xs or min(ws) < 0 or not all(math.isfinite(x) for part in parts for x in part):
        return Near(math.nan)
    centres = (None, None) if mean is None else (mean.real, mean.imag)
    squares = sum(_squared_deviations(p, ws, c) for p, c in zip(parts, centres, strict=False))
    divisor = sum(ws) - Fraction(ddof) * unit
    if divisor <= 0:
        return Near(math.inf if squares and not skips_nan else math.nan)

    value, info = sqrt(squares / divisor) if root else squares / divisor, _info(dtype)
    if 0 < value * 2**1022 < 1:  # the last place of a subnormal is coarser than the bound
        return Near(value, value / 2**44)
    if info.nmant == 52:
        return Within(value - value / 2**44, value + value / 2**44)
    # Half an ulp, and rounding adds the other half.
    return Near(value, Fraction(2) ** (ulp_exponent(value, info) - 1) if value else value)


def logsumexp(xs, dtype):
    if any(x != x for x in xs):
        return math.nan
    top, info = max(xs, default=-math.inf), _info(dtype)
    if math.isinf(top):
        return top
    counts = [(x, count) for x, count in Counter(xs).items() if x - top > -80]
    if info.nmant < 52:  # float64 has 29 bits to spare, and is much faster than decimals
        log = math.log(math.fsum(count * math.exp(x - top) for x, count in counts))
    else:
        with localcontext() as context:
            context.prec = 24
            log = sum(count * (Decimal(x) - Decimal(top)).exp() for x, count in counts).ln()
    value = Fraction(top) + Fraction(log)
    bound = 4 * max(1, abs(Fraction(top)), abs(value)) / Fraction(2**info.nmant)
    return Within(max(value - bound, float(top)), value + bound)


def any_nonzero(xs, dtype):
    return any(xs)


def all_nonzero(xs, dtype):
    return all(xs)


def count_nonzero(xs, dtype):
    return len(xs) - xs.count(0)


def count(xs, dtype):
    return len(xs)
