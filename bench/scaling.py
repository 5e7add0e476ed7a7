#!/usr/bin/env python3
"""Measures tenfold on the gather, scatter and pointwise cases, as they are and ten times as large.

Each size runs in a fresh process. Time is that of the fastest call. Memory is how far the first
call raises the resident set above the operands, the result included. Both ratios are 10 for growth
in proportion; time's is higher where only the smaller case fits in the cache. Needs glibc.
"""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import libraries
from calls import parts
from cases import CASES, Case, Shape, operands

FACTOR = 10
FAMILIES = ("gather", "scatter", "pointwise")
SECONDS = 0.1  # spent on calls after the first, of which there are at least two
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


class Usage(NamedTuple):
    seconds: float
    extra_bytes: int
    result_bytes: int


def enlarged(case: Case) -> Case:
    """Grows the leading axis, and the indices and slots along it: FACTOR times the work."""

    def grown(shape: Shape) -> Shape:
        return (shape[0] * FACTOR, *shape[1:])

    if case.family == "pointwise":
        with_other = len(case.other) == len(case.shape)
    else:
        with_other = case.family == "gather" and (not case.axis or case.op == "take_along_axis")
    return replace(
        case,
        shape=grown(case.shape[::-1])[::-1] if case.view == "transposed" else grown(case.shape),
        other=grown(case.other) if with_other else case.other,
        slots=case.slots * FACTOR if case.family == "scatter" and not case.axis else case.slots,
    )


def peak_bytes() -> int:
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10


def measure(case: Case) -> Usage:
    call = libraries.tenfold(case, *operands(case))
    libc = ctypes.CDLL(None)
    # Making the operands left a peak, and freed pages that the call could use unseen.
    libc.malloc_trim(0)
    # glibc reuses freed blocks only up to 32 MB. Reuse all, or one size alone pays for page faults.
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    result = call()
    extra_bytes, result_bytes = peak_bytes() - before, sum(a.nbytes for a in parts(result))
    del result

    samples: list[float] = []
    end = time.perf_counter() + SECONDS
    while len(samples) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return Usage(min(samples), extra_bytes, result_bytes)


def in_fresh_process(case: Case) -> Usage:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, case).result()


def report(case: Case) -> bool:
    """Prints a line, and says whether both sizes ran."""
    try:
        small, large = in_fresh_process(case), in_fresh_process(enlarged(case))
    except Exception as error:
        print(f"{case.name:24}{type(error).__name__}: {error}", flush=True)
        return False
    # Under a megabyte, it is mostly code and stacks.
    growth = f"{large.extra_bytes / small.extra_bytes:.1f}" if small.extra_bytes >= 1e6 else "-"
    print(
        f"{case.name:24}{small.seconds * 1e3:10.3f}{large.seconds * 1e3:10.3f}"
        f"{large.seconds / small.seconds:7.1f}"
        f"{small.extra_bytes / 1e6:10.1f}{large.extra_bytes / 1e6:10.1f}{growth:>7}"
        f"{large.result_bytes / 1e6:16.1f}",
        flush=True,
    )
    return True


def main(cases: list[Case]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'family/case'")
    pattern = parser.parse_args().pattern
    chosen = [
        c for c in cases if c.family in FAMILIES and re.search(pattern, f"{c.family}/{c.name}")
    ]
    if not chosen:
        parser.error("nothing to measure")

    sizes = "".join(f"{unit:>10}{f'at {FACTOR}x':>10}{'ratio':>7}" for unit in ("ms", "extra MB"))
    print(f"{'case':24}{sizes}{f'result at {FACTOR}x':>16}")
    ran = [report(case) for case in chosen]
    return 0 if all(ran) else 1


if __name__ == "__main__":
    sys.exit(main(CASES))
