"""Softmax and the norms keep the bounds of docs/accuracy.md, against arithmetic of 80 digits."""

import decimal
import functools
import math
from decimal import Decimal

import hostile
import ml_dtypes
import numpy as np
import pytest
import tenfold
from arrays import BOOL, FLOATS, INTEGERS, LAYOUTS, assert_same_bits, mask, values
from support import refused

OPS = ["softmax", "log_softmax", "layer_norm", "rms_norm"]
every_op = pytest.mark.parametrize("op", OPS)
every_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)
LOGITS = {
    "near zero": lambda rng, n, info: 3 * rng.standard_normal(n),
    "far apart": lambda rng, n, info: rng.uniform(
        1.05 * np.log(float(info.smallest_subnormal)), 3, n
    ),
    "one wins": lambda rng, n, info: rng.uniform(-40, -30, n) * (np.arange(n) != n // 2),
    **{
        f"below {top}": lambda rng, n, info, top=top: top - rng.exponential(20, n)
        for top in (-3000, -255, 0.3, 100, 255, 257, 2047, 2049, 60000)
    },
}
RANGES = {
    "greatest": lambda rng, n, info: float(info.max) * rng.uniform(-1, 1, n),
    "all the greatest": lambda rng, n, info: np.full(n, float(info.max)),
    "least": lambda rng, n, info: float(info.smallest_subnormal) * rng.integers(-9, 10, n),
    "zeros": lambda rng, n, info: np.zeros(n),
}


@pytest.fixture(autouse=True)
def _many_digits():
    with decimal.localcontext(decimal.Context(80, Emin=-(10**9), Emax=10**9, traps=[])):
        yield


def decimals(array):
    return [
        Decimal(v) for v in (array if array.dtype.kind in "iu" else array.astype("f8")).tolist()
    ]


def exactly(op, xs, eps):
    """Each result before any weight, and what its error is relative to."""
    if "softmax" in op:
        top, power = max(xs), functools.cache(Decimal.exp)
        others = sum(power(x - top) for x in xs if x < top) + (xs.count(top) - 1)
        log = others if others < 1e-30 else (1 + Decimal(others)).ln()
        found = [power(x - top) / (1 + others) if op == "softmax" else x - top - log for x in xs]
        return [(y, abs(y)) for y in found]
    if op == "layer_norm":
        shifted = [x - xs[0] for x in xs]
        mean = sum(shifted) / len(xs)
        xs = [x - mean for x in shifted]
    spread = (sum(x * x for x in xs) / len(xs) + Decimal(eps)).sqrt()
    return [(x / spread, abs(x / spread) + (op == "layer_norm")) for x in xs]


def check_line(op, got, line, weight=None, bias=None, eps=1e-5):
    info, is_wide = ml_dtypes.finfo(got.dtype), got.dtype == np.float64
    count = 8 if "softmax" in op else (16 if is_wide else 4)
    bound, least = (
        count * Decimal(2.0 ** (-52 if is_wide else -23)),
        Decimal(float(info.smallest_subnormal)),
    )
    weights = [1] * len(line) if weight is None else decimals(weight)
    biases = [0] * len(line) if bias is None else decimals(bias)
    rows = zip(decimals(got), exactly(op, decimals(line), eps), weights, biases, strict=True)
    for i, (y, (z, size), w, b) in enumerate(rows):
        want = z * w + b
        if y.is_nan() or want.is_nan():
            assert (y.is_nan(), want.is_nan()) == (True, True), (i, y, want)
        elif y.is_infinite():
            assert want * Decimal(1).copy_sign(y) >= Decimal(float(info.max)), (i, want)
        else:
            rounding = abs(want) * Decimal(float(info.eps)) / 2 + least * (1 + abs(w))
            assert abs(y - want) <= bound * size * abs(w) + rounding, (i, y, want)


def along(op, x, axis=-1, **options):
    if "softmax" in op:
        return getattr(tenfold, op)(x, axis, **options)
    return np.moveaxis(getattr(tenfold, op)(np.moveaxis(x, axis, -1), **options), -1, axis)


@every_op
@every_float
def test_every_tail_length(op, dtype):
    for n in [*range(1, 135), 4095, 4127, 4128, 4200]:
        x, weight, bias = (
            (3 * np.random.default_rng(n).standard_normal((3, n))).round(2).astype(dtype)
        )
        options = {"layer_norm": {"weight": weight, "bias": bias}, "rms_norm": {"weight": weight}}
        check_line(op, along(op, x, **options.get(op, {})), x, **options.get(op, {}))


@every_op
@every_float
@pytest.mark.parametrize("n", [2, 19, 300])
def test_hostile_rows(op, dtype, n):
    rows = hostile.rows((LOGITS if "softmax" in op else hostile.FOR_VARIANCE) | RANGES, n, dtype)
    for options in [{}] if "softmax" in op else [{}, {"eps": 0}, {"eps": 1e-300}, {"eps": 1e70}]:
        batch = along(op, rows, **options)
        for row, got in zip(rows, batch, strict=True):
            check_line(op, got, row, **options)
            assert_same_bits(along(op, row, **options), got)


@every_op
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_long_line_drifts_nowhere(op, dtype):
    x = np.random.default_rng(0).choice([1000.1, 1000.6, 997.3], 70_001).astype(dtype)
    assert tenfold.explain(getattr(tenfold, op), x).strategy == "swept parts"
    check_line(op, along(op, x), x)


@every_op
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("lines", "n"), [(700, 5), (37, 45), (19, 1000), (9, 4200), (9, 70_001), (2, 600_000)]
)
def test_a_line_has_the_same_bits_in_any_batch_layout_and_place(op, dtype, lines, n):
    x = (np.random.default_rng(n).standard_normal((lines, n)) * 3).astype(dtype)
    x[1] += 3000
    want = np.stack([along(op, row, threads=1) for row in x])
    for name, arranged in LAYOUTS.items():
        if n < 10_000 or name in ("C", "Fortran", "every other"):
            assert_same_bits(along(op, arranged(x), threads=3), want)
            own = arranged(x)
            assert getattr(tenfold, op)(own, out=own) is own
            assert_same_bits(own.astype(dtype), want)
    assert_same_bits(along(op, x, where=np.ones(n, bool)), want)


@every_op
@pytest.mark.parametrize("shape", [(5, 3, 40), (2, 40, 3), (50, 2, 9), (3, 70, 50)])
def test_any_axis_of_a_view_whose_loops_do_not_merge(op, shape):
    x = np.pad(values(shape, np.dtype("i1")) / np.float32(16), 1)[1:-1, 1:-1, 1:-1]
    for axis in range(3):
        want = np.apply_along_axis(lambda line: along(op, line.copy()), axis, x)
        assert_same_bits(along(op, x, axis), want)


@every_op
@pytest.mark.parametrize("dtype", [BOOL, *INTEGERS], ids=str)
def test_integers_give_float64(op, dtype):
    x = values((40,), dtype) if "norm" in op else (np.arange(40) % 7).astype(dtype)
    got = along(op, x)
    assert got.dtype == np.float64
    check_line(op, got, x)


@pytest.mark.parametrize("n", [4, 40])
def test_large_integers_are_not_rounded_before_their_mean_is_taken_away(n):
    x = np.resize([2**62 + 1, 2**62 + 3], n)
    assert tenfold.layer_norm(x, eps=0).tolist() == [-1, 1] * (n // 2)
    assert tenfold.layer_norm([-(2**63), *x], eps=0, where=[0, *[1] * n])[:3].tolist() == [0, -1, 1]


def test_the_known_pitfalls():
    assert tenfold.layer_norm(np.float32([50000, 50002]), eps=0).tolist() == [-1, 1]
    for dtype in FLOATS:
        for n in (1, 3, 49, 5000):
            assert not tenfold.layer_norm(np.full(n, 0.1, dtype)).any()
        assert tenfold.softmax(np.array([1000, -np.inf, 1000], dtype)).tolist() == [0.5, 0, 0.5]
        assert tenfold.softmax(np.array([[-7.3], [0.1], [99]], dtype)).tolist() == [[1]] * 3
    assert tenfold.rms_norm(np.float16([60000, -60000])).tolist() == [1, -1]
    assert tenfold.softmax([1.0, 2.0], where=[False, False]).tolist() == [0, 0]
    assert tenfold.log_softmax([1.0, 2.0], where=False).tolist() == [-math.inf] * 2


@every_op
@every_float
@pytest.mark.parametrize("n", [3, 50, 9000])
def test_what_is_not_finite_spoils_only_its_line(op, dtype, n):
    x = np.ones((5, n), dtype)
    x[0, 1], x[1, -1], x[2], x[3, 0] = np.nan, np.inf, -np.inf, -np.inf
    for got in along(op, x), along(op, np.asfortranarray(np.tile(x, (4, 1))))[:5]:
        is_nan = np.isnan(got.astype("f8"))
        counts = {"layer_norm": [n] * 4, "rms_norm": [n, 1, n, 1]}.get(op, [n, n, n, 0])
        assert is_nan.sum(1).tolist() == [*counts, 0]


@every_op
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2"])
@pytest.mark.parametrize(("n", "order"), [(6, "C"), (70, "C"), (70, "F"), (4300, "F")])
def test_where(op, dtype, n, order):
    x, kept = np.array(values((9, n), np.dtype("i1")) // 9, dtype, order=order), mask((9, n))
    kept[0], kept[1:, 0] = False, True
    x[~kept] = np.nan if x.dtype.kind == "f" else 30000
    got = along(op, x, where=kept)
    assert (got[~kept] == (-np.inf if op == "log_softmax" else 0)).all()
    for i in (1, 8):
        check_line(op, got[i, kept[i]], x[i, kept[i]])
    assert_same_bits(along(op, x, where=kept.astype(">i4")), got)


@every_op
def test_a_masked_element_is_left_out_and_stays_masked(op):
    x = np.ma.array([[1, np.nan, 2, 4], [5, 6, 7, 8]], mask=[[0, 1, 0, 0], [1] * 4], fill_value=-9)
    got = along(op, x, where=[True, True, True, False])
    assert (got.mask.tolist(), got.fill_value) == (x.mask.tolist(), -9)
    assert (
        got[0].compressed().tolist() == along(op, np.array([1.0, 2, 4]), where=[1, 1, 0]).tolist()
    )


def test_a_missing_weight_drops_its_element():
    got = tenfold.layer_norm([1, 50, 3], np.ma.array([2, 2, 2], mask=[0, 1, 0]), 1, eps=0)
    assert got.tolist() == [-1, None, 3]


@every_op
@pytest.mark.parametrize("n", [5, 50])
def test_out_of_another_type(op, n):
    x = values((3, n), np.dtype("i1")) / np.float32(16)
    assert_same_bits(along(op, x, out=np.empty((3, n))), along(op, x.astype("f8")))
    assert_same_bits(along(op, x.astype("f2"), out=np.empty((3, n), "f4")), along(op, x))
    assert_same_bits(along(op, x, out=np.empty((3, n), "f2")), along(op, x).astype("f2"))
    want = along(op, x)
    getattr(tenfold, op)(x, out=x[::-1])
    assert_same_bits(x[::-1], want)


@pytest.mark.parametrize("n", [5, 50, 140_000])
def test_weights_of_any_layout_and_type(n):
    x, weight = values((2, n), np.dtype("i1")).astype("f4"), values((n,), np.dtype("i1"))
    want = tenfold.layer_norm(x) * weight + np.float32(0.5)
    for arranged in LAYOUTS.values():
        for dtype in ("i1", "f2", "f4", "f8"):
            assert_same_bits(tenfold.layer_norm(x, arranged(weight.astype(dtype)), 0.5), want)


@every_op
def test_empty_arrays_and_scalars(op):
    for shape in (0, 3), (3, 0), (0,):
        assert along(op, np.ones(shape, "f4")).shape == shape
    assert_same_bits(getattr(tenfold, op)(np.float32(3)), along(op, np.float32([3]))[0])


def test_errors():
    x = np.ones((2, 3))
    for error, text, call in [
        (np.exceptions.AxisError, "softmax: axis 2", lambda: tenfold.softmax(x, 2)),
        (TypeError, "axis must be an integer", lambda: tenfold.softmax(x, (0, 1))),
        (TypeError, "must be real", lambda: tenfold.log_softmax(x * 1j)),
        (TypeError, "datetime64", lambda: tenfold.rms_norm(x.astype("M8[s]"))),
        (ValueError, "where of shape", lambda: tenfold.softmax(x, where=[True, False])),
        (TypeError, "int64", lambda: tenfold.softmax(x, out=x.astype("i8"))),
        (ValueError, "out has shape", lambda: tenfold.softmax(x, out=np.ones(3))),
        (ValueError, "the weight has shape (2,)", lambda: tenfold.rms_norm(x, [1, 2])),
        (ValueError, "the bias has shape (2, 3)", lambda: tenfold.layer_norm(x, None, x)),
        (ValueError, "eps must be", lambda: tenfold.layer_norm(x, eps=-1)),
        (ValueError, "eps must be", lambda: tenfold.layer_norm(x, eps=math.nan)),
        (TypeError, "eps must be", lambda: tenfold.rms_norm(x, eps=None)),
    ]:
        with refused(error, text):
            call()


@pytest.mark.parametrize("op", OPS[1:])
@pytest.mark.parametrize(("dtype", "n"), [("f4", 768), ("f8", 8200), ("f4", 300)])
def test_an_output_that_bypasses_the_cache(op, dtype, n):
    rows = (values((7, n), np.dtype("i1")) / 16).astype(dtype)
    x = np.tile(rows, (14_000_000 // rows.nbytes, 1))
    memory = np.ones(x.size + 16, dtype)
    first = -memory.ctypes.data % 64 // x.itemsize
    got = along(op, x, out=memory[first : first + x.size].reshape(x.shape))
    assert (got.reshape(-1, *rows.shape) == along(op, rows)).all()
