"""weights= on means and variances."""

import hostile
import numpy as np
import pytest
import tenfold
from arrays import BOOL, DTYPES, FLOATS, INTEGERS, LAYOUTS, Fence, mask, values
from numpy.testing import assert_array_equal
from oracle import Expected, check, check_layouts
from reductions import BY_NAME, VARIANCES, WEIGHTED

MEAN, VAR = BY_NAME["mean"], BY_NAME["var"]
every_weighted = pytest.mark.parametrize("op", WEIGHTED, ids=repr)


def weights(shape, dtype="f8", seed=1):
    """Not negative, and a fifth of them zero."""
    w = np.random.default_rng(seed).uniform(0.01, 100, shape)
    return np.where(mask(shape, 0.8, seed), w, 0).astype(dtype)


@every_weighted
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_type_of_input(op, dtype):
    a = values((3, 67), dtype, op.flavours[0])
    check_layouts([op], a, weights=weights(a.shape))


@pytest.mark.parametrize("dtype", [BOOL, *INTEGERS, *FLOATS], ids=str)
def test_every_type_of_weight(dtype):
    w = mask((3, 67)) if dtype == BOOL else weights((3, 67), dtype)
    for data_type in ("f2", "f4", "f8"):
        check_layouts([MEAN, VAR], values((3, 67), data_type), weights=w)


@pytest.mark.parametrize("op", [MEAN, BY_NAME["nanvar"]], ids=repr)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_length(op, dtype):
    fence, other_fence = Fence(), Fence()
    for n in [*range(1, 35), 63, 65, 129]:
        a, w = values((5, n), dtype, op.flavours[0], n), weights((5, n), dtype, n)
        for axis in (0, 1):
            result = op(fence.place(a), axis=axis, weights=other_fence.place(w))
            Expected(op, a, axis, weights=w).check(result, f"for length {n}, axis {axis}")


@every_weighted
def test_shapes_of_weights(op):
    a = values((5, 5, 5), "f4", op.flavours[0])  # a cube, where a wrong axis would still fit
    for axis in (0, 1, -1):
        check(op, a, axis, weights=weights(5))
        check(op, a, axis, weights=[1, 2, 3, 4, 5], keepdims=True)
    for shape in ((5, 1, 1), (1, 5, 1), (1, 1, 5), (5, 1, 5), (1, 1, 1)):
        for axis in (None, 1, (0, 2), ()):
            check(op, a, axis, weights=weights(shape) + 1)
    for layout in LAYOUTS.values():
        check(op, a, (0, 1), weights=layout(weights(a.shape)), where=mask((5, 5)))
    check(op, a[0, 0], weights=weights(5))
    check(op, a[:, :0], 1, weights=np.ones(0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n", [3, 100, 1031])
@pytest.mark.parametrize("kind", ["uniform", "wide", "light first", "heavy last", "zero first"])
def test_hostile_rows(dtype, n, kind):
    a = hostile.rows(hostile.FOR_VARIANCE, n, dtype)
    rng = np.random.default_rng(n)
    w = rng.uniform(0.5, 1, a.shape) / 1024
    if kind == "wide":
        w = np.ldexp(w, rng.integers(-20, 10, a.shape))
    elif kind == "light first":
        w[:, 0] *= 2.0**-40
    elif kind == "heavy last":
        w[:, :-1] *= 2.0**-25
    elif kind == "zero first":
        w[:, : n // 2] = 0
    # The weights could make the variance of these subnormal.
    kept = [name != "tiny" for name in hostile.FOR_VARIANCE]
    check_layouts([MEAN, VAR], a[kept], weights=w[kept].astype(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_long_periodic_input_whose_roundings_all_lean_one_way(dtype):
    a, w = np.array([1e3 + 0.1, 1e3 + 0.3, 1e3 + 0.7], dtype), np.array([0.1, 0.7, 0.3], dtype)
    long, long_weights = np.tile(a, 2**18), np.tile(w, 2**18)
    for op in (MEAN, VAR):
        expected = Expected(op, a, weights=w)
        expected.check(op(long, weights=long_weights, threads=4))
        expected.check(op(np.stack([long] * 3, axis=1), axis=0, weights=long_weights)[2])


@pytest.mark.parametrize("op", VARIANCES, ids=repr)
@pytest.mark.parametrize("ddof", [0, 1, 2.5])
def test_weights_are_frequencies(op, ddof):
    a, counts = values((3, 40), "f8", op.flavours[0]), np.arange(40) % 4
    expected = Expected(op.using(ddof=ddof), np.repeat(a, counts, axis=1), 1)
    expected.check(op(a, axis=1, weights=counts, ddof=ddof))


@every_weighted
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("n", [3, 70])
def test_a_zero_weight_leaves_its_element_out(op, dtype, n):
    a, w = values((6, n), dtype), weights((6, n))
    w[0], w[1, 0], w[2, -1] = 0, 0, -0.0
    a[w == 0] = np.resize([np.nan, np.inf, -np.inf, 60_000], np.count_nonzero(w == 0))
    assert np.isnan(op(a, axis=1, weights=w)[0])
    check_layouts([op], a, weights=w)


@every_weighted
def test_the_weight_of_a_masked_element_is_ignored(op):
    where, w = np.array([[1, 0, 1, 0, 0]], bool), np.array([[1, np.nan, 3, -1, np.inf]])
    check_layouts([op], np.float32([[1, 2, 3, 4, 5]]), where=where, weights=w)


def test_a_skipped_nan_drops_its_weight():
    assert tenfold.nanmean([1, np.nan, 3], weights=[1, 5, 3]) == 2.5
    assert tenfold.nanvar(np.float32([1, np.nan, 3]), weights=[1, 5, 3]) == 0.75
    assert np.isnan(tenfold.mean([1, np.nan, 3], weights=[1, 5, 3]))


@pytest.mark.parametrize("n", [2, 70])
def test_negative_weights_and_zero_totals(n):
    a, w = values((3, n), "f4"), np.ones((3, n))
    w[0, -1], w[1, ::2] = -0.25, -1
    check_layouts(WEIGHTED, a, weights=w)
    assert_array_equal(np.isnan(tenfold.mean(a, 1, weights=w)), [False, True, False])
    assert_array_equal(np.isnan(tenfold.var(a, 1, weights=w)), [True, True, False])


def test_infinite_elements():
    a = np.array([[np.inf, 1, 2], [1, 2, -np.inf], [np.inf, 1, -np.inf]])
    check_layouts(WEIGHTED, a, weights=np.array([0.5, 2, 3]))


@pytest.mark.parametrize("axis", [(1, 2), (2, 1), (0, 2), (-1, 0), (2, 0, 1)])
def test_weights_may_have_the_shape_of_the_listed_axes(axis):
    a = np.arange(24.0).reshape(2, 3, 4) ** 2
    weights = np.random.default_rng(0).integers(1, 9, [a.shape[k] for k in axis])
    order = np.argsort([k % 3 for k in axis])
    shape = [n if k in {i % 3 for i in axis} else 1 for k, n in enumerate(a.shape)]
    full = np.broadcast_to(weights.transpose(order).reshape(shape), a.shape)
    wanted = (a * full).sum(axis) / full.sum(axis)
    np.testing.assert_array_equal(tenfold.mean(a, axis, weights=weights), wanted)
    pieces = tenfold.Accumulator("mean", axis).update(a, weights=weights)
    np.testing.assert_array_equal(pieces.result(), wanted)
    labels = np.zeros(weights.shape, int)
    groups = tenfold.group_reduce(a, labels, "mean", axis=axis, weights=weights)
    np.testing.assert_array_equal(groups.squeeze(), wanted)
    spread = tenfold.var(a, axis, weights=weights)
    np.testing.assert_allclose(spread, tenfold.var(a, axis, weights=full), rtol=2**-43)
