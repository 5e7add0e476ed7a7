"""Quantiles in groups, in stats, of masked arrays and of dates."""

from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import LAYOUTS, assert_same_bits, mask, plain, values
from order import METHODS, assert_quantiles, exact_quantile
from support import refused

Q = [0.2, 0.5]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8"])
@pytest.mark.parametrize("kept", [(), (2,), (37,)])
@pytest.mark.parametrize("axis", [0, -1])
def test_groups_of_every_size(axis, kept, dtype):
    sizes = [0, 1, 2, 9, 0, 70, 300, 600, 1100, 5000, 40_000 if len(kept) < 1 or kept[0] < 9 else 0]
    labels = np.random.default_rng(0).permutation(np.repeat(range(-1, len(sizes)), [5, *sizes]))
    a = np.moveaxis(values((len(labels), *kept), dtype, "spread with gaps"), 0, axis).copy()
    got = tenfold.group_reduce(a, labels, "nanquantile", len(sizes), axis, q=Q)
    for group in range(len(sizes)):
        own = np.take(got, group, 1 if axis == 0 else -1)
        assert_quantiles(own, np.compress(labels == group, a, axis), Q, axis, skips_nan=True)


def test_one_group_that_threads_share():
    a, labels = values(700_000, "f4"), (np.arange(700_000) % 9 == 0).astype("i1")
    want = np.array([tenfold.median(a[labels == group]) for group in (0, 1)])
    for threads in (1, 4):
        assert_same_bits(tenfold.group_reduce(a, labels, "median", threads=threads), want)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_groups_over_two_axes(layout):
    a, labels = values((6, 5, 40), "f8"), np.random.default_rng(1).integers(0, 7, (40, 6))
    got = tenfold.group_reduce(
        LAYOUTS[layout](a), LAYOUTS[layout](labels), "percentile", axis=(2, 0), q=30
    )
    assert got.shape == (7, 5)
    for group in range(7):
        assert_quantiles(got[group], a.transpose(2, 0, 1)[labels == group], 0.3, 0)


def test_groups_with_weights_fill_values_and_out():
    a, labels, out = np.array([4, 1, 9, 7]), [0, 0, 2, 0], np.zeros(3, "i2")
    keywords = {"q": 0.5, "method": "inverted_cdf", "weights": [1, 5, 1, 1]}
    assert tenfold.group_reduce(a, labels, "quantile", fill_value=-1, out=out, **keywords) is out
    assert out.tolist() == [1, -1, 9]
    with refused(ValueError, "group_reduce", "group", "fill_value"):
        tenfold.group_reduce(a, labels, "quantile", **keywords)
    with refused(IndexError, "group_reduce", "2"):
        tenfold.group_reduce(a, labels, "quantile", 2, out=out[:2], **keywords)
    assert out.tolist() == [1, -1, 9]
    assert tenfold.group_reduce(a[:0], [], "median").shape == (0,)
    assert np.isnan(tenfold.group_reduce(a[:0], [], "median", 2)).all()


@pytest.mark.parametrize("hold", [np.asarray, np.ma.masked_invalid])
def test_stats(hold):
    a = hold(values((30, 4), "f4", "spread with gaps"))
    names = ["nanmedian", "nanmean", "nanquantile", "minmax"]
    got = tenfold.stats(a, iter(names) if hold is np.asarray else names, 0, q=Q, keepdims=True)
    assert list(got) == names
    assert_same_bits(got["nanmedian"], tenfold.nanmedian(a, 0, keepdims=True))
    assert_same_bits(got["nanmean"], tenfold.nanmean(a, 0, keepdims=True))
    assert_same_bits(got["nanquantile"], tenfold.nanquantile(a, Q, 0, keepdims=True))


@pytest.mark.parametrize("a", [np.ones(2), np.ma.array([1, 2], mask=[0, 1])])
def test_keywords_that_do_not_apply(a):
    for name, call in {
        "stats": lambda op, **keywords: tenfold.stats(a, op, **keywords),
        "group_reduce": lambda op, **keywords: tenfold.group_reduce(a, [0, 0], op, **keywords),
    }.items():
        for op in ("mean", "median"):
            with refused(ValueError, name, "'q'"):
                call(op, q=0.5)
        with refused(ValueError, name, "'method'"):
            call("mean", method="lower")
        with refused(ValueError, name, "'ddof'"):
            call("median", ddof=1)
        with refused(TypeError, name, "q"):
            call("quantile")
        with refused(ValueError, name, "[0, 1]"):
            call("quantile", q=2)
        with refused(ValueError, name, "inverted_cdf"):
            call("median", weights=[1, 2])
    with refused(TypeError, "group_reduce"):
        tenfold.group_reduce(a, None, "median")


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("method", ["linear", "lower"])
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_masked_arrays(name, method, dtype):
    a, missing = values((4, 60), dtype, "ties with gaps"), plain(mask((4, 60)))
    got = getattr(tenfold, name)(np.ma.array(a, mask=missing), Q, 0, method=method)
    is_left = ~missing & ((a == a) | (name == "quantile"))
    assert (got.mask == ~is_left.any(0)).all()
    assert got.mask.any()
    some = is_left.any(0)
    assert_quantiles(
        got.data[:, some], a[:, some], Q, 0, method, name != "quantile", ~missing[:, some]
    )


def test_masked_scalars_outputs_and_groups():
    a = np.ma.array([[1, 2], [4, 8]], mask=[[0, 1], [0, 1]])
    assert tenfold.median(a) == 2.5
    assert tenfold.median(a[:, 1]) is np.ma.masked
    out = np.ma.zeros(2)
    assert tenfold.median(a, 0, out=out).tolist() == [2.5, None]
    with refused(ValueError, "median", "np.ma"):
        tenfold.median(a, 0, out=np.zeros(2))
    got = tenfold.group_reduce(a, [0, 0], "median", 2, fill_value=-1)
    assert got.tolist() == [[2.5, None], [-1, -1]]
    weights = np.ma.array([1, 1, 1], mask=[1, 0, 0])
    assert tenfold.quantile([np.nan, 1, 2], 1, method="inverted_cdf", weights=weights) == 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", ["M8[ns]", "m8[D]", ">m8[s]"])
def test_dates_come_from_exact_integers(unit, method):
    levels = [0, 0.1, 0.3, 0.5, 0.99, 1]
    for ticks in (values((6, 5), "i8"), values((6, 5), "i1").astype("i8"), values((900, 5), "i8")):
        dates = ticks.view(unit.lstrip(">")).astype(unit)
        dates[0, 0] = "NaT"
        got = tenfold.nanquantile(dates, levels, 0, method=method)
        assert got.dtype == np.dtype(unit.lstrip(">"))
        for column in range(5):
            members = np.sort(ticks[column == 0 :, column])
            want = [int(Fraction(exact_quantile(members, q, method))) for q in levels]
            assert got[:, column].view("i8").tolist() == want
        assert np.isnat(tenfold.median(dates, 0)).tolist() == [True, False, False, False, False]


def test_dates_with_nothing_left():
    dates = np.array(["2024-03-01", "NaT", "2024-03-06"], "M8[D]")
    assert tenfold.nanmedian(dates) == np.datetime64("2024-03-03")
    assert np.isnat(tenfold.nanmedian(dates[1:2]))
    got = tenfold.group_reduce(dates, [0, 1, 0], "nanmedian", 3, fill_value=dates[0])
    assert got.astype(str).tolist() == ["2024-03-03", "NaT", "2024-03-01"]


def test_a_fill_value_is_for_groups_with_no_member_as_in_a_mean():
    a, labels = np.array([1, np.nan, 3]), [0, 1, 2]
    got = tenfold.group_reduce(a, labels, "nanmedian", 4, fill_value=-7)
    np.testing.assert_array_equal(got, [1, np.nan, 3, -7])
    masked = np.ma.array(a, mask=[0, 0, 1])
    got = tenfold.group_reduce(masked, labels, "nanmedian", 4, fill_value=-7)
    assert got.tolist() == [1, None, None, -7]
    assert tenfold.group_reduce(masked, labels, "nanmedian", 4).tolist() == [1, None, None, None]


def test_a_median_takes_neither_a_method_nor_weights():
    a = [1, 2, 3, 4]
    got = tenfold.stats(a, ["median", "percentile"], q=90, method="nearest")
    assert got == {"median": 2.5, "percentile": 4}
    for data in (a, np.ma.array(a, mask=False)):
        for keywords, word in (({"method": "lower"}, "method"), ({"weights": a}, "inverted_cdf")):
            with refused(ValueError, "stats", word):
                tenfold.stats(data, ["mean", "median"], **keywords)
            with refused(ValueError, "group_reduce", word):
                tenfold.group_reduce(data, [0] * 4, "median", **keywords)


def test_no_weight_at_all():
    keywords = {"q": 0.5, "method": "inverted_cdf", "weights": np.array([1, 0, 3])}
    got = tenfold.group_reduce([1.0, 2, 3], [0, 1, 0], "quantile", **keywords)
    np.testing.assert_array_equal(got, [3, np.nan])
    gappy = [np.nan, 2, np.nan]
    with refused(ValueError, "all zero", "where"):
        tenfold.nanquantile(gappy, **keywords)
    assert np.isnan(tenfold.nanquantile(gappy, where=keywords["weights"] > 0, **keywords))


def test_an_accumulator_says_why_it_has_no_median():
    with refused(ValueError, "Accumulator", "median", "Dask"):
        tenfold.Accumulator(["mean", "nanmedian"])


def test_names_from_an_iterator_beside_a_masked_array():
    a = np.ma.array([1.0, 2, 9], mask=[0, 0, 1])
    assert tenfold.stats(a, iter(["max", "median"])) == {"max": 2, "median": 1.5}
