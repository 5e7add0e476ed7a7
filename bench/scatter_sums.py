#!/usr/bin/env python3
"""Times float32 scatter sums of narrow rows, from many values for each slot to very few."""

from __future__ import annotations

import argparse
import timeit

import numpy as np
import tenfold

WIDTHS = (1, 3, 8, 15)
# Values and slots.
SIZES = ((10**6, 10**3), (10**6, 10**5), (10**6, 10**6), (10**5, 10**6), (10**3, 10**6))


def nanoseconds_each(count: int, slots: int, width: int, runs: int) -> float:
    rng = np.random.default_rng(0)
    target = np.ones((slots, width), np.float32)
    indices, values = rng.integers(0, slots, count), rng.random((count, width), np.float32)
    timer = timeit.Timer(lambda: tenfold.scatter_reduce(target, indices, values))
    return 1e9 * min(timer.repeat(runs, 1)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15, help="the best of them counts")
    runs = parser.parse_args().runs
    print("Nanoseconds for each row of values\n")
    print("| Values | Slots |", *(f"Width {width} |" for width in WIDTHS))
    print("|--:" * (2 + len(WIDTHS)) + "|")
    for count, slots in SIZES:
        times = (nanoseconds_each(count, slots, width, runs) for width in WIDTHS)
        print(f"| {count:,} | {slots:,} |", *(f"{time:.2f} |" for time in times))


if __name__ == "__main__":
    main()
