"""take, against NumPy and against indices resolved one by one in Python integers."""

import numpy as np
import pytest
import tenfold
from arrays import DTYPES, LAYOUTS, Fence, assert_same_bits, plain, values
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import MODES, WIDE_INDICES, every_mode, index_views, resolve
from numpy.testing import assert_array_equal
from strategies import shapes, views
from support import refused


def expected(a, indices, axis, mode, fill_value=0):
    a, axis = (plain(a).ravel(), 0) if axis is None else (plain(a), axis % a.ndim)
    n = a.shape[axis]
    positions = [resolve(i, n, mode) for i in indices.ravel().tolist()]
    fill = np.full((*a.shape[:axis], 1, *a.shape[axis + 1 :]), fill_value, a.dtype)
    taken = np.concatenate([a, fill], axis)[(slice(None),) * axis + (np.intp(positions),)]
    return taken.reshape(a.shape[:axis] + indices.shape + a.shape[axis + 1 :])


@every_mode
@settings(max_examples=200)
@given(data=st.data())
def test_random_views(mode, data):
    a = data.draw(views())
    axis = data.draw(
        st.one_of(st.integers(-a.ndim, a.ndim - 1), st.none()) if a.ndim else st.none()
    )
    n = a.size if axis is None else a.shape[axis]
    shape = data.draw(shapes(40, 32 if axis is None else 33 - a.ndim))
    indices = data.draw(index_views(shape, n, mode))
    shape = shape if axis is None else (*a.shape[:axis], *shape, *a.shape[axis:][1:])
    if 0 in shape:
        assert tenfold.take(a, indices, axis, mode=mode).shape == shape
        return
    if n == 0 and mode != "fill":
        with refused(IndexError, "take"):
            tenfold.take(a, indices, axis, mode=mode)
        return

    result = tenfold.take(a, indices, axis, mode=mode)
    want = expected(a, indices, axis, mode)
    assert_same_bits(plain(result), want)
    assert type(result) is (np.ndarray if shape else want.dtype.type)
    if shape:
        assert result.dtype == a.dtype
        assert result.flags.c_contiguous
    # NumPy has no fill, reads a large uint64 as negative, and wraps by repeated subtraction.
    if mode != "fill" and all(abs(i) < 2**16 for i in indices.ravel().tolist()):
        assert_same_bits(plain(result), plain(np.take(a, indices.astype("i8"), axis, mode=mode)))

    out = data.draw(views([want.dtype], shape, writable=True))
    assert tenfold.take(a, indices, axis, out, mode) is out
    assert_same_bits(plain(out), want)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_count_and_width_stays_inside_its_buffers(dtype):
    source, positions, target = Fence(), Fence(), Fence()
    for n in range(1, 70):
        a = source.place(values((3, n), dtype))
        for axis, picks in (0, [2, 0, -1, 1]), (1, np.arange(n)[::-1]), (None, np.arange(3 * n)):
            indices = positions.place(np.array(picks, "i4" if n % 2 else "i8"))
            want = a.take(indices, axis)
            assert_same_bits(
                tenfold.take(a, indices, axis, target.place(np.zeros_like(want))), want
            )


@pytest.mark.parametrize("dtype", ["S3", "U5", "M8[s]", "m8[ns]", "g", "G", "V37", "u1,>f8"])
def test_any_type_without_objects(dtype):
    dtype = np.dtype(dtype)
    raw = np.random.default_rng(0).integers(1, 256, (4, 5, dtype.itemsize), "u1")
    a = raw.view(dtype)[..., 0]
    for axis in (0, 1):
        result = tenfold.take(a, [3, -1, 9], axis, mode="fill")
        assert result.dtype == dtype
        assert result.tobytes() == expected(raw, np.array([3, -1, 9]), axis, "fill").tobytes()


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_indices_count_by_their_true_value(mode, axis):
    a = np.arange(1, 106, dtype="f4").reshape(3, 5, 7)
    for indices in WIDE_INDICES:
        for many in (indices, np.tile(indices, 9)):
            assert_same_bits(tenfold.take(a, many, axis, mode=mode), expected(a, many, axis, mode))
    assert_same_bits(tenfold.take(a, 2**32 + 1, axis, mode="clip"), a.take(-1, axis))


@every_mode
def test_narrow_indices_into_a_longer_axis(mode):
    a = np.arange(300)
    assert_array_equal(tenfold.take(a, np.arange(256, dtype="u1"), mode=mode), a[:256])
    indices = np.arange(-128, 128, dtype="i1")
    assert_array_equal(tenfold.take(a, indices, mode=mode), expected(a, indices, 0, mode))


@every_mode
def test_offsets_pass_32_bits(mode):
    a = np.broadcast_to(np.arange(7, dtype="u1"), (2**31, 7))
    assert tenfold.take(a, [2**33 + 1, 2**32], mode=mode).tolist() == [(2**33 + 1) % 7, 2**32 % 7]


@pytest.mark.parametrize("mode", MODES[:3])
def test_an_empty_axis_has_nothing_to_take(mode):
    for shape, axis in ((0,), 0), ((0, 3), 0), ((3, 0), 1), ((3, 0), None):
        with refused(IndexError, "take"):
            tenfold.take(np.empty(shape), [0], axis, mode=mode)
    assert tenfold.take(np.empty((0, 2)), [0], 0, mode="fill").tolist() == [[0, 0]]


@every_mode
def test_an_empty_result_checks_no_index(mode):
    assert tenfold.take(np.empty((0, 3)), [99], 1, mode=mode).shape == (0, 1)
    assert tenfold.take(np.empty((2, 3)), [], 1, mode=mode).shape == (2, 0)
    assert tenfold.take(np.empty(0), [], mode=mode).shape == (0,)


@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [
        ("?", True),
        ("i1", -128),
        ("i8", 2**53 + 1),
        (">i4", 258),
        ("u8", 2**64 - 1),
        ("f2", np.nan),
        ("bfloat16", 1.5),
        (">f8", -0.0),
        ("c8", 1 - 2j),
        ("S3", b"ab"),
        ("M8[D]", np.datetime64("2001-02-03")),
    ],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_fill_value(dtype, fill_value, axis):
    a, indices = np.ones((3, 3), dtype), np.array([-4, -3, 2, 3])
    result = tenfold.take(a, indices, axis, mode="fill", fill_value=fill_value)
    assert_same_bits(result, expected(a, indices, axis, "fill", fill_value))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_large_enough_for_threads(layout, axis):
    a = layout(values((2, 700, 40), "f4"))
    n = a.size if axis is None else a.shape[axis]
    indices = np.random.default_rng(0).integers(-n, n, 15 * n + 1)
    want = np.take(a, indices, axis)
    for threads in (1, 3, 8):
        assert_same_bits(tenfold.take(a, indices, axis, threads=threads), want)


@pytest.mark.parametrize("n", [8, 300_000])
def test_out_overlapping_an_input_acts_as_a_copy(n):
    a, backwards = np.arange(n) * 3, np.arange(n)[::-1].copy()
    want = a[::-1].copy()
    assert tenfold.take(a, backwards, out=a) is a
    assert_array_equal(a, want)
    tenfold.take(np.arange(n) * 3, backwards[:-1], out=backwards[1:])
    assert_array_equal(backwards[1:], want[:-1])


@pytest.mark.parametrize("dtype", ["i1", "f4", "c16"])
def test_more_indices_than_a_tile_from_rows_that_stay_in_cache(dtype):
    rng = np.random.default_rng(0)
    a, indices = rng.integers(0, 99, (21, 20_011)).astype(dtype), rng.integers(-9, 20_011, 12_001)
    assert np.array_equal(tenfold.take(a, indices, 1), a.take(indices, 1))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16", "S3"])
@pytest.mark.parametrize("across", [(2,), (5,), (17,), (64,), (100,), (256,), (64, 3), (2, 32, 2)])
def test_a_table_and_a_result_in_opposite_orders(dtype, across):
    """Strides that are powers of two have loops of their own."""
    rng = np.random.default_rng(4)
    for length, count in [(3, 7), (40, 33), (300, 129), (9000, 2100)]:
        indices = rng.integers(-length, length + 1, count)
        missing = indices == length
        for shape, axis in [((length, *across), 0), ((*across, length), len(across))]:
            a = np.asfortranarray(rng.integers(1, 200, shape, "u1").astype(dtype))
            want = a.take(indices, axis, mode="wrap")
            np.testing.assert_array_equal(tenfold.take(a, indices, axis, mode="wrap"), want)
            out = np.zeros_like(want, order="F")
            tenfold.take(a.copy(), indices, axis, out=out, mode="wrap")
            np.testing.assert_array_equal(out, want)
            fill = np.zeros((), dtype)[()]
            np.moveaxis(want, axis, 0)[missing] = fill
            got = tenfold.take(a, indices, axis, mode="fill", fill_value=fill)
            np.testing.assert_array_equal(got, want)
