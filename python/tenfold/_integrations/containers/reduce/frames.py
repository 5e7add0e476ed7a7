"""Keeps the integer columns of a frame exact beside its floating ones, or raises."""

from typing import Any

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers import operands
from tenfold._integrations.containers.pieces import Piece
from tenfold._integrations.containers.reduce.emptiness import Outcome, Reduction
from tenfold._integrations.unpacking.held import Held, IntegerColumns
from tenfold._integrations.unpacking.stacking import differs
from tenfold._typing import Array

_WRAPPING = ("total", "squares")  # the kinds of result that wrap in 64 bits for integers
# These may lie wholly in the digits that rounding drops.
_CANCELLING = ("variance", "mean", "difference")


def can_be_redone(reduction: Reduction) -> bool:
    """Whether integers in their own type give more, and can do without `initial`."""
    if reduction.op.gives in _WRAPPING:
        return "initial" not in reduction.options
    return reduction.op.gives not in ("count", "truth")


def may_have_rounded(integers: IntegerColumns, result: Any) -> bool:
    """Whether the common type may not have sufficed for this result."""
    return integers.rounded or _is_large(np.asarray(result), integers.common)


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


def put_columns(operation: str, kind: str, result: Array, columns: list[int], own: Outcome) -> None:
    """Replace what the common type gave for some columns by what their own did."""
    exact, missing = own
    rough = result[..., columns]
    trusted = np.ones(rough.shape, bool) if missing is None else ~missing
    if kind == "difference" and exact.dtype.kind == "i":  # Read as unsigned, they have not wrapped.
        exact = exact.view(exact.dtype.str.replace("i", "u"))
    with np.errstate(all="ignore"):
        converted = exact.astype(result.dtype)
        if kind == "extreme":  # or else `initial` has won
            trusted &= converted == rough
        if exact.dtype.kind in "iu" and result.dtype.kind in "fc":
            wrapped = abs(rough - exact) >= 2.0**63 if kind in _WRAPPING else False
            is_rounded = np.where(wrapped, ~_wraps_to(rough, exact), differs(exact, converted))
            if np.any(is_rounded & trusted):
                raise operands.would_round(operation, result.dtype)
            trusted &= np.logical_not(wrapped)
    result[..., columns] = np.where(trusted, converted, rough)


def check_result(
    operation: str, integers: IntegerColumns, kind: str, result: Any, keeps_columns: bool
) -> None:
    """For one that was computed in the common type. Its last axis may still be the columns."""
    is_wrong = integers.rounded and kind in _CANCELLING
    if kind in (*_WRAPPING, "extreme", "index"):
        whole = np.asarray(result)
        if keeps_columns and not integers.alone:
            whole = whole[..., integers.positions]
        is_large = _is_large(whole, integers.common)
        if kind == "extreme":
            is_wrong = integers.rounded and is_large
        else:
            is_wrong = integers.rounded or (is_large and (integers.alone or keeps_columns))
    if is_wrong:
        raise operands.would_round(operation, integers.common)


def _wraps_to(rough: Array, wrapped: Array) -> Array:
    """Where a float is surely the exact total, of which `wrapped` has the lowest 64 bits."""
    floats = np.real(rough).astype(np.float64)
    is_told = abs(floats) < 2.0 ** (63 + np.finfo(rough.dtype).nmant)
    low = np.fmod(abs(floats), 2.0**64).astype(np.uint64)
    same: Array = is_told & (np.where(floats < 0, -low, low) == wrapped.astype(np.uint64))
    return same


def _is_large(result: Array, common: np.dtype[Any]) -> bool:
    if result.dtype.kind not in "fc":
        return False
    limit = np.float64(2) ** (np.finfo(np.promote_types(result.dtype, common)).nmant + 1)
    return bool(np.any(np.isfinite(result) & (abs(result) >= limit)))
