#!/usr/bin/env python3
"""Times the accessor's calls beside xarray's own, on a DataArray of 1,000 elements.

xarray is judged by the best setting of its accelerators. This fails if any call is slower.
"""

from __future__ import annotations

import timeit
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import tenfold.xarray
import xarray as xr
from jobs import ACCELERATORS

REDUCTIONS = ["sum", "prod", "mean", "std", "var", "min", "max", "median", "count", "any", "all"]
ALONG_ONE = ["argmin", "argmax", "idxmin", "idxmax", "cumsum", "cumprod"]
MOVING = ["sum", "mean", "std", "var", "min", "max", "median", "count"]


def calls(x: xr.DataArray) -> dict[str, Callable[[Any], Any]]:
    """Each takes the array, or its accessor."""
    normals, weights = x.groupby("time.month").mean(), xr.ones_like(x.time, float)
    other = x.copy(data=x.data[::-1])
    stages = {
        "groupby": (lambda a: a.groupby("time.month"), [*REDUCTIONS, "cumsum"]),
        "groupby_bins": (lambda a: a.groupby_bins("depth", [0, 3, 5, 10]), ["mean", "max"]),
        "resample": (lambda a: a.resample(time="MS"), ["mean", "max", "median"]),
        "rolling": (lambda a: a.rolling(time=7), MOVING),
        "coarsen": (lambda a: a.coarsen(time=5), REDUCTIONS),
        "weighted": (lambda a: a.weighted(weights), [*MOVING[:4], "sum_of_weights"]),
    }

    def paired(name: str, a: Any) -> Any:
        return getattr(xr if a is x else tenfold.xarray, name)(x, other, "time")

    return {
        **{op: lambda a, op=op: getattr(a, op)("time") for op in REDUCTIONS + ALONG_ONE},
        **{f"{op} of all": lambda a, op=op: getattr(a, op)() for op in REDUCTIONS},
        "quantile": lambda a: a.quantile([0.1, 0.9], "time"),
        **{
            f"{name}.{op}": lambda a, stage=stage, op=op: getattr(stage(a), op)()
            for name, (stage, ops) in stages.items()
            for op in ops
        },
        "groupby.quantile": lambda a: a.groupby("time.month").quantile(0.9),
        "groupby - normals": lambda a: a.groupby("time.month") - normals,
        **{name: partial(paired, name) for name in ("corr", "cov")},
    }


def usual_seconds(x: xr.DataArray, call: Callable[[Any], Any]) -> tuple[float, float]:
    """tenfold's and xarray's medians. Their calls alternate, as a shared machine's speed drifts."""
    pairs = []
    for setting in ACCELERATORS.values():
        with xr.set_options(**setting):
            ways = [lambda: call(x.tenfold), lambda: call(x)]
            samples = [[min(timeit.repeat(way, number=1)) for way in ways] for _ in range(12)]
        pairs.append(np.median(samples, axis=0))
    ours, theirs = max(pairs, key=lambda pair: pair[0] / pair[1])
    return ours, theirs


def main() -> None:
    warnings.simplefilter("ignore")
    rng, slower = np.random.default_rng(0), []
    print("| Call | Shape | tenfold, µs | xarray, µs | Speed-up |\n|---|---|--:|--:|--:|")
    for shape in (1000,), (100, 10):
        coords = {
            "time": pd.date_range("2020", periods=shape[0]),
            "depth": ("time", rng.uniform(0, 10, shape[0])),
        }
        x = xr.DataArray(rng.random(shape), coords, ["time", "site"][: len(shape)])
        for name, call in calls(x).items():
            ours, theirs = usual_seconds(x, call)
            times = f"{ours * 1e6:,.0f} | {theirs * 1e6:,.0f} | {theirs / ours:.2f}"
            print(f"| {name} | {shape} | {times} |", flush=True)
            slower += [f"{name} of {shape}"] * bool(ours > theirs)
    if slower:
        raise SystemExit(f"slower than xarray: {', '.join(slower)}")


if __name__ == "__main__":
    main()
