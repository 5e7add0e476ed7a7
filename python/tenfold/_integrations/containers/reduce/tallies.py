"""The states that an Accumulator keeps beside those of its results.

A piece with gaps may come at any time, and the result is then masked in the slices that have no
element left. So each reduction has a tally of the elements that are left. It is spared the plain
pieces that cannot matter: those that leave nothing out, and those after which every slice that they
reach is known to have enough. An element that a tally has not seen can thus be counted as left.
Reductions whose own state can tell at the end (`gives_nan_until_fed`) need no plain piece tallied.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tenfold import _bfloat16, _core
from tenfold._integrations.containers.operands import is_given
from tenfold._integrations.containers.pieces import Piece, Read, listed_axes
from tenfold._integrations.containers.reduce.emptiness import EMPTIED_BY_NAN, Reduction
from tenfold._integrations.unpacking.held import Held
from tenfold._reduce.operations import ARG_FORMS, options_from
from tenfold._typing import Array

_KEYWORDS = ("dtype", "ddof", "exact", "initial", "ord", "last", "fill_value")
# A look at the result is cheaper than a tally of the piece once that has this many elements, both
# for each output and in all. Both figures are estimates, and affect only the time.
_ELEMENTS_PER_OUTPUT_FOR_A_LOOK = 8
_ELEMENTS_FOR_A_LOOK = 2**14


class Settings(NamedTuple):
    ops: list[str]
    axis: Any
    keepdims: Any
    num_groups: Any
    threads: Any
    keywords: tuple[Any, ...]  # in the order of _KEYWORDS

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that were given."""
        named = zip(_KEYWORDS, self.keywords, strict=True)
        return {key: value for key, value in named if is_given(value)}

    def reductions(self, weighted: bool) -> list[Reduction]:
        options, grouped = self.options, self.num_groups is not None
        return [Reduction(op, options, grouped, weighted) for op in self.ops]

    def new_state(self, read: Read) -> _core.Accumulator:
        ops, options = (_core.REDUCTIONS[read.op],), options_from(dict(read.options))
        return _core.Accumulator(
            ops, self.axis, self.keepdims, self.num_groups, self.threads, options
        )


class Tallies:
    """A state for each read, made when it is first fed. Dates have all of their reads here."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._states: dict[Read, _core.Accumulator] = {}
        self._minds_nan = not EMPTIED_BY_NAN.isdisjoint(settings.ops)
        # The tallies that may still need plain pieces, each with a reduction that it serves.
        self._in_doubt: dict[Read, tuple[int, Reduction]] | None = None
        self._noted = self._outputs = 0

    def feed(self, read: Read, piece: Piece, offset: Any = None, whole_shape: Any = None) -> None:
        state = self._states.get(read) or self.settings.new_state(read)
        update(state, piece.operands_of(read), offset, whole_shape)
        known = self._states.setdefault(read, state)
        if known is not state:  # another thread's first piece came in meanwhile
            known.merge(state)

    def note_plain(
        self, numbers: _core.Accumulator, chunk: Array, where: Any, weights: Any, labels: Any
    ) -> None:
        """Tally a plain piece that `numbers` has taken in, if it may have left a slice empty."""
        skips_nan = self._minds_nan and chunk.dtype.kind not in "biu"
        if (where is None and weights is None and not skips_nan) or chunk.size == 0:
            return
        if self._in_doubt is None:
            self._in_doubt = self._needed(chunk.dtype, weights is not None)
        if not self._in_doubt:
            return
        self._noted += 1
        # Among small pieces, only the first, second, fourth and so on are followed by a look.
        looks = self._noted.bit_count() == 1 or chunk.size >= max(
            _ELEMENTS_FOR_A_LOOK, _ELEMENTS_PER_OUTPUT_FOR_A_LOOK * self._outputs
        )
        piece = Piece("Accumulator", Held(chunk), where, weights, labels)
        for read, (which, reduction) in list(self._in_doubt.items()):
            is_by_weight, is_by_nan = read.op == "mean", skips_nan and read.leaves_out != "gaps"
            if where is None and not (is_by_weight or is_by_nan):
                continue
            if not (looks and self._has_enough(numbers, which, reduction, chunk.ndim)):
                self.feed(read, piece)

    def merge(self, other: Tallies) -> None:
        # Arg forms may refuse where the others would not, so they go first.
        for read in sorted(other._states, key=lambda read: read.op not in ARG_FORMS):
            state = self._states.setdefault(read, self.settings.new_state(read))
            state.merge(other._states[read])

    def answer(self, read: Read) -> Array:
        return np.asarray(self._states[read].results(0, 1)[0])

    def unseen(self, numbers: _core.Accumulator, read: Read, like: Array, rank: int) -> Array:
        """How many elements of each slice `numbers` has been given, and this tally has not."""
        return self._beside(like, numbers.sizes() - self._states[read].sizes(), rank)

    def has_members(self, numbers: _core.Accumulator, like: Array, rank: int) -> Array:
        """Which slices have been given any element, whether or not it is left."""
        return self._beside(like, numbers.sizes() > 0, rank)

    def state_bytes(self) -> int:
        return sum(state.state_bytes() for state in self._states.values())

    def __getstate__(self) -> dict[str, Any]:
        states = {read: state.serialize() for read, state in self._states.items()}
        return {**vars(self), "_states": states, "_in_doubt": None, "_noted": 0}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        threads, saved = attributes["settings"].threads, attributes["_states"]
        states = {read: _core.Accumulator(state, threads) for read, state in saved.items()}
        vars(self).update(attributes, _states=states)

    def _needed(self, dtype: np.dtype[Any], weighted: bool) -> dict[Read, tuple[int, Reduction]]:
        """Of the reductions that share a tally, the one that needs most elements stands for all."""
        numbered = sorted(enumerate(self.settings.reductions(weighted)), key=lambda x: x[1].ddof())
        return {
            each.tallies()[0]: (which, each)
            for which, each in numbered
            if each.can_be_missing(True, dtype) and not each.gives_nan_until_fed(dtype)
        }

    def _has_enough(
        self, numbers: _core.Accumulator, which: int, reduction: Reduction, rank: int
    ) -> bool:
        """Whether the result or the tally shows that of every slice that has been given any."""
        read = reduction.tallies()[0]
        try:
            result = _bfloat16.computable(np.asarray(numbers.results(which, 1)[0]))
            doubtful = reduction.like_nothing(result)
        except (ValueError, ArithmeticError):  # The extension does not say which slice is empty.
            doubtful = np.ones((), bool)
        if read in self._states and doubtful.any():
            doubtful = doubtful & reduction.too_few(self.answer(read))
        self._outputs = doubtful.size
        if not doubtful.any():
            assert self._in_doubt is not None
            self._in_doubt.pop(read, None)
            return True
        return not (doubtful & self.has_members(numbers, doubtful, rank)).any()

    def _beside(self, result: Array, each_group: Array, rank: int) -> Array:
        """A value for each group, or one for all slices, shaped to broadcast against a result."""
        if self.settings.num_groups is None:
            return each_group.reshape(())
        axis = min(listed_axes(self.settings.axis, rank), default=0)
        return each_group[(..., *[None] * (result.ndim - axis - 1))]


def update(state: _core.Accumulator, given: dict[str, Any], offset: Any, whole_shape: Any) -> None:
    """`given` is what `Piece.operands_of` returns."""
    state.update(given["a"], offset, given["where"], given["weights"], whole_shape, given["labels"])
