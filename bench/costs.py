#!/usr/bin/env python3
"""Times what an extra costs: several statistics over one, a mask or exactness over a plain sum.

The input has 256 MB, so that it comes from memory. The two sides of a ratio alternate, and each
one's figure is the best of its rounds' medians. A wrong result or a missed target fails the run.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import tenfold
from board import one_round
from calls import Call

INPUT_BYTES = 256 << 20
ROWS = 8192
SAMPLE = np.s_[::683]  # the slices whose results are checked
SUMMARY = ["mean", "std", "min", "max"]


@lru_cache(maxsize=1)
def data(dtype: str, extreme: bool) -> np.ndarray:
    """Normally distributed, or with exponents spread evenly over nearly the whole of the type."""
    rng, info = np.random.default_rng(7), np.finfo(dtype)
    x = rng.standard_normal((ROWS, INPUT_BYTES // ROWS // info.dtype.itemsize), dtype)
    if extreme:  # with room above for the sums
        np.ldexp(x, rng.integers(info.minexp, info.maxexp - 16, x.shape, np.int16), out=x)
    return x


def sampled(x: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(x, axis, 1)[SAMPLE].astype(np.float64)


def check_sum(got: np.ndarray, rows: np.ndarray) -> None:
    want = np.array([math.fsum(row) for row in rows.tolist()])
    allowed = np.finfo(got.dtype).eps * abs(want) + 2.0**-40 * abs(rows).sum(1)
    np.testing.assert_array_less(abs(got[SAMPLE] - want), allowed)


def stats(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    results, rows = tenfold.stats(x, SUMMARY, axis), sampled(x, axis)
    for name in SUMMARY:
        np.testing.assert_array_equal(results[name], getattr(tenfold, name)(x, axis))
        np.testing.assert_allclose(results[name][SAMPLE], getattr(rows, name)(1), 2e-7, 1e-11)
    return lambda: tenfold.stats(x, SUMMARY, axis), lambda: tenfold.std(x, axis)


def masked(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    mask = np.random.default_rng(8).integers(0, 2, x.shape, bool)
    check_sum(tenfold.sum(x, axis), sampled(x, axis))
    check_sum(tenfold.sum(x, axis, where=mask), sampled(x, axis) * sampled(mask, axis))
    return lambda: tenfold.sum(x, axis, where=mask), lambda: tenfold.sum(x, axis)


def exact(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    rows = sampled(x, axis)
    check_sum(tenfold.sum(x, axis), rows)
    # fsum rounds once to float64, and none of these sums then lies on a tie of float32.
    want = np.array([math.fsum(row) for row in rows.tolist()], x.dtype)
    np.testing.assert_array_equal(tenfold.sum(x, axis, exact=True)[SAMPLE], want)
    return lambda: tenfold.sum(x, axis, exact=True), lambda: tenfold.sum(x, axis)


@dataclass(frozen=True)
class Cost:
    name: str
    prepare: Callable[[np.ndarray, int], tuple[Call, Call]]  # checks; gives the extra and the base
    target: float = math.inf
    dtype: str = "float32"
    extreme: bool = False


COSTS = [
    Cost("stats-over-std", stats, 1.5),
    Cost("masked-sum", masked, 1.6),
    Cost("exact-sum", exact, 2),
    Cost("exact-sum-f64", exact, dtype="float64"),
    Cost("exact-sum-extreme", exact, extreme=True),
    Cost("exact-sum-extreme-f64", exact, dtype="float64", extreme=True),
]


def measure(name: str, cost: Cost, axis: int, rounds: int) -> bool:
    """Prints a line, and says whether the results are right and the target is met."""
    try:
        calls = cost.prepare(data(cost.dtype, cost.extreme), axis)
    except AssertionError as error:
        print(f"{name:32}wrong: {' '.join(str(error).split())[:160]}")
        return False
    timings = [[one_round(call) for call in calls] for _ in range(rounds)]
    extra, base = map(min, zip(*timings, strict=True))
    met = extra / base <= cost.target
    verdict = f"{cost.target:8.1f}  {'met' if met else 'MISSED'}" if cost.target < math.inf else ""
    print(f"{name:32}{extra * 1e3:8.1f}{base * 1e3:8.1f}{extra / base:8.2f}{verdict}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'cost/direction'")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    chosen = [
        (name, cost, axis)
        for cost in COSTS
        for name, axis in ((f"{cost.name}/rows", 1), (f"{cost.name}/columns", 0))
        if re.search(args.pattern, name)
    ]
    if not chosen or args.rounds < 1:
        parser.error("nothing to time")

    info = tenfold.info()
    print(f"{info['isa']}, {info['threads']} threads; milliseconds")
    print(f"{'cost':32}{'extra':>8}{'base':>8}{'ratio':>8}{'target':>8}")
    passed = [measure(*each, args.rounds) for each in chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
