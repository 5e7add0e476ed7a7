#!/usr/bin/env python3
"""Measures grouped reductions of Dask arrays beside flox's, as they are and ten times as large.

Labels and groups both grow, while a chunk keeps its size. Each run has a fresh process and Dask's
threaded scheduler. Time is from the call to the result. Memory is how far that raises the resident
set above the operands, the result included. Both ratios are 10 for growth in proportion.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import dask.array as da
import flox
import numpy as np
import tenfold
from scaling import FACTOR, peak_bytes


class Case(NamedTuple):
    name: str
    labels: int
    groups: int
    chunk: int  # labels in each
    columns: int = 1
    op: str = "mean"
    is_sorted: bool = False
    has_lazy_labels: bool = False


CASES = [
    Case("scattered", 2_000_000, 200_000, 20_000),
    Case("scattered, var", 2_000_000, 200_000, 20_000, op="var"),
    Case("scattered, Dask labels", 2_000_000, 200_000, 20_000, has_lazy_labels=True),
    Case("scattered rows of 16", 200_000, 20_000, 2_000, columns=16),
    Case("few groups", 2_000_000, 10, 20_000),
    Case("sorted", 2_000_000, 200_000, 20_000, is_sorted=True),
]


def by_tenfold(case: Case, a: Any, labels: Any) -> Any:
    return tenfold.group_reduce(a, labels, case.op, case.groups, axis=-1)


def by_flox(case: Case, a: Any, labels: Any) -> Any:
    # Left to choose, flox compares all pairs of scattered groups, and runs out of memory.
    how = {"expected_groups": np.arange(case.groups), "method": "map-reduce"}
    if case.is_sorted:
        del how["method"]
    return flox.groupby_reduce(a, labels, func=case.op, **how)[0]


LIBRARIES = {"tenfold": by_tenfold, "flox": by_flox}


def measure(case: Case, library: str) -> tuple[float, int]:
    """Seconds and bytes. The result is checked against the call in memory."""
    rng = np.random.default_rng(0)
    values = rng.random((case.columns, case.labels))
    labels = rng.permutation(case.labels) % case.groups
    if case.is_sorted:
        labels.sort()
    a = da.from_array(values, (-1, case.chunk))
    given = da.from_array(labels, case.chunk) if case.has_lazy_labels else labels
    call = LIBRARIES[library]
    call(case._replace(groups=2), da.ones((1, 4), chunks=2), np.arange(4) % 2).compute()  # imports

    Path("/proc/self/clear_refs").write_text("5")
    before, start = peak_bytes(), time.perf_counter()
    result = call(case, a, given).compute()
    usage = time.perf_counter() - start, peak_bytes() - before
    np.testing.assert_allclose(result, by_tenfold(case, values, labels), rtol=1e-9)
    return usage


def in_fresh_process(case: Case, library: str) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, case, library).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'case/library'")
    pattern = parser.parse_args().pattern
    print(f"| Case | By | s | At {FACTOR}x | Ratio | Extra MB | At {FACTOR}x | Ratio |")
    print("|---|---|" + "--:|" * 6)
    for case in CASES:
        larger = case._replace(labels=case.labels * FACTOR, groups=case.groups * FACTOR)
        for library in LIBRARIES:
            if not re.search(pattern, f"{case.name}/{library}"):
                continue
            seconds, memory = np.transpose([in_fresh_process(c, library) for c in (case, larger)])
            times = f"{seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.1f}"
            sizes = f"{memory[0] / 1e6:.0f} | {memory[1] / 1e6:.0f} | {memory[1] / memory[0]:.1f}"
            print(f"| {case.name} | {library} | {times} | {sizes} |", flush=True)


if __name__ == "__main__":
    main()
