"""Many levels of a slice that is too long to copy, whose keys are counted in buckets."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits

COUNT = 300_001
RNG = np.random.default_rng(11)
NORMAL, EVEN = RNG.normal(size=COUNT), RNG.random(COUNT)


def floats(dtype):
    info = np.finfo(dtype)
    return {
        "across zero": NORMAL,
        "negative": -1 - EVEN,
        "mostly zeros": np.where(EVEN < 0.4, np.copysign(0, NORMAL), np.exp(2 * NORMAL)),
        "with infinities": np.where(EVEN < 0.3, np.copysign(np.inf, NORMAL), NORMAL),
        "with gaps": np.where(EVEN < 0.3, np.nan, NORMAL),
        "huge": (2 * EVEN - 1) * float(info.max),
        "subnormal": NORMAL * float(info.smallest_subnormal) * 100,
        "two clusters": np.where(EVEN < 0.5, 1e4, 0) + NORMAL * 1e-3,
        "sorted": np.sort(NORMAL),
    }


def integers(dtype):
    info = np.iinfo(dtype)
    anywhere = RNG.integers(info.min, info.max, COUNT, dtype, endpoint=True)
    ends = np.array([info.min, info.max], dtype)[(NORMAL > 0).astype(int)]
    return {
        "anywhere": anywhere,
        "at the ends": np.where(EVEN < 0.3, ends, anywhere),
        "few": anywhere % 50,
    }


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "u4", "i8", "u8"])
@pytest.mark.parametrize("levels", [4, 9, 20, 101])
def test_every_level_is_the_element_that_sorting_gives(dtype, levels):
    for name, data in (floats if dtype[0] == "f" else integers)(dtype).items():
        a = data.astype(dtype)
        for q in (np.linspace(0, 1, levels), np.linspace(0.05, 0.95, levels)):
            for threads, kept in ((1, True), (3, True), (3, NORMAL < 1)):
                ascending = np.sort(a[kept & (a == a)])
                want = ascending[np.floor(q * (len(ascending) - 1)).astype(int)]
                got = tenfold.nanquantile(a, q, method="lower", where=kept, threads=threads)
                assert got.tolist() == want.tolist(), name


@pytest.mark.parametrize("dtype", ["u1", "f4", ">f8"])
@pytest.mark.parametrize("shape", [(700, 4), (40_003, 4), (3, 9001, 7), (900, 11, 5)])
@pytest.mark.parametrize("step", [1, 2])
def test_slices_of_short_runs(dtype, shape, step):
    a = (RNG.random(shape) * 250).astype(dtype)[..., 1:, :-1:step]
    kept = (RNG.random(shape) < 0.7)[..., 1:, :-1:step]
    for q in ([0.5], [0.1, 0.3, 0.9]):
        assert_same_bits(tenfold.quantile(a, q, threads=3), tenfold.quantile(a.ravel(), q))
        assert_same_bits(tenfold.quantile(a, q, where=kept), tenfold.quantile(a[kept], q))


@pytest.mark.parametrize("levels", [9, 12])
def test_the_mask_of_a_large_sample_has_room(levels):
    a = np.tile(RNG.permutation(2_000_000).astype("f4"), (8, 1))
    q = np.linspace(0.1, 0.9, levels)
    got = tenfold.quantile(a, q, 1, method="lower", where=a < 1_500_001, threads=2)
    assert (got == np.floor(q * 1_500_000)[:, None]).all()


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i2", "f2"])
@pytest.mark.parametrize("shape", [(1025, 70), (4099, 3), (40_000, 5)])
def test_long_columns_of_narrow_elements(dtype, shape):
    a = (RNG.random(shape) * 120).astype(dtype)
    ascending = np.sort(a, 0)
    got = tenfold.quantile(a, 0.5, 0, method="lower", threads=3)
    assert (got == ascending[(len(a) - 1) // 2]).all()
    best, indices = tenfold.top_k(a, 7, axis=0, mode="smallest", threads=3)
    assert (best == ascending[:7]).all()
    assert (indices == np.argsort(a, 0, kind="stable")[:7]).all()
