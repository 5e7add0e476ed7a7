"""Masked chunks, dates, and containers beside a Dask array give what their own libraries do."""

import dask
import dask.array as da
import ml_dtypes
import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tenfold
import xarray as xr
from dask_arrays import chunked, no_computing
from dask_gaps import HEAT, TICKS, assert_alike
from support import refused
from tenfold._integrations.dask import cohorts

OPS = [*tenfold._core.REDUCTIONS]
LABELS = np.array([0, 1, 0, 3, 3, 1, -1, 0])


@pytest.fixture(autouse=True, params=["single chunks", "boxes"])
def _joining(request, monkeypatch):
    monkeypatch.setattr(cohorts, "_LEAST_BYTES_PER_STATE", 0)
    monkeypatch.setattr(cohorts, "_MOST_BYTES_PER_STATE", 8 * (request.param == "boxes"))
    monkeypatch.setattr(cohorts, "_TASK_COST", 0)
    with dask.config.set(scheduler="sync", split_every=2):
        yield


def lazily(function, *args, **keywords):
    with no_computing():
        lazy = function(*args, **keywords)
    result = lazy.compute()
    assert (result.dtype, result.shape) == (lazy.dtype, lazy.shape)
    return result


@pytest.mark.parametrize("op", OPS)
def test_masked_chunks_give_what_the_call_in_memory_does(op):
    rng, function = np.random.default_rng(1), getattr(tenfold, op)
    for a, axis in (HEAT, 0), (HEAT.astype("f4"), None), (HEAT[:, 2].astype("i2"), 0):
        assert_alike(lazily(function, chunked(a, rng), axis=axis), function(a, axis=axis))
    for a in HEAT, HEAT.astype("f4"):
        expected = tenfold.group_reduce(a, LABELS, op)
        assert_alike(lazily(tenfold.group_reduce, da.from_array(a, 2), LABELS, op), expected)


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "std", "prod"])
@pytest.mark.parametrize("meta", [HEAT, HEAT.data], ids=["declared", "undeclared"])
def test_masked_chunks_give_what_numpy_does(name, meta):
    x = da.from_array(HEAT, 3).map_blocks(lambda chunk: chunk, meta=meta)
    assert_alike(lazily(getattr(tenfold, name), x, 0), getattr(HEAT, name)(0))
    groups = np.ma.stack([getattr(HEAT[g == LABELS], name)(0) for g in (0, 1)])
    assert_alike(lazily(tenfold.group_reduce, x, np.where(LABELS < 2, LABELS, -1), name), groups)


def test_a_result_declares_its_mask():
    x = da.from_array(HEAT.astype("f4"), 3)
    assert np.ma.isMaskedArray(tenfold.var(x, 0, ddof=1)._meta)
    assert tenfold.var(x, ddof=1).dtype == np.float32
    assert lazily(tenfold.max, tenfold.min(x, 0)) == HEAT.min(0).max()


def test_plain_chunks_among_masked_ones():
    a = np.ma.array([1, 2, 3, 4], mask=[0, 0, 1, 1])
    x = da.from_array(a, 2).map_blocks(lambda c: c if c.mask.any() else c.data, meta=a)
    assert lazily(tenfold.group_reduce, x, [0, 0, 1, 1], "max").tolist() == [2, None]
    assert lazily(tenfold.sum, x, where=a.mask, keepdims=True).tolist() == [None]


def test_a_block_that_is_all_masked_fits_any_declared_type():
    a = np.ma.array([[1.0, 0.5], [2, 0.5]], mask=[[0, 1], [0, 1]])
    x = da.from_array(a, 1).map_blocks(lambda chunk: chunk, meta=a.astype("i2"))
    assert lazily(tenfold.max, x, 0).tolist() == [2, None]


def test_stats_and_minmax():
    (results,) = dask.compute(tenfold.stats(da.from_array(HEAT, 2), ["minmax", "nancount"], 0))
    assert_alike(results["minmax"][0], HEAT.min(0))
    assert_alike(results["minmax"][1], HEAT.max(0))
    assert results["nancount"].tolist() == HEAT.count(0).tolist()


@pytest.mark.filterwarnings("ignore:Setting the shape:DeprecationWarning")
def test_a_netcdf_variable(tmp_path):
    with netCDF4.Dataset(tmp_path / "heat.nc", "w") as file:
        dims = [file.createDimension(name, n) for name, n in zip("tx", HEAT.shape, strict=True)]
        variable = file.createVariable("heat", "f4", dims, fill_value=-999)
        variable[:] = HEAT
        x = da.from_array(variable, 3)
        assert_alike(lazily(tenfold.sum, x, 0), variable[:].sum(0))
        plain = lazily(tenfold.sum, variable, 0, where=da.ones(3, dtype=bool))
        assert_alike(plain, variable[:].sum(0))


@pytest.mark.parametrize(
    "hold",
    [
        lambda masked: masked,
        lambda masked: da.from_array(masked, 3),
        lambda masked: pd.Series(masked.tolist()).convert_dtypes(),
        lambda masked: pa.array(masked.tolist()),
        lambda masked: xr.DataArray(masked),
    ],
    ids=["np.ma", "Dask", "pandas", "Arrow", "xarray"],
)
def test_a_missing_weight_mask_entry_or_label_drops_its_element(hold):
    x = da.from_array(np.array([1.0, 100, 3, 5]), 2)
    gap = [False, True, False, False]
    assert lazily(tenfold.mean, x, weights=hold(np.ma.array([2, 9, 1, 1], mask=gap))) == 2.5
    assert lazily(tenfold.sum, x, where=hold(np.ma.array([True, True, False, True], mask=gap))) == 6
    labels = hold(np.ma.array([0, 0, 1, 1], mask=gap))
    assert lazily(tenfold.group_reduce, x, labels, "sum", 2).tolist() == [1, 8]


def test_a_container_beside_a_dask_operand_keeps_its_rules():
    everywhere = da.ones(3, dtype=bool, chunks=2)
    assert lazily(tenfold.mean, pd.Series([1, 2, np.nan]), where=everywhere) == 1.5
    large = pd.Series([2**53 + 1, None, 0], dtype="Int64")
    assert lazily(tenfold.sum, large, where=everywhere) == 2**53 + 1
    labels = da.from_array(np.array([0, 1, 0]), 2)
    means = lazily(tenfold.group_reduce, xr.DataArray([1, np.nan, 2]), labels, "mean", 2)
    assert_alike(means, np.array([1.5, np.nan]))


def test_a_container_is_read_at_the_call():
    a = np.ma.array([1, 2, 4], mask=[0, 1, 0])
    lazy = tenfold.sum(a, where=da.ones(3, dtype=bool))
    a[:] = 7
    assert dask.compute(lazy, tenfold.sum(a, where=da.ones(3, dtype=bool))) == (5, 21)


def test_labelled_operands_pair_by_name_beside_a_dask_one():
    grid = xr.DataArray([[1.0, 2], [3, 5]], {"y": [0, 1], "x": [0, 1]})
    everywhere = da.ones(2, dtype=bool)
    means = lazily(tenfold.mean, grid, 0, weights=grid.T, where=everywhere)
    assert_alike(means, grid.weighted(grid).mean("y").values)
    with refused(ValueError, "mean", "align"):
        tenfold.mean(grid, weights=grid[::-1], where=everywhere)


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]"])
@pytest.mark.parametrize("base", ["min", "max", "argmin", "argmax", "mean", "std", "sum"])
@pytest.mark.parametrize("prefix", ["", "nan"])
def test_dates_give_what_the_call_in_memory_does(prefix, base, dtype):
    a, function = (
        (TICKS // (4 if base == "sum" else 1)).view(dtype),
        getattr(tenfold, prefix + base),
    )
    a[[1, 4], [0, 1]] = "NaT"
    x, labels = da.from_array(a, 2), np.arange(8) % 3
    if dtype[0] == "M" and base in ("std", "sum"):
        with no_computing(), refused(TypeError, base):
            function(x)
        return
    for axis in (0, 1):
        assert_alike(lazily(function, x, axis), function(a, axis))
    expected = tenfold.group_reduce(a, labels, prefix + base)
    assert_alike(lazily(tenfold.group_reduce, x, labels, prefix + base), expected)


def test_dates_by_hand():
    durations = da.from_array(np.array([4, "NaT", 2, -1], "m8[s]"), 1)
    assert lazily(tenfold.nanmean, durations[:3]) == np.timedelta64(3, "s")
    assert lazily(tenfold.nanmean, -durations) == np.timedelta64(-1, "s")
    assert np.isnat(lazily(tenfold.max, durations))
    days = da.from_array(np.array(["2024-03-01", "2024-03-05"], "M8[D]"), 1)
    assert lazily(tenfold.mean, days) == np.datetime64("2024-03-03")
    with refused(OverflowError, "sum"):
        tenfold.sum(da.from_array(np.array([2**62] * 2, "m8[s]"), 1)).compute()


def test_masked_bfloat16_blocks_can_be_joined():
    numbers = np.ones((2, 2), ml_dtypes.bfloat16)
    lazy = da.from_array(np.ma.array(numbers, mask=[[0, 1], [0, 1]], fill_value=0), chunks=1)
    assert tenfold.sum(lazy, 0).compute().tolist() == [2, None]
