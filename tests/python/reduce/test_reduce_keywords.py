"""keepdims, dtype, out, initial and accumulate, and what may be passed as the array."""

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, FLOATS, LAYOUTS, assert_same_bits, plain, values
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from oracle import check, slices
from reductions import BY_NAME, every_reduction
from strategies import axes, shapes, views


def test_positional_order_is_numpys():
    a = np.arange(1, 7).reshape(2, 3)
    for name, arguments in {
        "sum": (1, "f4", None, True, 10),
        "prod": (1, "f4", None, True, 10),
        "mean": (1, "f4", None, True),
        "min": (1, None, True, 2),
        "max": (1, None, True, 4),
        "argmin": (1, None),
        "argmax": (1, None),
    }.items():
        assert_same_bits(getattr(tenfold, name)(a, *arguments), getattr(np, name)(a, *arguments))
    assert_array_equal(tenfold.norm(a, 1, 1), [6, 15])


@every_reduction
def test_array_likes(op, tmp_path):
    a = np.array([[1.5, -2], [3, 0.25]])
    np.save(tmp_path / "a.npy", a)

    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return a

    for like in (a.tolist(), tuple(a), np.load(tmp_path / "a.npy", "r"), Wrapper(), memoryview(a)):
        result = op(like, axis=np.int8(-1))
        assert type(result) is np.ndarray
        assert_same_bits(result, op(a, axis=1))
    for scalar in (1 if op.subtracts else True, 3, -2.5, np.float32(2)):
        assert isinstance(op(scalar), np.generic)
        assert_same_bits(op(scalar), op(np.array(scalar)))


@every_reduction
def test_result_follows_the_memory_order(op):
    a = values((4, 5, 6), "f4", "factors")
    assert op(a, axis=1).flags.c_contiguous
    assert op(np.asfortranarray(a), axis=1).flags.f_contiguous
    assert op(a.transpose(1, 2, 0), axis=()).transpose(2, 0, 1).flags.c_contiguous


@pytest.mark.parametrize(
    "name", ["sum", "prod", "mean", "sum_squares", "norm-ord=2", "nansum", "nanmean"]
)
@pytest.mark.parametrize("source", FLOATS, ids=str)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_dtype_names_the_result_and_accumulation_stays_wide(name, source, dtype):
    op = BY_NAME[name]
    # Values that every type holds, so that it does not matter when they are converted.
    a = values((3, 700), BFLOAT16, "factors").astype("f4").astype(source)
    check(op, a, 1, dtype=dtype)
    check(op, np.asfortranarray(a), 1, dtype=dtype)


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "u8", "f8", "c8"])
def test_integer_input_with_dtype(name, dtype):
    a = np.int16([[100, 101, 3], [7, 200, 9]])
    assert_same_bits(getattr(tenfold, name)(a, 1, dtype), getattr(np, name)(a, 1, dtype))


def test_integer_dtype_truncates_elements_but_integer_out_converts_the_result():
    a = np.array([[1.75, 1.75], [-2.5, -0.75]])
    assert_same_bits(tenfold.sum(a, 1, dtype="i4"), np.int32([2, -2]))
    assert_same_bits(tenfold.prod(a, 1, dtype="i8"), np.int64([1, 0]))
    assert_same_bits(tenfold.sum(a, 1, out=np.empty(2, "i4")), np.int32([3, -3]))


def test_integer_mean_is_exact_and_truncates_into_integers():
    a = np.array([[2**63 - 1, 2**63 - 2], [-3, -4], [3, 4]])
    assert tenfold.mean(a, 1, dtype="i8").tolist() == [2**63 - 2, -3, 3]
    assert tenfold.mean(a, 1, out=np.empty(3, "i8")).tolist() == [2**63 - 2, -3, 3]
    assert tenfold.mean(np.uint8([255, 255, 254]), dtype="u1") == 254
    assert tenfold.mean([2**62, 1, -(2**62)]) == 1 / 3


def check_random_out(op, data):
    a = values(data.draw(shapes().filter(all)), data.draw(st.sampled_from(op.dtypes)), "factors")
    axis, keepdims = data.draw(axes(a.ndim)), data.draw(st.booleans())
    want = op(a, axis=axis, keepdims=keepdims)
    out = data.draw(views([want.dtype], slices(a, axis, keepdims)[1], writable=True))
    kept, before = out.copy(), out.base.tobytes()

    assert op(a, axis=axis, keepdims=keepdims, out=out) is out
    assert_same_bits(out, want)
    out[...] = kept
    assert out.base.tobytes() == before, "bytes between the elements were written"


@every_reduction
def test_out_in_any_layout(op):
    @settings(max_examples=op.examples // 5)
    @given(data=st.data())
    def run(data):
        check_random_out(op, data)

    run()


def test_out_of_another_type():
    a = np.float32([[2**24, 1], [0.5, 0.25]])
    assert tenfold.sum(a, 1, out=np.empty(2, "f8")).tolist() == [2**24 + 1, 0.75]
    assert tenfold.sum(a, 1, out=np.empty(2, "c16")).tolist() == [2**24 + 1, 0.75]
    assert tenfold.max(np.int8([[1, -2]]), 0, out=np.empty(2, "f4")).tolist() == [1, -2]
    assert tenfold.argmin(a, 1, out=np.empty(2, "i4")).tolist() == [1, 1]


@every_reduction
@pytest.mark.parametrize("n", [5, 700])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("accumulate", [False, True])
def test_out_overlapping_the_input_acts_as_a_copy(op, n, axis, accumulate):
    dtype = "i8" if op.gives_indices else "f8"
    for part in (np.s_[0], np.s_[-1, ::-1], np.s_[:, 0], np.s_[:, -1]):
        a = values((n, n), dtype, "factors")
        want = a.copy()
        want[part] = op(a, axis=axis, out=a[part].copy(), accumulate=accumulate)
        out = a[part]
        assert op(a, axis=axis, out=out, accumulate=accumulate) is out
        assert_same_bits(a, want)


@every_reduction
@pytest.mark.parametrize("dtype", ["i4", "f4", "f8"])
@pytest.mark.parametrize("axis", [0, 1])
def test_accumulate_adds_to_out(op, dtype, axis):
    # Most reductions of these are short binary fractions, so that the addition is exact.
    a = np.array([np.roll([3, -4, 0, 0], k) for k in range(4)], dtype)
    result = op(a, axis=axis)
    for layout in LAYOUTS.values():
        out = layout(np.arange(4).astype(result.dtype))
        for _ in range(2):
            assert op(a, axis=axis, out=out, accumulate=True) is out
        want = np.arange(4).astype(result.dtype) + result + result
        if op.name in ("std", "nanstd", "logsumexp"):
            # The result may or may not be rounded before each addition.
            np.testing.assert_array_max_ulp(plain(out), want, 2)
        else:
            assert_array_equal(out, want)


def test_accumulate_of_nothing_keeps_out():
    assert tenfold.sum(np.ones((2, 0)), 1, out=np.ones(2), accumulate=True).tolist() == [1, 1]


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(3, 4), (3, 0), (0, 3), (0, 0)])
def test_initial_is_one_more_value(name, dtype, shape):
    a = (np.arange(np.prod(shape)) % 5).astype(dtype).reshape(shape)
    for axis in (None, 0, 1, ()):
        got = getattr(tenfold, name)(a, axis, initial=2)
        assert_same_bits(got, getattr(np, name)(a, axis, initial=2))


def test_initial_counts_once_however_the_work_is_split():
    assert tenfold.sum(np.ones(3_000_000), initial=0.5, threads=8) == 3_000_000.5
    assert tenfold.prod(np.ones(3_000_000, "i4"), initial=3, threads=8) == 3


def test_initial_keeps_its_exact_value():
    assert int(tenfold.sum(np.int64([0]), initial=2**53 + 1)) == 2**53 + 1
    assert int(tenfold.max(np.uint64([0]), initial=2**64 - 1)) == 2**64 - 1
    assert int(tenfold.min(np.int64([0]), initial=-(2**63))) == -(2**63)
    assert tenfold.sum(np.int8([1]), initial=1000) == 1001
    assert tenfold.prod(np.complex64([1j]), initial=1 + 2j) == -2 + 1j
    assert np.isnan(tenfold.max([1.0], initial=np.nan))
    assert_same_bits(tenfold.min([0.0], initial=-0.0), np.float64(-0.0))
    assert_same_bits(tenfold.max([-0.0], initial=np.float32(0)), np.float64(0.0))
