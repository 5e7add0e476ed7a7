"""The oracle must round correctly and reject what is wrong, or every other test is hollow."""

from fractions import Fraction

import numpy as np
import pytest
from arrays import BFLOAT16
from exact import round_to
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import Expected
from reductions import BY_NAME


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
        ("var", np.float32([1, 4]), np.float32(2.25 + 2**-21)),
        ("var", np.float64([1, 3]), np.float64(1 + 2**-44 + 2**-52)),
        ("var", np.float64([0.1, 0.1]), np.float64(1e-300)),
        ("var", np.float32([1, np.inf]), np.float32(np.inf)),
        ("std", np.complex128([0, 6 + 8j]), np.float64(3)),
        ("logsumexp", np.float64([0, 0]), np.float64(np.log(2) + 5 * 2**-52)),
        ("logsumexp", np.float32([0, 0]), np.float32(np.log(2) - 5 * 2**-23)),
        ("logsumexp", np.float64([1, -99]), np.float64(1 - 2**-53)),
        ("all", np.float32([1, -0.0]), np.True_),
        ("count_nonzero", np.float32([np.nan]), np.int64(0)),
        ("nanargmax", np.float64([np.nan, -np.inf]), np.int64(0)),
        ("nanmean", np.float32([np.nan, 2]), np.float32(1)),
        ("sum-exact=True", np.float32([1, 2**-24, 2**-80]), np.float32(1)),
    ],
)
def test_rejects_a_near_miss(name, a, wrong):
    with pytest.raises(pytest.fail.Exception, match="output 0"):
        Expected(BY_NAME[name], a).check(wrong)


def test_operands_mean_what_they_do_in_numpy():
    a, where = np.array([[1.0, 2, 4, 8], [3, 9, 5, 7]]), np.array([1, 0, 1, 1], bool)
    counts = np.array([3, 0, 1, 4])
    Expected(BY_NAME["mean"], a, 1, weights=counts).check(np.average(a, 1, counts))
    Expected(BY_NAME["std"], a.T, 0, weights=counts).check(np.repeat(a, counts, 1).std(1))
    Expected(BY_NAME["var"].using(ddof=1), a, 1, where=where).check(a.var(1, ddof=1, where=where))
    Expected(BY_NAME["argmax"], a, 1, where=where).check(np.array([3, 3]))
