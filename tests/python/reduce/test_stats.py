"""stats and minmax give the bits of the separate calls."""

import numpy as np
import pytest
import tenfold
from arrays import COMPLEX, DTYPES, LAYOUTS, assert_same_bits, mask, values
from fingerprint import cancelling
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reductions import BY_NAME, REDUCTIONS
from strategies import axes, shapes, views
from support import refused

NAMES = list(dict.fromkeys(op.name for op in REDUCTIONS))
SUMMARY = ["mean", "std", "min", "max"]


def named(*stems):
    return {name for name in NAMES if name.removeprefix("nan") in stems}


TAKERS = {
    "where": set(NAMES),
    "keepdims": set(NAMES),
    "weights": named("mean", "var", "std"),
    "ddof": named("var", "std"),
    "exact": named("sum", "mean"),
    "initial": named("sum", "prod", "min", "max"),
    "ord": named("norm"),
    "last": named("argmin", "argmax"),
    "fill_value": named("argmin", "argmax"),
    "dtype": named("sum", "prod", "mean", "var", "std", "sum_squares", "norm", "logsumexp"),
}


def names_for(dtype):
    return [name for name in NAMES if np.dtype(dtype).newbyteorder("=") in BY_NAME[name].dtypes]


def assert_as_separate_calls(a, names, axis, threads=None, **options):
    options = {k: x for k, x in {"fill_value": -1, **options}.items() if TAKERS[k] & set(names)}
    results = tenfold.stats(a, names, axis, threads=threads, **options)
    assert list(results) == list(names)
    for name, result in results.items():
        want = getattr(tenfold, name)(
            a, axis, **{k: x for k, x in options.items() if name in TAKERS[k]}
        )
        assert type(result) is type(want), name
        assert_same_bits(result, want)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_everything_at_once(dtype):
    for a in (cancelling((5, 259, 7), dtype), values((5, 259, 7), dtype, "factors with gaps")):
        for layout in LAYOUTS.values():
            for axis in (None, 0, 1, 2, (0, 2), ()):
                assert_as_separate_calls(layout(a), names_for(dtype), axis)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(200_003, 3), (3, 200_003), (773, 787), (37, 13, 1201)], ids=str)
def test_large_inputs_at_any_thread_count(dtype, shape):
    a = cancelling(shape, dtype)
    long_axis = int(np.argmax(shape))
    assert_as_separate_calls(a, NAMES, long_axis, threads=3)
    for axis in (None, 0, 1):
        assert_as_separate_calls(a, SUMMARY, axis, threads=1)
        assert_as_separate_calls(a, ["sum", "argmax", "nanvar"], axis, threads=7)


@pytest.mark.parametrize("first", NAMES)
def test_every_pair(first):
    a = cancelling((19, 1031))
    for second in (name for name in NAMES if name != first):
        for axis in (0, 1):
            assert_as_separate_calls(a, [first, second], axis)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"where": mask((37, 259)), "initial": 2},
        {"weights": abs(values((37, 259), "f4", "factors"))},
        {"weights": np.arange(259)[None], "where": mask(259), "initial": 2},
        {"ddof": 1, "last": True, "ord": 1, "keepdims": True},
        {"exact": True, "ord": np.inf, "initial": 3},
        {"dtype": "f4"},
        {"dtype": "f8"},
    ],
    ids="-".join,
)
def test_each_option_goes_to_the_reductions_that_take_it(dtype, options):
    a = cancelling((37, 259), dtype)
    for axis in (None, 0, 1):
        assert_as_separate_calls(a, NAMES, axis, **options)


@settings(max_examples=150)
@given(data=st.data())
def test_random_views(data):
    a = data.draw(views(shape=data.draw(shapes(max_size=5000).filter(all))))
    names = data.draw(st.lists(st.sampled_from(names_for(a.dtype)), min_size=1, unique=True))
    assert_as_separate_calls(a, names, data.draw(axes(a.ndim)))


def test_names():
    a = np.array([[3.0, 1], [2, 6]])
    assert tenfold.stats(a, "mean") == {"mean": 3}
    results = tenfold.stats(a, ("max", "minmax", "sum", "max", "min"))
    assert list(results.items()) == [("max", 6), ("minmax", (1, 6)), ("sum", 12), ("min", 1)]
    assert tenfold.stats(a, ["sum"] * 100) == {"sum": 12}
    with refused(ValueError, "stats", "mode", "median", "minmax", *NAMES):
        tenfold.stats(a, ["mean", "mode"])
    with refused(ValueError, "stats"):
        tenfold.stats(a, [])


@pytest.mark.parametrize(
    "option",
    [
        {"ddof": 1},
        {"exact": True},
        {"initial": 1},
        {"last": True},
        {"fill_value": 0},
        {"weights": [1, 2]},
        {"ord": 1},
    ],
    ids="".join,
)
def test_an_option_that_no_reduction_takes(option):
    with refused(ValueError, *option):
        tenfold.stats([1.0, 2], ["logsumexp", "any"], **option)


def test_one_refusal_refuses_all():
    with refused(TypeError, "complex128"):
        tenfold.stats([1j], ["sum", "max"])
    with refused(ValueError):
        tenfold.stats(np.empty((3, 0)), ["sum", "max"], 1)
    with refused(ValueError):
        tenfold.stats([np.nan], ["sum", "nanargmax"])


@pytest.mark.parametrize("dtype", [t for t in DTYPES if t not in COMPLEX], ids=str)
def test_minmax(dtype):
    for n in (1, 3, 17, 70, 1031):
        for flavour in ("spread", "ties", "special"):
            a = values((5, n), dtype, flavour, n)
            for keywords in ({}, {"keepdims": True, "initial": 1, "where": mask(a.shape)}):
                for b, axis in (a, None), (a, 0), (a, 1), (a.T.copy().T, 1):
                    result = tenfold.minmax(b, axis, **keywords)
                    assert type(result) is tuple
                    for got, function in zip(result, (tenfold.min, tenfold.max), strict=True):
                        assert_same_bits(got, function(b, axis, **keywords))


def test_extremes_under_a_mask_need_no_initial():
    a = np.array([[1, 9, 4], [np.inf, 5, 2]])
    where = np.array([[1, 0, 1], [1, 0, 0]], bool)
    assert_array_equal(tenfold.minmax(a, 1, where=where), [[1, np.inf], [4, np.inf]])
    assert_array_equal(tenfold.stats(a, "min", 1, where=where)["min"], [1, np.inf])
    assert_array_equal(tenfold.stats(a, "nanmax", 0, where=where)["nanmax"], [np.inf, np.nan, 4])
    for b in (a, np.ones(a.shape, "u1")):
        with refused(ValueError):
            tenfold.minmax(b, 0, where=where)
        with refused(ValueError):
            tenfold.stats(b, ["mean", "max"], 0, where=where)


def test_minmax_of_nothing():
    with refused(ValueError):
        tenfold.minmax(np.empty((3, 0)), 1)
    assert tenfold.minmax([], initial=2) == (2, 2)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(300, 70), (3, 9000), (9000, 3)])
@pytest.mark.parametrize("beside", [["nanmean"], ["nanvar"], ["nanmean", "nanvar"]])
def test_nan_forms_that_share_states_keep_their_bits(beside, shape, dtype):
    a = np.random.default_rng(1).normal(size=shape).astype(dtype)
    a[a > 1] = np.nan
    for axis in (0, 1, None):
        for name, result in tenfold.stats(a, ["nansum", *beside], axis).items():
            assert_same_bits(result, getattr(tenfold, name)(a, axis))


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("names", [["sum", "var"], ["nansum", "nanstd"], ["nanmean", "nanvar"]])
def test_a_sum_beside_a_variance_keeps_its_order(names, dtype):
    for row in (8, 16, 32, 64):
        a = np.zeros((128, 1024), dtype)
        a[0], a[row], a[row + 16] = 2.0**60, 1, -(2.0**60)
        assert_same_bits(tenfold.stats(a, names, 0)[names[0]], getattr(tenfold, names[0])(a, 0))


def test_exact_and_weights_may_go_to_different_reductions():
    x, weights = [2.0**60, 1, -(2.0**60)], [0, 1, 0]
    assert tenfold.stats(x, ["sum", "var"], exact=True, weights=weights) == {"sum": 1, "var": 0}
    with pytest.raises(ValueError, match="weights"):
        tenfold.stats(x, ["sum", "mean"], exact=True, weights=weights)
