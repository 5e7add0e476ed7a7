"""The oracle must round correctly and reject what is wrong, or every other test is hollow."""

from fractions import Fraction

import numpy as np
import pytest
from arrays import BFLOAT16
from exact import round_to
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import BY_NAME, Expected


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["f2", "f4", "f8"]))
@example(65519.99, "f2")
@example(65520.0, "f2")
@example(2049.0, "f2")
@example(2051.0, "f2")
@example(2.0**-25, "f2")
@example(3 * 2.0**-150, "f4")
def test_rounds_as_a_cast_does(x, dtype):
    with np.errstate(all="ignore"):
        assert round_to(Fraction(x), np.dtype(dtype)) == float(np.array(x).astype(dtype))


def test_rounds_once():
    assert round_to(1 + Fraction(1, 2**8) + Fraction(1, 2**80), BFLOAT16) == 1 + 2**-7
    assert round_to(Fraction(1, 3), np.dtype("f8")) == 1 / 3


@pytest.mark.parametrize(
    ("name", "a", "wrong"),
    [
        ("sum", np.float32([1, 2]), np.float32(3 + 2**-22)),
        ("sum", np.float64([1, 1]), np.float64(2 + 2**-46)),
        ("sum", np.float64([np.inf, 1]), np.float64(np.nan)),
        ("sum", np.complex64([1j, 1]), np.complex64(1 - 1j)),
        ("sum", np.int64([2**62, 1]), np.int64(2**62)),
        ("mean", np.int64([1, 2]), np.float64(1.5 + 2**-52)),
        ("min", np.float32([0.0, -0.0]), np.float32(0.0)),
        ("max", np.float32([1, np.nan]), np.float32(1)),
        ("argmax", np.float32([1, 1]), np.int64(1)),
        ("norm-ord=2", np.float64([3e200, 4e200]), np.float64(np.inf)),
    ],
)
def test_rejects_a_near_miss(name, a, wrong):
    with pytest.raises(pytest.fail.Exception, match="output 0"):
        Expected(BY_NAME[name], a).check(wrong)
