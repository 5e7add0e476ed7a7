"""Runs the extension's reductions over a piece in memory."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers.pieces import Piece, Read
from tenfold._reduce.operations import (
    REDUCE,
    options_from,
)
from tenfold._typing import Array


@dataclass
class Reader:
    piece: Piece
    axis: Any
    grouped: bool
    keepdims: Any
    threads: Any
    num_groups: Any
    _answers: dict[Read, Array] = field(default_factory=dict)

    def over(self, piece: Piece) -> Reader:
        return replace(self, piece=piece, _answers={})

    def ask(self, read: Read) -> Array:
        """Each read is made once, however many reductions want it."""
        if read not in self._answers:
            answer = self.run(read.op, self.piece.operands_of(read), dict(read.options))
            self._answers[read] = np.asarray(answer)
        return self._answers[read]

    def run(
        self,
        op: str,
        operands: dict[str, Any],
        options: dict[str, Any],
        out: Any = None,
        accumulate: bool = False,
    ) -> Any:
        a, where, weights = operands["a"], operands["where"], operands["weights"]
        if self.grouped:
            groups = operands["labels"], op, self.num_groups, self.axis
            return _core.group_reduce(
                a, *groups, out, where, weights, self.threads, options_from(options)
            )
        is_plain_mean = op == "mean" and out is None and options.keys() <= {"dtype", "exact"}
        if is_plain_mean and self._can_note_empty_slices(operands):
            dtype, exact = options.get("dtype"), options.get("exact")
            means, has_any = _core.masked_mean(
                a, self.axis, dtype, self.keepdims, where, self.threads, exact
            )
            self._answers[Read("all", "left out")] = np.asarray(~has_any)
            return means
        rest = {**options, "weights": weights}
        dtype = rest.pop("dtype", None)
        return REDUCE[op](
            a, self.axis, dtype, out, self.keepdims, where, accumulate, self.threads, **rest
        )

    def _can_note_empty_slices(self, operands: dict[str, Any]) -> bool:
        """A mean counts what the gaps leave anyway, which spares a second read of them."""
        where, gaps = operands["where"], self.piece.operands_of(Read("mean"))["where"]
        is_masked = isinstance(where, _core.Unless) and isinstance(gaps, _core.Unless)
        return is_masked and where.mask is gaps.mask and operands["weights"] is None

    def run_together(
        self, ops: list[str], operands: dict[str, Any], options: dict[str, Any]
    ) -> list[Any]:
        numbers = tuple(_core.REDUCTIONS[op] for op in ops)
        given = operands["a"], self.axis, self.keepdims, operands["where"], operands["weights"]
        return _core.stats(
            self.piece.operation, numbers, *given, self.threads, options_from(options)
        )
