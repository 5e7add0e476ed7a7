"""Random indices, and the elements that they name, found one by one in Python integers."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pytest
from arrays import DTYPES, FLAVOURS, INTEGERS, values
from hypothesis import strategies as st
from strategies import rarely, seeds, shapes, views

MODES = ["raise", "clip", "wrap", "fill"]
PATTERNS = ["uniform", "Zipf", "sorted", "runs"]
every_mode = pytest.mark.parametrize("mode", MODES)
every_pattern = pytest.mark.parametrize("pattern", PATTERNS)

# Indices whose low 32 bits, or whose bits read as signed, would name another element.
WIDE_INDICES = [
    np.int64([2**32 + 1, -(2**32) + 1, 2**31, 2**63 - 1, -(2**63), -1, 0]),
    np.uint64([2**64 - 1, 2**63, 2**32 + 1, 1]),
]


def resolve(index, n, mode):
    """A position on an axis of length `n`; `n` itself stands for none, in mode "fill"."""
    if mode == "clip":
        return min(max(index, 0), n - 1)
    return index % n if mode == "wrap" or -n <= index < n else n


@lru_cache(maxsize=16)
def many_indices(pattern, count, n):
    """Read-only, and from 0 up to `n`."""
    rng = np.random.default_rng([count, n])
    if pattern == "Zipf":
        indices = ((n + 1.0) ** rng.random(count)).astype("i8") % n
    elif pattern == "runs":
        starts = rng.random(count) < np.where(np.arange(count) < count // 2, 0.3, 0.005)
        indices = rng.integers(0, n, count + 1)[np.cumsum(starts)]
    else:
        indices = rng.integers(0, n, count)
    if pattern == "sorted":
        indices.sort()
    indices.flags.writeable = False
    return indices


def between(low, high, size, dtype, seed):
    """Random integers up to `high` inclusive, as far as `dtype` holds them."""
    limits = np.iinfo(dtype)
    low, high = max(low, limits.min), min(max(high, 0), limits.max)
    return np.random.default_rng(seed).integers(low, high, size, dtype, endpoint=True)


def index_views(shape, n, mode, **keywords):
    """Into an axis of length `n`, and past its ends if `mode` allows."""

    def fill(size, dtype, flavour, seed):
        if mode != "raise" and flavour != "ties":
            return values(size, dtype, flavour, seed)
        reach = n if mode == "raise" else 2 * n + 2
        return between(-reach, reach - 1, size, dtype, seed)

    return views(INTEGERS, shape, ["ties", "spread", "ties", "special"], fill, **keywords)


def _places(shape, result_shape, coordinates):
    places = []
    for at in np.ndindex(result_shape):
        place = 0
        for i, n in zip(coordinates(at), shape, strict=True):
            if i == n:
                place = math.prod(shape)
                break
            place = place * n + i
        places.append(place)
    return np.array(places, "i8").reshape(result_shape)


# Each of these gives an array of the gather's shape. It holds row-major offsets into an array of
# `shape`, or that array's size where there is nothing to read.


def take_places(shape, indices, axis, mode):
    shape, axis = ((math.prod(shape),), 0) if axis is None else (shape, axis % len(shape))
    end = axis + indices.ndim

    def coordinates(at):
        return *at[:axis], resolve(int(indices[at[axis:end]]), shape[axis], mode), *at[end:]

    return _places(shape, shape[:axis] + indices.shape + shape[axis + 1 :], coordinates)


def along_axis_places(shape, indices, axis, mode):
    shape, axis = ((math.prod(shape),), 0) if axis is None else (shape, axis % len(shape))
    others = (*shape[:axis], 1, *shape[axis + 1 :])
    indices = np.broadcast_to(indices, np.broadcast_shapes(others, indices.shape))

    def coordinates(at):
        own = [i % n for i, n in zip(at, others, strict=True)]
        own[axis] = resolve(int(indices[at]), shape[axis], mode)
        return own

    return _places(shape, indices.shape, coordinates)


def nd_places(shape, indices, batch_dims, mode):
    *outer, k = indices.shape

    def coordinates(at):
        pairs = zip(indices[at[: len(outer)]].tolist(), shape[batch_dims:], strict=False)
        return *at[:batch_dims], *(resolve(i, n, mode) for i, n in pairs), *at[len(outer) :]

    return _places(shape, (*outer, *shape[batch_dims + k :]), coordinates)


class Case(NamedTuple):
    a: np.ndarray
    indices: np.ndarray
    argument: int | None  # the axis, or batch_dims
    mode: str
    places: np.ndarray

    @property
    def hits_an_empty_axis(self):
        return self.a.size == 0 and self.places.size > 0 and self.mode != "fill"


def _take_indices(draw, shape, mode, flatten=True):
    one = st.integers(-len(shape), len(shape) - 1)
    axis = None if flatten and (not shape or draw(rarely)) else draw(one)
    n, rank = (math.prod(shape), 32) if axis is None else (shape[axis], 33 - len(shape))
    return draw(index_views(draw(shapes(24, rank)), n, mode)), axis


def _along_axis_indices(draw, shape, mode):
    count = draw(st.sampled_from([3, 1, 2, 7, 19, 0]))
    if not shape or (draw(rarely) and draw(st.booleans())):
        return draw(index_views((count,), math.prod(shape), mode)), None
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    own = [1 if n > 1 and draw(rarely) else n for n in shape]
    if 1 in shape and draw(st.booleans()):
        own[shape.index(1)] = 2
    own[axis] = count
    return draw(index_views(tuple(own), shape[axis], mode)), axis


def _nd_indices(draw, shape, mode, batches=True):
    batch_dims = draw(st.integers(0, min(len(shape), 31))) if batches and draw(st.booleans()) else 0
    k = min(draw(st.sampled_from([2, 1, 3, 2, 32, 0])), len(shape) - batch_dims)
    extents = shape[batch_dims : batch_dims + k]
    own = (*shape[:batch_dims], *draw(shapes(12, min(31 - batch_dims, 32 - len(shape) + k))), k)
    if draw(rarely):
        return draw(index_views(own, min(extents, default=0), mode)), batch_dims
    indices, seed = draw(index_views(own, 0, mode, writable=True)), draw(seeds)
    for j, n in enumerate(extents):
        reach = n + (mode != "raise") * (1 + n // 4)
        indices[..., j] = between(-reach, reach - 1, own[:-1], indices.dtype.type, [seed, j])
    return indices, batch_dims


_KINDS = {
    "take_along_axis": (_along_axis_indices, along_axis_places),
    "gather_nd": (_nd_indices, nd_places),
    "scatter_reduce": (_take_indices, take_places),
    "scatter_along_axis": (_along_axis_indices, along_axis_places),
    "scatter_nd": (partial(_nd_indices, batches=False), nd_places),
    "take_gradient": (partial(_take_indices, flatten=False), take_places),
}


def places(name, shape, indices, argument, mode="raise"):
    """The elements that the function of this `name` reads or writes."""
    return _KINDS[name][1](shape, indices, argument, mode if math.prod(shape) else "fill")


@st.composite
def cases(draw, name, mode, dtypes=DTYPES, flavours=FLAVOURS, writable=False):
    """An array, and indices into it as the function of this `name` takes them."""
    shape = draw(shapes(48)) or ((1,) if name == "take_gradient" else ())
    a = draw(views(dtypes, shape, flavours, writable=writable))
    indices, argument = _KINDS[name][0](draw, shape, mode)
    return Case(a, indices, argument, mode, places(name, shape, indices, argument, mode))
