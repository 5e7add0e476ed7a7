"""Pairs the arrays of one reduction, and joins `where` and their gaps into one mask."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tenfold import _core, _inputs
from tenfold._integrations.containers import operands
from tenfold._integrations.unpacking import pairing, reading
from tenfold._integrations.unpacking.held import (
    Held,
    as_numbers,
    broadcasts_to,
    either,
    filled,
    find_nan,
    unbroadcast,
)
from tenfold._integrations.unpacking.refusals import refuse_text
from tenfold._integrations.unpacking.units import common_unit
from tenfold._typing import Array

OPERANDS = ("where", "weights", "labels", "mean")
LeftOut = Literal["nothing", "gaps", "gaps and nan"]


class Read(NamedTuple):
    """One plain reduction over a piece: of its values, or of an array that tells of its gaps."""

    op: str
    of: Literal["values", "ones", "left out", "nan"] = "values"
    leaves_out: LeftOut = "gaps"
    options: tuple[tuple[str, Any], ...] = ()


ALL_LEFT_OUT = Read("all", "left out")


@dataclass(eq=False)
class Piece:
    """The input of a reduction, or one piece of an Accumulator's, with its operands made plain."""

    operation: str
    data: Held
    where: Any = None
    weights: Any = None
    labels: Any = None
    mean: Any = None

    def kept(self, leaves_out: LeftOut = "gaps") -> Any:
        """What the extension is given as `where`."""
        return _unless(self.left_out(leaves_out))

    def left_out(self, what: LeftOut = "gaps") -> Array | None:
        if what == "nothing":
            return None
        return self._gaps_and_nan if what != "gaps" or self.data.skips_nan else self._gaps

    def operands_of(self, read: Read) -> tuple[Array, Any, Any]:
        """The input, the `where` and the weights that the extension is given for this read."""
        values = self.data.values
        if read.op == "nancount":  # which finds NaN by itself, but not NaT
            left_out = self.left_out(read.leaves_out) if self.data.has_dates else self._gaps
            return as_numbers(values), _unless(left_out), None
        if read.of == "values":
            return as_numbers(values), self.kept(read.leaves_out), self.weights
        if read.of == "left out":
            return self._spread(self.left_out(read.leaves_out)), True, None
        if read.of == "nan":
            return self._spread(self._nan), self.kept(read.leaves_out), None
        weights = None
        if read.op == "mean":  # which is NaN where no weight is left
            given = _inputs.as_array(self.operation, self.weights)
            weights = np.broadcast_to((unbroadcast(given) != 0).view(np.uint8), given.shape)
        return np.broadcast_to(np.float32(1), values.shape), self.kept(read.leaves_out), weights

    def _spread(self, mask: Array | None) -> Array:
        return np.broadcast_to(False if mask is None else mask, self.data.values.shape)

    @cached_property
    def _nan(self) -> Array | None:
        return find_nan(self.data.values)

    @cached_property
    def _gaps_and_nan(self) -> Array | None:
        return either(self._gaps, self._nan)

    @cached_property
    def _gaps(self) -> Array | None:
        missing = self.data.missing
        if self.where is None:
            return missing
        where, shape = _inputs.as_array(self.operation, self.where), self.data.values.shape
        if where.dtype.kind not in "biu":
            raise TypeError(f"{self.operation}: where must be bools or integers, not {where.dtype}")
        if not broadcasts_to(where.shape, shape):
            raise ValueError(
                f"{self.operation}: where of shape {where.shape} must broadcast to the input "
                f"{shape}"
            )
        return either(missing, np.asarray(np.logical_not(unbroadcast(where))))


def piece_of(
    operation: str, data: Held, axis: Any, given: dict[str, Any], shape: Any = None
) -> Piece:
    """Takes the `OPERANDS` among the arguments in `given`. Plain ones are passed on as they are.

    `shape` is that of a lazy input, of which `data` is only a sample.
    """
    if given.keys().isdisjoint(OPERANDS):
        return Piece(operation, data)
    plain = {key: given[key] for key in OPERANDS if operands.is_given(given.get(key))}
    if plain.get("where") is True:
        del plain["where"]
    containers = reading.containers_among(operation, plain, OPERANDS)
    for key, held in containers.items():
        data = data if key == "labels" else pairing.widened(data, held)
    for key, held in containers.items():
        axes = listed_axes(axis, data.values.ndim)
        along_axes = key == "weights" and len(axes) == held.values.ndim < data.values.ndim
        if data.labels is None:
            extents = list(shape or data.values.shape)
            if along_axes or key == "labels":
                extents = [extents[i] for i in axes]
            elif key == "mean":
                extents = [extent for i, extent in enumerate(extents) if i not in axes]
            pairing.refuse_ambiguous(operation, key, held, extents)
        if key == "labels":
            refuse_text(operation, key, held.values)
            if data.labels and held.values.ndim == len(axes):
                pairing.refuse_other_axes(operation, held, data.labels, axes)
                held = pairing.arranged(operation, key, held, data.labels.along(axes))
            plain[key] = operands.as_labels(held)
            continue
        if not along_axes:
            kept = 1 - axes[0] if key == "mean" and len(axes) == 1 else None
            held = pairing.beside_frame(operation, key, held, data, kept)
        data, held = pairing.paired(operation, key, data, held, axes if along_axes else None)
        if key == "mean":
            common_unit(operation, [data, held])
            data, plain[key] = _without_gaps_of(held, data), held.values
        elif key == "where":
            plain[key] = operands.whole_numbers(held, held.gaps())
        else:  # A weight of zero leaves its element out.
            plain[key] = filled(held.values, held.gaps(), 0)
    return Piece(operation, data, **plain)


def listed_axes(axis: Any, rank: int) -> list[int]:
    """Counted from zero, in the order given. The extension refuses bad ones later."""
    if axis is None or rank == 0:
        return list(range(rank))
    items = axis if isinstance(axis, tuple) else [axis]
    return [operator.index(item) % rank for item in items if hasattr(item, "__index__")]


def _unless(left_out: Array | None) -> Any:
    return True if left_out is None else _core.Unless(left_out)


def _without_gaps_of(mean: Held, data: Held) -> Held:
    gaps, shape = mean.gaps(), data.values.shape
    if gaps is None or not broadcasts_to(gaps.shape, shape):
        return data
    return data.but(missing=either(data.missing, np.broadcast_to(gaps, shape)))
