"""The table of reductions, and the check of a result against the exact one.

A new reduction adds a row to REDUCTIONS; the tests that run over the table then cover it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import exact
import numpy as np
import pytest
import tenfold
from arrays import COMPLEX, DTYPES, FLAVOURS, FLOATS, is_integral, native, plain


def _real(dtype):
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype in COMPLEX else dtype


def _widened(dtype):
    return np.dtype("u8" if dtype.kind == "u" else "i8") if is_integral(dtype) else dtype


def _floating(dtype):
    return np.dtype("f8") if is_integral(dtype) else dtype


def _magnitude(dtype):
    return _real(_floating(dtype))


def _numpy_squares(rows, axis):
    wide = rows.astype(_widened(rows.dtype))
    return np.sum((wide * wide.conj()).real, axis)


@dataclass(frozen=True)
class Reduction:
    name: str
    exact: Callable  # see exact.py
    result_type: Callable
    numpy: Callable  # of a 2-D array and axis=1
    options: dict = field(default_factory=dict)
    orders: bool = False  # so it refuses complex numbers and empty slices
    flavours: tuple = tuple(FLAVOURS)  # see arrays.values

    def __call__(self, *args, **keywords):
        return getattr(tenfold, self.name)(*args, **self.options, **keywords)

    def __repr__(self):
        return "-".join([self.name, *(f"{k}={v}" for k, v in self.options.items())])

    @property
    def dtypes(self):
        return [dtype for dtype in DTYPES if not (self.orders and dtype in COMPLEX)]


def _extreme(name, pick):
    return Reduction(name, partial(exact.extreme, pick), native, getattr(np, name), orders=True)


def _arg(name, pick, last):
    def numpy(rows, axis):
        found = getattr(np, name)(rows[:, ::-1] if last else rows, axis)
        return rows.shape[1] - 1 - found if last else found

    position = partial(exact.position, pick, last=last)
    options = {"last": True} if last else {}
    return Reduction(name, position, lambda _: np.dtype("i8"), numpy, options, orders=True)


def _norm(order, exact_norm):
    def numpy(rows, axis):
        # NumPy before 2.3 has no maximum norm of nothing.
        return np.linalg.norm(np.pad(rows, [(0, 0), (0, 1)]), order, axis)

    return Reduction("norm", exact_norm, _magnitude, numpy, {"ord": order})


REDUCTIONS = [
    Reduction("sum", exact.total, _widened, np.sum),
    Reduction("prod", exact.product, _widened, np.prod, flavours=("factors", "ties")),
    Reduction("mean", exact.mean, _floating, np.mean),
    _extreme("min", min),
    _extreme("max", max),
    _arg("argmin", min, last=False),
    _arg("argmax", max, last=False),
    _arg("argmin", min, last=True),
    _arg("argmax", max, last=True),
    Reduction("sum_squares", exact.sum_squares, lambda t: _real(_widened(t)), _numpy_squares),
    _norm(1, exact.norm1),
    _norm(2, exact.norm2),
    _norm(math.inf, exact.norm_inf),
]
BY_NAME = {repr(op): op for op in REDUCTIONS}

every_reduction = pytest.mark.parametrize("op", REDUCTIONS, ids=repr)
every_reduction_and_type = pytest.mark.parametrize(
    ("op", "dtype"), [(op, dtype) for op in REDUCTIONS for dtype in op.dtypes], ids=str
)


def slices(a, axis, keepdims=False):
    """One row per output, with its values in logical order; and the result's shape."""
    axes = range(a.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    reduced = sorted(k % a.ndim for k in axes)
    kept = [k for k in range(a.ndim) if k not in reduced]
    sizes = [math.prod(a.shape[k] for k in group) for group in (kept, reduced)]
    shape = [n if k in kept else 1 for k, n in enumerate(a.shape) if keepdims or k in kept]
    return plain(a).transpose(kept + reduced).reshape(sizes), tuple(shape)


def numbers(a):
    """As Python numbers, exactly."""
    a = np.asarray(a)
    return (a.astype("f8") if a.dtype in FLOATS else a).tolist()


def _interval(answer, dtype):
    """The least and greatest results that `answer` allows, or the one right result."""
    if not isinstance(answer, exact.Near):
        return [_interval(part, dtype) for part in answer] if type(answer) is tuple else answer
    value, slack = answer
    if isinstance(value, float):
        return value
    return exact.round_to(value - slack, dtype), exact.round_to(value + slack, dtype)


def _allows(interval, x):
    if isinstance(interval, list):
        return _allows(interval[0], x.real) and _allows(interval[1], x.imag)
    if isinstance(interval, tuple):
        return interval[0] <= x <= interval[1]
    if interval != interval:
        return x != x
    return x == interval and math.copysign(1, x) == math.copysign(1, interval)


class Expected:
    """The results allowed for `op(a, axis)`: costly to make, cheap to check against."""

    def __init__(self, op, a, axis=None, keepdims=False, dtype=None):
        rows, self.shape = slices(a, axis, keepdims)
        self.dtype = op.result_type(rows.dtype) if dtype is None else np.dtype(dtype)
        self.allowed = [_interval(op.exact(xs, rows.dtype), self.dtype) for xs in numbers(rows)]

    def check(self, result, context="", first=None):
        """With `first`, the result is only that many leading outputs."""
        assert result.dtype == self.dtype, context
        assert result.shape == (self.shape if first is None else (first,)), context
        got = numbers(np.ravel(result))
        for i, (allowed, x) in enumerate(zip(self.allowed[:first], got, strict=True)):
            if not _allows(allowed, x):
                pytest.fail(f"output {i} is {x!r}, not {allowed!r} {context}")


def check(op, a, axis=None, **keywords):
    result = op(a, axis=axis, **keywords)
    expected = Expected(op, a, axis, keywords.get("keepdims", False), keywords.get("dtype"))
    expected.check(result, f"for {op} of shape {a.shape}, strides {a.strides}, axis {axis}")
    return result
