#!/usr/bin/env python3
"""Times seeded random cases as the board times its own, and lists the worst."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

import families
import libraries
from cases import Case
from harness import ONE_THREAD, Row, Worker, add_rounds, mean_ratio, measure, started
from random_cases import draw_cases

# A ratio of the first's time to the second's, and the value under which it gets a closer look.
RATIOS = {
    "the best peer": ("best", "tenfold", 1.0),
    "the floor": ("floor", "tenfold", 0.0),
    ONE_THREAD: (ONE_THREAD, "tenfold", 0.95),
}
OUT_OF_THE_RACE = 3  # times the best peer's first round


def ratio(row: Row, against: str) -> float:
    return mean_ratio([row], *RATIOS[against][:2])


def time_case(case: Case, workers: dict[str, Worker], rounds: int) -> Row:
    """Peers that are far behind get one round. Where tenfold loses, all others get more."""
    row = measure(case, workers, 1)
    seconds = row["seconds"]
    if not row["failure"]:
        add_rounds(row, workers, [ONE_THREAD], 1)
    limit = OUT_OF_THE_RACE * seconds[row["best"]]
    close = [
        name
        for name in seconds
        if name in ("tenfold", "floor", ONE_THREAD) or seconds[name] < limit
    ]
    add_rounds(row, workers, close, rounds - 1)
    if any(ratio(row, against) < doubtful for against, (*_, doubtful) in RATIOS.items()):
        add_rounds(row, workers, close, rounds)
    return row


def describe(row: Row) -> str:
    if row["failure"]:
        return f"{'failed':>10}  {row['case']}: {row['failure']}"
    ratios = "".join(f"{ratio(row, against):8.2f}" for against in RATIOS).replace("nan", "  -")
    return f"{row['seconds']['tenfold'] * 1e6:10.1f}{ratios}  {row['best']:12}{row['case']}"


def summarize(rows: list[Row], worst: int) -> None:
    for against, (top, bottom, _) in RATIOS.items():
        rated = [row for row in rows if ratio(row, against) > 0]  # not NaN
        print(f"\nSpeed against {against}: {mean_ratio(rated, top, bottom):.2f}x in geometric mean "
              f"over {len(rated)} cases. The worst:")  # fmt: skip
        for row in sorted(rated, key=lambda row: ratio(row, against))[:worst]:
            print(describe(row))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=1)
    parser.add_argument("--cases", type=int, default=200, help="how many to draw")
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="time only the names that match"
    )
    families.add_options(parser)
    parser.add_argument("--peers", help="separated by commas; by default all")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--worst", type=int, default=10, help="how many to list")
    parser.add_argument("--json", type=Path, help="also write every figure here")
    args = parser.parse_args()

    family = args.family
    draw, peers = (
        (family.cases.draw_cases, family.calls.PEERS) if family else (draw_cases, libraries.PEERS)
    )
    chosen = [case for case in draw(args.seed, args.cases) if re.search(args.only, case.name)]
    if not chosen:
        parser.error("no case matches")
    rows = []
    with started(args.peers.split(",") if args.peers else list(peers)) as workers:
        print(f"{'tenfold':>10}{'/peer':>8}{'/floor':>8}{'/one':>8}  best peer")
        for case in chosen:
            rows.append(time_case(case, workers, args.rounds))
            print(describe(rows[-1]), flush=True)
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))
    right = [row for row in rows if not row["failure"]]
    summarize(right, args.worst)
    print()
    for family in sorted({row["family"] for row in right}):
        own = [row for row in right if row["family"] == family]
        print(f"{family}: {mean_ratio(own, 'best', 'tenfold'):.2f}x over {len(own)} cases")
    print(f"\n{len(right)}/{len(rows)} cases right")
    return 0 if len(right) == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
