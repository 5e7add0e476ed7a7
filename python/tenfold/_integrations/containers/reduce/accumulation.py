"""What an Accumulator keeps beside its states, once a piece has had gaps or dates."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.containers.operands import is_given
from tenfold._integrations.containers.pieces import Piece, Read, listed_axes
from tenfold._integrations.containers.reduce import dates, frames
from tenfold._integrations.containers.reduce.emptiness import Reduction
from tenfold._integrations.containers.reduce.plain_pieces import PlainPieces
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.unpacking import pairing
from tenfold._integrations.unpacking.held import Held, can_be_nan
from tenfold._reduce.operations import (
    ARG_FORMS,
    EXTREMES,
    MEANS,
    OF_INPUT_TYPE,
    VARIANCES,
    options_from,
)
from tenfold._typing import Array

_NAME = "Accumulator"
_KEYWORDS = ("dtype", "ddof", "exact", "initial", "ord", "last", "fill_value")
# To learn whether a variance has too few elements, ddof + 1 are added to a copy of its state, one
# at a time. This bounds that work.
_MOST_LENT = 16
_JOINS: dict[str, np.ufunc] = {"all": np.logical_and, "count_nonzero": np.add, "mean": np.fmax}


class Settings(NamedTuple):
    ops: list[str]
    axis: Any
    keepdims: Any
    num_groups: Any
    threads: Any
    options: dict[str, Any]  # the other keywords that were given

    @classmethod
    def of(
        cls, ops: list[str], threads: Any, layout: tuple[Any, Any, Any], keywords: tuple[Any, ...]
    ) -> Settings:
        named = zip(_KEYWORDS, keywords, strict=True)
        return cls(ops, *layout, threads, {key: value for key, value in named if is_given(value)})

    def new_state(self, ops: list[str], options: dict[str, Any]) -> _core.Accumulator:
        numbers = tuple(_core.REDUCTIONS[op] for op in ops)
        return _core.Accumulator(
            numbers, self.axis, self.keepdims, self.num_groups, self.threads, options_from(options)
        )


class Gaps:
    """Further states: tallies of the elements that are left, and for dates every read."""

    def __init__(self, settings: Settings, piece: Piece, whole_shape: Any) -> None:
        self._settings = settings
        self._dtype = piece.data.values.dtype.newbyteorder("=")
        self._rank, self._whole_shape = piece.data.values.ndim, whole_shape
        self._masks = False
        self._outline: Held | None = None  # of the kept axes, once a piece has had labels
        self._frames: list[Held] = []  # without elements: each kind that has come with integers
        grouped, weighted = settings.num_groups is not None, piece.weights is not None
        self._reductions = [
            Reduction(op, settings.options, grouped, weighted) for op in settings.ops
        ]
        self._dates: list[dates.DateReduction] = []
        if piece.data.has_dates:
            self._dates = dates.reductions_of(_NAME, self._reductions, self._dtype)
            reads = [read for each in self._dates for read in each.reads()]
        else:
            needy = [each for each in self._reductions if each.can_be_missing(True, self._dtype)]
            reads = [read for each in needy for read in each.tallies()]
        self._states = {read: settings.new_state([read.op], dict(read.options)) for read in reads}

    @property
    def has_dates(self) -> bool:
        return bool(self._dates)

    def update(
        self, numbers: _core.Accumulator, piece: Piece, offset: Any, whole_shape: Any
    ) -> None:
        """The first state refuses whatever any would, so a refused piece changes none."""
        self._check_type(piece.data.values.dtype)
        if self._dates and piece.weights is not None:
            raise ValueError(f"{_NAME}: either every piece has weights or none has")
        outline = pairing.agreed(_NAME, self._outline, self._outline_of(piece.data))
        states = [] if self._dates else [(Read("sum"), numbers)]
        states += self._states.items()
        for state, given in [(state, piece.operands_of(read)) for read, state in states]:
            state.update(
                given["a"], offset, given["where"], given["weights"], whole_shape, given["labels"]
            )
        self._masks |= piece.data.masks
        self._outline = outline
        self._note_frames([frames.summary_of(piece.data)] if piece.data.integers else [])

    def check_alike(self, other: Gaps) -> None:
        self._check_type(other._dtype)
        pairing.agreed(_NAME, self._outline, other._outline)
        if not all(map(dates.DateReduction.is_alike, self._dates, other._dates)):
            raise ValueError(f"{_NAME}: cannot merge one with other operations or options")

    def merge(self, other: Gaps) -> None:
        # Arg forms may refuse where the others would not, so they go first.
        for read in sorted(self._states, key=lambda read: read.op not in ARG_FORMS):
            self._states[read].merge(other._states[read])
        self._masks |= other._masks
        self._outline = pairing.agreed(_NAME, self._outline, other._outline)
        self._note_frames(other._frames)

    def results(self, numbers: _core.Accumulator, plain: PlainPieces) -> list[Any]:
        """`plain` stands for the pieces that the tallies have not seen."""
        answers = {read: np.asarray(state.results(0, 1)[0]) for read, state in self._states.items()}
        if self._dates:
            found = [each.result(answers.__getitem__, self._masks) for each in self._dates]
            outcomes = [(values[()], missing) for values, missing in found]
        else:
            outcomes = self._of_numbers(numbers, answers, plain)
        return [
            results.shown(_NAME, *outcome, self._masks, reduction.remedy)
            for reduction, outcome in zip(self._reductions, outcomes, strict=True)
        ]

    def state_bytes(self) -> int:
        return sum(state.state_bytes() for state in self._states.values())

    def __getstate__(self) -> dict[str, Any]:
        states = {read: state.serialize() for read, state in self._states.items()}
        return {**vars(self), "_states": states, "_frames": list(self._frames)}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        threads, saved = attributes["_settings"].threads, attributes["_states"]
        states = {read: _core.Accumulator(state, threads) for read, state in saved.items()}
        vars(self).update(attributes, _states=states)

    def _of_numbers(
        self, numbers: _core.Accumulator, answers: dict[Read, Array], plain: PlainPieces
    ) -> list[tuple[Any, Array | None]]:
        whole = np.dtype(self._settings.options.get("dtype", float))
        extreme = np.dtype(self._settings.options.get("dtype", self._dtype))
        needy = [
            each
            for each in self._reductions
            if answers
            and each.can_be_missing(self._masks, extreme if each.base in OF_INPUT_TYPE else whole)
        ]
        if plain.kept and any(each.too_few(answers.__getitem__).any() for each in needy):
            answers = self._with_kept(answers, plain)
        missing = [
            self._none_left(numbers, which, answers, plain) if each in needy else None
            for which, each in enumerate(self._reductions)
        ]
        found = self._numbers_past(numbers, missing, whole)
        is_down = self._rank == 2 and listed_axes(self._settings.axis, 2) == [0]
        for frame in self._frames:
            for reduction, result in zip(self._reductions, found, strict=True):
                frames.check_result(_NAME, frame, reduction.base, result, is_down)
        return list(zip(found, missing, strict=True))

    def _with_kept(self, answers: dict[Read, Array], plain: PlainPieces) -> dict[Read, Array]:
        """The tallies as they would be, had they seen the plain pieces that were kept."""
        _, axis, keepdims, num_groups, threads, _ = self._settings
        for shape, values, *operands in plain.kept:
            data = Held(np.broadcast_to(False, shape) if values is None else values)
            piece = Piece(_NAME, data, *operands)
            reader = Reader(piece, axis, num_groups is not None, keepdims, threads, num_groups)
            answers = {
                read: np.asarray(_JOINS[read.op](known, reader.ask(read)))
                for read, known in answers.items()
            }
        return answers

    def _none_left(
        self, numbers: _core.Accumulator, which: int, answers: dict[Read, Array], plain: PlainPieces
    ) -> Array:
        reduction = self._reductions[which]
        tally = reduction.tallies()[0]
        skips_nan = tally.leaves_out != "gaps" and can_be_nan(self._dtype)
        skips_some = skips_nan or tally.op == "mean"  # which is the tally of weights
        further = 0 if skips_some else plain.size // max(answers[tally].size, 1)
        if not (plain.has_where or plain.has_labels or (skips_some and plain.size)):
            return reduction.none_left(answers.__getitem__, further)
        # A group that seems to have no member may have some that are left out, or too few.
        if plain.has_where or skips_some or reduction.ddof() > 0:
            doubtful = reduction.too_few(answers.__getitem__, further)
        else:
            doubtful = reduction.none_left(answers.__getitem__, further)
        return self._told_by_result(numbers, which, doubtful) if doubtful.any() else doubtful

    def _told_by_result(self, numbers: _core.Accumulator, which: int, doubtful: Array) -> Array:
        """Which of the slices that only untallied pieces may have reached are empty."""
        reduction = self._reductions[which]
        try:
            result = np.asarray(numbers.results(which, 1)[0])
        except ValueError:  # Some slice is empty, but the extension does not say which.
            raise _untold(reduction) from None
        suspect = np.asarray(doubtful & reduction.like_nothing(result))
        if not suspect.any():
            return suspect
        ddof, fill_value = reduction.ddof(), reduction.options.get("fill_value")
        is_filled = fill_value is not None and (reduction.base in EXTREMES or np.isnan(fill_value))
        gives_nan = can_be_nan(result.dtype) and reduction.base in VARIANCES | OF_INPUT_TYPE | MEANS
        if not gives_nan or is_filled or ddof >= _MOST_LENT or (ddof > 0 and reduction.weighted):
            raise _untold(reduction)
        if reduction.op in ("nanmin", "nanmax"):
            return suspect
        # Elements that are lent to a copy end a NaN that came from too few, and no other.
        for _ in range(int(max(ddof, 0)) + 1):
            numbers = self._with_element_in(numbers, suspect)
        (lent,) = numbers.results(which, 1)
        is_number = np.isfinite(lent) if reduction.base in VARIANCES else ~np.isnan(lent)
        if ddof > 0 and np.any(suspect & ~is_number):  # A NaN may be among too few.
            raise _untold(reduction)
        return np.asarray(suspect & is_number)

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
        if self._outline is None:  # The caller may change its coordinates in place.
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


def _untold(reduction: Reduction) -> ValueError:
    return ValueError(
        f"{_NAME}: cannot tell which slices have no element left for {reduction.op}, as plain "
        "pieces came before those with gaps; make every piece a masked array with np.ma.asarray, "
        "or a Dask array with da.ma.masked_array"
    )
