"""The nan forms, counts and truths, on inputs that they commonly get wrong."""

import numpy as np
import pytest
import tenfold
from arrays import BOOL, COMPLEX, FLOATS, INTEGERS, LAYOUTS, assert_same_bits, values
from numpy.testing import assert_array_equal
from oracle import check, check_layouts, numbers
from reductions import BY_NAME, REDUCTIONS
from support import refused

NAN_FORMS = [op for op in REDUCTIONS if op.skips_nan]
NAN_ARGS = [op for op in NAN_FORMS if op.gives_indices]
TRUTHS = [BY_NAME[name] for name in ("any", "all", "count_nonzero")]
floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)


def test_float32_counts_do_not_stall_at_2_to_the_24():
    a = np.tile(np.float32([1, 3]), 2**25)
    a[:2] = np.nan
    assert (tenfold.nanmean(a), tenfold.nanstd(a), tenfold.nancount(a)) == (2, 1, 2**26 - 2)
    assert_array_equal(tenfold.nanmean(a.reshape(-1, 2), 0), [1, 3])
    assert_array_equal(tenfold.count_nonzero(a.reshape(-1, 2), 0), [2**25] * 2)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f2"])
def test_counts_outgrow_lanes_as_narrow_as_the_input(dtype):
    for shape, axis in ((70_000, 67), 0), ((2, 4_300_000), 1):
        for function in (tenfold.count_nonzero, tenfold.nancount):
            assert set(function(np.ones(shape, dtype), axis).tolist()) == {shape[axis]}


@pytest.mark.parametrize("dtype", [BOOL, *INTEGERS], ids=str)
def test_on_integers_they_are_the_plain_forms(dtype):
    a = values((7, 259), dtype, "factors")
    for axis in (None, 0, 1):
        for op in (op for op in NAN_FORMS if op.name != "nancount"):
            plain_form = getattr(tenfold, op.name.removeprefix("nan"))
            order = {"ord": op.options["ord"]} if "ord" in op.options else {}
            assert_same_bits(op(a, axis=axis), plain_form(a, axis, **order))
        check(BY_NAME["nancount"], a, axis)


@floats
@pytest.mark.parametrize("order", "CF")
def test_one_number_at_each_position(dtype, order):
    for n in [*range(1, 67), 129, 130]:
        for x in (-np.inf, 3, np.inf):
            a = np.full((n, n), np.nan, dtype, order)
            np.fill_diagonal(a, x)
            for op in NAN_ARGS:
                assert op(a, axis=1).tolist() == op(a, axis=1, last=True).tolist() == [*range(n)]
            for name in ("nanmin", "nanmax", "nansum", "nanmean", "nanprod"):
                assert numbers(BY_NAME[name](a, axis=1)) == [x] * n


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)
@pytest.mark.parametrize("n", [1, 9, 70, 5000])
def test_slices_of_nan_and_long_runs_of_it(dtype, n):
    a = np.full((4, n), np.nan, dtype)
    a[1, -1], a[2, 0], a[3, n // 2 : n // 2 + 2] = -2, -2, -0.0
    check_layouts([op for op in NAN_FORMS if dtype in op.dtypes], a)


def test_initial_answers_for_a_slice_of_nan():
    a = np.array([[np.nan, np.nan], [1, 5]])
    for name in ("nansum", "nanprod", "nanmin", "nanmax"):
        check_layouts([BY_NAME[name].using(initial=3)], a)
        check(BY_NAME[name].using(initial=3), a[:, :0], 1)


def test_arg_forms_never_give_the_index_of_a_nan():
    assert tenfold.nanargmax([np.nan, -np.inf]) == tenfold.nanargmin([np.nan, np.inf]) == 1
    a = np.float32([[np.nan, np.nan], [5, 7]])
    assert tenfold.nanargmax(a, 1, fill_value=-1).tolist() == [-1, 1]
    assert tenfold.nanargmin(a, 1, np.empty(2, "i4"), fill_value=9).tolist() == [9, 0]
    ties = values((5, 70), "f4", "ties with gaps")
    check_layouts([op.using(last=True) for op in NAN_ARGS], ties)


@pytest.mark.parametrize("function", [tenfold.nanargmin, tenfold.nanargmax])
@pytest.mark.parametrize("shape", [(2, 2), (100_000, 5), (3, 300_000)], ids=str)
def test_arg_forms_raise_on_a_slice_of_nan(function, shape):
    a = np.ones(shape, "f4")
    a[-1] = np.nan
    for order in "CF":
        with refused(ValueError, function.__name__):
            function(a.copy(order), 1, threads=4)


def test_big_endian():
    assert tenfold.nansum(np.array([1.5, 2.5, np.nan], ">f4")) == 4


def test_overlapping_windows():
    a = np.arange(1e6)
    a[1::2] = np.nan
    windows = np.lib.stride_tricks.sliding_window_view(a, 500)
    starts = np.arange(len(windows))
    assert_array_equal(tenfold.nanmean(windows, axis=1), starts + starts % 2 + 249)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)
def test_nan_is_true_and_negative_zero_is_false(dtype):
    a = np.array(
        [[-0.0] * 70, [np.nan] * 70, [-0.0] * 69 + [np.nan], [np.nan] * 69 + [-0.0]], dtype
    )
    assert tenfold.count_nonzero(a, 1).tolist() == [0, 70, 1, 69]
    check_layouts(TRUTHS, a)


@pytest.mark.parametrize("dtype", ["?", "i8", "f4"])
def test_one_element_decides_wherever_it_is(dtype):
    for n in [*range(1, 67), 129, 257]:
        eye = np.eye(n + 1, n, dtype=bool)
        for layout in (LAYOUTS["C"], LAYOUTS["Fortran"]):
            assert tenfold.any(layout(eye.astype(dtype)), 1).view("u1").tolist() == [1] * n + [0]
            assert tenfold.all(layout((~eye).astype(dtype)), 1).view("u1").tolist() == [0] * n + [1]
    long = np.zeros(3_000_001, dtype)
    assert tenfold.any(long, threads=4) is np.False_
    long[-1] = 1
    assert tenfold.any(long, threads=4) is np.True_
