"""Every reduction and type at each length where a vector loop has a different tail."""

import numpy as np
import pytest
from arrays import LAYOUTS, Fence, values
from oracle import Expected, check
from reductions import every_reduction, every_reduction_and_type


def lengths(dtype):
    """Every remainder of 128 bytes of lanes, the short rows, and a few longer ones."""
    return sorted({*range(1, max(128 // dtype.itemsize, 32) + 3), 63, 64, 65, 127, 129, 257})


@pytest.fixture(scope="module")
def fence():
    return Fence()


@every_reduction_and_type
def test_every_reduced_length(op, dtype, fence):
    for n in lengths(dtype):
        a = values((5, n), dtype, op.flavours[n % len(op.flavours)], seed=n)
        expected = Expected(op, a, 1)
        for at_end in (True, False):
            expected.check(op(fence.place(a, at_end), axis=1), f"in rows of {n}")
            expected.check(op(fence.place(a.T, at_end), axis=0), f"in columns of {n}")


@every_reduction_and_type
@pytest.mark.parametrize("reduced", [3, 19])
def test_every_kept_length(op, dtype, reduced, fence):
    a = values((257, reduced), dtype, op.flavours[0])
    expected = Expected(op, a, 1)
    for n in lengths(dtype):
        expected.check(op(fence.place(a[:n]), axis=1), f"of {n} rows", first=n)
        expected.check(op(fence.place(a[:n].T), axis=0), f"of {n} columns", first=n)


@every_reduction_and_type
def test_nothing_is_written_around_an_unaligned_output(op, dtype):
    for n in (64, 65, 256, 320):
        a = values((3, n), dtype, op.flavours[0])
        expected = op(a, axis=0)
        memory = np.full(expected.nbytes + 130, 0xA5, np.uint8)
        op(a, axis=0, out=memory[65:-65].view(expected.dtype))
        assert memory.tobytes() == b"\xa5" * 65 + expected.tobytes() + b"\xa5" * 65


@every_reduction_and_type
def test_every_layout(op, dtype):
    a = values((3, 37, 5), dtype, op.flavours[0])
    for axis in (None, 1, (0, 2), (1, 2)):
        expected = Expected(op, a, axis)
        for name, layout in LAYOUTS.items():
            expected.check(op(layout(a), axis=axis), f"in {name} layout, axis {axis}")


@every_reduction
@pytest.mark.parametrize("dtype", ["i1", "i8", "f2", "f4", "f8"])
def test_slices_longer_than_a_tile(op, dtype):
    # An exact floating product grows with every factor, so it gets values that keep it small.
    cheap = op.name.endswith("prod") and np.dtype(dtype).kind == "f"
    a = values((2, 20_011), dtype, op.flavours[0])
    a = np.sign(a) if cheap else a
    expected = Expected(op, a, 1)
    for name, layout in LAYOUTS.items():
        expected.check(op(layout(a), axis=1), f"in {name} layout")


@every_reduction_and_type
def test_empty_arrays_and_no_axes(op, dtype):
    check(op, np.empty((0, 3), dtype), 1)
    check(op, values((2, 3), dtype, op.flavours[0]), ())
    check(op, values((), dtype, op.flavours[0]))
    check(op, values((1,) * 29 + (2, 3, 2), dtype, op.flavours[0]), (0, 29, 31))
    if not op.orders:
        for axis in (None, 1, (0, 1)):
            check(op, np.empty((3, 0), dtype), axis)
