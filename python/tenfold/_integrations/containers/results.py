"""Shows what is missing in a result: by a mask, as NaN or NaT, or else with an error."""

from typing import Any

import numpy as np

from tenfold import _bfloat16
from tenfold._integrations.containers.masked_outputs import MasklessView
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held, as_numbers, broadcasts_to, can_be_nan
from tenfold._reduce.operations import REDUCE
from tenfold._typing import Array, Function

FILL_OR_CONVERT = "fill or drop the gaps first, or pass floats or a np.ma array"


def shown(
    operation: str, result: Any, missing: Array | None, masks: bool, remedy: str = FILL_OR_CONVERT
) -> Any:
    """A new result, which may be changed in place. With no axes it is a scalar, as in np.ma."""
    if missing is None and not masks:
        return result
    array = np.asarray(result)
    missing = _if_any(missing, array.shape)
    if masks and array.ndim == 0 and array.dtype.names is None:
        return result if missing is None else np.ma.masked
    if masks:
        # np.ma takes bfloat16 for raw bytes, so it is given the default of the other floats.
        fill = 1e20 if _bfloat16.matches(array.dtype) else None
        return np.ma.array(
            array, mask=False if missing is None else missing.copy(), fill_value=fill
        )
    if missing is None:
        return result
    _require_nan(operation, array.dtype, missing, remedy)
    array = array.copy() if array.ndim == 0 else array
    _write_nan(array, missing)
    return array[()]


def delivered(
    call: Call,
    missing: Array | None,
    masks: bool,
    compute: Function | None = None,
    remedy: str = FILL_OR_CONVERT,
) -> Any:
    """The result of the call, new or written into its `out`, with what is missing shown.

    ``compute(out=...)`` may stand in for the call.
    """
    operation, out, compute = call.name, call["out"], compute or call
    if out is None:
        return shown(operation, compute(out=None), missing, masks, remedy)
    data = data_of(out)
    shape = () if missing is None else missing.shape
    if not isinstance(data, np.ndarray) or not broadcasts_to(shape, data.shape):
        return compute(out=data)  # which refuses it
    missing = _if_any(missing, data.shape)
    receives_mask = is_masked_array(out)
    if call["accumulate"] and (masks or receives_mask):
        _accumulate(compute, missing, out, data)
    elif receives_mask:
        if missing is not None and isinstance(out, MasklessView):
            raise ValueError(
                f"{operation}: some of the result is masked, but out is a view of an array that "
                "has no mask; give that array one with .mask = False, and then take the view, "
                "or set out.mask = False if that array is a plain one"
            )
        mask = False if missing is None else missing.copy()  # which may be the mask of `out`
        compute(out=data)
        out.mask = mask
    elif missing is None:
        compute(out=data)
    elif masks:
        raise ValueError(
            f"{operation}: some of the result is masked, which a plain out cannot show; "
            "pass a np.ma array as out"
        )
    else:
        _require_nan(operation, data.dtype, missing, remedy)
        compute(out=data)
        _write_nan(data, missing)
    return out


def like(result: Any, *sources: Held) -> Any:
    """A masked result keeps the fill value of the first masked source of its type."""
    if not is_masked_array(result) or result.ndim == 0 or result.dtype.type is np.void:
        return result
    for source in sources:
        if source.masked_array is not None and source.values.dtype == result.dtype:
            fill_value = source.masked_array.fill_value
            with np.errstate(all="ignore"):  # A narrow type cannot hold its own default.
                is_raw = result.dtype.kind == "V" and isinstance(fill_value, bytes)
                if not is_raw and fill_value != result.fill_value:
                    result.fill_value = fill_value
            break
    return result


def store(call: Call, result: Array, out: Any) -> Any:
    """Write a finished result, with the checks and the conversions of a reduction's `out`."""
    operation, accumulate = call.name, call["accumulate"]
    if out is None:
        return result[()]
    if result.dtype.kind in "mM":
        if accumulate:
            raise TypeError(f"{operation}: accumulate does not apply to {result.dtype}")
        if not isinstance(out, np.ndarray) or out.dtype.newbyteorder("=") != result.dtype:
            raise TypeError(f"{operation}: out must be a NumPy array of {result.dtype}")
        result, out = as_numbers(result), as_numbers(out)
    op = "any" if result.dtype.kind == "b" else "sum"
    return REDUCE[op](result, (), None, out, False, True, accumulate, None)


def data_of(out: Any) -> Any:
    """The plain array behind a masked `out` or `target`."""
    return np.ma.getdata(out) if is_masked_array(out) else out


def _accumulate(compute: Function, missing: Array | None, out: Any, data: Array) -> None:
    """What is missing on either side is left out of the addition."""
    absent = np.ma.getmaskarray(out)
    if not data.flags.writeable or (missing is None and not absent.any()):
        compute(out=data)
        return
    added = np.True_ if missing is None else ~missing
    total = data.copy("K")
    total[absent] = 0
    compute(out=total)
    np.copyto(data, total, where=added)
    if is_masked_array(out):
        out.mask = absent & ~added


def _if_any(missing: Array | None, shape: tuple[int, ...]) -> Array | None:
    if missing is None or not np.count_nonzero(missing) or 0 in shape:
        return None
    return missing if missing.shape == shape else np.broadcast_to(missing, shape)


def _require_nan(operation: str, dtype: np.dtype[Any], missing: Array, remedy: str) -> None:
    if not can_be_nan(dtype):
        first = [int(i) for i in np.unravel_index(np.argmax(missing), missing.shape)]
        raise ValueError(
            f"{operation}: the result is missing{f' at {first}' if first else ''}, which {dtype} "
            f"cannot show; {remedy}"
        )


def _write_nan(array: Array, missing: Array) -> None:
    nan = np.array("NaT" if array.dtype.kind in "mM" else np.nan, array.dtype)
    np.copyto(array, nan, where=missing)
