"""Outputs of few elements have kernels of their own, which must give the usual bits."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits

CASES = [
    *((op, dtype) for op in ("sum", "mean", "prod") for dtype in ("f4", "f8")),
    *((f"nan{op}", dtype) for op in ("sum", "mean", "min", "max") for dtype in ("f4", "f8")),
    *((op, "f4") for op in ("var", "std")),
    *(("sum", dtype) for dtype in ("i8", "u8")),
    *(
        (op, dtype)
        for op in ("min", "max", "argmin", "argmax")
        for dtype in ("f4", "f8", "i4", "u4", "i8", "u8")
    ),
]
NARROW_CASES = [
    *((op, dtype) for op in ("min", "max") for dtype in ("i1", "u1", "i2", "u2", "f2")),
    *((op, "?") for op in ("any", "all")),
]
cases = pytest.mark.parametrize(("op", "dtype"), CASES + NARROW_CASES)


def drawn(shape, dtype, odd):
    rng = np.random.default_rng(shape)
    if dtype == "?":  # any byte but zero is true
        return (rng.integers(1, 256, shape) * (rng.random(shape) < 0.6)).astype("u1").view(bool)
    if dtype[0] != "f":
        return (rng.integers(-3, 4, shape) * (np.iinfo(dtype).max // 7)).astype(dtype)
    a = rng.normal(size=shape).astype(dtype)
    if odd:
        info, chosen = np.finfo(dtype), rng.random(shape) < 0.3
        specials = [0, -0.0, 1, np.nan, np.inf, -np.inf, info.max, -info.max, info.tiny / 4, 1e-30]
        a[chosen] = rng.choice(np.array(specials, dtype), chosen.sum())
    return a


def check(op, a, axis, **options):
    """`stats` always takes the usual way, which the other tests hold against exact arithmetic."""
    want = tenfold.stats(a, [op], axis, **options)[op]
    assert_same_bits(getattr(tenfold, op)(a, axis, **options), want)


@cases
@pytest.mark.parametrize("odd", [False, True])
def test_rows_of_every_length(op, dtype, odd):
    for n in range(1, 67):
        for rows in (16, 19, 27, 40, 83):
            check(op, drawn((rows, n), dtype, odd), 1)
        check(op, drawn((33, n + 20), dtype, odd)[::-1, 1 : n + 1], 1)


@cases
@pytest.mark.parametrize("odd", [False, True])
def test_blocks_of_every_width(op, dtype, odd):
    for rows in (1, 2, 3, 7, 8, 16, 17):
        for columns in (*range(2, 11), 17, 300):
            check(op, drawn((21, rows, columns), dtype, odd), 1)
        check(op, drawn((3, 20, rows, 5), dtype, odd)[:, 1:], 2)


@cases
@pytest.mark.parametrize("shape", [(70_001, 13, 1), (9001, 4, 3), (3, 5, 1027), (2, 7, 40_003)])
def test_many_calls_and_tasks(op, dtype, shape):
    a = drawn(shape, dtype, odd=False)
    a[len(a) // 2] = drawn(shape[1:], dtype, odd=True)
    assert tenfold.explain(getattr(tenfold, op), a, 1).strategy == "few elements"
    check(op, a, 1, threads=3)


@pytest.mark.parametrize(("op", "dtype"), CASES)
def test_many_rows_of_three(op, dtype):
    check(op, drawn((70_001, 3), dtype, odd=True), 1, threads=3)


@cases
@pytest.mark.parametrize("columns", [8192, 9001])
def test_a_few_rows_that_stream(op, dtype, columns):
    for rows in (7, 8, 9, 16, 17):
        check(op, drawn((rows, columns), dtype, odd=True), 0)


@pytest.mark.parametrize(("op", "dtype"), NARROW_CASES)
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_the_channels_of_any_number_of_pixels(op, dtype, channels):
    for pixels in (*range(15, 100), 1024, 1025, 70_001):
        a = drawn((pixels, channels), dtype, odd=True)
        check(op, a, 1, threads=3)
        check(op, a[:, ::-1], 1)
    assert tenfold.explain(getattr(tenfold, op), a, 1).strategy == "few elements"


@pytest.mark.parametrize("ddof", [1, 2.5, 5, 9])
def test_degrees_of_freedom(ddof):
    check("var", drawn((40, 5), "f4", odd=False), 1, ddof=ddof)


def test_ties_go_by_index_in_any_order_of_memory():
    a = np.ones((40, 5), "f4")
    assert not tenfold.argmax(a[:, ::-1], 1).any()
    assert (tenfold.argmax(a, 1, last=True) == 4).all()
    assert (tenfold.argmax(a[:, ::-1], 1, last=True) == 4).all()
