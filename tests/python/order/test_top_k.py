"""top_k against a stable sort."""

import numpy as np
import pytest
import tenfold
from arrays import FLAVOURS, LAYOUTS, Fence, assert_same_bits, mask, plain, values
from order import REALS, best_indices, patterns
from support import refused


def check(a, k, axis=-1, mode="largest", **keywords):
    best, indices = tenfold.top_k(a, k, axis=axis, mode=mode, **keywords)
    assert_same_bits(indices, best_indices(a, k, axis, mode))
    assert_same_bits(plain(best), np.take_along_axis(plain(a), indices, axis))


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_lengths_and_counts(mode, axis, dtype):
    for n in [*range(1, 36), 64, 130, 131, 188, 189, 261, 262, 377, 378, 2047, 4096, 4097, 9000]:
        flavour = [*FLAVOURS, "ties with gaps"][n % 4]
        a = values((n, 9) if axis == 0 else (9, n), dtype, flavour, n)
        for k in {0, 1, 2, 5, 17, 319, 320, 321, n // 2, n - 1, n} & set(range(n + 1)):
            check(a, k, axis, mode)
            check(np.take(a, 0, 1 - axis), k, 0, mode)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_every_number_of_slices_beside_an_unmapped_page(dtype):
    fence = Fence()
    for count in [*range(1, 70), 513, 1025]:
        check(fence.place(values((7, count), dtype)), 3, 0)
        check(fence.place(values((count, 7), dtype)), 3, 1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["i2", "f4", "u8"])
@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_layouts(axis, dtype, layout):
    check(LAYOUTS[layout](values((6, 700, 11), dtype, "ties with gaps")), 4, axis)


@pytest.mark.parametrize("pattern", patterns(1))
@pytest.mark.parametrize("k", [1, 50, 3000])
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_patterns_on_any_number_of_threads(mode, k, pattern):
    a = patterns(400_003)[pattern]
    want = best_indices(a, k, 0, mode)
    for threads in (1, 2, 7):
        assert_same_bits(tenfold.top_k(a, k, mode=mode, threads=threads)[1], want)


def test_ties_go_to_the_lowest_index():
    assert tenfold.top_k([5, 1, 5, 5], 2)[1].tolist() == [0, 2]
    assert tenfold.top_k([-0.0, 0.0, -0.0], 2)[1].tolist() == [0, 1]


@pytest.mark.parametrize("n", [6, 5000, 300_000])
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_nan_fills_up_what_numbers_leave(mode, n):
    a = np.full(n, np.nan, "f4")
    a[-2:] = -np.inf, np.inf
    check(a, 5, mode=mode, threads=3)


@pytest.mark.parametrize(("shape", "k"), [((50, 20), 7), ((3, 9000), 700), ((500_000,), 30)])
def test_unsorted_results_have_the_same_elements(shape, k):
    a = values(shape, "f4", "ties")
    best, indices = tenfold.top_k(a, k, sorted=False)
    assert_same_bits(np.sort(indices), np.sort(best_indices(a, k)))
    assert_same_bits(best, np.take_along_axis(a, indices, -1))


@pytest.mark.parametrize("dtype", ["u1", "i4", "u8", "f4", "f8"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((9, 12), 0), ((9, 12), None), ((700, 3), 0), ((2, 5000), 1)]
)
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_masked_elements_come_last(mode, shape, axis, dtype):
    a, missing = values(shape, dtype, "special with gaps"), plain(mask(shape, 0.3))
    k = (a.size if axis is None else shape[axis]) * 5 // 6
    best, indices = tenfold.top_k(np.ma.array(a, mask=missing), k, axis=axis, mode=mode)
    want = best_indices(a, k, axis, mode, missing)
    assert_same_bits(indices.data, want)
    assert_same_bits(best.data, np.take_along_axis(a, want, axis))
    assert (best.mask == np.take_along_axis(missing, want, axis)).all()
    assert (indices.mask == best.mask).all()


def test_dates():
    dates = np.array(["2024-03-05", "NaT", "2024-03-01"], "M8[D]")
    for mode, want in (("largest", [0, 2, 1]), ("smallest", [2, 0, 1])):
        best, indices = tenfold.top_k(dates, 3, mode=mode)
        assert indices.tolist() == want
        np.testing.assert_array_equal(best, dates[want], strict=True)


def test_what_is_refused():
    for k in (-1, 4):
        with refused(ValueError, "top_k", f"k is {k}", "0 to 3"):
            tenfold.top_k([1, 2, 3], k)
    with refused(ValueError, "top_k", "'smallest'", "'best'"):
        tenfold.top_k([1], 1, mode="best")
    with refused(TypeError, "top_k", "k", "integer"):
        tenfold.top_k([1], 1.0)
    with refused(TypeError, "top_k", "complex128"):
        tenfold.top_k([1j], 1)
    with refused(np.exceptions.AxisError, "top_k"):
        tenfold.top_k(1, 1)


@pytest.mark.parametrize("rows", [1, 8])
def test_the_last_date_still_comes_before_nat(rows):
    dates = np.array([[-(2**63), 2**63 - 1, 1 - 2**63]] * rows).view("M8[ns]")
    assert tenfold.top_k(dates, 3, mode="smallest")[1].tolist() == [[2, 1, 0]] * rows
    assert tenfold.top_k(dates, 3)[1].tolist() == [[1, 2, 0]] * rows


@pytest.mark.parametrize("shape", [(2049, 33), (9000, 70), (140_000, 3), (70_000, 35)])
@pytest.mark.parametrize("dtype", ["f4", "i8", "u1"])
def test_long_columns_are_read_abreast(shape, dtype):
    a = values(shape, dtype, "spread with gaps")
    gaps = np.random.default_rng(0).random(shape) < 0.3
    for data in (a, np.ma.array(a, mask=gaps)):
        wanted = best_indices(a, 1500, 0, missing=np.ma.getmaskarray(data))
        for k in (1, 70, 1500):
            assert np.array_equal(tenfold.top_k(data, k, axis=0, threads=4)[1], wanted[:k])
