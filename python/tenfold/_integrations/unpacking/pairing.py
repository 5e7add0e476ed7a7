"""Pairs two labelled operands: by dimension name where both have names, and else by position."""

from collections.abc import Sequence

import numpy as np

from tenfold._integrations.unpacking.coordinates import same_coordinate, same_keys
from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels

_ADVICE = "align them first, or pass plain arrays to pair them by position"


def widened(first: Held, second: Held) -> Held:
    """`first`, broadcast along the dimensions of `second` that are new to it."""
    if first.labels is None or second.labels is None:
        return first
    own = [axis.name for axis in first.labels.axes]
    new = [i for i, axis in enumerate(second.labels.axes) if axis.name not in (None, *own)]
    if not new or None in own:
        return first
    axes = (*first.labels.axes, *(second.labels.axes[i] for i in new))
    shape = (*first.values.shape, *(second.values.shape[i] for i in new))
    first = first.but(labels=first.labels._replace(axes=axes))
    return first.viewed(lambda array: np.broadcast_to(array[(..., *[None] * len(new))], shape))


def paired(
    operation: str, role: str, first: Held, second: Held, axes: Sequence[int] | None = None
) -> tuple[Held, Held]:
    """As `arranged`. `first` is widened, and has the labels of both for a third to meet."""
    first = widened(first, second)
    second = arranged(operation, role, second, first, axes)
    return with_labels_of(first, second), second


def arranged(
    operation: str, role: str, operand: Held, other: Held, axes: Sequence[int | None] | None = None
) -> Held:
    """`operand` with its axes where those of `other` lie, after checking that their labels agree.

    Without names, its axes stand beside `axes` of `other`, by default as they would broadcast.
    """
    if operand.labels is None or other.labels is None:
        return operand
    own, theirs = operand.labels.axes, other.labels.axes
    if any(axis.name is not None for axis in own) and any(a.name is not None for a in theirs):
        if own[0].name is None and (added := len(own) - len(theirs)) > 0:  # as a list of them has
            theirs = (labels := padded(other.labels, len(own))).axes
            other = Held(other.values[(None,) * added], labels=labels)
        places = _places_by_name(operation, role, own, theirs)
        _check(operation, role, operand, other, places)
        return _moved(operand, places, len(theirs))
    if axes is None:
        axes = [
            place if place >= 0 else None for place in range(len(theirs) - len(own), len(theirs))
        ]
    _check(operation, role, operand, other, axes)
    return operand


def beside_frame(operation: str, role: str, column: Held, frame: Held, meant: int | None) -> Held:
    """A column, turned to lie along the axis of a frame that is `meant`, or that has its index."""
    axes = () if frame.labels is None else frame.labels.axes
    is_frame = len(axes) == 2 and all(axis.name is None for axis in axes)
    if not is_frame or column.values.ndim != 1 or column.masks:
        return column
    keys = None if column.labels is None else column.labels.axes[0].keys
    if meant is None:
        fits = [
            i
            for i, axis in enumerate(axes)
            if frame.values.shape[i] == len(column.values) and same_keys(keys, axis.keys)
        ]
        if keys is not None:
            fits = [i for i in fits if axes[i].keys is not None] or fits
        if len(fits) == 2 and len(column.values) > 1:
            raise ValueError(
                f"{operation}: {role} is ambiguous, as it fits both the rows and the columns; pass "
                "np.asarray(x)[:, None] for the rows, or np.asarray(x)[None] for the columns"
            )
        meant = fits[0] if fits else 1
    return _moved(column.but(labels=Labels((AxisLabel(keys=keys),))), [meant], 2)


def refuse_ambiguous(operation: str, role: str, operand: Held, extents: Sequence[float]) -> None:
    """Raise if a named dimension could lie along several axes, with these lengths and no names.

    xarray's `reduce` hands over the bare values of its array, but the keywords as they are.
    """
    axes = () if operand.labels is None else operand.labels.axes
    for axis, extent in zip(axes, operand.values.shape, strict=False):
        if axis.name is not None and extent > 1 and extents.count(extent) > 1:
            raise ValueError(
                f"{operation}: {role} has the dimension {axis.name!r}, which fits several axes of "
                "an input that has no names; pass the DataArray x itself as the input, or a plain "
                "array whose axes lie as x's do, such as w.reindex_like(x).broadcast_like(x).data"
            )


def is_unindexed_frame(held: Held) -> bool:
    """As those of Arrow and Polars are, which name only their columns."""
    axes = () if held.labels is None else held.labels.axes
    return len(axes) == 2 and axes[0].keys is None and isinstance(axes[1].keys, tuple)


def agreed(operation: str, known: Held | None, added: Held | None) -> Held | None:
    """The labels of two outlines of one result, which must be the same where both have any."""
    if known is None or added is None:
        return known or added
    assert known.labels is not None
    assert added.labels is not None
    if known.values.ndim != added.values.ndim:  # which the extension refuses
        return known
    for place, (own, new) in enumerate(zip(known.labels.axes, added.labels.axes, strict=True)):
        if None not in (own.name, new.name) and own.name != new.name:
            raise ValueError(
                f"{operation}: a piece has the dimension {new.name!r} as axis {place}, where "
                f"others have {own.name!r}; transpose or {_ADVICE}"
            )
    _check(operation, "a piece", added, known, range(known.values.ndim))
    is_named = any(axis.name is not None for axis in known.labels.axes)
    return with_labels_of(known, added) if is_named else with_labels_of(added, known)


def padded(labels: Labels, rank: int) -> Labels:
    """After broadcasting has added axes in front."""
    return labels._replace(axes=(AxisLabel(),) * (rank - len(labels.axes)) + labels.axes)


def outline(held: Held, chosen: Sequence[int | None]) -> Held:
    """Some axes of an operand, only to pair with. None stands for an axis that has no labels."""
    blank = np.broadcast_to(False, [1 if i is None else held.values.shape[i] for i in chosen])
    if held.labels is None:
        return Held(blank)
    axes = tuple(AxisLabel() if i is None else held.labels.axes[i] for i in chosen)
    names = {axis.name for axis in axes}
    coordinates = held.labels.coordinates.items()
    kept = {name: each for name, each in coordinates if names.issuperset(each.dims)}
    return Held(blank, labels=Labels(axes, kept))


def _places_by_name(
    operation: str, role: str, own: Sequence[AxisLabel], theirs: Sequence[AxisLabel]
) -> list[int]:
    """Axes that `theirs` does not name take its unnamed ones, as they would broadcast."""
    named = {axis.name: i for i, axis in enumerate(theirs) if axis.name is not None}
    free = [i for i, axis in enumerate(theirs) if axis.name is None]
    places = []
    for axis in reversed(own):
        if axis.name not in named and not free:
            raise ValueError(
                f"{operation}: {role} has the dimension {axis.name!r}, which is not among "
                f"{tuple(named)}; {_ADVICE}"
            )
        places.append(named[axis.name] if axis.name in named else free.pop())
    if len(set(places)) < len(places):
        raise ValueError(f"{operation}: {role} has one dimension twice; rename and {_ADVICE}")
    return places[::-1]


def _check(
    operation: str, role: str, operand: Held, other: Held, places: Sequence[int | None]
) -> None:
    assert operand.labels is not None
    assert other.labels is not None
    for i, (axis, place) in enumerate(zip(operand.labels.axes, places, strict=True)):
        if place is None:
            continue
        partner = other.labels.axes[place]
        what = f"axis {place}" if partner.name is None else repr(partner.name)
        extents = operand.values.shape[i], other.values.shape[place]
        if axis.name is not None and axis.name == partner.name and extents[0] != extents[1]:
            raise ValueError(
                f"{operation}: {role} has {extents[0]} elements along {what}, but the other "
                f"operand has {extents[1]}; {_ADVICE}"
            )
        if not same_keys(axis.keys, partner.keys):
            raise ValueError(
                f"{operation}: the index of {role} differs from the other operand's along {what}; "
                f"{_ADVICE}"
            )
    for name, own in operand.labels.coordinates.items():
        theirs = other.labels.coordinates.get(name)
        if theirs is not None and not same_coordinate(own, theirs):
            raise ValueError(
                f"{operation}: the coordinate {name!r} of {role} differs from the other "
                f"operand's; {_ADVICE}"
            )


def _moved(operand: Held, places: Sequence[int], rank: int) -> Held:
    assert operand.labels is not None
    order = sorted(range(len(places)), key=places.__getitem__)
    new_axes = (..., *(slice(None) if place in places else None for place in range(rank)))
    labels = dict(zip(places, operand.labels.axes, strict=True))
    axes = tuple(labels.get(place, AxisLabel()) for place in range(rank))
    moved = operand.viewed(lambda array: array.transpose(order)[new_axes])
    return moved.but(labels=operand.labels._replace(axes=axes))


def with_labels_of(first: Held, second: Held) -> Held:
    """`first` with the keys and coordinates that only `second` has, once they have been paired."""
    if first.labels is None or second.labels is None:
        return first
    own, theirs = first.labels.axes, second.labels.axes
    if len(own) != len(theirs):
        return first
    axes = tuple(
        axis if axis.keys is not None else axis._replace(keys=partner.keys)
        for axis, partner in zip(own, theirs, strict=True)
    )
    coordinates = {**second.labels.coordinates, **first.labels.coordinates}
    return first.but(labels=Labels(axes, coordinates))
