"""Scratch memory is bounded, whatever the layout."""

import json
import sys

import pytest
from support import python

SCRIPT = """
import ctypes, json, resource, sys
import numpy as np, tenfold

# Our code counts as memory once it has run, so page it all in first.
for line in open("/proc/self/maps") if sys.platform == "linux" else ():
    span, access = line.split()[:2]
    if "tenfold/_core" in line and access.startswith("r"):
        for page in range(*(int(end, 16) for end in span.split("-")), 4096):
            ctypes.string_at(page, 1)

def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

memory = np.ones(int(sys.argv[1]) ** 2 + 1, "f4")
a = memory[:-1].reshape(int(sys.argv[1]), -1)
mask = memory.view(bool)[: a.size].reshape(a.shape)
unaligned = np.ndarray(a.shape, "f4", memory, 1)
windows = np.lib.stride_tricks.sliding_window_view(memory[:200_000], 500)
rows, zeros = np.arange(len(a)), np.broadcast_to(0, a.shape)
names = {**vars(tenfold), **globals()}
start, extra = peak(), {}
for call in sys.argv[2:]:
    nbytes = eval(call, names).nbytes
    extra[call] = peak() - start - nbytes
print(json.dumps(extra))
"""

# The peak only ever rises, so the calls come in order of the size of their results.
CALLS = [
    "sum(a)",
    "argmax(a.T)",
    "prod(a[::-1, ::2])",
    "norm(a.view('c8'))",
    "mean(a.reshape(-1, 4), 0)",
    "sum_squares(a.reshape(64, 64, -1), (0, 2))",
    "sum(a, 0)",
    "argmin(a, 0, last=True)",
    "norm(a, 1)",
    "max(a.view('>f4'), 0)",
    "sum(unaligned, 1)",
    "sum(a, 0, dtype='i8')",
    "mean(a.view('i2'), 0)",
    "min(a.reshape(512, 512, 1024).transpose(2, 0, 1)[::-1], (0, 1))",
    "mean(windows, 1)",
    "take(a.T, np.arange(0, 2**28, 1000))",
    "multiply(a, a[0].astype('f8'), out=a)[:0]",
    "sum(a.reshape(16, -1), 0)",
    "argmax(a.reshape(-1, 16), 1)",
]
STATISTICS = [
    "var(a)",
    "nanargmax(a.T)",
    "nanprod(a)",
    "any(a)",
    "sum(a, exact=True)",
    "sum(a, where=a.view('i4'))",
    "sum_product(a, a.view('i4'))",
    "Accumulator(['var', 'argmax']).update(a, where=mask).result()['var']",
    "nanstd(a, 0)",
    "nanmin(a.view('>f4'), 0)",
    "nancount(unaligned, 1)",
    "count_nonzero(a, 0)",
    "logsumexp(a, 0)",
    "minmax(a, 1)[0]",
    "nanmean(a, 0, exact=True)",
    "mean(a, 1, where=mask[::-1])",
    "mean(a, 0, weights=a)",
    "nanvar(a, 1, weights=a[0], where=mask)",
    "std(a, 1, mean=a[:, :1])",
    "stats(a, ['mean', 'std', 'minmax', 'argmax', 'logsumexp'], 0)['std']",
    "sum_product(a[:, :1], a[0], 1)",
    "sum_to_shape(a, len(a))",
    "nanmean(windows, 1)",
    "sum(a.reshape(32, -1), 0, exact=True)",
    "var(a.reshape(16, -1), 0)",
]
LINES = [
    "median(a)",
    "nanquantile(a.T, np.linspace(0, 1, 9), where=mask)",
    "quantile(a, 0.5, method='inverted_cdf', weights=a)",
    "top_k(a.T, 100, axis=None)[1]",
    "median(a, 0)",
    "median(unaligned, 1)",
    "group_reduce(a, rows % 3, 'median')",
    "top_k(a, 5, axis=0)[1]",
    "median(a.reshape(64, -1), 0)",
    "move_std(unaligned, 400, axis=0)",
    "move_median(a.reshape(-1), 2000)",
    "cumsum(a.T)",
    "softmax(a, 0)",
    "layer_norm(a.reshape(-1))",
    "copy(a.T)",
    "correlation(a, a.T)",
    "histogram(a.T, 100, weights=a)[0]",
]
# `rows` names each row of `a`, and `zeros` as many elements as `a` has.
INDEXING = [
    "embedding_bag(a, rows[None])",
    "embedding_bag(a, rows, [0, 1, 9], 'max')",
    "embedding_bag(a.T, rows, [0], 'mean', a[0], 5)",
    "embedding_bag(a.view('>f4'), rows.reshape(4, -1))",
    "embedding_bag(memory, zeros)",
    "group_reduce(a, rows % 3, 'nanvar')",
    "group_reduce(a, rows % 3, 'argmax', axis=1)",
    "take_gradient(a[:, :8], rows * 10**5, 10**9, sparse=True)[1]",
    "take_gradient(a[0, :2], [0, -1], 2**26)[:0]",  # zeros that nothing touches
    "take_gradient(a.T, rows % 3, 3)",
    "scatter_reduce(a[:3].copy(), rows % 3, unaligned)",
    "scatter_reduce(a, rows[::-1], np.int8(1), 'max')[:0]",
    "divide(a, a[0].astype('f8'), out=a)[:0]",
    "take_along_axis(a.T, zeros[::8], 0)",
    "gather_nd(a, np.broadcast_to(0, (a.size // 8, 2)))",
]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")


def calls_over(limit, side, calls):
    """Those that take `limit` bytes beyond their results, on a square of float32."""
    extra = json.loads(python("-c", SCRIPT, side, *calls, TENFOLD_NUM_THREADS=8).stdout)
    assert list(extra) == calls
    return {call: nbytes for call, nbytes in extra.items() if nbytes >= limit}


def test_a_gigabyte_takes_under_16_mb_beyond_its_result():
    assert calls_over(16e6, 2**14, CALLS) == {}


def test_statistics_copy_no_operand():
    # The largest workspace, and 1 MiB for stacks. The smallest operand has 64 MiB.
    assert calls_over(17 << 20, 2**13, STATISTICS) == {}


def test_operations_along_lines_copy_no_operand():
    assert calls_over(17 << 20, 2**13, LINES) == {}


def test_indexing_gathers_no_temporary():
    assert calls_over(18 << 20, 2**12, INDEXING) == {}


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_workspace_that_cannot_be_allocated():
    script = """
import resource, numpy as np, tenfold
resource.setrlimit(resource.RLIMIT_AS, (2**40, resource.getrlimit(resource.RLIMIT_AS)[1]))
grad, indices = np.broadcast_to(1.0, 2**40), np.broadcast_to(0, 2**40)
try:
    tenfold.take_gradient(grad, indices, 2**20, sparse=True)
except MemoryError:
    print(tenfold.take_gradient(grad[:3], indices[:3], 1))
"""
    assert python("-c", script).stdout == "[3.]\n"
