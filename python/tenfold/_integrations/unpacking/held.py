"""What every container is read as: values, a mask and labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tenfold import _bfloat16
from tenfold._typing import Array

NAT = -(2**63)  # what NaT is as a count of its unit
ZONED = "dates with a time zone"  # which are held as instants in UTC


class AxisLabel(NamedTuple):
    name: Hashable | None = None  # of an xarray dimension
    keys: Any = None  # a pandas index, or a tuple of column names
    length: int = 0  # of a dimension that has a name


class Labels(NamedTuple):
    axes: tuple[AxisLabel, ...]
    coordinates: Mapping[Hashable, Any] = {}  # xarray variables that are no axis's keys

    @property
    def is_named(self) -> bool:
        return any(axis.name is not None for axis in self.axes)

    def padded(self, rank: int) -> Labels:
        """After broadcasting has added axes in front."""
        return self._replace(axes=(AxisLabel(),) * (rank - len(self.axes)) + self.axes)

    def along(self, chosen: Sequence[int | None]) -> Labels:
        """Those of some axes. None stands for an axis that has no labels."""
        axes = tuple(AxisLabel() if i is None else self.axes[i] for i in chosen)
        names = {axis.name for axis in axes}
        return Labels(axes, {k: c for k, c in self.coordinates.items() if names.issuperset(c.dims)})

    def completed_by(self, other: Labels | None) -> Labels:
        """With the keys and coordinates that only `other` has, once the two have been paired."""
        if other is None or len(other.axes) != len(self.axes):
            return self
        axes = tuple(
            axis if axis.keys is not None else axis._replace(keys=partner.keys)
            for axis, partner in zip(self.axes, other.axes, strict=True)
        )
        return Labels(axes, {**other.coordinates, **self.coordinates})


class IntegerColumns(NamedTuple):
    """The integers of a frame whose common type is a floating one."""

    common: np.dtype[Any]
    blocks: tuple[tuple[list[int], Held], ...]  # of one type each, after their positions
    rounded: bool  # whether the common type has changed any
    alone: bool  # no column has floats
    positions: tuple[int, ...] = ()


@dataclass(eq=False)
class Held:
    """An argument as tenfold holds it, whichever library it came from."""

    values: Array  # arbitrary where they are missing
    missing: Array | None = None  # bools of the same shape
    skips_nan: bool = False  # NaN and NaT are missing too
    masks: bool = False  # it is np.ma's, so results are
    labels: Labels | None = None
    integers: IntegerColumns | None = None
    masked_array: Any = None  # that it was read from, for its fill value
    is_weak: bool = False  # a list of Python numbers and gaps, which may take another type
    unit: str | None = None  # as its `units` attribute states it, or ZONED

    @property
    def has_dates(self) -> bool:
        return self.values.dtype.kind in "mM"

    @property
    def may_have_gaps(self) -> bool:
        return self.missing is not None or (self.skips_nan and can_be_nan(self.values.dtype))

    @property
    def is_plain(self) -> bool:
        """Whether its values say all that there is to say, once operands have been paired."""
        return not (self.may_have_gaps or self.masks or self.has_dates or self.integers)

    def gaps(self) -> Array | None:
        """All that is missing, or None for nothing. Finding NaN reads all the values."""
        found = either(self.missing, find_nan(self.values) if self.skips_nan else None)
        return found if found is not None and np.count_nonzero(unbroadcast(found)) else None

    def but(self, **changes: Any) -> Held:
        """A copy with some fields changed."""
        return Held(**vars(self) | changes)

    def viewed(self, view: Any) -> Held:
        """With the same function applied to the values and to the mask."""
        missing = None if self.missing is None else view(self.missing)
        return self.but(values=view(self.values), missing=missing)


ReadInner = Callable[[str, Any], Held]


def can_be_nan(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fcmM" or _bfloat16.matches(dtype)


def find_nan(values: Array) -> Array | None:
    """Where NaN or NaT is, or None for nowhere."""
    if not can_be_nan(values.dtype):
        return None
    with np.errstate(invalid="ignore"):
        found = np.isnan(unbroadcast(values))
    return np.broadcast_to(found, values.shape) if found.any() else None


def as_numbers(values: Array) -> Array:
    """Dates as counts of their unit."""
    if values.dtype.kind not in "mM":
        return values
    return values.view(np.dtype(np.int64).newbyteorder(values.dtype.byteorder))


def converted_exactly(dates: Array, dtype: np.dtype[Any]) -> Array | None:
    """In another unit, or None if that cannot hold them. Older releases of NumPy would wrap."""
    try:
        converted = dates.astype(dtype)
        is_exact = np.array_equal(converted.astype(dates.dtype), dates, equal_nan=True)
    except OverflowError:
        return None
    return converted if is_exact else None


def unbroadcast(array: Array) -> Array:
    """A view with one element along each axis that only repeats it."""
    view: Array = array[(..., *(slice(None if stride else 1) for stride in array.strides))]
    return view


def either(one: Array | None, other: Array | None) -> Array | None:
    """The union of two masks, which takes no memory along axes where both repeat."""
    if one is None or other is None:
        return other if one is None else one
    shape = np.broadcast_shapes(one.shape, other.shape)
    return np.broadcast_to(unbroadcast(one) | unbroadcast(other), shape)


def broadcasts_to(shape: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    pairs = zip(reversed(shape), reversed(whole), strict=False)
    return len(shape) <= len(whole) and all(own in (1, extent) for own, extent in pairs)


def filled(values: Array, gaps: Array | None, filler: object) -> Array:
    """A copy with `filler` in the gaps, if there are any."""
    if gaps is None:
        return values
    copy = values.copy("K")
    np.copyto(copy, np.asarray(filler).astype(copy.dtype), where=gaps)
    return copy
