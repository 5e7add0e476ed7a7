"""Dates and comparisons that the tests of Dask and of flox share."""

import numpy as np

RNG = np.random.default_rng(0)
# The last column has nothing, and the large values must not show.
GAPS = (RNG.random((8, 3)) < 0.3) | [False, False, True]
HEAT = np.ma.array(np.where(GAPS, 99, RNG.integers(1, 5, GAPS.shape)), mask=GAPS)


def assert_alike(result, expected):
    assert np.ma.isMaskedArray(result) == np.ma.isMaskedArray(expected)
    assert result.dtype == expected.dtype or expected is np.ma.masked
    np.testing.assert_array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected))
    got, want = np.ma.compressed(result), np.ma.compressed(expected)
    if got.dtype.kind == "f":
        np.testing.assert_allclose(got, want, 4 * np.finfo(got.dtype).eps)
    else:
        np.testing.assert_array_equal(got, want)


TICKS = 1_700_000_000_000_000_000 + RNG.integers(0, 1000, (8, 3))
