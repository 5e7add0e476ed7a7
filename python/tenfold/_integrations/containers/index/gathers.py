"""Gathers and copies, which move the mask as they move the values."""

import operator
from typing import Any

from tenfold._integrations.containers import operands, results
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held


def gather(call: Call) -> Any:
    data = call.read("a")
    operands.refuse_rounded(call.name, data)
    operands.check_stand_ins(call.name, data, call)
    plain = call.but(a=data.values)
    if indices := call.container("indices"):
        plain["indices"] = operands.as_indices(call.name, "indices", _arranged(call, indices, data))
    # In a plain result, NaN carries itself.
    gaps = data.gaps() if is_masked_array(call["out"]) and data.skips_nan else data.missing
    unfilled = {"fill_value": None} if "fill_value" in call else {}
    missing = None if gaps is None else plain(a=gaps, out=None, **unfilled)
    result = results.delivered(plain, missing, data.masks)
    return result if call["out"] is not None else results.like(result, data)


def _arranged(call: Call, indices: Held, data: Held) -> Held:
    """Indices pair with the data along the axes that they share, and do not choose along."""
    if indices.labels is None or data.labels is None:
        return indices
    rank, shared = data.values.ndim, []
    if call.name == "take_along_axis" and call["axis"] is not None and rank > 0:
        shared = [None if i == operator.index(call["axis"]) % rank else i for i in range(rank)]
    elif call.name == "gather_nd":
        batch = min(operator.index(call["batch_dims"]), rank)
        shared = [i if i < batch else None for i in range(indices.values.ndim)]
    if all(axis is None for axis in shared):
        return indices
    return pairing.arranged(call.name, "indices", indices, data.labels.along(shared))
