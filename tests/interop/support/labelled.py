"""Seeded random DataArrays and Datasets, and their comparison with what xarray gives."""

import os
import warnings

import dask
import numpy as np
import pandas as pd
import tenfold.xarray  # noqa: F401
import xarray as xr
from hypothesis import HealthCheck, Phase, settings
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


def check(obj, call, oracle=None):
    """`call` gives the same of the accessor as of the object itself, or both raise."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            want = (oracle or call)(obj.compute(scheduler="sync"))
        except (ValueError, TypeError, KeyError) as error:
            want = error
    try:
        with dask.config.set(scheduler=_refuse):
            got = call(obj.tenfold)
        if all(own.chunks for own in _arrays(obj) if own.ndim) and not isinstance(got, dict):
            assert any(own.chunks is not None for own in _arrays(got))
        (computed,) = dask.compute(got, scheduler="sync")
    except (ValueError, TypeError, KeyError):
        if isinstance(want, Exception):
            return
        raise
    assert not isinstance(want, Exception), want
    assert_same(computed, want)
    if not isinstance(got, dict):
        assert [own.dtype for own in _arrays(got)] == [own.dtype for own in _arrays(computed)]


def assert_same(got, want):
    """In all but the last digits."""
    assert type(got) is type(want)
    if isinstance(want, dict):
        assert list(got) == list(want)
        for key in want:
            assert_same(got[key], want[key])
        return
    xr.testing.assert_identical(got.coords.to_dataset(), want.coords.to_dataset())
    assert got.attrs == want.attrs
    if isinstance(want, xr.Dataset):
        assert set(got) == set(want)
        for name in want:
            assert_same(got[name], want[name])
        return
    assert (got.name, got.dims, got.dtype) == (want.name, want.dims, want.dtype)
    if want.dtype.kind in "fc":
        # Integers and float64 that xarray has passed through float32 are held to the same.
        np.testing.assert_allclose(got.values, want.values, rtol=2e-6, atol=1e-6)
    else:
        xr.testing.assert_equal(got, want)
