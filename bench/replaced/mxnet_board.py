#!/usr/bin/env python3
"""Checks and times tenfold's float32 sum and take beside MXNet's.

Each library lives in its own process, with the same data and thread count, and is suspended while
the other runs. Both write into outputs that exist. Rounds alternate; a figure is the best of its
rounds' medians. A take must equal NumPy's with mode="clip", and a sum must be within its library's
bound of the float64 sum. The largest case needs some 8 GB.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import tenfold

SIZES = (128, 512, 1024, 4096)
OPS = ("sum", "take")
CASE_SECONDS = 4  # after which no round starts: MXNet takes seconds over the largest sums
LARGE = 1 << 20  # elements from which MXNet's kernel, and not its Python layer, sets the pace


class Case(NamedTuple):
    op: str
    shape: tuple[int, ...]
    axis: int

    @property
    def name(self) -> str:
        return f"{self.op}/{'x'.join(map(str, self.shape))}/{self.axis}"


class Row(NamedTuple):
    case: Case
    speedup: float
    right: bool


CASES = [
    Case(op, (*batch, a, b), axis)
    for batch, a, b, op in itertools.product([(), (32,)], SIZES, SIZES, OPS)
    for axis in range(len(batch) + 2)
]


class Worker:
    def __init__(self, library: str, python: str, threads: int) -> None:
        self.library = library
        settings = {"TENFOLD_NUM_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
        self.process = subprocess.Popen(
            [python, Path(__file__).with_name("mxnet_worker.py"), library],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | settings,
        )

    def ask(self, *message: Any) -> Any:
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(message), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"{self.library}'s process ended with status {self.process.wait()}")
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(answer)


def microseconds(case: Case, workers: list[Worker], rounds: int) -> list[float]:
    for worker in workers:
        worker.ask("prepare", *case)
    figures: list[list[float]] = []
    while len(figures) < rounds and sum(map(sum, figures)) < CASE_SECONDS:
        figures.append([worker.ask("round") for worker in workers])
    return [min(seconds) * 1e6 for seconds in zip(*figures, strict=True)]


def measure(case: Case, workers: list[Worker], rounds: int) -> Row:
    ours, theirs = microseconds(case, workers, rounds)
    rights, ulps = zip(*(worker.ask("judge") for worker in workers), strict=True)
    wrong = [worker.library for worker, right in zip(workers, rights, strict=True) if not right]
    verdict = f"errors of {ulps[0]:.2f} and {ulps[1]:.2f} ulp" if case.op == "sum" else "equal"
    if wrong:
        verdict = f"WRONG: {' and '.join(wrong)}"
    print(f"{case.name:22}{ours:12.1f}{theirs:12.1f}{theirs / ours:9.2f}x  {verdict}", flush=True)
    return Row(case, theirs / ours, not wrong)


def summarize(label: str, rows: list[Row]) -> None:
    if rows:
        mean = statistics.geometric_mean(row.speedup for row in rows)
        worst = sorted(rows, key=lambda row: row.speedup)[:3]
        cases = ", ".join(f"{row.speedup:.2f}x {row.case.name}" for row in worst)
        print(f"{label}: geometric mean {mean:.2f}x over {len(rows)} cases; worst {cases}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'sum/32x128x512/AXIS'")
    parser.add_argument("--mxnet-python", required=True, help="an interpreter that has MXNet")
    parser.add_argument("--threads", type=int, default=tenfold.get_num_threads())
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    cases = [case for case in CASES if re.search(args.pattern, case.name)]
    if not cases or args.rounds < 1 or args.threads < 1:
        parser.error("this needs a case, a round and a thread")

    pythons = {"tenfold": sys.executable, "mxnet": args.mxnet_python}
    workers = [Worker(library, python, args.threads) for library, python in pythons.items()]
    try:
        ours, theirs = microseconds(Case("sum", (2, 2), 0), workers, args.rounds)
        print(f"{args.threads} threads; microseconds; a 2x2 sum takes {ours:.1f} and {theirs:.1f}")
        print(f"{'case':22}{'tenfold':>12}{'MXNet':>12}{'speed-up':>10}")
        rows = [measure(case, workers, args.rounds) for case in cases]
    finally:
        for worker in workers:
            worker.process.kill()

    print(f"{sum(row.right for row in rows)}/{len(rows)} cases right")
    large = [row for row in rows if math.prod(row.case.shape) >= LARGE]
    for label, group in (("", rows), (f", from {LARGE:,} elements", large)):
        for op in OPS:
            summarize(op + label, [row for row in group if row.case.op == op])
        summarize("both" + label, group)
    return 0 if all(row.right for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
