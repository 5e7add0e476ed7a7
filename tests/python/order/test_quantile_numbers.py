"""Infinities, extreme values, weights and bad arguments."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits, mask, values
from order import assert_quantiles
from support import refused

inf, nan = np.inf, np.nan


def test_a_neighbour_with_no_share_is_ignored():
    assert tenfold.percentile([7, inf, 3], [50, 100]).tolist() == [7, inf]
    assert tenfold.quantile([-inf, 1, inf], [0.25, 0.5, 0.75]).tolist() == [-inf, 1, inf]
    assert tenfold.median([inf, inf]) == inf
    assert np.isnan(tenfold.median([-inf, inf]))


def test_nothing_overflows():
    assert tenfold.quantile(np.array([-128, 127], "i1"), 0.5) == -0.5
    assert tenfold.median(np.array([3e38, 3e38], "f4")) == np.float32(3e38)
    assert tenfold.median(np.array([-(2**62) - 1, 2**62 + 3])) == 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u8"])
def test_pairs_of_extreme_values(dtype):
    if dtype[0] == "f":
        limits = np.finfo(dtype)
        sizes = [
            0,
            limits.smallest_normal * 2**10,
            1,
            1 + limits.eps,
            limits.max / 3,
            limits.max,
            inf,
        ]
        ends = np.array([*sizes, *(-size for size in sizes)], dtype)
    else:
        limits = np.iinfo(dtype)
        ends = np.array(
            [limits.min, limits.min + 1, 0, 1, 2**53 + 1, limits.max - 2, limits.max], dtype
        )
    pairs = np.array(list(itertools.combinations_with_replacement(ends, 2)), dtype)
    for q in (0.5, 0.25, 0.1, 0.999):
        assert_quantiles(tenfold.quantile(pairs, q, 1), pairs, q, 1)


def test_subnormals_stay_between_their_neighbours():
    tiny = 5e-324
    got = tenfold.quantile([3 * tiny, 9 * tiny], np.linspace(0, 1, 61))
    assert abs(got / tiny - np.linspace(3, 9, 61)).max() <= 1
    assert (np.diff(got) >= 0).all()


def test_a_slice_of_nan_spoils_no_other():
    a = np.array([[nan, 1, 5], [nan, 3, nan]] * 3)
    for b in (a, np.tile(a, 9), np.tile(a, (400, 1))):
        assert_same_bits(tenfold.nanmedian(b, 0)[:3], np.array([nan, 2, 5]))
        assert_same_bits(tenfold.median(b, 0)[:3], np.array([nan, 2, nan]))


def test_the_input_is_never_written():
    a = values(1000, "f8")
    before = a.copy()
    tenfold.median(a, overwrite_input=True)
    assert_same_bits(a, before)


def test_an_output_that_overlaps_the_input():
    a = values((5, 40), "f8")
    want = tenfold.median(a, 0)
    assert tenfold.median(a, 0, out=a[0]).base is not None
    assert_same_bits(a[0], want)


def by_exact_weights(a, weights, level):
    order = np.argsort(a)
    order = order[weights[order] > 0]
    totals = np.cumsum(weights[order])
    return a[order[np.argmax(totals / totals[-1] >= level)]]


@pytest.mark.parametrize("dtype", ["?", "u1", "f2", "i4", "f4", "u8", "f8"])
@pytest.mark.parametrize("n", [1, 2, 9, 1025, 2**15, 2**15 + 1, 100_000])
def test_whole_weights(n, dtype):
    a, weights = values(n, dtype).astype(dtype), np.random.default_rng(n).integers(0, 4, n)
    a, weights[0], levels = (a != 0 if dtype == "?" else a), 1, [0, 0.1, 0.5, 0.77, 1]
    got = tenfold.quantile(a, levels, method="inverted_cdf", weights=weights)
    assert got.tolist() == [by_exact_weights(a, weights, level) for level in levels]


@pytest.mark.parametrize("axis", [0, 1, (2, 0), None])
@pytest.mark.parametrize("q", [np.linspace(0, 1, 11), np.linspace(0, 1, 11, dtype="f4")])
def test_weights_round_as_in_numpy(q, axis):
    a = values((10, 20, 3), "f8")
    shape = a.shape if axis is None else [a.shape[i] for i in np.atleast_1d(axis)]
    for weights in (np.full(shape, 0.1), np.random.default_rng(1).random(shape)):
        keywords = {"method": "inverted_cdf", "weights": weights}
        assert_same_bits(
            tenfold.quantile(a, q, axis, **keywords), np.quantile(a, q, axis, **keywords)
        )


def test_what_weights_leave_out():
    keywords = {"q": [0, 0.5, 1], "method": "inverted_cdf"}
    assert tenfold.quantile([nan, 1, 2, 3], weights=[0, 0, 1, 1], **keywords).tolist() == [2, 2, 3]
    assert tenfold.nanquantile([nan, 1, 2], weights=[9, 1, 2], **keywords).tolist() == [1, 2, 2]
    assert np.isnan(tenfold.quantile([nan, 1], weights=[1, 1], **keywords)).all()
    assert np.isnan(tenfold.nanquantile([nan], weights=[1], **keywords)).all()
    a, where = values(50_000, "f4"), mask(50_000)
    want = tenfold.quantile(a, where=where, **keywords)
    assert_same_bits(
        tenfold.quantile(a, where=where, weights=np.where(where, 2, -1), **keywords), want
    )


@pytest.mark.parametrize(
    ("weights", "words"),
    [([1, -1], "non-negative"), ([1, nan], "finite"), ([1e308] * 2, "total"), ([0, 0], "all zero")],
)
def test_bad_weights(weights, words):
    with refused(ValueError, "quantile", words):
        tenfold.quantile([1, 2], 0.5, method="inverted_cdf", weights=weights)


@pytest.mark.parametrize("level", [-0.1, 1.5, nan, inf, [0.5, 2]])
def test_a_bad_level_leaves_the_output(level):
    out = np.full(np.shape(level), 7.0)
    with refused(ValueError, "nanquantile", "[0, 1]"):
        tenfold.nanquantile([1, 2], level, out=out)
    assert (out == 7).all()
    with refused(ValueError, "quantile", "[0, 1]"):
        tenfold.quantile(np.ones((0, 2)), level, 1)


def test_what_else_is_refused():
    with refused(ValueError, "percentile", "[0, 100]", "101"):
        tenfold.percentile([1], 101)
    with refused(ValueError, "quantile", "'hazen'", "'cubic'"):
        tenfold.quantile([1], 0.5, method="cubic")
    with refused(ValueError, "quantile", "inverted_cdf"):
        tenfold.quantile([1], 0.5, weights=[1])
    with refused(TypeError, "median", "complex128"):
        tenfold.median([1j])
    with refused(TypeError, "quantile", "levels", "complex128"):
        tenfold.quantile([1], 0.5j)
    with refused(TypeError, "quantile", "object"):
        tenfold.quantile([1], Fraction(1, 2))
    with refused(TypeError, "median", "int64"):
        tenfold.median([1, 2], out=np.zeros((), "i8"))
    with refused(ValueError, "quantile", "(2, 3)"):
        tenfold.quantile(np.ones((3, 4)), [0, 1], 1, out=np.zeros(3))
    with refused(np.exceptions.AxisError, "median", "2"):
        tenfold.median([1], 2)
    with refused(ValueError, "quantile", "no element", "floats"):
        tenfold.quantile([1], 0.5, method="lower", where=False)


def test_the_last_bit_does_not_depend_on_other_slices():
    rows = np.array([[-3, 1954]] * 4 + [[2**60] * 2])
    levels = np.random.default_rng(0).random(500) / 100
    alone, beside = (tenfold.quantile(a, levels, 1)[:, 0] for a in (rows[:4], rows))
    assert alone.tolist() == beside.tolist()
    rows = np.array([[-1.5e-323, 1.9e-322]] * 4 + [[1, np.nan]])
    assert tenfold.median(rows[:4], 1)[0] == tenfold.median(rows, 1)[0] == 9e-323


@pytest.mark.parametrize("dtype", ["i8", "u8"])
@pytest.mark.parametrize("q", [0.5, 0.3, 2.0**-12, 2.0**-13, 1e-30, 5e-324])
def test_integers_with_bits_to_spare_are_rounded_once(dtype, q):
    rng, info = np.random.default_rng(4), np.iinfo(dtype)
    # Each is halfway between two float64, or next to such a point.
    starts = [
        sign * (2**power + 2 ** (power - 53) * odd) + off
        for sign in (1, -1)
        for power in range(57, 64)
        for odd in (1, 3)
        for off in (-1, 0, 1)
    ]
    pairs = [(x, x + int(gap)) for x in starts for gap in (1, 2, rng.integers(2**40))]
    pairs = [(x, y) for x, y in pairs if info.min <= x and y <= info.max]
    want = [float(x + (y - x) * Fraction(q)) for x, y in pairs]
    assert tenfold.quantile(np.array(pairs, dtype), q, 1).tolist() == want
