#!/usr/bin/env python3
"""Projects the board's large cases onto more cores than this machine has.

A case is planned for that many, and its tasks then run one by one, each with a timer. Giving each
to the first free core shows how far the work divides. Memory and caches are taken to keep up, and
handing out a task to be free, so these are upper bounds and not measured speed-ups.
"""

from __future__ import annotations

import argparse
import heapq
import re
import statistics
import time

import libraries
import numpy as np
import scatters
from calls import Call
from cases import CASES, Case, operands
from tenfold import _core

LARGE_BYTES = 4 << 20


def finish_time(tasks: list[float], cores: int) -> float:
    free = [0.0] * cores
    for seconds in tasks:
        heapq.heapreplace(free, free[0] + seconds)
    return max(free)


def project(call: Call, cores: int, rounds: int) -> tuple[int, float, float]:
    """The tasks of the longest phase, the share of time outside tasks, and the speed-up."""
    traces, serial, totals = [], [], []

    def timed() -> None:
        start = time.perf_counter()
        result = call()
        totals.append(time.perf_counter() - start)
        del result

    for _ in range(rounds):
        traces.append(_core.trace_tasks(timed, cores)[0])
        serial.append(totals[-1] - sum(map(sum, traces[-1])))
    # Each task's best time, since an interrupt in any one would else hold up all the cores.
    phases = [list(map(min, *runs)) for runs in zip(*traces, strict=True)]
    total = min(serial) + sum(map(sum, phases))
    shared = min(serial) + sum(finish_time(tasks, cores) for tasks in phases)
    return len(max(phases, key=sum, default=[])), min(serial) / total, total / shared


def own_work(case: Case, arrays: list[np.ndarray]) -> Call:
    """On the board, NumPy clears a scatter's target inside the timed call, on one thread."""
    if not case.op.startswith("scatter_"):
        return libraries.tenfold(case, *arrays)
    target = np.zeros(scatters.target_shape(case), case.dtype)
    return scatters.tenfold(case, arrays[0], arrays[1], lambda _: target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'family/case'")
    parser.add_argument("--cores", type=int, default=64)
    args = parser.parse_args()
    print(f"{'case':26}{'tasks':>7}{'serial':>8}{'speed-up':>10}")
    speedups = []
    for case in CASES:
        if not re.search(args.pattern, f"{case.family}/{case.name}"):
            continue
        arrays = operands(case)
        if sum(a.nbytes for a in arrays) >= LARGE_BYTES:
            tasks, serial, speedup = project(own_work(case, arrays), args.cores, 5)
            print(f"{case.name:26}{tasks:7}{serial:8.1%}{speedup:10.1f}", flush=True)
            speedups.append(speedup)
    print(f"{len(speedups)} cases on {args.cores} cores: median {statistics.median(speedups):.0f}x")


if __name__ == "__main__":
    main()
