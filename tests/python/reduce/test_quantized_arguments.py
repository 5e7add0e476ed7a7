"""What `quantized.reduce` accepts, returns and refuses."""

from fractions import Fraction

import numpy as np
import pytest
from arrays import BFLOAT16, assert_same_bits
from exact_quantized import ARG_OPS, OPS, VALUE_OPS, expected, sample
from numpy.exceptions import AxisError
from support import python, refused
from tenfold import quantized

NAME = "quantized.reduce"
A = np.uint8([[130, 131, 136], [100, 110, 120]])


def reduce(codes=A, op="sum", axis=1, **keywords):
    return quantized.reduce(codes, op, axis, **{"scale": 0.5, "zero_point": 128} | keywords)


def test_importing_the_package_is_enough():
    python("-c", "import tenfold; tenfold.quantized.reduce")


def test_the_output_has_the_inputs_parameters_by_default():
    assert reduce().tolist() == [141, 74]
    assert reduce(out_scale=1).tolist() == [134, 101]
    assert reduce(out_zero_point=60).tolist() == [73, 6]
    assert reduce(out_zero_point=0).tolist() == [13, 0]


def test_any_kind_of_number():
    scales = [
        np.float16(2),
        BFLOAT16.type(2),
        np.float32(2),
        np.array(2.0),
        np.int8(2),
        Fraction(2),
    ]
    for scale in scales:
        assert reduce(scale=scale, out_scale=4).tolist() == [134, 101]
        assert reduce(scale=1, out_scale=scale).tolist() == [134, 101]
    for zero_point in (np.uint8(128), np.int64(128), np.array(128, "u1")):
        assert reduce(zero_point=zero_point, out_zero_point=zero_point).tolist() == [141, 74]


@pytest.mark.parametrize("op", OPS)
def test_results(op):
    codes, parameters = sample(op, (4, 5, 6), 1, "i1")
    want = expected(codes, op, 1, **parameters)
    assert_same_bits(quantized.reduce(codes, op, 1, keepdims=True, **parameters), want[:, None])
    for scalar in (codes[0, :, 0], codes[0, 0, 0]):
        got = quantized.reduce(scalar, op, **parameters)
        assert type(got) is want.dtype.type
        assert got == expected(scalar, op, **parameters)
    memory = np.full((6, 8), 77, "i4" if op in ARG_OPS else "i1")
    out = memory[::-1, ::2].T
    assert quantized.reduce(codes, op, 1, out=out, **parameters) is out
    assert out.tolist() == want.tolist()
    assert (memory[:, 1::2] == 77).all()


@pytest.mark.parametrize("op", VALUE_OPS)
def test_out_may_overlap_the_input(op):
    codes, parameters = sample(op, (9, 300), 0, "u1")
    want = expected(codes, op, 0, **parameters)
    assert_same_bits(quantized.reduce(codes, op, 0, out=codes[4, ::-1], **parameters), want)


def test_the_other_type_needs_a_zero_point_of_its_own():
    out = np.full(2, 7, "i1")
    with refused(ValueError, NAME, 128):
        reduce(out=out)
    assert out.tolist() == [7, 7]
    assert reduce(out=out, out_zero_point=-100).tolist() == [-87, -128]


@pytest.mark.parametrize(("op", "want"), [("argmin", [0, 0]), ("argmax", [2, 2])])
def test_the_arg_forms_ignore_the_outputs_parameters(op, want):
    assert reduce(op=op, out_scale=0, out_zero_point=2**40).tolist() == want


@pytest.mark.parametrize("op", OPS)
def test_nothing(op):
    assert reduce(A[:0], op).shape == (0,)
    if code := {"sum": 50, "sum_squares": 50, "prod": 54}.get(op):
        assert reduce(A[:, :0], op, out_scale=0.25, out_zero_point=50).tolist() == [code] * 2
    else:
        with refused(ValueError, NAME):
            reduce(A[:, :0], op)


@pytest.mark.parametrize("name", ["scale", "out_scale"])
def test_bad_scales(name):
    for value in (0, -0.0, -1, np.nan, np.inf):
        with refused(ValueError, NAME, name):
            reduce(**{name: value})
    for value in ("1", 1j):
        with refused(TypeError, NAME, name):
            reduce(**{name: value})


@pytest.mark.parametrize("name", ["zero_point", "out_zero_point"])
def test_bad_zero_points(name):
    for dtype, value in (("u1", -1), ("u1", 256), ("i1", -129), ("i1", 128), ("u1", 2**32 + 1)):
        with refused(ValueError, NAME, name, value):
            reduce(A.view(dtype), **{"zero_point": 0, name: value})
    with refused(OverflowError, NAME, name):
        reduce(**{name: 2**64})
    for value in (1.0, np.float32(1), True, "1"):
        with refused(TypeError, NAME, name):
            reduce(**{name: value})


@pytest.mark.parametrize("name", ["scale", "zero_point", "out_scale", "out_zero_point"])
def test_no_parameters_per_channel(name):
    for value in ([1, 2], np.ones(2, "u1"), np.ones(1, "u1")):
        with refused(TypeError, NAME, name, "per-channel"):
            reduce(**{name: value})


@pytest.mark.parametrize(
    ("error", "word", "keywords"),
    [
        (TypeError, "scale", {"scale": None}),
        (TypeError, "zero_point", {"zero_point": None}),
        (TypeError, "int16", {"codes": A.astype("i2")}),
        (TypeError, "float32", {"codes": A.astype("f4")}),
        (TypeError, "bool", {"codes": A > 120}),
        (TypeError, "int32", {"out": np.empty(2, "i4")}),
        (TypeError, "uint8", {"op": "argmax", "out": np.empty(2, "u1")}),
        (ValueError, "shape", {"out": np.empty(3, "u1")}),
        (ValueError, "read-only", {"out": np.broadcast_to(np.uint8(0), 2)}),
        (ValueError, "'sum_squares'", {"op": "var"}),
        (ValueError, "last", {"op": "max", "last": True}),
        (ValueError, "axis", {"axis": (1, -1)}),
        (AxisError, 2, {"axis": 2}),
        (ValueError, "threads", {"threads": 0}),
    ],
)
def test_other_errors(error, word, keywords):
    with refused(error, NAME, word):
        reduce(**keywords)


def test_too_many_elements_for_one_result():
    with refused(OverflowError, NAME):
        reduce(np.broadcast_to(np.uint8(1), (1, 2**47)))
