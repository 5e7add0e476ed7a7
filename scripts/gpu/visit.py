#!/usr/bin/env python3
"""Runs stages of checks on a machine with a GPU. It installs nothing. PYTHON names the interpreter.

Each stage adds to STAGE.log among the results, and each step a line to summary.txt. A step that
fails or runs out of time does not stop the next, so that one visit shows all that is wrong.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kit import ROOT, Kit
from stages import NAMES, Stages, Step

SHOWN_LINES = 25  # of a step that fails
GRACE_SECONDS = 2
INTERRUPTED = "interrupted"


def signal_all(running: list[subprocess.Popen[bytes]], number: int) -> None:
    for process in running:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)


def run(step: Step, seconds: float, variables: dict[str, str], log: Path) -> str | None:
    """What went wrong, if anything. The log is written as it goes, in case we are stopped too."""
    deadline, start = time.monotonic() + seconds, log.stat().st_size
    running: list[subprocess.Popen[bytes]] = []
    try:
        with log.open("ab") as output:
            for command in step.commands:
                running.append(
                    subprocess.Popen(
                        command,
                        cwd=ROOT,
                        env={**os.environ, **variables, **step.variables},
                        stdin=subprocess.DEVNULL,
                        stdout=output,
                        stderr=output,
                        start_new_session=True,
                    )
                )
        statuses = {process.wait(deadline - time.monotonic()) for process in running} - {0}
    except OSError as error:
        return f"{error.filename}: {error.strerror}"
    except KeyboardInterrupt:
        return INTERRUPTED
    except subprocess.TimeoutExpired:
        signal_all(running, signal.SIGINT)  # at which pytest reports the failures so far
        with contextlib.suppress(subprocess.TimeoutExpired):
            running[-1].wait(GRACE_SECONDS)
        return "out of time"
    finally:
        signal_all(running, signal.SIGKILL)
    if statuses:
        return f"status {', '.join(map(str, sorted(statuses)))}"
    return None if re.search(step.must_print, printed_since(log, start)) else "no test ran"


def printed_since(log: Path, start: int) -> str:
    return log.read_bytes()[start:].decode(errors="replace")


def append(line: str, *files: Path) -> None:
    for file in files:
        with file.open("a") as opened:
            print(line, file=opened)


def run_stage(
    name: str, steps: list[Step], variables: dict[str, str], out: Path, patience: float
) -> list[tuple[str, bool]]:
    """Each step's line for the summary, and whether it passed."""
    log, verdicts = out / f"{name}.log", []
    for step in steps:
        append(f"== {step.name}, at {time.strftime('%F %T')}", log)
        began, start = time.monotonic(), log.stat().st_size
        fault = run(step, step.seconds * patience, variables, log)
        verdict = "passed" if fault is None else f"FAILED ({fault})"
        line = f"{name}: {step.name}: {verdict} in {time.monotonic() - began:.0f} s"
        verdicts.append((line, fault is None))
        # The files come first, since the terminal may be gone.
        append(line, log, out / "summary.txt")
        shown = [line] if fault is None else printed_since(log, start).splitlines()[-SHOWN_LINES:]
        print(*shown, sep="\n", flush=True)
        if fault == INTERRUPTED:
            sys.exit(1)
    return verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev gpu", description=__doc__)
    parser.add_argument(
        "stages",
        nargs="*",
        metavar="STAGE",
        help=f"{', '.join(NAMES)}; by default all but the first",
    )
    parser.add_argument(
        "--out", type=Path, default=ROOT / "build/gpu-results", help="default: build/gpu-results"
    )
    parser.add_argument("--cases", default="", help="a regex for those that speed and scaling time")
    parser.add_argument(
        "--kit", type=Path, default=ROOT / "build/gpu-kit", help="default: build/gpu-kit"
    )
    parser.add_argument("--patience", type=float, default=1, help="multiplies each time limit")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - set(NAMES):
        parser.error(f"there is no stage {min(unknown)!r}; choose from {', '.join(NAMES)}")
    if not 0 < arguments.patience < math.inf:
        parser.error("--patience must be a positive number")
    if sys.version_info < (3, 12):
        parser.error("the kit needs Python 3.12 or later; PYTHON names the interpreter")
    try:
        re.compile(arguments.cases)
        arguments.out.mkdir(parents=True, exist_ok=True)
    except re.error as error:
        parser.error(f"--cases: {error}")
    except OSError as error:
        parser.error(f"--out: {error}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the step ends too
        signal.signal(number, signal.default_int_handler)
    kit, out = Kit(arguments.kit.resolve()), arguments.out.resolve()
    append(f"== at {time.strftime('%F %T')}", out / "summary.txt")
    verdicts = []
    with tempfile.TemporaryDirectory() as unpacked:
        stages = Stages(kit, Path(unpacked), arguments.cases)
        variables = {
            "PYTHONPATH": os.pathsep.join(filter(None, [unpacked, os.environ.get("PYTHONPATH")])),
            "PYTHONUNBUFFERED": "1",
            "TENFOLD_TEST_NEEDS_GPU": "1",
            "TENFOLD_TEST_EMULATOR": str(kit.emulator or ""),
        }
        for name in sorted(set(arguments.stages or NAMES[1:]), key=NAMES.index):
            if name != "build" and not os.listdir(unpacked):
                if reason := kit.why_unusable():
                    append(reason, out / "summary.txt")
                    sys.exit(f"{reason}: bring one from ./dev gpu-kit, or run the stage build")
                kit.unpack(stages.unpacked)
            verdicts += run_stage(name, getattr(stages, name)(), variables, out, arguments.patience)
    failed = [line for line, passed in verdicts if not passed]
    print(f"== {len(failed)} of {len(verdicts)} steps failed; see {out}", *failed, sep="\n")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
