"""Dates with a time zone are instants, and do not mix with those that have none."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tenfold
import xarray as xr
from support import refused

NAIVE = pd.Series(pd.to_datetime(["2024-01-01 05:00"]).as_unit("us"))
TOKYO = NAIVE.dt.tz_localize("Asia/Tokyo")
COLUMNS = {
    "pandas": lambda x: x,
    "categorical": lambda x: x.astype("category"),
    "arrow-backed": lambda x: pa.array(x).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.array,
    "polars": pl.from_pandas,
    "xarray": lambda x: xr.DataArray(pd.Index(x), dims="t").drop_vars("t"),
    "timestamps": list,
    "datetimes": lambda x: [x[0].to_pydatetime()],
}


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_zoned_dates_meet_only_zoned_ones(make):
    utc = NAIVE.dt.tz_localize(datetime.UTC)
    for call in (
        lambda a, b: tenfold.max([make(a), make(b)]),
        lambda a, b: tenfold.max(make(a), initial=b[0]),
        lambda a, b: tenfold.take(make(a), 7, mode="fill", fill_value=b[0]),
        lambda a, b: tenfold.Accumulator("max").update(make(a)).update(make(b)).result(),
        lambda a, b: tenfold.Accumulator("max", initial=b[0]).update(make(a)).result(),
    ):
        assert call(TOKYO, utc) == np.datetime64("2024-01-01T05")
        for pair in (TOKYO, NAIVE), (NAIVE, TOKYO):
            with refused(TypeError, "time zone", "tz_localize"):
                call(*pair)


def test_frames_and_gaps():
    frame = pd.DataFrame({"a": NAIVE, "b": TOKYO})
    for given in frame, pl.from_pandas(frame), pa.table(frame):
        with refused(TypeError, "max", "time zone"):
            tenfold.max(given, 1)
    assert tenfold.max([TOKYO[0], pd.NaT, np.ma.masked]) == np.datetime64("2023-12-31T20")
