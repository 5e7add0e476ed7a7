"""Reductions over data that arrives in pieces."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex

from tenfold import _bfloat16, _core
from tenfold._integrations.containers.pieces import piece_of
from tenfold._integrations.containers.reduce.tallies import States
from tenfold._integrations.kinds import is_categorical
from tenfold._integrations.tensors import tensors
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.refusals import refuse_objects
from tenfold._parameters import documented
from tenfold._reduce.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tenfold._integrations.containers.reduce.accumulation import Gaps
    from tenfold._typing import Axis, DType, Input, Number, Result, ResultPair, Shape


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
        dtype = tensors.numpy_dtype("Accumulator", dtype)
        self._gives_tensors, self._keeps_uint64 = False, reading.names_uint64(dtype)
        keywords = dtype, ddof, exact, initial, ord, last, fill_value
        self._states = States(self._selection, (axis, keepdims, num_groups, threads), keywords)
        self._gaps: Gaps | None = None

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
        if self._gaps is None and not self._states.needs_dates and _core.is_ordinary(arrays):
            self._states.update_plain(chunk, offset, where, weights, whole_shape, labels)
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
        if self._gaps and other._gaps:
            self._gaps.check_alike(other._gaps)
        else:
            self._refuse_dates_beside_numbers(other._gaps)
            other._refuse_dates_beside_numbers(self._gaps)
        self._states.merge(other._states)
        if other._gaps:
            self._take_in(copy.copy(other._gaps))
        self._gives_tensors |= other._gives_tensors
        self._keeps_uint64 |= other._keeps_uint64
        return self

    def result(self) -> Result | ResultPair | dict[str, Result]:
        """The result so far, or a dict if `op` was a sequence. It needs at least one piece.

        >>> tenfold.Accumulator(["sum", "max"], axis=0).update([[1, 2], [3, 4]]).result()
        {'sum': array([4, 6]), 'max': array([3, 4])}
        """
        if self._gaps is None:
            arrays = self._states.numbers.results(0, len(self._selection.ops))
        else:
            arrays = self._gaps.results(self._states)
        results = self._selection.by_name(arrays)
        if self._gives_tensors:
            results = tensors.from_result(results, lambda: self._keeps_uint64)
        else:
            for array in arrays:
                _bfloat16.require_real("Accumulator", array.dtype)
        return results if self._only_name is None else results[self._only_name]

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._states.state_bytes()

    def __copy__(self) -> Accumulator:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _states=copy.copy(self._states), _gaps=copy.copy(self._gaps))
        return twin

    def _update_any(self, chunk: Any, offset: Any, whole_shape: Any, **given: Any) -> None:
        from tenfold._integrations.containers.reduce.accumulation import Gaps

        if is_categorical(given["labels"]):
            raise TypeError(
                "Accumulator: the categories of pieces may differ; give all the same ones, and "
                "pass labels.cat.codes"
            )
        states, held = self._states, reading.unpack("Accumulator", chunk)
        data = reading.read("Accumulator", chunk) if held is None else held
        refuse_objects("Accumulator", "chunk", data.values)
        piece = piece_of("Accumulator", data, states.axis, given)
        if states.needs_dates and not data.has_dates:
            raise TypeError(f"Accumulator: its keywords are for dates, not {data.values.dtype}")
        if held is None and self._gaps is None:
            return states.update_plain(
                data.values, offset, piece.where, piece.weights, whole_shape, piece.labels
            )
        if (gaps := self._gaps) is None:
            gaps = Gaps(states, piece, whole_shape)
            self._refuse_dates_beside_numbers(gaps)
        gaps.update(states, piece, offset, whole_shape)
        self._take_in(gaps)

    def _take_in(self, gaps: Gaps) -> None:
        """Those of another accumulator, or of a first piece that another thread's has overtaken."""
        if self._gaps is None:
            self._gaps = gaps
        elif self._gaps is not gaps:
            self._gaps.merge(gaps)

    def _refuse_dates_beside_numbers(self, gaps: Gaps | None) -> None:
        if gaps and gaps.dates and self._states.numbers.sizes().any():
            raise TypeError("Accumulator: pieces of dates cannot join pieces of numbers")
