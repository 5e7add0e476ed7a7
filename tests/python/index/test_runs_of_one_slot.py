"""Neighbouring values of one slot are totalled in registers, in the order that a loop has."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits


def in_runs(rng, count, slots):
    """Runs of 1 to 40 indices, some of which have a stranger inside."""
    indices = np.repeat(rng.integers(0, slots, count), rng.integers(1, 41, count))[:count]
    indices[rng.integers(0, count, count // 50)] = 0
    return indices


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("row", [(), (2,), (16,), (21,), (70,)])
@pytest.mark.parametrize(("op", "ufunc"), [("sum", np.add), ("max", np.maximum)])
def test_runs_give_the_bits_of_a_loop(op, ufunc, row, dtype):
    rng = np.random.default_rng(5)
    for count in (*range(1, 20), 1003):
        indices, values = in_runs(rng, count, 30), rng.normal(size=(count, *row)).astype(dtype)
        want = np.zeros((30, *row))
        ufunc.at(want, indices, values)
        for index_type in ("i4", "i8"):
            target = np.zeros(want.shape, dtype)
            tenfold.scatter_reduce(target, indices.astype(index_type), values, op)
            assert_same_bits(target, want.astype(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_run_of_indices_that_are_negative_or_too_large(dtype):
    target, ones = np.zeros(3, dtype), np.ones(96, dtype)
    with pytest.raises(IndexError):
        tenfold.scatter_reduce(target, np.repeat([0, 3, 1], 32), ones)
    tenfold.scatter_reduce(target, np.repeat([0, -1, 0], 32), ones)
    assert target.tolist() == [64, 0, 32]
