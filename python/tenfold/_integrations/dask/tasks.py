"""What runs on the workers. No task changes its inputs, as Dask may hand them to it again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold._integrations.dask import chunks
from tenfold._integrations.errors import errors_from
from tenfold._integrations.unpacking.held import Held
from tenfold._reduce.accumulator import Accumulator
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import OPERATIONS
from tenfold._reduce.stats import stats

# For the input and each operand, how many of a box's chunks lie along each of its axes.
Grids = tuple[tuple[int, ...], ...]
# What a leaf of the tree reads: a box of the input's chunks, and the same box of each operand.
Inputs = list[Held]
# What a node of the tree gives: states, or pieces that are still too small to be worth any.
Part = Accumulator | list[Inputs]

_IN_A_TASK = "; the position is within the chunks that one task read"


@dataclass(frozen=True)
class Joining:
    """How chunks of unknown size are joined on their way up the tree, as boxes cannot be chosen."""

    least_labels: int
    axes: tuple[int | None, ...]  # of the input and each operand; None where it is broadcast

    def joined(self, pieces: list[Inputs]) -> Inputs:
        return [
            arrays[0] if axis is None else chunks.concatenate(arrays, axis)
            for axis, arrays in zip(self.axes, zip(*pieces, strict=True), strict=True)
        ]


@dataclass(frozen=True)
class Job:
    """One reduction, or for `stats` several, as every block of the result needs it."""

    function: str  # that the user called
    names: tuple[str, ...]
    axes: tuple[int, ...]
    keywords: dict[str, Any]
    operands: tuple[str, ...]  # the keywords of the chunks that follow the input's; labels are last
    masks: bool = False  # the input is declared masked, though some chunks may be plain
    dtypes: tuple[np.dtype[Any], ...] = ()  # that the input and the operands declare
    whole_shape: tuple[int, ...] | None = None
    unknown: tuple[tuple[str, int], ...] = ()  # the operands' axes whose lengths were not checked
    groups: range | None = None  # those in this block of the result
    relabels: bool = False  # other blocks have the other groups
    joining: Joining | None = None

    @property
    def states_per_output(self) -> int:
        return len(self.names)

    @property
    def gives_indices(self) -> bool:
        return any(op in OPERATIONS and OPERATIONS[op].gives == "index" for op in self.names)

    def reduce(self, grids: Grids, *blocks: object) -> dict[str, Any]:
        """For a block of the result that has only one box behind it."""
        chunk, operands = self._arguments(self._read(grids, blocks))
        keywords = {"axis": self.axes, **self.keywords, **operands}
        if self.groups is None:
            with errors_from(self.function):
                return stats(chunk, self.names, **keywords)
        (name,) = self.names
        return {name: group_reduce(chunk, op=name, num_groups=len(self.groups), **keywords)}

    def absorb(self, offset: int | None, grids: Grids, *blocks: object) -> Part:
        piece = self._read(grids, blocks)
        if self.joining is not None:
            return self.merge([piece])
        with errors_from(self.function, _IN_A_TASK):
            return self._update(self._accumulator(), piece, offset)

    def merge(self, *parts: Part) -> Part:
        waiting = [part for part in parts if isinstance(part, list)]
        if self.joining is None or len(waiting) < len(parts):
            return self._total(parts)
        pieces = [piece for part in waiting for piece in part]
        is_small = sum(piece[-1].values.size for piece in pieces) < self.joining.least_labels
        return pieces if is_small else self._total((pieces,))

    def finish(self, *parts: Part) -> dict[str, Any]:
        is_whole = len(parts) == 1 and isinstance(parts[0], Accumulator)
        total: Any = parts[0] if is_whole else self._total(parts)
        with errors_from(self.function):
            results: dict[str, Any] = total.result()
        return results

    def _accumulator(self) -> Accumulator:
        count = None if self.groups is None else len(self.groups)
        return Accumulator(self.names, self.axes, num_groups=count, **self.keywords)

    def _total(self, parts: tuple[Part, ...]) -> Accumulator:
        total = self._accumulator()
        with errors_from(self.function, _IN_A_TASK):
            for part in parts:
                if isinstance(part, Accumulator):
                    total.merge(part)
                elif self.joining is not None:
                    self._update(total, self.joining.joined(part), None)
        return total

    def _update(self, state: Accumulator, piece: Inputs, offset: int | None) -> Accumulator:
        chunk, operands = self._arguments(piece)
        return state.update(chunk, offset, whole_shape=self.whole_shape, **operands)

    def _read(self, grids: Grids, blocks: tuple[object, ...]) -> Inputs:
        remaining = iter(blocks)
        piece = [
            chunks.read_box(self.function, remaining, grid, dtype)
            for grid, dtype in zip(grids, self.dtypes, strict=True)
        ]
        for name, axis in self.unknown:
            own = piece[1 + self.operands.index(name)].values.shape
            if own[axis] != piece[0].values.shape[self.axes[axis] if name == "labels" else axis]:
                raise ValueError(
                    f"{self.function}: a chunk of {name} has shape {own}, "
                    f"but the input's has {piece[0].values.shape}"
                )
        return piece

    def _arguments(self, piece: Inputs) -> tuple[Any, dict[str, Any]]:
        chunk = piece[0].but(masks=True) if self.masks else piece[0]
        operands = dict(zip(self.operands, map(chunks.as_argument, piece[1:]), strict=True))
        if self.groups is not None and self.relabels:
            labels = operands["labels"].astype(np.int64)
            inside = (labels >= self.groups.start) & (labels < self.groups.stop)
            operands["labels"] = np.where(inside, labels - self.groups.start, -1)
        return chunks.as_argument(chunk), operands


def pick(
    function: str, name: str, end: int | None, dtype: np.dtype[Any], results: dict[str, Any]
) -> Any:
    """One result, or one end of minmax, in the type that its array declares."""
    return chunks.as_declared(function, results[name] if end is None else results[name][end], dtype)
