"""The families that are timed and reported apart from the board's, each beside its own peers."""

from __future__ import annotations

import argparse
from types import ModuleType
from typing import NamedTuple

import line_calls
import line_cases
import normal_calls
import normal_cases
import order_calls
import order_cases


class Family(NamedTuple):
    description: str
    cases: ModuleType  # with CASES and draw_cases
    calls: ModuleType  # with PEERS and tenfold


APART = {
    "order": Family("order statistics", order_cases, order_calls),
    "lines": Family("windows, scans, histograms and pairs", line_cases, line_calls),
    "normal": Family("softmax, the norms and copies", normal_cases, normal_calls),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    """One of them makes `family` a Family. Otherwise it is None."""
    options = parser.add_mutually_exclusive_group()
    for name, family in APART.items():
        options.add_argument(
            f"--{name}",
            dest="family",
            action="store_const",
            const=family,
            help=f"{family.description} instead",
        )
