"""Quantiles against sorting and exact interpolation, in each way of selecting."""

import numpy as np
import pytest
import tenfold
from arrays import FLAVOURS, LAYOUTS, Fence, assert_same_bits, is_integral, mask, values
from order import CHOOSING, METHODS, REALS, assert_quantiles, patterns

LEVELS = [0.5, 0.0, 0.9, 1.0, 0.37]
AROUND_CROSSOVERS = [n + d for n in (64, 128, 256, 320, 512, 1024) for d in (-1, 0, 1)]


def check(a, q=LEVELS, axis=None, method="linear", skips_nan=False, **keywords):
    function = tenfold.nanquantile if skips_nan else tenfold.quantile
    got = function(a, q, axis, method=method, **keywords)
    assert_quantiles(got, a, q, axis, method, skips_nan, keywords.get("where", True))
    return got


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("axis", [0, 1])
def test_every_short_length_and_those_around_each_crossover(axis, dtype):
    for n in [*range(1, 42), *AROUND_CROSSOVERS]:
        a = values((n, 5) if axis == 0 else (5, n), dtype, FLAVOURS[n % 3], n)
        check(a, LEVELS, axis, skips_nan=n % 2 == 0)
        check(np.take(a, 0, 1 - axis), 0.5, skips_nan=True)


@pytest.mark.parametrize("dtype", ["u2", "f4", "f8"])
def test_every_rank_of_every_length(dtype):
    for n in [*range(1, 300), 511, 512, 513, 777, 1024]:
        ranks = np.random.default_rng(n).permuted(np.tile(np.arange(n), (4, 1)), axis=1)
        for a, axis in ((ranks, 1), (ranks.T.copy(), 0), (ranks[:1], 1)):
            got = tenfold.quantile(a.astype(dtype), np.linspace(0, 1, n), axis, method="nearest")
            assert (np.arange(n) == got.T).all()


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "i8"])
def test_every_number_of_slices_beside_an_unmapped_page(dtype):
    data, flags = Fence(), Fence()
    for count in [*range(1, 70), 255, 257, 1023, 1025]:
        for shape, axis in (((3, count), 0), ((count, 3), 1)):
            a = data.place(values(shape, dtype, "spread with gaps", count))
            check(a, 0.5, axis, skips_nan=True, where=flags.place(mask(shape)))
            check(a, 0.3, axis)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["i2", "u8", "f4", "f8"])
def test_methods(method, dtype):
    levels = [*np.linspace(0, 1, 21), 1 / 3, 1e-300, 1 - 2**-53]
    for n in (1, 2, 3, 4, 10, 11, 20, 700):
        check(values((n, 4), dtype, "spread with gaps", n), levels, 0, method, skips_nan=True)


@pytest.mark.parametrize("method", METHODS)
def test_levels_of_float32_are_placed_as_numpy_places_them(method):
    levels = np.linspace(0, 1, 101, dtype="f4")
    for n in (7, 10, 100, 1001):
        ranks = np.arange(n, dtype="f8")
        for name, q in (("quantile", levels), ("percentile", np.arange(101, dtype="f4"))):
            want = getattr(np, name)(ranks, q, method=method)
            assert getattr(tenfold, name)(ranks, q, method=method) == pytest.approx(want, abs=1e-7)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("axis", [None, (), 0, 1, 2, (0, 2), (2, 1), (0, 1)])
def test_layouts_and_axes(axis, dtype, layout):
    a, where = values((11, 7, 53), dtype, "spread with gaps"), mask((11, 1, 53))
    want = check(a, [0.5, 0.8], axis, skips_nan=True, where=where) if layout == "C" else None
    want = tenfold.nanquantile(a, [0.5, 0.8], axis, where=where) if want is None else want
    out = LAYOUTS[layout](np.zeros_like(want))
    laid_out = LAYOUTS[layout]
    tenfold.nanquantile(
        laid_out(a), laid_out(np.array([0.5, 0.8])), axis, out, where=laid_out(where)
    )
    assert_same_bits(out, want)


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("flavour", [*FLAVOURS, "spread with gaps"])
def test_long_slices(flavour, dtype):
    for n in (2**15 - 1, 2**15, 2**15 + 1, 2**17 + 1):
        a = values(n, dtype, flavour, n)
        got = check(a, skips_nan=True, threads=1)
        assert_same_bits(tenfold.nanquantile(a, LEVELS, threads=5), got)
        check(a, 0.25, where=mask(n))


@pytest.mark.parametrize("pattern", patterns(1))
@pytest.mark.parametrize("n", [3000, 300_000])
def test_patterns(pattern, n):
    check(patterns(n)[pattern])
    check(patterns(n, "i8")[pattern], np.linspace(0, 1, 41))


@pytest.mark.parametrize("dtype", ["f4", "i8"])
@pytest.mark.parametrize("levels", [1, 2, 101, 300])
def test_a_slice_that_takes_several_reads(levels, dtype):
    a, q = values(6_000_000, dtype), np.random.default_rng(levels).random(levels)
    ranks = np.floor((a.size - 1) * q).astype(int)
    for threads in (1, 3):
        got = tenfold.quantile(a, q, method="lower", threads=threads)
        assert_same_bits(got, np.sort(a)[ranks])


@pytest.mark.parametrize("left", [0, 1, 2, 7, 300, 5000])
def test_a_long_slice_of_which_a_sample_sees_little(left):
    a, where = values(900_000, "f8"), np.zeros(900_000, bool)
    where[np.random.default_rng(left).choice(a.size, left, replace=False)] = True
    check(a, where=where)
    check(np.where(where, a, np.nan), skips_nan=True)


def test_long_slices_that_are_strided_or_span_axes():
    a = values((3, 40_001, 5), "f4", "spread with gaps")
    for axis in (1, (0, 1), (1, 2)):
        check(a, [0.1, 0.5], axis, skips_nan=True)
    check(values((700, 3, 61), "u2"), 0.5, (0, 2), where=mask((700, 1, 61)).astype("i4"))
    check(values((5000, 2, 3, 9), "f8")[:, :, :, ::2], 0.5, (0, 2))


@pytest.mark.parametrize("dtype", ["i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("shape", [(9, 20), (2000, 2)])
def test_the_greatest_integer_is_not_taken_for_a_gap(shape, dtype):
    check(values(shape, dtype, "special"), LEVELS, 0, where=mask(shape))


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("method", ["linear", "hazen", "lower"])
@pytest.mark.parametrize(
    "q", [0.5, 1, [0.5], [1], np.float32(0.5), np.ones((2, 1), "f2")], ids=repr
)
@pytest.mark.parametrize("name", ["quantile", "nanpercentile"])
def test_types_and_shapes_are_numpys(name, q, method, dtype):
    a = np.ones((2, 3, 4), dtype)
    got = getattr(tenfold, name)(a, q, (0, 2), method=method, keepdims=True)
    assert got.shape == (*np.shape(q), 1, 3, 1)
    assert (got == 1).all()
    if dtype.kind in "iuf":  # NumPy cannot interpolate bools, and does not know bfloat16.
        want = getattr(np, name.removeprefix("nan"))(a, q, (0, 2), method=method, keepdims=True)
        # For integer levels, its own type depends on the arithmetic of each method.
        assert got.dtype == want.dtype
    assert tenfold.median(a).dtype == (np.float64 if is_integral(dtype) else dtype)


@pytest.mark.parametrize("method", CHOOSING)
def test_a_chosen_integer_keeps_its_digits(method):
    assert tenfold.quantile(np.full(3, 2**64 - 3, "u8"), 0.4, method=method) == 2**64 - 3


def test_no_slices_no_levels_and_no_elements():
    assert tenfold.median(np.ones((0, 3)), 1).shape == (0,)
    assert tenfold.quantile(np.ones((2, 3)), [], 1).shape == (0, 2)
    assert np.isnan(tenfold.median(np.ones((0, 3), int), 0)).tolist() == [True] * 3
    assert tenfold.median(7) == 7


@pytest.mark.parametrize("bits", [-1, 2**31 - 1, 0x7FC00000])
@pytest.mark.parametrize("q", [0.0, 0.5, 1.0])
def test_any_nan_of_a_long_slice_is_seen(q, bits):
    a = values(200_000, "f4")
    a.view("i4")[7::1001] = bits
    check(a, q, skips_nan=True)
    assert np.isnan(tenfold.quantile(a, q))


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("flavour", [*FLAVOURS, "ties with gaps"])
def test_one_level_of_a_long_slice(flavour, dtype):
    a = values(150_001, dtype, flavour)
    for q in (0.0, 0.003, 0.5, 0.8, 1.0):
        got = check(a, q, skips_nan=True)
        assert_same_bits(tenfold.nanquantile(a, q, where=np.ones(a.size, bool)), got)
        assert_same_bits(tenfold.nanquantile(LAYOUTS["swapped"](a)[::-1], q), got)
    for pattern in patterns(100_000, dtype if dtype.itemsize > 2 else "u1").values():
        check(pattern, 0.5)


@pytest.mark.parametrize(("dtype", "length"), [("f4", 81_920), ("f8", 40_960), ("f4", 33_000)])
def test_the_longest_columns_that_are_held(dtype, length):
    a = values((length + 1, 17), dtype, "spread with gaps")
    for part in (a[1:], a):
        got = tenfold.nanquantile(part, [0.1, 0.5], 0, where=part != part[0])
        assert_quantiles(got, part, [0.1, 0.5], 0, skips_nan=True, where=part != part[0])
