"""Windows, scans, histograms and pairs of Dask arrays agree with the call in memory."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tenfold
from dask_arrays import chunked, maybe_chunked, no_computing, with_unknown_sizes

from lines import WINDOW_OPS, check_pairs, check_windows, drawn

SCANS = ["cumsum", "cumprod", "nancumsum", "nancumprod", "cummin", "cummax"]


@pytest.fixture(params=range(3))
def rng(request):
    with dask.config.set(scheduler="sync", split_every=2):
        yield np.random.default_rng(request.param)


def small(rng, shape, dtype=float, masked=False):
    """Their sums are exact, and so are the products of the floats."""
    x = rng.choice([1, 1, 2, -1] if np.dtype(dtype).kind == "i" else [0.5, 1, 2, -1], shape).astype(
        dtype
    )
    return np.ma.array(x, mask=rng.random(shape) < 0.3) if masked else x


def assert_agrees(lazy, wanted, rtol=0):
    got = lazy.compute()
    assert (lazy.dtype, lazy.shape) == (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(wanted))
    np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(wanted, 0), rtol, rtol)


@pytest.mark.parametrize("op", WINDOW_OPS)
@pytest.mark.parametrize("masked", [False, True])
def test_windows(rng, op, masked):
    move, x = getattr(tenfold, f"move_{op}"), small(rng, (23, 9), "f4", masked)
    for window, axis, center in (1, 0, False), (4, 0, True), (11, 0, False), (40, -1, True):
        with no_computing():
            lazy = move(chunked(x, rng), window, 1, axis, center=center)
        assert_agrees(
            lazy, move(x, window, 1, axis, center=center), 2.0**-23 * (op in ("var", "std"))
        )


def test_windows_over_many_short_chunks(rng):
    x = drawn(1, 60, float, gaps=0.1)
    lazy = tenfold.move_std(da.from_array(x, 2), 15, 9, ddof=1, center=True)
    check_windows("std", x, lazy.compute(), 15, 9, True, 1)


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize(
    ("dtype", "masked"), [("f4", False), ("i2", False), ("f8", True), ("i8", True)]
)
def test_scans(rng, name, dtype, masked):
    scan, x = getattr(tenfold, name), small(rng, (23, 4, 5), dtype, masked)
    if dtype == "f4":
        x[11, 2, 3] = np.nan
    for axis in 0, -1:
        with no_computing():
            lazy = scan(chunked(x, rng), axis)
        assert_agrees(lazy, scan(x, axis))
    assert_agrees(scan(da.from_array(x, 3)), scan(x))


def test_scans_carry_their_whole_state(rng):
    def lazily(scan, x, chunks):
        return scan(da.from_array(np.asarray(x), chunks)).compute().tolist()

    assert lazily(tenfold.cumprod, [2.0**900, 2.0**900, 2.0**-900, 2.0**-900], 2)[-1] == 1
    assert lazily(tenfold.cumsum, np.float32([2**24, 1, 1, 1, 1]), 1)[-1] == 2**24 + 4
    assert lazily(tenfold.cumsum, [2.0**53, *[1] * 100, 0], 1)[-1] == 2**53 + 100
    assert lazily(tenfold.cumsum, [1.5e308, 1.5e308, -1.5e308, -1.5e308], 3)[-1] == 0
    durations = np.array([4, 1, "NaT", 7], "m8[s]")
    for scan in tenfold.cumsum, tenfold.nancumsum, tenfold.cummax:
        assert lazily(scan, durations, 1) == scan(durations).tolist()


def test_chunks_of_unknown_size(rng):
    x = small(rng, 30)
    lazy = with_unknown_sizes(da.from_array(x, 7), 0)
    np.testing.assert_array_equal(tenfold.cumsum(lazy).compute(), x.cumsum())
    assert tenfold.correlation(lazy, lazy).compute() == 1
    assert tenfold.histogram(lazy, [-1, 3])[0].compute() == 30
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tenfold.move_sum(lazy, 2)


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "axis"),
    [
        ((30, 4, 5), (30, 1, 1), 0),
        ((30,), (6, 30), 1),
        ((3, 1, 30), (4, 30), -1),
        ((9, 8), (9, 8), None),
    ],
)
@pytest.mark.parametrize("masked", [False, True])
def test_pairs(rng, x_shape, y_shape, axis, masked):
    x, y = small(rng, x_shape, "f4", masked), small(rng, y_shape, "i8", masked)
    for pair in (chunked(x, rng), maybe_chunked(y, rng)), (x, chunked(y, rng)):
        with no_computing():
            lazy = (
                tenfold.covariance(*pair, axis, 0, keepdims=True),
                *tenfold.linear_fit(*pair, axis),
            )
        wanted = tenfold.covariance(x, y, axis, 0, keepdims=True), *tenfold.linear_fit(x, y, axis)
        for own, theirs in zip(lazy, wanted, strict=True):
            assert_agrees(own, theirs, 2.0**-44)


def test_pairs_keep_their_digits(rng):
    x, y = (
        drawn(1, 500, float, gaps=0.1) * 1e200,
        1_700_000_000_000_000_000 + rng.integers(0, 9, 500),
    )
    pair = chunked(x, rng), chunked(y, rng)
    lazy = tenfold.covariance(*pair), tenfold.correlation(*pair), *tenfold.linear_fit(*pair)
    check_pairs(x, y, *dask.compute(*lazy))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("axis", [None, 0, (2, 0)])
@pytest.mark.parametrize("density", [False, True])
def test_histograms(rng, masked, axis, density):
    x = small(rng, (23, 4, 5), "f4", masked)
    for weights in None, abs(small(rng, x.shape, "f4", masked)):
        with no_computing():
            given = chunked(x, rng), 4, (-1, 2), density, maybe_chunked(weights, rng)
            lazy, edges = tenfold.histogram(*given, axis=axis)
        wanted = tenfold.histogram(x, 4, (-1, 2), density, weights, axis=axis)
        assert_agrees(lazy, wanted[0])
        np.testing.assert_array_equal(edges, wanted[1], strict=True)


@pytest.mark.parametrize("masked", [False, True])
def test_grids_and_bincount(rng, masked):
    x, y = abs(small(rng, 70, "i4", masked)), small(rng, 70, float, masked)
    bins = [0, 2, 3], [-1, 0, 1, 5]
    with no_computing():
        grid = tenfold.histogram2d(maybe_chunked(x, rng), chunked(y, rng), bins)[0]
        counts = tenfold.bincount(chunked(x, rng), length=5)
        totals = tenfold.bincount(x, chunked(y, rng), length=2)
    assert_agrees(grid, tenfold.histogram2d(x, y, bins)[0])
    assert_agrees(counts, tenfold.bincount(x, length=5))
    assert_agrees(totals, tenfold.bincount(x, y, length=2))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: tenfold.histogram(x), "histogram: a Dask array needs bins that are stated"),
        (lambda x: tenfold.histogram(x, "auto", (0, 1)), "histogram: a Dask array needs bins"),
        (lambda x: tenfold.histogram(x, [2, 1]), "histogram: bins must increase"),
        (lambda x: tenfold.histogram2d(x, x, [[0, 1], 3]), "histogram2d: a Dask array needs bins"),
        (lambda x: tenfold.bincount(x), "bincount: a Dask array needs length"),
        (lambda x: tenfold.move_mean(x, 0), "move_mean: window must be at least 1"),
        (lambda x: tenfold.cumsum(x, 1), "cumsum: axis 1 is out of bounds"),
        (lambda x: tenfold.correlation(x, x[1:]), "correlation: the shapes"),
    ],
)
def test_errors_come_at_once(call, words):
    with no_computing(), pytest.raises(ValueError, match=f"^{words}"):
        call(da.arange(9, chunks=4))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_lazy_column_lies_along_the_reduced_axis_of_a_frame(axis):
    frame, column = pd.DataFrame(np.arange(9.0).reshape(3, 3) ** 2), np.array([1.0, 2, 5])
    lazy = tenfold.covariance(frame, da.from_array(column, 2), axis)
    np.testing.assert_allclose(lazy.compute(), tenfold.covariance(frame, column, axis), rtol=1e-14)


def test_the_graph_of_short_chunks_does_not_grow_with_the_window():
    x = da.arange(4000, chunks=4)
    for window in 20, 2000:
        lazy = tenfold.move_sum(x, window)
        assert lazy.chunks == x.chunks
        graph = dict(lazy.__dask_graph__())
        assert sum(map(len, dask.core.get_deps(graph)[0].values())) < 6 * np.prod(x.numblocks)
    np.testing.assert_array_equal(lazy.compute(), tenfold.move_sum(np.arange(4000), window))


def test_whole_ends_are_exact_for_large_integers():
    low = 1_700_000_000_000_000_000
    x = low + np.array([-50, 0, 5 * 10**8, 10**9, 10**9 + 50])
    counts, _ = tenfold.histogram(da.from_array(x, 2), 2, (low, low + 10**9))
    assert counts.compute().tolist() == [1, 2]


@pytest.mark.parametrize("chunks", [((2, 1, 0), (2,)), ((0, 3), (1, 0, 1)), ((3, 1), (0, 0))])
def test_a_flattened_scan_of_empty_chunks(chunks):
    shape = tuple(map(sum, chunks))
    x = np.arange(np.prod(shape)).reshape(shape)
    np.testing.assert_array_equal(tenfold.cumsum(da.from_array(x, chunks)).compute(), np.cumsum(x))
