"""Pairs two labelled operands: by dimension name where both have names, and else by position."""

from collections.abc import Sequence

import numpy as np

from tenfold._integrations.unpacking.coordinates import same_keys
from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels

Places = Sequence[int | None]  # for each axis of one operand, that of the other beside it

_ADVICE = "align them first, or pass plain arrays to pair them by position"


def widened(first: Held, second: Held) -> Held:
    """`first`, broadcast along the dimensions of `second` that are new to it."""
    if first.labels is None or second.labels is None:
        return first
    own = [axis.name for axis in first.labels.axes]
    new = [axis for axis in second.labels.axes if axis.name not in (None, *own)]
    if not new or None in own:
        return first
    shape = (*first.values.shape, *(axis.length for axis in new))
    first = first.but(labels=first.labels._replace(axes=(*first.labels.axes, *new)))
    return first.viewed(lambda array: np.broadcast_to(array[(..., *[None] * len(new))], shape))


def paired(
    operation: str, role: str, first: Held, second: Held, axes: Sequence[int] | None = None
) -> tuple[Held, Held]:
    """As `arranged`. `first` is widened, and has the labels of both for a third to meet."""
    first = widened(first, second)
    if first.labels is None:
        return first, second
    second = arranged(operation, role, second, first.labels, axes)
    return first.but(labels=first.labels.completed_by(second.labels)), second


def arranged(
    operation: str, role: str, held: Held, other: Labels | None, axes: Places | None = None
) -> Held:
    """`held` with its axes where those of `other` lie, after checking that their labels agree.

    Without names, its axes stand beside `axes` of `other`, by default as they would broadcast.
    """
    if (own := held.labels) is None or other is None:
        return held
    if own.is_named and other.is_named:
        if own.axes[0].name is None:  # as a list of them has
            other = other.padded(len(own.axes))
        places = _places_by_name(operation, role, own.axes, other.axes)
        _check(operation, role, own, other, places)
        return _moved(held, own, places, len(other.axes))
    if axes is None:
        rank = len(other.axes)
        axes = [place if place >= 0 else None for place in range(rank - len(own.axes), rank)]
    _check(operation, role, own, other, axes)
    return held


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
    return _moved(column, Labels((AxisLabel(keys=keys),)), [meant], 2)


def refuse_ambiguous(operation: str, role: str, operand: Held, extents: Sequence[float]) -> None:
    """Raise if a named dimension could lie along several axes, with these lengths and no names.

    xarray's `reduce` hands over the bare values of its array, but the keywords as they are.
    """
    for axis in operand.labels.axes if operand.labels else ():
        if axis.length > 1 and extents.count(axis.length) > 1:
            raise ValueError(
                f"{operation}: {role} has the dimension {axis.name!r}, which fits several axes of "
                "an input that has no names; pass the DataArray x itself as the input, or a plain "
                "array whose axes lie as x's do, such as w.reindex_like(x).broadcast_like(x).data"
            )


def refuse_other_axes(operation: str, labels: Held, input_: Labels, grouped: Sequence[int]) -> None:
    """Raise if the labels of groups name dimensions of the input that are not being grouped."""
    places = {axis.name: i for i, axis in enumerate(input_.axes) if axis.name is not None}
    names = [axis.name for axis in labels.labels.axes] if labels.labels else []
    meant = tuple(places[name] for name in names if name in places)
    if len(meant) == len(grouped) and not set(meant) <= set(grouped):
        raise ValueError(
            f"{operation}: labels lies along {', '.join(map(repr, names))}, which is not what axis "
            f"groups; pass axis={meant[0] if len(meant) == 1 else meant}"
        )


def is_unindexed_frame(held: Held) -> bool:
    """As those of Arrow and Polars are, which name only their columns."""
    axes = () if held.labels is None else held.labels.axes
    return len(axes) == 2 and axes[0].keys is None and isinstance(axes[1].keys, tuple)


def agreed(operation: str, known: Labels | None, added: Labels | None) -> Labels | None:
    """The labels of one result, from those of two pieces, which agree where both have any."""
    if known is None or added is None or len(known.axes) != len(added.axes):
        return known or added  # The extension refuses another rank.
    for place, (own, new) in enumerate(zip(known.axes, added.axes, strict=True)):
        if None not in (own.name, new.name) and own.name != new.name:
            raise ValueError(
                f"{operation}: a piece has the dimension {new.name!r} as axis {place}, where "
                f"others have {own.name!r}; transpose or {_ADVICE}"
            )
    _check(operation, "a piece", added, known, range(len(known.axes)))
    return known.completed_by(added) if known.is_named else added.completed_by(known)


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


def _check(operation: str, role: str, own: Labels, other: Labels, places: Places) -> None:
    for axis, place in zip(own.axes, places, strict=True):
        if place is None:
            continue
        partner = other.axes[place]
        what = f"axis {place}" if partner.name is None else repr(partner.name)
        if axis.name is not None and axis.name == partner.name and axis.length != partner.length:
            raise ValueError(
                f"{operation}: {role} has {axis.length} elements along {what}, but the other "
                f"operand has {partner.length}; {_ADVICE}"
            )
        if not same_keys(axis.keys, partner.keys):
            raise ValueError(
                f"{operation}: the index of {role} differs from the other operand's along {what}; "
                f"{_ADVICE}"
            )
    for name, coordinate in own.coordinates.items():
        if not same_keys(coordinate, other.coordinates.get(name)):
            raise ValueError(
                f"{operation}: the coordinate {name!r} of {role} differs from the other "
                f"operand's; {_ADVICE}"
            )


def _moved(held: Held, labels: Labels, places: Sequence[int], rank: int) -> Held:
    """With `labels`, and each axis at its place among `rank` of them."""
    if held.labels is labels and list(places) == list(range(rank)):
        return held
    order = sorted(range(len(places)), key=places.__getitem__)
    new_axes = (..., *(slice(None) if place in places else None for place in range(rank)))
    sources = [places.index(place) if place in places else None for place in range(rank)]
    moved = held.viewed(lambda array: array.transpose(order)[new_axes])
    return moved.but(labels=labels.along(sources))
