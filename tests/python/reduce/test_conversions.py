"""Where values change type: `dtype`, `out`, `initial` and Python scalars."""

import ctypes
import ctypes.util
import platform
import sys
from collections import deque
from fractions import Fraction

import numpy as np
import pytest
import tenfold
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from support import refused


@pytest.mark.parametrize("op", [tenfold.sum, tenfold.prod, tenfold.sum_squares])
@pytest.mark.parametrize("values", [[2] * 64, [1e-200] * 2, [1, -1], [2**32] * 3, [0.5] * 300])
def test_a_bool_dtype_tests_each_element(op, values):
    assert op(values, dtype=bool) is np.True_
    assert op(np.transpose([values] * 40), 0, dtype=bool).all()
    assert op([*values, 0], dtype=bool) == (op is not tenfold.prod)


@pytest.mark.parametrize("dtype", ["i1", "u1", "u2", "u4", "i4", "i8"])
def test_an_integer_dtype_truncates_elements_and_wraps_the_total(dtype):
    assert tenfold.sum([5.9, -2.9, 300.5], dtype=dtype) == np.int64(303).astype(dtype)


@pytest.mark.parametrize(
    ("op", "dtype", "initial", "out_dtype", "expected"),
    [
        (tenfold.min, "i8", 0.5, "f8", 0.5),
        (tenfold.max, "f4", 1e300, "f8", 1e300),
        (tenfold.max, "i8", -np.inf, "f8", 2),
        (tenfold.max, "u1", 300, "i8", 300),
        (tenfold.min, "u1", -1, "i1", -1),
    ],
)
def test_initial_only_has_to_fit_the_output(op, dtype, initial, out_dtype, expected):
    assert op(np.array([1, 2], dtype), initial=initial, out=np.zeros((), out_dtype)) == expected


def test_accumulating_a_float_keeps_an_integer_outputs_bits():
    assert tenfold.sum([1.0], out=np.array(2**60 + 1), accumulate=True).item() == 2**60 + 2


def test_other_spellings_that_numpy_accepts():
    assert tenfold.sum([1.0], initial=Fraction(1, 2)) == 1.5
    assert tenfold.sum([1, 2], keepdims=np._NoValue, initial=np._NoValue).shape == ()
    assert tenfold.take([4, 5], -1, mode=None) == 5
    out = np.zeros(2)
    assert tenfold.multiply([1, 2], 3, out=(out,)) is out


def test_python_integers_beyond_64_bits():
    with refused(OverflowError, "multiply", 2**63):
        tenfold.multiply(2**63, 2)
    with refused(OverflowError, "sum", "axis", 2**70):
        tenfold.sum([1], axis=2**70)
    with refused(OverflowError, "sum", "initial"):
        tenfold.sum([1.0], initial=10**400)
    assert tenfold.multiply(2**70, 0.5) == 2.0**69


def round_upward(libm, vector_unit_only):
    if platform.machine() != "x86_64":
        return libm.fesetround(0x400000)
    if not vector_unit_only:
        return libm.fesetround(0x800)
    environment = (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[7 if sys.platform == "linux" else 1] |= 0x4000  # MXCSR
    return libm.fesetenv(environment)


@pytest.mark.parametrize("vector_unit_only", [False, True])
def test_the_callers_rounding_mode_does_not_reach_scalars_or_casts(vector_unit_only):
    def results():
        return [
            tenfold.multiply(ones, 0.7),
            tenfold.multiply(ones, 2**24 + 1),
            tenfold.take(wide, [0], out=np.zeros(1, "f4")),
            tenfold.max(ones[:0], initial=0.7),
        ]

    # Of a length of its own, so that no call is replayed.
    ones, wide = np.ones(13 + vector_unit_only, "f4"), np.array([0.7])
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    expected = results()
    assert round_upward(libm, vector_unit_only) == 0
    try:
        got = results()
    finally:
        libm.fesetround(0)
    assert [x.tobytes() for x in got] == [x.tobytes() for x in expected]


def test_take_leaves_the_other_fields_of_a_record_alone():
    source, target = np.array([(1, 2), (3, 4)], "i4,i4"), np.array([(5, 6), (7, 8)], "i4,i4")
    tenfold.take(source[["f0"]], [1, 0], out=target[["f0"]])
    assert target.tolist() == [(3, 6), (1, 8)]


def test_take_into_another_type_checks_out_and_does_not_warn():
    assert_array_equal(tenfold.take([1e300], [0], out=np.zeros(1, "f4")), [np.inf])
    with refused(ValueError, "take", "overlaps"):
        tenfold.take([0.0, 1], [[0, 1], [1, 0]], out=as_strided(np.zeros(3, "f4"), (2, 2), (4, 4)))


def test_masks_are_found_in_any_sequence_and_behind_array_methods():
    masked = np.ma.array([1, 100], mask=[0, 1])

    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return masked

    for hidden in (deque([masked]), Wrapper(), [Wrapper()], [deque([masked])]):
        assert tenfold.sum(hidden) == 1
