"""Inputs that reductions commonly get wrong, each across types, axes and lengths."""

import math

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, COMPLEX, DTYPES, FLOATS, INTEGERS, LAYOUTS, assert_same_bits, values
from numpy.testing import assert_array_equal
from oracle import Expected, check, check_layouts, numbers
from reductions import BY_NAME, REDUCTIONS

floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)
ORDERING = [op for op in REDUCTIONS if op.orders]
NORMS = [op for op in REDUCTIONS if op.name == "norm"]
SUMS = [BY_NAME["sum"], BY_NAME["mean"], BY_NAME["sum_squares"], *NORMS]


def test_float32_does_not_stall_at_2_to_the_24():
    a = np.ones((2**25, 2), "f4")
    assert_array_equal(tenfold.mean(a, axis=0), [1, 1])
    assert_array_equal(tenfold.sum(a, axis=0), [2**25] * 2)
    assert_array_equal(tenfold.sum_squares(a.T, axis=1), [2**25] * 2)
    assert tenfold.norm(a) == 2**13


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)
@pytest.mark.parametrize("width", [1, 3, 67, 515])
def test_error_does_not_grow_down_a_column(dtype, width):
    a = np.full((4096, width), 0.1, dtype)
    for op in SUMS:
        result = op(a, axis=0)
        expected = Expected(op, a[:, :1], 0)
        for distinct in np.unique(result):
            expected.check(np.array([distinct]), f"for {op}")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_small_values_are_not_lost_behind_a_large_one(dtype):
    a = np.full((2, 30_000), np.finfo(dtype).eps / 2, dtype)
    a[0, 0] = a[1, -1] = 1
    check_layouts(SUMS[:2], a)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
def test_16_bit_floats_accumulate_wide(layout):
    assert numbers(tenfold.sum(layout(np.ones((3, 1000), BFLOAT16)), axis=1)) == [1000] * 3
    ones = layout(np.ones((3, 70_000), "f2"))
    assert_array_equal(tenfold.mean(ones, axis=1), [1] * 3)
    assert_array_equal(tenfold.norm(ones, axis=1), [np.float16(math.sqrt(70_000))] * 3)
    assert_array_equal(tenfold.sum(ones, axis=1), [np.inf] * 3)


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16], ids=str)
def test_every_16_bit_value_converts(dtype):
    a = np.arange(2**16, dtype="u2").view(dtype)
    with np.errstate(invalid="ignore"):
        wide = a.astype("f4")
    for padded, axis in (np.zeros((2**16, 2), dtype), 1), (np.zeros((2, 2**16), dtype), 0):
        np.moveaxis(padded, axis, 0)[0] = a
        assert_array_equal(tenfold.sum(padded, axis, dtype="f4"), wide)
    assert_same_bits(tenfold.max(np.stack([a, a]), axis=0).astype("f4"), wide)


@floats
@pytest.mark.parametrize("n", [2, 17, 100, 5000])
def test_infinities_survive_compensation(dtype, n):
    a = np.ones((5, n), dtype)
    a[0, 0] = a[1, -1] = a[2, 0] = a[4, 0] = np.inf
    a[2, -1] = a[3, n // 2] = -np.inf
    a[4, -1] = np.nan
    assert_array_equal(numbers(tenfold.sum(a, axis=1)), [np.inf, np.inf, np.nan, -np.inf, np.nan])
    check_layouts([*SUMS, BY_NAME["prod"]], a)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_parts_sum_separately(dtype):
    a = np.array([[complex(np.inf, 1), 1j], [complex(1, np.nan), 2]], dtype)
    check_layouts([BY_NAME["sum"], BY_NAME["sum_squares"]], a)


@floats
@pytest.mark.parametrize("order", "CF")
def test_one_nan_at_each_position(dtype, order):
    for n in range(1, 131):
        a = np.ones((n, n), dtype, order)
        np.fill_diagonal(a, np.nan)
        for op in (op for op in ORDERING if not op.skips_nan):
            want = np.arange(n) if op.gives_indices else np.full(n, np.nan, dtype)
            assert_same_bits(op(a, axis=1), want)
            assert_same_bits(op(a[n // 2]), want[n // 2])
        assert np.isnan(tenfold.norm(a, axis=1, ord=np.inf)).all()


@floats
@pytest.mark.parametrize("n", [2, 9, 70])
def test_signed_zeros_and_infinite_extremes(dtype, n):
    one = np.eye(n, dtype=bool)
    pairs = [(0.0, -0.0), (-0.0, 0.0), (np.nan, -np.inf), (np.inf, np.nan)]
    pairs += [(np.inf, np.inf), (-np.inf, -np.inf)]  # equal to a kernel's starting value
    check_layouts(ORDERING, np.concatenate([np.where(one, *pair) for pair in pairs]).astype(dtype))
    for layout in LAYOUTS.values():
        negative_zeros = layout(np.full((3, n), -0.0, dtype))
        assert_same_bits(tenfold.sum(negative_zeros, axis=1), np.zeros(3, dtype))


@pytest.mark.parametrize("dtype", [t for t in DTYPES if t not in COMPLEX], ids=str)
def test_ties_go_by_logical_order(dtype):
    for layout in LAYOUTS.values():
        a = layout(np.array([[0, 1], [1, 0]], dtype))
        assert (tenfold.argmax(a), tenfold.argmax(a, last=True)) == (1, 2)
        assert (tenfold.argmin(a), tenfold.argmin(a, last=True)) == (0, 3)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize("rows", [0, 3, 50_001])
def test_an_only_element_has_index_zero(rows, dtype):
    a = np.full((rows, 1, 5), np.nan)
    for layout in LAYOUTS.values():
        out = np.ones((rows, 10), dtype)
        tenfold.argmax(layout(a), 1, out=out[::-1, ::2])
        assert_array_equal(out, np.tile([0, 1], (rows, 5)))
        assert_array_equal(tenfold.argmin(layout(a), 1, last=True), np.zeros((rows, 5)))
        assert_array_equal(tenfold.nanargmax(layout(a), 1, fill_value=-1), np.full((rows, 5), -1))


@pytest.mark.parametrize("n", [1, 2, 3, 7, 64, 1000])
@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_means_of_64_bit_integers_round_once(dtype, n):
    rng, limits = np.random.default_rng(n), np.iinfo(dtype)
    a = rng.integers(limits.min, limits.max, (300, n), dtype)
    a >>= rng.integers(0, 14, (300, 1), dtype)
    for row, (tie, nudge) in enumerate((t, d) for t in (2**9, 3 * 2**9) for d in (-1, 0, 1)):
        a[row] = 2**62 + tie
        a[row, 0] = 2**62 + tie + nudge
    assert tenfold.mean(a, 1).tolist() == [sum(row) / n for row in a.tolist()]


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2", "f4", "f8"])
def test_ties_far_apart(dtype):
    # Past what an index as narrow as the values can hold, and in different threads' shares.
    a = np.zeros((700_001, 3), dtype)
    a[[70_000, 300_000, 699_999], 1] = a[70_001, 0] = 1
    for layout in (LAYOUTS["C"], LAYOUTS["Fortran"], LAYOUTS["reversed"]):
        b = layout(a)
        assert_array_equal(tenfold.argmax(b, 0, threads=4), [70_001, 70_000, 0])
        assert_array_equal(tenfold.argmax(b, 0, last=True, threads=4), [70_001, 699_999, 700_000])
        assert tenfold.argmax(b, threads=4) == 210_001


@pytest.mark.parametrize(
    ("dtype", "exponent"),
    [("f8", e) for e in (600, -600, 1021, -1074, 511, -530)]
    + [("f4", 125), ("f4", -149), ("f2", 13), ("f2", -24), (BFLOAT16, 125), (BFLOAT16, -133)],
    ids=str,
)
@pytest.mark.parametrize("n", [2, 7, 40, 5000])
def test_norm_has_no_false_overflow_or_underflow(dtype, exponent, n):
    s = 2.0**exponent
    a = np.zeros((3, n), dtype)
    a[:, 0], a[:, -1] = [3 * s, 3, -4 * s], [4 * s, 4, 3 * s]
    for layout in LAYOUTS.values():
        assert numbers(tenfold.norm(layout(a), axis=1)) == [5 * s, 5, 5 * s]
    if dtype in ("f4", "f8"):
        check_layouts(NORMS, a.astype(np.result_type(a, 1j)) + 1j * a[:, ::-1])


def test_norm_of_mixed_magnitudes():
    scales = np.ldexp(1.0, np.arange(-1060, 1000, 53))[:, None]
    check_layouts(NORMS, values((len(scales), 50), "f8") * 2.0**-10 * scales)
    check_layouts(NORMS, np.stack([scales[:, 0], scales[::-1, 0]]))


@floats
def test_prod_does_not_overflow_in_separate_lanes(dtype):
    a = np.tile(np.array([2, 0.5], dtype), (3, 16384))
    for layout in LAYOUTS.values():
        assert numbers(tenfold.prod(layout(a), axis=1)) == [1, 1, 1]
    assert tenfold.prod(np.tile(a[0], 64), threads=8) == 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_prod_multiplies_in_float64(dtype, order):
    a = np.array(values((9, 301), dtype, "factors"), order=order)
    check(BY_NAME["prod"], a, 1)
    big = np.finfo("f2" if dtype == "f2" else "f4").max
    assert tenfold.prod(np.array([big, 4, 0.25], dtype)) == big


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("step", [1, 2])
def test_a_product_does_not_depend_on_the_number_of_rows(dtype, step):
    rng = np.random.default_rng(5)
    shapes = [(rows, length) for rows in range(1, 19) for length in (*range(1, 13), 67)]
    for rows, length in [*shapes, (3, 4099), (9, 33001)]:
        turn = 1j if np.dtype(dtype).kind == "c" else 1
        a = np.exp(turn * rng.normal(0, 0.01, (rows, length * step))).astype(dtype)[:, ::step]
        want = np.array([tenfold.prod(row) for row in a])
        assert_same_bits(tenfold.prod(a, axis=1), want)


def test_values_widen_before_they_are_squared_or_multiplied():
    assert tenfold.sum_squares(np.uint16([300])) == 90_000
    assert tenfold.sum_squares([1 + 2j]) == 5
    assert tenfold.sum_squares(np.float16([300]), dtype="f4") == 90_000
    assert tenfold.prod(np.int8([100, 100, -100])) == -1_000_000


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_limits(dtype):
    limits = np.iinfo(dtype)
    check_layouts(REDUCTIONS, np.repeat(np.array([[limits.min], [limits.max]], dtype), 300, axis=1))
    # Long enough to overflow a 32-bit partial sum of 16-bit values.
    n, top = 1_100_000, np.full((1_100_000, 2), limits.max, dtype)
    assert tenfold.sum(top, axis=0).astype("u8").tolist() == [n * limits.max % 2**64] * 2
    assert int(tenfold.sum(top)) % 2**64 == 2 * n * limits.max % 2**64
    assert tenfold.mean(top) == float(limits.max)


@pytest.mark.parametrize("n", [2**19 - 1, 2**19, 2**20, 5_000_011])
@pytest.mark.parametrize("dtype", ["i4", "u4"])
def test_long_integer_means_round_once(dtype, n):
    top = np.iinfo(dtype).max
    a = np.random.default_rng(n).integers(top - 1000, top, (n, 2), dtype)
    keep = np.arange(n) % 7 > 0

    def exact(rows):  # Python rounds a quotient of integers once
        return [total / len(rows) for total in rows.sum(0, "i8").tolist()]

    assert tenfold.mean(a, 0).tolist() == exact(a)
    assert tenfold.mean(a, 0, where=keep[:, None]).tolist() == exact(a[keep])
    by_label = tenfold.group_reduce(a, keep.astype("i8"), "mean", axis=0)
    assert by_label.tolist() == [exact(a[~keep]), exact(a[keep])]


def test_a_mean_of_bytes_too_long_for_a_plain_division():
    a = np.broadcast_to(np.array([[-128], [127], [3]], "i1"), (3, 2**27))
    assert tenfold.mean(a, dtype="f4") == np.float32(2 / 3)


@pytest.mark.parametrize(("dtype", "big"), [("i4", 2**24), ("u4", 2**31), ("i8", 2**53)])
def test_integers_in_the_last_columns_never_pass_through_floats(dtype, big):
    for width in range(1, 36):
        a = np.zeros((5, width), dtype)
        a[:, -3:] = big + np.array([[1], [3], [0], [5], [4]])
        for name in ("min", "max", "sum", "mean", "argmin", "argmax"):
            check(BY_NAME[name], a, 0)


@pytest.mark.parametrize("n", [4, 67, 1000])
def test_any_non_zero_byte_is_true(n):
    a = np.full((3, n), 255, "u1")
    a[:, 0] = 2
    assert tenfold.sum(a.view(bool)[0]) == n
    assert tenfold.max(a.view(bool), axis=1).view("u1").tolist() == [1, 1, 1]
    for op in (op for op in REDUCTIONS if not op.subtracts):
        check(op, a.view(bool), 0)
        check(op, a.view(bool), 1)


def test_big_endian_and_odd_strides():
    assert tenfold.sum(np.array([1.5, 2.5], ">f4")) == 4
    assert tenfold.argmax(np.array([1.5, 2.5, np.nan], ">f4")) == 2
    records = np.ones(100, [("tag", "u1"), ("x", "f8")])
    assert records["x"].strides == (9,)
    assert tenfold.sum(records["x"]) == 100


def test_overlapping_windows():
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(1e6), 500)
    assert_array_equal(tenfold.mean(windows, axis=1), np.arange(len(windows)) + 249.5)


def test_counts_pass_32_bits():
    ones = np.broadcast_to(np.ones(2**16, "u1"), (2**16 + 1, 2**16))
    assert tenfold.sum(ones) == 2**32 + 2**16
    assert tenfold.argmax(ones, last=True) == 2**32 + 2**16 - 1
