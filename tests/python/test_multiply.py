"""multiply, against NumPy, and complex products against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, COMPLEX, DTYPES, LAYOUTS, Fence, assert_same_bits, bits, plain, values
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import rarely, shapes, views

FLOAT16 = np.dtype("f2")


def promoted(*operands):
    """NumPy's promotion of types and Python scalars, with bfloat16 following float16's rules."""
    types = [x for x in operands if isinstance(x, np.dtype)]
    result = np.result_type(*(FLOAT16 if str(x) == "bfloat16" else x for x in operands))
    if result == FLOAT16 and BFLOAT16 in types:
        return np.dtype("f4") if FLOAT16 in types else BFLOAT16
    return result


def assert_product(result, a, b, conjugate=False):
    a, b = plain(a), plain(b)
    dtype = promoted(a.dtype, b.dtype)
    a, b = (x.astype("f4") if x.dtype == BFLOAT16 else x for x in (a, b))
    a, b = np.broadcast_arrays(a.astype(dtype), b.astype(dtype))
    if dtype not in COMPLEX:  # one rounding at most, so NumPy's bits are the right ones
        with np.errstate(all="ignore"):
            assert_same_bits(result, a * b)
        return

    assert (plain(result).dtype, result.shape) == (dtype, a.shape)
    eps = Fraction(float(np.finfo(dtype).eps))
    b = b.conj() if conjugate else b
    for z, x, y in zip(*(np.ravel(v).tolist() for v in (result, a, b)), strict=True):
        if not (np.isfinite(x) and np.isfinite(y)):
            assert not np.isfinite(z)
            continue
        p, q, r, s = map(Fraction, (x.real, x.imag, y.real, y.imag))
        for got, left, right in (z.real, p * r, -q * s), (z.imag, p * s, q * r):
            # Half an ulp for the two products, and half for their sum.
            assert abs(Fraction(got) - left - right) <= eps * (abs(left) + abs(right)), (x, y)


@settings(max_examples=400)
@given(data=st.data())
def test_random_views(data):
    shape = data.draw(shapes(200))

    def operand():
        own = shape[data.draw(st.integers(0, len(shape))) :] if data.draw(rarely) else shape
        dtypes = data.draw(st.sampled_from([DTYPES, DTYPES, COMPLEX]))
        return data.draw(views(dtypes, tuple(1 if data.draw(rarely) else n for n in own)))

    a, b, conjugate = operand(), operand(), data.draw(st.booleans())
    result = tenfold.multiply(a, b, conjugate=conjugate)
    assert_product(result, a, b, conjugate)
    assert type(result) is (np.ndarray if result.shape else result.dtype.type)

    out = data.draw(views([result.dtype], result.shape, writable=True))
    assert tenfold.multiply(a, b, out, conjugate=conjugate) is out
    assert_same_bits(out, result)


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_every_pair_of_types(left):
    for right in DTYPES:
        a, b = values(37, left), values(37, right, seed=1)
        assert_product(tenfold.multiply(a, b), a, b)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("scalar", [True, 3, 0.1, 2j])
def test_python_scalars_promote_weakly(dtype, scalar):
    a, b = values(5, dtype, "ties"), np.array(scalar, promoted(dtype, scalar))
    for result in (tenfold.multiply(a, scalar), tenfold.multiply(scalar, a)):
        assert_product(result, a, b)


def test_numpy_scalars_and_lists_promote_strongly():
    a = np.float32([1, 2])
    for b in (np.float64(0.1), np.array(0.1), [0.1, 0.2]):
        assert_same_bits(tenfold.multiply(a, b), a * np.asarray(b))
    assert_same_bits(tenfold.multiply(2, 3), np.int64(6))
    assert_same_bits(tenfold.multiply(2, 0.25), np.float64(0.5))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_length_and_broadcast_stays_inside_its_buffers(dtype):
    left, right, target = Fence(), Fence(), Fence()
    for n in range(1, 128 // dtype.itemsize + 12):
        a = left.place(values((4, n), dtype, "special", seed=n))
        for shape in ((4, n), (4, 1), (n,), ()):
            b = right.place(values(shape, dtype))
            out = target.place(np.zeros_like(a))
            assert_product(tenfold.multiply(a, b, out), a, b)
            assert_product(tenfold.multiply(b, a, out, conjugate=True), b, a, conjugate=True)


@pytest.mark.parametrize(("dtype", "x"), [("c8", 1 + 2**-12), ("c16", 1 + 2**-27)])
@pytest.mark.parametrize("conjugate", [False, True])
def test_complex_products_are_never_fused(dtype, x, conjugate):
    # x * x is inexact, so a fused x * x - x * x is not zero.
    patterns = set()
    for n in range(1, 41):
        for layout in LAYOUTS.values():
            a = layout(np.full(n, complex(x, x), dtype))
            for b in (a, a[:1]):
                patterns.update(map(bits, tenfold.multiply(a, b, conjugate=conjugate)))
    square = 2 * np.array(x, dtype).real ** 2
    assert patterns == {bits(np.array(square if conjugate else complex(0, square), dtype))}


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_a_broadcast_column_keeps_its_parts_apart(dtype):
    a = (np.arange(4) + 1j * np.arange(5, 9)).astype(dtype).reshape(4, 1)
    b = (np.arange(1, 21) - 1j * np.arange(30, 50)).astype(dtype).reshape(4, 5)
    assert_same_bits(tenfold.multiply(a, b), a * b)
    assert_same_bits(tenfold.multiply(b, a, conjugate=True), b * a.conj())


def test_result_follows_the_memory_order():
    a = np.ones((3, 4, 5))
    assert tenfold.multiply(a, a).flags.c_contiguous
    assert tenfold.multiply(a.T, a.T).flags.f_contiguous
    assert tenfold.multiply(2, a.T).flags.f_contiguous
    assert tenfold.multiply(a.transpose(1, 2, 0), np.ones(3)).transpose(2, 0, 1).flags.c_contiguous


@pytest.mark.parametrize(
    ("dtype", "wanted"), [("i1", "i4"), ("i4", "f8"), ("f8", "f4"), ("f4", "c16")]
)
def test_out_of_another_type_or_a_larger_shape(dtype, wanted):
    a, b = values(9, dtype), values(9, dtype, seed=1)
    want = np.multiply(a, b, np.empty((2, 9), wanted))
    assert_same_bits(tenfold.multiply(a, b, np.empty((2, 9), wanted)), want)


@pytest.mark.parametrize("dtype", ["i2", "f4", "c16"])
@pytest.mark.parametrize("n", [5, 600])
@pytest.mark.parametrize(
    "pick",
    [
        pytest.param(lambda x: (x, x, x), id="in place"),
        pytest.param(lambda x: (x[:-1], x[:-1], x[1:]), id="shifted"),
        pytest.param(lambda x: (x, x[::-1, ::-1], x), id="reversed"),
        pytest.param(lambda x: (x.T, x, x), id="transposed"),
        pytest.param(lambda x: (x, x[0], x), id="own row"),
        pytest.param(lambda x: (x[:, :1], x, x), id="own column"),
    ],
)
def test_out_overlapping_an_input_acts_as_a_copy(dtype, n, pick):
    a, b, out = pick(values((n, n), dtype))
    want = tenfold.multiply(a.copy(), b.copy())
    assert tenfold.multiply(a, b, out) is out
    assert_same_bits(out, want)
