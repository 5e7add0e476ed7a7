"""A netCDF4 variable with fill values, as a new user would pass it."""

import dask.array as da
import flox
import netCDF4
import numpy as np
import pytest
import tenfold
import xarray as xr


@pytest.fixture
def path(tmp_path):
    heat = np.random.default_rng(2).uniform(0, 30, (6, 3, 4))
    mask = (heat > 25) | (np.arange(4) == 1)
    with netCDF4.Dataset(tmp_path / "sea.nc", "w") as file:
        for name, size in zip(("time", "lat", "lon"), heat.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("heat", "f8", tuple(file.dimensions), fill_value=1e20)
        file.createVariable("packed", "i2", tuple(file.dimensions), fill_value=-999)
        file["packed"].scale_factor = 0.01
        file["heat"][:] = file["packed"][:] = np.ma.array(heat, mask=mask)
    return tmp_path / "sea.nc"


@pytest.mark.parametrize("name", ["heat", "packed"])
@pytest.mark.parametrize("op", ["sum", "mean", "std", "min", "max"])
def test_it_gives_its_own_librarys_answers(path, op, name):
    with netCDF4.Dataset(path) as file:
        for axis in (None, 0, (1, 2)):
            got, want = getattr(tenfold, op)(file[name], axis), getattr(file[name][:], op)(axis)
            assert type(got) is type(want)
            np.testing.assert_allclose(np.ma.filled(got, -1), np.ma.filled(want, -1), 1e-14)
    with xr.open_dataset(path) as file:
        want = getattr(file[name], op)("time")
        np.testing.assert_allclose(getattr(tenfold, op)(file[name], 0), want, 1e-14)


@pytest.mark.parametrize("op", ["sum", "nansum", "prod", "max", "nanmin"])
@pytest.mark.parametrize("method", ["tenfold", "map-reduce", "cohorts", "blockwise"])
def test_packed_values_on_dask_are_not_truncated(path, op, method):
    def reduced(x):
        if method == "tenfold":
            return getattr(tenfold, op)(x, -1, keepdims=True).compute(scheduler="sync")
        func = tenfold.flox_aggregation(op)
        lazy, _ = flox.groupby_reduce(x, np.zeros(4, int), func=func, method=method)
        return lazy.compute(scheduler="sync")

    with netCDF4.Dataset(path) as file:
        x = da.from_array(file["packed"], (3, 3, 4 if method == "blockwise" else 2), name=False)
        with pytest.raises(TypeError, match=r"\.astype\(float\)"):
            reduced(x)
        want = getattr(file["packed"][:], op.removeprefix("nan"))(-1, keepdims=True)
        np.testing.assert_allclose(reduced(x.astype(float)).filled(-1), want.filled(-1), 1e-14)


def test_variables_pair_by_name(tmp_path):
    with netCDF4.Dataset(tmp_path / "turned.nc", "w") as file:
        file.createDimension("t", 2)
        file.createDimension("x", 2)
        file.createVariable("a", "i4", ("t", "x"))[:] = [[1, 2], [3, 4]]
        file.createVariable("b", "i4", ("x", "t"))[:] = [[1, 3], [2, 4]]
        assert tenfold.subtract(file["a"], file["b"]).tolist() == [[0, 0], [0, 0]]
