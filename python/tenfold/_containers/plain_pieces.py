"""What an Accumulator notes of plain pieces, in case that one with gaps follows them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold import _core, _inputs

if TYPE_CHECKING:
    from tenfold._typing import Array


class PlainPieces:
    """The most elements that they have given each slice. NaN, weights and labels may leave fewer.

    Those are not looked at, as that would double the work of every plain accumulator.
    """

    size = 0  # of all the pieces that had no `where`, or had labels
    _chosen: Array | None = None  # of the others, in each slice; bools unless the count matters

    @property
    def has_any(self) -> bool:
        return self.size > 0 or self._chosen is not None

    def in_each(self, slices: int) -> Array | int:
        return self.size // max(slices, 1) + (0 if self._chosen is None else self._chosen)

    def note_where(
        self, chunk: Array, where: Any, layout: tuple[Any, Any], needs_count: bool, threads: Any
    ) -> None:
        """Reads the mask alone. `layout` is the axis and keepdims."""
        mask = np.broadcast_to(_inputs.as_array("Accumulator", where), chunk.shape)
        op = _core.REDUCTIONS["count_nonzero" if needs_count else "any"]
        axis, keepdims = layout
        self._add(_core.reduce(op, mask, axis, None, None, keepdims, True, False, threads))

    def merge(self, other: PlainPieces) -> None:
        self.size += other.size
        if other._chosen is not None:
            self._add(other._chosen)

    def _add(self, chosen: Array) -> None:
        while True:  # again, if another thread has added some meanwhile
            known = self._chosen
            both = chosen if known is None else known + chosen
            if self._chosen is known:
                self._chosen = both
                return
