"""Small gathers reuse the last plan, which must never serve a call that differs from its own."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import tenfold
from support import refused

A = np.arange(36, dtype="i4").reshape(6, 6)
INDICES = np.array([[1, -2], [3, 0]] * 3)


def take(a=A, indices=INDICES, axis=0, mode="raise"):
    return partial(tenfold.take, a, indices, axis, mode=mode), np.take(a, indices, axis, mode=mode)


def calls():
    """Each with its result. Most differ from another in one respect only."""
    many, narrow = np.resize(INDICES, 1000), INDICES.astype("i1")
    views = ["f4", ">i4", "S4", "U1", "i2,i2"]
    return [
        take(),
        take(A + 100, INDICES[::-1].copy()),
        *(take(a) for a in (A.T, A[::-1], A[:5], A[:, :5], A[..., None], A.astype("i8"))),
        *(take(A.view(dtype)) for dtype in views),
        *(take(A.view(f"S{n}")[:, :: 4 // n]) for n in (1, 2)),
        *(take(indices=i) for i in (INDICES[:5], INDICES[::-1], INDICES[:0], INDICES[0, 0])),
        *(take(indices=INDICES.astype(dtype)) for dtype in (">i8", "i4")),
        *(take(A.ravel(), i, mode="wrap") for i in (narrow, narrow.view("u1"))),
        *(take(axis=axis) for axis in (1, -1, None)),
        *(take(indices=3 * INDICES, mode=mode) for mode in ("clip", "wrap")),
        take(np.tile(A, 100), many),  # too large to be remembered
        (partial(tenfold.take, A, INDICES * 0 + 6, 0, mode="fill"), np.zeros((6, 2, 6), "i4")),
        (
            partial(tenfold.take, A, INDICES * 0 + 6, 0, mode="fill", fill_value=7),
            np.full((6, 2, 6), 7, "i4"),
        ),
        (partial(tenfold.take_along_axis, A, INDICES, 1), np.take_along_axis(A, INDICES, 1)),
        (partial(tenfold.gather_nd, A, INDICES), A[tuple(INDICES.T)]),
    ]


def check(call, want):
    got = call()
    assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes()), call


def test_every_call_after_every_other():
    for first, second in itertools.product(calls(), repeat=2):
        check(*first)
        check(*second)


def test_errors_repeat_and_leave_nothing_behind():
    failures = [
        (partial(tenfold.take, A, INDICES + 3, 0), IndexError, "index 6"),
        (partial(tenfold.take, A[:0], INDICES, 0), IndexError, "empty axis"),
        (partial(tenfold.take, A, INDICES, 2), np.exceptions.AxisError, "axis 2"),
        (partial(tenfold.take, A, INDICES.view("f8"), 0), TypeError, "take"),
        (partial(tenfold.take_along_axis, A, INDICES, 0), ValueError, "take_along_axis"),
        (partial(tenfold.gather_nd, A, INDICES, 1), ValueError, "gather_nd"),
    ]
    for good, (bad, error, words) in itertools.product(calls(), failures):
        check(*good)
        for _ in range(2):
            with refused(error, words):
                bad()
        check(*good)


def test_results_share_no_memory():
    call, want = take()
    first = call()
    call().fill(-1)
    assert (first == want).all()


def test_threads_that_take_turns():
    def repeat(case):
        for _ in range(40):
            check(*case)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(repeat, calls()))
    finally:
        sys.setswitchinterval(interval)


def test_a_plan_that_is_replaced_while_numpy_allocates():
    # NumPy releases the GIL to allocate zeroed strings.
    words, first = np.array(["abc", "de"] * 5), np.zeros(1000, int)
    table, rows = np.arange(10_000.0).reshape(100, 100), np.arange(70)

    def repeat(a, indices):
        want = a.take(indices, 0)
        return all(np.array_equal(tenfold.take(a, indices, 0), want) for _ in range(2000))

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(repeat, (words, table), (first, rows)))
