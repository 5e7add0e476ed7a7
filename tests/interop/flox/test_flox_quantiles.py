"""Medians and quantiles through flox, against group_reduce and flox's own."""

import dask.array as da
import flox
import flox.xarray
import numpy as np
import pytest
import tenfold
import xarray as xr
from arrays import values
from support import refused

LABELS = np.repeat([0, 1, 2], 4)


def through_flox(a, op, keywords=(), labels=LABELS, **options):
    func = tenfold.flox_aggregation(op, **dict(keywords))
    return flox.groupby_reduce(a, labels, func=func, **options)[0]


@pytest.mark.parametrize("dtype", ["f4", "f8", "u2", "i8", "M8[s]", "m8[ns]"])
@pytest.mark.parametrize(
    ("op", "keywords"),
    [
        ("median", {}),
        ("nanmedian", {}),
        ("nanquantile", {"q": 0.3}),
        ("percentile", {"q": 70, "method": "nearest"}),
    ],
)
def test_as_group_reduce(dtype, op, keywords):
    a = values((2, 12), "i8" if "[" in dtype else dtype, "spread with gaps").view(dtype)
    wanted = tenfold.group_reduce(a, LABELS, op, axis=1, **keywords)
    lazy = through_flox(da.from_array(a, (1, 4)), op, keywords, method="blockwise")
    for got in (through_flox(a, op, keywords), lazy.compute()):
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("q", [0.4, [0.1, 0.5, 0.9]])
@pytest.mark.parametrize("chunks", [None, 4])
def test_levels_that_flox_is_given(q, chunks):
    rain = xr.DataArray(values((12, 2), "f8", "spread with gaps"), dims=("day", "place"))
    rain, site = (
        rain.chunk(day=chunks) if chunks else rain,
        xr.DataArray(LABELS, dims="day", name="site"),
    )
    got, wanted = (
        flox.xarray.xarray_reduce(rain, site, func=func, q=q)
        for func in (tenfold.flox_aggregation("nanquantile"), "nanquantile")
    )
    xr.testing.assert_allclose(got, wanted, rtol=1e-14, atol=0)


def test_masks_and_absent_groups():
    a = np.ma.array([1, 99, 4, 99], mask=[0, 1, 0, 1])
    assert through_flox(a, "median", labels=[0, 0, 0, 1]).tolist() == [2.5, None]
    options = {"expected_groups": np.arange(4), "fill_value": -1, "min_count": 1}
    got = through_flox(np.arange(12), "quantile", {"q": 0.5, "method": "lower"}, **options)
    assert got.tolist() == [1, 5, 9, -1]


def test_errors():
    with refused(TypeError, "several levels", "finalize_kwargs"):
        tenfold.flox_aggregation("quantile", q=[0.1, 0.9])
    with refused(ValueError, "range"):
        tenfold.flox_aggregation("quantile", q=2)
    with refused(ValueError, "q"):
        tenfold.flox_aggregation("mean", q=0.5)
    with refused(ValueError, "q"):
        through_flox(np.arange(12), "quantile")
    with refused(NotImplementedError, "blockwise"):
        through_flox(da.arange(12, chunks=5), "median", method="map-reduce")
