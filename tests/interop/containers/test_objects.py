"""Python objects are read if they are numbers. Otherwise the error names a remedy that works."""

import decimal

import astropy.time
import astropy.units as u
import cftime
import netCDF4
import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
import tenfold
import xarray as xr
from astropy.nddata import NDData
from support import refused

METRE = pint.UnitRegistry().m
DECIMALS = [None, decimal.Decimal(2)]


def test_a_row_of_bools_and_numbers():
    frame = pd.DataFrame({"x": [1.5, np.nan], "n": [2**53 + 1, 3], "b": [True, False]})
    assert tenfold.mean(frame[["x", "b"]].iloc[0]) == 1.25
    assert tenfold.sum(frame.iloc[1]) == 3
    assert int(tenfold.sum(frame[["n", "b"]].iloc[0])) == 2**53 + 2
    assert int(tenfold.max(pd.Series([2**64 - 1, None], dtype=object))) == 2**64 - 1
    assert tenfold.max(pd.Series([2**60, 1e300, 0.5], dtype=object)) == 1e300
    for given in frame.iloc[0], frame.T:
        with refused(ValueError, "max", "round"):
            tenfold.max(given)
    with refused(OverflowError, "max", "int64"):
        tenfold.max(pd.Series([2**64, -1], dtype=object))


def test_nan_is_a_gap_even_where_pandas_keeps_it_apart_from_na():
    column = pd.Series(pd.arrays.ArrowExtensionArray(pa.array([1, np.nan, None])))
    assert tenfold.sum(column) == tenfold.sum(column.to_frame()) == 1
    assert np.isnan(tenfold.sum(pa.array(column)))


@pytest.mark.parametrize(
    ("given", "words", "remedy", "want"),
    [
        (pd.Series(DECIMALS), "astype('Float64')", lambda x: x.astype("Float64"), 2),
        (pl.Series(DECIMALS), "cast(float)", lambda x: x.cast(float), 2),
        (pa.array(DECIMALS), "cast('float64')", lambda x: x.cast("float64"), 2),
        (pl.Series([[1, None], [2, 0]]), "to_array", lambda x: x.list.to_array(2), 2),
        (pa.array([[1, None], [2]]), "flatten", lambda x: x.flatten(), 2),
        (pl.LazyFrame({"a": [2]}), "collect", lambda x: x.collect(), 2),
        (pd.Series([1 * u.km, 2 * u.m]), "to_value", lambda x: [q.to_value("m") for q in x], 1000),
        (pd.Series([METRE * 2, METRE * 1]), "m_as", lambda x: [q.m_as("m") for q in x], 2),
        (
            xr.date_range("2000", periods=3, calendar="noleap", use_cftime=True).values,
            "date2num",
            lambda x: cftime.date2num(x, "days since 2000-01-01"),
            2,
        ),
        (
            pd.period_range("2020", periods=2, freq="M"),
            "to_timestamp",
            lambda x: x.to_timestamp(),
            np.datetime64("2020-02"),
        ),
        (
            astropy.time.Time(["2020-02-01"]),
            "datetime64",
            lambda x: x.datetime64,
            np.datetime64("2020-02"),
        ),
        (
            NDData(np.array([2, 9]), mask=[False, True]),
            "mask=x.mask",
            lambda x: np.ma.array(x.data, mask=x.mask),
            2,
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_remedy_works(given, words, remedy, want):
    with refused(TypeError, "max", words):
        tenfold.max(given)
    assert tenfold.max(remedy(given)) == want


def test_a_dataset_is_called_by_its_name(tmp_path):
    with netCDF4.Dataset(tmp_path / "empty.nc", "w") as file:
        for given in file, xr.Dataset():
            with refused(TypeError, "sum", "Dataset", "one of its variables"):
                tenfold.sum(given)
