"""Scatters large enough for threads, private tables and sorting, against NumPy's ufunc.at."""

import numpy as np
import pytest
from arrays import LAYOUTS, assert_same_bits, is_integral, native, values
from indexing import PATTERNS, between
from scatters import LARGE, OPS, every_method, every_op, every_scatter, scatter_1d, working_type

UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
FLOATING = {name: x for name, x in LARGE.items() if not is_integral(np.dtype(x.dtype))}
every_floating_method = pytest.mark.parametrize("large", FLOATING.values(), ids=list(FLOATING))


def operand(op, shape, dtype, seed):
    """Values that leave one right answer, whatever order the contract allows."""
    dtype = np.dtype(dtype)
    if op == "sum" and not is_integral(dtype):
        return between(-9, 9, shape, "i1", seed).astype(dtype)
    if op == "prod" and dtype.itemsize == 2:
        return (2 * between(0, 1, shape, "i1", seed) - 1).astype(dtype)
    return values(shape, native(dtype), "factors", seed).astype(dtype)


def expected(op, before, places, updates, include_self=True):
    dtype = working_type(before.dtype, op)
    want, updates = before.astype(dtype).ravel(), updates.astype(dtype).ravel()
    if op == "assign":
        last = np.zeros(want.size, "i8")
        np.maximum.at(last, places, np.arange(places.size))
        want[places] = updates[last[places]]
    else:
        if not include_self:
            want[places] = {"sum": 0, "prod": 1}.get(op, updates)
        with np.errstate(all="ignore"):
            UFUNCS[op].at(want, places, updates)
    with np.errstate(over="ignore"):
        return want.astype(before.dtype).reshape(before.shape)


@every_method
@every_op
def test_every_pattern(large, op):
    before = operand(op, large.shape, large.dtype, 0)
    updates = operand(op, large.values_shape, large.dtype, 1)
    for pattern, include_self in [*((pattern, True) for pattern in PATTERNS), ("Zipf", False)]:
        indices = large.indices(pattern)
        result = large.run(
            before.copy(), indices, updates, op, include_self=include_self, threads=3
        )
        assert_same_bits(result, expected(op, before, large.places(indices), updates, include_self))


@every_method
def test_every_mode_in_other_layouts(large):
    before = operand("sum", large.shape, large.dtype, 0)
    updates = operand("sum", large.values_shape, large.dtype, 1)
    # Coordinates have ends of their own, which test_scatter.py tries.
    n, modes = large.shape[large.axis], [] if "nd" in large.name else ["clip", "wrap", "fill"]
    layouts = ["unaligned", "reversed", "Fortran", "odd pitch"]
    for mode, layout in zip(["raise", *modes], layouts, strict=False):
        indices = large.indices("uniform") * (2 if mode == "raise" else 3) - n
        rows = np.clip(indices, 0, n - 1) if mode == "clip" else indices % n
        kept = updates.copy()
        if mode == "fill":
            (kept if indices.ndim > 1 else np.moveaxis(kept, large.axis, 0))[indices >= n] = 0
        operands = map(LAYOUTS[layout], (before, indices.astype("i4"), updates))
        result = large.run(*operands, "sum", mode=mode, threads=3)
        assert_same_bits(result, expected("sum", before, large.places(rows), kept))


@every_floating_method
def test_untouched_slots_keep_their_bits(large):
    dtype, indices = np.dtype(large.dtype), large.indices("uniform") // 3 * 3
    unsigned = np.dtype(f"u{dtype.itemsize}").newbyteorder(dtype.byteorder)
    negative_zero, infinity = np.array([-0.0, np.inf], dtype).view(unsigned).tolist()
    raw = np.resize(np.array([negative_zero, infinity + 1], "u8"), large.shape).astype(unsigned)
    untouched = np.ones(raw.size, bool)
    untouched[large.places(indices)] = False
    updates = np.ones(large.values_shape, dtype)
    for op in OPS:
        for include_self in (True, False):
            target = raw.copy().view(dtype)
            large.run(target, indices, updates, op, include_self=include_self, threads=3)
            assert (target.view(unsigned) == raw).ravel()[untouched].all(), (op, include_self)


@every_floating_method
@pytest.mark.parametrize(("op", "zero"), [("min", -0.0), ("max", 0.0)])
def test_one_nan_or_zero_decides(large, op, zero):
    indices = large.indices("uniform")
    places = large.places(indices)
    before, updates = np.full(large.shape, -zero, large.dtype), np.full(places.size, -zero, "f4")
    before.flat[places[1]] = np.nan
    want = before.copy()
    for first, winner in (0, zero), (2, np.nan):
        chosen = np.linspace(first, places.size - 1 - first, 7).astype(int)
        updates[chosen] = want.flat[places[chosen]] = winner
    want.flat[places[1]] = np.nan
    updates = updates.astype(large.dtype).reshape(large.values_shape)
    assert_same_bits(large.run(before, indices, updates, op, threads=3), want)


@every_scatter
@pytest.mark.parametrize("dtype", ["i4", ">f4"])
def test_the_last_assignment_wins(name, dtype):
    i = np.arange(2**20, dtype="i4")
    slots, updates = i % 4, i.astype(dtype)
    for threads in (1, 2, 3, 8):
        result = scatter_1d(name, np.zeros(4, dtype), slots, updates, "assign", threads=threads)
        assert result.tolist() == i[-4:].tolist()


@every_scatter
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_products_go_in_order(name, dtype):
    # Separate lanes would overflow and vanish.
    updates = np.tile(np.array([2, 0.5], dtype), 2**17)
    slots = np.zeros(updates.size, "u1")
    assert scatter_1d(name, np.full(1, 3, dtype), slots, updates, "prod", threads=4) == 3
