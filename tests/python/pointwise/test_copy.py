"""A copy has the bytes that NumPy's has."""

import itertools

import numpy as np
import pytest
import tenfold
from arrays import DTYPES, LAYOUTS, assert_same_bits, values
from support import refused


def random_bytes(shape, dtype):
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(0).bytes(count), dtype).reshape(shape)


def check(view):
    got = tenfold.copy(view)
    assert (got.shape, got.dtype, got.flags.c_contiguous) == (view.shape, view.dtype, True)
    assert got.tobytes() == view.tobytes()


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", ">f4", "M8[s]", "c16", "S3", "U6", "f4,u1"])
def test_every_order_of_the_axes(dtype):
    for shape in (2, 3, 37, 21), (3, 70, 5, 4), (1, 2, 130, 67), (0, 3, 2, 2):
        x = random_bytes(shape, dtype)
        for order in itertools.permutations(range(4)):
            check(x.transpose(order))
            check(x.transpose(order)[::-1, :, 1:, ::-1])
    check(np.broadcast_to(random_bytes((70,), dtype), (40, 70)).T)
    check(random_bytes((), dtype))


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8"])
def test_every_edge_of_a_transposition(dtype):
    x = random_bytes((131, 131), dtype)
    for rows, columns in itertools.product(range(1, 131, 3), [*range(1, 36), 63, 64, 65, 129]):
        check(x[:columns, :rows].T)


@pytest.mark.parametrize("shape", [(4096, 1030), (4112, 1000), (4099, 1027), (3, 1_400_000)])
@pytest.mark.parametrize("offset", [0, 5])
def test_an_output_that_bypasses_the_cache(shape, offset):
    x, memory = random_bytes(shape, "u4").T, np.ones(np.prod(shape) + 32, "u4")
    first = -memory.ctypes.data % 64 // 4 + offset
    out = memory[first : first + x.size].reshape(x.shape)
    assert tenfold.copy(x, out) is out
    assert np.array_equal(out, x)
    assert {*memory[:first], *memory[first + x.size :]} == {1}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_conversions_between_any_layouts(dtype):
    x = (values((35, 70), np.dtype("u1")) % 100).astype(dtype)
    for wanted in ("i2", "f2", "f4", "f8", "c16"):
        if not np.can_cast("f2" if dtype.kind == "V" else dtype, wanted, "same_kind"):
            with refused(TypeError, "copy"):
                tenfold.copy(x, np.empty(x.shape, wanted))
            continue
        for given, into in itertools.product(LAYOUTS.values(), repeat=2):
            out = into(np.zeros(x.shape, wanted))
            assert_same_bits(tenfold.copy(given(x), out).astype(wanted), x.astype(wanted))


def test_in_place_and_masked():
    x = np.arange(10_000.0).reshape(100, 100)
    want = x.T.copy()
    assert_same_bits(tenfold.copy(x.T, x), want)
    got = tenfold.copy(np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]]).T)
    assert (got.tolist(), got.flags.c_contiguous) == ([[1, 3], [None, 4]], True)


def test_errors():
    with refused(ValueError, "copy", "(2, 3)"):
        tenfold.copy(np.ones(3), np.ones((2, 3)))
    with refused(TypeError, "copy", "datetime64[s]"):
        tenfold.copy(np.ones(3, "M8[s]"), np.ones(3, "M8[ms]"))
    with refused(TypeError, "copy", "object"):
        tenfold.copy(np.array([{}, {}]))
