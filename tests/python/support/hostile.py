"""Seeded values that break the textbook formulas. Each maker gives float64, to suit a `finfo`."""

import ml_dtypes
import numpy as np


def _offset(rng, n, info):
    return 0.77 * 2.0 ** (info.nmant - 2) + 4 * rng.standard_normal(n)


def _replaced(a, index, value):
    a[index] = value
    return a


def _reach(info):
    """The largest power of two whose squares float64 can sum."""
    return 2.0 ** min(info.maxexp - 4, 490)


def _any_exponent(rng, n, info, headroom=1):
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp - headroom, n)
    return np.ldexp(rng.uniform(-2, 2, n), exponents)


def _subnormal(rng, n, info):
    return rng.integers(-100, 100, n) * float(info.smallest_subnormal)


def _cancelling(rng, n, info):
    pairs = _any_exponent(rng, (n - 1) // 2, info)
    rest = rng.standard_normal(n - 2 * len(pairs)) * float(info.smallest_normal)
    return rng.permutation(np.concatenate([pairs, -pairs, rest]))


def _near_a_tie(rng, n, info):
    """Half an ulp above a float, and the least value there is decides which way it rounds."""
    big = 2.0 ** (info.maxexp - 3)
    pairs = _any_exponent(rng, max(n - 3, 0) // 2, info)
    nudge = rng.choice([-1, 0, 1]) * float(info.smallest_subnormal)
    tie = [big * (1 + rng.integers(2) * float(info.eps)), big * float(info.eps) / 2, nudge]
    return rng.permutation(np.concatenate([tie, pairs, -pairs, [0]])[:n])


FOR_VARIANCE = {
    "offset": _offset,
    "last bit": lambda rng, n, info: 1.5 + float(info.eps) * rng.integers(0, 2, n),
    "constant": lambda rng, n, info: np.full(n, rng.uniform(0.1, 0.2)),
    "one differs": lambda rng, n, info: _replaced(
        np.full(n, 0.1), rng.integers(n), 0.1 + float(info.eps) / 8
    ),
    "outlier first": lambda rng, n, info: _replaced(rng.standard_normal(n), 0, 2.0**info.nmant),
    "mild outlier first": lambda rng, n, info: _replaced(rng.uniform(0.1, 0.2, n), 0, 30.1),
    "zero before an offset": lambda rng, n, info: _replaced(_offset(rng, n, info), 0, 0),
    "outliers at block starts": lambda rng, n, info: _replaced(
        rng.uniform(0.1, 0.2, n), np.s_[::256], -99.9
    ),
    "step": lambda rng, n, info: _offset(rng, n, info) + 300 * (np.arange(n) > n // 3),
    "sorted": lambda rng, n, info: np.sort(_offset(rng, n, info)),
    "huge": lambda rng, n, info: _reach(info) * rng.uniform(1, 2, n),
    "tiny": lambda rng, n, info: rng.uniform(1, 2, n) / _reach(info),
    "subnormals beside one": lambda rng, n, info: _replaced(
        _subnormal(rng, n, info), rng.integers(n), 1
    ),
}

FOR_LOGSUMEXP = {
    "logits": lambda rng, n, info: 5 * rng.standard_normal(n),
    # The running maximum changes at every step, so that rescaling errors can pile up.
    "rising slowly": lambda rng, n, info: np.linspace(-1, 0, n) * rng.uniform(0.01, 1),
    "rising fast": lambda rng, n, info: np.linspace(-3000, 0, n) + rng.uniform(-1, 1),
    "falling": lambda rng, n, info: np.linspace(0, -30, n) + rng.uniform(-1, 1),
    "log probabilities": lambda rng, n, info: np.log(rng.dirichlet(np.ones(n))),
    "one above a floor": lambda rng, n, info: _replaced(
        np.full(n, -np.log(n) - rng.random()), rng.integers(n), 0
    ),
    "beyond exp": lambda rng, n, info: rng.choice([-1000, 1000]) + rng.standard_normal(n),
    "any exponent": lambda rng, n, info: _any_exponent(rng, n, info),
    "mostly -inf": lambda rng, n, info: _replaced(
        np.full(n, -np.inf), np.s_[n // 2 :: 97], rng.random()
    ),
}

FOR_SUMS = {
    "normal": lambda rng, n, info: rng.standard_normal(n),
    "any exponent": lambda rng, n, info: _any_exponent(rng, n, info, headroom=8),
    "cancelling": _cancelling,
    "near a tie": _near_a_tie,
    "subnormal": _subnormal,
    "near overflow": lambda rng, n, info: (
        float(info.max) * rng.uniform(0.99, 1, n) * np.where(np.arange(n) < n / 2, 1, -1)
    ),
    "one far smaller": lambda rng, n, info: _replaced(
        rng.standard_normal(n), rng.integers(n), float(info.smallest_subnormal)
    ),
    "growing": lambda rng, n, info: np.array(
        sorted(_any_exponent(rng, n, info, headroom=8), key=abs)
    ),
}


def rows(makers, n, dtype, seed=0):
    """A row of `n` values from each of `makers`; a complex row takes two."""
    dtype, rng = np.dtype(dtype), np.random.default_rng([seed, n])
    info = ml_dtypes.finfo(dtype)
    result = np.zeros((len(makers), n), dtype)
    for part in (result.real, result.imag) if dtype.kind == "c" else (result,):
        part[...] = [make(rng, n, info) for make in makers.values()]
    return result
