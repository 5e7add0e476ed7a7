"""Histograms and counts, which leave out what is missing. Their results are never masked."""

from typing import Any

import numpy as np

from tenfold import _core
from tenfold._inputs import as_array
from tenfold._integrations.containers import operands
from tenfold._integrations.containers.lines.gaps import refuse_dates, unless
from tenfold._integrations.containers.pieces import listed_axes, piece_of
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import (
    Held,
    as_numbers,
    broadcasts_to,
    converted_exactly,
    either,
)
from tenfold._integrations.unpacking.units import common_unit
from tenfold._lines import counting, edges
from tenfold._typing import Array


def histogram(call: Call) -> tuple[Array, Array]:
    name, axis = call.name, call["axis"]
    data, weights = _weighed(call, call.read("a"), axis)
    if not isinstance(call["bins"], str) and (given := call.container("bins")) is not None:
        common_unit(name, [data, given])
    if not data.has_dates:
        found = None if isinstance(call["bins"], str) else edges.stated(name, call["bins"])
        if isinstance(found, np.ndarray) and found.dtype.kind in "mM":
            raise TypeError(f"{name}: edges of {found.dtype} do not fit {data.values.dtype}")
        return counting.histogram(
            _sample(call, data), call["bins"], call["range"], call["density"], weights, axis
        )
    found = as_array(name, call["bins"])
    if found.dtype.kind != data.values.dtype.kind:
        raise TypeError(f"{name}: {data.values.dtype} needs bins that are edges of that kind")
    if np.isnat(found).any():
        raise ValueError(f"{name}: bins must increase monotonically, but an edge is NaT")
    # NaT is below every edge.
    sample = _sample(call, data.but(values=as_numbers(data.values), skips_nan=False))
    limits = _in_ticks_of(name, data.values.dtype.newbyteorder("="), found)
    counts = counting.histogram(sample, limits, None, False, weights, axis)[0]
    counts = np.ascontiguousarray(counts[..., : found.size - 1])
    if call["density"]:
        counts = counting.as_density(counts, [as_numbers(found)], call["threads"])
    return counts, found.copy()


def _in_ticks_of(name: str, dtype: np.dtype[Any], found: Array) -> Array:
    """Edges that divide elements of this type as those do, perhaps with one more bin at the end."""
    if np.result_type(found, dtype) == dtype:
        if (exact := converted_exactly(found, dtype)) is None:
            raise OverflowError(f"{name}: {dtype} cannot hold both the input and the edges")
        return as_numbers(exact)
    _core.histogram(np.empty(0, np.int64), as_numbers(found), None, None, True, 1)  # to check them
    below = found.astype(dtype)
    past_end = as_numbers(below[-1:]) + 1
    return np.concatenate([(as_numbers(below) + (below < found))[:-1], past_end, past_end])


def histogram2d(call: Call) -> tuple[Array, Array, Array]:
    x, y = pairing.paired(call.name, "y", call.read("x"), call.read("y"))
    refuse_dates(call.name, x, y)
    if x.labels and y.labels and x.labels.is_named and y.labels.is_named:
        y = y.viewed(lambda array: np.broadcast_to(array, x.values.shape))
    if x.values.shape == y.values.shape:  # or else it is refused below
        x = x.but(missing=either(x.gaps(), y.gaps()), skips_nan=False)
    x, weights = _weighed(call, x, None)
    first, second = _sample(call, x), _sample(call, x.but(values=y.values))
    return counting.histogram2d(
        first, second, call["bins"], call["range"], call["density"], weights
    )


def bincount(call: Call) -> Array:
    data = call.read("x")
    refuse_dates(call.name, data)
    gaps = data.gaps()
    if data.values.dtype.kind == "f":
        data = data.but(values=operands.whole_numbers(data, gaps))
    data, weights = _weighed(call, data.but(missing=gaps, skips_nan=False), None)
    return counting.bincount(_sample(call, data), weights, call["minlength"], call["length"])


def _weighed(call: Call, data: Held, axis: Any) -> tuple[Held, Any]:
    """The input and its plain weights, in which a missing one is zero."""
    operands.refuse_rounded(call.name, data)
    given = call.container("weights")
    if given is not None:
        refuse_dates(call.name, given)
    piece = piece_of(call.name, data, axis, {"weights": given or call["weights"]})
    if given is None:
        return piece.data, piece.weights
    data, weights, shape = piece.data, piece.weights, piece.data.values.shape
    axes = listed_axes(axis, len(shape))
    is_along_axes = weights.ndim < len(shape) and weights.shape == tuple(shape[i] for i in axes)
    if not is_along_axes and (weights.ndim < len(shape) or not broadcasts_to(weights.shape, shape)):
        return data, weights
    if (gaps := given.gaps()) is not None:  # Such an element has no say in the range either.
        moved = piece_of(call.name, data, axis, {"weights": Held(gaps, labels=given.labels)})
        gaps = moved.weights
        if is_along_axes:
            kept = [i for i in range(len(shape)) if i not in axes]
            gaps = np.expand_dims(gaps.transpose(np.argsort(axes)), kept)
        data = data.but(missing=either(data.missing, np.broadcast_to(gaps, shape)))
    is_paired = given.labels and data.labels and not is_along_axes
    return data, np.broadcast_to(weights, shape) if is_paired else weights


def _sample(call: Call, data: Held) -> counting.Sample:
    skips_nan = data.skips_nan and data.values.dtype.kind not in "biu"
    missing = None if data.missing is None else np.broadcast_to(data.missing, data.values.shape)
    return counting.Sample(call.name, data.values, unless(missing), call["threads"], skips_nan)
