"""ONNX's own node tests, as the installed onnx package holds them, pass through the example."""

import math
import re
import runpy
from pathlib import Path

import numpy as np
import onnx
import pytest
from arrays import BFLOAT16, assert_same_bits
from onnx.reference import ReferenceEvaluator
from support import ROOT

OPERATORS = runpy.run_path(str(ROOT / "examples" / "python" / "onnx_operators.py"))["OPERATORS"]
NODES = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
STEMS = "reduce|argm|gather|scatter|(log)?softmax|(layer|rms)_norm|top_k|cumsum|transpose"
# An expanded test spells its operator out in other operators.
FOLDERS = [
    folder
    for folder in sorted(NODES.iterdir())
    if re.match(f"test_({STEMS})", folder.name) and "_expanded" not in folder.name
]
ROUNDS = re.compile("Reduce(?!Min|Max)|.*Softmax|.*Normalization")


def node_of(folder):
    (node,) = onnx.load(folder / "model.onnx").graph.node
    return node


def tensors(folder, role):
    (data_set,) = folder.glob("test_data_set_*")
    paths = sorted(data_set.glob(f"{role}_*.pb"))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def attributes_of(node):
    given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    return {name: v.decode() if isinstance(v, bytes) else v for name, v in given.items()}


def test_all_of_them_are_found():
    assert len(FOLDERS) == 220
    assert {node_of(folder).op_type for folder in FOLDERS} == {*OPERATORS}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name.removeprefix("test_"))
def test_node(folder):
    node, inputs = node_of(folder), tensors(folder, "input")
    found = OPERATORS[node.op_type](*inputs, **attributes_of(node))
    outputs = found if isinstance(found, tuple) else [found]
    for got, want in zip(outputs, tensors(folder, "output"), strict=True):
        assert type(got) is np.ndarray
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if ROUNDS.match(node.op_type):
            # ONNX allows 1e-3. What is left here is the rounding of the expected values, which in
            # a norm may have cancelled.
            slack = 16 * np.finfo(want.dtype).eps
            np.testing.assert_allclose(got, want, slack, slack * ("Normal" in node.op_type))
        else:
            assert_same_bits(got, want)
    for given, original in zip(inputs, tensors(folder, "input"), strict=True):
        assert_same_bits(given, original)


# The node tests leave out what follows.


@pytest.mark.parametrize("name", [name for name in OPERATORS if re.match("Reduce(?!Log)", name)])
@pytest.mark.parametrize(("axes", "noop"), [([-1], 0), ([], 0), ([], 1)])
def test_integers_keep_their_type(name, axes, noop):
    inputs = {"data": np.int32([[3, -4, -7], [1, 2, 5]]), "axes": np.int64(axes)}
    node = onnx.helper.make_node(name, [*inputs], ["result"], keepdims=0, noop_with_empty_axes=noop)
    (want,) = ReferenceEvaluator(node).run(None, inputs)
    # The evaluator leaves ReduceSumSquare in int64, against its schema.
    assert_same_bits(OPERATORS[name](*inputs.values(), **attributes_of(node)), want.astype("i4"))


@pytest.mark.parametrize(
    ("dtype", "element"),
    [("f2", 6e4), (BFLOAT16, 3e38), ("f4", 3e38), ("f8", 1.5e308), ("i4", 2**30), ("i8", 2**62)],
)
def test_the_logarithm_of_a_sum_that_its_type_cannot_hold(dtype, element):
    data = np.array([[element] * 8, [1] * 8], dtype)
    want = np.array([math.log(8 * int(row.astype(float)[0])) for row in data]).astype(dtype)
    got = OPERATORS["ReduceLogSum"](data, [1], keepdims=0)
    assert got.dtype == want.dtype
    np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=2**-52)


@pytest.mark.parametrize(
    ("dtype", "data", "want"),
    [
        ("i8", [-(2**53), -1], 2**53 + 1),
        ("i8", [2**62, 1 - 2**62], 2**63 - 1),
        ("u8", [2**64 - 2, 1], 2**64 - 1),
        ("i4", [2**31 - 1, -2], 1 - 2**31),  # it wraps, as ReduceSum does
    ],
)
def test_the_l1_norm_of_integers_is_exact(dtype, data, want):
    assert_same_bits(OPERATORS["ReduceL1"](np.array(data, dtype)), np.array([want], dtype))


@pytest.mark.parametrize(
    ("name", "want"), [("ReduceMean", 4e4), ("ReduceL2", 4e4 * 2**0.5), ("ReduceLogSumExp", 4e4)]
)
def test_float16_does_not_overflow_on_the_way(name, want):
    assert_same_bits(OPERATORS[name](np.float16([4e4, 4e4])), np.float16([want]))


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [("i1", -128, 127), ("u8", 0, 2**64 - 1), ("?", False, True)]
)
def test_extremes_of_nothing(dtype, low, high):
    assert OPERATORS["ReduceMax"](np.empty(0, dtype)).tolist() == [low]
    assert OPERATORS["ReduceMin"](np.empty(0, dtype)).tolist() == [high]


@pytest.mark.parametrize("rows", [1, 2])
def test_element_operators_do_not_broadcast(rows):
    data, indices = np.arange(9).reshape(3, 3), np.int64([[2, 0], [-1, 1]])[:rows]
    assert OPERATORS["GatherElements"](data, indices, axis=1).tolist() == [[2, 0], [5, 4]][:rows]
    scattered = OPERATORS["ScatterElements"](data, indices, np.full_like(indices, -1), axis=-1)
    assert scattered.tolist() == [[-1, 1, -1], [3, -1, -1] if rows == 2 else [3, 4, 5], [6, 7, 8]]


def test_a_scale_and_a_bias_that_vary_from_line_to_line():
    x, scale, bias = np.float32([[1, 3], [9, 5]]), np.float32([[2], [3]]), np.float32([0, 1])
    y, mean, factor = OPERATORS["LayerNormalization"](x, scale, bias, epsilon=0)
    assert (y.tolist(), mean.tolist(), factor.tolist()) == (
        [[-2, 3], [3, -2]],
        [[2], [7]],
        [[1], [0.5]],
    )
