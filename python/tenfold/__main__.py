"""``python -m tenfold [FILE.npy]``: time tenfold beside NumPy, and measure the error of each."""

import argparse
import math
import os
import sys
import time
import warnings
from collections.abc import Sequence
from types import ModuleType

import numpy as np

import tenfold
from tenfold._cli.inputs import UnreadableError, load, workloads
from tenfold._cli.jobs import REFERENCES, Job, jobs
from tenfold._typing import Array

_SECONDS_PER_TIMING = 0.03
_ROW = "{:<17}{:>11}{:>8}{:>9}  |{:>10}{:>8}{:>9}  |{:>9}  {}"


def _say(line: str = "") -> None:
    print(line.rstrip(), flush=True)


def _measure(job: Job, library: ModuleType) -> tuple[float, float]:
    """The best time of one library, and the error of its result."""
    times: list[float] = []
    result = None
    # At least twice, or whichever library goes first would pay for reading the file.
    while len(times) < 2 or sum(times) < _SECONDS_PER_TIMING:
        result = None  # never hold two results
        start = time.perf_counter()
        result = job.run(library)
        times.append(max(time.perf_counter() - start, 1e-9))
    return min(times), job.error(np.asarray(result))


def _cells(job: Job, seconds: float, error: float) -> tuple[str, str, str]:
    return (
        f"{seconds * 1e3:.3f}",
        f"{job.nbytes / seconds / 1e9:.2f}",
        "0" if error == 0 else f"{error:.1e}",
    )


def _report(title: str, a: Array, reductions: Sequence[str]) -> None:
    order = ", Fortran order" if a.flags.fnc else ""
    _say()
    _say(f"{title}: {a.dtype} {a.shape}, {a.nbytes / 1e6:.1f} MB{order}")
    _say(
        _ROW.format("", "tenfold ms", "GB/s", "error", "NumPy ms", "GB/s", "error", "speed-up", "")
    )
    for job in jobs(a, reductions):
        ours, theirs = _measure(job, tenfold), _measure(job, np)
        ratio = f"{theirs[0] / ours[0]:.1f}x"
        _say(_ROW.format(job.label, *_cells(job, *ours), *_cells(job, *theirs), ratio, job.note))


def _run(path: str | None) -> None:
    inputs = workloads() if path is None else [(path, load(path), tuple(REFERENCES))]
    info = tenfold.info()
    bits = 1 - round(math.log2(np.finfo(np.longdouble).eps))
    _say(
        f"tenfold {tenfold.__version__} ({info['isa']}, threads: {info['threads']}) "
        f"beside NumPy {np.__version__}"
    )
    _say("Error: max |result - reference| / max |reference|, over a sample of the outputs.")
    _say(f"Reference: longdouble ({bits}-bit significand), or exact integers that wrap as NumPy's.")
    # Overflow, NaN and empty slices belong in the table, not in NumPy's warnings.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        for title, a, reductions in inputs:
            _report(title, a, reductions)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tenfold",
        description="Run reductions along each axis, a take and a multiply, and print the time, "
        "bandwidth and error of each beside NumPy's.",
    )
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE.npy",
        help="an array to memory-map; without one, built-in workloads run",
    )
    parser.add_argument("--version", action="version", version=f"tenfold {tenfold.__version__}")
    path = parser.parse_args(argv).file
    try:
        _run(path)
    except UnreadableError as error:
        print(f"tenfold: cannot read {path!r}: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # As in `| head`. Python flushes stdout again on exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
