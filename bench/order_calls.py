"""Each library's spellings of the order statistics, as in libraries.py.

A peer gets the benefit of the doubt: PyTorch's median does not interpolate, and Polars' top_k gives
no indices.
"""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from calls import Call, Spellings, torch_tensor
from cases import Case

MOST_SLICES_IN_PYTHON = 20_000  # NumPy's nanquantile loops over them there


def levels(case: Case) -> np.ndarray:
    """Of the input's type, so that no library widens its results."""
    spread = np.linspace(0, 1, case.slots + 2)[1:-1] if case.slots else np.array(0.5)
    return spread.astype("f4" if case.dtype == "float32" else "f8")


def axes_of(case: Case, x: np.ndarray) -> list[int]:
    return list(range(x.ndim)) if case.axis is None else np.atleast_1d(case.axis).tolist()


def with_axes_last(case: Case, x: Any, move: Any = np.moveaxis) -> Any:
    """As one axis. That may copy, and is then part of the job."""
    axes = axes_of(case, x)
    kept = x.ndim - len(axes)
    moved = move(x, axes, list(range(kept, x.ndim)))
    return moved.reshape(*moved.shape[:kept], -1)


def reference(case: Case, x: np.ndarray) -> np.ndarray:
    """By sorting. For top_k it has only the values."""
    if case.op == "top_k":
        return np.flip(np.sort(x, case.axis), case.axis).take(range(case.slots), case.axis)
    ascending = np.sort(with_axes_last(case, x)).astype("f8")
    last = np.maximum(np.count_nonzero(ascending == ascending, -1, keepdims=True) - 1, 0)
    q = levels(case)
    index = last.astype(q.dtype) * q
    lower, upper = (
        np.take_along_axis(ascending, end(index).astype(int), -1) for end in (np.floor, np.ceil)
    )
    found = np.moveaxis(lower + (upper - lower) * (index - np.floor(index)), -1, 0)
    return found if case.slots else found[0]


def tenfold(case: Case, x: np.ndarray) -> Call:
    import tenfold as library

    f, axis, q = getattr(library, case.op), case.axis, levels(case)
    if case.op == "top_k":
        return lambda: f(x, case.slots, axis=axis)[0]
    return (lambda: f(x, q, axis)) if case.slots else (lambda: f(x, axis))


def numpy(case: Case, x: np.ndarray) -> Call:
    axis, k, q = case.axis, case.slots, levels(case)

    def top_k() -> np.ndarray:
        indices = np.argpartition(x, -k, axis).take(range(-k, 0), axis)
        best = np.take_along_axis(x, indices, axis)
        order = np.flip(np.argsort(best, axis), axis)
        np.take_along_axis(indices, order, axis)
        return np.take_along_axis(best, order, axis)

    if case.op == "top_k":
        return top_k
    slices = x.size // prod(x.shape[i] for i in axes_of(case, x))
    if case.op == "nanquantile" and slices > MOST_SLICES_IN_PYTHON:
        raise NotImplementedError("it would take seconds")
    f = getattr(np, case.op)
    return (lambda: f(x, q, axis)) if k else (lambda: f(x, axis))


def torch(case: Case, given: np.ndarray) -> Call:
    import torch as t

    x = torch_tensor(given)
    if case.op == "top_k":
        return lambda: x.topk(case.slots, case.axis)
    f, q = getattr(t, case.op), t.from_numpy(levels(case))
    if case.slots:
        return lambda: f(with_axes_last(case, x, t.movedim), q, -1)
    if len(axes_of(case, given)) == x.ndim:
        return lambda: f(x)
    return lambda: f(with_axes_last(case, x, t.movedim), -1)


def bottleneck(case: Case, x: np.ndarray) -> Call:
    import bottleneck as bn

    f = getattr(bn, case.op)
    if isinstance(case.axis, tuple):
        return lambda: f(with_axes_last(case, x), -1)
    return lambda: f(x, case.axis)


def numbagg(case: Case, x: np.ndarray) -> Call:
    import numbagg as nb

    if case.op == "top_k":
        raise NotImplementedError("no top_k")
    q = levels(case).astype("f8")
    return lambda: nb.nanquantile(x, q, axis=case.axis)


def polars(case: Case, x: np.ndarray) -> Spellings:
    """It is given each slice as a column, or as a row of an array, before the clock starts."""
    import polars as pl

    if case.dtype == "bfloat16":
        raise NotImplementedError("it would hold objects, whose median is null")
    rows = with_axes_last(case, x)
    rows = np.ascontiguousarray(rows.reshape(-1, rows.shape[-1]))
    if len(rows) > 1 and not np.shares_memory(rows, x):
        raise NotImplementedError("that would hide a transposition")
    if case.op == "median" and len(rows) > 100:
        return pl.Series(rows).arr.median
    if len(rows) > 100:
        raise NotImplementedError("too many columns")
    frame = pl.DataFrame([pl.Series(str(i), row, nan_to_null=True) for i, row in enumerate(rows)])
    if case.op == "top_k":
        return lambda: frame.select(pl.all().top_k(case.slots))
    if not case.slots:
        return frame.median
    q = levels(case).tolist()
    return lambda: frame.select(pl.all().quantile(q, "linear"))


PEERS = {f.__name__: f for f in (numpy, torch, bottleneck, numbagg, polars)}
