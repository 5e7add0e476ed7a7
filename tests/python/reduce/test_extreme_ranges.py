"""Results that are representable, though their sums, squares or partial products are not."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import tenfold
from routes import results_by_route

BIGGEST = np.finfo(np.float64).max
LEAST = Fraction(2) ** -1074
LENGTHS = [2, 3, 7, 8, 17, 33, 130, 300, 5000]


def exactly(values):
    return [Fraction(int(x)) if isinstance(x, np.integer) else Fraction(float(x)) for x in values]


def mean_of(xs, ws):
    return sum(x * w for x, w in zip(xs, ws, strict=True)) / sum(ws)


def variance_of(xs, ws):
    mean = mean_of(xs, ws)
    return mean_of([(x - mean) ** 2 for x in xs], ws)


def root_of(square):
    return Fraction(math.isqrt(int(square * 4**1200)), 2**1200)


def check(name, values, wanted, slack, weights=None, **keywords):
    for route, result in results_by_route(name, values, weights, **keywords):
        assert np.isfinite(result), route
        assert abs(Fraction(float(result)) - wanted) <= slack + LEAST, (route, result)


@pytest.mark.parametrize(
    ("name", "values", "weights", "wanted"),
    [
        ("mean", [1.5e308, 1.5e308], None, 1.5e308),
        ("mean", [BIGGEST] * 301, None, BIGGEST),
        ("mean", [BIGGEST] * 7, [0.3] * 7, BIGGEST),
        ("sum", [1.5e308, 1.5e308, -1.5e308], None, 1.5e308),
        ("std", [1e200, 3e200], None, 1e200),
        ("std", [1e-200, 3e-200], None, 1e-200),
        ("std", [BIGGEST, -BIGGEST] * 20, None, BIGGEST),
        ("std", [0, 3e-200, -3e-200, 0, 0, 0, 0, 0], None, 1.5e-200),
        ("var", [1.2e154, -1.2e154] * 9, None, 1.44e308),
        ("mean", [1e10, 3e10], [1e300, 1e300], 2e10),
        ("mean", [1, 3], [1.5e308, 1.5e308], 2),
        ("mean", [1e-200, 3e-200], [1e-200, 1e-200], 2e-200),
        ("mean", [1e-300, 1e300], [1e300, 1e-300], 2e-300),
        ("var", [0, 1e300], [1e300, 1e-300], 1),
        ("std", [1, 3], [1.5e308, 1.5e308], 1),
        ("std", [1, 1.5], [5e-324, 5e-324], 0.25),
        ("prod", [1e200, 1e200, 1e-200, 1e-200], None, 1),
        ("prod", [5e-324] * 40 + [2.0**537] * 80, None, 1),
    ],
)
def test_small_cases(name, values, weights, wanted):
    check(name, np.array(values, float), Fraction(wanted), Fraction(wanted) / 2**49, weights)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("scale", [1.7e308, 1e200, 1e154, 1e-154, 1e-200, 1e-305])
def test_means_and_deviations_keep_their_bounds_at_any_scale(scale, length):
    random = np.random.default_rng(length)
    for values in (random.uniform(-1, 1, length), random.uniform(0.999, 1, length)):
        values = values * scale
        xs, ones = exactly(values), [1] * length
        check("mean", values, mean_of(xs, ones), mean_of(list(map(abs, xs)), ones) / 2**47)
        deviation = root_of(variance_of(xs, ones))
        check("std", values, deviation, deviation / 2**44)


@pytest.mark.parametrize("length", LENGTHS[:-1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("exponents", [(306, 308), (-320, -318), (-300, 300), (-280, -270)])
def test_weights_of_any_size(exponents, dtype, length):
    random = np.random.default_rng(length)
    weights = 10 ** random.uniform(*exponents, length)
    weights[2::5] = 0
    scales = {np.float32: [1e30, 1e-30], np.float64: [1e250, 1, 1e-250], np.int64: [1e18]}[dtype]
    for scale in scales:
        values = (random.uniform(1, 2, length) * scale).astype(dtype)
        xs, ws = exactly(values), exactly(weights)
        bits, least = (23, Fraction(2) ** -149) if dtype is np.float32 else (44, 0)
        mean, deviation = mean_of(xs, ws), root_of(variance_of(xs, ws))
        check("mean", values, mean, mean / 2**bits, weights)
        check("std", values, deviation, deviation / 2**bits + least, weights)


@pytest.mark.parametrize("length", LENGTHS)
def test_bfloat16_near_its_limit(length):
    values = np.full(length, 3e38, ml_dtypes.bfloat16)
    check("mean", values, Fraction(float(values[0])), 0)
    values[1 + length // 2 :] *= -1
    check("mean", values, sum(exactly(values)) / length, Fraction(2**128, 2**8 * length))


def test_complex_parts_keep_their_own_ranges():
    values = np.full(50, 1.5e308 + 1e-300j)
    for route, mean in results_by_route("mean", values):
        np.testing.assert_allclose([mean.real, mean.imag], [1.5e308, 1e-300], 1e-14, 0, route)
    for scale in (1e200, 1e-200):
        values = np.array([3 + 4j, -3 - 4j] * 10) * scale
        check("std", values, Fraction(5 * scale), Fraction(scale) / 2**44)


@pytest.mark.parametrize("scale", [1e200, 1e-200, 8e307])
def test_deviations_from_a_given_mean(scale):
    values = np.array([2, -1] + [-2] * 23) * scale
    assert tenfold.std(values, mean=-2 * scale) == pytest.approx(17**0.5 / 5 * scale, 1e-15, 0)


def test_what_cannot_be_represented_is_still_infinite_or_nan():
    huge = np.full(40, 1.5e308)
    for name, values, wanted in [
        ("sum", huge, np.inf),
        ("var", huge * np.resize([1, -1], 40), np.inf),
        ("mean", np.append(-huge, np.inf), np.inf),
        ("mean", np.append(huge, [np.inf, -np.inf]), np.nan),
        ("std", np.append(huge, np.inf), np.nan),
        ("prod", huge, np.inf),
        ("prod", 1 / huge, 0),
        ("prod", np.append(huge, 0), 0),
        ("prod", np.append(1 / huge, -np.inf), -np.inf),
    ]:
        for route, result in results_by_route(name, values):
            np.testing.assert_equal(result, wanted, f"{name}, {route}")


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(("dtype", "reach"), [("f8", 1000), ("f4", 120), ("c16", 1000)])
def test_products_whose_partial_products_leave_the_range(dtype, reach, length):
    random = np.random.default_rng(length)
    powers = random.integers(reach // 2, reach, length)
    fractions = random.uniform(0.9, 1.1, 2 * length).astype(np.finfo(dtype).dtype)
    values = np.ldexp(fractions, np.concatenate([powers, -powers])).astype(dtype)
    wanted = math.prod(exactly(fractions))
    slack = wanted * (Fraction(2 * length, 2**53) + (Fraction(1, 2**24) if dtype == "f4" else 0))
    for route, result in results_by_route("prod", values * (1j if dtype == "c16" else 1)):
        result = result.real * (-1) ** length if dtype == "c16" else result
        assert abs(Fraction(float(result)) - wanted) <= slack, route


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_what_is_left_out_does_not_spoil_an_infinite_complex_product(dtype):
    for route, result in results_by_route("prod", np.array([complex(np.inf, 1), 1, 1], dtype)):
        assert result == complex(np.inf, 1), route


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("dtype", "base"),
    [
        ("i8", 17 * 10**17),
        ("i8", -(2**63)),
        ("i8", 2**63 - 2**40),
        ("i8", -5),
        ("u8", 2**64 - 2**40 + 1000),
    ],
)
def test_variances_of_integers_that_float64_cannot_hold(dtype, base, length):
    random = np.random.default_rng(length)
    for spread in (2, 3, 1000, 2**39):
        values = np.array([base + int(k) for k in random.integers(0, spread, length)], dtype)
        for weights in (None, random.integers(1, 9, length)):
            ws = [1] * length if weights is None else exactly(weights)
            variance = variance_of(exactly(values), ws)
            check("var", values, variance, variance / 2**44, weights)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_integer_deviations_from_a_given_mean(dtype):
    base = 17 * 10**17
    values = np.array([base + 1, base + 3] * 20, dtype)
    for mean in (base + 2, np.uint64(base + 2)):
        assert tenfold.var(values, mean=mean) == 1
    assert tenfold.var(np.array([1, 3], dtype), mean=np.int8(-1)) == 10
    assert tenfold.std(np.array([0], dtype), mean=np.uint64(2**63)) == 2.0**63
    assert tenfold.var(values, mean=float(base)) == 5


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("ddof", [0, 1])
def test_the_truncated_deviation_of_durations_is_exact(length, ddof):
    random = np.random.default_rng(length)
    for values in (
        random.integers(-(2**62), 2**62, length),
        2**62 + random.integers(0, 50, length),
        np.resize([2**63 - 1, 2**63 - 1 - 6 * 10**17], length),
    ):
        variance = variance_of(exactly(values), [1] * length) * length / (length - ddof)
        for route, result in results_by_route("std", values.view("m8[ns]"), ddof=ddof):
            assert result.view("i8") == math.isqrt(int(variance)), route


def log_sum_exp_of(values):
    with localcontext() as context:
        context.prec = 400
        distinct, counts = np.unique(values, return_counts=True)
        terms = (Decimal(float(x)).exp() * int(n) for x, n in zip(distinct, counts, strict=True))
        return Fraction(sum(terms).ln())


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("dtype", "depth"),
    [("f8", 10), ("f8", 40), ("f8", 200), ("f8", 700), ("f4", 10), ("f4", 40), ("f4", 84)],
)
def test_logsumexp_keeps_its_digits_near_zero(dtype, depth, length):
    values = (-depth - np.random.default_rng(length).integers(0, 24, length) / 8).astype(dtype)
    values[length // 3] = 0
    wanted = log_sum_exp_of(values)
    check("logsumexp", values, wanted, wanted * 8 * Fraction(float(np.finfo(dtype).eps)))


@pytest.mark.parametrize("keywords", [{}, {"dtype": float}, {"weights": [1, 2]}])
def test_nanmean_of_floats_refuses_an_integer_out(keywords):
    out = np.full((), 7)
    with pytest.raises(TypeError, match="int64 cannot hold"):
        tenfold.nanmean([1.0, 2.5], out=out, **keywords)
    assert out == 7
    assert tenfold.mean([1.0, 2.5], out=out) == 1
    assert tenfold.nanmean([2, 3], out=out) == 2
