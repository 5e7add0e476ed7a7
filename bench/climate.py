#!/usr/bin/env python3
"""Times the climate example beside plain xarray with Dask and flox, on the same cluster and files.

Each time is the best of a few runs, from building the graph to having the result. The time to read
every chunk is taken off to give the reduction's. xarray is judged by its fastest spelling, and uses
numbagg and bottleneck if they are installed. Its workers need more memory than the example gives.
"""

from __future__ import annotations

import importlib.util
import runpy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flox.xarray
import numpy as np
import tenfold
import xarray as xr
from dask.distributed import Client

# By path, as this file has its name.
EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "python" / "climate.py"))

Spelling = Callable[[xr.DataArray], Any]


def area(sst: xr.DataArray) -> xr.DataArray:
    return np.cos(np.deg2rad(sst.lat)).astype(np.float32)


def mean_by_rows(sst: xr.DataArray) -> xr.DataArray:
    return sst.sum("lon").dot(area(sst)) / sst.count("lon").dot(area(sst))


def through_flox(sst: xr.DataArray) -> xr.DataArray:
    func = tenfold.flox_aggregation("nanmean")
    return flox.xarray.xarray_reduce(sst, sst.time.dt.month, func=func)


def argmax_of_filled(sst: xr.DataArray) -> xr.DataArray:
    return sst.fillna(-np.inf).argmax("time", skipna=False)


def read_only(sst: xr.DataArray) -> Any:
    return sst.data.map_blocks(lambda chunk: chunk[:1, :1, :1].copy(), chunks=(1, 1, 1))


SPELLINGS: dict[str, dict[str, Spelling]] = {
    "climatology": {
        "tenfold": EXAMPLE["climatology"],
        "tenfold, through flox": through_flox,
        "xarray, groupby.mean": lambda sst: sst.groupby("time.month").mean(),
    },
    "global mean": {
        "tenfold": EXAMPLE["global_mean"],
        "xarray, weighted.mean": lambda sst: sst.weighted(area(sst)).mean(("lat", "lon")),
        "xarray, sum and count": mean_by_rows,
    },
    "time of maximum": {
        "tenfold": EXAMPLE["day_of_maximum"],
        "xarray, idxmax": lambda sst: sst.idxmax("time"),
        "xarray, fillna.argmax": argmax_of_filled,
    },
}


def timed(spelling: Spelling, sst: xr.DataArray, repeats: int) -> tuple[float, np.ndarray]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = spelling(sst).compute()
        seconds.append(time.perf_counter() - start)
    return min(seconds), np.asarray(result)


def difference(result: np.ndarray, ours: np.ndarray, sst: xr.DataArray) -> float:
    """The greatest relative difference from tenfold's result. Exits if they disagree."""
    if ours.dtype.kind == "i":
        is_sea = ours >= 0
        days = sst.time.values[ours] if result.dtype.kind == "M" else ours
        np.testing.assert_array_equal(result[is_sea], days[is_sea])
        return 0
    np.testing.assert_allclose(result, ours, rtol=1e-4)
    return float(np.nanmax(np.abs(result / ours.astype(np.float64) - 1)))


def compare(sst: xr.DataArray, repeats: int) -> None:
    reading = timed(read_only, sst, repeats + 2)[0]
    print(f"Reading every chunk: {reading:.2f} s\n")
    print("| Result | By | Whole, s | Reduction, s | Difference |\n|---|---|--:|--:|--:|")
    pairs = {}
    for name, spellings in SPELLINGS.items():
        seconds, results = {}, {}
        for by, spelling in spellings.items():
            seconds[by], results[by] = timed(spelling, sst, repeats)
            off = difference(results[by], results["tenfold"], sst)
            times = f"{seconds[by]:.2f} | {seconds[by] - reading:.2f}"
            print(f"| {name} | {by} | {times} | {off:.0e} |", flush=True)
        theirs = min(seconds[by] for by in seconds if by.startswith("xarray"))
        pairs[name] = np.array([theirs, seconds["tenfold"]])

    print("\n| tenfold's speed over xarray's best | Whole | Reduction |\n|---|--:|--:|")
    rows = {name: (pair, pair - reading) for name, pair in pairs.items()}
    rows["the three in turn"] = tuple(np.sum(list(rows.values()), axis=0))
    for name, row in rows.items():
        ratios = (f"{theirs / ours:.1f}x" if ours > 0 else "-" for theirs, ours in row)
        print(f"| {name} | {' | '.join(ratios)} |")


def main() -> None:
    parser = EXAMPLE["size_options"](__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.set_defaults(worker_mb=2000)
    options = parser.parse_args()
    extras = [name for name in ("numbagg", "bottleneck") if importlib.util.find_spec(name)]
    print(f"xarray {xr.__version__}, flox {flox.__version__}, {', '.join(extras) or 'no extras'}")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        sst = EXAMPLE["write_record"](Path(folder), options.years, options.rows)
        print(f"{sst.nbytes / 1e9:.1f} GB; {options.workers} workers of {options.worker_mb} MB")
        with EXAMPLE["start_cluster"](options) as cluster, Client(cluster):
            compare(sst, options.repeats)


if __name__ == "__main__":
    main()
