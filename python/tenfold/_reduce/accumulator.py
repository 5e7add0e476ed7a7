"""Reductions over data that arrives in pieces."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex

import numpy as np

from tenfold import _bfloat16, _core, _inputs
from tenfold._integrations.containers.reduce.tallies import Settings, Tallies
from tenfold._integrations.tensors import tensors
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.refusals import refuse_objects
from tenfold._parameters import documented
from tenfold._reduce.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tenfold._integrations.containers.reduce.accumulation import Gaps
    from tenfold._typing import Axis, DType, Input, Number, Result, ResultPair, Shape


def _names_dates(dtype: Any) -> bool:
    return isinstance(dtype, (np.dtype, str, type)) and np.dtype(dtype).kind in "mM"


@documented(
    op="The name of a reduction, or several names.",
    fill_value="As in `stats`, or with `num_groups` as in `group_reduce`.",
    num_groups="The number of groups. With it, the result is that of `group_reduce`, and each\n"
    "piece comes with labels along `axis`.",
)
class Accumulator:
    """A reduction over data that arrives in pieces.

    The pieces agree in type, in rank and in the lengths of the axes that are kept. Keywords apply
    as in `stats`, and `initial` counts once. Calls from several threads take turns. Copies and
    pickles are independent of the original. Another version of tenfold refuses a pickle.

    >>> spread = tenfold.Accumulator("std", axis=0)
    >>> spread.update([[1, 2]]).update([[3, 6]]).result()
    array([1., 2.])
    """

    def __init__(
        self,
        op: str | Iterable[str],
        axis: Axis = None,
        *,
        dtype: DType | None = None,
        keepdims: bool = False,
        ddof: SupportsFloat = 0,
        exact: bool = False,
        initial: Number | None = None,
        ord: SupportsFloat | None = 2,
        last: bool = False,
        fill_value: SupportsIndex | Number | None = None,
        num_groups: SupportsIndex | None = None,
        threads: int | None = None,
    ) -> None:
        self._selection = Selection("Accumulator", op)
        self._only_name = op if isinstance(op, str) else None
        self._threads = threads
        self._gives_tensors = False
        ops, dtype = self._selection.ops, tensors.numpy_dtype("Accumulator", dtype)
        self._keeps_uint64 = reading.names_uint64(dtype)
        keywords = dtype, ddof, exact, initial, ord, last, fill_value
        self._tallies = Tallies(
            Settings(self._selection.op_names, axis, keepdims, num_groups, threads, keywords)
        )
        self._gaps: Gaps | None = None
        self._needs_dates = False
        if (dtype is not None and _names_dates(dtype)) or not _core.is_ordinary(
            (initial, fill_value)
        ):
            dtype, initial, fill_value = self._without_dates(dtype, initial, fill_value)
        options = dtype, ddof, exact, initial, ord, last, fill_value
        self._state = _core.Accumulator(ops, axis, keepdims, num_groups, threads, options)

    @documented(
        chunk="The piece.",
        offset="The index of the piece's first element, as the arg forms count. By default the\n"
        "piece follows the one before.",
        labels="With `num_groups`, an integer for each position along the reduced axes.",
        whole_shape="With `offset`, it says that the piece is a block of an array of this shape,\n"
        "which may be cut along any axes. Only the lengths of the reduced axes matter.",
    )
    def update(
        self,
        chunk: Input,
        offset: SupportsIndex | None = None,
        *,
        where: Input | None = True,
        weights: Input | None = None,
        labels: Input | None = None,
        whole_shape: Shape | None = None,
    ) -> Accumulator:
        """Take in a piece, and return this accumulator. A refused piece changes nothing.

        Either every piece has `weights` or none has.

        >>> tenfold.Accumulator("argmax", axis=1).update([[5, 7]], offset=100).result()
        array([101])
        """
        arrays = chunk, where, weights, labels
        if self._gaps is None and not self._needs_dates and _core.is_ordinary(arrays):
            self._update_plain(chunk, offset, where, weights, whole_shape, labels)
            return self
        self._update_any(chunk, offset, whole_shape, where=where, weights=weights, labels=labels)
        if any(map(tensors.is_tensor, arrays)):
            self._gives_tensors = True
            self._keeps_uint64 |= reading.names_uint64(chunk)
        return self

    @documented(other="An accumulator that was made with the same arguments. It is not changed.")
    def merge(self, other: Accumulator) -> Accumulator:
        """Take in the pieces of `other`, and return this accumulator.

        If `other` was never given an offset, its pieces start at 0 where this one has left room,
        and else follow this one's.

        >>> first = tenfold.Accumulator("argmax", axis=1).update([[1, 2]])
        >>> first.merge(tenfold.Accumulator("argmax", axis=1).update([[9, 3]])).result()
        array([2])
        """
        if not isinstance(other, Accumulator):
            raise TypeError(f"Accumulator: can only merge another, not {type(other).__name__}")
        own, theirs = self._gaps, other._gaps
        if own is not None and theirs is not None:
            own.check_alike(theirs)
        elif own is not None or theirs is not None:
            self._refuse_dates_beside_numbers(own or theirs, other)
        self._state.merge(other._state)
        self._tallies.merge(other._tallies)
        if own is not None and theirs is not None:
            own.merge(theirs)
        elif theirs is not None:
            self._gaps = copy.copy(theirs)
        self._gives_tensors |= other._gives_tensors
        self._keeps_uint64 |= other._keeps_uint64
        return self

    def result(self) -> Result | ResultPair | dict[str, Result]:
        """The result so far, or a dict if `op` was a sequence. It needs at least one piece.

        >>> tenfold.Accumulator(["sum", "max"], axis=0).update([[1, 2], [3, 4]]).result()
        {'sum': array([4, 6]), 'max': array([3, 4])}
        """
        if self._gaps is None:
            arrays = self._state.results(0, len(self._selection.ops))
        else:
            arrays = self._gaps.results(self._state, self._tallies)
        results = self._selection.by_name(arrays)
        if self._gives_tensors:
            results = tensors.from_result(results, self._keeps_uint64)
        else:
            for array in arrays:
                _bfloat16.require_real("Accumulator", array.dtype)
        return results if self._only_name is None else results[self._only_name]

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._state.state_bytes() + self._tallies.state_bytes()

    def __getstate__(self) -> dict[str, Any]:
        copies = {"_gaps": copy.copy(self._gaps), "_tallies": copy.copy(self._tallies)}
        return {**vars(self), "_state": self._state.serialize(), **copies}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        state = _core.Accumulator(attributes["_state"], attributes["_threads"])
        vars(self).update(attributes, _state=state)

    def _update_plain(
        self, chunk: Any, offset: Any, where: Any, weights: Any, whole_shape: Any, labels: Any
    ) -> None:
        if type(chunk) is not np.ndarray:
            chunk = _inputs.as_array("Accumulator", chunk)
        if where is True:
            where = None
        elif where is not None and type(where) is not np.ndarray:
            where = _inputs.as_array("Accumulator", where)
        if weights is not None and type(weights) is not np.ndarray:
            weights = _inputs.as_array("Accumulator", weights)
        if labels is not None and type(labels) is not np.ndarray:
            labels = _inputs.as_indices("Accumulator", labels)
        self._state.update(chunk, offset, where, weights, whole_shape, labels)
        self._tallies.note_plain(self._state, chunk, where, weights, labels)

    def _update_any(self, chunk: Any, offset: Any, whole_shape: Any, **given: Any) -> None:
        from tenfold._integrations.containers.pieces import piece_of
        from tenfold._integrations.containers.reduce.accumulation import Gaps

        held = reading.unpack("Accumulator", chunk)
        data = reading.read("Accumulator", chunk) if held is None else held
        refuse_objects("Accumulator", "chunk", data.values)
        piece = piece_of("Accumulator", data, self._tallies.settings.axis, given)
        if self._needs_dates and not data.has_dates:
            raise TypeError(f"Accumulator: its keywords are for dates, not {data.values.dtype}")
        if held is None and self._gaps is None:
            return self._update_plain(
                data.values, offset, piece.where, piece.weights, whole_shape, piece.labels
            )
        gaps = self._gaps
        if gaps is None:
            gaps = Gaps(self._tallies.settings, piece, whole_shape)
            self._refuse_dates_beside_numbers(gaps, self)
        gaps.update(self._state, self._tallies, piece, offset, whole_shape)
        if self._gaps is None:
            self._gaps = gaps
        elif self._gaps is not gaps:  # another thread's first piece came in meanwhile
            self._gaps.merge(gaps)

    def _without_dates(self, dtype: Any, *scalars: Any) -> list[Any]:
        """The states for numbers cannot take keywords that are for dates."""
        found = [reading.unpack("Accumulator", each) for each in scalars]
        are_dates = [
            _names_dates(dtype),
            *(held is not None and held.has_dates for held in found),
        ]
        self._needs_dates = any(are_dates)
        return [
            None if date else own for own, date in zip((dtype, *scalars), are_dates, strict=True)
        ]

    def _refuse_dates_beside_numbers(self, gaps: Gaps | None, other: Accumulator) -> None:
        has_dates = gaps is not None and gaps.has_dates
        if has_dates and (self._state.sizes().any() or other._state.sizes().any()):
            raise TypeError("Accumulator: pieces of dates cannot join pieces of numbers")
