"""sum_product and sum_to_shape."""

import exact
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, COMPLEX, DTYPES, FLOATS, LAYOUTS, Fence, assert_same_bits, mask, values
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.exceptions import AxisError
from numpy.testing import assert_array_equal
from oracle import Expected, check_answers, numbers, rows_of, slices
from reductions import BY_NAME
from strategies import axes, shapes, views
from support import refused


def check(a, b, axis=None, where=True, conjugate=False, keepdims=False, layouts=(np.asarray,)):
    products = tenfold.multiply(a, b)
    answers = []
    for row in zip(*(rows_of(x, products.shape, axis) for x in (a, b, where)), strict=True):
        pairs = [
            (x, y.conjugate() if conjugate else y) for x, y, kept in zip(*row, strict=True) if kept
        ]
        answers.append(
            exact.sum_product([x for x, _ in pairs], [y for _, y in pairs], products.dtype)
        )
    for layout in layouts:
        result = tenfold.sum_product(
            layout(a), b, axis, where=where, conjugate=conjugate, keepdims=keepdims
        )
        assert result.dtype == BY_NAME["sum"].result_type(products.dtype)
        assert result.shape == slices(products, axis, keepdims)[1]
        check_answers(answers, result, f"for {a.dtype} {a.shape}, {b.dtype} {b.shape}, axis {axis}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_pair_of_types(dtype):
    for other in DTYPES:
        for axis in (0, 1):
            check(values((3, 37), dtype), values((3, 37), other, seed=1), axis)


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8", "c8"])
def test_every_length(dtype):
    fence, other_fence = Fence(), Fence()
    for n in [*range(1, 35), 63, 65, 129]:
        a = fence.place(values((3, n), dtype, seed=n))
        for shape in ((3, n), (3, 1), (n,)):
            for axis in (0, 1):
                check(a, other_fence.place(values(shape, dtype, seed=99)), axis)


@pytest.mark.parametrize("dtype", ["u2", BFLOAT16, "f4", "f8", "c16"], ids=str)
@pytest.mark.parametrize("shape", [(3, 19, 5), (3, 19, 1), (19, 5), (3, 1, 1), ()], ids=str)
def test_broadcasts_in_every_layout(dtype, shape):
    a, b = values((3, 19, 5), dtype), values(shape, dtype, seed=1)
    for axis in (None, 1, (0, 2)):
        check(a, b, axis, conjugate=True, layouts=LAYOUTS.values())
        check(b, a, axis, where=mask((19, 5)), layouts=LAYOUTS.values() if shape else [np.asarray])


@settings(max_examples=100)
@given(data=st.data())
def test_random_views(data):
    full = data.draw(shapes(max_size=300))

    def operand():
        shape = tuple(data.draw(st.sampled_from([n, n, 1])) if n > 1 else n for n in full)
        return data.draw(views(shape=shape, flavours=["spread", "ties"]))

    flags = {name: data.draw(st.booleans()) for name in ("conjugate", "keepdims")}
    check(operand(), operand(), data.draw(axes(len(full))), **flags)


@pytest.mark.parametrize("dtype", ["i4", "f2", "f8"])
@pytest.mark.parametrize("axis", [None, (1, 2, 3)], ids=str)
def test_small_blocks_inside_a_long_loop(dtype, axis):
    rng = np.random.default_rng(3)
    a, b = (rng.integers(-3, 4, (2, 701, n, 13)).astype(dtype) for n in (5, 1))
    want = (a.astype("i8") * b.astype("i8")).sum(axis)
    result = tenfold.sum_product(a, b, axis)
    assert_array_equal(result, want.astype(result.dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_cancellation(dtype):
    a, b = values((2, 2000), dtype), values((2, 2000), dtype, seed=1)
    a, b = np.hstack([a, a, a[:, :1] / 2**20]), np.hstack([b, -b, b[:, :1]])
    check(a, b, 1, layouts=LAYOUTS.values())


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_long_input_whose_roundings_all_lean_one_way(dtype):
    n, x, y = 2**20, np.array(0.1, dtype), np.array(0.3, dtype)
    one = exact.sum_product([numbers(x)], [numbers(y)], dtype)
    answers = [exact.Near(one.value * n, one.slack * n)] * 3
    for order in "CF":
        a = np.full((n, 3), x, dtype, order)
        for b in (np.full_like(a, y), np.full((n, 1), y), y):
            check_answers(answers, tenfold.sum_product(a, b, 0, threads=4))


def test_values_widen_before_they_are_multiplied():
    assert tenfold.sum_product(np.int8([100, -128]), np.int8([100, -128])) == 26_384
    assert tenfold.sum_product(np.uint32([2**32 - 1]), np.uint32([2**32 - 1])) == (2**32 - 1) ** 2
    assert tenfold.sum_product(np.int64([2**62, 1]), np.int64([4, 5])) == 5
    assert tenfold.sum_product(np.float16([300]), np.float16([300]), dtype="f4") == 90_000
    assert tenfold.sum_product(np.float32([2**100]), np.float32([2**100]), dtype="f8") == 2.0**200
    x = np.full(64, 1 + 2**-12, "f4")
    assert tenfold.sum_product(x, x, dtype="f8") == 64 * (1 + 2**-12) ** 2


def test_non_finite_values():
    a = np.array([[np.inf, 1], [np.inf, 1], [np.inf, -np.inf], [np.nan, 1]])
    b = np.array([[-2, 1], [0, 1], [1, 1], [0, 1]])
    assert_array_equal(tenfold.sum_product(a, b, 1), [-np.inf, np.nan, np.nan, np.nan])
    for pair in (a, b), (b, a):
        assert_array_equal(tenfold.sum_product(*pair, 1, where=[0, 1]), [1, 1, -np.inf, 1])


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_conjugate_applies_to_b(dtype):
    a, b = np.array([1 + 2j], dtype), np.array([3 + 5j], dtype)
    assert tenfold.sum_product(a, b) == -7 + 11j
    assert tenfold.sum_product(a, b, conjugate=True) == 13 + 1j


def test_python_numbers_are_weak():
    a = values(70, "f4")
    assert_same_bits(tenfold.sum_product(a, 0.1), tenfold.sum_product(a, np.float32(0.1)))
    assert_same_bits(tenfold.sum_product(2, np.uint8([200, 200])), np.uint64(800))
    assert tenfold.sum_product(a, 1j).dtype == "c8"


def test_out_and_accumulate():
    a, out = np.array([[1.0, 2], [3, 4]]), np.ones(2, "f4")
    assert tenfold.sum_product(a, [10, 1], 1, out=out, accumulate=True) is out
    assert out.tolist() == [13, 35]
    assert tenfold.sum_to_shape(a, 2, out=out, accumulate=True) is out
    assert out.tolist() == [17, 41]
    assert tenfold.sum_product(a, a, 0, out=a[0]).tolist() == [10, 20]


def test_bad_products():
    a = np.ones((3, 4))
    with refused(ValueError, "sum_product", 4, 5):
        tenfold.sum_product(a, np.ones(5))
    with refused(AxisError, "sum_product", 2):
        tenfold.sum_product(a, a[0], 2)
    with refused(ValueError, "sum_product", "where"):
        tenfold.sum_product(a, a, where=np.ones((2, 3, 4), bool))
    with refused(TypeError, "sum_product"):
        tenfold.sum_product(a, 1j, dtype="f8")
    with refused(TypeError, "sum_product", "object"):
        tenfold.sum_product(a, np.ones(4, "O"))


@pytest.mark.parametrize("dtype", ["?", "u1", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((), (0, 1, 2, 3)),
        (5, (0, 1, 2)),
        ([19, 1], (0, 1, 3)),
        ((1, 1, 5), (0, 1, 2)),
        ((3, 1, 1, 5), (2,)),
        ((1, 1, 1, 1), (0, 2, 3)),
        ((3, 1, 19, 5), ()),
    ],
    ids=str,
)
def test_sum_to_shape(dtype, shape, axis):
    a, where = values((3, 1, 19, 5), dtype), mask((19, 5))
    for op in (BY_NAME["sum"], BY_NAME["sum-exact=True"]):
        for keywords in ({}, {"where": where}):
            expected = Expected(op, a, axis, **keywords)
            for layout in LAYOUTS.values():
                result = tenfold.sum_to_shape(layout(a), shape, **op.options, **keywords)
                assert result.shape == np.empty(shape).shape
                expected.check(result.reshape(expected.shape))


def test_sum_to_shape_edges():
    a = np.float32([[2**24], [1]])
    assert not np.shares_memory(tenfold.sum_to_shape(a, a.shape), a)
    assert tenfold.sum_to_shape(a, 1, dtype="f8").tolist() == [2**24 + 1]
    assert tenfold.sum_to_shape(np.ones((0, 2)), (1, 2)).tolist() == [[0, 0]]
    assert tenfold.sum_to_shape(np.ones((3, 0)), 0).shape == (0,)


@pytest.mark.parametrize(
    "shape", [3, (4, 3), (2, 4), (1, 3, 4), 0, -1, (3, -4), (1,) * 40], ids=str
)
def test_a_shape_that_does_not_broadcast(shape):
    with refused(ValueError, "sum_to_shape"):
        tenfold.sum_to_shape(np.ones((3, 4)), shape)


@pytest.mark.parametrize("dtype", ["i8", "?"])
def test_a_dtype_that_would_truncate_the_factors_is_refused(dtype):
    with pytest.raises(TypeError, match="sum_product"):
        tenfold.sum_product([2.5], [2.0], dtype=dtype)
