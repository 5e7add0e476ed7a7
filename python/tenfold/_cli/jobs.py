"""The lines of ``python -m tenfold``: what each library runs, and what the answer should be."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import tenfold
from tenfold._cli import reference
from tenfold._typing import Array, Function

# The most elements in any result or NumPy temporary, so that a file may be larger than memory.
_MAX_ELEMENTS = 1 << 25
# An error is measured on this many outputs, or fewer if they would read more than _SAMPLE_READS.
_SAMPLE_OUTPUTS = 256
_SAMPLE_READS = 1 << 20


@dataclass(frozen=True)
class Reduction:
    tenfold: Function
    numpy: Function
    reference: Callable[[Array], Any]
    orders: bool = False  # so it takes neither complex numbers nor an empty axis
    numpy_copies: bool = False


REDUCTIONS = {
    "sum": Reduction(tenfold.sum, np.sum, reference.total),
    "mean": Reduction(tenfold.mean, np.mean, reference.mean),
    "max": Reduction(tenfold.max, np.max, reference.maximum, orders=True),
    "argmax": Reduction(
        tenfold.argmax, np.argmax, reference.argmax, orders=True, numpy_copies=True
    ),
    "norm": Reduction(tenfold.norm, np.linalg.norm, reference.norm, numpy_copies=True),
}


@dataclass(frozen=True)
class Job:
    label: str
    tenfold: Callable[[], object]
    numpy: Callable[[], object]
    nbytes: int  # a reduction's input; what a take or a multiply reads and writes
    expected: dict[tuple[int, ...], Any]  # by position in the result
    note: str

    def error(self, result: Array) -> float:
        sample = [result[position] for position in self.expected]
        return reference.relative_error(sample, list(self.expected.values()))


def _crop(a: Array, axes: Iterable[int]) -> tuple[Array, str]:
    """A leading block of `a` with at most _MAX_ELEMENTS over `axes`, and a note if it was cut."""
    shape = list(a.shape)
    outermost_first = sorted(axes, key=lambda axis: -a.strides[axis])
    for axis in outermost_first:
        others = math.prod(max(shape[k], 1) for k in outermost_first if k != axis)
        shape[axis] = min(shape[axis], max(_MAX_ELEMENTS // others, 1))
    if tuple(shape) == a.shape:
        return a, ""
    return a[tuple(slice(n) for n in shape)], f"on the leading {tuple(shape)} only"


def _sample(shape: Sequence[int], reads_per_output: int = 1) -> list[tuple[int, ...]]:
    size = math.prod(shape)
    count = min(size, _SAMPLE_OUTPUTS, max(_SAMPLE_READS // max(reads_per_output, 1), 1))
    chosen = np.random.default_rng(0).choice(size, count, replace=False)
    return [tuple(map(int, np.unravel_index(flat, shape))) for flat in chosen]


def _reduce(name: str, whole: Array, axis: int | None) -> Job:
    op = REDUCTIONS[name]
    kept = [] if axis is None else [k for k in range(whole.ndim) if k != axis]
    a, note = _crop(whole, range(whole.ndim) if op.numpy_copies else kept)
    slices: Any = a if axis is None else np.moveaxis(a, axis, -1)
    positions = _sample(slices.shape[: len(kept)], math.prod(slices.shape[len(kept) :]))
    return Job(
        f"{name} all" if axis is None else f"{name} axis={axis}",
        lambda: op.tenfold(a, axis=axis),
        lambda: op.numpy(a, axis=axis),
        a.nbytes,
        {p: op.reference(slices[(*p, ...)]) for p in positions},
        note,
    )


def _take(whole: Array) -> Job:
    """Resamples the first axis, with replacement."""
    a, note = _crop(whole, range(whole.ndim))
    indices = np.random.default_rng(1).integers(0, max(len(a), 1), len(a))
    return Job(
        "take axis=0",
        lambda: tenfold.take(a, indices, axis=0),
        lambda: np.take(a, indices, axis=0),
        2 * a.nbytes + indices.nbytes,
        {p: a[(indices[p[0]], *p[1:])] for p in _sample(a.shape)},
        note,
    )


def _multiply(whole: Array) -> Job:
    """Scales the last axis by a vector taken from the array, so that any type has one."""
    a, note = _crop(whole, range(whole.ndim))
    b = a[(0,) * (a.ndim - 1)][::-1].copy() if a.size else np.ones(a.shape[-1], a.dtype)
    return Job(
        "multiply",
        lambda: tenfold.multiply(a, b),
        lambda: np.multiply(a, b),
        2 * a.nbytes + b.nbytes,
        {p: reference.product(a[p], b[p[-1]]) for p in _sample(a.shape)},
        note,
    )


def jobs(a: Array, reductions: Sequence[str]) -> Iterator[Job]:
    """Each of `reductions` that is defined along each axis of `a`, then a take and a multiply."""
    a = np.atleast_1d(a)
    for axis in range(a.ndim):
        for name in reductions:
            if not (REDUCTIONS[name].orders and (a.dtype.kind == "c" or a.shape[axis] == 0)):
                yield _reduce(name, a, axis)
    if a.ndim > 1:
        yield _reduce("sum", a, None)
    yield _take(a)
    yield _multiply(a)
