"""Runs the extension's reductions over a piece in memory."""

from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers.pieces import ALL_LEFT_OUT, Piece, Read
from tenfold._integrations.unpacking.call import Call
from tenfold._reduce.operations import REDUCE, options_from
from tenfold._typing import Array


class Reader:
    """Reduces along the axes, or by the groups, that a call names."""

    def __init__(self, call: Call, piece: Piece) -> None:
        self.call, self.piece = call, piece
        self._answers: dict[Read, Array] = {}

    def ask(self, read: Read) -> Array:
        """Each read is made once, however many reductions want it."""
        if read not in self._answers:
            answer = self.run(read.op, dict(read.options), *self.piece.operands_of(read))
            self._answers[read] = np.asarray(answer)
        return self._answers[read]

    def run(
        self, op: str, options: dict[str, Any], a: Array, where: Any, weights: Any, out: Any = None
    ) -> Any:
        call = self.call
        axis, keepdims, threads = call["axis"], call["keepdims"], call["threads"]
        if call.name == "group_reduce":
            groups = self.piece.labels, op, call["num_groups"], axis
            return _core.group_reduce(
                a, *groups, out, where, weights, threads, options_from(options)
            )
        rest = dict(options)
        dtype = rest.pop("dtype", None)
        # A mean counts what the gaps leave anyway, which spares a second read of them.
        is_masked = isinstance(where, _core.Unless) and where.mask is self.piece.left_out()
        if op == "mean" and is_masked and out is None and weights is None:
            exact = rest.get("exact")
            means, has_any = _core.masked_mean(a, axis, dtype, keepdims, where, threads, exact)
            self._answers[ALL_LEFT_OUT] = np.asarray(~has_any)
            return means
        adds = out is not None and call["accumulate"]
        return REDUCE[op](
            a, axis, dtype, out, keepdims, where, adds, threads, weights=weights, **rest
        )

    def run_together(self, ops: list[str], options: dict[str, Any], weights: Any) -> list[Any]:
        call, numbers = self.call, tuple(_core.REDUCTIONS[op] for op in ops)
        given = self.piece.data.values, call["axis"], call["keepdims"], self.piece.kept(), weights
        return _core.stats(call.name, numbers, *given, call["threads"], options_from(options))
