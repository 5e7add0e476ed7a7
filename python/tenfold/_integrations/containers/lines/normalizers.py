"""Softmax and the norms, which leave a gap out of its line, and have one in its place."""

from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import operands, results
from tenfold._integrations.containers.lines.gaps import refuse_dates
from tenfold._integrations.containers.pieces import piece_of
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, broadcasts_to, either, filled


def normalized(call: Call) -> Any:
    name, data, axis = call.name, call.read("x"), call["axis"]
    refuse_dates(name, data)
    operands.refuse_rounded(name, data)
    affine = []
    for key in ("weight", "bias"):
        data, plain = _with_affine(call, key, data)
        affine.append(plain)
    axis = axis if "softmax" in name else -1
    piece = piece_of(name, data, axis, call)
    if piece.data.values.ndim > data.values.ndim:
        raise ValueError(f"{name}: where has a dimension that the input lacks")

    def compute(out: Any) -> Any:
        options = (call["eps"], out, piece.kept(), call["threads"])
        return _core.normalize(name, data.values, axis, *affine, *options)

    result = results.delivered(call, data.gaps(), data.masks, compute)
    return result if call["out"] is not None else results.like(result, data)


def _with_affine(call: Call, key: str, data: Held) -> tuple[Held, Any]:
    """A weight or a bias as a plain array. Where that is missing, so is the data."""
    if (held := call.container(key)) is None:
        return data, call[key]
    refuse_dates(call.name, held)
    paired, held = pairing.paired(call.name, key, data, held)
    shape = data.values.shape
    if paired.values.ndim > len(shape) or any(n != 1 for n in held.values.shape[:-1]):
        raise ValueError(f"{call.name}: {key} must lie along the last axis of the input alone")
    gaps = held.gaps()
    if gaps is not None and broadcasts_to(gaps.shape, shape):
        data = data.but(missing=either(data.missing, np.broadcast_to(gaps, shape)))
    return data.but(masks=data.masks or held.masks), filled(held.values, gaps, 0).reshape(-1)
