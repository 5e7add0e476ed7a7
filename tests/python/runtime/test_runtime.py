"""Threads, processes and the environment."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from functools import partial

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits, values
from support import python, refused

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or the affinity mask")


def default_threads(before_import="", **variables):
    variables = {"TENFOLD_NUM_THREADS": None, "OMP_NUM_THREADS": None, **variables}
    script = f"{before_import}\nimport tenfold\nprint(tenfold.get_num_threads())"
    return int(python("-c", script, **variables).stdout)


def test_info_and_set_num_threads():
    before = tenfold.get_num_threads()
    try:
        tenfold.set_num_threads(5)
        for n in (0, -1):
            with refused(ValueError, n):
                tenfold.set_num_threads(n)
        assert tenfold.info()["threads"] == tenfold.get_num_threads() == 5
    finally:
        tenfold.set_num_threads(before)
    assert tenfold.info()["version"] == tenfold.__version__


def test_tenfold_num_threads_overrides_every_cap():
    assert default_threads(TENFOLD_NUM_THREADS=37, OMP_NUM_THREADS=1) == 37


@pytest.mark.parametrize("bad", ["", "0", "-3", "many", "37x", "37.5"])
def test_a_bad_tenfold_num_threads_is_ignored(bad):
    assert default_threads(TENFOLD_NUM_THREADS=bad, OMP_NUM_THREADS=1) == 1


def test_omp_num_threads_only_caps():
    assert default_threads(OMP_NUM_THREADS=1) == 1
    assert 1 <= default_threads(OMP_NUM_THREADS=1000) == default_threads() <= os.cpu_count()


@linux_only
def test_the_affinity_mask_caps():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert default_threads(pin) == 1
    assert default_threads(pin, TENFOLD_NUM_THREADS=3) == 3


BOUND = """
import ctypes, os, numpy as np, tenfold
{before}
cpus, a = os.sched_getaffinity(0), np.ones(10**6)
ctypes.CDLL("{runtime}").omp_get_num_places()
own, threads = os.sched_getaffinity(0), set(os.listdir("/proc/self/task"))
tenfold.sum(a, threads=2)
(worker,) = set(os.listdir("/proc/self/task")) - threads
print(len(own), os.sched_getaffinity(int(worker)) == cpus, tenfold.get_num_threads())
assert os.sched_getaffinity(0) == own
"""


@linux_only
@pytest.mark.parametrize("name", ["gomp", "omp"])
@pytest.mark.parametrize(
    ("before", "pinned"),
    [
        ("", False),
        ("tenfold.get_num_threads()", False),
        ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", True),
    ],
)
def test_an_openmp_runtime_that_binds_the_caller_hides_no_cpus(name, before, pinned):
    runtime = find_library(name)
    if runtime is None or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs that runtime and two CPUs")
    script = BOUND.format(before=before, runtime=runtime)
    unset = {"TENFOLD_NUM_THREADS": None, "OMP_NUM_THREADS": None}
    done = python("-c", script, OMP_PROC_BIND="true", OMP_PLACES="threads", **unset)
    assert done.stdout.split() == ["1", "True", str(1 if pinned else default_threads())]


@linux_only
def test_a_request_to_bind_loads_no_runtime_and_lifts_no_mask():
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import tenfold
print(tenfold.get_num_threads(), "omp.so" in open("/proc/self/maps").read())
"""
    done = python("-c", script, OMP_PROC_BIND="true", TENFOLD_NUM_THREADS=None)
    assert done.stdout == "1 False\n"


@pytest.mark.parametrize("isa", tenfold.info()["available_isas"])
def test_tenfold_isa_forces_an_instruction_set(isa):
    done = python("-c", "import tenfold; print(tenfold.info()['isa'])", TENFOLD_ISA=isa)
    assert done.stdout.strip() == isa


def test_an_unknown_tenfold_isa_fails_the_import():
    done = python("-c", "import tenfold", check=False, TENFOLD_ISA="abacus")
    assert done.returncode == 1
    assert "abacus" in done.stderr


def test_import_needs_only_numpy():
    script = """
import sys
sys.modules.update(ml_dtypes=None, scipy=None)  # so that importing them fails
import tenfold
print(tenfold.sum([1.5, 2]), tenfold.multiply(2, 3), tenfold.take([4, 5], 1))
"""
    assert python("-c", script).stdout.split() == ["3.5", "6", "5"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("pool", ["idle", "busy"])
def test_fork(pool):
    script = """
import os, signal, sys, threading
import numpy as np, tenfold

a = np.ones(4_000_000)
def right():
    return tenfold.sum(a, threads=4) == a.size
def keep_busy():
    while sys.argv[1] == "busy" and not done.is_set():
        right()

assert right()
done = threading.Event()
threading.Thread(target=keep_busy).start()
statuses = []
for _ in range(10):
    child = os.fork()
    if child == 0:
        signal.alarm(30)  # a hung child must not outlive the test
        os._exit(0 if right() and right() else 1)
    statuses.append(os.waitpid(child, 0)[1])
    if statuses[-1]:
        break
done.set()
print(any(statuses), right())
"""
    assert python("-c", script, pool).stdout.split() == ["False", "True"]


def test_concurrent_callers():
    inputs = [values((700, 1000), "f8", seed=seed) for seed in range(8)]
    start = threading.Barrier(len(inputs))

    def work(a, threads):
        return [
            tenfold.sum(a, threads=threads),
            tenfold.argmax(a, axis=0, threads=threads),
            tenfold.take(a, np.arange(999, 0, -3), axis=1, threads=threads),
            tenfold.multiply(a, a[0], threads=threads),
            tenfold.take_gradient(a, np.arange(700) % 9, 9, threads=threads),
            tenfold.group_reduce(a, np.arange(700) % 9, "mean", threads=threads),
        ]

    def caller(a):
        wanted = work(a, 1)
        start.wait(60)
        for threads in (2, 4, 8, 3, None):
            for got, want in zip(work(a, threads), wanted, strict=True):
                assert_same_bits(got, want)

    with ThreadPoolExecutor(len(inputs)) as pool:
        list(pool.map(caller, inputs))


# With `out`, no allocation of NumPy's can be what releases the GIL.
LARGE_CALLS = {
    "sum": lambda f, a, i, out: f(a, out=out[0, ...]),
    "take": lambda f, a, i, out: f(a, i, out=out),
    "multiply": lambda f, a, i, out: f(a, a, out),
    "divide": lambda f, a, i, out: f(a, a, out),
    "take_along_axis": lambda f, a, i, out: f(a, i, out=out),
    "gather_nd": lambda f, a, i, out: f(a, i[:, None], out=out),
    "embedding_bag": lambda f, a, i, out: f(a, i[None], out=out[:1]),
    "scatter_reduce": lambda f, a, i, out: f(out[:1], i, a),
    "scatter_along_axis": lambda f, a, i, out: f(out[:1], i, a, 0),
    "scatter_nd": lambda f, a, i, out: f(out[:1], i[:, None], a),
    "take_gradient": lambda f, a, i, out: f(a, i, 1, out=out[:1]),
    "group_reduce": lambda f, a, i, out: f(a, i, "sum", 1, out=out[:1]),
}


@pytest.mark.parametrize("name", LARGE_CALLS)
def test_large_calls_release_the_gil(name):
    a = np.ones(4_000_000)
    function, operands = (
        partial(getattr(tenfold, name), threads=1),
        (a, np.zeros(a.size, "i8"), np.zeros(a.size)),
    )
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # now `other` runs only if this thread lets go of the GIL
    try:
        other.start()
        go.set()
        for _ in range(200):
            LARGE_CALLS[name](function, *operands)
            if released := ran.is_set():
                break
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert released


@linux_only
def test_the_pool_starts_on_demand_and_sleeps_when_idle():
    script = """
import os, time
import numpy as np

def thread_count():
    return len(os.listdir("/proc/self/task"))

before, a = thread_count(), np.ones(8_000_000)
import tenfold
tenfold.sum(a[:100], threads=4), tenfold.sum(a, threads=1)
print(thread_count() - before)
tenfold.sum(a, threads=4)
print(thread_count() - before)
time.sleep(0.3)
start = time.process_time()
time.sleep(0.7)
print(time.process_time() - start)
"""
    done = python("-c", script, OPENBLAS_NUM_THREADS=1, TENFOLD_NUM_THREADS=4)
    unneeded, workers, idle_cpu_seconds = map(float, done.stdout.split())
    assert unneeded == 0
    assert 1 <= workers <= 4
    assert idle_cpu_seconds < 0.15  # one spinning worker would take 0.7
