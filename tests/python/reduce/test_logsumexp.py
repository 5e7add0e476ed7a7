"""logsumexp keeps its bound on hostile data."""

import math

import hostile
import ml_dtypes
import numpy as np
import pytest
import tenfold
from arrays import FLOATS, LAYOUTS, assert_same_bits, values
from numpy.testing import assert_array_equal
from oracle import Expected, check, check_layouts, numbers
from reductions import BY_NAME

LOGSUMEXP = BY_NAME["logsumexp"]
floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)


@floats
@pytest.mark.parametrize("n", [2, 3, 17, 100, 2503])
def test_hostile_rows(dtype, n):
    a = hostile.rows(hostile.FOR_LOGSUMEXP, n, dtype)
    check_layouts([LOGSUMEXP], a)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: np.repeat(np.linspace(-0.3, 0, 4001), 64) - 12,
        lambda: np.repeat(np.linspace(-40, 0, 4001), 64) - 9,
        lambda: np.concatenate([[0], np.tile([-12.1, -12.7, -13.3], 90_000)]),
        lambda: np.concatenate([np.full(2**18, -12.6), [0]]),
        lambda: np.concatenate([[0], np.full(2**18, -37.5)]),
        lambda: np.concatenate([[0], np.full(2**18, -17.5)]),
    ],
    ids=[
        "rising slowly",
        "rising",
        "periodic",
        "maximum last",
        "lost in float64",
        "lost in float32",
    ],
)
def test_long_input_whose_roundings_all_lean_one_way(dtype, make):
    a = make().astype(dtype)
    expected = Expected(LOGSUMEXP, a)
    expected.check(tenfold.logsumexp(a, threads=4))
    expected.check(tenfold.logsumexp(np.stack([a] * 3, axis=1), 0)[2])
    accumulator = tenfold.Accumulator("logsumexp")
    for piece in np.array_split(a, 2000):
        accumulator.update(piece)
    expected.check(accumulator.result())


@floats
@pytest.mark.parametrize("n", [2, 9, 70, 1031])
def test_infinities_and_nan(dtype, n):
    a = np.zeros((7, n), dtype)
    a[0], a[1], a[2, 0], a[3, -1], a[4, n // 2] = -np.inf, np.inf, np.inf, np.inf, np.nan
    a[5, 0] = a[6, -1] = np.inf
    a[5, -1] = a[6, 0] = np.nan
    for layout in LAYOUTS.values():
        assert_array_equal(
            numbers(tenfold.logsumexp(layout(a), 1)), [-np.inf] + [np.inf] * 3 + [np.nan] * 3
        )
    hidden = np.full((n, n), -np.inf, dtype)
    np.fill_diagonal(hidden, np.nan)
    for axis in (0, 1):
        assert np.isnan(numbers(tenfold.logsumexp(hidden, axis))).all()


@floats
def test_no_false_overflow(dtype):
    top = float(ml_dtypes.finfo(dtype).max)
    check_layouts(
        [LOGSUMEXP],
        np.array([[1000, 1000], [-1000, -1000], [top, top], [-top, top], [-top, -top]], dtype),
    )


def test_known_values():
    assert abs(check(LOGSUMEXP, np.array([1000, 1000])) - (1000 + math.log(2))) < 1e-12
    assert_array_equal(tenfold.logsumexp(np.empty((3, 0)), 1), [-np.inf] * 3)


@floats
def test_a_single_element_gives_itself(dtype):
    a = values((300, 1), dtype, "special")
    assert_same_bits(tenfold.logsumexp(a, 1), a[:, 0])
    padded = np.full((300, 37), -np.inf, dtype)
    padded[np.arange(300), np.arange(300) % 37] = a[:, 0]
    for layout in LAYOUTS.values():
        assert_same_bits(tenfold.logsumexp(layout(padded), 1), a[:, 0])
