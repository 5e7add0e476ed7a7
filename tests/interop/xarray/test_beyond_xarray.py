"""What xarray cannot judge: where it is wrong, what is refused, and what the accessor costs."""

import gc
import inspect
import tracemalloc
import weakref

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import samples
import tenfold.xarray
import xarray as xr
from dask.callbacks import Callback
from numpy.testing import assert_array_equal

either_way = pytest.mark.parametrize("place", [lambda x: x, lambda x: x.chunk(2)], ids=["", "lazy"])


def series(values, dtype=None, **coords):
    return xr.DataArray(np.array(values, dtype), {k: ("t", v) for k, v in coords.items()}, "t")


def lazily_like(x, place):
    return place(x).assign_coords(x.coords)


@pytest.mark.parametrize("owner", [tenfold.xarray, tenfold.xarray.corr, tenfold.xarray.cov])
def test_docstrings(owner):
    samples.run_docstring(inspect.getdoc(owner), owner.__name__)


@either_way
def test_no_digits_are_lost(place):
    spiked = place(series([1, 1e30, 1, 1, 1], "f4"))
    assert_array_equal(spiked.tenfold.rolling(t=2).sum()[3:], [2, 2])
    assert place(series([2**60, 1, -(2**60)], "f4")).tenfold.sum() == 1
    pressure = lazily_like(series(1e9 + np.arange(8) % 2, g=[0] * 8), place)
    assert_array_equal(pressure.tenfold.rolling(t=4).std()[3:], 0.5)
    assert pressure.tenfold.groupby("g").std() == 0.5
    assert pressure.tenfold.weighted(series([3] * 8)).std() == 0.5


@either_way
@pytest.mark.parametrize("dtype", ["?", "u1", "i8"])
def test_an_empty_group_shows(place, dtype):
    x = lazily_like(series([1, 0, 0], dtype, depth=[0.5, 0.5, 2.5]), place)
    groups = x.tenfold.groupby_bins("depth", [0, 1, 2, 3])
    assert_array_equal(groups.max(), [1, np.nan, 0])
    assert_array_equal(groups.min(), [0, np.nan, 0])
    assert_array_equal(groups.count(), [2, np.nan, 1])
    assert_array_equal(groups.any(), [True, False, False], strict=True)
    assert_array_equal(groups.all(), [False, True, False], strict=True)


def test_a_variable_without_the_dimension_is_counted_and_not_copied():
    data = xr.Dataset({"x": series([1, 2, 3], g=[0, 0, 1]), "map": ("y", [7.0, np.nan, 0])})
    groups = data.tenfold.groupby("g")
    assert_array_equal(groups.mean()["map"], [[7, np.nan, 0]] * 2)
    assert_array_equal(groups.count()["map"], [[1, 0, 1]] * 2)
    assert_array_equal(groups.any()["map"], [[True, True, False]] * 2)


@either_way
def test_positions_in_groups(place):
    x = series([4, 9, 1, 7, np.nan], g=[0, 1, 0, 0, 2], t=[10, 20, 30, 40, 50])
    groups = lazily_like(x, place).tenfold.groupby("g")
    assert_array_equal(groups.idxmax(), [40, 20, np.nan])
    assert_array_equal(groups.idxmin(fill_value=-1), [30, 20, -1])
    assert_array_equal(groups.argmax(), [2, 0, np.nan])


@either_way
def test_periods_combine_with_their_own_means(place):
    x = series([1.0, 3, 10], t=pd.to_datetime(["2020-01-01", "2020-06-01", "2022-01-01"]))
    years = lazily_like(x, place).tenfold.resample(t="YS")
    xr.testing.assert_identical((years - years.mean()).compute(), x.copy(data=[-1.0, 1, 0]))


@either_way
@pytest.mark.parametrize("unit", ["M8[s]", "m8[ns]"])
def test_dates(place, unit):
    x = lazily_like(series([2, "NaT", 6, 9], unit, g=[0, 0, 0, 1]), place)
    assert_array_equal(x.tenfold.groupby("g").mean(), np.array([4, 9], unit), strict=True)
    assert_array_equal(x.tenfold.max(skipna=True), np.array(9, unit), strict=True)
    assert x.tenfold.count() == 3


def test_an_array_named_after_a_bare_dimension_groups_by_its_values():
    x = series([1.0, 2, 3, 4, 5, 6])
    xr.testing.assert_identical(x.tenfold.groupby(x.t // 2).mean(), x.groupby(x.t // 2).mean())


@either_way
def test_a_fill_value_marks_empty_groups(place):
    x = lazily_like(series([1.0, 2], depth=[0.5, 2.5]), place)
    groups = x.tenfold.groupby_bins("depth", [0, 1, 2, 3])
    assert_array_equal(groups.mean(fill_value=-9), [1, -9, 2])
    assert_array_equal(groups.count(fill_value=0), [1, 0, 1], strict=True)


@either_way
def test_a_coordinate_keeps_its_time_zone(place):
    time = pd.date_range("2020", periods=3, tz="US/Eastern")
    x = place(xr.DataArray([[1.0, 5, 2]], {"t": time}, ("y", "t")))
    assert x.tenfold.idxmax("t").compute().to_series()[0] == time[1]


def test_nested_anomalies_add_few_layers():
    x = xr.DataArray(da.ones(730, chunks=100), {"t": pd.date_range("2020", periods=730)})
    with dask.config.set({"array.chunk-size": "1KiB"}):
        for _ in range(10):
            x = x.tenfold.groupby("t.month") - x.tenfold.groupby("t.month").mean()
    assert len(x.data.dask.layers) < 400
    assert not x.any()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.groupby("g").mean(method="cohorts", engine="flox"),
        lambda x: x.groupby("g", squeeze=False).max(fill_value=0),
        lambda x: x.groupby("g") - xr.DataArray([5, 7], dims="g"),
        lambda x: x.groupby(g=xr.groupers.UniqueGrouper(labels=[0, 5, 1])).sum(),
        lambda x: x.weighted(series([1, 3], t=[1, 2])).mean(),
        lambda x: x.sum(skipna=True, min_count=9),
    ],
)
@pytest.mark.parametrize("dtype", ["f8", "longdouble"])
def test_less_usual_calls(call, dtype):
    x = series([1, np.nan, 3], dtype, g=[0, 1, 0], t=[0, 1, 2])
    with xr.set_options(arithmetic_join="outer"):
        xr.testing.assert_identical(call(x.tenfold), call(x))


@pytest.mark.parametrize("dtype", ["Float64", "Int64", "float64[pyarrow]"])
def test_nullable_variables(dtype):
    data = xr.Dataset({"x": ("t", pd.array([1, None, 4], dtype))}, {"g": ("t", [0, 0, 1])})
    assert_array_equal(data.x.tenfold.groupby("g").mean(), [1, 4])
    assert data.tenfold.weighted(series([1, 5, 2])).mean().x == 3


def test_labels_may_be_lazy():
    x = series([1.0, 2, 4, 8], g=[1, 3, 1, 9]).chunk(2)
    means = x.tenfold.groupby(g=xr.groupers.UniqueGrouper(labels=[1, 2, 3])).mean()
    assert_array_equal(means, [2.5, np.nan, 2])


@pytest.mark.parametrize(
    ("call", "error", "spelling"),
    [
        (lambda x: x.interp, AttributeError, "x.interp"),
        (lambda x: x.groupby("g").map, AttributeError, "x.groupby(...).map"),
        (lambda x: list(x.groupby("g")), TypeError, "x.groupby(...)"),
        (lambda x: series([1]) - x.groupby("g"), TypeError, "x.groupby(...)"),
        (lambda x: x.groupby("g") > series([1]), TypeError, "x.groupby(...)"),
        (lambda x: x.groupby("g").sum(keepdims=True), TypeError, "x.groupby(...).sum"),
        (lambda x: x.rolling(t=2).sum(min_count=1), TypeError, "x.rolling(...).sum"),
        (lambda x: x.rolling(t=2).construct, AttributeError, "x.rolling(...).construct"),
        (lambda x: x.rolling(t=2, y=2), NotImplementedError, "x.rolling(...)"),
        (lambda x: x.coarsen(t=2).construct, AttributeError, "x.coarsen(...).construct"),
        (lambda x: x.weighted(series([1, 1])).quantile, AttributeError, "x.weighted(...).quantile"),
    ],
)
def test_what_is_not_covered_names_xarrays_spelling(call, error, spelling):
    with pytest.raises(error) as raised:
        call(series([1, 2], g=[0, 0]).expand_dims(y=2).tenfold)
    assert str(raised.value).endswith(f"use xarray's own {spelling}")


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.mean("other"),
        lambda x: x.quantile(1.5),
        lambda x: x.groupby("other"),
        lambda x: x.groupby(series([0, 1, 2], t=[5, 6, 7])),
        lambda x: x.groupby_bins("g", [5, 6]),
        lambda x: x.groupby("g") - series([1.0]),
        lambda x: x.rolling(t=0),
        lambda x: x.rolling(other=2),
        lambda x: x.coarsen(t=2).mean(),
        lambda x: x.weighted(series([1, np.nan, 1])),
        lambda x: x.weighted([1, 1, 1]),
    ],
)
def test_bad_arguments_raise_what_xarray_raises(call):
    x = series([1.0, 2, 3], g=[0, 0, 1], t=[1, 2, 3])
    with pytest.raises((ValueError, KeyError)) as theirs:
        call(x)
    with pytest.raises(KeyError if theirs.type is KeyError else ValueError):
        call(x.tenfold)


def test_the_accessor_does_not_keep_its_array_alive():
    x = series([1.0, 2])
    x.tenfold.mean()
    alive = weakref.ref(x)
    gc.disable()
    try:
        del x
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("order", [("time", "cell"), ("cell", "time")])
def test_anomalies_take_no_expanded_copy(order):
    time = pd.date_range("2020", periods=730)
    x = xr.DataArray(np.ones((730, 2000)), {"time": time}, ("time", "cell")).transpose(*order)
    groups = x.copy(data=np.ascontiguousarray(x)).tenfold.groupby("time.month")
    normals = groups.mean()
    tracemalloc.start()
    anomalies = groups - normals
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not anomalies.any()
    assert peak < 1.2 * x.nbytes


@pytest.mark.parametrize(("years", "tiles"), [(40, 1), (4, 20)])
def test_few_chunks_wait_for_normals_or_an_index(years, tiles):
    data = da.random.default_rng(0).random((365 * years, 100 * tiles), chunks=(365, 100))
    x = xr.DataArray(data, {"time": pd.date_range("2001", periods=len(data))}, ("time", "cell"))

    def job(own, corr):
        anomalies = own(x).groupby("time.month") - own(x).groupby("time.month").mean()
        return corr(anomalies, own(anomalies).mean("cell"), "time")

    held = []

    def count(_key, _result, _graph, state, _worker):
        held.append(sum(getattr(value, "nbytes", 0) for value in state["cache"].values()))

    with dask.config.set({"array.chunk-size": "1MiB"}), Callback(posttask=count):
        got = job(lambda a: a.tenfold, tenfold.xarray.corr).compute(scheduler="sync")
    assert max(held) < x.nbytes / 3
    x = x.compute()
    xr.testing.assert_allclose(got, job(lambda a: a, xr.corr))
