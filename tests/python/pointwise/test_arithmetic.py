"""The four arithmetic functions against NumPy, and complex products against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import (
    BFLOAT16,
    BOOL,
    COMPLEX,
    DTYPES,
    LAYOUTS,
    Fence,
    assert_same_bits,
    bits,
    is_integral,
    plain,
    values,
)
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import rarely, shapes, views
from support import refused

FLOAT16 = np.dtype("f2")
NAMES = ["multiply", "add", "subtract", "divide"]
every_function = pytest.mark.parametrize("name", NAMES)


def promoted(*operands):
    """NumPy's promotion of types and Python scalars, with bfloat16 following float16's rules."""
    types = [x for x in operands if isinstance(x, np.dtype)]
    result = np.result_type(*(FLOAT16 if str(x) == "bfloat16" else x for x in operands))
    if result == FLOAT16 and BFLOAT16 in types:
        return np.dtype("f4") if FLOAT16 in types else BFLOAT16
    return result


def is_defined(name, *types):
    return name != "subtract" or promoted(*types) != BOOL


def assert_right(name, result, a, b, conjugate=False):
    a, b = plain(a), plain(b)
    dtype = promoted(a.dtype, b.dtype)
    dtype = np.dtype("f8") if name == "divide" and is_integral(dtype) else dtype
    a, b = (x.astype("f4") if x.dtype == BFLOAT16 else x for x in (a, b))
    a, b = np.broadcast_arrays(a.astype(dtype), b.astype(dtype))
    with np.errstate(all="ignore"):
        want = getattr(np, name)(a, b)
    if dtype not in COMPLEX or name in ("add", "subtract"):
        assert_same_bits(result, want)  # one rounding at most, so NumPy's bits are the right ones
        return

    assert (plain(result).dtype, result.shape) == (dtype, a.shape)
    if name == "multiply":
        assert_complex_product(result, a, b.conj() if conjugate else b)
    else:
        assert_complex_quotient(np.ravel(result), np.ravel(want), np.ravel(b))


def assert_complex_quotient(result, want, divisor):
    finite = np.isfinite(want)
    assert (np.isfinite(result) == finite).all()
    assert_same_bits(result[divisor == 0], want[divisor == 0])
    # Smith's method in both, but NumPy multiplies by a reciprocal and may fuse.
    error = abs(result[finite] - want[finite])
    assert (error <= 4 * np.finfo(want.dtype).eps * abs(want[finite])).all()


def assert_complex_product(result, a, b):
    eps = Fraction(float(np.finfo(a.dtype).eps))
    for z, x, y in zip(*(np.ravel(v).tolist() for v in (result, a, b)), strict=True):
        if not (np.isfinite(x) and np.isfinite(y)):
            assert not np.isfinite(z)
            continue
        p, q, r, s = map(Fraction, (x.real, x.imag, y.real, y.imag))
        for got, left, right in (z.real, p * r, -q * s), (z.imag, p * s, q * r):
            # Half an ulp for the two products, and half for their sum.
            assert abs(Fraction(got) - left - right) <= eps * (abs(left) + abs(right)), (x, y)


def check_random_views(name, data):
    function, shape = getattr(tenfold, name), data.draw(shapes(200))

    def operand():
        own = shape[data.draw(st.integers(0, len(shape))) :] if data.draw(rarely) else shape
        dtypes = data.draw(st.sampled_from([DTYPES, DTYPES, COMPLEX]))
        return data.draw(views(dtypes, tuple(1 if data.draw(rarely) else n for n in own)))

    a, b = operand(), operand()
    assume(is_defined(name, a.dtype, b.dtype))
    keywords = {"conjugate": data.draw(st.booleans())} if name == "multiply" else {}
    result = function(a, b, **keywords)
    assert_right(name, result, a, b, **keywords)
    assert type(result) is (np.ndarray if result.shape else result.dtype.type)

    out = data.draw(views([result.dtype], result.shape, writable=True))
    assert function(a, b, out, **keywords) is out
    assert_same_bits(out, result)


@every_function
def test_random_views(name):
    # The four share their loops, so one gets most of the views.
    @settings(max_examples=400 if name == "multiply" else 50)
    @given(data=st.data())
    def run(data):
        check_random_views(name, data)

    run()


@every_function
@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_every_pair_of_types(name, left):
    for right in DTYPES:
        a, b = values(37, left), values(37, right, seed=1)
        if is_defined(name, left, right):
            assert_right(name, getattr(tenfold, name)(a, b), a, b)


def test_bools_add_as_or_and_do_not_subtract():
    a, b = np.uint8([[0, 0, 128, 255], [0, 2, 128, 1]]).view(bool)
    assert tenfold.add(a, b).view("u1").tolist() == [0, 1, 1, 1]
    for other in (b, True):
        with refused(TypeError, "subtract", "bool"):
            tenfold.subtract(a, other)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_division_by_zero(dtype):
    parts = [0, 1, -1] if is_integral(dtype) else [0.0, -0.0, 1, -1]
    a = np.array([complex(x, y) for x in parts for y in parts] if dtype in COMPLEX else parts)
    a = np.tile(a.astype(dtype), 5)
    assert_right("divide", tenfold.divide(a[:, None], a), a[:, None], a)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_quotients_have_no_false_overflow_or_underflow(dtype):
    reach = np.finfo(dtype).maxexp - 8
    for scale in (2.0**reach, 2.0**-reach):
        a, b = (np.tile(np.array(z, dtype), 9) * scale for z in ([10j, 10], [4 + 2j, 2 + 4j]))
        assert_right("divide", tenfold.divide(a, b), a, b)


@every_function
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_scalars_promote_weakly(name, dtype):
    function, a = getattr(tenfold, name), values(5, dtype, "ties")
    for scalar in (True, 3, 0.1, 2j):
        b = np.array(scalar, promoted(dtype, scalar))
        if is_defined(name, dtype, scalar):
            assert_right(name, function(a, scalar), a, b)
            assert_right(name, function(scalar, a), b, a)


def test_integers_divide_by_numbers_that_they_cannot_hold():
    a = np.uint8([1, 200])
    for scalar in (1000, -1):
        assert_same_bits(tenfold.divide(a, scalar), a.astype("f8") / scalar)
        assert_same_bits(tenfold.divide(scalar, a), scalar / a.astype("f8"))
    assert tenfold.divide(np.int64(-(2**63)), np.int64(-1)) == 2.0**63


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
            assert_right("multiply", tenfold.multiply(a, b, out), a, b)
            assert_right("multiply", tenfold.multiply(b, a, out, conjugate=True), b, a, True)
            name = NAMES[1 + n % 3]
            if is_defined(name, dtype):
                function = getattr(tenfold, name)
                out = target.place(np.zeros_like(function(a, b)))
                assert_right(name, function(a, b, out), a, b)
                assert_right(name, function(b, a, out), b, a)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8", "c16"])
def test_tiny_inner_extents_and_transposed_operands(dtype):
    # Subtraction, so that it shows if the operands change places.
    for shape in [*((3001, n) for n in (2, 3, 4, 5, 7, 8)), (30, 50, 3), (67, 130), (515, 259)]:
        a, b = values(shape, dtype), values(shape, dtype, seed=1)
        for other in (b[..., :1].copy(), b[0], b[..., :1, :], np.asfortranarray(b)):
            assert_same_bits(tenfold.subtract(a, other, threads=3), a - other)
            assert_same_bits(tenfold.subtract(other, a, np.empty_like(a), threads=3), other - a)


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
@every_function
def test_out_of_another_type_or_a_larger_shape(name, dtype, wanted):
    a, b, out = values(9, dtype), values(9, dtype, seed=1), np.empty((2, 9), wanted)
    if name == "divide" and is_integral(out.dtype):
        with refused(TypeError, name, out.dtype):
            tenfold.divide(a, b, out)
    else:
        assert_same_bits(getattr(tenfold, name)(a, b, out), getattr(np, name)(a, b, out.copy()))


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
@pytest.mark.parametrize("function", [tenfold.multiply, tenfold.subtract])
def test_out_overlapping_an_input_acts_as_a_copy(function, dtype, n, pick):
    a, b, out = pick(values((n, n), dtype))
    want = function(a.copy(), b.copy())
    assert function(a, b, out) is out
    assert_same_bits(out, want)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4", "i8", "f8", "c8", "c16"])
def test_short_rows_of_every_length_beside_a_column(dtype):
    rng = np.random.default_rng(0)
    for length in range(1, 136 // np.dtype(dtype).itemsize):
        wide = rng.integers(1, 9, (300, length + 3)).astype(dtype)
        rows, column = wide[:, 1:-2], wide[:, :1].copy()
        for a, b in (rows, column), (column, rows.copy()), (rows, rows[::-1]):
            assert np.array_equal(tenfold.subtract(a, b), a - b)
        want = wide.copy()
        want[:, 1:-2] *= column
        tenfold.multiply(rows, column, out=rows)
        assert np.array_equal(wide, want)
