"""Moving windows, which leave gaps out as they do NaN."""

from typing import Any

from tenfold import _core
from tenfold._integrations.containers import operands, results
from tenfold._integrations.containers.lines.gaps import masked_where_nan, refuse_dates, unless
from tenfold._integrations.unpacking.call import Call


def moving(call: Call) -> Any:
    data = call.read("a")
    refuse_dates(call.name, data)
    if call.name in ("move_var", "move_std"):
        operands.refuse_rounded(call.name, data)
    options = [call[key] for key in ("window", "min_count", "axis", "ddof", "center")]

    def compute(out: Any) -> Any:
        where = unless(data.missing)
        return _core.window(call.name, data.values, *options, out, call["threads"], where)

    result = masked_where_nan(call, data.masks, compute)
    return result if call["out"] is not None else results.like(result, data)
