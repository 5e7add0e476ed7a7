"""What runs out or overflows: threads, memory, references and 32 bits."""

import os
import re
import sys

import numpy as np
import pytest
import tenfold
from support import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and lazy pages")

ADDRESS_SPACE = """
import os, resource, numpy as np, tenfold
def allow(spare):
    used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
def threads():
    return len(os.listdir("/proc/self/task"))
"""


def test_threads_that_cannot_start_are_done_without_and_tried_again():
    script = """
a, before = np.arange(2_000_000), threads()
tenfold.sum(a, threads=1)
allow(800 << 10)  # less than a worker's stack
print(tenfold.sum(a, threads=4) == a.sum(), threads() - before)
allow(2**40)
print(tenfold.sum(a, threads=4) == a.sum(), threads() - before)
"""
    assert python("-c", ADDRESS_SPACE + script).stdout == "True 0\nTrue 3\n"


def test_results_and_states_that_cannot_be_allocated_are_named_with_their_size():
    script = """
wide, i = np.broadcast_to(1.0, (2, 2**27)), np.arange(2)
tall, labels = np.broadcast_to(1.0, (2**27, 5)), np.broadcast_to(0, 2**27)
total, full = tenfold.Accumulator("sum", 0), tenfold.Accumulator("max", 0).update(wide[:, : 2**23])
allow(32 << 20)
for call in ("sum(wide, 0)", "stats(wide, ['min', 'var'], 0)", "take(wide, i, 0)", "add(wide, 1)",
             "embedding_bag(wide, i[None])", "group_reduce(wide, i, 'sum')",
             "group_reduce(tall, labels, 'sum', 5000)", "total.update(wide)", "full.result()",
             "__import__('pickle').dumps(full)"):
    try:
        eval(call, {**vars(tenfold), **globals()})
    except MemoryError as error:
        print(error)
print(total.update(wide[:, :2]).result())
"""
    *messages, afterwards = python("-c", ADDRESS_SPACE + script).stdout.splitlines()
    names = ["sum", "stats", "take", "add", "embedding_bag", *["group_reduce"] * 2]
    for name, message in zip([*names, *["Accumulator"] * 3], messages, strict=True):
        assert re.match(rf"{name}: .*allocate \d[\d.]+ (bytes|MiB|GiB)", message), message
    assert "workspace" in messages[6]
    assert afterwards == "[2. 2.]"


def test_a_million_calls_leak_neither_memory_nor_references():
    script = """
import gc, itertools, os, pickle, sys, numpy as np, tenfold
a, out, i, bad = np.ones((4, 6)), np.ones(6), np.arange(4), np.array([0, 1, 2, 99])
codes, listed, axes, dtype = a.astype("u1"), a.tolist(), (0, 1), np.dtype(">f4")
swapped, nans, narrow = a.astype(dtype), a * np.nan, a.astype("f4")
turns = itertools.count()  # a new plan is kept for each three, in the place of an old one
right = '''sum(a, axes); mean(listed, 0); sum(a, 0, out=out); var(swapped, 0, weights=i); minmax(a)
sum(a, 0, out=a[0], where=False, initial=1); stats(a, ['min', 'std'], 1); sum_product(a, out, 1)
take(swapped, i, 0); take(a, bad, 1, mode='fill', fill_value=2); gather_nd(a, i[:, None])
scatter_reduce(a, i, 1, 'max'); take_gradient(a, i, 9, sparse=True); embedding_bag(a, i, i)
group_reduce(a, i, 'mean'); add(a, 2); quantized.reduce(codes, 'mean', 0, scale=1, zero_point=0)
sum(a, initial=next(turns) // 3); median(a, 0); quantile(a, [0.5]); top_k(a, 1)
pickle.loads(pickle.dumps(Accumulator('var', 0).update(a))).result()'''
wrong = '''sum(a, 7); sum(a, 0, out=i); sum(a, dtype=object); nanargmax(nans, 0); add(a, i)
stats(a, ['min', 'x']); take(a, bad, 0); take(a, a); scatter_reduce(a, bad, 1)
take_gradient(a, bad, 4); embedding_bag(a, bad, i); group_reduce(a, bad, 'sum', 4)
Accumulator('sum', 0).update(a).update(i); quantile(a, 2.0); top_k(a, 99)'''
names = {**vars(tenfold), **globals()}
calls = [(eval(f"lambda: {call}", names), text is wrong)
         for text in (right, wrong) for call in text.replace("\\n", "; ").split("; ")]

def forget_kept_plans():
    # A kept plan holds its result's dtype, and which plans are kept depends on addresses. These
    # hold nothing that is counted, and miss one of the 256 places once in 10^14 times.
    for k in range(20_000):
        tenfold.sum(narrow, initial=k // 2)

def after(count):
    for call, fails in calls * (count // len(calls) + 1):
        try:
            call()
        except (ValueError, TypeError, IndexError):
            assert fails
        else:
            assert not fails
    forget_kept_plans()
    gc.collect()
    resident = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    held = [a, out, i, bad, codes, listed, axes, dtype, swapped, nans, a.dtype, i.dtype]
    return resident, sys.getallocatedblocks(), [sys.getrefcount(x) for x in held]

before, *_, last = [after(100_000) for _ in range(12)][1:]
# One small block lost by one of the calls would come to a megabyte.
assert last[0] - before[0] < 512 << 10 and last[1] - before[1] < 1000, (before, last)
assert last[2] == before[2], (before, last)
"""
    python("-c", script)


N = 2**32 + 2**17
FAR = 2**32 + 5


@pytest.fixture
def vast():
    """Zeros that take no memory until they are written."""
    try:
        a = np.zeros(N, "i1")
    except MemoryError:
        pytest.skip("needs 4 GB of address space")
    a[[5, FAR, N - 1]] = 1, 7, -3
    return a


def test_reductions_of_more_than_2_to_the_32_elements(vast):
    found = tenfold.stats(vast, ["sum", "argmax", "argmin", "count_nonzero"])
    assert found == {"sum": 5, "argmax": FAR, "argmin": N - 1, "count_nonzero": 3}
    rows = vast.reshape(-1, 2**16)
    assert np.flatnonzero(tenfold.max(rows, 1)).tolist() == [0, 2**16]
    assert tenfold.sum(rows, 0)[[5, -1]].tolist() == [8, -3]
    assert tenfold.argmax(vast.reshape(-1, 2)[::-1], 0).tolist() == [0, (N - 1 - FAR) // 2]


def test_indexing_into_more_than_2_to_the_32_elements(vast):
    rows = vast.reshape(-1, 8)
    assert tenfold.take(vast, [FAR, 5, -1]).tolist() == [7, 1, -3]
    assert tenfold.take(rows.T, 5 * len(rows) + FAR // 8) == 7
    assert tenfold.embedding_bag(rows, [[0, FAR // 8]])[0, 5] == 8
    assert tenfold.top_k(vast, 2)[1].tolist() == [FAR, 5]
    tenfold.scatter_reduce(vast, [FAR, FAR + 1], np.int8(2))
    tenfold.scatter_nd(rows, [[FAR // 8, 7]], np.int8(4))
    assert vast[[5, 6, 7, FAR, FAR + 1, FAR + 2]].tolist() == [1, 0, 0, 9, 2, 4]


def test_a_result_of_more_than_2_to_the_32_elements(vast):
    if os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_AVPHYS_PAGES") < 2 * N:
        pytest.skip("needs 8 GB of free memory")
    tenfold.add(vast, np.int8(1), out=vast)
    assert vast[[0, 5, 2**32, FAR, N - 1]].tolist() == [1, 2, 1, 8, -2]
    assert tenfold.sum(vast) == N + 5
