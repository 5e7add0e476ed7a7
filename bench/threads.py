#!/usr/bin/env python3
"""Times the board's large cases on 1, 2, 4 and more threads, up to all the cores that there are.

Beside each speed-up stands that of the memory floor, which soon stops growing on most machines. A
case fails if its bits change with the number of threads.
"""

from __future__ import annotations

import argparse
import re
import statistics
import sys
import time

import floors
import tenfold
from calls import listed, parts
from cases import CASES, Case, operands
from cores import LARGE_BYTES, own_work
from harness import one_round

SETTLING_SECONDS = 0.03  # for the other pool's threads to stop spinning


def thread_counts(most: int) -> list[int]:
    return sorted({min(1 << k, most) for k in range(most.bit_length() + 1)})


def measure(case: Case, counts: list[int]) -> tuple[list[float], list[float], bool] | None:
    """Our seconds and the floor's for each count, and whether the bits agree. None if small."""
    arrays = operands(case)
    if sum(a.nbytes for a in arrays) < LARGE_BYTES:
        return None
    ours, results = [], []
    time.sleep(SETTLING_SECONDS)
    for count in counts:
        tenfold.set_num_threads(count)
        call = own_work(case, arrays)
        results.append([part.tobytes() for part in parts(call())])
        ours.append(min(one_round(call) for _ in range(2)))
    time.sleep(SETTLING_SECONDS)
    try:
        moves = listed(floors.floor(case, arrays, sum(map(len, results[0]))))
    except NotImplementedError:  # it touches only a little of its operands
        return None
    floor = []
    for count in counts:
        floors.compiled().omp_set_num_threads(count)
        floor.append(min(map(one_round, moves)))
    return ours, floor, all(result == results[0] for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'family/case'")
    parser.add_argument("--most", type=int, default=tenfold.get_num_threads(), help="threads")
    arguments = parser.parse_args()
    counts = thread_counts(arguments.most)
    print(f"{tenfold.info()}\nMicroseconds on one thread; then tenfold's / the floor's speed-up on")
    print(f"{'case':26}{1:9}{''.join(f'{n:13}' for n in counts[1:])}  of floor")
    speedups, shares, differing = [], [], 0
    for case in CASES:
        if not re.search(arguments.pattern, f"{case.family}/{case.name}"):
            continue
        if (row := measure(case, counts)) is None:
            continue
        ours, floor, agree = row
        speedups.append([ours[0] / seconds for seconds in ours])
        shares.append(floor[-1] / ours[-1])
        differing += not agree
        pairs = [f"{s:.1f} / {floor[0] / f:4.1f}" for s, f in zip(speedups[-1], floor, strict=True)]
        shown = f"{case.name:26}{ours[0] * 1e6:9.0f}{''.join(f'{p:>13}' for p in pairs[1:])}"
        print(f"{shown}{shares[-1]:10.0%}{'' if agree else '  OTHER BITS'}", flush=True)
    if not speedups:
        parser.error("no large case matches")
    means = "".join(
        f"{statistics.geometric_mean(s):13.1f}" for s in [*zip(*speedups, strict=True)][1:]
    )
    print(f"{'geometric mean':35}{means}{statistics.geometric_mean(shares):10.0%}")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
