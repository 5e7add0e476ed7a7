"""One array from several: the columns of a frame, the items of a list, or codes and their keys."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tenfold._integrations.unpacking.held import (
    AxisLabel,
    Held,
    IntegerColumns,
    Labels,
    converted_exactly,
    either,
)
from tenfold._integrations.unpacking.refusals import remedy_for_objects
from tenfold._integrations.unpacking.units import common_unit
from tenfold._typing import Array


def stacked(operation: str, items: Sequence[Held]) -> Held:
    """Along a new first axis, in their common type, and without labels."""
    if len(shapes := {item.values.shape for item in items}) > 1:
        raise ValueError(f"{operation}: items of the shapes {sorted(shapes)} make no array")
    dtype = _common_type(operation, items)
    values = np.empty((len(items), *items[0].values.shape), dtype)
    skips_nan = all(item.skips_nan for item in items)
    missing = None
    for i, item in enumerate(items):
        values[i] = (
            _in_common_unit(operation, item.values, dtype) if item.has_dates else item.values
        )
        gaps = item.missing if skips_nan else item.gaps()
        if gaps is not None:
            missing = np.zeros(values.shape, gaps.dtype) if missing is None else missing
            missing[i] = gaps
    integers = None
    if dtype.kind in "fc" and any(item.integers or _has_integers(item) for item in items):
        rounded = any(_is_rounded(item, values[i]) for i, item in enumerate(items))
        integers = IntegerColumns(dtype, (), rounded, all(map(_has_integers, items)))
    masks, unit = any(item.masks for item in items), common_unit(operation, items)
    return Held(values, missing, skips_nan, masks, integers=integers, unit=unit)


def as_frame(operation: str, columns: Sequence[Held], names: Sequence[object]) -> Held:
    """Side by side, each contiguous."""
    for name, column in zip(names, columns, strict=True):
        if column.values.dtype.kind == "O":
            raise TypeError(
                f"{operation}: the column {name!r} has the type object, which is not supported; "
                f"select the numeric columns, or {remedy_for_objects(column.values)}"
            )
    firsts: dict[str, str] = {}
    for name, column in zip(names, columns, strict=True):
        firsts.setdefault(_kind_of(column.values.dtype), f"{name!r} ({column.values.dtype})")
    if len(firsts) > 1:
        raise TypeError(
            f"{operation}: the columns {' and '.join(firsts.values())} have no common type; "
            "select one kind of column"
        )
    frame = stacked(operation, columns).viewed(lambda array: array.swapaxes(0, 1))
    if frame.integers is None or frame.values.ndim != 2:
        return frame
    positions: dict[np.dtype[Any], list[int]] = {}
    for i, column in enumerate(columns):
        if _has_integers(column):
            positions.setdefault(column.values.dtype, []).append(i)
    blocks = tuple(
        (own, stacked(operation, [columns[i] for i in own]).viewed(np.transpose))
        for own in positions.values()
    )
    every = tuple(i for own in positions.values() for i in own)
    return frame.but(integers=frame.integers._replace(blocks=blocks, positions=every))


def as_unindexed_frame(operation: str, columns: list[Held], names: list[str], rows: int) -> Held:
    """A frame of Arrow or Polars, which names its columns but has no index for its rows."""
    if not columns:
        return Held(np.empty((rows, 0)))
    frame = as_frame(operation, columns, names)
    inner = [AxisLabel()] * (frame.values.ndim - 2)
    return frame.but(labels=Labels((AxisLabel(), AxisLabel(keys=tuple(names)), *inner)))


def refuse_own_order(operation: str, keys: Held) -> None:
    """For the keys of an ordered categorical, which are read as the values that they are."""
    values = keys.values
    if values.dtype.kind in "biufmM" and np.any(values[1:] < values[:-1]):
        raise TypeError(
            f"{operation}: the order of these categories is not that of their values, and would be "
            "ignored; pass their codes to follow it, or convert them to plain values"
        )


def decoded(keys: Held, codes: Array, missing: Array | None) -> Held:
    """The keys that `codes` choose, as in a categorical."""
    if len(keys.values) == 0:
        return Held(np.zeros(codes.shape, keys.values.dtype), missing, unit=keys.unit)
    chosen = keys.viewed(lambda array: array.take(codes, mode="clip"))
    return Held(chosen.values, either(chosen.missing, missing), unit=keys.unit)


def _kind_of(dtype: np.dtype[Any]) -> str:
    return dtype.kind if dtype.kind in "mMSU" else "number"


def _common_type(operation: str, items: Sequence[Held]) -> np.dtype[Any]:
    types = {item.values.dtype for item in items if not is_bare_gap(item)}
    types = types or {np.dtype(float) if not items[0].has_dates else items[0].values.dtype}
    if len(set(map(_kind_of, types))) > 1:
        listed = " and ".join(sorted(map(str, types)))
        raise TypeError(f"{operation}: {listed} have no common type; select one kind of column")
    try:
        return np.result_type(*types)
    except (TypeError, OverflowError) as error:
        if any(t.kind not in "mM" for t in types):
            raise
        listed = " and ".join(sorted(map(str, types)))
        raise type(error)(
            f"{operation}: {listed} have no common type; convert them to one unit first"
        ) from None


def is_bare_gap(item: Held) -> bool:
    """Such as np.ma.masked or pd.NaT, which have no type of their own."""
    return item.values.ndim == 0 and item.values.dtype.kind in "bM" and item.gaps() is not None


def _in_common_unit(operation: str, dates: Array, dtype: np.dtype[Any]) -> Array:
    if dates.dtype == dtype:
        return dates
    if (converted := converted_exactly(dates, dtype)) is None:
        raise OverflowError(
            f"{operation}: {dtype}, the common type, cannot hold every {dates.dtype}; "
            "convert them to one unit first"
        )
    return converted


def _has_integers(item: Held) -> bool:
    return item.values.dtype.kind in "biu"


def _is_rounded(item: Held, converted: Array) -> bool:
    if item.integers is not None:
        return item.integers.rounded
    if item.values.dtype.kind not in "iu" or item.values.itemsize < 8:
        return False  # NumPy promotes narrower ones to a type that holds them
    changed = differs(item.values, converted)
    return bool(np.any(changed if item.missing is None else changed & ~item.missing))


def differs(integers: Array, converted: Array) -> Array:
    """Where floats are not the integers that they were converted from."""
    floats = np.real(converted)
    beyond = floats >= np.float64(np.iinfo(integers.dtype).max + 1)
    changed: Array = beyond | (np.where(beyond, 0, floats).astype(integers.dtype) != integers)
    return changed
