"""The check of group_reduce against each reduction's exact oracle."""

import numpy as np
from arrays import (
    COMPLEX,
    is_integral,
)
from oracle import check_answers, numbers, rows_of, slices


def needs_a_fill_value(op, dtype):
    return op.gives_indices or (op.orders and is_integral(dtype))


def group_answer(op, xs, members, dtype, weights):
    if not members and "fill_value" in op.options:
        fill_value = op.options["fill_value"]
        return (fill_value, 0) if op.result_type(dtype) in COMPLEX else fill_value
    weights = None if weights is None else [weights[i] for i in members]
    answer = op.answer([xs[i] for i in members], dtype, None, weights)
    return members[answer] if op.gives_indices and answer >= 0 else answer


def check_groups(op, a, labels, groups, axis=0, weights=None, dtype=None):
    """A fill value among the options of an arg form must be negative."""
    result = op.grouped(a, labels, groups, axis, weights=weights, dtype=dtype)
    listed = range(a.ndim) if axis is None else np.ravel(axis) % a.ndim
    rows, shape = slices(a, axis)
    first = min(listed)
    assert result.dtype == (op.result_type(rows.dtype) if dtype is None else dtype)
    assert result.shape == (*shape[:first], groups, *shape[first:])

    members = [[] for _ in range(groups)]
    for i, label in enumerate(np.transpose(labels, np.argsort(listed)).ravel().tolist()):
        if label >= 0:
            members[label].append(i)
    if np.ndim(weights) == 1:
        weights = np.reshape(weights, (-1,) + (1,) * (a.ndim - 1 - first))
    factors = [None] * len(rows) if weights is None else rows_of(weights, a.shape, axis)
    answers = [
        group_answer(op, xs, group, rows.dtype, ws)
        for xs, ws in zip(numbers(rows), factors, strict=True)
        for group in members
    ]
    check_answers(answers, np.moveaxis(result, first, -1), f"for {op} of {a.dtype} {a.strides}")
    return result
