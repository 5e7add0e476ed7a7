"""Bags whose totals leave the range of their type on the way to a result that is within it."""

from fractions import Fraction

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, assert_same_bits, values
from indexing import between


@pytest.mark.parametrize(
    ("dtype", "value"), [(BFLOAT16, 3e38), ("f4", 3e38), ("f8", 1.5e308), ("c16", 1.5e308j - 1e308)]
)
@pytest.mark.parametrize("length", [2, 64, 2048])
@pytest.mark.parametrize("width", [1, 70])
def test_the_mean_of_huge_elements(dtype, value, length, width):
    table = np.full((3, width), value, dtype)
    table[2] = 1
    indices = np.tile([0, 1, 2], (2, length // 2))
    assert_same_bits(tenfold.embedding_bag(table, indices, op="mean", padding_index=2), table[:2])


@pytest.mark.parametrize(("dtype", "value"), [(BFLOAT16, 3e38), ("f8", 1.5e308)])
def test_sums_overflow_only_if_they_must(dtype, value):
    table = np.array([value, -value, np.inf, 0], dtype)
    result = tenfold.embedding_bag(table, [[0, 0, 1], [0, 0, 3], [1, 1, 2], [0, 0, 0]])
    assert_same_bits(result, table[[0, 2, 2, 2]])


@pytest.mark.parametrize(
    ("dtype", "elements", "weights"),
    [
        ("f8", [1e10, 3e10], [1e300, 1e300]),
        ("f4", [1e10, 3e10], [1e300, 1e300]),
        ("i8", [10**10, 3 * 10**10], [1e300, 3e300]),
        ("f2", [0.25, 0.5], [1.5e308, 1.5e308]),
        ("f8", [1e-30, 3e-30], [1e-300, 3e-300]),
        ("f4", [0.3, 0.7], [5e-324, 1e-323]),
        ("f8", [1e-300, 3e-300], np.float32([1e-30, 1e-30])),
        ("f8", [1e300, 3e300], np.int64([10**18, 10**17])),
        ("f8", [1e300, -1e300, 1e300], [1e300, 1e300, 1e-30]),
        ("f8", [0, 1e300], [1e300, 1e-300]),
    ],
)
def test_extreme_weights(dtype, elements, weights):
    table, weights = np.array(elements, dtype), np.asarray(weights)
    xs, ws = ([Fraction(x) for x in a.tolist()] for a in (table, weights))
    want = float(sum(x * w for x, w in zip(xs, ws, strict=True)) / sum(ws))
    result = tenfold.embedding_bag(table, range(len(table)), [0], "mean", weights)
    assert abs(result[0] - result.dtype.type(want)) <= 2 * np.spacing(result[0])
    out = np.zeros(1, "c16")
    tenfold.embedding_bag(table, range(len(table)), [0], "mean", weights, out=out)
    assert abs(out[0] - want) <= 2 * np.spacing(want)


@pytest.mark.parametrize(("dtype", "value"), [(BFLOAT16, 3e38), ("f8", 1.5e308)])
def test_the_other_bags_and_columns_keep_their_bits(dtype, value):
    table, indices = values((50, 3, 40), dtype, "factors"), between(1, 49, (300, 9), "i4", 0)
    table, indices[100] = table[:, :, :35], 0
    want = tenfold.embedding_bag(table, indices, op="mean")
    table[0, 1, 20] = want[100, 1, 20] = value
    result = tenfold.embedding_bag(table, indices, op="mean", threads=3)
    assert float(result[100, 1, 20]) == pytest.approx(float(want[100, 1, 20]), rel=2**-52)
    result[100, 1, 20] = value
    assert_same_bits(result, want)
