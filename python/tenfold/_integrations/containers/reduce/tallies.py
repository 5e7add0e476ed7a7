"""The states behind an Accumulator: one for its results, and tallies beside that.

A piece with gaps may come at any time, and the result is then masked in the slices that have no
element left. So each reduction has a tally of the elements that are left. It is spared the plain
pieces that cannot matter: those that leave nothing out, and those after which every slice that they
reach is known to have enough. An element that a tally has not seen can thus be counted as left.
Reductions whose own state can tell at the end (`gives_nan_until_fed`) need no plain piece tallied.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tenfold import _bfloat16, _core, _inputs
from tenfold._integrations.containers.pieces import Piece, Read, listed_axes
from tenfold._integrations.containers.reduce.emptiness import (
    EMPTIED_BY_NAN,
    Reduction,
    reductions_of,
)
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.held import Held
from tenfold._reduce.operations import KEYWORDS, OPERATIONS, options_from
from tenfold._reduce.selection import Selection
from tenfold._typing import Array

# A look at the result is cheaper than a tally of the piece once that has this many elements, both
# for each output and in all. Both figures are estimates, and affect only the time.
_ELEMENTS_PER_OUTPUT_FOR_A_LOOK = 8
_ELEMENTS_FOR_A_LOOK = 2**14


class States:
    """`numbers` has the results. Dates leave it empty, and have a state for each of their reads."""

    def __init__(
        self, selection: Selection, shared: tuple[Any, Any, Any, Any], keywords: Any
    ) -> None:
        """All the states have what is `shared`. `keywords` are in the order of KEYWORDS."""
        self._op_names, self._shared, self._keywords = selection.op_names, shared, keywords
        self.axis, self.keepdims, self._num_groups, self.threads = shared
        for_numbers = _without_dates(keywords)
        self.needs_dates = for_numbers is not keywords  # as some of them are for dates
        self.numbers = _core.Accumulator(selection.ops, *shared, for_numbers)
        self._by_read: dict[Read, _core.Accumulator] = {}  # each is made when it is first fed
        self._minds_nan = not EMPTIED_BY_NAN.isdisjoint(self._op_names)
        # The tallies that may still need plain pieces, each with a reduction that it serves.
        self._in_doubt: dict[Read, tuple[int, Reduction]] | None = None
        self._noted = self._outputs = 0

    @property
    def options(self) -> dict[str, Any]:
        return dict(zip(KEYWORDS, self._keywords, strict=True))

    def reductions(self, weighted: bool) -> list[Reduction]:
        return reductions_of(self._op_names, self.options, self._num_groups is not None, weighted)

    def feed(self, read: Read, piece: Piece, offset: Any = None, whole_shape: Any = None) -> None:
        state = self._by_read.get(read) or self._state_for(read)
        a, where, weights = piece.operands_of(read)
        state.update(a, offset, where, weights, whole_shape, piece.labels)
        known = self._by_read.setdefault(read, state)
        if known is not state:  # another thread's first piece came in meanwhile
            known.merge(state)

    def update_plain(
        self, chunk: Any, offset: Any, where: Any, weights: Any, whole_shape: Any, labels: Any
    ) -> None:
        """Take in a piece with no gaps, and tally it if it may have left a slice empty."""
        chunk = chunk if type(chunk) is np.ndarray else _inputs.as_array("Accumulator", chunk)
        where = None if where is True else where
        self.numbers.update(chunk, offset, where, weights, whole_shape, labels)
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
            if not (looks and self._has_enough(which, reduction, chunk.ndim)):
                self.feed(read, piece)

    def merge(self, other: States) -> None:
        self.numbers.merge(other.numbers)
        # Arg forms may refuse where the others would not, so they go first.
        for read in sorted(other._by_read, key=lambda read: OPERATIONS[read.op].gives != "index"):
            state = self._by_read.setdefault(read, self._state_for(read))
            state.merge(other._by_read[read])

    def answer(self, read: Read) -> Array:
        return np.asarray(self._by_read[read].results(0, 1)[0])

    def unseen(self, read: Read, like: Array, rank: int) -> Array:
        """How many elements of each slice `numbers` has been given, and this tally has not."""
        return self._beside(like, self.numbers.sizes() - self._by_read[read].sizes(), rank)

    def has_members(self, like: Array, rank: int) -> Array:
        """Which slices have been given any element, whether or not it is left."""
        return self._beside(like, self.numbers.sizes() > 0, rank)

    def state_bytes(self) -> int:
        return sum(state.state_bytes() for state in (self.numbers, *self._by_read.values()))

    def __getstate__(self) -> dict[str, Any]:
        saved = {read: state.serialize() for read, state in self._by_read.items()}
        hints = {"_in_doubt": None, "_noted": 0}  # which only save time, and start afresh
        return vars(self) | hints | {"numbers": self.numbers.serialize(), "_by_read": saved}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        threads = saved["threads"]
        numbers = _core.Accumulator(saved["numbers"], threads)
        by_read = {read: _core.Accumulator(own, threads) for read, own in saved["_by_read"].items()}
        vars(self).update(saved, numbers=numbers, _by_read=by_read)

    def _state_for(self, read: Read) -> _core.Accumulator:
        ops, options = (_core.REDUCTIONS[read.op],), options_from(dict(read.options))
        return _core.Accumulator(ops, *self._shared, options)

    def _needed(self, dtype: np.dtype[Any], weighted: bool) -> dict[Read, tuple[int, Reduction]]:
        """Of the reductions that share a tally, the one that needs most elements stands for all."""
        return {
            each.tally(): (which, each)
            for which, each in sorted(enumerate(self.reductions(weighted)), key=lambda x: x[1].ddof)
            if each.can_be_missing(True, dtype) and not each.gives_nan_until_fed(dtype)
        }

    def _has_enough(self, which: int, reduction: Reduction, rank: int) -> bool:
        """Whether the result or the tally shows that of every slice that has been given any."""
        read = reduction.tally()
        try:
            result = _bfloat16.computable(np.asarray(self.numbers.results(which, 1)[0]))
            doubtful = reduction.like_nothing(result)
        except (ValueError, ArithmeticError):  # The extension does not say which slice is empty.
            doubtful = np.ones((), bool)
        if read in self._by_read and doubtful.any():
            doubtful = doubtful & reduction.too_few(self.answer(read))
        self._outputs = doubtful.size
        if not doubtful.any():
            assert self._in_doubt is not None
            self._in_doubt.pop(read, None)
            return True
        return not (doubtful & self.has_members(doubtful, rank)).any()

    def _beside(self, result: Array, each_group: Array, rank: int) -> Array:
        """A value for each group, or one for all slices, shaped to broadcast against a result."""
        if self._num_groups is None:
            return each_group.reshape(())
        axis = min(listed_axes(self.axis, rank), default=0)
        return each_group[(..., *[None] * (result.ndim - axis - 1))]


def _without_dates(keywords: tuple[Any, ...]) -> tuple[Any, ...]:
    """The state for numbers cannot take keywords that are for dates."""
    dtype = keywords[0]
    is_type = dtype is not None and isinstance(dtype, (np.dtype, str, type))
    dropped = ["dtype"] if is_type and np.dtype(dtype).kind in "mM" else []
    if not dropped and _core.is_ordinary(keywords):
        return keywords
    options = dict(zip(KEYWORDS, keywords, strict=True))
    for key in ("initial", "fill_value"):
        if (held := reading.unpack("Accumulator", options[key])) and held.has_dates:
            dropped.append(key)
    return options_from(options | dict.fromkeys(dropped)) if dropped else keywords
