"""Scatters and gradients round once, compare true values, and never overflow falsely."""

import math
from fractions import Fraction

import exact
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, INTEGERS, LAYOUTS, assert_same_bits, values
from indexed_calls import far_apart
from indexing import between, many_indices
from scatters import LARGE, every_scatter, kind, scatter_1d
from support import refused

# Indices and slots. Narrow rows take tables in many parts, in two and in one, a hashed batch,
# buckets and a plain batch. Wide rows mostly take a sort.
DENSITIES = [(70_001, 3), (24_001, 5000), (3001, 3500), (3001, 200_000), (9001, 50_000), (40, 161)]
every_density = pytest.mark.parametrize(("count", "size"), DENSITIES)


def test_a_float32_count_does_not_stick():
    target = np.zeros(25_000_000, "f4")
    slots, ones = (np.broadcast_to(x, 2**25) for x in (np.int32(5), np.float32(1)))
    assert tenfold.scatter_reduce(target, slots, ones)[5] == 2**25


@pytest.mark.parametrize("dtype", ["f2", BFLOAT16, "f4", "c8"], ids=str)
@pytest.mark.parametrize("width", [1, 3, 20])
@pytest.mark.parametrize("size", [1, 400_000, 10**9])
def test_a_long_gradient_is_rounded_once(dtype, width, size):
    count, step = 200_000, np.array(0.3, dtype)
    real = np.dtype("f4" if dtype == "c8" else dtype)
    want = [[exact.round_to(count * Fraction(complex(step).real), real)] * width]
    grad, indices = np.full((count, width), step), np.zeros(count, "i4")
    assert tenfold.take_gradient(grad, indices, size, sparse=True)[1].astype("c16").tolist() == want
    if size < 10**9:
        assert tenfold.take_gradient(grad, indices, size)[:1].astype("c16").tolist() == want


@every_density
@pytest.mark.parametrize("dtype", ["f2", BFLOAT16, "f4", ">f4", "c8"], ids=str)
@pytest.mark.parametrize("width", [1, 5, 19])
def test_sums_are_the_exact_ones_rounded(count, size, dtype, width):
    # Whole numbers that float64 adds exactly, and the target's type does not.
    most = 2**23 if np.dtype(dtype).itemsize > 2 else 250
    before = between(-most, most, (size, width), "i4", 0)
    updates = between(-most, most, (count, width), "i4", 1)
    for pattern, include_self in ("uniform", True), ("Zipf", True), ("uniform", False):
        indices, want = many_indices(pattern, count, size), before.astype("i8")
        want[indices] *= include_self
        np.add.at(want, indices, updates)
        target = before.astype(dtype)
        tenfold.scatter_reduce(target, indices, updates.astype(dtype), include_self=include_self)
        assert_same_bits(target, want.astype("f8").astype(dtype))


def test_narrow_rows_of_every_width_and_index_type():
    for dtype in ("f2", BFLOAT16, "f4", "f8", "c8"):
        for width in range(1, 18):
            updates = between(-2, 2, (23_001, width), "i1", width)
            indices = between(0, 899, 23_001, "i4" if width % 2 else "i8", 0)
            indices[5000::4001] = -1  # the kernel leaves these to be resolved
            want = np.zeros((900, width), "i8")
            np.add.at(want, indices, updates)
            assert_same_bits(
                tenfold.take_gradient(updates.astype(dtype), indices, 900), want.astype(dtype)
            )


@pytest.mark.parametrize(("count", "size"), [(150, 400), (900, 50_000), (9001, 70_000)])
@pytest.mark.parametrize("source", ["f4", "f8", "i4"])
def test_batches_of_every_width(count, size, source):
    for width in range(1, 18):
        before = between(-(2**23), 2**23, (size, width), "i4", 0)
        updates = between(-(2**23), 2**23, (count, width), "i4", width)
        indices = between(0, size - 1, count, "i8", 1)
        indices[::3] = indices[::3] // 8 + size // 2  # so that some buckets are crowded
        want = before.astype("i8")
        np.add.at(want, indices, updates)
        target = tenfold.scatter_reduce(before.astype("f4"), indices, updates.astype(source))
        assert_same_bits(target, want.astype("f4"))


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("step", [1, 2])
def test_buckets_that_are_empty_sparse_and_overfull(include_self, step):
    size = 3_000_000
    crowds = [between(0, size - 1, 3000, "i8", 0), between(70_000, 90_000, 40_000, "i8", 1)]
    indices = np.random.default_rng(0).permutation(np.concatenate([*crowds, [size - 1] * 9000]))
    before = between(-(2**23), 2**23, size, "i4", 2)
    updates = between(-(2**23), 2**23, indices.size, "i4", 3)
    want = before.astype("i8")
    want[indices] *= include_self
    np.add.at(want, indices, updates)
    target = np.repeat(before.astype("f4"), step)[::step]
    tenfold.scatter_reduce(target, indices, updates.astype("f4"), include_self=include_self)
    assert_same_bits(target, want.astype("f4"))


@pytest.mark.parametrize("large", LARGE.values(), ids=list(LARGE))
def test_a_last_bad_index_leaves_the_target_as_it_was(large):
    indices, target = large.indices("uniform").copy(), np.ones(large.shape, large.dtype)
    indices.flat[-1] = 10 * large.shape[large.axis]
    with refused(IndexError, large.name):
        large.run(target, indices, np.ones(large.values_shape, large.dtype), "sum", threads=3)
    assert (target == 1).all()


@every_scatter
@pytest.mark.parametrize("size", [1, 100_000])
def test_wider_values_are_not_rounded_first(name, size):
    def first(dtype, start, updates, op="sum"):
        return scatter_1d(name, np.full(size, start, dtype), [0] * len(updates), updates, op)[0]

    for updates in (np.float64([2**24 + 1]), np.int32([2**24 + 1]), [2**24 + 1], [2.0**24 + 1]):
        assert first("f4", -(2**24), updates) == first("c8", -(2**24), updates) == 1
    for dtype in ("f2", BFLOAT16, "f4"):
        assert first(dtype, 0, np.float64([1e300, -1e300, 3])) == 3
        assert first(dtype, 3, np.float64([2.0**900, 2.0**-900]), "prod") == 3
    assert first("f4", 0, np.float32([3e38, 3e38, -3e38])) == np.float32(3e38)
    # Just past a tie, which a stop in float32 would make one.
    assert first("f2", 2048, np.float64([1 + 2**-30])) == 2050
    assert first(BFLOAT16, 256, np.float64([1 + 2**-30])) == 258
    assert first(BFLOAT16, 0, np.float64([2**-134 + 2**-170])) == 2**-133


@every_density
@pytest.mark.parametrize("dtype", ["f2", BFLOAT16, "f4", "f8", "c8"], ids=str)
def test_bits_depend_on_no_layout_batch_or_form(count, size, dtype):
    width = 20 if size > 10_000 else 40
    indices = many_indices("Zipf", count, size).copy()
    indices[1::16] = indices[:-1:16]  # huge values cancel, so that the order shows
    grad, before = far_apart((count, width), dtype), values((size, width), dtype, "factors")
    want = tenfold.scatter_reduce(before.copy(), indices, grad)
    for layout in LAYOUTS.values():
        target = layout(before.copy())
        if np.array_equal(target, before):
            tenfold.scatter_reduce(target, indices, grad, threads=3)
            assert_same_bits(target.astype(dtype), want)
    for part in (slice(1), slice(2, 5), 7):
        target = tenfold.scatter_reduce(before[:, part].copy(), indices, grad[:, part].copy())
        assert_same_bits(target, want[:, part])
        target = tenfold.scatter_reduce(before.T[part].copy(), indices, grad.T[part], axis=-1)
        assert_same_bits(target, want.T[part])

    dense = tenfold.take_gradient(grad, indices, size)
    rows, sums = tenfold.take_gradient(grad, indices, size, sparse=True)
    assert_same_bits(sums, dense[rows])
    zeros = np.zeros_like(before, order="F")
    assert_same_bits(tenfold.take_gradient(grad, indices, size, out=zeros, accumulate=True), dense)


@pytest.mark.parametrize(("count", "size"), [(700, 9), (50, 300), (20, 5000), (1, 40)])
@pytest.mark.parametrize("include_self", [True, False])
def test_a_row_with_its_own_indices_has_the_bits_that_it_has_alone(count, size, include_self):
    def run(target, rows):
        return tenfold.scatter_along_axis(
            target, indices[rows], updates[rows], 1, "sum", include_self=include_self
        )

    indices, updates = between(0, size - 1, (90, count), "i8", 0), far_apart((count, 90), "f4").T
    before = values((90, size), "f4", "factors")
    want = run(before.copy(), slice(None))
    assert_same_bits(run(np.asfortranarray(before), slice(None)), want)
    for rows in (slice(1), slice(88, 90)):
        assert_same_bits(run(before[rows].copy(), rows), want[rows])


@every_scatter
@pytest.mark.parametrize("op", ["min", "max"])
@pytest.mark.parametrize("include_self", [True, False])
def test_extremes_of_every_pair_of_integer_types(name, op, include_self):
    for dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        for source in (t for t in INTEGERS if kind(t) <= kind(dtype)):
            least, most = np.iinfo(source).min, np.iinfo(source).max
            edges = {x for x in (least, low - 1, low, high, high + 1, most) if least <= x <= most}
            for updates in [[x, *other] for x in edges for other in ([], [9])]:
                winner = (min if op == "min" else max)(updates + [7] * include_self)
                target = np.array([5, 7], dtype)
                arguments = name, target, [1] * len(updates), np.array(updates, source), op
                if low <= winner <= high:
                    scatter_1d(*arguments, include_self=include_self)
                    assert target.tolist() == [5, winner]
                    continue
                with refused(OverflowError, name, winner, dtype):
                    scatter_1d(*arguments, include_self=include_self)
                assert target.tolist() == [5, 7]


def test_python_integers_that_lose_or_are_dropped_need_not_fit():
    assert tenfold.scatter_reduce(np.int32([7]), [0], 2**32 - 1, "min").tolist() == [7]
    assert tenfold.scatter_reduce(np.int8([7]), [0, 1], [9, 999], "max", mode="fill") == 9
    with refused(OverflowError, "scatter_reduce", 300):
        tenfold.scatter_reduce(np.uint8([7]), [0], 300, "max")
    with refused(IndexError, "scatter_reduce"):
        tenfold.scatter_reduce(np.int8([7]), [0, 1], [999, 9], "max")


@pytest.mark.parametrize("large", LARGE.values(), ids=list(LARGE))
@pytest.mark.parametrize(("dtype", "layout"), [("i4", "reversed"), (">i2", "Fortran")])
def test_large_extremes_of_wider_integers(large, dtype, layout):
    before, indices = between(-999, 999, large.shape, "i2", 0), large.indices("uniform")
    updates = between(-999, 999, large.values_shape, "i8", 1)
    updates.flat[::3] = -(2**40) + 500
    want = before.astype("i8").ravel()
    np.maximum.at(want, large.places(indices), updates.ravel())
    target = before.astype(dtype)
    target = target if large.name == "scatter_nd" else LAYOUTS[layout](target)
    large.run(target, indices, updates, "max", threads=3)
    assert (target.ravel() == want).all()
    updates.flat[-1] = 2**32
    with refused(OverflowError, large.name, 2**32):
        large.run(target, indices, updates + 1 - (updates > 999), "max", threads=3)
    assert (target.ravel() == want).all()


@every_scatter
@pytest.mark.parametrize("dtype", ["f2", BFLOAT16, "f4", "f8", ">f8", "c8", "c16"], ids=str)
@pytest.mark.parametrize("size", [2, 100_000])
def test_products_never_overflow_or_underflow_falsely(name, dtype, size):
    def first(updates, **keywords):
        target = np.full(size, 3, dtype)
        indices = [0] * len(updates) + [1]
        scatter_1d(name, target, indices, np.array([*updates, 5], dtype), "prod", **keywords)
        assert target[1] == (15 if not keywords else 5)
        return complex(target[0])

    big, small = [2.0**13] * 100, [2.0**-13] * 100
    assert first(big + small) == first(small + big) == 3
    assert first(big + small, include_self=False) == 1
    assert first([*big, 0]) == first(small) == 0
    assert first(big).real == math.inf
    if np.dtype(dtype).kind == "c":
        assert first([*big, 1j, *small, 1 + 2j]) == -6 + 3j
    else:
        assert first([*small, -math.inf]) == -math.inf


@pytest.mark.parametrize("layout", ["reversed", "Fortran", "odd pitch"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
@pytest.mark.parametrize(("size", "width"), [(900, 150), (30_000, 3)])
def test_a_product_that_is_redone_keeps_the_bits_of_the_others(layout, dtype, size, width):
    indices = many_indices("uniform", 3001, size)
    before, updates = (values((n, width), dtype, "factors") for n in (size, 3001))
    want = tenfold.scatter_reduce(before.copy(), indices, updates, "prod")
    detour = np.repeat([2.0**100, 2.0**-100], 12)[:, None] * np.ones(width)
    indices, updates = np.append([17] * 24, indices), np.vstack([detour.astype(dtype), updates])
    target = tenfold.scatter_reduce(LAYOUTS[layout](before), indices, updates, "prod", threads=3)
    assert_same_bits(target, want)


@pytest.mark.parametrize(("op", "sign"), [("max", 1), ("min", -1)])
@pytest.mark.parametrize(("count", "width"), [(1, 1), (3, 7), (5000, 1), (300, 600)])
@pytest.mark.parametrize("include_self", [True, False])
def test_an_extreme_is_rounded_once_to_16_bits(op, sign, count, width, include_self):
    for dtype, value, want in (
        ("f2", 65519.999, 65504),
        ("f2", 1 + 2**-11 + 2**-30, 1 + 2**-10),
        (BFLOAT16, np.int32(2**30 + 2**22 + 1), 2**30 + 2**23),
    ):
        target, values = np.zeros((2, width), dtype), np.full((count, width), sign * value)
        tenfold.scatter_reduce(target, [1] * count, values, op, include_self=include_self)
        assert target.astype("f8").tolist() == [[0] * width, [sign * want] * width]
