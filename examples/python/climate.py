"""Three climate statistics, on a Dask cluster with far less memory than the data needs.

    pip install xarray "dask[array,distributed]"
    python examples/python/climate.py

Writes a synthetic record of daily sea temperatures to a temporary folder, a file for each month:
3.8 GB by default. The results are checked against NumPy in float64.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import tenfold
import xarray as xr
from dask.base import tokenize
from dask.distributed import Client, LocalCluster


def climatology(sst: xr.DataArray) -> xr.DataArray:
    means = tenfold.group_reduce(sst.data, sst.time.dt.month.values - 1, "nanmean", axis=0)
    return xr.DataArray(means, {"month": np.arange(1, 13), "lat": sst.lat, "lon": sst.lon})


def global_mean(sst: xr.DataArray) -> xr.DataArray:
    area = np.cos(np.deg2rad(sst.lat.values))
    return sst.reduce(tenfold.nanmean, ("lat", "lon"), weights=area[None, :, None])


def day_of_maximum(sst: xr.DataArray) -> xr.DataArray:
    """An index into the record's days, or -1 over land."""
    return sst.reduce(tenfold.nanargmax, "time", fill_value=-1)


def write_record(folder: Path, years: int, rows: int) -> xr.DataArray:
    """Writes the files, and returns a lazy array with a chunk for each."""
    lat = (np.arange(rows) + 0.5) * 180 / rows - 90
    lon = (np.arange(2 * rows) + 0.5) * 180 / rows
    north, east = np.deg2rad(lat)[:, None], np.deg2rad(lon)
    is_land = np.sin(2 * east + 3 * north) * np.cos(2 * north - 1) > 0.35
    usual = np.where(is_land, np.nan, 272 + 29 * np.cos(north) ** 2).astype(np.float32)

    rng, paths, lengths = np.random.default_rng(0), [], []
    months = np.datetime64("2001-01") + np.arange(12 * years + 1).astype("timedelta64[M]")
    for month, following in itertools.pairwise(months):
        days = np.arange(month, following, dtype="datetime64[D]")
        season = -np.cos(2 * np.pi * days.astype(int) / 365.25)[:, None, None]
        fields = rng.random((len(days), *usual.shape), np.float32)  # the weather
        fields += usual
        fields += (6 * season * np.sin(north)).astype(np.float32)
        fields[rng.integers(len(days)), :, : rows // 4] = np.nan  # a gap in the observations
        paths.append(folder / f"{month}.npy")
        lengths.append(len(days))
        np.save(paths[-1], fields)

    # Dask holds back loads that share a name until there is room. It would start separate
    # `delayed` loads in any order, and could fill a worker with them.
    name = f"load-{tokenize(paths)}"
    loads = {(name, number, 0, 0): (np.load, path) for number, path in enumerate(paths)}
    data = da.Array(loads, name, (tuple(lengths), (rows,), (2 * rows,)), np.float32)
    time = np.arange(months[0], months[-1], dtype="datetime64[D]").astype("datetime64[ns]")
    return xr.DataArray(data, {"time": time, "lat": lat, "lon": lon})


def reference(folder: Path, sst: xr.DataArray) -> list[np.ndarray]:
    """The same three results from NumPy, a day at a time."""
    area = np.cos(np.deg2rad(sst.lat.values))
    sums, counts = np.zeros((2, 12, *sst.shape[1:]))
    highest, highest_day = np.full(sst.shape[1:], -np.inf, np.float32), np.full(sst.shape[1:], -1)
    series: list[float] = []
    for number, path in enumerate(sorted(folder.glob("*.npy"))):
        for field in np.load(path):
            highest_day[field > highest] = len(series)
            np.fmax(highest, field, out=highest)
            is_known = ~np.isnan(field)
            known = np.where(is_known, field, 0).astype(np.float64)
            sums[number % 12] += known
            counts[number % 12] += is_known
            series.append(known.sum(axis=1) @ area / (is_known.sum(axis=1) @ area))
    return [sums / np.where(counts > 0, counts, np.nan), np.array(series), highest_day]


def start_cluster(options: argparse.Namespace) -> LocalCluster:
    return LocalCluster(
        n_workers=options.workers,
        threads_per_worker=1,
        memory_limit=options.worker_mb * 10**6,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Dask serves its status regardless
    )


def size_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--years", type=int, default=10)
    parser.add_argument("--rows", type=int, default=360, help="latitudes; longitudes are twice")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--worker-mb", type=int, default=450, help="each worker's memory limit")
    parser.add_argument("--folder", help="where to make the temporary folder")
    return parser


def main() -> None:
    options = size_options(__doc__).parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        sst = write_record(Path(folder), options.years, options.rows)
        times = sst.nbytes / (options.workers * options.worker_mb * 10**6)
        print(
            f"{sst.nbytes / 1e9:.1f} GB of shape {sst.shape}: {times:.1f} times the workers' memory"
        )
        # Computed together, the three read each file once.
        with start_cluster(options) as cluster, Client(cluster):
            results = dask.compute(climatology(sst), global_mean(sst), day_of_maximum(sst))
        expected = reference(Path(folder), sst)

    monthly, series, day = results
    place = {"lat": 45, "lon": 100, "method": "nearest"}
    print("Monthly means at 45 N, 100 E:", monthly.sel(**place).values.round(1))
    print("Warmest day there:", sst.time[day.sel(**place)].dt.date.item())
    print(f"Global mean: from {series.min():.2f} to {series.max():.2f} K")

    for result, right in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, right, rtol=2**-23)  # which leaves an index no room
    print("All results agree with the float64 reference.")


if __name__ == "__main__":
    main()
