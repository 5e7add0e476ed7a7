"""Scatters and the gradient of take, which drop missing values."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.containers import operands, results
from tenfold._integrations.errors import errors_from
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, broadcasts_to, filled
from tenfold._typing import Array

Scatter = Callable[[Array, Any, Any, Any], object]  # of a target, values, op and include_self


def scatter(call: Call) -> Any:
    name, target, values, op = call.name, call["target"], call["values"], call["op"]
    data = results.data_of(target)
    if not isinstance(data, np.ndarray):
        call(indices=0, values=0)  # which refuses it
    indices, gaps = _read_indices(call), None
    if held := call.container("values"):
        operands.refuse_rounded(name, held)
        held = _beside_gather(call, "values", held, indices, data.ndim)
        values, gaps = held.values, held.gaps()
        if held.is_weak and values.dtype.kind in "iu" and data.dtype.kind in "iu":
            values = _as_integers(name, filled(values, gaps, 0).tolist(), op, data.dtype)
    has_absent = data is not target and np.ma.getmask(target).any()

    def write(into: Array, what: Any, how: Any, keeps: Any) -> object:
        return call(target=into, indices=indices.values, values=what, op=how, include_self=keeps)

    writer: Scatter = write
    with errors_from(name):
        if gaps is not None and op == "sum" and call["include_self"] and not has_absent:
            values = _without_effect_on_a_sum(values, gaps)
        elif gaps is not None:
            writer = _dropping(call, data, indices.values, gaps)
        if has_absent:
            _into_masked(call, writer, data, values)
        else:
            writer(data, values, op, call["include_self"])
    return target


def take_gradient(call: Call) -> Any:
    grad, indices = call.read("grad"), _read_indices(call)
    operands.refuse_rounded(call.name, grad)
    grad = _beside_gather(call, "grad", grad, indices, grad.values.ndim - indices.values.ndim + 1)
    values = _without_effect_on_a_sum(grad.values, grad.gaps())
    return results.delivered(call.but(grad=values, indices=indices.values), None, False)


def _read_indices(call: Call) -> Held:
    if held := call.container("indices"):
        return held.but(values=operands.as_indices(call.name, "indices", held))
    return Held(_inputs.as_indices(call.name, call["indices"]))


def _beside_gather(call: Call, role: str, values: Held, indices: Held, target_rank: int) -> Held:
    """Paired with the gather that the call inverts. Only the axes of its indices have labels."""
    if values.labels is None or indices.labels is None:
        return values
    own: list[int | None] = list(range(indices.values.ndim))
    before = after = 0
    if call.name == "scatter_nd" and own:
        own, after = own[:-1], target_rank - indices.values.shape[-1]
    elif call.name != "scatter_along_axis" and call["axis"] is not None and target_rank > 0:
        before = operator.index(call["axis"]) % target_rank
        after = target_rank - before - 1
    gather = indices.labels.along([*[None] * before, *own, *[None] * after])
    return pairing.arranged(call.name, role, values, gather)


def _without_effect_on_a_sum(values: Array, gaps: Array | None) -> Array:
    """Adding -0 keeps even the sign of a zero."""
    return filled(values, gaps, complex(-0.0, -0.0) if values.dtype.kind == "c" else -0.0)


def _dropping(call: Call, target: Array, indices: Array, gaps: Array) -> Scatter:
    """Any scatter as one by coordinates, which lists only the values that are there."""
    name, axis, mode, threads = call.name, call["axis"], call["mode"], call["threads"]
    # The gather checks the indices, where an error can still give their positions.
    blank = np.broadcast_to(False, target.shape)
    if name == "scatter_reduce":
        shape = np.shape(_core.take(blank, indices, axis, None, mode, None, None))
    elif name == "scatter_along_axis":
        shape = np.shape(_core.take_along_axis(blank, indices, axis, None, mode, None, threads))
    else:
        shape = np.shape(_core.gather_nd(blank, indices, 0, None, mode, None, threads))
    if not broadcasts_to(gaps.shape, shape):
        raise ValueError(f"{name}: values of shape {gaps.shape} must broadcast to {shape}")
    kept = ~np.broadcast_to(gaps, shape)
    is_flat = (axis is None and name != "scatter_nd") or target.ndim == 0
    along = [indices] if is_flat else _coordinates(name, target.shape, indices, axis, shape)
    dtype = np.uint64 if indices.dtype.kind == "u" else np.int64
    listed = np.empty((np.count_nonzero(kept), len(along)), dtype)
    for column, coordinates in zip(listed.T, along, strict=True):
        column[:] = np.broadcast_to(coordinates, shape)[kept]

    def write(into: Array, values: Any, op: Any, include_self: Any) -> None:
        there = np.broadcast_to(values, shape)[kept]
        if is_flat:
            _core.scatter_reduce(into, listed[:, 0], there, op, None, mode, include_self, threads)
        else:
            _core.scatter_nd(into, listed, there, op, mode, include_self, threads)

    return write


def _coordinates(
    name: str, target: tuple[int, ...], indices: Array, axis: Any, shape: tuple[int, ...]
) -> list[Array]:
    """For each axis of the target, an array that broadcasts to the gather's shape."""
    rank, positions = len(target), list(np.indices(shape, sparse=True))
    if name == "scatter_nd":
        batch, after = indices.ndim - 1, rank - indices.shape[-1]
        given = [column[(..., *[None] * after)] for column in np.moveaxis(indices, -1, 0)]
        return [*map(np.asarray, given), *positions[batch:]]
    axis = operator.index(axis) % rank
    if name == "scatter_along_axis":
        # The target is itself broadcast along its axes of length 1.
        others = np.indices([1 if i == axis else n for i, n in enumerate(target)], sparse=True)
        return [indices if i == axis else own for i, own in enumerate(others)]
    along_axis = indices[(..., *[None] * (rank - axis - 1))]
    return [*positions[:axis], along_axis, *positions[axis + indices.ndim :]]


def _into_masked(call: Call, write: Scatter, data: Array, values: Any) -> None:
    """A masked element is left out too: one that receives values starts without its own."""
    target, op, include_self = call["target"], call["op"], call["include_self"]
    absent = np.ma.getmaskarray(target)
    received = np.zeros(data.shape, bool)
    write(received, True, "assign", True)
    if op == "assign" or not include_self:
        write(data, values, op, include_self)
    else:
        started = absent & received
        fresh = _without_own(call.name, write, data, values, op, started)
        write(data, values, op, True)
        data[started] = fresh
    target.mask = absent & ~received


def _without_own(
    name: str, write: Scatter, data: Array, values: Any, op: Any, chosen: Array
) -> Array:
    """What the chosen elements would become with include_self=False."""
    if op in ("min", "max") and data.dtype.kind in "iu":
        values = _as_integers(name, values, op, data.dtype)
        if values.dtype.kind in "iu":  # Only the winners that are chosen need fit the target.
            winners = np.zeros(data.shape, values.dtype)
            write(winners, values, op, False)
            fitted = data[chosen]
            places = np.arange(len(fitted))
            _core.scatter_reduce(fitted, places, winners[chosen], op, None, "raise", False, None)
            return fitted
    fresh = data.copy("K")
    write(fresh, values, op, False)
    return fresh[chosen]


def _as_integers(name: str, values: Any, op: Any, target: np.dtype[Any]) -> Array:
    """Python's must fit the target, or for an extreme the widest type of its kind."""
    dtype = np.dtype(f"{target.kind}8") if op in ("min", "max") else target.newbyteorder("=")
    return _inputs.as_values(name, values, dtype)
