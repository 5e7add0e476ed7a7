"""take_gradient: the adjoint of take, dense and sparse."""

import numpy as np
import pytest
import tenfold
from arrays import DTYPES, LAYOUTS, assert_same_bits, native, values
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import WIDE_INDICES, between, cases, every_mode, every_pattern, many_indices, resolve
from numpy.testing import assert_array_equal
from oracle import numbers
from scatters import check_scatter, kind
from strategies import views
from support import refused


def sparse_gradient(grad, indices, size, axis=0, mode="raise", **keywords):
    rows, sums = tenfold.take_gradient(grad, indices, size, axis, mode, True, **keywords)
    assert (rows.dtype, sums.dtype) == (np.int64, native(grad.dtype))
    assert rows.shape == (sums.shape[axis],)
    return rows, sums


def distinct_rows(indices, size, mode):
    return sorted({resolve(i, size, mode) for i in indices.ravel().tolist()} - {size})


@every_mode
@settings(max_examples=40)
@given(data=st.data())
def test_random_views(mode, data):
    dtype = data.draw(st.sampled_from(DTYPES))
    case = data.draw(cases("take_gradient", mode, [dtype], writable=True))
    out, indices, axis = case[:3]
    grad = data.draw(views([dtype], case.places.shape))
    arguments = grad, indices, out.shape[axis], axis, mode
    if case.hits_an_empty_axis:
        for sparse in (False, True):
            with refused(IndexError, "take_gradient"):
                tenfold.take_gradient(*arguments, sparse)
        return

    zeros, before = np.zeros(out.shape, dtype), out.copy()
    check_scatter("sum", zeros, case.places, grad, tenfold.take_gradient(*arguments))
    for start, accumulate in (before, True), (np.zeros_like(before), False):
        assert tenfold.take_gradient(*arguments, out=out, accumulate=accumulate) is out
        check_scatter("sum", start, case.places, grad, out)

    if grad.size:
        rows, sums = sparse_gradient(*arguments)
        assert rows.tolist() == distinct_rows(indices, out.shape[axis], mode)
        dense = zeros.copy()
        np.moveaxis(dense, axis, 0)[rows] = np.moveaxis(sums, axis, 0)
        check_scatter("sum", zeros, case.places, grad, dense)


@every_mode
@pytest.mark.parametrize("axis", range(-3, 3))
@pytest.mark.parametrize("shape", [(), (11,), (2, 1, 6), (5, 900)], ids=str)
def test_it_is_the_adjoint_of_take(mode, axis, shape):
    # Integers, so that both inner products are exact.
    table = between(1, 2**15, (4, 5, 6), "i4", 0).astype("f8")
    n = table.shape[axis]
    reach = n if mode == "raise" else 3 * n
    indices = between(-reach, reach - 1, shape, "i4", 1)
    taken = tenfold.take(table, indices, axis, mode=mode)
    grad = between(-(2**15), 2**15, taken.shape, "i4", 2).astype("f8")

    dense = tenfold.take_gradient(grad, indices, n, axis, mode)
    rows, sums = sparse_gradient(grad, indices, n, axis, mode)
    assert dense.shape == table.shape
    assert (taken * grad).sum() == (table * dense).sum() == (table.take(rows, axis) * sums).sum()
    assert_array_equal(sums, dense.take(rows, axis))


@every_pattern
@pytest.mark.parametrize(
    ("count", "size", "width", "dtype"),
    [
        (150_001, 2, 1, "f4"),
        (120_001, 300_000, 1, "f8"),
        (5001, 900, 33, "f4"),
        (3001, 2000, 20, "bfloat16"),
    ],
)
def test_large_enough_for_threads(pattern, count, size, width, dtype):
    indices, grad = many_indices(pattern, count, size), between(-9, 9, (count, width), "i1", 0)
    want = np.stack([np.bincount(indices, column, size) for column in grad.T], 1).astype(dtype)
    grad, taken = grad.astype(dtype), np.flatnonzero(np.bincount(indices))
    for axis, view in (0, np.asarray), (1, lambda x: x.T.copy()):
        dense = tenfold.take_gradient(view(grad), indices, size, axis, threads=3)
        rows, sums = sparse_gradient(view(grad), indices, size, axis, threads=3)
        assert_same_bits(dense, view(want))
        assert_same_bits(rows, taken)
        assert_same_bits(sums, view(want[taken]))


@every_pattern
@pytest.mark.parametrize("size", [10**9, 2**62, 2**63 - 1])
@pytest.mark.parametrize("count", [3, 40_001])
def test_a_huge_table_agrees_with_a_small_one(pattern, size, count):
    # Rows that differ only in their low bits, only in their high bits, and in any.
    low = np.arange(100)
    names = [
        low,
        size - 1 - low,
        low * 2 ** (size.bit_length() - 8),
        between(0, size - 1, 700, "i8", 0),
    ]
    names = np.unique(np.concatenate(names))
    small = many_indices(pattern, count, len(names))
    grad = between(-9, 9, (count, 2), "i1", 0).astype("f4")
    indices = names[small] - size * (np.arange(count) % 2)

    rows, sums = sparse_gradient(grad, indices, size, threads=3)
    assert_array_equal(rows, names[np.unique(small)])
    assert_same_bits(sums, tenfold.take_gradient(grad, small, len(names))[np.unique(small)])


@pytest.mark.parametrize("mode", ["clip", "wrap", "fill"])
@pytest.mark.parametrize("size", [7, 10**9, 2**62])
def test_indices_count_by_their_true_value(mode, size):
    for indices in WIDE_INDICES:
        rows, sums = sparse_gradient(np.ones(len(indices)), indices, size, 0, mode)
        resolved = [resolve(i, size, mode) for i in indices.tolist()]
        assert rows.tolist() == distinct_rows(indices, size, mode)
        assert sums.tolist() == [resolved.count(row) for row in rows.tolist()]
        if size == 7:
            dense = tenfold.take_gradient(np.ones(len(indices)), indices, size, 0, mode)
            assert dense.tolist() == [resolved.count(row) for row in range(size)]


def test_narrow_indices_into_a_longer_axis():
    for indices, first in (np.arange(256, dtype="u1"), 0), (np.arange(-128, 0, dtype="i1"), 172):
        grad, want = np.ones(len(indices)), first + np.arange(len(indices))
        assert_array_equal(sparse_gradient(grad, indices, 300)[0], want)
        assert_array_equal(np.flatnonzero(tenfold.take_gradient(grad, indices, 300)), want)


@pytest.mark.parametrize(("dtype", "count"), [("f2", 3000), ("bfloat16", 1000)])
def test_16_bit_floats_round_once(dtype, count):
    for layout in LAYOUTS.values():
        grad, indices = layout(np.ones((count, 3), dtype)), np.ones(count, "i1")
        assert numbers(tenfold.take_gradient(grad, indices, 2)) == [[0] * 3, [count] * 3]
        assert numbers(sparse_gradient(grad, indices, 2)[1]) == [[count] * 3]


def test_a_row_that_sums_to_zero_is_listed():
    rows, sums = sparse_gradient(np.array([1.5, 0, -1.5]), [4, 2, -1], 5)
    assert (rows.tolist(), sums.tolist()) == ([2, 4], [0, 0])


def test_no_rows():
    for size in (0, 5):
        assert_same_bits(tenfold.take_gradient(np.ones((3, 0)), [], size, 1), np.zeros((3, size)))
        assert sparse_gradient(np.ones((3, 0)), [], size, 1)[1].shape == (3, 0)
        assert sparse_gradient(np.ones((2, 3)), [5, -6], size, 0, "fill")[1].shape == (0, 3)
    assert tenfold.take_gradient(np.ones((1, 0)), [99], 5).shape == (5, 0)


def test_sparse_results_hold_no_spare_memory():
    for axis, shape in (0, (5000, 3)), (1, (3, 5000)):
        for result in sparse_gradient(np.ones(shape), np.arange(5000) % 2, 10**9, axis):
            assert (result if result.base is None else result.base).nbytes == result.nbytes


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_out_of_the_same_kind_or_a_higher_one(dtype):
    indices = np.array([2, 0, 2, 2])
    for source in map(np.dtype, ("?", "i2", "f2", "c8")):
        grad, out = values(4, source), np.ones(3, dtype)
        if kind(source) <= kind(dtype):
            tenfold.take_gradient(grad, indices, 3, out=out, accumulate=True)
            check_scatter("sum", np.ones(3, dtype), indices, grad, out)
        else:
            with refused(TypeError, "take_gradient", dtype):
                tenfold.take_gradient(grad, indices, 3, out=out)


@pytest.mark.parametrize("n", [8, 100_000])
@pytest.mark.parametrize("accumulate", [False, True])
def test_out_overlapping_an_input_acts_as_a_copy(n, accumulate):
    shifted = np.roll(np.arange(n), -1)
    for pick in (lambda x: (x, shifted), lambda x: (shifted, x), lambda x: (x, x)):
        out = shifted.copy()
        assert tenfold.take_gradient(*pick(out), n, out=out, accumulate=accumulate) is out
        assert_array_equal(out, np.arange(n) + accumulate * shifted)
