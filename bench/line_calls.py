"""Each library's spellings of windows, scans, histograms and pairs, as in libraries.py.

A peer gets the benefit of the doubt: its running sums may drift, and its bins may differ at edges.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from calls import Call, Spellings, torch_tensor
from cases import Case
from order_calls import with_axes_last

PAIRS = ("correlation", "covariance")
MOST_COLUMNS = 5000
MOST_STEPS_IN_NUMPY = 3e8
CHECKED_WINDOWS = 2000


def ends(case: Case, x: np.ndarray) -> tuple[float, float]:
    """Of the bins. They hold nearly all the elements."""
    low, high = np.quantile(x.flat[:1000].astype("f8"), [0, 1]).tolist()
    return low, max(high, low + 1)


def rows_of(case: Case, x: Any, move: Any = np.moveaxis) -> Any:
    rows = with_axes_last(case, x, move)
    return rows.reshape(-1, rows.shape[-1])


def checked(case: Case, arrays: list[np.ndarray], result: Any) -> tuple[np.ndarray, np.ndarray]:
    """Some of tenfold's results, and what they should be."""
    x = arrays[0]
    wide = [a if a.dtype.kind in "iu" else a.astype("f8") for a in arrays]
    if case.op in PAIRS:
        want = by_formula(case, np, *wide)
        shift = np.copysign(1, want)  # as errors are relative to the spreads
        return result + shift, want + shift
    if case.op == "histogram":
        edges = np.histogram_bin_edges(
            x[:0].astype("f4") if x.dtype.kind == "V" else x[:0], case.slots, ends(case, x)
        )
        want = np.array(
            [np.histogram(row, edges.astype("f8"))[0] for row in rows_of(case, wide[0])]
        )
        return result, want.reshape(result.shape)
    if not case.op.startswith("move_"):
        return result, numpy(case, *wide)()
    got, windows = (
        np.moveaxis(result, case.axis, -1)[..., case.slots - 1 :],
        windows_of(case, wide[0]),
    )
    count = min(CHECKED_WINDOWS, 10**7 // case.slots)
    places = tuple(np.random.default_rng(1).integers(0, n, count) for n in got.shape)
    return got[places], getattr(np, case.op[5:])(windows[places].astype("f8"), -1)


def windows_of(case: Case, x: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(np.moveaxis(x, case.axis, -1), case.slots, -1)


def after_nan(case: Case, x: np.ndarray, whole: Any, wrap: Any) -> Any:
    """The results of the whole windows, in an array of the shape and type that the others give."""
    out = wrap(np.empty_like(x, "f8" if x.dtype.kind in "iu" else x.dtype))
    before = (slice(None),) * case.axis
    out[(*before, slice(case.slots - 1))] = np.nan
    out[(*before, slice(case.slots - 1, None))] = whole
    return out


def by_formula(case: Case, library: Any, x: Any, y: Any) -> Any:
    dx, dy = x - x.mean(case.axis, keepdims=True), y - y.mean(case.axis, keepdims=True)
    products = (dx * dy).sum(case.axis)
    if case.op == "covariance":
        return products / (x.shape[case.axis] - 1)
    return products / library.sqrt((dx * dx).sum(case.axis) * (dy * dy).sum(case.axis))


def tenfold(case: Case, x: np.ndarray, *y: np.ndarray) -> Call:
    import tenfold as library

    f, axis, slots = getattr(library, case.op), case.axis, case.slots
    if case.op == "histogram":
        both = ends(case, x)
        return lambda: f(x, slots, both, axis=axis)[0]
    if case.op == "bincount":
        return lambda: f(x)
    return (lambda: f(x, slots, axis=axis)) if slots else (lambda: f(x, *y, axis))


def numpy(case: Case, x: np.ndarray, *y: np.ndarray) -> Call:
    if case.op in PAIRS:
        return lambda: by_formula(case, np, x, *y)
    if case.op == "histogram":
        both = ends(case, x)
        if case.axis is None:
            return lambda: np.histogram(x, case.slots, both)[0]
        return lambda: np.array(
            [np.histogram(row, case.slots, both)[0] for row in rows_of(case, x)]
        )
    if case.op == "bincount":
        return lambda: np.bincount(x)
    if case.op.startswith("move_"):
        if (
            x.size * (case.slots + 20) * (1 if case.op[5:] in ("sum", "min", "max") else 4)
            > MOST_STEPS_IN_NUMPY
        ):
            raise NotImplementedError("it would take seconds")
        g = getattr(np, case.op[5:])
        return lambda: after_nan(
            case, x, np.moveaxis(g(windows_of(case, x), -1), -1, case.axis), np.asarray
        )
    f = np.maximum.accumulate if case.op == "cummax" else getattr(np, case.op)
    return lambda: f(x, case.axis)


def torch(case: Case, given: np.ndarray, *others: np.ndarray) -> Spellings:
    import torch as t

    x, axis, slots = torch_tensor(given), case.axis, case.slots
    if case.op in PAIRS:
        y = torch_tensor(others[0])
        return lambda: by_formula(case, t, x, y)
    if case.op == "histogram" and axis is None:
        both = ends(case, given)
        return lambda: t.histc(x, slots, *both)
    if case.op == "bincount":
        return lambda: t.bincount(x)
    if case.op == "nancumsum":
        return lambda: x.nan_to_num().cumsum(axis)
    if case.op.startswith("cum"):
        return lambda: getattr(t, case.op)(x, axis)
    reductions = {"sum": t.sum, "mean": t.mean, "min": t.amin, "max": t.amax}
    if case.op[5:] not in reductions or slots > 64:
        raise NotImplementedError("no such window")
    f = reductions[case.op[5:]]
    return lambda: after_nan(case, given, f(x.unfold(axis, slots, 1), -1), torch_tensor)


def bottleneck(case: Case, x: np.ndarray, *_: np.ndarray) -> Call:
    import bottleneck as bn

    f = getattr(bn, case.op)
    if x.dtype.name not in ("float32", "float64", "int32", "int64"):  # which it would do in Python
        return lambda: f(x.astype("f4"), case.slots, axis=case.axis)
    return lambda: f(x, case.slots, axis=case.axis)


def numbagg(case: Case, x: np.ndarray, *_: np.ndarray) -> Call:
    import numbagg as nb

    f = getattr(nb, case.op)
    return lambda: f(x, window=case.slots, axis=case.axis)


def polars(case: Case, x: np.ndarray, *_: np.ndarray) -> Call:
    """It is given each line as a column, before the clock starts."""
    import polars as pl

    rows = rows_of(case, x)
    if case.dtype == "bfloat16" or len(rows) > MOST_COLUMNS:
        raise NotImplementedError("it would hold objects, or too many columns")
    if not (np.shares_memory(rows, x) and rows.strides[-1] == x.itemsize):
        raise NotImplementedError("that would hide a transposition")
    frame = pl.DataFrame([pl.Series(str(i), row) for i, row in enumerate(rows)])
    if case.op.startswith("move_"):
        wanted = getattr(pl.all(), f"rolling_{case.op[5:]}")(case.slots)
    else:
        wanted = getattr(pl.all(), f"cum_{case.op.removeprefix('cum')}")()
    return lambda: frame.select(wanted)


def fast_histogram(case: Case, x: np.ndarray, *_: np.ndarray) -> Call:
    from fast_histogram import histogram1d

    if case.op != "histogram":
        raise NotImplementedError("only histograms")
    both = ends(case, x)
    if case.axis is None:
        return lambda: histogram1d(x, case.slots, both)
    return lambda: np.array([histogram1d(row, case.slots, both) for row in rows_of(case, x)])


def xarray(case: Case, x: np.ndarray, y: np.ndarray) -> Call:
    import xarray as xr

    first = xr.DataArray(x)
    dims = first.dims[x.ndim - y.ndim :]
    second = xr.DataArray(y, dims=dims).squeeze(
        [d for d, n in zip(dims, y.shape, strict=True) if n == 1]
    )
    f = xr.corr if case.op == "correlation" else xr.cov
    return lambda: f(first, second, first.dims[case.axis])


PEERS = {f.__name__: f for f in (numpy, torch, bottleneck, numbagg, polars, fast_histogram, xarray)}
