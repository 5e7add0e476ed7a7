"""The lines of ``python -m tenfold``: what each library runs, and what the answer should be."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from tenfold._cli import reference
from tenfold._typing import Array

# The most elements in any result or NumPy temporary, so that a file may be larger than memory.
_MAX_ELEMENTS = 1 << 25
# An error is measured on this many outputs, or fewer if they would read more than _SAMPLE_READS.
_SAMPLE_OUTPUTS = 256
_SAMPLE_READS = 1 << 20

REFERENCES: dict[str, Callable[[Array], Any]] = {
    "sum": reference.total,
    "mean": reference.mean,
    "max": reference.maximum,
    "argmax": reference.argmax,
    "norm": reference.norm,
}
_ORDERING = ("max", "argmax")  # which take neither complex numbers nor an empty axis
_COPIED_BY_NUMPY = ("argmax", "norm")


@dataclass(frozen=True)
class Job:
    label: str
    run: Callable[[ModuleType], object]  # with tenfold or with NumPy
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
    in_numpy = np.linalg if name == "norm" else np
    kept = [] if axis is None else [k for k in range(whole.ndim) if k != axis]
    a, note = _crop(whole, range(whole.ndim) if name in _COPIED_BY_NUMPY else kept)
    slices: Any = a if axis is None else np.moveaxis(a, axis, -1)
    positions = _sample(slices.shape[: len(kept)], math.prod(slices.shape[len(kept) :]))
    return Job(
        f"{name} all" if axis is None else f"{name} axis={axis}",
        lambda library: getattr(in_numpy if library is np else library, name)(a, axis=axis),
        a.nbytes,
        {p: REFERENCES[name](slices[(*p, ...)]) for p in positions},
        note,
    )


def _take(whole: Array) -> Job:
    """Resamples the first axis, with replacement."""
    a, note = _crop(whole, range(whole.ndim))
    indices = np.random.default_rng(1).integers(0, max(len(a), 1), len(a))
    return Job(
        "take axis=0",
        lambda library: library.take(a, indices, axis=0),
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
        lambda library: library.multiply(a, b),
        2 * a.nbytes + b.nbytes,
        {p: reference.product(a[p], b[p[-1]]) for p in _sample(a.shape)},
        note,
    )


def jobs(a: Array, reductions: Sequence[str]) -> Iterator[Job]:
    """Each of `reductions` that is defined along each axis of `a`, then a take and a multiply."""
    a = np.atleast_1d(a)
    for axis in range(a.ndim):
        for name in reductions:
            if not (name in _ORDERING and (a.dtype.kind == "c" or a.shape[axis] == 0)):
                yield _reduce(name, a, axis)
    if a.ndim > 1:
        yield _reduce("sum", a, None)
    yield _take(a)
    yield _multiply(a)
