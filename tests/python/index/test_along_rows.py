"""With an index for each element, rows of any length are copied straight from the indices."""

import numpy as np
import pytest
import tenfold
from support import refused

# The table's shape, the axis, and the number of indices along it.
CASES = [
    *(((3001, 9), 1, count) for count in (2, 3, 5, 15, 16, 17)),
    ((1001, 4, 2), 1, 2),
    ((301, 40, 3), 1, 9),
    ((90, 50, 3), 1, 45),
    ((37, 3, 5, 7, 2), 2, 3),
    ((2000, 3), 0, 2500),
    ((13, 70, 130), 0, 11),
    ((6, 40_000), 0, 5),
]
VIEWS = {
    "dense": lambda a: a,
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "padded": lambda a: np.pad(a, [(0, 1)] * a.ndim)[(slice(-1),) * a.ndim],
}
cases = pytest.mark.parametrize(("shape", "axis", "count"), CASES)


def drawn(shape, axis, count, dtype):
    rng = np.random.default_rng(count)
    taken = (*shape[:axis], count, *shape[axis + 1 :])
    numbers = (rng.integers(0, 120, own).astype(dtype) for own in (shape, taken))
    return rng.integers(0, shape[axis], taken), *numbers


@cases
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize(("dtype", "index_type"), [("u1", "i8"), ("f4", "i4"), ("c16", "i8")])
@pytest.mark.parametrize("negative", [0, 7])
def test_both_ways_agree_with_numpy(shape, axis, count, view, dtype, index_type, negative):
    indices, table, values = drawn(shape, axis, count, dtype)
    indices.flat[np.linspace(77, indices.size - 1, negative, dtype=int)] = -1
    indices = indices.astype(index_type)
    for own in (indices, view(indices)):
        got = tenfold.take_along_axis(view(table), own, axis, threads=3)
        assert (got == np.take_along_axis(table, indices, axis)).all()

        want, target = table.copy(), view(table.copy())
        for i in range(count):  # the last of equal indices wins
            np.put_along_axis(want, indices.take([i], axis), values.take([i], axis), axis)
        tenfold.scatter_along_axis(target, own, values, axis, threads=3)
        assert (target == want).all()


@cases
def test_a_bad_index_leaves_the_target_alone(shape, axis, count):
    indices, table, values = drawn(shape, axis, count, "f4")
    indices.flat[-3], before = shape[axis], table.copy()
    with refused(IndexError, "take_along_axis", f"index {shape[axis]}"):
        tenfold.take_along_axis(table, indices, axis)
    with refused(IndexError, "scatter_along_axis", f"index {shape[axis]}"):
        tenfold.scatter_along_axis(table, indices, values, axis)
    assert (table == before).all()
