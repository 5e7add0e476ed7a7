"""What runs on the workers. No task changes its inputs, as Dask may hand them to it again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold._dask.errors import errors_named
from tenfold._inputs import as_array
from tenfold._reductions.accumulator import Accumulator
from tenfold._reductions.groups import group_reduce
from tenfold._reductions.stats import stats

if TYPE_CHECKING:
    from tenfold._typing import Array


@dataclass(frozen=True)
class Job:
    """One reduction, or for `stats` several, as every block of the result needs it."""

    function: str  # that the user called
    names: tuple[str, ...]
    axes: tuple[int, ...]
    keywords: dict[str, Any]
    operands: tuple[str, ...]  # the keywords of the chunks that follow the input's
    whole_shape: tuple[int, ...] | None = None
    unknown: tuple[tuple[str, int], ...] = ()  # the operands' axes whose lengths were not checked
    groups: range | None = None  # those in this block of the result
    relabels: bool = False  # other blocks have the other groups

    def reduce(self, *chunks: object) -> dict[str, Any]:
        """For a block of the result that has only one chunk behind it."""
        chunk, operands = self._read(chunks)
        keywords = {"axis": self.axes, **self.keywords, **operands}
        if self.groups is None:
            with errors_named(self.function):
                return stats(chunk, self.names, **keywords)
        (name,) = self.names
        return {name: group_reduce(chunk, op=name, num_groups=len(self.groups), **keywords)}

    def absorb(self, offset: int | None, *chunks: object) -> Accumulator:
        chunk, operands = self._read(chunks)
        with errors_named(self.function):
            state = self._accumulator()
            return state.update(chunk, offset, whole_shape=self.whole_shape, **operands)

    def merge(self, *parts: Accumulator) -> Accumulator:
        total = self._accumulator()
        with errors_named(self.function):
            for part in parts:
                total.merge(part)
        return total

    def finish(self, *parts: Accumulator) -> dict[str, Any]:
        total = parts[0] if len(parts) == 1 else self.merge(*parts)
        with errors_named(self.function):
            results: dict[str, Any] = total.result()
        return results

    def _accumulator(self) -> Accumulator:
        count = None if self.groups is None else len(self.groups)
        return Accumulator(self.names, self.axes, num_groups=count, **self.keywords)

    def _read(self, chunks: tuple[object, ...]) -> tuple[Array, dict[str, Any]]:
        chunk, *rest = (as_array(self.function, chunk) for chunk in chunks)
        operands = dict(zip(self.operands, rest, strict=True))
        for name, axis in self.unknown:
            if operands[name].shape[axis] != chunk.shape[axis]:
                raise ValueError(
                    f"{self.function}: a chunk of {name} has shape {operands[name].shape}, "
                    f"but the input's has {chunk.shape}"
                )
        if self.groups is not None and self.relabels:
            labels = operands["labels"].astype(np.int64)
            inside = (labels >= self.groups.start) & (labels < self.groups.stop)
            operands["labels"] = np.where(inside, labels - self.groups.start, -1)
        return chunk, operands


def pick(name: str, end: int | None, results: dict[str, Any]) -> Any:
    """One result, or one end of minmax."""
    return results[name] if end is None else results[name][end]
