"""Threads, processes and the environment."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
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


def test_calls_fit_a_thread_with_a_small_stack():
    script = """
import threading, numpy as np, tenfold
def work():
    for dtype in ("f4", ">f2", "c16", ">c8", "u1"):
        a = np.ones((600, 3000), dtype)
        for view in (a, a[:, :3], a[:, ::2], a.reshape(-1, 3)):
            for axis in (0, 1):
                tenfold.norm(view, axis, threads=1)
                tenfold.sum(view, axis, threads=1)
                tenfold.var(view, axis, where=view != 0, weights=view.real, threads=1)
                tenfold.sum_product(view, view, axis, threads=1)
                tenfold.stats(view, ["nanmean", "std", "any"], axis, exact=True, threads=1)
                tenfold.Accumulator("nansum", axis, exact=True, threads=1).update(view).result()
                tenfold.take(view, np.zeros(9, ">i2"), axis, threads=1)
            tenfold.multiply(view, view[::-1].astype(">f4" if dtype == "u1" else dtype), threads=1)
    print("done")
threading.stack_size(128 << 10)
threading.Thread(target=work).start()
"""
    assert python("-c", script).stdout == "done\n"


def test_indexing_fits_a_thread_with_a_small_stack():
    script = """
import threading, numpy as np, tenfold
def work():
    for dtype in ("f4", ">f2", "c16", "u1"):
        for shape, slots in ((40, 3000), 3), ((3000, 3), 3000), ((140_000, 1), 3):
            a, i = np.ones(shape, dtype), (np.arange(shape[0]) % slots).astype(">i2")
            target = np.ones((slots, shape[1]), dtype)
            tenfold.take_along_axis(a, i[:, None], 0)
            tenfold.gather_nd(a, i[:, None])
            tenfold.embedding_bag(a, i, [0, 9], "mean", i, 1)
            tenfold.scatter_reduce(target, i, a)
            tenfold.scatter_along_axis(target, i[:, None], a, 0, "prod", include_self=False)
            tenfold.scatter_nd(target, i[:, None], a)
            tenfold.take_gradient(a, i, slots)
            tenfold.take_gradient(a, i, 2**62, sparse=True)
            tenfold.group_reduce(a, i, "nanvar", weights=i)
            tenfold.group_reduce(a, i, "sum", exact=True)
            tenfold.group_reduce(a, i, "norm")
            tenfold.Accumulator("sum", 0, exact=True, num_groups=slots).update(a, labels=i).result()
            tenfold.Accumulator("argmax").update(a.real, 1, whole_shape=(len(a), 9999)).result()
            tenfold.divide(a, i[:, None])
    print("done")
threading.stack_size(128 << 10)
threading.Thread(target=work).start()
"""
    assert python("-c", script, TENFOLD_NUM_THREADS=1).stdout == "done\n"
