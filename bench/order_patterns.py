#!/usr/bin/env python3
"""Times the order statistics on ordered and repetitive data, and at 10 and 100 times the size."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import order_calls
from cases import Case, operands, reduced_length
from harness import one_round
from order_cases import CASES

MOST_OVER_RANDOM = 3
# Each turns the positions along a slice, and its length, into values from 0 to 1.
PATTERNS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "sorted": lambda i, n: i / n,
    "reversed": lambda i, n: 1 - i / n,
    "constant": lambda i, n: 0 * i + 0.5,
    "two": lambda i, n: np.random.default_rng(1).integers(0, 2, n),
    "organ": lambda i, n: np.minimum(i, n - i) / n,
    "period-8": lambda i, n: i % 8 / 8,
    "period-1k": lambda i, n: i % 1024 / 1024,
}


def seconds(case: Case, x: np.ndarray) -> float:
    return min(one_round(order_calls.tenfold(case, x)) for _ in range(3))


def patterned(case: Case, pattern: str) -> np.ndarray:
    n, axis = reduced_length(case), case.axis or 0
    line = PATTERNS[pattern](np.arange(n), n) * (255 if "int" in case.dtype else 1)
    shape = [n if i == axis else 1 for i in range(len(case.shape))]
    return np.broadcast_to(line.reshape(shape), case.shape).astype(case.dtype, order="C")


def lengthened(case: Case) -> Case:
    axis = case.axis or 0
    return replace(
        case, shape=tuple(n * (10 if i == axis else 1) for i, n in enumerate(case.shape))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over the names of cases")
    args = parser.parse_args()
    print("Each time is over that of random data, but the last is over the one before it.")
    print("The last two have slices 10 and 100 times as long, which takes up to 6 GB.")
    print(f"{'case':24}{''.join(f'{name:>10}' for name in [*PATTERNS, '10 times', '100 / 10'])}")
    worst = 0.0
    for case in (case for case in CASES if re.search(args.pattern, case.name)):
        usual = seconds(case, *operands(case))
        ratios = [seconds(case, patterned(case, name)) / usual for name in PATTERNS]
        worst = max(worst, *ratios)
        longer, longest = lengthened(case), lengthened(lengthened(case))
        at_ten = seconds(longer, *operands(longer))
        ratios += [at_ten / usual, seconds(longest, *operands(longest)) / at_ten]
        print(f"{case.name:24}{''.join(f'{ratio:10.2f}' for ratio in ratios)}", flush=True)
    print(f"The slowest pattern takes {worst:.2f}x")
    return 0 if worst <= MOST_OVER_RANDOM else 1


if __name__ == "__main__":
    sys.exit(main())
