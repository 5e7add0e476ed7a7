"""Covariances, correlations and fits against exact arithmetic."""

import numpy as np
import pytest
import tenfold

from lines import FLOATS, INTEGERS, assert_same, check_pairs, drawn, views_of


def all_four(x, y, axis=None, ddof=1, **options):
    return (
        tenfold.covariance(x, y, axis, ddof, **options),
        tenfold.correlation(x, y, axis, **options),
        *tenfold.linear_fit(x, y, axis, **options),
    )


def check_slices(x, y, axis, ddof=1):
    found = all_four(x, y, axis, ddof)
    x, y = np.broadcast_arrays(x, y)
    axes = np.atleast_1d(axis)
    x, y = (np.moveaxis(v, axes, range(-len(axes), 0)) for v in (x, y))
    for place in np.ndindex(found[0].shape):
        check_pairs(x[place].ravel(), y[place].ravel(), *(v[place] for v in found), ddof)


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
@pytest.mark.parametrize("other", [None, np.float64, np.int64])
def test_every_type(dtype, other):
    x, y = drawn(1, 200, dtype, gaps=0.1), drawn(2, 200, other or dtype, gaps=0.1)
    found = all_four(x, y)
    assert {v.dtype for v in found} == {
        np.dtype(dtype if other is None and dtype in FLOATS else float)
    }
    check_pairs(x, y, *found)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_length(dtype):
    for length in [*range(20), 79, 80, 81, 161, 1281, 17_000]:
        x, y = drawn(length, length, dtype, gaps=0.1), drawn(length + 1, length, dtype)
        check_pairs(x, y, *all_four(x, y, ddof=length % 3), length % 3)


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "axis"),
    [
        ((90, 4, 5), (90, 1, 1), 0),
        ((100,), (19, 100), 1),
        ((3, 1, 30), (4, 30), 2),
        ((7, 3, 30), (7, 3, 30), (2, 0)),
        ((5, 1), (1, 40), (0, 1)),
    ],
)
def test_broadcasts_and_axes(x_shape, y_shape, axis):
    check_slices(drawn(1, x_shape, float, gaps=0.1), drawn(2, y_shape, np.float32), axis)


@pytest.mark.parametrize("shape", [(3, 9000), (37, 200), (300, 3), (600, 170)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_has_the_same_bits_in_any_batch(shape, dtype):
    x, y = drawn(1, shape, dtype, gaps=0.1), drawn(2, shape[1], dtype)
    alone = np.array([tenfold.correlation(row, y) for row in x])
    for view in [x, np.asfortranarray(x), *views_of(x)[2:]]:
        assert_same(tenfold.correlation(view, y, 1), alone)
    out = np.zeros((shape[0], 2), dtype)[:, :1]
    assert_same(tenfold.correlation(x, y, 1, keepdims=True, out=out, threads=1)[:, 0], alone)


@pytest.mark.parametrize("x_scale", [1e300, 1e160, 1, 1e-170, 1e-310])
@pytest.mark.parametrize("y_scale", [1e300, 1, 1e-300])
def test_no_false_overflow_or_underflow(x_scale, y_scale):
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(2, 300)) * np.logspace(-9, 0, 300)
    x[:90] = 0
    check_pairs(x * x_scale, y * y_scale, *all_four(x * x_scale, y * y_scale))


def test_a_large_mean_costs_nothing():
    x = np.random.default_rng(1).integers(0, 9, (50, 5000)).astype(float)
    assert set(tenfold.correlation(x, x + 1e9, 1)) == {1}
    ticks = 1_700_000_000_000_000_000 + np.arange(300) * 3
    check_pairs(ticks, x[0, :300], *all_four(ticks, x[0, :300]))


def test_what_does_not_exist_is_nan():
    assert np.isnan(tenfold.correlation(np.full(999, 0.1), np.arange(999)))
    assert np.isnan(all_four([1, np.inf, 3], [1, 2, 3])).all()
    assert np.isnan(all_four(np.empty((2, 0)), 1.0, 1)).all()
    assert tenfold.linear_fit(np.empty((0, 3)), [1, 2, 3], 1)[0].shape == (0,)


def test_masks_leave_pairs_out():
    x = np.ma.array(drawn(1, (4, 50), float), mask=drawn(3, (4, 50), bool))
    y = np.ma.array(drawn(2, 50, np.int32), mask=np.arange(50) % 7 == 0)
    x[2] = np.ma.masked
    want = all_four(x.filled(np.nan), y.astype(float).filled(np.nan), 1)
    for got, plain in zip(all_four(x, y, 1), want, strict=True):
        assert got.mask.tolist() == [False, False, True, False]
        assert_same(got.filled(np.nan), plain)


def test_errors():
    with pytest.raises(ValueError, match=r"^covariance: the shapes \(3,\) and \(4,\) do not"):
        tenfold.covariance(np.ones(3), np.ones(4))
    with pytest.raises(TypeError, match=r"^correlation: y must be real"):
        tenfold.correlation([1], [1j])
    with pytest.raises(TypeError, match=r"^linear_fit: the type datetime64"):
        tenfold.linear_fit(np.arange(2).astype("M8[D]"), [1, 2])
