"""What a gap means in each kind of further operand."""

from typing import Any

import numpy as np

from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.held import Held, filled
from tenfold._integrations.unpacking.units import common_unit, unit_of
from tenfold._typing import Array


def is_given(value: Any) -> bool:
    return value is not None and type(value).__name__ != "_NoValueType"


def whole_numbers(held: Held, gaps: Array | None) -> Array:
    """With zero in the gaps. pandas and xarray make floats of integers and bools to hold NaN."""
    values = filled(held.values, gaps, 0)
    if not held.skips_nan or values.dtype.kind != "f":
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if np.array_equal(whole, values) else values


def as_labels(held: Held) -> Array:
    """A missing one is negative, and so in no group."""
    gaps = held.gaps()
    labels = whole_numbers(held, gaps)
    if gaps is None or labels.dtype.kind not in "iu":
        return labels
    if labels.dtype.kind == "u":  # one that is too large stays so
        labels = np.minimum(labels.astype(np.uint64), np.uint64(2**63 - 1)).astype(np.int64)
    return filled(labels, gaps, -1)


def as_indices(operation: str, role: str, held: Held) -> Array:
    if (gaps := held.gaps()) is not None:
        position = tuple(map(int, np.unravel_index(np.argmax(gaps), gaps.shape)))
        raise ValueError(
            f"{operation}: {role} is missing or under a mask at {position}; fill or drop that"
        )
    return held.values


def refuse_rounded(operation: str, held: Held) -> None:
    if held.integers and held.integers.rounded:
        raise would_round(operation, held.values.dtype)


def would_round(operation: str, dtype: np.dtype[Any]) -> ValueError:
    return ValueError(
        f"{operation}: {dtype}, the common type of the columns, would round an exact integer; "
        "pass the integer columns apart, or convert them to floats first"
    )


def check_stand_ins(operation: str, data: Held, options: dict[str, Any]) -> None:
    """Raise if `initial` or `fill_value`, which stand beside the values, have another unit."""
    if unit_of(data) is not None:
        found = (reading.unpack(operation, options.get(key)) for key in ("initial", "fill_value"))
        common_unit(operation, [data, *(held for held in found if held is not None)])
