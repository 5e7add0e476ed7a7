"""Whole jobs as users write them, and their data. Each runs with tenfold and without."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tenfold
import tenfold.xarray
import xarray as xr

Results = dict[str, Any]
# Runs one named step, which lets a caller time it.
Step = Callable[[str, Callable[[], Any]], Any]


def directly(_: str, work: Callable[[], Any]) -> Any:
    return work()


def year_of_temperatures(year: int, rows: int) -> xr.DataArray:
    """Daily float32 fields in kelvin. Land is NaN, and so is one observation in a hundred."""
    lat, lon = (np.arange(rows) + 0.5) * 180 / rows - 90, (np.arange(2 * rows) + 0.5) * 180 / rows
    north, east = np.deg2rad(lat)[:, None], np.deg2rad(lon)
    is_land = np.sin(2 * east + 3 * north) * np.cos(2 * north - 1) > 0.35
    days = np.arange(f"{year}", f"{year + 1}", dtype="datetime64[D]")
    years = days.astype(int)[:, None, None] / 365.25
    rng = np.random.default_rng(year)
    fields = rng.standard_normal((len(days), *is_land.shape), np.float32)
    fields += np.where(is_land, np.nan, 272 + 29 * np.cos(north) ** 2)
    fields -= 6 * np.cos(2 * np.pi * years) * np.sin(north)
    fields += np.sin(1.7 * years).astype(np.float32) * (1 + np.cos(east)).astype(np.float32)
    fields[rng.random(fields.shape, np.float32) < 0.01] = np.nan
    coords = {"time": days.astype("datetime64[ns]"), "lat": lat, "lon": lon}
    return xr.DataArray(fields, coords, name="sst", attrs={"units": "K"})


def temperatures(years: int, rows: int) -> xr.DataArray:
    return xr.concat([year_of_temperatures(2001 + i, rows) for i in range(years)], "time")


def climate(sst: xr.DataArray, with_tenfold: bool, step: Step = directly) -> Results:
    def own(x: xr.DataArray) -> Any:
        return x.tenfold if with_tenfold else x

    corr = tenfold.xarray.corr if with_tenfold else xr.corr
    area = np.cos(np.deg2rad(sst.lat)).astype(np.float32)
    normals = step("normals", lambda: own(sst).groupby("time.month").mean())
    if sst.chunks and not with_tenfold:
        # xarray's grouped subtraction would cut the years into small chunks, and take far longer.
        anomalies = sst - normals.sel(month=sst.time.dt.month).chunk(sst.chunksizes)
    else:
        anomalies = step("anomalies", lambda: own(sst).groupby("time.month") - normals)
    index = step("index", lambda: own(anomalies).weighted(area).mean(("lat", "lon")))
    smooth = step("31-day mean", lambda: own(anomalies).rolling({"time": 31}, 20, True).mean())
    return {
        "normals": normals,
        "index": index,
        "variability": step("its std", lambda: own(smooth).std("time")),
        "maxima": step("yearly maxima", lambda: own(sst).resample(time="YS").max()),
        "quantiles": step("quantiles", lambda: own(anomalies).quantile([0.1, 0.9], "time")),
        "pattern": step("correlation", lambda: corr(anomalies, index, "time")),
    }


def exposures(count: int = 15, shape: tuple[int, int] = (1200, 1680)) -> np.ndarray:
    """Noisy float32 frames of one scene, in which one pixel in a thousand is a cosmic ray."""
    rng = np.random.default_rng(0)
    frames = 12 * rng.standard_normal((count, *shape), np.float32)
    frames += 100 + rng.exponential(40, shape).astype(np.float32)
    frames[rng.random(frames.shape, np.float32) < 0.001] += 5000
    return frames


def imaging(frames: np.ndarray, with_tenfold: bool, step: Step = directly) -> Results:
    xp: Any = tenfold if with_tenfold else np
    median = step("median", lambda: xp.median(frames, axis=0))
    distance = step("distances", lambda: abs(xp.subtract(frames, median)))
    deviation = step("median deviation", lambda: xp.median(distance, axis=0))
    kept = step("clipping", lambda: distance <= 3 * 1.4826 * deviation)
    mean = step("clipped mean", lambda: xp.mean(frames, axis=0, where=kept))
    return {
        "deviation": deviation,
        "mean": mean,
        "noise": step("clipped std", lambda: xp.std(frames, axis=0, where=kept)),
        "limits": step("percentiles", lambda: xp.percentile(mean, [0.5, 50, 99.5])),
        "counts": step("histogram", lambda: xp.histogram(median, 256, (0, 512))[0]),
    }


def assert_agree(ours: Results, theirs: Results) -> None:
    """The peers add in float32, which leaves errors of about 1e-3 in sums of values near 300."""
    for name, want in theirs.items():
        got = ours[name]
        assert (got.shape, got.dtype) == (want.shape, want.dtype), name
        if isinstance(want, xr.DataArray):
            xr.testing.assert_allclose(got, want, rtol=0, atol=2e-3)
            assert got.attrs == want.attrs, name
        else:
            np.testing.assert_allclose(got, want, rtol=0, atol=2e-3, err_msg=name)
