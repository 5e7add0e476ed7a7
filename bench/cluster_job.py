#!/usr/bin/env python3
"""Runs the climate job from netCDF and Zarr files on a local cluster, and at ten times the size.

The larger record has ten times the cells, in chunks of the same size, and exceeds the workers'
memory. It then runs once more while a worker is killed, which must not change a bit. Memory is the
greatest resident set of a worker. Results are checked against xarray's, at the smaller size.
"""

from __future__ import annotations

import argparse
import os
import signal
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import dask
import netCDF4
import whole_jobs
import xarray as xr
from dask.distributed import Client, LocalCluster, WorkerPlugin
from scaling import FACTOR, peak_bytes
from whole_jobs import Results


class SmallCaches(WorkerPlugin):
    """netCDF would keep a cache of chunks for each open file, though none is read again soon."""

    def setup(self, worker: object) -> None:
        netCDF4.set_chunk_cache(1 << 20)


def written(folder: Path, form: str, tiles: int, options: argparse.Namespace) -> xr.DataArray:
    """A record of several tiles from west to east, with a chunk for each tile and year."""
    chunks = {"lat": options.rows, "lon": 2 * options.rows}
    paths = [folder / f"{2001 + i}.{form}" for i in range(options.years)]
    for path in paths:
        tile = whole_jobs.year_of_temperatures(int(path.stem), options.rows)
        lon = [(tile.lon + 360 * i) / tiles for i in range(tiles)]
        year = xr.concat([tile.assign_coords(lon=own) for own in lon], "lon")
        if form == "nc":
            year.to_netcdf(path, encoding={"sst": {"chunksizes": tile.shape}})
        else:
            year.chunk(chunks).to_zarr(path, consolidated=False)
    how = {"engine": "zarr", "consolidated": False} if form == "zarr" else {}
    return xr.open_mfdataset(paths, chunks=chunks, **how)["sst"]


def run(sst: xr.DataArray, options: argparse.Namespace, kill_after: float | None = None) -> Any:
    """The results, the seconds and the bytes."""
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=options.worker_mb * 10**6,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=options.folder,
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(SmallCaches())
        dask.compute(whole_jobs.climate(sst[:400, :2, :2], True))  # so that imports are not timed
        workers = set(client.run(os.getpid).values())
        start = time.perf_counter()
        job = whole_jobs.climate(sst, True)
        futures = client.compute(list(job.values()))
        if kill_after is not None:
            time.sleep(kill_after)
            assert not all(future.done() for future in futures), "the job had ended"
            os.kill(min(workers), signal.SIGKILL)
        results = dict(zip(job, client.gather(futures), strict=True))
        seconds = time.perf_counter() - start
        if kill_after is None:
            assert set(client.run(os.getpid).values()) == workers, "a worker outgrew its memory"
        return results, seconds, max(client.run(peak_bytes).values())


def by_xarray(sst: xr.DataArray) -> Results:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of slices that are all NaN
        return whole_jobs.climate(sst.compute(), False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=10)
    parser.add_argument("--rows", type=int, default=48, help="latitudes; a tile has twice as many")
    parser.add_argument("--tiles", type=int, default=4, help="in the smaller record")
    parser.add_argument("--worker-mb", type=int, default=1000, help="each worker's memory limit")
    parser.add_argument("--folder", help="where to make the temporary folders")
    parser.add_argument("--formats", nargs="+", default=["nc", "zarr"], choices=["nc", "zarr"])
    options = parser.parse_args()
    print("| Files | GB | Seconds | A worker's peak, MB |\n|---|--:|--:|--:|")

    def report(name: str, sst: xr.DataArray, seconds: float, memory: int) -> None:
        print(
            f"| {name} | {sst.nbytes / 1e9:.2f} | {seconds:.1f} | {memory / 1e6:,.0f} |", flush=True
        )

    for form in options.formats:
        for tiles in options.tiles, FACTOR * options.tiles:
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                sst = written(Path(folder), form, tiles, options)
                results, seconds, memory = run(sst, options)
                report(form, sst, seconds, memory)
                if tiles == options.tiles:
                    whole_jobs.assert_agree(results, by_xarray(sst))
                    small = seconds, memory
                    continue
                assert seconds < 1.5 * FACTOR * small[0], "the time grows faster than the data"
                assert memory < 1.5 * small[1], "the memory grows with the data"
                again, *usage = run(sst, options, kill_after=seconds / 2)
                report(f"{form}, with a worker killed", sst, *usage)
                for name, result in results.items():
                    xr.testing.assert_identical(again[name], result)


if __name__ == "__main__":
    main()
