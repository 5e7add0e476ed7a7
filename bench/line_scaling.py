#!/usr/bin/env python3
"""Times windows, scans, histograms and pairs at ten times their size, and their window or bins."""

from __future__ import annotations

import argparse
import re
from dataclasses import replace

import line_calls
from cases import Case, operands
from harness import one_round
from line_cases import CASES
from tenfold._explain import first_plan


def usage(case: Case) -> tuple[float, float]:
    """Seconds, and MB of scratch."""
    call = line_calls.tenfold(case, *operands(case))
    return min(one_round(call) for _ in range(2)), first_plan(call).workspace_bytes / 1e6


def lengthened(case: Case) -> Case:
    def grown(shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(n * (10 if i == (case.axis or 0) else 1) for i, n in enumerate(shape))

    return replace(case, shape=grown(case.shape), other=grown(case.other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over the names of cases")
    args = parser.parse_args()
    print("Times are over that of the case itself. Scratch is in MB, for any number of threads.")
    titles = ("scratch", "10x size", "scratch", "10x window", "scratch")
    print(f"{'case':24}{''.join(f'{title:>12}' for title in titles)}")
    for case in (case for case in CASES if re.search(args.pattern, case.name)):
        (seconds, scratch), longer = usage(case), usage(lengthened(case))
        line = f"{case.name:24}{scratch:12.1f}{longer[0] / seconds:12.2f}{longer[1]:12.1f}"
        if case.slots and case.dtype != "uint8":
            wider = usage(replace(case, slots=10 * case.slots))
            line += f"{wider[0] / seconds:12.2f}{wider[1]:12.1f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
