"""What the functions of this family share: gaps as a mask, and results that are NaN in them."""

from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, find_nan
from tenfold._typing import Array, Function


def unless(missing: Array | None) -> Any:
    return True if missing is None else _core.Unless(missing)


def refuse_dates(function: str, *operands: Held) -> None:
    for held in operands:
        if held.has_dates:
            raise TypeError(
                f"{function}: the type {held.values.dtype} is not supported; pass numbers, such as "
                "(dates - start) / np.timedelta64(1, 's')"
            )


def masked_where_nan(call: Call, masks: bool, compute: Function) -> Any:
    """For a floating result that is NaN where too little is left. `compute` takes an ``out``."""
    out = call["out"]
    if not is_masked_array(out) and (out is not None or not masks):
        return compute(out)
    result = np.asarray(compute(None))
    return results.delivered(
        call, find_nan(result), masks, lambda out: results.store(call, result, out)
    )
