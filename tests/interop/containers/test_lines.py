"""Windows, scans, histograms and pairs treat a gap as the container's own methods do."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tenfold
import xarray as xr

VALUES = [None, 3, 1, None, 4, 2, None, None, 5]
FLOATS = np.array(VALUES, float)
SCANS = ["cumsum", "cumprod", "cummin", "cummax"]


@pytest.mark.parametrize("name", SCANS)
def test_scans(name):
    scan, frame = getattr(tenfold, name), pd.DataFrame({"a": FLOATS, "b": FLOATS[::-1]})
    np.testing.assert_array_equal(scan(frame, 0), getattr(frame, name)())
    np.testing.assert_array_equal(
        scan(pd.Series(VALUES, dtype="Float64")), getattr(frame["a"], name)()
    )
    column = pl.Series(VALUES, dtype=pl.Float64)
    wanted = getattr(column, f"cum_{name[3:]}")().to_numpy()
    np.testing.assert_array_equal(scan(column), wanted)
    np.testing.assert_array_equal(scan(pa.array(VALUES, pa.float64())), wanted)
    labelled = xr.DataArray(FLOATS, dims="t")
    own = getattr(labelled, name, None) or getattr(labelled.cumulative("t"), name[3:])
    np.testing.assert_array_equal(scan(labelled), own())


def test_integers_with_gaps_stay_exact_or_are_refused():
    column = pd.Series([2**53, None, 1], dtype="Int64")
    assert tenfold.nancumsum(column).tolist() == [2**53, 2**53, 2**53 + 1]
    with pytest.raises(ValueError, match=r"^cumsum: the result is missing at \[1\]"):
        tenfold.cumsum(column)
    with pytest.raises(ValueError, match="would round an exact integer"):
        tenfold.cumsum(pd.DataFrame({"a": [2**53, 1], "b": [0.5, 1]}), 0)


@pytest.mark.parametrize("op", ["sum", "mean", "min", "max", "median"])
@pytest.mark.parametrize("window", [3, 4])
@pytest.mark.parametrize("center", [False, True])
def test_windows(op, window, center):
    wanted = getattr(pd.Series(FLOATS).rolling(window, 2, center=center), op)()
    for column in (
        pd.Series(VALUES, dtype="Int64"),
        pl.Series(VALUES),
        pa.array(VALUES),
        xr.DataArray(FLOATS),
    ):
        np.testing.assert_array_equal(
            getattr(tenfold, f"move_{op}")(column, window, 2, center=center), wanted
        )


def test_counts_leave_gaps_out():
    kept = np.array([v for v in VALUES if v is not None])
    for column in (
        pd.Series(VALUES, dtype="Int64"),
        pd.Series(FLOATS),
        pl.Series(VALUES),
        xr.DataArray(FLOATS),
    ):
        for got, wanted in zip(tenfold.histogram(column, 3), np.histogram(kept, 3), strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
        np.testing.assert_array_equal(tenfold.bincount(column), np.bincount(kept), strict=True)
        np.testing.assert_array_equal(
            tenfold.histogram2d(column, column, 2)[0], np.histogram2d(kept, kept, 2)[0]
        )


def test_labelled_operands_pair_by_name():
    rng = np.random.default_rng(1)
    field = xr.DataArray(
        rng.normal(size=(6, 6, 4)), dims=("t", "y", "x"), coords={"t": np.arange(6)}
    )
    series = field[:, 0, 0].where(field.t != 2)
    np.testing.assert_allclose(
        tenfold.correlation(field, series, 0), xr.corr(field, series, "t"), 1e-13
    )
    np.testing.assert_allclose(
        tenfold.covariance(series, field, 0), xr.cov(field, series, "t"), 1e-13
    )
    with pytest.raises(ValueError, match="align them"):
        tenfold.correlation(field, series.assign_coords(t=np.arange(6) + 1), 0)
    weights = xr.DataArray(np.arange(6.0), dims="y")
    wanted = np.histogram(field, 3, weights=np.broadcast_to(weights.values[:, None], field.shape))[
        0
    ]
    np.testing.assert_array_equal(tenfold.histogram(field, 3, weights=weights)[0], wanted)


def test_a_column_lies_along_the_reduced_axis_of_a_frame():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(4, 4)))
    np.testing.assert_allclose(
        tenfold.correlation(frame, frame[0], 0), frame.corrwith(frame[0]), 1e-13
    )


def test_a_frame_that_would_round_its_integers_is_refused():
    frame = pd.DataFrame({"t": 17 * 10**17 + np.array([0, 100, 200]), "v": [0.5, 1, 2]})
    with pytest.raises(ValueError, match="would round"):
        tenfold.move_std(frame, 2, axis=0)
    with pytest.raises(ValueError, match="would round"):
        tenfold.correlation(frame, frame.v, axis=0)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "layer_norm", "rms_norm"])
def test_a_normalizer_leaves_a_gap_out_and_shows_it(name):
    normalize, wanted = getattr(tenfold, name), FLOATS.copy()
    wanted[~np.isnan(FLOATS)] = normalize(FLOATS[~np.isnan(FLOATS)])
    for column in (pd.Series(VALUES, dtype="Int64"), pl.Series(VALUES), xr.DataArray(FLOATS)):
        np.testing.assert_allclose(normalize(column), wanted, rtol=0, atol=1e-15)


def test_a_weight_pairs_by_its_labels():
    x = xr.DataArray([[1.0, -1], [2, 2]], {"row": [0, 1], "band": ["a", "b"]})
    weight = xr.DataArray([3.0, 5], {"band": ["a", "b"]})
    assert tenfold.rms_norm(x, weight, 0).tolist() == [[3, -5], [3, 5]]
    with pytest.raises(ValueError, match="last axis"):
        tenfold.rms_norm(x.T, weight)
    with pytest.raises(ValueError, match="align"):
        tenfold.rms_norm(x, weight[::-1])
