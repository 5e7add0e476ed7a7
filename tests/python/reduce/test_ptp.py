"""What is particular to ptp. The sweeps over all reductions judge it too."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits, values
from numpy.testing import assert_array_equal
from support import refused

DAYS = np.array([["2024-03-01", "NaT"], ["2024-02-01", "2024-01-01"]], "M8[D]")


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_wrap_as_numpys_do_unless_out_is_wider(dtype):
    a = np.array([[np.iinfo(dtype).min, 3, np.iinfo(dtype).max], [9, 2, 5]], dtype)
    assert_same_bits(tenfold.ptp(a, 1), np.ptp(a, 1))
    wide = tenfold.ptp(a, 1, np.empty(2))
    assert wide.tolist() == [float(256**a.itemsize - 1), 7]


def test_a_wider_out_gets_the_unrounded_difference():
    a = np.float32([2**30, -1])
    assert tenfold.ptp(a, out=np.empty(())) == 2**30 + 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_nan_infinities_and_zeros(dtype):
    inf, nan = np.inf, np.nan
    a = np.array([[1, nan], [-nan, 1], [inf, inf], [-inf, 2], [-0.0, 0], [-0.0, -0.0]], dtype)
    assert_same_bits(tenfold.ptp(a, 1), np.array([nan, nan, nan, inf, 0, 0], dtype))


def test_what_numpy_refuses():
    with refused(TypeError, "ptp", "bool"):
        tenfold.ptp([True, False])
    with refused(ValueError, "ptp", "empty"):
        tenfold.ptp(np.ones((0, 3)), 0)
    with refused(ValueError, "ptp"):
        tenfold.Accumulator("ptp").update(np.ones(0)).result()
    assert tenfold.ptp(np.ones((0, 3)), 1).shape == (0,)


def test_a_slice_that_where_leaves_empty():
    a, where = np.array([[1, 5, 99], [2, 4, 6]]), [[True, True, False], [False] * 3]
    assert tenfold.ptp(a, 1, where=where).tolist() == [4, 0]
    assert_array_equal(tenfold.ptp(a * 1.0, 1, where=where), [4, np.nan])


@pytest.mark.parametrize("dtype", ["f4", "i4", "i8"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_mask_that_repeats_along_either_axis(dtype, axis):
    a = values((70, 67), dtype)
    kept = np.arange(a.shape[axis]) % 3 > 0
    where = np.expand_dims(kept, 1 - axis)
    assert_array_equal(tenfold.ptp(a, axis, where=where), np.ptp(a.compress(kept, axis), axis))
    across = np.where(kept, np.ptp(a, 1 - axis), np.nan if dtype == "f4" else 0)
    assert_array_equal(tenfold.ptp(a, 1 - axis, where=where), across)


def test_dates_give_durations():
    want = np.ptp(DAYS, 0)
    pieces = tenfold.Accumulator("ptp", 0).update(DAYS[:1]).update(DAYS[1:])
    for result in (
        tenfold.ptp(DAYS, 0),
        tenfold.ptp(DAYS - DAYS[0, 0], 0),
        tenfold.ptp(DAYS, 0, np.empty(2, "m8[D]")),
        tenfold.stats(DAYS, ["max", "ptp"], 0)["ptp"],
        tenfold.group_reduce(DAYS, [0, 0], "ptp")[0],
        pieces.result(),
    ):
        assert_array_equal(result, want, strict=True)


def test_dates_with_gaps():
    masked = np.ma.array(DAYS, mask=[[0, 1], [0, 1]])
    assert tenfold.ptp(masked, 0).astype(int).tolist() == [29, None]
    assert tenfold.group_reduce(DAYS[:, 0], [1, 1], "ptp").astype(str).tolist() == [
        "NaT",
        "29 days",
    ]
    filled = tenfold.group_reduce(DAYS[:, 0], [1, 1], "ptp", fill_value=np.timedelta64(7, "D"))
    assert filled.astype(int).tolist() == [7, 29]


def test_a_duration_that_its_unit_cannot_hold():
    with refused(OverflowError, "ptp", "coarser"):
        tenfold.ptp(np.array(["1700", "2200"], "M8[ns]"))
