"""The elements of a chunk as a counting pass sees them: each with a slice, a key and a weight."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tenfold._integrations.containers.pieces import Piece
from tenfold._integrations.dask.chunks import as_declared
from tenfold._integrations.dask.order.keys import Keys
from tenfold._integrations.dask.tasks import Job
from tenfold._typing import Array

_AT_ONCE = 1 << 16  # so that temporary arrays stay in cache


class Census(NamedTuple):
    """What the first pass learns of the slices of one block of the result, apart from counts."""

    shape: tuple[int, ...]
    nans: Array
    members: Array  # of groups, with those that are left out
    weightless: Array
    masks: bool


class Elements:
    def __init__(self, job: Job, piece: Piece, skips_nan: bool) -> None:
        self._job, self._piece, self._skips_nan = job, piece, skips_nan
        self._order = Keys(job.dtypes[0])
        shape, self._slices = _slices_of(job, piece)
        nans, members, weightless = np.zeros((3, math.prod(shape)), np.int64)
        self.census = Census(shape, nans, members, weightless, piece.data.masks)

    def batches(self) -> Iterator[tuple[Array, Array, Any]]:
        """The slices, keys and weights of those that count. It takes the census on the way."""
        piece, census = self._piece, self.census
        given = [piece.where, piece.data.gaps(), piece.weights]
        types = [np.dtype(t) for t, x in zip("??d", given, strict=True) if x is not None]
        for slices, bits, *others in np.nditer(
            [self._slices, self._bits(), *(x for x in given if x is not None)],
            ["external_loop", "buffered", "zerosize_ok"],
            op_dtypes=[np.dtype(np.int64), self._order.dtype, *types],
            casting="unsafe",
            buffersize=_AT_ONCE,
        ):
            weights: Any = 1 if piece.weights is None else others.pop()
            keeps: Any = np.True_
            if self._job.groups is not None:
                keeps = slices >= 0
                np.add.at(census.members, slices[keeps], 1)
            keeps = keeps if piece.where is None else keeps & others.pop(0)
            keeps = keeps & ~others[0] if others else keeps
            if self._skips_nan:  # and its weight
                keeps = self._without_nan(keeps, slices, bits)
            if piece.weights is not None:
                check_weights(self._job.function, weights[keeps])
                np.add.at(census.weightless, slices[keeps & (weights == 0)], 1)
                keeps, weights = keeps & (weights > 0), _in_halves(weights)
            if not self._skips_nan:
                keeps = self._without_nan(keeps, slices, bits)
            yield those(keeps, slices, self._order.of(bits), weights)

    def _bits(self) -> Array:
        function, values, declared = (
            self._job.function,
            self._piece.data.values,
            self._job.dtypes[0],
        )
        try:
            return self._order.bits_of(as_declared(function, values, declared))
        except TypeError:
            raise TypeError(
                f"{function}: counting passes need the true type, but a Dask array of {declared} "
                f"has chunks of {values.dtype}; call .astype() with that type first"
            ) from None

    def _without_nan(self, keeps: Any, slices: Array, bits: Array) -> Any:
        is_nan = self._order.is_nan(bits)
        if is_nan is None or not is_nan.any():
            return keeps
        np.add.at(self.census.nans, slices[keeps & is_nan], 1)
        return keeps & ~is_nan


def those(keeps: Any, bins: Array, keys: Array, weights: Any) -> tuple[Array, Array, Any]:
    if keeps.all():
        return bins, keys, weights
    places = np.flatnonzero(keeps)
    return bins[places], keys[places], weights[places] if np.ndim(weights) else weights


def check_weights(function: str, weights: Array) -> None:
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError(
            f"{function}: weights must be non-negative and finite, and so must their total"
        )


def joined(halves: Array) -> Array:
    """A total of weights as a real number."""
    whole: Array = halves.real.astype(np.longdouble) + halves.imag
    return whole


def _in_halves(weights: Array) -> Array:
    """Their upper and lower digits, whose totals are exact for weights of like size."""
    upper = (weights.view(np.int64) & -(1 << 27)).view(np.float64)
    with np.errstate(invalid="ignore"):  # What is left out may be infinite.
        halves: Array = upper + 1j * (weights - upper)
    return halves


def _slices_of(job: Job, piece: Piece) -> tuple[tuple[int, ...], Array]:
    """The shape of the results, and each element's place among them, or a negative number."""
    extents = piece.data.values.shape
    own = [1 if axis in job.axes else n for axis, n in enumerate(extents)]
    kept = [n for axis, n in enumerate(extents) if axis not in job.axes]
    places = np.arange(math.prod(own)).reshape(own)
    if job.groups is None:
        return tuple(own if job.keywords.get("keepdims") else kept), places
    count, first, labels = len(job.groups), job.axes[0], np.asarray(piece.labels)
    if labels.size and (label := labels.max()) >= count:
        raise IndexError(f"{job.function}: label {label} is out of range for {count} groups")
    labels = labels.reshape([n if axis in job.axes else 1 for axis, n in enumerate(extents)])
    inner = math.prod(kept[first:])
    outer, within = np.divmod(places, max(inner, 1))
    starts = np.where(labels < 0, np.iinfo(np.int64).min, labels.astype(np.int64) * inner)
    return (*kept[:first], count, *kept[first:]), starts + (outer * count * inner + within)
