#!/usr/bin/env python3
"""Times calls so small that only their overhead counts, beside NumPy's functions and methods.

tenfold replays a call that repeats its layouts, so each is also timed on layouts that are new.
"""

from __future__ import annotations

import timeit
from typing import Any

import numpy as np
import tenfold

# tenfold's spelling, and then NumPy's, whose fastest counts.
CALLS = [
    ("tenfold.sum(a)", "a.sum()"),
    ("tenfold.sum(a, 1)", "a.sum(1)"),
    ("tenfold.sum(a, 0)", "a.sum(0)"),
    ("tenfold.max(a, 1)", "a.max(1)"),
    ("tenfold.mean(a, 1)", "a.mean(1)"),
    ("tenfold.std(a, 0)", "a.std(0)"),
    ("tenfold.argmax(a, 1)", "np.argmax(a, 1)"),
    ("tenfold.argmax(a, 1)", "a.argmax(1)"),
    ("tenfold.nanmean(a, 1)", "np.nanmean(a, 1)"),
    ("tenfold.take(a, i, 0)", "a.take(i, 0)", "a[i]"),
    ("tenfold.take_along_axis(a, each, 1)", "np.take_along_axis(a, each, 1)"),
    ("tenfold.scatter_reduce(target, i, rows)", "np.add.at(target, i, rows)"),
    ("tenfold.multiply(a, a)", "a * a"),
    ("tenfold.multiply(a, row)", "a * row"),
    ("tenfold.add(a, 1.0)", "a + 1.0"),
]


LAYOUTS = 1000  # more than are remembered


def nanoseconds(
    statements: list[str], names: dict[str, Any], arrays: list[np.ndarray]
) -> list[float]:
    """Each one's best of many short rounds, taken in turn."""
    names = {**names, "arrays": [(a, a[:1], a[:4]) for a in arrays]}
    timers = [timeit.Timer(f"for a, row, rows in arrays: {s}", globals=names) for s in statements]
    rounds = [[timer.timeit(1) / len(arrays) * 1e9 for timer in timers] for _ in range(30)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    rng = np.random.default_rng(7)
    a = rng.random((8, 16), np.float32)
    names = {"np": np, "tenfold": tenfold, "i": rng.integers(0, 8, 4), "target": a.copy(),
             "each": rng.integers(0, 16, (8, 2))}  # fmt: skip
    # A type object of its own makes each look new.
    fresh = [a.view(np.dtype(np.float32, copy=True)) for _ in range(LAYOUTS)]
    print(f"{'nanoseconds; a is 8 x 16 float32':42}{'repeated':>9}{'new':>7}{'NumPy':>7}")
    for statements in CALLS:
        ours, *theirs = nanoseconds(list(statements), names, [a] * LAYOUTS)
        [new] = nanoseconds([statements[0]], names, fresh)
        best, spelling = min(zip(theirs, statements[1:], strict=True))
        print(f"{statements[0]:42}{ours:9.0f}{new:7.0f}{best:7.0f}  {spelling}")


if __name__ == "__main__":
    main()
