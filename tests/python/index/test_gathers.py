"""take_along_axis and gather_nd, against a plain loop and against NumPy."""

import numpy as np
import pytest
import tenfold
from arrays import LAYOUTS, Fence, assert_same_bits, plain, values
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import MODES, WIDE_INDICES, cases, every_mode, many_indices, places
from numpy.testing import assert_array_equal
from strategies import views
from support import refused

every_gather = pytest.mark.parametrize("name", ["take_along_axis", "gather_nd"])


def read(a, where, fill_value=0):
    return np.append(plain(a), plain(np.array(fill_value, a.dtype)))[where]


def pick(name, a, indices, **keywords):
    """From a 1-D array."""
    indices = np.asarray(indices)
    return getattr(tenfold, name)(a, indices[:, None] if "nd" in name else indices, **keywords)


@every_gather
@every_mode
@settings(max_examples=40)
@given(data=st.data())
def test_random_views(name, mode, data):
    case, gather = data.draw(cases(name, mode)), getattr(tenfold, name)
    if case.hits_an_empty_axis:
        with refused(IndexError, name):
            gather(*case[:3], mode=mode)
        return

    result, want = gather(*case[:3], mode=mode), read(case.a, case.places)
    assert_same_bits(plain(result), want)
    assert type(result) is type(want)
    if want.shape:
        assert result.dtype == case.a.dtype
        assert result.flags.c_contiguous
    if name == "take_along_axis" and mode == "raise" and want.size:
        numpys = np.take_along_axis(plain(case.a), case.indices.astype("i8"), case.argument)
        assert_same_bits(want, numpys)

    out = data.draw(views([want.dtype], want.shape, writable=True))
    assert gather(*case[:3], out=out, mode=mode) is out
    assert_same_bits(plain(out), want)


def test_the_examples_of_onnx():
    square, cube = np.arange(4).reshape(2, 2), np.arange(8).reshape(2, 2, 2)
    assert tenfold.gather_nd(square, [[0, 0], [1, 1]]).tolist() == [0, 3]
    assert tenfold.gather_nd(square, [[1], [0]]).tolist() == [[2, 3], [0, 1]]
    assert tenfold.gather_nd(cube, [[[0, 1]], [[1, 0]]]).tolist() == [[[2, 3]], [[4, 5]]]
    assert tenfold.gather_nd(cube, [[1], [0]], 1).tolist() == [[2, 3], [4, 5]]


def test_the_default_axis_is_the_last():
    a = values((5, 5), "f4")
    assert_same_bits(tenfold.take_along_axis(a, a.argsort()), np.sort(a))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8", "c16"])
def test_every_count_and_width_stays_inside_its_buffers(dtype):
    source, positions, target = Fence(), Fence(), Fence()
    for n in range(1, 70):
        a, index_type = source.place(values((3, n), dtype)), "i4" if n % 2 else "i8"
        for axis in (0, 1):
            order = positions.place(np.flip(np.indices(a.shape, index_type)[axis]))
            tenfold.take_along_axis(a, order, axis, out=(out := target.place(np.zeros_like(a))))
            assert_same_bits(out, np.flip(a, axis))
        for picks in np.argwhere(np.ones(a.shape))[::-1], np.array([[2], [0], [-1]]):
            want = a[tuple(picks.T)]
            out = target.place(np.zeros_like(want))
            tenfold.gather_nd(a, positions.place(picks.astype(index_type)), out=out)
            assert_same_bits(out, want)


@every_gather
@pytest.mark.parametrize("dtype", ["S3", "U5", "M8[s]", "g", "V37", "u1,>f8"])
def test_any_type_without_objects(name, dtype):
    raw = np.random.default_rng(0).integers(1, 256, (5, np.dtype(dtype).itemsize), "u1")
    result = pick(name, raw.view(dtype)[:, 0], [3, -1, 9], mode="fill")
    assert result.dtype == dtype
    assert result.tobytes() == raw[[3, -1]].tobytes() + bytes(raw.shape[1])


@every_gather
@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [("i1", -128), (">i4", 258), ("u8", 2**64 - 1), (">f8", -0.0), ("c8", 1 - 2j), ("S3", b"ab")],
)
def test_fill_value(name, dtype, fill_value):
    result = pick(name, np.ones(3, dtype), [-4, -3, 2, 3], mode="fill", fill_value=fill_value)
    assert_same_bits(result, np.array([fill_value, 1, 1, fill_value], dtype))


def test_one_bad_coordinate_fills_the_slice():
    # Each would land inside the array if only the flat offset were checked.
    a, indices = np.arange(24).reshape(3, 4, 2), [[0, 4], [2, -5], [-4, 7], [1, 1]]
    result = tenfold.gather_nd(a, indices, mode="fill", fill_value=-1)
    assert result.tolist() == [[-1, -1]] * 3 + [[10, 11]]


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_indices_count_by_their_true_value(mode, axis):
    a = np.arange(1, 106, dtype="f4").reshape(3, 5, 7)
    for wide in WIDE_INDICES:
        wide = np.tile(wide, 5)
        coordinates = np.ones((len(wide), 3), wide.dtype)
        coordinates[:, axis] = wide
        for name, *arguments in (
            ("take_along_axis", np.moveaxis(wide[:, None, None], 0, axis), axis),
            ("gather_nd", coordinates, 0),
        ):
            want = read(a, places(name, a.shape, *arguments, mode))
            assert_same_bits(getattr(tenfold, name)(a, *arguments, mode=mode), want)


@every_gather
@every_mode
def test_narrow_indices_into_a_longer_axis(name, mode):
    a = np.arange(300)
    assert_array_equal(pick(name, a, np.arange(256, dtype="u1"), mode=mode), a[:256])
    negative = pick(name, a, np.arange(-128, 0, dtype="i1"), mode=mode)
    assert_array_equal(negative, 0 if mode == "clip" else a[-128:])


@every_mode
def test_offsets_pass_32_bits(mode):
    a = np.broadcast_to(np.arange(7, dtype="u1"), (2**33, 7))
    assert tenfold.gather_nd(a, [[2**33 - 1, 5], [2**32, 6]], mode=mode).tolist() == [5, 6]
    assert tenfold.take_along_axis(a, [2**35 + 1], None, mode=mode) == (2**35 + 1) % 7


@every_gather
@every_mode
def test_an_empty_axis_has_nothing_to_take(name, mode):
    if mode == "fill":
        assert pick(name, np.empty(0), [0], mode=mode).tolist() == [0]
        return
    with refused(IndexError, name):
        pick(name, np.empty(0), [0], mode=mode)


def test_an_empty_result_checks_no_index():
    assert tenfold.take_along_axis(np.empty((0, 3)), [[99]]).shape == (0, 1)
    assert tenfold.take_along_axis(np.empty(3), []).shape == (0,)
    assert tenfold.gather_nd(np.empty((3, 0)), [[99]]).shape == (1, 0)


@pytest.mark.parametrize("layout", ["C", "Fortran", "reversed", "odd pitch"])
def test_large_enough_for_threads(layout):
    a = LAYOUTS[layout](values((3, 700, 90), "f4"))
    for axis, n in enumerate(a.shape):
        indices = (many_indices("uniform", a.size, 2 * n) - n).reshape(a.shape)
        want = np.take_along_axis(a, indices, axis)
        for threads in (1, 5):
            assert_same_bits(tenfold.take_along_axis(a, indices, axis, threads=threads), want)
    for k, count in (3, 120_000), (2, 3000):
        at = np.unravel_index(many_indices("uniform", count, np.prod(a.shape[:k])), a.shape[:k])
        assert_same_bits(tenfold.gather_nd(a, np.stack(at, axis=1), threads=5), a[at])
        batched = np.stack(at[1:], axis=1).reshape(3, -1, k - 1)
        want = a[(np.arange(3)[:, None], *np.moveaxis(batched, -1, 0))]
        assert_same_bits(tenfold.gather_nd(a, batched, 1, threads=5), want)


@every_gather
@pytest.mark.parametrize("n", [8, 300_000])
def test_out_overlapping_an_input_acts_as_a_copy(name, n):
    a, backwards = np.arange(n) * 3, np.arange(n)[::-1].copy()
    want = a[::-1].copy()
    assert pick(name, a, backwards, out=a) is a
    assert_array_equal(a, want)
    pick(name, np.arange(n) * 3, backwards[:-1], out=backwards[1:])
    assert_array_equal(backwards[1:], want[:-1])


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8", "c16"])
@pytest.mark.parametrize("index_type", ["i4", "i8"])
@pytest.mark.parametrize(("shape", "axis"), [((9001, 5), 1), ((40, 7, 101), 1), ((3, 50, 333), 2)])
def test_many_short_axes_in_both_directions(shape, axis, index_type, dtype):
    rng = np.random.default_rng(0)
    a = rng.integers(0, 99, shape).astype(dtype)
    fewer = (*shape[:axis], shape[axis] - 2, *shape[axis + 1 :])
    indices = rng.integers(0, shape[axis], fewer).astype(index_type)
    values = rng.integers(-99, 0, fewer).astype(dtype)
    for negatives in (0, 3):  # which the usual way takes over
        indices.flat[rng.integers(0, indices.size, negatives)] = -1
        for table in (a.copy(), np.flip(a.copy())):
            want = np.take_along_axis(table, indices, axis)
            assert np.array_equal(tenfold.take_along_axis(table, indices, axis), want)
            want = table.copy()
            np.put_along_axis(want, indices, values, axis)
            assert np.array_equal(tenfold.scatter_along_axis(table, indices, values, axis), want)
    indices.flat[-1], out = shape[axis], values.copy()
    with pytest.raises(IndexError):
        tenfold.take_along_axis(a, indices, axis, out=out)
    assert np.array_equal(out, values)
