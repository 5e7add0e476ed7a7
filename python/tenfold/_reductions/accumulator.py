"""Reductions over data that arrives in pieces."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex

from tenfold import _bfloat16, _core
from tenfold._foreign import tensors
from tenfold._reductions.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tenfold._typing import Axis, DType, Input, Number, Shape


class Accumulator:
    """A reduction over pieces that agree in type, rank and the extents of the kept axes.

    `op` is a reduction's name, or several; keywords apply as in `stats`, and `initial` counts once.
    With `num_groups` it is a `group_reduce`, whose keywords then apply, and each piece has labels
    along `axis`.
    Copies and pickles are independent. Pickles are for transport: another version of tenfold
    refuses them. Calls from several threads take turns.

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
        self._keeps_uint64 = tensors.names_uint64(dtype)
        self._state = _core.Accumulator(
            ops,
            axis,
            dtype,
            keepdims,
            ddof,
            exact,
            initial,
            ord,
            last,
            fill_value,
            num_groups,
            threads,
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

        `offset` is the index of the piece's first element, as the arg forms count; by default the
        piece follows the one before. With `whole_shape` too, the piece is a block of an array of
        that shape, and may be cut along any axes; only the reduced extents matter. Either every
        piece has `weights` or none has. With `num_groups`, each has `labels` and none has `where`.

        >>> tenfold.Accumulator("argmax", axis=1).update([[5, 7]], offset=100).result()
        array([101])
        """
        self._state.update(chunk, offset, where, weights, whole_shape, labels)
        if any(map(tensors.is_tensor, (chunk, where, weights, labels))):
            self._gives_tensors = True
            self._keeps_uint64 |= tensors.names_uint64(chunk)
        return self

    def merge(self, other: Accumulator) -> Accumulator:
        """Take in the pieces of `other`, which was made alike, and return this accumulator.

        If `other` was never given an offset, its pieces start at 0 where this one has left room,
        and else follow this one's.

        >>> first = tenfold.Accumulator("argmax", axis=1).update([[1, 2]])
        >>> first.merge(tenfold.Accumulator("argmax", axis=1).update([[9, 3]])).result()
        array([2])
        """
        if not isinstance(other, Accumulator):
            raise TypeError(f"Accumulator: can only merge another, not {type(other).__name__}")
        self._state.merge(other._state)
        self._gives_tensors |= other._gives_tensors
        self._keeps_uint64 |= other._keeps_uint64
        return self

    def result(self) -> Any:
        """The result so far, or a dict if `op` was a sequence. It needs at least one piece.

        >>> tenfold.Accumulator(["sum", "max"], axis=0).update([[1, 2], [3, 4]]).result()
        {'sum': array([4, 6]), 'max': array([3, 4])}
        """
        arrays = self._state.results(len(self._selection.ops))
        results = self._selection.by_name(arrays)
        if self._gives_tensors:
            results = tensors.from_result(results, self._keeps_uint64)
        else:
            for array in arrays:
                _bfloat16.require_real("Accumulator", array.dtype)
        return results if self._only_name is None else results[self._only_name]

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._state.state_bytes()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_state": self._state.serialize()}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        state = _core.Accumulator(attributes["_state"], attributes["_threads"])
        vars(self).update(attributes, _state=state)
