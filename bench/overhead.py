#!/usr/bin/env python3
"""Times calls so small that only their overhead counts, beside NumPy's functions and methods."""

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
    ("tenfold.sum(row)", "row.sum()"),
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


def nanoseconds(statements: list[str], names: dict[str, Any]) -> list[float]:
    """Each one's best of many short rounds, taken in turn."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    rounds = [[timer.timeit(500) / 500 * 1e9 for timer in timers] for _ in range(40)]
    return list(map(min, *rounds))


def main() -> None:
    rng = np.random.default_rng(7)
    a, i = rng.random((8, 16), np.float32), rng.integers(0, 8, 4)
    names = {"np": np, "tenfold": tenfold, "a": a, "i": i, "row": a[0], "rows": a[:4],
             "target": a.copy(), "each": rng.integers(0, 16, (8, 2))}  # fmt: skip
    print(f"{'nanoseconds; a is 8 x 16 float32':42}{'tenfold':>8}{'NumPy':>8}")
    for statements in CALLS:
        ours, *theirs = nanoseconds(list(statements), names)
        best, spelling = min(zip(theirs, statements[1:], strict=True))
        print(f"{statements[0]:42}{ours:8.0f}{best:8.0f}{best / ours:7.2f}x  {spelling}")


if __name__ == "__main__":
    main()
