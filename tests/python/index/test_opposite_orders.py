"""Rows that lie side by side in memory are taken a few columns at a time, with the same bits."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8"])
@pytest.mark.parametrize("columns", [31, 33, 64, 101])
@pytest.mark.parametrize("slots", [3, 700, 20_000])
def test_values_in_column_order(slots, columns, dtype):
    rng = np.random.default_rng(slots)
    values = rng.normal(1, 2, (3000, columns)).astype(dtype)
    indices, turned = rng.integers(0, slots, 3000), np.asfortranarray(values)
    for op in ("sum", "max", "prod"):
        got, want = (
            tenfold.scatter_reduce(np.ones((slots, columns), dtype), indices, x, op)
            for x in (turned, values)
        )
        assert_same_bits(got, want)
    if dtype != "i1":
        bags, whole = indices.reshape(-1, 6) % 3000, np.round(turned)
        assert (tenfold.embedding_bag(whole, bags) == whole[bags].sum(1)).all()
