"""Keeps the integer columns of a frame exact beside its floating ones, or raises."""

from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers import operands
from tenfold._integrations.containers.pieces import Piece
from tenfold._integrations.containers.reduce.emptiness import Reduction
from tenfold._integrations.unpacking.held import Held
from tenfold._integrations.unpacking.stacking import differs
from tenfold._reduce.operations import (
    ARG_FORMS,
    COUNTS,
    DIFFERENCES,
    EXTREMES,
    MEANS,
    TRUTHS,
    VARIANCES,
    names_with,
)
from tenfold._typing import Array

_WRAPPING = names_with("kTotal", "kSquares")  # whose results for integers wrap in 64 bits
# Their results may lie wholly in the digits that rounding drops.
_CANCELLING = VARIANCES | MEANS | DIFFERENCES


def can_be_redone(reduction: Reduction) -> bool:
    """Whether integers in their own type give more, and can do without `initial`."""
    if reduction.base in COUNTS | TRUTHS:
        return False
    return reduction.base not in _WRAPPING or "initial" not in reduction.options


def has_large_integers(frame: Held, result: Any) -> bool:
    """Whether the common type may not have sufficed for this result."""
    is_rounded = frame.integers is not None and frame.integers.rounded
    return is_rounded or _may_be_rounded(np.asarray(result), frame.values.dtype)


def piece_for(frame: Piece, columns: list[int], block: Held) -> Piece:
    """Some columns in their own type, for a reduction down them."""
    width = frame.data.values.shape[1]

    def cut(operand: Any, least_rank: int = 1) -> Any:
        if operand is None:
            return None
        array = _inputs.as_array(frame.operation, operand)
        spans_columns = array.ndim >= least_rank and array.shape[-1] == width
        return array[..., columns] if spans_columns else array

    # With masks, the slices that are left empty are reported rather than refused.
    data = block.but(missing=cut(frame.data.missing), masks=True)
    where, weights, mean = cut(frame.where), cut(frame.weights, 2), cut(frame.mean)
    return Piece(frame.operation, data, where, weights, frame.labels, mean)


def put_columns(
    operation: str, op: str, result: Array, columns: list[int], exact: Array, missing: Array | None
) -> None:
    """Replace what the common type gave for some columns by what their own did."""
    rough = result[..., columns]
    trusted = np.ones(rough.shape, bool) if missing is None else ~missing
    if op in DIFFERENCES and exact.dtype.kind == "i":  # Read as unsigned, they have not wrapped.
        exact = exact.view(exact.dtype.str.replace("i", "u"))
    with np.errstate(all="ignore"):
        converted = exact.astype(result.dtype)
        if op in EXTREMES:  # or else `initial` has won
            trusted &= converted == rough
        if exact.dtype.kind in "iu" and result.dtype.kind in "fc":
            wrapped = abs(rough - exact) >= 2.0**63 if op in _WRAPPING else False
            is_rounded = np.where(wrapped, ~_wraps_to(rough, exact), differs(exact, converted))
            if np.any(is_rounded & trusted):
                raise operands.would_round(operation, result.dtype)
            trusted &= np.logical_not(wrapped)
    result[..., columns] = np.where(trusted, converted, rough)


def check_result(operation: str, frame: Held, op: str, result: Any, keeps_columns: bool) -> None:
    """For one that was computed in the common type. Its last axis may still be the columns."""
    integers = frame.integers
    if integers is not None and integers.rounded and op in _CANCELLING:
        raise operands.would_round(operation, frame.values.dtype)
    if integers is None or op not in _WRAPPING | EXTREMES | ARG_FORMS:
        return
    whole = np.asarray(result)
    if keeps_columns and not integers.alone:
        whole = whole[..., integers.positions]
    is_large = _may_be_rounded(whole, frame.values.dtype)
    if op in EXTREMES:
        is_wrong = integers.rounded and is_large
    else:
        is_wrong = integers.rounded or (is_large and (integers.alone or keeps_columns))
    if is_wrong:
        raise operands.would_round(operation, frame.values.dtype)


def check_pair(operation: str, a: Held, b: Held, result: Any, keeps_columns: bool) -> None:
    """Beside floats, the integer columns give no integer result."""
    for frame, other in (a, b), (b, a):
        if frame.integers and (other.integers or other.values.dtype.kind in "biu"):
            is_kept = keeps_columns and np.shape(result)[-1:] == frame.values.shape[-1:]
            check_result(operation, frame, "sum", result, is_kept)


def _wraps_to(rough: Array, wrapped: Array) -> Array:
    """Where a float is surely the exact total, of which `wrapped` has the lowest 64 bits."""
    floats = np.real(rough).astype(np.float64)
    is_told = abs(floats) < 2.0 ** (63 + np.finfo(rough.dtype).nmant)
    low = np.fmod(abs(floats), 2.0**64).astype(np.uint64)
    same: Array = is_told & (np.where(floats < 0, -low, low) == wrapped.astype(np.uint64))
    return same


def _may_be_rounded(result: Array, common: np.dtype[Any]) -> bool:
    if result.dtype.kind not in "fc":
        return False
    limit = np.float64(2) ** (np.finfo(np.promote_types(result.dtype, common)).nmant + 1)
    return bool(np.any(np.isfinite(result) & (abs(result) >= limit)))


def summary_of(frame: Held) -> Held:
    """All that `check_result` needs. An Accumulator has only the common type, even down columns."""
    assert frame.integers is not None
    return Held(np.empty(0, frame.values.dtype), integers=frame.integers._replace(blocks=()))
