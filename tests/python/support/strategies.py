"""Hypothesis strategies for strided views."""

import math

import numpy as np
from arrays import DTYPES, FLAVOURS, can_swap, values
from hypothesis import strategies as st

rarely = st.sampled_from([False, False, False, True])
seeds = st.integers(0, 2**16)


@st.composite
def shapes(draw, max_size=600, max_rank=32):
    # High ranks are mostly axes of length 1, or the arrays would be too large for the oracle.
    extents = st.one_of(st.integers(1, 5), st.integers(2, 20), st.integers(2, 140))
    shape = []
    for _ in range(min(draw(st.sampled_from([2, 3, 1, 2, 3, 4, 5, 7, 0])), max_rank)):
        shape.append(min(draw(extents), max_size // math.prod(shape)))
    if draw(rarely):
        rank = draw(st.one_of(st.just(max_rank), st.integers(len(shape), max_rank)))
        shape += [1] * (rank - len(shape))
    if shape and draw(rarely) and draw(st.booleans()):
        shape[0] = 0
    return tuple(draw(st.permutations(shape)))


@st.composite
def views(draw, dtypes=DTYPES, shape=None, flavours=FLAVOURS, fill=values, writable=False):
    """A view with any strides, alignment and byte order. A `writable` one never overlaps itself."""
    dtype = draw(st.sampled_from(dtypes))
    shape = draw(shapes()) if shape is None else shape
    kinds = ["dense"] * 4 + ["reversed", "stepped", "padded"]
    kinds += [] if writable else ["zero", "overlapping"]

    steps, span = [0] * len(shape), 1  # in elements
    for axis in draw(st.permutations(range(len(shape)))):
        kind = draw(st.sampled_from(kinds))
        step = {"zero": 0, "overlapping": 1, "stepped": 2 * span, "padded": span + 3}.get(
            kind, span
        )
        steps[axis] = -step if kind == "reversed" else step
        span += step * max(shape[axis] - 1, 0)
    first = sum(-step * max(n - 1, 0) for step, n in zip(steps, shape, strict=True) if step < 0)

    # Strides are multiples of one pitch, so overlapping elements coincide and hold sane values.
    pitch = dtype.itemsize + draw(rarely)
    offset = draw(st.sampled_from([0, 0, 0, 1, 3, dtype.itemsize]))
    stored = dtype.newbyteorder() if can_swap(dtype) and draw(rarely) else dtype
    memory = np.zeros(offset + span * pitch, "u1")
    slots = np.ndarray(span, stored, memory, offset, (pitch,))
    slots[...] = fill(span, dtype, draw(st.sampled_from(flavours)), draw(seeds))
    view = np.ndarray(shape, stored, memory, offset + first * pitch, [s * pitch for s in steps])
    view.flags.writeable = writable or draw(st.booleans())
    return view


def axes(rank):
    """None, one axis, or a tuple in any order. Some count from the end."""
    if rank == 0:
        return st.sampled_from([None, ()])
    one = st.integers(-rank, rank - 1)
    return st.one_of(one, st.none(), st.lists(one, unique_by=lambda k: k % rank).map(tuple))
