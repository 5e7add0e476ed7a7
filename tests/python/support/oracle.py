"""The check of a result against the exact one."""

import math
import sys

import exact
import numpy as np
import pytest
from arrays import FLOATS, LAYOUTS, plain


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


def rows_of(operand, shape, axis):
    """The slices of an operand that broadcasts to `shape`, as lists."""
    return numbers(slices(np.broadcast_to(operand, shape), axis)[0])


def _interval(answer, dtype):
    """The least and greatest results that `answer` allows, or the one right result."""
    if isinstance(answer, exact.Within):
        low, high = (
            float(max(answer.low, -sys.float_info.max)),
            float(min(answer.high, sys.float_info.max)),
        )
        # Rounded inwards.
        low = low if low >= answer.low else math.nextafter(low, math.inf)
        return low, high if high <= answer.high else math.nextafter(high, -math.inf)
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


def _check_intervals(intervals, result, context):
    for i, (allowed, x) in enumerate(zip(intervals, numbers(np.ravel(result)), strict=True)):
        if not _allows(allowed, x):
            pytest.fail(f"output {i} is {x!r}, not {allowed!r} {context}")


def check_answers(answers, result, context=""):
    """`answers` come from exact.py, one for each output."""
    _check_intervals([_interval(answer, result.dtype) for answer in answers], result, context)


class Expected:
    """The results allowed for `op(a, axis)`: costly to make, cheap to check against."""

    def __init__(self, op, a, axis=None, keepdims=False, dtype=None, where=None, weights=None):
        rows, self.shape = slices(a, axis, keepdims)
        self.dtype = op.result_type(rows.dtype) if dtype is None else np.dtype(dtype)
        if np.ndim(weights) == 1 and a.ndim > 1:
            weights = np.moveaxis(np.reshape(weights, (-1,) + (1,) * (a.ndim - 1)), 0, axis)
        others = [
            [None] * len(rows) if x is None else rows_of(x, a.shape, axis) for x in (where, weights)
        ]
        self.allowed = [
            _interval(op.answer(xs, rows.dtype, *rest), self.dtype)
            for xs, *rest in zip(numbers(rows), *others, strict=True)
        ]

    def check(self, result, context="", first=None):
        """With `first`, the result is only that many leading outputs."""
        assert result.dtype == self.dtype, context
        assert result.shape == (self.shape if first is None else (first,)), context
        _check_intervals(self.allowed[:first], result, context)


def check(op, a, axis=None, **keywords):
    result = op(a, axis=axis, **keywords)
    keywords.pop("threads", None)
    expected = Expected(op, a, axis, **keywords)
    expected.check(result, f"for {op} of shape {a.shape}, strides {a.strides}, axis {axis}")
    return result


def check_layouts(ops, rows, **operands):
    """Reduces along axis 1, with every array in each of the layouts."""
    for op in ops:
        expected = Expected(op, rows, 1, **operands)
        for name, layout in LAYOUTS.items():
            others = {key: layout(x) for key, x in operands.items()}
            expected.check(op(layout(rows), axis=1, **others), f"for {op} in {name} layout")
