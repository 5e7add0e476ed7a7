"""What an Accumulator keeps beside its states, once a piece has had gaps or dates."""

from __future__ import annotations

import copy
import functools
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.containers.operands import check_stand_ins
from tenfold._integrations.containers.pieces import Piece, listed_axes
from tenfold._integrations.containers.reduce import dates, frames
from tenfold._integrations.containers.reduce.emptiness import Outcome
from tenfold._integrations.containers.reduce.tallies import States
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.held import Held, IntegerColumns, Labels
from tenfold._integrations.unpacking.units import agreed_unit, unit_of
from tenfold._typing import Array

_NAME = "Accumulator"


class Gaps:
    """What the pieces have said of themselves, and the results that follow from the tallies."""

    def __init__(self, states: States, piece: Piece, whole_shape: Any) -> None:
        self._dtype = piece.data.values.dtype.newbyteorder("=")
        self._rank, self._whole_shape = piece.data.values.ndim, whole_shape
        self._masks = False
        self._unit: str | None = None
        self._outline: Labels | None = None  # of the kept axes, once a piece has had labels
        self._frames: frozenset[IntegerColumns] = frozenset()  # each kind, without its blocks
        self._reductions = states.reductions(piece.weights is not None)
        self.dates: list[dates.DateReduction] = []
        if piece.data.has_dates:
            self.dates = dates.planned(_NAME, self._reductions, self._dtype)
            reads = [read for each in self.dates for read in each.reads()]
        else:
            reads = [
                own.tally() for own in self._reductions if own.can_be_missing(True, self._dtype)
            ]
        check_stand_ins(_NAME, piece.data, states.options)
        self._reads = list(dict.fromkeys(reads))

    def update(self, states: States, piece: Piece, offset: Any, whole_shape: Any) -> None:
        """The first state refuses whatever any would, so a refused piece changes none."""
        data = piece.data
        agreed = self._agreed(data.values.dtype, unit_of(data), self._outline_of(states, data))
        if self.dates and piece.weights is not None:
            raise ValueError(f"{_NAME}: either every piece has weights or none has")
        if not self.dates:
            where, weights, labels = piece.kept(), piece.weights, piece.labels
            states.numbers.update(data.values, offset, where, weights, whole_shape, labels)
            offset = whole_shape = None  # A tally gives no index.
        for read in self._reads:
            states.feed(read, piece, offset, whole_shape)
        self._masks |= data.masks
        self._unit, self._outline = agreed
        if data.integers:  # An Accumulator has only the common type, even down the columns.
            self._frames |= {data.integers._replace(blocks=())}

    def check_alike(self, other: Gaps) -> None:
        self._agreed(other._dtype, other._unit, other._outline)
        if not all(map(dates.DateReduction.is_alike, self.dates, other.dates)):
            raise ValueError(f"{_NAME}: cannot merge one with other operations or options")

    def merge(self, other: Gaps) -> None:
        self._masks |= other._masks
        self._unit, self._outline = self._agreed(other._dtype, other._unit, other._outline)
        self._frames |= other._frames

    def results(self, states: States) -> list[Any]:
        if self.dates:
            ask = functools.cache(states.answer)
            outcomes = [each.outcome(ask, self._masks) for each in self.dates]
        else:
            lent: dict[bytes, _core.Accumulator] = {}
            outcomes = [self._outcome(states, i, lent) for i in range(len(self._reductions))]
        return [
            results.shown(_NAME, *outcome, self._masks, reduction.remedy)
            for reduction, outcome in zip(self._reductions, outcomes, strict=True)
        ]

    def _outcome(self, states: States, which: int, lent: dict[bytes, _core.Accumulator]) -> Outcome:
        """The extension refuses to choose among no elements, so a copy of it is lent some."""
        reduction, state, missing = self._reductions[which], states.numbers, None
        dtype = reduction.result_type(self._dtype)
        if reduction.can_be_missing(self._masks, dtype):
            missing = self._none_left(states, which)
            if (reduction.op.keeps_type or reduction.stand_ins(dtype)) and missing.any():
                key = missing.tobytes()
                state = lent[key] = lent.get(key) or self._with_element_in(states, missing)
        (result,) = state.results(which, 1)
        for integers in self._frames:
            is_down = self._rank == 2 and listed_axes(states.axis, 2) == [0]
            frames.check_result(_NAME, integers, reduction.op.gives, result, is_down)
        return result, missing

    def _none_left(self, states: States, which: int) -> Array:
        """As `Reduction.none_left`, for a tally that has not seen every piece."""
        reduction = self._reductions[which]
        tally = states.answer(reduction.tally())
        unseen = states.unseen(reduction.tally(), tally, self._rank)
        must_ask_state = reduction.gives_nan_until_fed(self._dtype)
        empty = reduction.too_few(tally, 0 if must_ask_state else unseen)
        if reduction.fills_groups:
            empty = empty & states.has_members(tally, self._rank)
        if must_ask_state and np.any(empty & (unseen > 0)):
            empty = np.asarray(empty & np.isnan(states.numbers.results(which, 1)[0]))
            (fed,) = self._with_element_in(states, empty).results(which, 1)
            empty = np.asarray(empty & ~np.isnan(fed))
        return empty

    def _with_element_in(self, states: States, empty: Array) -> _core.Accumulator:
        lent = _core.Accumulator(states.numbers.serialize(), states.threads)
        listed = listed_axes(states.axis, self._rank)
        axes = sorted(listed)

        def lend(where: Array, labels: Array | None) -> None:
            ones = np.broadcast_to(np.ones((), self._dtype), where.shape)
            weights = np.broadcast_to(1.0, where.shape) if self._reductions[0].weighted else None
            lent.update(ones, 0, where, weights, self._whole_shape, labels)

        if not self._reductions[0].grouped:
            lend(empty if states.keepdims else np.expand_dims(empty, tuple(axes)), None)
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

    def _outline_of(self, states: States, data: Held) -> Labels | None:
        if data.labels is None:
            return None
        rank = data.values.ndim
        reduced = listed_axes(states.axis, rank)
        axes, coordinates = data.labels.along([None if i in reduced else i for i in range(rank)])
        if len(reduced) > 1 and any(each.op.gives == "index" for each in self._reductions):
            # They count through the reduced dimensions, which so must come in one order.
            pairs = zip(axes, data.labels.axes, strict=True)
            axes = tuple(kept._replace(name=own.name) for kept, own in pairs)
        # The caller may change its coordinates in place, or close their file.
        return Labels(axes, copy.deepcopy(coordinates))

    def _agreed(
        self, dtype: np.dtype[Any], unit: str | None, outline: Labels | None
    ) -> tuple[str | None, Labels | None]:
        """The unit and the outline once a piece with these has come in. Raises if it may not."""
        if dtype.newbyteorder("=") != self._dtype:
            has_dates = self.dates or dtype.kind in "mM"
            example = (
                "" if has_dates else ", such as float, or Int64 for pandas' integers with gaps"
            )
            raise TypeError(
                f"{_NAME}: a piece of type {dtype} cannot join pieces of type {self._dtype}; "
                f"convert every piece to one type with .astype{example}"
            )
        return agreed_unit(_NAME, [self._unit, unit]), pairing.agreed(_NAME, self._outline, outline)
