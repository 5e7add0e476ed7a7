"""any, all and the arg forms of bools stop reading once their answers are known."""

import ctypes
import mmap
from itertools import product

import numpy as np
import pytest
import tenfold

READABLE = 1 << 20


def with_unreadable_end(dtype):
    """Zeros, all but the start of which crash whoever reads them."""
    a = np.frombuffer(mmap.mmap(-1, 64 * READABLE), dtype)
    start, length = ctypes.c_void_p(a.ctypes.data + READABLE), ctypes.c_size_t(63 * READABLE)
    assert ctypes.CDLL(None).mprotect(start, length, 0) == 0
    return a


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f4", "f8"])
@pytest.mark.parametrize(("at", "threads"), [(5, 4), (60_000, 1)])
def test_the_rest_is_not_read(dtype, at, threads):
    a = with_unreadable_end(dtype)
    a[at] = 1
    answers = [tenfold.any(a, threads=threads), tenfold.all(a, threads=threads)]
    assert answers == [True, False]
    if dtype == "?":
        answers = [tenfold.argmax(a, threads=threads), tenfold.argmin(a, threads=threads)]
        assert answers == [at, 0]


def test_columns_stop_once_all_are_known():
    a = with_unreadable_end("?").reshape(-1, 1024)
    a[300] = True
    answers = tenfold.any(a, 0, threads=1)
    assert answers.all()


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("dtype", ["?", "f4"])
@pytest.mark.parametrize("shape", [(1, 1 << 20), (3, 300_001), (700, 900)])
def test_answers_wherever_they_lie(shape, dtype, threads):
    rng = np.random.default_rng(0)
    for count in (0, 1, 9, 20_000):
        marks = np.zeros(shape, bool)
        marks.flat[rng.integers(0, marks.size, count)] = True
        for truths in (marks, ~marks):
            ops = ["any", "all", *(["argmax", "argmin"] if dtype == "?" else [])]
            a = truths.astype(dtype)
            for view in (a, a[:, ::-1], a.T):
                for op, axis in product(ops, (None, np.argmax(view.shape))):
                    got = getattr(tenfold, op)(view, axis, threads=threads)
                    assert np.array_equal(got, getattr(np, op)(view, axis)), (op, axis, count)


def test_masks_and_the_last_index():
    a, kept = np.zeros(1 << 21, bool), np.ones(1 << 21, bool)
    a[[3, 900_000, 2_000_000]], kept[3] = True, False
    assert tenfold.argmax(a, where=kept) == 900_000
    assert tenfold.argmax(a, last=True) == 2_000_000
    assert tenfold.argmax(a[::-1], last=True) == len(a) - 4
    assert not tenfold.any(a[:800_000], where=kept[:800_000])
    assert tenfold.all(~a[:800_000], where=kept[:800_000])
    assert tenfold.stats(a.astype("f4"), ["any", "count_nonzero"])["count_nonzero"] == 3
