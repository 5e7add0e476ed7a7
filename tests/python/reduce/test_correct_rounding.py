"""Sums and means of float32 are the exact result, rounded once, without being asked."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import LAYOUTS, assert_same_bits, mask
from exact import round_to


def cancelling(rng, shape):
    """Large values and their negatives, among small ones."""
    a = rng.normal(size=shape)
    large = rng.normal(size=shape) * 2.0 ** rng.integers(20, 100, shape) * mask(shape, 0.1)
    large = np.float32(large)[:, : shape[1] // 3]
    a[:, : 2 * large.shape[1]] = np.hstack([large, -large])
    return rng.permuted(a, axis=1)


def near_ties(rng, shape):
    """Sums that only a far smaller element moves off the middle of two float32."""
    a = np.zeros(shape)
    a[:, 0], a[:, -1] = 1 + rng.integers(0, 4, len(a)) * 2.0**-23, 2.0**-24
    if shape[1] > 3:
        a[:, 1:3] = rng.integers(-1, 2, (len(a), 2)) * 2.0 ** -rng.integers(50, 149, (len(a), 2))
    return rng.permuted(a, axis=1)


def changing(rng, shape):
    """Stretches of very different ranges, so that what served the last chunk does not serve."""
    a = rng.normal(size=shape).ravel()
    for stretch in np.array_split(a, 9):
        stretch **= rng.choice([1, 2, 6])
        stretch *= 2.0 ** rng.integers(-90, 90)
    return a.reshape(shape)


# Between them they reach every number of words.
KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "squares": lambda rng, shape: rng.normal(size=shape) ** 4,
    "bell": lambda rng, shape: np.exp(-20 * rng.normal(size=shape) ** 2),
    "any range": lambda rng, shape: rng.normal(size=shape) * 2.0 ** rng.integers(-150, 120, shape),
    "cancelling": cancelling,
    "near ties": near_ties,
    "changing": changing,
}
kinds = pytest.mark.parametrize("kind", KINDS)
SHAPES = [(1500, 3), (300, 8), (131, 24), (70, 129), (37, 2049), (9, 8191), (2, 70_001)]


def rows_of(kind, shape):
    return KINDS[kind](np.random.default_rng(shape), shape).astype("f4")


def exact_sums(rows):
    """In integers, a band of 16 exponents at a time."""
    fractions, exponents = np.frexp(rows.astype("f8"))
    bands, shifts = np.divmod(exponents.astype("i8") + 160, 16)
    whole = np.ldexp(fractions, 24).astype("i8") << shifts
    totals = sum(
        np.where(bands == band, whole, 0).sum(1).astype(object) << 16 * int(band)
        for band in np.unique(bands)
    )
    return [Fraction(total, 2**184) for total in totals]


def wanted(rows, kept=True, dtype="f4"):
    """The sums and the means."""
    kept, dtype = np.broadcast_to(kept, rows.shape), np.dtype(dtype)
    pairs = list(zip(exact_sums(np.where(kept, rows, 0)), kept.sum(1).tolist(), strict=True))
    return (
        np.array([round_to(total, dtype) for total, _ in pairs], dtype),
        np.array([round_to(total / n, dtype) if n else np.nan for total, n in pairs], dtype),
    )


def test_what_cancels_leaves_the_rest():
    assert tenfold.sum(np.float32([2**60, 1, -(2**60)])) == 1
    assert tenfold.mean(np.float32([2**60, 3, -(2**60)])) == 1


@kinds
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_layout(kind, shape):
    a = rows_of(kind, shape)
    sums, means = wanted(a)
    for layout in LAYOUTS.values():
        assert_same_bits(tenfold.sum(layout(a), 1), sums)
        assert_same_bits(tenfold.mean(layout(a), 1, threads=3), means)
    for layout in (np.asarray, np.asfortranarray):
        for dtype in ("f2", "f8"):
            got = tenfold.stats(layout(a), ["sum", "std", "mean"], 1, dtype=dtype)
            for name, want in zip(("sum", "mean"), wanted(a, dtype=dtype), strict=True):
                assert_same_bits(got[name], want)
    assert_same_bits(tenfold.sum(a), wanted(a.reshape(1, -1))[0][0])


@kinds
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_masks_nan_and_complex(kind, shape):
    a, kept = rows_of(kind, shape), mask(shape, 0.8)
    sums, means = wanted(a, kept)
    z = (a + 1j * a[::-1]).astype("c8")
    whole = wanted(a)
    for layout in (np.asarray, np.asfortranarray):
        filled, gappy = (layout(np.where(kept, a, np.float32(x))) for x in (1e37, np.nan))
        assert_same_bits(tenfold.sum(filled, 1, where=layout(kept)), sums)
        assert_same_bits(
            tenfold.mean(np.ma.array(filled, mask=~layout(kept)), 1).filled(np.nan), means
        )
        assert_same_bits(tenfold.nansum(gappy, 1), sums)
        assert_same_bits(tenfold.nanmean(gappy, 1), means)
        for op, want in zip((tenfold.sum, tenfold.mean), whole, strict=True):
            assert_same_bits(op(layout(z), 1).real, want)
            assert_same_bits(op(layout(z), 1).imag, want[::-1])


@kinds
def test_every_length_of_a_row(kind):
    for n in range(1, 70):
        a = rows_of(kind, (21, n))
        assert_same_bits(tenfold.mean(a, 1), wanted(a)[1])
        assert_same_bits(tenfold.sum(a.T.copy(), 0), wanted(a)[0])


@kinds
@pytest.mark.parametrize(
    ("shape", "axes"),
    [((130, 4500), (0,)), ((40_000, 3), (0,)), ((900, 20, 3), (0, 2)), ((7, 9, 3000), (0, 2))],
)
def test_other_strategies(kind, shape, axes):
    kept = next(axis for axis in range(len(shape)) if axis not in axes)
    rows = rows_of(kind, (shape[kept], np.prod(shape) // shape[kept]))
    a = np.moveaxis(rows.reshape(-1, *(shape[axis] for axis in axes)), 0, kept).copy()
    want = wanted(rows)[1]
    for threads in (1, 2, 9):
        assert_same_bits(tenfold.mean(a, axes, threads=threads), want)


@kinds
@pytest.mark.parametrize("op", ["sum", "mean", "nansum", "nanmean"])
def test_any_pieces(kind, op):
    a = rows_of(kind, (50, 300))
    for layout in (np.asarray, np.asfortranarray):
        total = tenfold.Accumulator(op, 1)
        for piece in np.split(a, [1, 4, 12, 40, 41], axis=1):
            part = tenfold.Accumulator(op, 1).update(layout(piece[:, 1:])).update(piece[:, :1])
            total.merge(pickle.loads(pickle.dumps(part)))
        assert_same_bits(total.result(), wanted(a)["mean" in op])


@kinds
def test_infinities_beside_any_data(kind):
    a = rows_of(kind, (40, 300))
    want = wanted(a)[0]
    a[3, 7], a[9, 290], a[20, [1, 200]], a[33, 5] = np.inf, -np.inf, [np.inf, -np.inf], np.nan
    want[[3, 9, 20, 33]] = np.inf, -np.inf, np.nan, np.nan
    for layout in LAYOUTS.values():
        assert_same_bits(tenfold.sum(layout(a), 1), want)


@pytest.mark.parametrize("op", ["sum", "mean", "nansum", "nanmean"])
def test_the_states_of_ordinary_data_are_small(op):
    a = np.random.default_rng(0).normal(size=(64, 20_000)).astype("f4")
    total = tenfold.Accumulator(op, 0).update(a).update(a * a)
    assert len(pickle.dumps(total)) < 32 * 20_000 + 1000


@pytest.mark.parametrize("axis", [0, 1])
def test_a_mask_of_any_bytes_on_every_tail(axis):
    """Long slices keep their own counts, in bytes that no slice may overrun."""
    for shape in [(n - 255, n) for n in range(256, 292)] + [(19, 4100), (4200, 260)]:
        a, kept = rows_of("normal", shape), mask(shape, 0.5)
        kept[::3], kept[1::7] = True, False
        marks = (kept * np.random.default_rng(3).integers(1, 256, shape)).astype("u1").view(bool)
        laid = np.ascontiguousarray if axis == 1 else lambda x: x.T.copy()
        filled = laid(np.where(kept, a, np.float32(np.nan)))
        np.testing.assert_array_equal(
            tenfold.mean(filled, axis, where=laid(marks)), wanted(a, kept)[1]
        )
        got = tenfold.mean(np.ma.array(laid(a), mask=laid(marks)), axis)
        assert_same_bits(got.filled(np.nan), wanted(a, ~kept)[1])
        np.testing.assert_array_equal(got.mask, kept.all(1))
        for some in (kept[:1], kept[:, :1]):
            got = tenfold.mean(laid(a), axis, where=laid(some))
            np.testing.assert_array_equal(got, wanted(a, some)[1])
