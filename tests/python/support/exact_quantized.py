"""Quantized reductions in rational arithmetic, and inputs whose results seldom saturate."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np

CODES = [np.dtype("i1"), np.dtype("u1")]
SUMS = ["sum", "mean", "sum_squares"]
EXACT_OPS = [*SUMS, "min", "max"]
VALUE_OPS = [*EXACT_OPS, "prod"]
ARG_OPS = ["argmin", "argmax"]
OPS = [*VALUE_OPS, *ARG_OPS]


def split_axes(rank, axis):
    """The kept axes and the reduced ones, each ascending."""
    reduced = range(rank) if axis is None else sorted(k % rank for k in np.atleast_1d(axis))
    return [k for k in range(rank) if k not in reduced], [*reduced]


def as_rows(a, axis):
    """One row for each result, and the results' shape."""
    kept, reduced = split_axes(a.ndim, axis)
    shape = [a.shape[k] for k in kept]
    length = math.prod(a.shape[k] for k in reduced)
    return a.transpose(kept + reduced).reshape(math.prod(shape), length), shape


def whole_results(steps, op):
    """The reduction of each row of integers, and the power of the scale that goes with it."""
    if op == "prod":
        counted = [Counter(row).items() for row in steps.tolist()]
        return [math.prod(step**times for step, times in row) for row in counted], steps.shape[1]
    if op == "sum_squares":
        return (steps * steps).sum(1).tolist(), 2
    return getattr(steps, "sum" if op == "mean" else op)(1).tolist(), 1


def expected(
    codes, op, axis=None, *, scale, zero_point, out_scale=None, out_zero_point=None, **options
):
    """What `quantized.reduce` must give. `options` may have `last`, and the output's `dtype`."""
    rows, shape = as_rows(np.asarray(codes, "i8"), axis)
    if op in ARG_OPS:
        if options.get("last"):
            return (rows.shape[1] - 1 - getattr(rows[:, ::-1], op)(1)).reshape(shape)
        return getattr(rows, op)(1).reshape(shape)
    wholes, power = whole_results(rows - zero_point, op)
    unit = Fraction(float(scale)) ** power / Fraction(float(out_scale or scale))
    if op == "mean":
        unit /= rows.shape[1]
    offset = zero_point if out_zero_point is None else out_zero_point
    dtype = options.get("dtype", codes.dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    # Python rounds a Fraction's ties to even.
    code_of = {whole: min(max(round(whole * unit) + offset, low), high) for whole in {*wholes}}
    return np.array([code_of[whole] for whole in wholes], dtype).reshape(shape)


def saturated_share(codes):
    limits = np.iinfo(codes.dtype)
    return np.mean((codes == limits.min) | (codes == limits.max))


def middle(dtype):
    """A zero point with room for 100 steps either way. Being odd, it must follow the rounding."""
    return -9 if np.dtype(dtype).kind == "i" else 121


def _steps(op, count, length, rng):
    rows = np.arange(count)
    if op == "prod":
        # The same factors in every row, but for one and the signs, so the products are comparable.
        steps = rng.integers(2, 101, length) * rng.choice([-1, 1], (count, length))
        steps[:, 0] = rng.integers(-100, 101, count)
        return rng.permuted(steps, axis=1)
    # The extremes differ from row to row, however long. Most occur twice.
    steps = rng.integers(-60, 61, (count, length))
    for sign in (-1, 1) * (length > 4):
        steps[rows, rng.integers(0, length, (2, count))] = sign * rng.integers(61, 101, count)
    return steps


def sample(op, shape, axis, dtype):
    """Random codes, and parameters under which their results spread over the output's range."""
    kept, reduced = split_axes(len(shape), axis)
    count, length = (math.prod(shape[k] for k in axes) for axes in (kept, reduced))
    steps = _steps(op, count, length, np.random.default_rng([count, length]))
    codes = (steps + middle(dtype)).astype(dtype).reshape([shape[k] for k in kept + reduced])
    scale = 0.0257  # about 1 over the factors' geometric mean, so products stay finite
    reals = (steps * scale) ** (2 if op == "sum_squares" else 1)
    largest = abs(getattr(reals, op.removesuffix("_squares").removeprefix("arg"))(1)).max()
    return codes.transpose(np.argsort(kept + reduced)).copy(), {
        "scale": scale,
        "zero_point": middle(dtype),
        # Few digits, so that NumPy's rounding does not show. Pi keeps products away from ties.
        "out_scale": float(f"{largest or 1:.3g}") / (35 * math.pi),
        "out_zero_point": middle(dtype) + 4,
    }
