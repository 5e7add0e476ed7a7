"""A netCDF4 variable with fill values, as a new user would pass it."""

import pickle

import dask.array as da
import flox
import netCDF4
import numpy as np
import pytest
import tenfold
import xarray as xr
from support import refused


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


def write(path, lat=(0, 60), days=(0, 1.1), since="2000-01-01", calendar="standard", **more):
    """`heat` is in a group below its coordinates. `height` is one that is no dimension's own."""
    with netCDF4.Dataset(path, "w") as file:
        for name, values in ("time", days), ("lat", lat):
            file.createDimension(name, 2)
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].setncatts({"units": f"days since {since}", "calendar": calendar})
        file.createVariable("height", "f4", ("lat", "time"))[:] = more.get("height", np.eye(2, k=1))
        for group in file, file.createGroup("inner"):
            heat = group.createVariable("heat", "f8", ("time", "lat"))
            heat.setncatts({"coordinates": "height", "units": more.get("units", "K")})
            heat[:] = [[1, 2], [3, 4]]
    return path


def ways_to_pair(a, b):
    yield lambda: tenfold.subtract(a, b)
    yield lambda: tenfold.subtract(b, a)
    yield lambda: tenfold.std([a, b], 0)
    yield lambda: tenfold.Accumulator("std", ()).update(a).update(b).result()


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({}, None),
        ({"days": (1, 2.1), "since": "1999-12-31"}, None),
        ({"lat": (60, 0)}, "'lat'"),
        ({"since": "2001-01-01"}, "'time'"),
        ({"height": np.eye(2, k=-1)}, "'height'"),
        ({"units": "degC"}, "'degC'"),
    ],
)
def test_coordinates_and_units_are_compared(tmp_path, calendar, change, word):
    first = write(tmp_path / "a.nc", calendar=calendar)
    second = write(tmp_path / "b.nc", calendar=calendar, **change)
    with netCDF4.Dataset(first) as a, netCDF4.Dataset(second) as b, xr.open_dataset(second) as x:
        for other in b["heat"], b["inner/heat"], x["heat"]:
            for call in ways_to_pair(a["heat"], other):
                if word is None:
                    assert call().tolist() == [[0, 0], [0, 0]]
                else:
                    with refused(ValueError, word):
                        call()


def test_an_accumulator_keeps_coordinates_after_their_file_is_closed(tmp_path):
    state = tenfold.Accumulator("sum", 0).update(xr.DataArray(np.zeros((1, 2)), dims=("t", "lat")))
    for name, days in ("a.nc", (0, 1)), ("b.nc", (2, 3)):
        with netCDF4.Dataset(write(tmp_path / name, days=days)) as file:
            state.update(file["heat"])
    state = pickle.loads(pickle.dumps(state))
    flipped = write(tmp_path / "c.nc", lat=(60, 0))
    with netCDF4.Dataset(flipped) as file, refused(ValueError, "Accumulator", "'lat'", "align"):
        state.update(file["heat"])
    assert state.result().tolist() == [8, 12]


def test_names_and_durations_as_coordinates(tmp_path):
    coords = {"site": ["ab", "c"], "lead": np.array([6, 12], "m8[h]").astype("m8[ns]")}
    grid = xr.DataArray(np.eye(2), coords, name="rain")
    for kind in "NETCDF4", "NETCDF3_CLASSIC":
        grid.to_netcdf(tmp_path / kind, format=kind, engine="netcdf4")
        with netCDF4.Dataset(tmp_path / kind) as file:
            assert tenfold.subtract(file["rain"], grid.T).tolist() == [[0, 0], [0, 0]]
            for flipped in grid[::-1], grid[:, ::-1]:
                with refused(ValueError, "subtract", "align"):
                    tenfold.subtract(file["rain"], flipped)


def test_a_variable_of_several_files(tmp_path):
    paths = [tmp_path / "a.nc", tmp_path / "b.nc"]
    for day, path in enumerate(paths):
        with netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC") as file:
            file.createDimension("t", None)
            file.createVariable("t", "i4", ("t",))[:] = [2 * day, 2 * day + 1]
            file.createVariable("v", "f4", ("t",), fill_value=-9)[:] = np.ma.masked_less([1, 0], 1)
    with netCDF4.MFDataset(paths) as file:
        ones = xr.DataArray(np.ones(4), {"t": np.arange(4)})
        assert tenfold.add(file["v"], ones).tolist() == [2, None, 2, None]
        with refused(ValueError, "add", "align"):
            tenfold.add(file["v"], ones[::-1])
