#!/usr/bin/env python3
"""Times whole jobs with tenfold and without, and compares their results.

Each way has a fresh process, and a first run that is not timed, in which numbagg compiles. A time
is the least of the later runs. Memory is how far a run raises the resident set above its input.
xarray runs with four settings of its accelerators. In memory it gets its best setting for each
step, and on Dask its best for the whole job. torch_jobs.py has the jobs in PyTorch.
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import re
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dask
import whole_jobs
import xarray as xr
from scaling import peak_bytes
from whole_jobs import Results

WHOLE = "whole job"
ACCELERATORS: dict[str, dict[str, Any]] = {
    "all": {},
    "no flox": {"use_flox": False},
    "no numbagg": {"use_numbagg": False},
    "none": {"use_flox": False, "use_numbagg": False, "use_bottleneck": False},
}


class Job(NamedTuple):
    data: Callable[[argparse.Namespace], Any]
    run: Callable[..., Results]
    target: float
    settings: dict[str, dict[str, Any]]
    is_lazy: bool = False


def in_memory(options: argparse.Namespace) -> Any:
    return whole_jobs.temperatures(options.years, options.rows)


def in_yearly_chunks(options: argparse.Namespace) -> Any:
    return in_memory(options).chunk(time=xr.groupers.TimeResampler("YS"))


JOBS = {
    "climate": Job(in_memory, whole_jobs.climate, 7, ACCELERATORS),
    "climate-dask": Job(in_yearly_chunks, whole_jobs.climate, 4, ACCELERATORS, is_lazy=True),
    "imaging": Job(lambda _: whole_jobs.exposures(), whole_jobs.imaging, 6, {"NumPy": {}}),
}
TORCH_JOBS = ("graph-network", "sampling", "transformer", "small-calls")


class Measured(NamedTuple):
    seconds: dict[str, float]
    memory: int
    results: Results


def measure(name: str, setting: str | None, options: argparse.Namespace) -> Measured:
    """Without a setting, this is tenfold's way."""
    job, seconds = JOBS[name], defaultdict[str, float](lambda: math.inf)
    data = job.data(options)
    warnings.simplefilter("ignore")  # of slices that are all NaN

    def timed(step: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        seconds[step] = min(seconds[step], time.perf_counter() - start)
        return result

    def run() -> Results:
        if job.is_lazy:
            return dask.compute(job.run(data, setting is None))[0]
        return job.run(data, setting is None, timed)

    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    with xr.set_options(**job.settings.get(setting, {})):
        run()
        seconds.clear()
        for _ in range(options.repeats):
            results = timed(WHOLE, run)
    return Measured(dict(seconds), peak_bytes() - before, results)


def apart(*arguments: Any) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def report(name: str, options: argparse.Namespace) -> bool:
    job, ours = JOBS[name], apart(name, None, options)
    theirs = {setting: apart(name, setting, options) for setting in job.settings}
    for own in theirs.values():
        whole_jobs.assert_agree(ours.results, own.results)
    print(f"\n| {name} | tenfold, ms | Without, ms | Setting | Speed-up |\n|---|--:|--:|---|--:|")
    steps = 0.0
    for step, seconds in ours.seconds.items():
        setting = min(theirs, key=lambda key: theirs[key].seconds[step])
        best = theirs[setting].seconds[step]
        if step == WHOLE and not job.is_lazy:
            # What lies between the steps, such as freeing memory, counts for neither side.
            best, seconds, setting = steps, sum(ours.seconds.values()) - seconds, "best of each"
        steps += best
        print(
            f"| {step} | {seconds * 1e3:,.1f} | {best * 1e3:,.1f} | {setting} "
            f"| {best / seconds:.1f} |"
        )
    least = min(own.memory for own in theirs.values())
    print(f"| extra memory, MB | {ours.memory / 1e6:,.0f} | {least / 1e6:,.0f} | | |", flush=True)
    return best / seconds >= job.target and (ours.memory <= least or not job.is_lazy)


def in_pytorch(name: str) -> bool:
    import torch_jobs  # which the processes of the other jobs do without

    return torch_jobs.report(name) if name in torch_jobs.JOBS else torch_jobs.report_small_calls()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--years", type=int, default=10)
    parser.add_argument("--rows", type=int, default=90, help="latitudes; longitudes are twice")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    reports = {name: partial(report, name, options) for name in JOBS}
    reports |= {f"torch-{name}": partial(in_pytorch, name) for name in TORCH_JOBS}
    chosen = [name for name in reports if re.search(options.pattern, name)]
    if short := [name for name in chosen if not reports[name]()]:
        raise SystemExit(f"short of their targets: {', '.join(short)}")


if __name__ == "__main__":
    main()
