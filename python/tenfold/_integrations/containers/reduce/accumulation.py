"""What an Accumulator keeps beside its states, once a piece has had gaps or dates."""

from __future__ import annotations

import copy
import functools
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.containers.operands import check_stand_ins
from tenfold._integrations.containers.pieces import Piece, Read, listed_axes
from tenfold._integrations.containers.reduce import dates, frames
from tenfold._integrations.containers.reduce.tallies import Settings, Tallies, update
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.held import Held
from tenfold._integrations.unpacking.units import agreed_unit, unit_of
from tenfold._reduce.operations import ARG_FORMS, OF_INPUT_TYPE
from tenfold._typing import Array

_NAME = "Accumulator"


class Gaps:
    """What the pieces have said of themselves, and the results that follow from the tallies."""

    def __init__(self, settings: Settings, piece: Piece, whole_shape: Any) -> None:
        self._settings = settings
        self._dtype = piece.data.values.dtype.newbyteorder("=")
        self._rank, self._whole_shape = piece.data.values.ndim, whole_shape
        self._masks = False
        self._unit: str | None = None
        self._outline: Held | None = None  # of the kept axes, once a piece has had labels
        self._frames: list[Held] = []  # without elements: each kind that has come with integers
        self._reductions = settings.reductions(piece.weights is not None)
        self._dates: list[dates.DateReduction] = []
        if piece.data.has_dates:
            self._dates = dates.reductions_of(_NAME, self._reductions, self._dtype)
            reads = [read for each in self._dates for read in each.reads()]
        else:
            needy = [each for each in self._reductions if each.can_be_missing(True, self._dtype)]
            reads = [each.tallies()[0] for each in needy]
        check_stand_ins(_NAME, piece.data, settings.options)
        self._reads = list(dict.fromkeys(reads))

    @property
    def has_dates(self) -> bool:
        return bool(self._dates)

    def update(
        self,
        numbers: _core.Accumulator,
        tallies: Tallies,
        piece: Piece,
        offset: Any,
        whole_shape: Any,
    ) -> None:
        """The first state refuses whatever any would, so a refused piece changes none."""
        self._check_type(piece.data.values.dtype)
        if self._dates and piece.weights is not None:
            raise ValueError(f"{_NAME}: either every piece has weights or none has")
        unit = agreed_unit(_NAME, [self._unit, unit_of(piece.data)])
        outline = pairing.agreed(_NAME, self._outline, self._outline_of(piece.data))
        if self._dates:
            for read in self._reads:
                tallies.feed(read, piece, offset, whole_shape)
        else:
            update(numbers, piece.operands_of(Read("sum")), offset, whole_shape)
            for read in self._reads:
                tallies.feed(read, piece)
        self._masks |= piece.data.masks
        self._unit, self._outline = unit, outline
        self._note_frames([frames.summary_of(piece.data)] if piece.data.integers else [])

    def check_alike(self, other: Gaps) -> None:
        self._check_type(other._dtype)
        agreed_unit(_NAME, [self._unit, other._unit])
        pairing.agreed(_NAME, self._outline, other._outline)
        if not all(map(dates.DateReduction.is_alike, self._dates, other._dates)):
            raise ValueError(f"{_NAME}: cannot merge one with other operations or options")

    def merge(self, other: Gaps) -> None:
        self._masks |= other._masks
        self._unit = self._unit or other._unit
        self._outline = pairing.agreed(_NAME, self._outline, other._outline)
        self._note_frames(other._frames)

    def results(self, numbers: _core.Accumulator, tallies: Tallies) -> list[Any]:
        if self._dates:
            ask = functools.cache(tallies.answer)
            found = [each.result(ask, self._masks) for each in self._dates]
            outcomes = [(values[()], missing) for values, missing in found]
        else:
            outcomes = self._of_numbers(numbers, tallies)
        return [
            results.shown(_NAME, *outcome, self._masks, reduction.remedy)
            for reduction, outcome in zip(self._reductions, outcomes, strict=True)
        ]

    def _of_numbers(
        self, numbers: _core.Accumulator, tallies: Tallies
    ) -> list[tuple[Any, Array | None]]:
        whole = np.dtype(self._settings.options.get("dtype", float))
        extreme = np.dtype(self._settings.options.get("dtype", self._dtype))
        missing = [
            self._none_left(numbers, tallies, which)
            if each.can_be_missing(self._masks, extreme if each.base in OF_INPUT_TYPE else whole)
            else None
            for which, each in enumerate(self._reductions)
        ]
        found = self._numbers_past(numbers, missing, whole)
        is_down = self._rank == 2 and listed_axes(self._settings.axis, 2) == [0]
        for frame in self._frames:
            for reduction, result in zip(self._reductions, found, strict=True):
                frames.check_result(_NAME, frame, reduction.base, result, is_down)
        return list(zip(found, missing, strict=True))

    def _none_left(self, numbers: _core.Accumulator, tallies: Tallies, which: int) -> Array:
        """As `Reduction.none_left`, for a tally that has not seen every piece."""
        reduction = self._reductions[which]
        read = reduction.tallies()[0]
        tally = tallies.answer(read)
        unseen = tallies.unseen(numbers, read, tally, self._rank)
        must_ask_state = reduction.gives_nan_until_fed(self._dtype)
        empty = reduction.too_few(tally, 0 if must_ask_state else unseen)
        if reduction.grouped and "fill_value" in reduction.options:
            empty = empty & tallies.has_members(numbers, tally, self._rank)
        if must_ask_state and np.any(empty & (unseen > 0)):
            empty = np.asarray(empty & np.isnan(numbers.results(which, 1)[0]))
            (fed,) = self._with_element_in(numbers, empty).results(which, 1)
            empty = np.asarray(empty & ~np.isnan(fed))
        return empty

    def _numbers_past(
        self, numbers: _core.Accumulator, missing: list[Array | None], whole: np.dtype[Any]
    ) -> list[Any]:
        """The extension refuses to choose among no elements, so a copy of it is lent some."""
        found = []
        plugged: dict[bytes, _core.Accumulator] = {}
        for which, (reduction, empty) in enumerate(zip(self._reductions, missing, strict=True)):
            state = numbers
            chooses = reduction.base in OF_INPUT_TYPE | ARG_FORMS or reduction.stand_ins(whole)
            if chooses and empty is not None and empty.any():
                if (key := empty.tobytes()) not in plugged:
                    plugged[key] = self._with_element_in(numbers, empty)
                state = plugged[key]
            found += state.results(which, 1)
        return found

    def _with_element_in(self, numbers: _core.Accumulator, empty: Array) -> _core.Accumulator:
        settings = self._settings
        lent = _core.Accumulator(numbers.serialize(), settings.threads)
        listed = listed_axes(settings.axis, self._rank)
        axes = sorted(listed)

        def lend(where: Array, labels: Array | None) -> None:
            ones = np.broadcast_to(np.ones((), self._dtype), where.shape)
            weights = np.broadcast_to(1.0, where.shape) if self._reductions[0].weighted else None
            lent.update(ones, 0, where, weights, self._whole_shape, labels)

        if settings.num_groups is None:
            lend(empty if settings.keepdims else np.expand_dims(empty, tuple(axes)), None)
            return lent
        # The groups lie along one axis of a block, which must fit in the whole.
        count, whole = empty.shape[axes[0]], self._whole_shape
        along = axes[0] if whole is None else max(axes, key=np.atleast_1d(whole).__getitem__)
        room = count if whole is None else max(int(np.atleast_1d(whole)[along]), 1)
        turned = np.expand_dims(empty, tuple(axes[1:])).swapaxes(axes[0], along)
        for start in range(0, count, room):
            groups = np.arange(start, min(start + room, count))
            shape = [len(groups) if axis == along else 1 for axis in listed]
            where = turned.take(groups, along)
            # A group that needs nothing stays without members, and so keeps its fill value.
            is_needy = where.any(tuple(axis for axis in range(self._rank) if axis != along))
            lend(where, np.where(is_needy, groups, -1).reshape(shape))
        return lent

    def _outline_of(self, data: Held) -> Held | None:
        if data.labels is None:
            return None
        rank = data.values.ndim
        reduced = listed_axes(self._settings.axis, rank)
        outline = pairing.outline(data, [None if i in reduced else i for i in range(rank)])
        labels = outline.labels
        assert labels is not None
        if len(reduced) > 1 and any(each.base in ARG_FORMS for each in self._reductions):
            # They count through the reduced dimensions, which so must come in one order.
            pairs = zip(labels.axes, data.labels.axes, strict=True)
            axes = tuple(kept._replace(name=own.name) for kept, own in pairs)
            labels = labels._replace(axes=axes)
        # The caller may change its coordinates in place, or close their file.
        labels = labels._replace(coordinates=copy.deepcopy(labels.coordinates))
        return outline.but(labels=labels)

    def _check_type(self, dtype: np.dtype[Any]) -> None:
        if dtype.newbyteorder("=") != self._dtype:
            has_dates = self._dates or dtype.kind in "mM"
            example = (
                "" if has_dates else ", such as float, or Int64 for pandas' integers with gaps"
            )
            raise TypeError(
                f"{_NAME}: a piece of type {dtype} cannot join pieces of type {self._dtype}; "
                f"convert every piece to one type with .astype{example}"
            )

    def _note_frames(self, added: list[Held]) -> None:
        known = {frame.integers: frame for frame in (*self._frames, *added)}
        self._frames = list(known.values())
