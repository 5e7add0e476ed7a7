"""Small calls that repeat are replayed. No plan may serve a call that differs from its own."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import tenfold
from support import refused

A = np.arange(36, dtype="i4").reshape(6, 6)
INDICES = np.array([[1, -2], [3, 0]] * 3)


def take(a=A, indices=INDICES, axis=0, mode="raise"):
    return partial(tenfold.take, a, indices, axis, mode=mode), np.take(a, indices, axis, mode=mode)


def gathers():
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
        take(np.tile(A, 100), many),
        (partial(tenfold.take, A, INDICES * 0 + 6, 0, mode="fill"), np.zeros((6, 2, 6), "i4")),
        (
            partial(tenfold.take, A, INDICES * 0 + 6, 0, mode="fill", fill_value=7),
            np.full((6, 2, 6), 7, "i4"),
        ),
        (partial(tenfold.take_along_axis, A, INDICES, 1), np.take_along_axis(A, INDICES, 1)),
        (partial(tenfold.gather_nd, A, INDICES), A[tuple(INDICES.T)]),
    ]


def as_numpy(name, *args, **kwargs):
    return partial(getattr(tenfold, name), *args, **kwargs), getattr(np, name)(*args, **kwargs)


def reductions():
    axes = (None, 0, 1, (0,), (0, 1), (), np.array(0), np.array(1))
    return [
        *(as_numpy(name, A, 1) for name in ("sum", "prod", "max", "argmin", "any")),
        *(as_numpy("sum", A, axis) for axis in axes),
        *(as_numpy("max", a, axis=0) for a in (A + 1, A.T, A[::-1], A[:5], A.view("u4"))),
        *(as_numpy("sum", A, dtype=dtype) for dtype in (np.int8, "f4", "f8", np.dtype("i2"))),
        *(as_numpy("sum", A, **{key: 1}) for key in ("axis", "keepdims", "initial")),
        *(as_numpy("sum", A, initial=x) for x in (2, np.array(3), np.array(4), np.int64(5))),
        *(as_numpy("sum", A, where=mask) for mask in (A > 3, A > 9, True, False)),
        *(as_numpy("sum", numbers) for numbers in ((1, 2), (1, 3), (1, 2.5), [1, 2], [1, 3])),
    ]


def arithmetic():
    x, y = A.astype("f4"), A[::-1].astype("f4")
    return [
        *(as_numpy("subtract", a, b) for a, b in ((x, x), (x, y), (y, x), (x.T, y.T), (x, y[0]))),
        *(as_numpy("multiply", x, b) for b in (0.0, -0.0, 0.1, 1, True, 2**40, np.float32(3))),
        *(as_numpy("subtract", a, b) for a, b in ((1, A), (A, 1), (A, 1.0), (1.0, x))),
        (partial(tenfold.subtract, b=x, a=x), x - x),
        (partial(tenfold.subtract, b=x, a=y), y - x),
    ]


def order_statistics():
    x, weights = A.astype("f8"), A[::-1].copy()
    levels = (0.25, 0.75, 1, np.array(0.5), np.array([0.5]), np.array([0.25]), [0.25], [0.5])
    return [
        *(as_numpy("median", a, axis) for a in (x, x + 1, x.T) for axis in (None, 0, 1)),
        *(as_numpy("quantile", x, q, 0) for q in levels),
        *(as_numpy(name, x, 0.75, 0) for name in ("percentile", "nanquantile")),
        *(as_numpy("quantile", x, 0.3, 0, method=method) for method in ("lower", "higher")),
        *(as_numpy("quantile", x, 0.3, 0, method="inverted_cdf", weights=w) for w in (A, weights)),
    ]


def calls():
    """Each with its result. Most differ from another in one respect only."""
    return [*gathers(), *reductions(), *arithmetic(), *order_statistics()]


def check(call, want):
    for got in (call(), call(), call()):  # planned, recorded and replayed
        assert (type(got), got.dtype, got.shape) == (type(want), want.dtype, want.shape), call
        assert got.tobytes() == want.tobytes(), call


def test_the_third_call_runs_no_python():
    a, events = np.ones((7, 11, 13), "f4").T, []
    for call in (partial(tenfold.nanstd, a, axis=1, ddof=1), partial(tenfold.add, a, 1, out=a)):
        first, _ = call(), call()
        sys.setprofile(lambda frame, event, _: events.append(event))
        third = call()
        sys.setprofile(None)
        assert "call" not in events
        assert third.strides == first.strides
    assert (a == 4).all()


@pytest.mark.parametrize("updates", [1, 0.5, np.float32([1, 2, 4])], ids=str)
def test_a_scatter_that_repeats(updates):
    want, events = np.zeros(5, "f4"), []
    target = want.copy()
    for turn in range(4):
        indices = np.array([turn, 4, turn])
        np.add.at(want, indices, updates)
        sys.setprofile(lambda frame, event, _, turn=turn: events.append((turn, event)))
        result = tenfold.scatter_reduce(target, indices, updates)
        sys.setprofile(None)
        assert result is target
    assert (3, "call") not in events
    with refused(IndexError, "scatter_reduce", "index 5"):
        tenfold.scatter_reduce(target, indices + 1, updates)
    target.flags.writeable = False
    with refused(ValueError, "read-only"):
        tenfold.scatter_reduce(target, indices, updates)
    assert target.tolist() == want.tolist()


def test_a_scatter_that_repeats_with_values_in_its_target():
    indices, memory = np.array([2, 1, 0]), np.arange(9.0)
    for _ in range(3):
        tenfold.scatter_reduce(np.zeros(3), indices, memory[3:6])
    assert tenfold.scatter_reduce(memory[:3], indices, memory[1:4]).tolist() == [3, 3, 3]


def test_an_out_that_becomes_read_only_or_overlaps():
    a, out = np.arange(12.0), np.zeros(12)
    for _ in range(3):
        assert tenfold.add(a[:8], 1, out=(view := out[:8])) is view
    tenfold.add(a[:8], 1, out=a[4:])
    assert a.tolist() == [0, 1, 2, 3, *range(1, 9)]
    out.flags.writeable = False
    with refused(ValueError, "read-only"):
        tenfold.add(a[:8], 1, out=out[:8])


@pytest.mark.parametrize("axis", [None, 0, (0, 1)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_minmax_gives_a_new_pair_each_time(axis, keepdims):
    options, events, results = {"axis": axis, "keepdims": keepdims}, [], []
    arrays = [A.T * turn - 9 for turn in range(4)]
    for turn, a in enumerate(arrays):
        kept = np.asfortranarray(turn != A % 5)
        sys.setprofile(lambda frame, event, _, turn=turn: events.append((turn, event)))
        pair = tenfold.minmax(a, **options, where=kept)
        sys.setprofile(None)
        results.append((a, kept, pair))
    assert (3, "call") not in events
    for a, kept, pair in results:
        assert type(pair) is tuple
        for got, end, initial in zip(pair, (np.min, np.max), (999, -999), strict=True):
            check(lambda got=got: got, end(a, **options, where=kept, initial=initial))
    with refused(ValueError, "minmax", "no element"):
        tenfold.minmax(a, **options, where=kept & False)


def test_top_k_and_quantiles_that_repeat_follow_their_data():
    rng, events, results = np.random.default_rng(0), [], []
    for turn in range(4):
        a, q = rng.permutation(A.ravel()).reshape(4, 9).T.astype("f4"), rng.random(2)
        sys.setprofile(lambda frame, event, _, turn=turn: events.append((turn, event)))
        found = *tenfold.top_k(a, 2, axis=0), tenfold.quantile(a, q, 0, method="lower")
        sys.setprofile(None)
        results.append((a, q, *found))
    assert (3, "call") not in events
    for a, q, values, indices, quantiles in results:
        assert (values.dtype, indices.dtype) == (np.float32, np.int64)
        assert (indices == np.argsort(-a, 0)[:2]).all()
        assert (values == np.take_along_axis(a, indices, 0)).all()
        assert (quantiles == np.quantile(a, q, 0, method="lower")).all()
    with refused(ValueError, "quantile", "[0, 1]"):
        tenfold.quantile(a, q + 1, 0, method="lower")


def test_an_array_that_is_reshaped_between_calls():
    a = A.copy()
    check(partial(tenfold.sum, a, 0), A.sum(0))
    a.resize((4, 9), refcheck=False)
    check(partial(tenfold.sum, a, 0), A.reshape(4, 9).sum(0))


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4"])
def test_a_python_number_is_rounded_as_numpy_rounds_it(dtype):
    ones = np.ones(3, dtype)
    for number in (0.1, -1e-40, 1e-37, 3e38, 1e39, np.inf, 0, 2**24 + 1, 2**31, 2**53 + 1):
        with np.errstate(over="ignore"):
            want = np.full(3, number, ones.dtype.newbyteorder("="))
        check(partial(tenfold.multiply, ones, number), want)
        check(partial(tenfold.multiply, number, ones), want)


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
        for _ in range(3):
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
        for _ in range(15):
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
    want = words.take(first)

    def take_every_slot():
        for n in range(1, 3000):
            check(partial(tenfold.sum, first[:2], initial=n), np.int64(n))

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(take_every_slot)
        while not other.done():
            assert np.array_equal(tenfold.take(words, first, 0), want)
        other.result()


def test_a_call_made_during_a_recording_is_not_taken_for_it():
    large = np.ones(1 << 20)

    def call_in(frame, event, _):
        if event == "call" and frame.f_code.co_name == "sum":
            nested.append(tenfold.take(large, [0, 1]))

    nested = []
    assert tenfold.sum(large) == large.size
    sys.setprofile(call_in)
    recorded = tenfold.sum(large)
    sys.setprofile(None)
    assert len(nested) == 1
    assert [recorded, tenfold.sum(large).tolist()] == [large.size] * 2
