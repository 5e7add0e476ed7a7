"""Counts against NumPy's, and against comparisons in exact arithmetic."""

import bisect
import math

import numpy as np
import pytest
import tenfold

from lines import FLOATS, INTEGERS, assert_same, drawn, numbers, views_of


def exact_counts(x, edges):
    ends, counts = numbers(edges), np.zeros(len(edges) - 1, np.int64)
    for value in numbers(x):
        if value is not None and ends[0] <= value <= ends[-1]:
            counts[min(bisect.bisect_right(ends, value), len(counts)) - 1] += 1
    return counts


def around(edges, dtype):
    on = np.asarray(edges).astype(dtype)
    return np.r_[on, np.nextafter(on, dtype(np.inf)), np.nextafter(on, dtype(-np.inf))]


def assert_as_numpy(name, *arguments, **options):
    got, want = (
        getattr(tenfold, name)(*arguments, **options),
        getattr(np, name)(*arguments, **options),
    )
    for own, theirs in zip(*([[got], [want]] if name == "bincount" else [got, want]), strict=True):
        assert_same(own, theirs)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bins", [1, 2, 30, 256, 1000, 70_001])
@pytest.mark.parametrize(
    "range", [(0.1, 0.7), (-3, 5), (0, 256), (1e-30, 1e30), (np.float64(0.1), 0.7)]
)
def test_values_on_every_edge(dtype, bins, range):
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, range)
    x = np.r_[around(edges, dtype), np.nan, np.inf, -np.inf].astype(dtype)
    assert_as_numpy("histogram", x, bins, range)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "edges",
    [
        np.logspace(-20, 20, 300),
        np.sort(np.random.default_rng(1).normal(size=500)),
        [-np.inf, -1, 0, 0, 0, 1e-320, 1, np.inf],
        [-1e308, 1e308],
        [1, 1],
        [0.1, 0.1],
        1 + np.arange(99) * 1e-9,
        np.arange(9),
    ],
)
def test_any_edges(dtype, edges):
    with np.errstate(over="ignore"):
        x = np.r_[around(edges, dtype), drawn(2, 500, dtype, gaps=0.1)]
    assert_same(tenfold.histogram(x, edges)[0], exact_counts(x, np.asarray(edges)))


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_every_type_and_length(dtype):
    for length in [0, *range(2, 35), 2047, 2049]:
        x = drawn(2 * length, length, dtype)
        counts, edges = tenfold.histogram(x, 7)
        assert counts.sum() == length
        assert_same(counts, exact_counts(x.astype(float), edges))
        if dtype not in (np.bool_, np.float16, FLOATS[-1]):
            assert_as_numpy("histogram", x, 7)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32])
@pytest.mark.parametrize(
    ("bins", "range"), [(256, (0, 256)), (255, (-128, 127)), (30, (1, 91)), (700, (0, 70))]
)
def test_whole_numbers_on_edges(dtype, bins, range):
    assert_as_numpy("histogram", np.arange(-300, 300).astype(dtype), bins, range)


@pytest.mark.parametrize(
    ("dtype", "start"), [(np.int64, 2**62), (np.int64, -(2**63)), (np.uint64, 2**63 - 9)]
)
def test_large_integers_meet_whole_edges_exactly(dtype, start):
    x, edges = (np.array([start + n for n in own], dtype) for own in (range(30), (1, 2, 7, 20)))
    assert tenfold.histogram(x, edges)[0].tolist() == [1, 5, 14]


@pytest.mark.parametrize("bins", [5, 600, 40_000, 2_000_000])
def test_long_arrays_with_weights(bins):
    rng = np.random.default_rng(bins)
    x, weights = rng.normal(size=300_001), rng.integers(-9, 99, 300_001)
    for own in None, weights, weights / 4, weights * (1 + 2j):
        assert_as_numpy("histogram", x, bins, (-3, 3), weights=own)
    labels = rng.integers(0, bins, x.size)
    assert_as_numpy("bincount", labels)
    assert_as_numpy("bincount", labels, weights, bins + 3)
    assert_same(tenfold.bincount(labels, x, threads=1), tenfold.bincount(labels, x))


def test_narrow_weights_add_wide():
    ones = np.broadcast_to(np.float32(1), 2**25)
    assert_same(tenfold.histogram(ones, 1, (0, 2), weights=ones)[0], np.float32([2**25]))
    assert tenfold.histogram([1, 1], 1, weights=np.uint8([200, 200]))[0].tolist() == [400]


@pytest.mark.parametrize("shape", [(3, 70_000), (70, 130), (700, 3), (5, 6, 50), (200, 2100)])
def test_one_histogram_for_each_slice(shape):
    x, edges = (
        np.random.default_rng(1).normal(size=shape).astype(np.float32),
        np.linspace(-2, 2, 12),
    )
    weights = np.random.default_rng(2).random(shape[-1])
    want = np.apply_along_axis(lambda row: np.histogram(row, edges)[0], -1, x)
    for view in [x, *views_of(x)]:
        assert_same(tenfold.histogram(view, edges, axis=-1)[0], want)
        assert_same(tenfold.histogram(view, edges, axis=(0, -1))[0], want.sum(0))
    alone = np.apply_along_axis(
        lambda row: tenfold.histogram(row, edges, weights=weights)[0], -1, x
    )
    assert_same(tenfold.histogram(x, edges, weights=weights, axis=-1)[0], alone)


@pytest.mark.parametrize("rule", ["auto", "fd", "sturges"])
def test_named_rules(rule):
    assert_as_numpy("histogram", np.random.default_rng(1).normal(size=999), rule)


def test_density():
    x, y = np.random.default_rng(1).normal(size=(2, 999))
    assert_as_numpy("histogram", x, [-2, 0, 0.5, 3], density=True)
    assert_as_numpy("histogram", x, [-2, 0, 3], density=True)
    assert_as_numpy("histogram2d", x, y, [3, [-2, 0, 0.5, 3]], density=True)
    each, edges = tenfold.histogram(np.stack([x, y]), 9, density=True, axis=1)
    np.testing.assert_allclose(each @ np.diff(edges), 1, rtol=1e-14)


@pytest.mark.parametrize("dtypes", [("f8", "f8"), ("f4", "f4"), ("i2", "f4"), ("i8", "i8")])
@pytest.mark.parametrize("bins", [4, (3, 50), [-9, 0, 1, 30], ([-9, 0, 1], 4)])
@pytest.mark.parametrize("range", [None, [(-5, 5), (0.1, 7)]])
def test_two_dimensions(dtypes, bins, range):
    rng = np.random.default_rng(1)
    x, y = ((rng.normal(size=70_001) * 5).astype(dtype) for dtype in dtypes)
    assert_as_numpy("histogram2d", x, y[::-1], bins, range)
    assert_as_numpy("histogram2d", x[:99], y[:99], bins, range, weights=np.arange(99))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_bincount(dtype):
    for length in [*range(20), 5000]:
        x = np.random.default_rng(length).integers(0, 100, length).astype(dtype)
        want = np.bincount(x.astype(int))
        assert_same(tenfold.bincount(x), want)
        assert_same(tenfold.bincount(x[::-1], length=50), np.r_[want, [0] * 50][:50])
    assert tenfold.bincount([], minlength=2).tolist() == [0, 0]
    assert tenfold.bincount(np.uint64([2**64 - 1, 2**32, 0]), length=2).tolist() == [1, 0]


def test_masked_elements_are_left_out():
    x = np.ma.array([1, -99, 2, 2, 4, 1000], mask=[0, 1, 0, 0, 0, 1])
    y = np.ma.array([5, 5, 6, 1e9, 7, 0], mask=[0, 0, 0, 1, 0, 0])
    for bins in 3, "sturges":
        for got, want in zip(
            tenfold.histogram(x, bins), np.histogram(x.compressed(), bins), strict=True
        ):
            assert_same(got, want)
    assert_same(tenfold.bincount(x), np.bincount(x.compressed()))
    assert_same(tenfold.bincount(x, length=3), np.array([0, 1, 2]))
    assert tenfold.bincount(x, y).tolist() == [0, 5, 6, 0, 7]
    assert tenfold.histogram(y, 2, weights=x)[1].tolist() == [5, 6, 7]
    for got, want in zip(
        tenfold.histogram2d(x, y, 2), np.histogram2d([1, 2, 4], [5.0, 6, 7], 2), strict=True
    ):
        assert_same(got, want)
    assert tenfold.histogram(np.ma.masked_all(3), 2)[0].tolist() == [0, 0]


def test_dates():
    dates = np.array(["2024-01-31T23", "2024-02-01T00", "NaT", "2024-03-01T00"], "M8[ns]")
    months = np.arange("2024-01", "2024-04", dtype="M8[M]")
    counts, edges = tenfold.histogram(dates, months)
    assert counts.tolist() == [1, 2]
    assert_same(edges, months)


def test_results_do_not_share_edges():
    tenfold.histogram([1], 2, (0, 2))[1][:] = 9
    assert tenfold.histogram([1], 2, (0, 2))[1].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "arguments", "options", "error", "words"),
    [
        (
            "histogram",
            ([1], [0, 2, 1]),
            {},
            ValueError,
            "bins must increase monotonically, but edge 2",
        ),
        ("histogram", ([1], [0, math.nan]), {}, ValueError, "bins must .* edge 1 is NaN"),
        ("histogram", ([1], 3, (0, math.inf)), {}, ValueError, "supplied range .* is not finite"),
        ("histogram", ([1, math.nan],), {}, ValueError, "autodetected range .* pass range"),
        ("histogram", ([1], 3, (2, 1)), {}, ValueError, "max must be larger than min"),
        ("histogram", ([1], 10**12), {}, ValueError, "1000000000000 bins are more than the limit"),
        ("histogram", ([1], 0), {}, ValueError, "there must be at least 1 bin"),
        ("histogram", ([1], 2.5), {}, TypeError, "a number of bins must be an integer"),
        ("histogram", ([1], [[0, 1]]), {}, ValueError, "the edges must have one axis"),
        ("histogram", ([1j], [0, 1]), {}, TypeError, "the input must be real"),
        ("histogram", ([1, 2],), {"weights": [1]}, ValueError, "weights must have the same shape"),
        ("histogram2d", ([1], [1], 10**5), {}, ValueError, "10000000000 bins are more than"),
        ("histogram2d", ([1], [1, 2]), {}, ValueError, "x and y must have the same shape"),
        ("histogram2d", ([1], [1], [2, [1, 0]]), {}, ValueError, "the bins of y must increase"),
        ("bincount", ([1, -2],), {}, ValueError, "the input must have no negative elements"),
        ("bincount", ([1, -2],), {"length": 9}, ValueError, "the input must have no negative"),
        ("bincount", ([2**40],), {}, ValueError, "1099511627777 bins are more than the limit"),
        ("bincount", ([1.5],), {}, TypeError, "the input must hold integers"),
        ("bincount", ([[1]],), {}, ValueError, "the input must have one axis"),
        ("bincount", ([1],), {"minlength": -1}, ValueError, "minlength must not be negative"),
    ],
)
def test_errors(name, arguments, options, error, words):
    with pytest.raises(error, match=f"^{name}: {words}"):
        getattr(tenfold, name)(*arguments, **options)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize(("bins", "width"), [(2, 10**9), (7, 10**9 + 3), (3, 2000)])
def test_whole_ends_are_exact_for_large_integers(dtype, bins, width):
    low = 1_700_000_000_000_000_001
    steps = np.linspace(0, width, bins + 1).astype(int)[:, None] + np.arange(-600, 600)
    x = (low + steps.ravel()).astype(dtype)
    got, want = (library.histogram(x, bins, (low, low + width)) for library in (tenfold, np))
    np.testing.assert_array_equal(got[0], want[0])
    np.testing.assert_array_equal(got[1], want[1])


@pytest.mark.parametrize(("rule", "range"), [("fd", None), ("sturges", (0, 1e30))])
def test_a_rule_meets_the_limit_before_memory_is_taken(rule, range):
    with pytest.raises(ValueError, match="more than the limit"):
        tenfold.histogram(np.r_[np.linspace(0, 1, 1000), 1e12], rule, range)


@pytest.mark.parametrize("unit", ["D", "s", "ms"])
@pytest.mark.parametrize("density", [False, True])
def test_edges_of_another_unit(unit, density):
    x = np.arange(0, 400_000, 20).astype("m8[s]")
    edges = np.array([1500, 20_000, 86_400_000, 180_000_001, 300_000_000], "m8[ms]")
    edges = np.unique(edges.astype(f"m8[{unit}]"))
    counts = np.histogram(x.astype("m8[ms]").view(int), edges.astype("m8[ms]").view(int))[0]
    want = counts / np.diff(edges).view(int) / counts.sum() if density else counts
    np.testing.assert_allclose(tenfold.histogram(x, edges, density=density)[0], want, rtol=1e-15)


def test_a_density_outlasts_totals_that_float16_cannot_hold():
    weights = np.float16([60_000, 60_000, 40_000])
    got = tenfold.histogram([0, 0, 1], 2, (0, 2), True, weights)[0]
    assert got.tolist() == [0.75, 0.25]


def test_a_masked_weight_along_the_axis_has_no_say_in_the_range():
    weights = np.ma.array([1.0, 1, 1], mask=[0, 0, 1])
    edges = tenfold.histogram(np.arange(6.0).reshape(3, 2), 2, weights=weights, axis=0)[1]
    assert edges.tolist() == [0, 1.5, 3]


def test_falling_edges_are_refused_without_a_slice():
    with pytest.raises(ValueError, match="must increase"):
        tenfold.histogram(np.zeros((0, 3)), [2, 1], axis=1)


def test_a_whole_end_is_exact_beside_a_floating_one():
    low = 1_700_000_000_000_000_000
    x = low + np.array([-100, -1, 0, 5])
    np.testing.assert_array_equal(tenfold.histogram(x, 2, (low, low + 1e9))[0], [2, 0])


def test_totals_beyond_the_type_of_the_weights():
    assert tenfold.histogram2d([0] * 4, [0] * 4, 1, weights=np.full(4, 2**62))[0] == 2.0**64
    assert tenfold.histogram([0, 0], 1, weights=np.float32([3e38, 3e38]), density=True)[0] == 1
