"""Quantized reductions give the codes that rational arithmetic does."""

import math

import numpy as np
import pytest
from arrays import LAYOUTS, Fence, assert_same_bits
from exact_quantized import (
    ARG_OPS,
    CODES,
    EXACT_OPS,
    OPS,
    SUMS,
    VALUE_OPS,
    expected,
    middle,
    sample,
    saturated_share,
)
from tenfold import quantized

LENGTHS = [*range(1, 131), 255, 256, 257, 1031]
TINY, HUGE = math.ulp(0), np.finfo("f8").max

both_types = pytest.mark.parametrize("dtype", CODES, ids=str)
every_op = pytest.mark.parametrize("op", OPS)


def check(codes, op, axis=None, views=("C", "Fortran"), saturated=0, **parameters):
    """`saturated` is the most of the codes that may be: those would hide an error."""
    want = expected(codes, op, axis, **parameters)
    assert saturated_share(want) <= saturated
    for view in views:
        assert_same_bits(quantized.reduce(LAYOUTS[view](codes), op, axis, **parameters), want)
    return want


def coded(steps, dtype):
    return (np.asarray(steps) + middle(dtype)).astype(dtype)


def with_sums(totals, length):
    """Rows of nearly equal steps that add up to `totals`."""
    return (np.asarray(totals)[:, None] + np.arange(length)) // length


@both_types
@every_op
def test_every_reduced_length(op, dtype):
    fence, seen = Fence(), set()
    for n in LENGTHS:
        codes, parameters = sample(op, (5, n), 1, dtype)
        parameters["last"] = op in ARG_OPS and n % 3 == 0
        want = expected(codes, op, 1, **parameters)
        assert saturated_share(want) == 0
        seen.update(want.tolist())
        assert_same_bits(quantized.reduce(fence.place(codes), op, 1, **parameters), want)
        assert_same_bits(quantized.reduce(fence.place(codes.T), op, 0, **parameters), want)
    assert len(seen) > 40


@both_types
@every_op
def test_every_number_of_results(op, dtype):
    fence = Fence()
    for length in (3, 37):
        codes, parameters = sample(op, (LENGTHS[-1], length), 1, dtype)
        want = check(codes, op, 1, **parameters)
        for n in LENGTHS:
            for part, axis in ((codes[:n], 1), (codes[:n].T, 0)):
                out = np.full(n + 1, 77, want.dtype)
                quantized.reduce(fence.place(part), op, axis, out=out[:n], **parameters)
                assert out.tolist() == [*want[:n].tolist(), 77], (n, axis)


@both_types
@every_op
def test_axes_and_views(op, dtype):
    for axis in (None, (), 0, -1, (1, 2), (2, 3), (3, 0), (0, 2, -1)):
        codes, parameters = sample(op, (2, 5, 3, 19), axis, dtype)
        for last in {False, op in ARG_OPS}:
            views = ("C", "Fortran", "reversed", "every other")
            check(codes, op, axis, views, last=last, **parameters)
    row, parameters = sample(op, (1, 70), 1, dtype)
    repeated = np.broadcast_to(row, (3, 70))
    for axis in (0, 1):
        want = expected(repeated, op, axis, **parameters)
        assert_same_bits(quantized.reduce(repeated, op, axis, **parameters), want)


@both_types
def test_a_mean_is_rounded_once_in_every_column(dtype):
    assert quantized.reduce(np.array([1, 1, 1, 2, 2], dtype), "mean", scale=1, zero_point=0) == 1
    for columns in range(1, 70):
        codes = coded(np.tile([[-1], [-1], [-1], [-2], [-2]], columns), dtype)
        got = quantized.reduce(codes, "mean", 0, scale=0.1, zero_point=middle(dtype))
        assert got.tolist() == [middle(dtype) - 1] * columns


@pytest.mark.parametrize("op", ["sum", "mean", "min", "max", "prod"])
def test_ties_go_to_even_before_the_zero_point_is_added(op):
    halves = np.int8([[-5], [-3], [-1], [1], [3], [5]])
    got = quantized.reduce(halves, op, 1, scale=1, zero_point=0, out_scale=2, out_zero_point=11)
    assert got.tolist() == [9, 9, 11, 11, 13, 13]


# As doubles, some of these ratios put results on ties, and the others just beside them.
SCALES = [
    (0.1, 0.1),
    (0.1, 0.2),
    (0.3, 0.2),
    (0.1, 0.6),
    (0.35, 0.7),
    (1 / 3, 2),
    (1, 2 / 3),
    (0.5, 0.5),
    (np.float32(0.3), np.float32(0.2)),
    (np.float32(0.1), 0.2),
    (30 * TINY, 20 * TINY),
    (HUGE / 4, HUGE / 2),
]


@both_types
@pytest.mark.parametrize("op", ["sum", "mean", "min", "max"])
def test_ties_and_near_ties(op, dtype):
    for length in (1, 2, 6, 98):
        totals = np.arange(-70, 71) * (max(length // 2, 1) if op != "sum" else 1)
        codes, zero_point = coded(with_sums(totals, length), dtype), middle(dtype)
        for scale, near in SCALES:
            for out_scale in (near, math.nextafter(near, HUGE), math.nextafter(near, 0)):
                parameters = {"scale": scale, "zero_point": zero_point, "out_scale": out_scale}
                check(codes, op, 1, **parameters)


@both_types
@pytest.mark.parametrize("length", [3, 1000, 200_000])
@pytest.mark.parametrize("op", SUMS)
def test_a_long_sum_beside_a_tie(op, length, dtype):
    """One unit of the integer sum, or the last bit of a scale, decides."""
    limits = np.iinfo(dtype)
    for zero_point, far, near in ((limits.min, limits.max, 1), (limits.max, limits.min, -1)):
        codes = np.full((3, length), far, dtype)
        codes[:, -2:] = zero_point + near * np.array([[0, 0], [1, 0], [1, 1]])
        total = (length - 2) * 255 ** (2 if op == "sum_squares" else 1) + 1
        value = total / length if op == "mean" else total
        for tie in (0.5, 7.5, 100.5):
            scale = 0.1 if tie == 7.5 else 1
            step = value * scale ** (2 if op == "sum_squares" else 1) / tie
            parameters = {"scale": scale, "zero_point": zero_point, "out_zero_point": middle(dtype)}
            for out_scale in (math.nextafter(step, 0), step, math.nextafter(step, HUGE)):
                want = check(codes, op, 1, out_scale=out_scale, **parameters)
                assert want[0] != want[2]


@both_types
def test_squares_at_ties_and_near_ties(dtype):
    codes = coded(np.stack(np.meshgrid(range(-7, 8), range(8)), -1), dtype)
    for scale, near in ((0.5, 0.5), (0.1, 0.02), (1 / 3, 2 / 9), (2.0**-537, 2 * TINY)):
        for out_scale in (near, math.nextafter(near, 0), math.nextafter(near, 1)):
            check(
                codes, "sum_squares", 2, scale=scale, zero_point=middle(dtype), out_scale=out_scale
            )


@both_types
@pytest.mark.parametrize("op", VALUE_OPS)
def test_saturation(op, dtype):
    limits = np.iinfo(dtype)
    every_code = np.arange(limits.min, limits.max + 1).astype(dtype)
    for zero_point in (limits.min, middle(dtype), limits.max):
        for out_dtype in CODES:
            for out_zero_point in (np.iinfo(out_dtype).min, 100, np.iinfo(out_dtype).max):
                parameters = {"scale": 0.5, "zero_point": zero_point, "out_scale": 0.25}
                parameters["out_zero_point"] = out_zero_point
                out = np.empty(256, out_dtype)
                assert quantized.reduce(every_code, op, (), out=out, **parameters) is out
                assert_same_bits(out, expected(every_code, op, (), dtype=out_dtype, **parameters))


@both_types
@pytest.mark.parametrize("op", VALUE_OPS)
def test_extreme_scales(op, dtype):
    codes = coded([[0, 0, 0], [1, -1, 0], [1, 1, 1], [-1, -1, -1], [5, -2, 4], [-99, 99, 7]], dtype)
    scales = (TINY, 1e-310, 1e-160, 1e-100, 1, 1e100, 1e154, 1e300, HUGE)
    for scale in scales:
        for out_scale in scales:
            parameters = {"scale": scale, "zero_point": middle(dtype), "out_scale": out_scale}
            check(codes, op, 1, saturated=1, **parameters)


@pytest.mark.parametrize("op", EXACT_OPS)
def test_values_at_the_ends_of_float64(op):
    codes, parameters = sample(op, (70, 9), 1, "i1")
    power = 2 if op == "sum_squares" else 1
    for exponent in (-1060, 1022):
        scale = math.ldexp(parameters["scale"], exponent // power)
        out_scale = math.ldexp(parameters["out_scale"], exponent)
        want = check(codes, op, 1, **parameters | {"scale": scale, "out_scale": out_scale})
        assert len(np.unique(want)) > 15


@both_types
@pytest.mark.parametrize("order", [1, -1], ids=["overflow", "underflow"])
@pytest.mark.parametrize("half", [400, 150_001])
def test_a_product_may_leave_float64_on_the_way(half, order, dtype):
    # At a scale of 1/8, 64 stands for 8 and 1 for 1/8.
    steps = np.tile(np.repeat([64, -1], half)[::order], (4, 1))
    steps = np.insert(steps, half, [-100, 0, 28, 77], axis=1)
    parameters = {"scale": 0.125, "zero_point": middle(dtype), "out_scale": 0.25}
    for threads in (1, 3):
        for view in (np.ascontiguousarray, np.asfortranarray):
            got = quantized.reduce(
                view(coded(steps, dtype)), "prod", 1, threads=threads, **parameters
            )
            assert_same_bits(got, coded((-1) ** half * np.array([-50, 0, 14, 38]), dtype))


def test_a_product_is_right_close_to_a_tie():
    codes = np.uint8([[255, 254, 253] * 20 + [last] for last in (1, 3, 5, 7)])
    step = 2 * math.prod(codes[0].tolist()) * 0.004**61
    for out_scale, want in (
        (step * (1 + 2**-40), [0, 1, 2, 3]),
        (step * (1 - 2**-40), [1, 2, 3, 4]),
    ):
        parameters = {"scale": 0.004, "zero_point": 0, "out_scale": out_scale, "out_zero_point": 9}
        assert (check(codes, "prod", 1, **parameters) - 9).tolist() == want


@every_op
def test_any_thread_count(op):
    for shape in [(300, 2100)] if op == "prod" else [(40_001, 17), (3, 200_003)]:
        codes, parameters = sample(op, shape, 1, "u1")
        # The other tests hold products to the oracle, which is slow for them.
        reference = quantized.reduce if op == "prod" else expected
        want = reference(codes, op, 1, threads=1, **parameters)
        assert saturated_share(want) == 0
        for view in (codes, np.asfortranarray(codes)):
            for threads in (1, 2, 7):
                assert_same_bits(quantized.reduce(view, op, 1, threads=threads, **parameters), want)
