"""tenfold's functions as the argument of xarray's `reduce` methods, in memory and on Dask."""

import numpy as np
import pytest
import tenfold
import xarray as xr
from arrays import assert_same_bits, values
from dask_arrays import no_computing
from oracle import Expected
from reductions import BY_NAME, every_reduction

DIMS = ("time", "y", "x")
TIME = np.datetime64("2001-01-01", "ns") + np.arange(20) * np.timedelta64(7, "D")

in_memory_and_on_dask = pytest.mark.parametrize("lazy", [False, True], ids=["memory", "dask"])


def field(a):
    return xr.DataArray(a, {"time": TIME[: len(a)]}, DIMS, name="heat")


def applied(call, given, lazy):
    """On Dask, the call must compute nothing."""
    if not lazy:
        return call(given)
    given = given.chunk(time=7, y=2, x=3)
    with no_computing():
        result = call(given)
    assert result.__dask_graph__() is not None
    return result.compute(scheduler="sync")


@every_reduction
@in_memory_and_on_dask
def test_every_reduction_and_form_of_dims(op, lazy):
    a = values((9, 3, 4), "f4", op.flavours[0])
    for dims, axis, keepdims in (
        ("y", 1, False),
        (("x", "time"), (0, 2), False),
        (["x", "y"], (1, 2), True),
        ((), (), False),
        (None, None, False),
        (..., None, True),
    ):

        def call(x, dims=dims, keepdims=keepdims):
            return x.reduce(getattr(tenfold, op.name), dims, keepdims=keepdims, **op.options)

        result = applied(call, field(a), lazy)
        assert result.dims == field(a).reduce(np.any, dims, keepdims=keepdims).dims
        Expected(op, a, axis, keepdims).check(result.values)


@in_memory_and_on_dask
def test_keywords_pass_through(lazy):
    a, area = values((9, 3, 4), "f8", "spread with gaps"), np.array([[[1.0], [2], [4]]])
    result = applied(
        lambda x: x.reduce(tenfold.nanvar, ("x", "y"), weights=area, ddof=1), field(a), lazy
    )
    Expected(BY_NAME["nanvar"].using(ddof=1), a, (1, 2), weights=area).check(result.values)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("dims", ["time", ("x", "time"), (), None], ids=str)
@in_memory_and_on_dask
def test_datasets(dims, keepdims, lazy):
    heat = field(values((9, 3, 4), "i2"))
    dataset = xr.Dataset({"heat": heat, "turned": heat.T, "land": heat.isel(time=0, drop=True)})
    result = applied(lambda x: x.reduce(tenfold.sum, dims, keepdims=keepdims), dataset, lazy)
    xr.testing.assert_identical(result, dataset.reduce(np.sum, dims, keepdims=keepdims))


WINDOWS = {
    "groupby": lambda x, f: x.groupby("time.month").reduce(f),
    "groupby, more dims": lambda x, f: x.groupby("time.month").reduce(f, ("x", "time")),
    "groupby, all dims": lambda x, f: x.groupby("time.month").reduce(f, ...),
    "resample": lambda x, f: x.resample(time="MS").reduce(f),
    "coarsen": lambda x, f: x.coarsen(time=4, x=2).reduce(f),
    "coarsen, padded": lambda x, f: x.coarsen(time=6, boundary="pad").reduce(f),
    "rolling": lambda x, f: x.rolling(time=4, min_periods=1).reduce(f),
    "rolling, two dims": lambda x, f: x.rolling(time=3, x=2, center=True, min_periods=2).reduce(f),
}


def exactly(op):
    """The oracle as a function for xarray. Each result must have only one right value."""

    def reduce(a, axis=None):
        expected = Expected(op, a, axis)
        bounds = [x if isinstance(x, tuple) else (x, x) for x in expected.allowed]
        low, high = np.array(bounds, expected.dtype).T
        np.testing.assert_array_equal(low, high)
        return low.reshape(expected.shape)

    return reduce


@pytest.mark.parametrize("name", ["nanmean-exact=True", "nanmax", "nanargmin"])
@pytest.mark.parametrize("window", WINDOWS)
@in_memory_and_on_dask
def test_groups_and_windows(window, name, lazy):
    op, heat = BY_NAME[name], field(values((20, 3, 4), "f4", "spread with gaps"))
    given = heat.to_dataset() if name == "nanmax" else heat
    result = applied(lambda x: WINDOWS[window](x, op), given, lazy)
    xr.testing.assert_identical(result, WINDOWS[window](given, exactly(op)))


def test_a_data_array_in_memory_is_read_as_its_values():
    a = values((9, 3, 4), "i2")
    heat = field(a)
    result = tenfold.sum(heat, 0, where=heat > 0)
    assert type(result) is np.ndarray
    assert_same_bits(result, a.sum(0, where=a > 0))
    months = heat.time.dt.month - 1
    want = heat.groupby("time.month").reduce(np.max).values
    assert_same_bits(tenfold.group_reduce(heat, months, "max"), want)
    assert_same_bits(tenfold.group_reduce(heat.chunk(time=2).data, months, "max").compute(), want)
