#!/usr/bin/env python3
"""Times `import tenfold` in fresh processes that have imported NumPy, with bytecode cached."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile

PROBE = """
from time import perf_counter
start = perf_counter()
import numpy
between = perf_counter()
import tenfold
print(between - start, perf_counter() - between)
"""


def milliseconds(environment: dict[str, str]) -> list[float]:
    output = subprocess.check_output([sys.executable, "-c", PROBE], env=environment)
    return [1e3 * float(seconds) for seconds in output.split()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--limit", type=float, default=30, help="fail over this median, in ms")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    with tempfile.TemporaryDirectory() as caches:
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": caches}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        milliseconds(environment)  # fills the caches
        base, added = zip(*(milliseconds(environment) for _ in range(args.runs)), strict=True)

    median = statistics.median(added)
    print(f"import numpy: {statistics.median(base):.1f} ms (medians of {args.runs} runs)")
    print(f"import tenfold adds {median:.1f} ms, from {min(added):.1f} to {max(added):.1f}")
    return 0 if median <= args.limit else 1


if __name__ == "__main__":
    sys.exit(main())
