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
@pytest.mark.parametrize("row", [(), (2,), (3,), (4,), (7,), (8,), (16,), (21,), (70,)])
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
@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_run_of_indices_that_are_negative_or_too_large(dtype, width):
    target, ones = np.zeros((3, width), dtype), np.ones((96, width), dtype)
    with pytest.raises(IndexError):
        tenfold.scatter_reduce(target, np.repeat([0, 3, 1], 32), ones)
    tenfold.scatter_reduce(target, np.repeat([0, -1, 0], 32), ones)
    tenfold.scatter_reduce(target, np.repeat([-1, 1, 1], 32), ones)
    assert target.T.tolist() == [[64, 64, 64]] * width


@pytest.mark.parametrize("threads", [1, 2, 7, 64])
@pytest.mark.parametrize("columns", [17, 64, 100])
@pytest.mark.parametrize("before", [0, 1, 512, 3000])
def test_threads_share_the_columns_of_a_crowded_slot(before, columns, threads):
    rng = np.random.default_rng(before)
    crowds = np.repeat([5000, 5001, 29_999], [9000, 4096, 2500])
    others = rng.integers(0, 5000, before), rng.integers(5002, 29_999, 2000)
    indices = rng.permutation(np.concatenate([crowds, *others]))
    values = rng.integers(-99, 99, (len(indices), columns)).astype("f4")
    want = np.zeros((30_000, columns), "f4")
    np.add.at(want, indices, values)
    rows, totals = tenfold.take_gradient(values, indices, 30_000, sparse=True, threads=threads)
    assert rows.tolist() == np.unique(indices).tolist()
    assert (totals == want[rows]).all()
    target = tenfold.scatter_reduce(np.ones_like(want), indices, values, threads=threads)
    assert (target == want + 1).all()


def test_a_crowded_product_that_overflows_in_one_column_keeps_its_bits():
    values = np.random.default_rng(2).normal(1, 0.01, (20_000, 67)).astype("f4")
    values[:20, 0], values[20:40, 0] = 2.0**120, 2.0**-120
    alone, *shared = (
        tenfold.scatter_reduce(np.ones((10**5, 67), "f4"), [0] * 20_000, values, "prod", threads=n)
        for n in (1, 4, 64)
    )
    assert alone[0] == pytest.approx(np.exp(np.log(values, dtype="f8").sum(0)), rel=1e-4)
    for target in shared:
        assert_same_bits(target, alone)
