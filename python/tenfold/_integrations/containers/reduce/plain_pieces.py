"""What an Accumulator notes of plain pieces, in case that one with gaps follows them."""

from __future__ import annotations

import math
from typing import Any

from tenfold._typing import Array

_ROOM = 2**16  # bytes
_BYTES_OF_A_NOTE = 512  # beside its elements


class PlainPieces:
    """Finding the slices that they leave empty would double the work of every plain accumulator.

    So what may leave an element out is copied while it is small, and read only if it is needed.
    """

    kept: tuple[tuple[Any, ...], ...] = ()  # shape, values, where, weights and labels, or None
    kept_bytes = 0
    # The rest is about the pieces that were not kept.
    size = 0  # of those without `where` or labels
    has_where = False
    has_labels = False

    def __init__(self, skips_nan: bool) -> None:
        self._skips_nan = skips_nan

    @property
    def has_any(self) -> bool:
        return bool(self.size or self.kept or self.has_where or self.has_labels)

    def note(self, chunk: Array, where: Any, weights: Any, labels: Any) -> None:
        """Each operand is a NumPy array or None."""
        values = chunk if self._skips_nan and chunk.dtype.kind not in "biu" else None
        if values is None and where is None and weights is None and labels is None:
            self.size += chunk.size
        elif self.kept_bytes >= _ROOM or not self._keep(
            chunk.shape, values, where, weights, labels
        ):
            self._summarize(chunk.size, where, labels)

    def merge(self, other: PlainPieces) -> None:
        self.size += other.size
        self.has_where |= other.has_where
        self.has_labels |= other.has_labels
        for shape, values, where, weights, labels in other.kept:
            if not self._keep(shape, values, where, weights, labels):
                self._summarize(math.prod(shape), where, labels)

    def _keep(self, shape: tuple[int, ...], *operands: Array | None) -> bool:
        needed, copies = 0, []
        for operand in operands:
            if operand is not None:
                needed += operand.nbytes
                if self.kept_bytes + needed >= _ROOM:
                    return False
                operand = operand.copy()
            copies.append(operand)
        self.kept += ((shape, *copies),)
        self.kept_bytes += needed + _BYTES_OF_A_NOTE
        return True

    def _summarize(self, size: int, where: Any, labels: Any) -> None:
        if where is None and labels is None:
            self.size += size
        elif size > 0:
            self.has_where |= where is not None
            self.has_labels |= labels is not None
