"""A few long rows are cut into longer pieces than many are, and short bags add in float32."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits


@pytest.mark.parametrize("count", [1, 2, 3, 7, 40])
@pytest.mark.parametrize(
    ("op", "ufunc"), [("sum", np.add), ("prod", np.multiply), ("max", np.maximum)]
)
@pytest.mark.parametrize(
    ("dtype", "given"), [("f4", "f4"), ("f8", "f4"), ("i8", "i2"), (">f8", "f8")]
)
def test_a_scatter_of_a_few_long_rows(count, op, ufunc, dtype, given):
    rng = np.random.default_rng(count)
    indices = rng.integers(0, 2, count)
    values = rng.integers(-2, 3, (count, 2 * 20_011)).astype(given)
    for view in (values[:, :20_011], values[:, ::2]):
        target = rng.integers(-2, 3, (2, 20_011)).astype(dtype)
        want = target.copy()
        ufunc.at(want, indices, view)
        assert (tenfold.scatter_reduce(target, indices, view, op, threads=3) == want).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("width", [2049, 5000, 20_011])
def test_a_product_of_a_few_long_rows_that_leaves_the_range(dtype, count, width):
    large = 2.0 ** (np.finfo(dtype).maxexp - 2)
    target, values = np.full((2, width), 3, dtype), np.full((count, width), 2, dtype)
    target[1, -1], values[:, -1] = large, [large, 1 / large, 1][:count]
    tenfold.scatter_reduce(target, [1] * count, values, "prod")
    assert (target[0] == 3).all()
    assert (target[1, :-1] == 3 * 2**count).all()
    assert target[1, -1] == (np.inf if count == 1 else large)


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("longest", [1, 2, 3, 9])
@pytest.mark.parametrize("width", [*range(1, 20), 33, 70, 30_011])
def test_short_bags_have_the_bits_of_float64_totals(op, longest, width):
    rng = np.random.default_rng(width)
    table = rng.normal(size=(9, width)).astype("f4")
    table[0], table[1], table[2] = -0.0, np.finfo("f4").max, 3e-45
    sizes = rng.integers(0, longest + 1, 40)
    indices, offsets = rng.integers(0, 9, sizes.sum()), sizes.cumsum() - sizes
    want = np.zeros((40, width))
    np.add.at(want, np.repeat(range(40), sizes), table[indices])
    if op == "mean":
        want /= np.maximum(sizes, 1)[:, None]
    with np.errstate(over="ignore"):
        assert_same_bits(tenfold.embedding_bag(table, indices, offsets, op=op), want.astype("f4"))


def test_a_long_row_is_taken_from_any_place_in_a_page():
    memory = np.random.default_rng(0).integers(0, 256, 1 << 16).astype("u1")
    table = memory[:20_000].reshape(2, -1)
    for lead in range(-2, 36):
        out = memory[8 * 4096 + lead :][:10_000].reshape(1, -1)
        out[:] = 0
        assert (tenfold.take(table, [0], 0, out=out) == table[0]).all()
