"""Times tenfold beside its peers and the memory floor, on the same data in the same run.

Each library lives in its own process, suspended while another is timed, so that no idle thread
pool spins on a core that a rival needs. Rounds alternate between libraries; each one's figure is
the best of its rounds' medians, over all its spellings. A wrong or missing tenfold result fails the
case.
"""

from __future__ import annotations

import importlib.util
import multiprocessing
import os
import signal
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

import floors
import libraries
import numpy as np
import order_calls
from calls import Call, Spellings, listed, parts
from cases import Case, operands
from families import APART

Row = dict[str, Any]
Timer = Callable[[Call], float]

ONE_THREAD = "one thread"

ROUND_SECONDS = 0.06
TOLERANCE = {"float16": 2e-3, "bfloat16": 1e-2, "float32": 1e-5, "complex64": 1e-5}


def reference(case: Case, *arrays: np.ndarray) -> list[np.ndarray]:
    if case.family == "order":
        return parts(order_calls.reference(case, arrays[0]))
    return parts(listed(libraries.numpy(case, *arrays))[0]())


def floor(case: Case, *arrays: np.ndarray) -> Spellings:
    if case.family in ("lines", "normal"):  # NumPy would take minutes over some of them
        results = parts(APART[case.family].calls.tenfold(case, *arrays)())
    else:
        results = reference(case, *arrays)
    return floors.floor(case, list(arrays), sum(a.nbytes for a in results))


def check(case: Case, arrays: list[np.ndarray], result: Any) -> None:
    if case.family in ("lines", "normal"):
        got, want = APART[case.family].calls.checked(case, arrays, result)
        return compare(case, np.asarray(got), np.asarray(want))
    wide = [a.astype({"f": "f8", "V": "f8", "c": "c16"}.get(a.dtype.kind, a.dtype)) for a in arrays]
    for got, want in zip(parts(result), reference(case, *wide), strict=True):
        compare(case, got, want)


def compare(case: Case, got: np.ndarray, want: np.ndarray) -> None:
    if got.dtype == np.float16:
        want = want.astype(np.float16).astype(want.dtype)  # a long sum rightly overflows
    got = got.astype(want.dtype)
    if got.shape != want.shape:
        raise AssertionError(f"shape {got.shape}, expected {want.shape}")
    exact = want.dtype.kind in "iub"
    np.testing.assert_allclose(got, want, rtol=0 if exact else TOLERANCE.get(case.dtype, 1e-8))


def one_round(call: Call) -> float:
    start = time.perf_counter()
    call()
    batch = max(1, int(2e-4 / (time.perf_counter() - start)))
    samples: list[float] = []
    while len(samples) < 3 or time.perf_counter() - start < ROUND_SECONDS:
        before = time.perf_counter()
        for _ in range(batch):
            call()
        samples.append((time.perf_counter() - before) / batch)
    return statistics.median(samples)


def one_round_on_one_thread(call: Call) -> float:
    import tenfold

    threads = tenfold.get_num_threads()
    tenfold.set_num_threads(1)
    seconds = one_round(call)
    tenfold.set_num_threads(threads)
    return seconds


def serve(name: str, pipe: Connection) -> None:
    """Answers a Case with '' (ready) or the reason it cannot run, and a Timer with its round."""
    warnings.simplefilter("ignore")
    usual = {**libraries.ALL_PEERS, "tenfold": libraries.tenfold, "floor": floor}
    apart = {
        family: {**own.calls.PEERS, "tenfold": own.calls.tenfold, "floor": floor}
        for family, own in APART.items()
    }
    while True:
        message = pipe.recv()
        if isinstance(case := message, Case):
            arrays = calls = call = result = None  # before the next case takes as much again
            try:
                prepare = apart.get(case.family, usual)[name]
                arrays = operands(case)
                calls = listed(prepare(case, *arrays))
                for call in calls:
                    result = call()
                    if name == "tenfold":
                        check(case, arrays, result)
                pipe.send("")
            except Exception as error:
                pipe.send(f"{type(error).__name__}: {' '.join(str(error).split())[:160]}")
        else:
            pipe.send(min(map(message, calls)))


class Worker:
    def __init__(self, name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(name, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def ask(self, message: Case | Timer) -> Any:
        os.kill(self.process.pid, signal.SIGCONT)
        self.pipe.send(message)
        answer = self.pipe.recv()
        os.kill(self.process.pid, signal.SIGSTOP)
        return answer


@contextmanager
def started(peers: list[str]) -> Iterator[dict[str, Worker]]:
    names = [name for name in ["tenfold", *peers] if importlib.util.find_spec(name.split(".")[0])]
    print(f"{len(os.sched_getaffinity(0))} cores; libraries: {', '.join(names)}; microseconds")
    workers = {name: Worker(name) for name in {*names, "numpy", "floor"}}
    try:
        yield workers
    finally:
        for worker in workers.values():
            worker.process.kill()


def measure(case: Case, workers: dict[str, Worker], rounds: int) -> Row:
    refusals = {name: worker.ask(case) for name, worker in workers.items()}
    row = {"case": case.name, "family": case.family,
           "seconds": {name: float("inf") for name, why in refusals.items() if not why},
           "failure": refusals.get("tenfold", "not installed")}  # fmt: skip
    add_rounds(row, workers, list(row["seconds"]), rounds)
    return row


def add_rounds(row: Row, workers: dict[str, Worker], names: list[str], rounds: int) -> None:
    """For the case that the workers hold."""
    seconds = row["seconds"]
    for _ in range(rounds):
        for name in names:
            # In the same process, since two of them differ by more than threads may cost.
            if name == ONE_THREAD:
                taken = workers["tenfold"].ask(one_round_on_one_thread)
            else:
                taken = workers[name].ask(one_round)
            seconds[name] = min(seconds.get(name, taken), taken)
    of_best = APART[row["family"]].calls.PEERS if row["family"] in APART else libraries.PEERS
    for key, peers in ("best", of_best), ("best of all", {*of_best, *libraries.ALL_PEERS}):
        row[key] = min((name for name in seconds if name in peers), key=seconds.get)


def mean_ratio(rows: list[Row], top: str, bottom: str) -> float:
    pairs = [[r["seconds"].get(r.get(name, name)) for name in (top, bottom)] for r in rows]
    ratios = [a / b for a, b in pairs if a and b]
    return statistics.geometric_mean(ratios) if ratios else float("nan")
