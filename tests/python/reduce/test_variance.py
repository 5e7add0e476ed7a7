"""var, std and their nan forms keep their bounds on hostile data."""

import hostile
import numpy as np
import pytest
import tenfold
from arrays import COMPLEX, FLOATS, LAYOUTS, assert_same_bits, mask, values
from numpy.testing import assert_array_equal
from oracle import Expected, check, check_layouts, numbers
from reductions import BY_NAME, VARIANCES

VAR, STD, NANVAR, NANSTD = VARIANCES
floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)
@pytest.mark.parametrize("n", [2, 3, 17, 100, 1031])
def test_hostile_rows(dtype, n):
    a = hostile.rows(hostile.FOR_VARIANCE, n, dtype)
    check_layouts([VAR, STD.using(ddof=1)], a)
    a[mask(a.shape, 0.3)] = np.nan
    check_layouts([NANSTD], a)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_hostile_rows_longer_than_a_tile(dtype):
    a = hostile.rows(hostile.FOR_VARIANCE, 20_011, dtype)
    check_layouts([VAR], a)


@floats
def test_hostile_wide_columns(dtype):
    a = hostile.rows(hostile.FOR_VARIANCE, 700, dtype)
    wide = np.tile(a.T, (1, 41))
    for op in (VAR, NANSTD):
        expected = Expected(op, a, 1)
        for copy in op(wide, axis=0).reshape(41, -1):
            expected.check(copy)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("period", [[0.1, 0.3], [0.1, 0.2, 0.7], [1e6 + 0.1, 1e6 + 0.4], [0.1]])
@pytest.mark.parametrize("first", [None, 0.0, 1234.567])
def test_long_periodic_input_whose_roundings_all_lean_one_way(dtype, period, first):
    repeats, head = 2**19 // len(period), [] if first is None else [first]
    a = np.array(head + period * repeats, dtype)
    counts = np.array([1] * len(head) + [repeats] * len(period))
    expected = Expected(VAR, a[: len(counts)], weights=counts)
    for op in (VAR, NANVAR):
        expected.check(op(a, threads=4))
        expected.check(op(np.stack([a] * 3, axis=1), axis=0)[2])


@pytest.mark.parametrize("n", [4, 400, 100_000])
def test_a_mean_that_dwarfs_the_spread(n):
    a = 2.0**30 + np.arange(n) % 4
    expected = Expected(VAR, np.array([0.0, 1, 2, 3]))
    expected.check(np.float64(1.25))
    expected.check(tenfold.var(a))
    accumulator = tenfold.Accumulator("var")
    for start in range(0, n, 100):
        accumulator.update(a[start : start + 100])
    expected.check(accumulator.result())


@floats
@pytest.mark.parametrize("n", [1, 2, 9, 70, 1031])
def test_infinities_and_nan(dtype, n):
    a = np.ones((5, n), dtype)
    a[0, 0], a[1, -1], a[2], a[3, n // 2] = np.inf, -np.inf, np.inf, np.nan
    assert_array_equal(numbers(tenfold.var(a, 1)), [np.nan] * 4 + [0])
    check_layouts(VARIANCES, a)


@pytest.mark.parametrize("n", [2, 9, 70, 5000])
def test_float64_at_the_ends_of_its_range(n):
    top = np.finfo("f8").max
    check_layouts(VARIANCES, np.repeat([[top], [-top], [1e300], [5e-324], [1e-200]], n, axis=1))
    check_layouts(VARIANCES, np.arange(n) % 7 * np.array([[5e-324], [1e-160]]))


def test_integers_never_wrap():
    for dtype in ("i1", "u1", "i2", "i4", "u4", "i8", "u8"):
        limits = np.iinfo(dtype)
        a = np.array([[limits.min, limits.max] * 150, [limits.max - 1, limits.max] * 150], dtype)
        check_layouts([VAR, STD], a)


@pytest.mark.parametrize("ddof", [1, 2, 2.5, 3, 4, 100, -1, -0.5])
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_ddof(ddof, dtype):
    a = np.array([[1, 2, 7], [5, 5, 5]], dtype)
    # On integers the nan forms are the plain ones, which divide by zero.
    for op in VARIANCES[:2] if dtype == "i2" and ddof >= 3 else VARIANCES:
        check_layouts([op.using(ddof=ddof)], a)
        check(op.using(ddof=ddof), a[:, :0], 1)
        assert_same_bits(op(a, axis=1, correction=ddof), op(a, axis=1, ddof=ddof))


def test_too_few_elements():
    a = np.array([[1.0, 2], [3, 3]])
    assert_array_equal(tenfold.var(a, 1, ddof=2), [np.inf, np.nan])
    assert_array_equal(tenfold.nanvar(a, 1, ddof=2), [np.nan, np.nan])
    assert_array_equal(tenfold.nanstd([[1, np.nan], [1, 3]], 1, ddof=1), [np.nan, 2**0.5])


@pytest.mark.parametrize("op", VARIANCES, ids=repr)
@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("n", [3, 259])
def test_deviations_from_a_given_mean(op, dtype, n):
    ddof = 0 if dtype == "i2" else 1  # with none to spare, nanvar of integers is var, as in NumPy
    a = values((4, n), dtype, op.flavours[0])
    centres, where = values((4, 1), dtype, seed=1), mask(a.shape, 0.8)
    for keywords in ({}, {"where": where}):
        expected = [
            Expected(
                op.using(mean=numbers(centres)[i][0], ddof=ddof),
                a[i],
                **{k: x[i] for k, x in keywords.items()},
            )
            for i in range(4)
        ]
        for layout in LAYOUTS.values():
            result = op(layout(a), axis=1, mean=layout(centres), ddof=ddof, **keywords)
            for one, x in zip(expected, result, strict=True):
                one.check(x)


def test_a_given_mean_is_not_corrected():
    assert tenfold.var([1.0, 3], mean=0) == 5
    assert tenfold.var([[1, 3], [2, 6]], 0, mean=[[1.5, 2]]).tolist() == [0.25, 8.5]


@pytest.mark.parametrize("name", ["var", "std", "logsumexp"])
def test_dtype_names_the_result(name):
    a = np.float16([[-60_000, 60_000, 1], [60_000, 60_000, 60_000]])
    for dtype in ("f4", "f8"):
        check(BY_NAME[name], a, 1, dtype=dtype)
    assert tenfold.var(np.float64([0, 3]), dtype="f2") == np.float16(2.25)


@pytest.mark.parametrize("n", [2, 40, 700])
@pytest.mark.parametrize("value", [1e308, -np.finfo(float).max, 7e305])
def test_huge_equal_values_beside_gaps(value, n):
    a = np.full((9, n + 2), value)
    a[:, [0, -1]] = np.nan
    kept = ~np.isnan(a)
    for layout in LAYOUTS.values():
        x = layout(a)
        assert_array_equal(tenfold.nanvar(x, 1), np.zeros(9))
        assert_array_equal(tenfold.var(x, 1, where=kept), np.zeros(9))
        assert_array_equal(tenfold.var(x, 1, weights=kept * 0.3), np.zeros(9))


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("z", [complex(0, np.inf), complex(0, -np.inf), complex(np.inf, 0)])
@pytest.mark.parametrize("n", [2, 9, 70, 300])
def test_either_part_being_infinite_gives_nan(dtype, z, n):
    a = np.where(np.eye(n, dtype=bool), z, 1).astype(dtype)
    for axis in (0, 1):
        for function in (tenfold.var, tenfold.std, tenfold.nanvar, tenfold.nanstd):
            assert np.isnan(function(a, axis)).all()
        assert np.isnan(tenfold.var(a, axis, weights=np.ones(n))).all()
        assert np.isnan(tenfold.group_reduce(a, np.zeros(n, int), "var", axis=axis)).all()


def test_a_variance_beyond_float64_is_infinite():
    assert tenfold.var([1e308, -1e308]) == tenfold.var([1e200, -1e200]) == np.inf


def test_fractional_weights_do_not_drift_over_many_merges():
    n = 50_000
    total = tenfold.Accumulator("var")
    weight = np.array([0.1])
    for piece in np.arange(n, dtype=float).reshape(n, 1):
        total.update(piece, weights=weight)
    assert abs(total.result() / ((n * n - 1) / 12) - 1) < 2.0**-44


@pytest.mark.parametrize("name", ["mean", "nanmean", "var", "std", "nanvar"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_weights_may_add_up_to_more_than_float64_holds(name, dtype):
    function, a = getattr(tenfold, name), np.array([0.25, 0.5], dtype)
    assert function(a, weights=[1e308, 1e308]) == function(a)
    assert np.isnan(function(a, weights=[np.inf, 1]))
