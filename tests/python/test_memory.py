"""Scratch memory is bounded, whatever the layout."""

import json
import sys

import pytest
from support import python

# The peak only ever rises, so the calls come in order of the size of their results.
SCRIPT = """
import json, resource, sys
import numpy as np, tenfold

def peak():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

memory = np.ones(2**28 + 1, "f4")
a = memory[:-1].reshape(2**14, 2**14)
unaligned = np.ndarray(a.shape, "f4", memory, 1)
windows = np.lib.stride_tricks.sliding_window_view(memory[:200_000], 500)
calls = [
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
names = {**vars(tenfold), **globals()}
start, extra = peak(), {}
for call in calls:
    nbytes = eval(call, names).nbytes
    extra[call] = peak() - start - nbytes
print(json.dumps(extra))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")
def test_a_gigabyte_takes_under_16_mb_beyond_its_result():
    extra = json.loads(python("-c", SCRIPT, TENFOLD_NUM_THREADS=8).stdout)
    assert len(extra) > 0
    assert {call: nbytes for call, nbytes in extra.items() if nbytes >= 16e6} == {}
