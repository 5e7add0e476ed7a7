"""Seeded random DataArrays and Datasets, and their comparison with what xarray gives."""

import contextlib
import os

import dask
import numpy as np
import pandas as pd
import tenfold.xarray  # noqa: F401
import xarray as xr
from hypothesis import HealthCheck, Phase, assume, note, settings
from hypothesis import strategies as st

DTYPES = ["f8", "f4", "f4", "i8", "i2", "u1", "?"]
quick = settings(
    max_examples=int(os.environ.get("TENFOLD_TEST_EXAMPLES", "25")),
    phases=[Phase.generate],
    report_multiple_bugs=False,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
flags = st.sampled_from([None, True, False])


def values(rng, shape, dtype):
    """Small numbers, so that xarray's sums and products lose few digits."""
    x = rng.choice([-2, -1, -0.5, 0, 0.5, 1, 1, 1.5], shape)
    if np.dtype(dtype).kind == "f":
        x[rng.random(shape) < rng.choice([0, 0.1, 0.6])] = np.nan
    return (abs(x) if dtype == "u1" else x).astype(dtype)


def times(rng, length, calendar):
    """Some days of three years, with gaps of whole months."""
    days = np.sort(rng.choice(1000, length, replace=False))
    if calendar is None:
        return pd.date_range("2019-11-20", periods=1000)[days]
    return xr.date_range("2019-11-20", periods=1000, calendar=calendar, use_cftime=True)[days]


@st.composite
def objects(draw, datasets=True, dtypes=DTYPES, odd_variables=True):
    """They have the dimensions time, y and x in any order. x has no coordinate."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    sizes = {"time": draw(st.integers(2, 14)), "y": draw(st.integers(1, 4)), "x": 3}
    calendar = draw(st.sampled_from([None, None, None, "noleap", "360_day"]))
    site = rng.choice([0.0, 1, 2, 7, np.nan], sizes["time"])
    region = rng.choice([1.0, 2, 5, np.nan], (sizes["y"], sizes["x"]))
    site[0] = region[0, 0] = 2
    coords = {
        "time": ("time", times(rng, sizes["time"], calendar), {"axis": "T"}),
        "y": ("y", 10.0 * np.arange(sizes["y"])[::-1], {"units": "km"}),
        "site": ("time", site, {"long_name": "where"}),
        "kind": ("time", rng.choice(["a", "bc", "d"], sizes["time"])),
        "region": (("y", "x"), region),
        "height": 2.0,
    }

    def variable(dims):
        dtype = draw(st.sampled_from(dtypes))
        return dims, values(rng, [sizes[dim] for dim in dims], dtype), {"units": "K"}

    variables = {"main": variable(draw(st.permutations(list(sizes))))}
    is_dataset = datasets and draw(st.booleans())
    if is_dataset:
        variables["other"] = variable(draw(st.permutations(list(sizes))))
    if is_dataset and odd_variables:
        variables |= {"map": variable(["x", "y"]), "series": variable(["time"])}
        variables |= {"note": ("time", rng.choice(["p", "q"], sizes["time"])), "gain": 1.5}
    dataset = xr.Dataset(variables, coords, {"title": "drawn"})
    obj = dataset if is_dataset else dataset["main"]
    if not draw(st.booleans()):
        return obj
    chunks = {dim: draw(st.integers(max(size // 3, 1), size)) for dim, size in sizes.items()}
    return obj.chunk(chunks).assign_coords(obj.coords)


def _refuse(*_, **__):
    raise AssertionError("something was computed")


def _arrays(obj):
    return obj.data_vars.values() if isinstance(obj, xr.Dataset) else [obj]


def _by_xarray(obj, call, use_flox):
    with xr.set_options(use_flox=use_flox), contextlib.suppress(Exception):
        return [call(obj.compute(scheduler="sync"))]
    return []


def check(obj, call, oracle=None, keep_attrs=None):
    """`call` gives the same of the accessor as of the object itself, and computes nothing.

    xarray's groups have faults with flox and others without, so either result may be the right one.
    """
    wanted = _by_xarray(obj, oracle or call, True)
    assume(wanted)
    wanted += _by_xarray(obj, oracle or call, False)
    with dask.config.set(scheduler=_refuse):
        got = call(obj.tenfold)
    (computed,) = dask.compute(got, scheduler="sync")
    if keep_attrs is False and not isinstance(got, dict):
        # xarray overlooks that in some methods, and in some others applies it to coordinates too.
        assert not got.attrs
        assert not any(own.attrs for own in _arrays(got))
        computed, *wanted = (own.drop_attrs() for own in (computed, *wanted))
    assert_same(computed, *wanted)
    if not isinstance(got, dict):
        assert [own.dtype for own in _arrays(got)] == [own.dtype for own in _arrays(computed)]
        if all(own.chunks for own in _arrays(obj) if own.ndim):
            assert any(own.chunks is not None for own in _arrays(got))


def assert_same(got, *wanted):
    """Each aspect of the result is that of one of those wanted."""
    assert type(got) is type(wanted[0])
    if isinstance(got, dict):
        assert list(got) == list(wanted[0])
        for key in got:
            assert_same(got[key], *(want[key] for want in wanted))
        return
    _as_in_one(_same_coordinates, got, wanted)
    assert got.attrs in [want.attrs for want in wanted], "attributes"
    if isinstance(got, xr.DataArray):
        assert got.name in [want.name for want in wanted], "name"
        _same_variable(got.variable, [want.variable for want in wanted])
        return
    assert set(got) in [set(want) for want in wanted], (list(got), [list(w) for w in wanted])
    for name in got:
        note(f"The variable is {name}")
        _same_variable(got[name].variable, [want[name].variable for want in wanted if name in want])


def _same_variable(got, wanted):
    assert got.dims in [want.dims for want in wanted], (got.dims, [want.dims for want in wanted])
    assert got.attrs in [want.attrs for want in wanted], (got.attrs, [w.attrs for w in wanted])
    assert got.dtype in [want.dtype for want in wanted], (got.dtype, [w.dtype for w in wanted])
    _as_in_one(_same_values, got, [want for want in wanted if set(want.dims) == set(got.dims)])


def _as_in_one(compare, got, wanted):
    for want in wanted[1:]:
        with contextlib.suppress(AssertionError):
            return compare(got, want)
    return compare(got, wanted[0])


def _same_coordinates(got, want):
    ours, theirs = (own.coords.to_dataset() for own in (got, want))
    xr.testing.assert_identical(*(own.transpose(*sorted(own.dims)) for own in (ours, theirs)))


def _same_values(got, want):
    want = want.transpose(*got.dims)
    if want.dtype.kind in "fc":
        # xarray passes some integers and float64 through float32.
        np.testing.assert_allclose(got.values, want.values, rtol=2e-6, atol=1e-6)
    else:
        xr.testing.assert_equal(got, want)
