"""Gathers, which move the mask as they move the values."""

import operator
from functools import partial
from typing import Any

from tenfold._integrations.containers import operands, results
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking import pairing, reading
from tenfold._integrations.unpacking.held import Held
from tenfold._typing import Function


def gather(function: Function, arguments: dict[str, Any]) -> Any:
    name, out = function.__name__, arguments.get("out")
    data = reading.read(name, arguments["a"])
    operands.refuse_rounded(name, data)
    operands.check_stand_ins(name, data, arguments)
    plain = dict(arguments)
    if (indices := reading.unpack(name, arguments["indices"])) is not None:
        indices = _arranged(name, indices, data, plain)
        plain["indices"] = operands.as_indices(name, "indices", indices)
    # In a plain result, NaN carries itself.
    gaps = data.gaps() if is_masked_array(out) and data.skips_nan else data.missing
    missing = None
    if gaps is not None:
        missing = function(**plain | {"a": gaps, "out": None, "fill_value": None})
    compute = partial(function, **plain | {"a": data.values})
    result = results.delivered(name, compute, missing, data.masks, out)
    return result if out is not None else results.like(result, data)


def _arranged(name: str, indices: Held, data: Held, arguments: dict[str, Any]) -> Held:
    """Indices pair with the data along the axes that they share, and do not choose along."""
    if indices.labels is None or data.labels is None:
        return indices
    rank, shared = data.values.ndim, []
    if name == "take_along_axis" and (axis := arguments.get("axis", -1)) is not None and rank > 0:
        shared = [None if i == operator.index(axis) % rank else i for i in range(rank)]
    elif name == "gather_nd":
        batch = min(operator.index(arguments.get("batch_dims", 0)), rank)
        shared = [i if i < batch else None for i in range(indices.values.ndim)]
    if all(axis is None for axis in shared):
        return indices
    return pairing.arranged(name, "indices", indices, pairing.outline(data, shared))
