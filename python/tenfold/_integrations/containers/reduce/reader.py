"""Runs the extension's reductions over a piece in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers.pieces import Read

if TYPE_CHECKING:
    from tenfold._integrations.containers.pieces import Piece
    from tenfold._typing import Array


class Reader:
    def __init__(
        self, piece: Piece, axis: Any, grouped: bool, keepdims: Any, threads: Any, num_groups: Any
    ) -> None:
        self.piece, self.axis = piece, axis
        self._grouped, self._num_groups = grouped, num_groups
        self._keepdims, self._threads = keepdims, threads
        self._answers: dict[Read, Array] = {}

    def over(self, piece: Piece) -> Reader:
        return Reader(
            piece, self.axis, self._grouped, self._keepdims, self._threads, self._num_groups
        )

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
        if self._grouped:
            return _core.group_reduce(
                a,
                operands["labels"],
                op,
                self._num_groups,
                self.axis,
                options.get("fill_value"),
                weights,
                options.get("dtype"),
                options.get("ddof"),
                options.get("exact"),
                options.get("last"),
                options.get("ord"),
                out,
                self._threads,
                where,
            )
        is_plain_mean = op == "mean" and out is None and options.keys() <= {"dtype", "exact"}
        if is_plain_mean and self._can_note_empty_slices(operands):
            dtype, exact = options.get("dtype"), options.get("exact")
            means, has_any = _core.masked_mean(
                a, self.axis, dtype, self._keepdims, where, self._threads, exact
            )
            self._answers[Read("all", "left out")] = np.asarray(~has_any)
            return means
        rest = dict(options)
        return _core.reduce(
            _core.REDUCTIONS[op],
            a,
            self.axis,
            rest.pop("dtype", None),
            out,
            self._keepdims,
            where,
            accumulate,
            self._threads,
            weights=weights,
            **rest,
        )

    def _can_note_empty_slices(self, operands: dict[str, Any]) -> bool:
        """A mean counts what the gaps leave anyway, which spares a second read of them."""
        where, gaps = operands["where"], self.piece.operands_of(Read("mean"))["where"]
        is_masked = isinstance(where, _core.Unless) and isinstance(gaps, _core.Unless)
        return is_masked and where.mask is gaps.mask and operands["weights"] is None

    def run_together(
        self, ops: list[str], operands: dict[str, Any], options: dict[str, Any]
    ) -> list[Any]:
        rest = dict(options)
        return _core.stats(
            self.piece.operation,
            tuple(_core.REDUCTIONS[op] for op in ops),
            operands["a"],
            self.axis,
            self._keepdims,
            rest.pop("initial", None),
            operands["where"],
            self._threads,
            weights=operands["weights"],
            **rest,
        )
