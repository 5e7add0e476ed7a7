"""A netCDF4 variable with fill values, as a new user would pass it."""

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
