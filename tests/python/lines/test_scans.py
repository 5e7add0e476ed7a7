"""Every prefix against exact arithmetic."""

import itertools
import operator
from fractions import Fraction

import numpy as np
import pytest
import tenfold

from lines import (
    FLOATS,
    INTEGERS,
    assert_same,
    assert_within,
    drawn,
    numbers,
    sum_slack,
    ulp,
    views_of,
)

NUMPY = {
    "cumsum": np.cumsum,
    "cumprod": np.cumprod,
    "nancumsum": np.nancumsum,
    "nancumprod": np.nancumprod,
    "cummin": lambda x, axis=None: np.minimum.accumulate(
        x.ravel() if axis is None else x, axis or 0
    ),
    "cummax": lambda x, axis=None: np.maximum.accumulate(
        x.ravel() if axis is None else x, axis or 0
    ),
}
every_scan = pytest.mark.parametrize("name", NUMPY)


def check_sums(x, got):
    total = magnitude = Fraction(0)
    for i, value in enumerate(numbers(x)):
        total, magnitude = total + (value or 0), magnitude + abs(value or 0)
        assert_within(got[i], total, sum_slack(total, magnitude, got.dtype), got.dtype, i)


def check_products(x, got):
    for i, want in enumerate(itertools.accumulate(numbers(x), operator.mul)):
        slack = ulp(want, got.dtype) / 2 + abs(want) * (i + 1) * Fraction(2) ** -53
        assert_within(got[i], want, slack, got.dtype, i)


@every_scan
@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("length", [0, 1, 50, 3000])
def test_integers_are_numpys(name, dtype, length):
    x = drawn(1, length, dtype)
    x = x | 1 if "prod" in name and dtype is not np.bool_ else x
    assert_same(getattr(tenfold, name)(x), NUMPY[name](x))


@pytest.mark.parametrize("dtype", FLOATS)
def test_sums_of_every_length(dtype):
    for length in [*range(20), 79, 80, 81, 161, 1279, 1280, 1281, 16_700]:
        x = drawn(2 * length, length, dtype, gaps=0.1)
        check_sums(x, tenfold.nancumsum(x))
        x = x[x == x]
        check_sums(x, tenfold.cumsum(x))


@pytest.mark.parametrize("dtype", FLOATS)
def test_products_of_every_length(dtype):
    for length in [*range(12), 80, 81, 400]:
        x = np.random.default_rng(length).normal(0, 2, length).astype(dtype)
        check_products(x, tenfold.cumprod(x))


@pytest.mark.parametrize("name", ["cummin", "cummax"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes_pass_nan_on(name, dtype):
    x = drawn(2, 5000, dtype)
    x[[100, 200, 3000]] = np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        assert_same(getattr(tenfold, name)(x), NUMPY[name](x.astype(float)).astype(dtype))


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "nancumsum", "nancumprod"])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex(name, dtype):
    """These sums and products are exact."""
    x = np.random.default_rng(1).choice([1j, -1j, -1, 1 + 1j, 0.5 + 0.5j], (3, 700)).astype(dtype)
    x[1, 300] = complex(1, np.nan)
    got, want = getattr(tenfold, name)(x, 1), NUMPY[name](x, 1)
    assert got.dtype == dtype
    np.testing.assert_array_equal(got, want)


@every_scan
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("shape", [(3, 9000), (37, 200), (300, 3), (5, 21, 90), (600, 170)])
def test_a_line_has_the_same_bits_in_any_array(name, dtype, shape):
    scan = getattr(tenfold, name)
    x = (
        np.exp(np.random.default_rng(1).normal(0, 0.1, shape)).astype(dtype)
        if dtype != np.int16
        else drawn(1, shape, dtype)
    )
    alone = np.apply_along_axis(lambda line: scan(line.copy()), -1, x)
    flat = scan(x.ravel())
    for view in [x, *views_of(x)]:
        assert_same(scan(view, -1), alone)
        assert_same(scan(view), flat)
    for out in views_of(np.zeros_like(alone)):
        assert_same(scan(x, -1, out=out, threads=1).astype(alone.dtype), alone)


def test_long_sums_do_not_drift():
    np.testing.assert_array_equal(
        tenfold.cumsum(np.broadcast_to(np.float32(1), 20_000_000))[999::1000],
        np.arange(1000, 20_000_001, 1000).astype(np.float32),
    )
    np.testing.assert_allclose(
        tenfold.cumsum(np.full(3_000_000, 0.1)), np.arange(1, 3_000_001) * 0.1, rtol=2.0**-51
    )


@pytest.mark.parametrize("repeats", [1, 150])
def test_no_false_overflow_or_underflow(repeats):
    x = np.repeat([1.5e308, 1.5e308, -1.5e308, -1.5e308, 1], repeats)
    check_sums(x, tenfold.cumsum(x))
    for factors in (
        [1e200, 1e200, 1e-200, -1e-200],
        [5e-324, 1e-300, 1.7e308, 1e308],
        np.float32([1e30, 1e30, 1e-42, 1e-18]),
    ):
        x = np.repeat(factors, min(repeats, 30))
        check_products(x, tenfold.cumprod(x))


def test_infinities_and_zeros():
    inf, nan = np.inf, np.nan
    np.testing.assert_array_equal(tenfold.cumsum([1, inf, 1, -inf, 1]), [1, inf, inf, nan, nan])
    np.testing.assert_array_equal(tenfold.cumsum(np.r_[inf, np.ones(5000)]), inf)
    np.testing.assert_array_equal(tenfold.cumprod([2, inf, -1, 0, 1]), [2, inf, -inf, nan, nan])
    np.testing.assert_array_equal(tenfold.cumprod([0, 1e308, 1e308, 1e308]), 0)
    assert tenfold.cumprod([complex(inf, 1), 1]).tolist() == [complex(inf, 1)] * 2


def test_dtype_and_out():
    assert_same(tenfold.cumsum([1.9, 1.9], dtype=int), np.array([1, 2]))
    assert_same(tenfold.cumsum(np.int8([100, 100]), dtype=np.int8), np.int8([100, -56]))
    assert_same(tenfold.cumsum([False, True, False], dtype=bool), np.array([False, True, True]))
    assert_same(tenfold.cumsum(np.float32([2**24, 1]), dtype=float), np.array([2.0**24, 2**24 + 1]))
    assert tenfold.cumsum([2**62, 2**62], out=np.empty(2))[1] == 2.0**63
    assert_same(tenfold.cumsum(np.array(3.0), 0), np.array([3.0]))
    x = np.arange(5000.0)
    assert_same(tenfold.cumsum(x, out=x), np.cumsum(np.arange(5000.0)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tenfold.cumsum([1.5], out=np.zeros(1, int)), TypeError, "cumsum: cannot cast"),
        (lambda: tenfold.cumprod([1j], dtype=float), TypeError, "cumprod: cannot cast"),
        (lambda: tenfold.nancumsum([1.0], dtype=int), TypeError, "nancumsum: cannot cast"),
        (lambda: tenfold.cummax([1j]), TypeError, "cummax: the input must be real"),
        (lambda: tenfold.nancumprod([1], 1), np.exceptions.AxisError, "nancumprod: axis 1"),
        (lambda: tenfold.cumsum([1], (0,)), TypeError, "cumsum: axis must be an integer"),
        (lambda: tenfold.cumsum(np.array([1], "M8[s]")), TypeError, "cumsum: the type datetime64"),
        (lambda: tenfold.cumsum(np.array([2**62] * 3, "m8[s]")), OverflowError, "cumsum: a sum"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=f"^{words}"):
        call()


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("dtype", [float, np.int32])
def test_masked_arrays_scan_as_their_own_methods_do(axis, dtype):
    x = np.ma.array(
        drawn(1, (20, 9), np.uint8) % 2 + 1, dtype, mask=drawn(2, (20, 9), np.uint8) < 190
    )
    highest = np.ma.array(NUMPY["cummax"](x.filled(0), axis), mask=x.cumsum(axis).mask)
    for name, want in ("cumsum", x.cumsum(axis)), ("cumprod", x.cumprod(axis)), ("cummax", highest):
        got = getattr(tenfold, name)(x, axis)
        np.testing.assert_array_equal(got.mask, want.mask)
        assert_same(got.filled(0), want.filled(0))


def test_dates():
    durations = np.array([4, 1, "NaT", 7], "m8[s]")
    for name in "cumsum", "cummin", "cummax":
        assert_same(getattr(tenfold, name)(durations), NUMPY[name](durations))
    assert_same(tenfold.nancumsum(durations), np.array([4, 5, 5, 12], "m8[s]"))
    dates = np.array(["2024-03-05", "2024-03-01", "2024-04-01"], "M8[D]")
    assert_same(tenfold.cummax(dates), np.maximum.accumulate(dates))


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4"])
def test_negative_floats_wrap_into_an_unsigned_sum(dtype):
    np.testing.assert_array_equal(tenfold.cumsum([5.0, -1, -1.5], dtype=dtype), [5, 4, 3])
