"""Quantiles and top-k of Dask arrays have the bits of the call in memory, by either method."""

import collections

import dask
import dask.array as da
import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits, mask, values
from dask_arrays import chunked, maybe_chunked, no_computing, with_unknown_sizes
from order import METHODS, REALS, assert_quantiles, best_indices
from support import refused
from tenfold._integrations.dask.order import quantiles

FLAVOURS = ["spread", "ties", "special", "spread with gaps"]


@pytest.fixture(params=["rechunked", "counted"])
def rng(request, monkeypatch):
    if request.param == "counted":
        monkeypatch.setattr(quantiles, "_with_whole_slices", lambda a, axes: a)
        monkeypatch.setattr(quantiles, "_LEAST_COUNT_BYTES", 1 << 18)
    with dask.config.set(scheduler="sync", split_every=3):
        yield np.random.default_rng(0)


def assert_same(lazy, wanted):
    got = lazy.compute()
    if wanted is np.ma.masked:
        assert np.ma.is_masked(got)
        return
    assert (lazy.dtype, got.dtype, got.shape) == (wanted.dtype, wanted.dtype, wanted.shape)
    assert np.array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(wanted))
    shown = ~np.ma.getmaskarray(wanted)
    assert_same_bits(np.ma.getdata(got)[shown], np.ma.getdata(wanted)[shown])


def check(rng, function, a, *args, **keywords):
    operands = {
        key: value if key == "q" else maybe_chunked(value, rng) for key, value in keywords.items()
    }
    with no_computing():
        lazy = function(chunked(a, rng), *args, **operands)
    wanted = function(a, *args, **keywords)
    assert lazy.shape == wanted.shape
    assert_same(lazy, wanted)
    return wanted


@pytest.mark.parametrize("dtype", [*REALS, np.dtype(">f4")], ids=str)
def test_every_type(rng, dtype):
    for seed, flavour in enumerate(FLAVOURS):
        a, axis = values((7, 3, 5), dtype, flavour, seed), [None, 0, (2, 0), -1][seed]
        got = check(rng, tenfold.nanquantile, a, q=0.3, axis=axis)
        assert_quantiles(got, a, 0.3, axis, skips_nan=True)
        check(rng, tenfold.median, a, axis, keepdims=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_method(rng, method):
    a = values((23, 4), "f4", "spread with gaps")
    check(rng, tenfold.nanpercentile, a, q=[[0, 12.5], [61, 100]], axis=0, method=method)
    check(rng, tenfold.quantile, values(19, "i2"), q=np.float32([0.1, 0.7]), method=method)


def test_kinds_of_levels_and_empty_arrays(rng):
    a = values((9, 4), "i1")
    for q in (0, 1, [0, 1], np.float64(0.5), np.empty(0)):
        check(rng, tenfold.quantile, a, q=q, axis=[0])
    for shape in ((0, 3), (3, 0)):
        check(rng, tenfold.median, np.zeros(shape), 0)


def test_masks_and_dates(rng):
    a, where = values((12, 6), "f4", "spread with gaps"), mask((12, 6))
    where[:, 0], a[:, 1] = False, np.nan
    dates = values((12, 6), "i8", "ties").astype("M8[s]")
    dates[3, 2:], dates[:, 1] = np.datetime64("NaT", "s"), np.datetime64("NaT", "s")
    for function in (tenfold.median, tenfold.nanmedian):
        for data in (a, dates, values((12, 6), "u1")):
            check(rng, function, data, 0, where=where)
            check(rng, function, np.ma.array(data, mask=~where), 0)
            check(rng, function, np.ma.array(data, mask=True))


def test_weights(rng):
    a, weights = values((40, 3), "f4", "spread with gaps"), rng.integers(0, 4, (40, 3))
    keywords = {"q": [0, 0.25, 0.9, 1], "axis": 0, "method": "inverted_cdf"}
    for function in (tenfold.quantile, tenfold.nanquantile):
        check(rng, function, a, weights=weights, **keywords)
        check(rng, function, a, weights=rng.random(40), where=mask((40, 3)), **keywords)
    weights[:, 0] = 0
    check(
        rng, tenfold.nanquantile, np.ma.array(a, mask=~mask((40, 3))), weights=weights, **keywords
    )
    for bad, words in ((weights, "all zero"), (weights - 1, "non-negative")):
        with refused(ValueError, words):
            tenfold.nanquantile(da.from_array(a, 7), weights=bad, **keywords).compute()


@pytest.mark.parametrize("fill", [{}, {"fill_value": -7}], ids=["plain", "filled"])
def test_groups(rng, fill):
    a, labels = values((3, 20, 4), "f4", "spread with gaps"), rng.integers(-1, 4, (4, 20))
    a[0, labels[0] == 1] = np.nan
    gaps = ~mask(a.shape)
    gaps[1, labels[0] == 2] = True
    group = {"num_groups": 5, **fill}
    for data in (a, np.ma.array(a, mask=gaps)):
        for op, q in (("median", None), ("nanquantile", [0.2, 0.8])):
            check(rng, tenfold.group_reduce, data, labels=labels[0], op=op, axis=1, q=q, **group)
            check(rng, tenfold.group_reduce, data, labels=labels, op=op, axis=(2, 1), q=q, **group)


def test_stats(rng):
    a = values((10, 3), "f4")
    lazy = tenfold.stats(chunked(a, rng), ["max", "median", "quantile"], 0, q=[0.1])
    for name, wanted in tenfold.stats(a, list(lazy), 0, q=[0.1]).items():
        assert_same(lazy[name], wanted)


def test_errors(rng):
    x = da.arange(12, chunks=5)
    with no_computing():
        for q in (1.5, np.nan):
            with refused(ValueError, "range"):
                tenfold.quantile(x, q)
        with refused(ValueError, "method"):
            tenfold.quantile(x, 0.5, method="best")
        with refused(ValueError, "q"):
            tenfold.group_reduce(x, x % 2, "sum", 2, q=0.5)
        for k in (13, -1):
            with refused(ValueError, k, "12"):
                tenfold.top_k(x, k)
    with refused(IndexError, "group_reduce"):
        tenfold.group_reduce(x, x, "median", 3).compute()
    with refused(ValueError, "no element"):
        tenfold.quantile(x, 0.5, method="lower", where=x < 0).compute()


def test_rechunking_keeps_tasks_small():
    x = da.random.default_rng(0).random((64, 30, 50), chunks=(1, 30, 50))
    with dask.config.set({"array.chunk-size": "128KiB"}):
        lazy = tenfold.median(x, 0)
    assert max(lazy.chunks[0]) * max(lazy.chunks[1]) * 64 * 8 <= 32 << 10
    assert_same(lazy, tenfold.median(x.compute(), 0))


def test_unknown_sizes(rng):
    a = values((30, 4), "f4")
    for axes in ((0,), (1,), (0, 1)):
        x = with_unknown_sizes(da.from_array(a, (7, 3)), *axes)
        assert_same(tenfold.median(x, 0), tenfold.median(a, 0))
        for lazy, wanted in zip(
            tenfold.top_k(x, 9, axis=0), tenfold.top_k(a, 9, axis=0), strict=True
        ):
            assert_same(lazy, wanted)
    with refused(ValueError, "31", "30"):
        tenfold.top_k(x, 31, axis=0)[0].compute()
    with refused(ValueError, "compute_chunk_sizes"):
        tenfold.top_k(x, 2, axis=None)


READS = collections.Counter()


def counted(block, drift):
    READS[int(block[0])] += 1
    return block + drift * READS[int(block[0])]


def counted_chunks(drift=0):
    READS.clear()
    return da.arange(100, chunks=10, dtype="f4").map_blocks(counted, drift, meta=np.empty(0, "f4"))


def delayed_chunks():
    READS.clear()
    blocks = (
        dask.delayed(counted)(block, 0) for block in np.arange(100, dtype="f4").reshape(10, 10)
    )
    return da.concatenate([da.from_delayed(block, (10,), "f4") for block in blocks])


def test_each_pass_reads_the_chunks_anew():
    with dask.config.set({"array.chunk-size": "1B", "scheduler": "sync"}):
        for source in (counted_chunks, delayed_chunks):
            for view in (lambda x: x, lambda x: x[1:-1].rechunk(7), lambda x: x.reshape(10, 10).T):
                assert tenfold.median(view(source())).compute() == 49.5
                assert list(READS.values()) == [2] * 10
        x = counted_chunks()
        assert tenfold.median(abs(x - tenfold.median(x))).compute() == 25
        assert max(READS.values()) <= 4
        with refused(RuntimeError, "changed", "persist"):
            tenfold.median(counted_chunks(1000)).compute()


def test_nested_medians_add_their_reads():
    def counted_block(block):
        READS[block[0, 0]] += 1
        return block

    want = np.arange(200, dtype="f4").reshape(2, 100)
    y = da.from_array(want, (1, 10)).map_blocks(counted_block, meta=want[:0, :0])
    READS.clear()
    with dask.config.set({"array.chunk-size": "1B", "scheduler": "sync"}):
        for _ in range(3):
            y = abs(y - tenfold.median(y, 1, keepdims=True))
            want = abs(want - np.median(want, 1, keepdims=True))
        assert (y.compute() == want).all()
    assert max(READS.values()) <= 4


def test_weights_do_not_depend_on_chunks_of_unknown_size():
    a, deciles = np.random.default_rng(0).permutation(1000), np.arange(1, 11) / 10
    for chunks in (333, 500, 64):
        x = with_unknown_sizes(da.from_array(a, chunks), 0)
        got = tenfold.quantile(x, deciles, method="inverted_cdf", weights=[0.1])
        assert got.compute().tolist() == list(range(99, 1000, 100))


def test_weights_of_nan_and_of_the_far_tail(rng):
    keywords = {"q": [0.5, 1], "method": "inverted_cdf"}
    gappy, line = np.array([1, np.nan, 3]), np.arange(5000.0)
    assert check(rng, tenfold.nanquantile, gappy, weights=gappy, **keywords).tolist() == [3, 3]
    check(rng, tenfold.nanquantile, np.full(2, np.nan), weights=np.array([1, 0]), **keywords)
    assert check(rng, tenfold.quantile, line, weights=np.exp(-line / 100), **keywords)[1] == 4999


@pytest.mark.parametrize("mode", ["largest", "smallest"])
@pytest.mark.parametrize("axis", [0, -1, None])
def test_top_k(mode, axis):
    rng = np.random.default_rng(1)
    for seed, dtype in enumerate(["f4", "i8", "f8", "?"]):
        a, gaps = values((9, 3, 11), dtype, "ties with gaps", seed), mask((9, 3, 11))
        for data, k in ((a, [0, 1, 4, 9][seed]), (np.ma.array(a, mask=gaps), 5)):
            with no_computing(), dask.config.set(split_every=2):
                lazy = tenfold.top_k(chunked(data, rng), k, axis=axis, mode=mode)
            wanted = tenfold.top_k(data, k, axis=axis, mode=mode)
            for own, in_memory in zip(lazy, wanted, strict=True):
                assert own.shape == in_memory.shape
                assert_same(own, in_memory)
            indices = best_indices(a, k, axis, mode, np.ma.getmaskarray(data) != 0)
            assert np.array_equal(np.ma.getdata(wanted[1]), indices)
