#!/usr/bin/env python3
"""Times what an extra costs: several statistics over one, a mask or exactness over a plain sum.

A quantized reduction is set against the plain one of the same uint8 codes. The input has 256 MB,
so that it comes from memory, but for those named "cached". The two sides of a ratio alternate, and
each one's figure is the best of its rounds' medians. A wrong result or a missed target fails the
run.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
import tenfold
from calls import Call
from harness import one_round

INPUT_BYTES = 256 << 20
ROWS = 8192
SAMPLE = np.s_[::683]  # the slices whose results are checked
SUMMARY = ["mean", "std", "min", "max"]

Axis = int | tuple[int, ...] | None
Shapes = dict[str, tuple[tuple[int, ...], Axis]]  # each name's shape, and what it reduces
DIRECTIONS: Shapes = {"rows": ((ROWS, -1), 1), "columns": ((ROWS, -1), 0)}
IMAGES = INPUT_BYTES // (7 * 7 * 2048)
MEAN_SHAPES: Shapes = DIRECTIONS | {
    "short-rows": ((-1, 16), 1),
    "few-rows": ((4, -1), 0),
    "pool-nhwc": ((IMAGES, 7, 7, 2048), (1, 2)),
    "pool-nchw": ((IMAGES, 2048, 7, 7), (2, 3)),
    "pool-nhwc-cached": ((1, 7, 7, 2048), (1, 2)),
    "pool-nchw-cached": ((1, 2048, 7, 7), (2, 3)),
    "whole": ((-1,), None),
}


@lru_cache(maxsize=1)
def data(dtype: str, extreme: bool) -> np.ndarray:
    """Floats are normal, or have exponents spread evenly over nearly the whole of the type."""
    rng = np.random.default_rng(7)
    if np.issubdtype(dtype, np.integer):
        return rng.integers(1, 256, INPUT_BYTES // np.dtype(dtype).itemsize, dtype)
    info = np.finfo(dtype)
    x = rng.standard_normal(INPUT_BYTES // info.dtype.itemsize, dtype)
    if extreme:  # with room above for the sums
        np.ldexp(x, rng.integers(info.minexp, info.maxexp - 16, x.shape, np.int16), out=x)
    return x


def shaped(flat: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return (flat if -1 in shape else flat[: math.prod(shape)]).reshape(shape)


def sampled(x: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(x, axis, 1)[SAMPLE].astype(np.float64)


def check_sum(got: np.ndarray, rows: np.ndarray) -> None:
    want = np.array([math.fsum(row) for row in rows.tolist()])
    allowed = np.finfo(got.dtype).eps * abs(want) + 2.0**-40 * abs(rows).sum(1)
    np.testing.assert_array_less(abs(got[SAMPLE] - want), allowed)


def stats(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    results, rows = tenfold.stats(x, SUMMARY, axis), sampled(x, axis)
    for name in SUMMARY:
        np.testing.assert_array_equal(results[name], getattr(tenfold, name)(x, axis))
        np.testing.assert_allclose(results[name][SAMPLE], getattr(rows, name)(1), 2e-7, 1e-11)
    return lambda: tenfold.stats(x, SUMMARY, axis), lambda: tenfold.std(x, axis)


def masked(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    mask = np.random.default_rng(8).integers(0, 2, x.shape, bool)
    check_sum(tenfold.sum(x, axis), sampled(x, axis))
    check_sum(tenfold.sum(x, axis, where=mask), sampled(x, axis) * sampled(mask, axis))
    return lambda: tenfold.sum(x, axis, where=mask), lambda: tenfold.sum(x, axis)


def masked_mean(x: np.ndarray, axis: int, has_land: bool = False) -> tuple[Call, Call]:
    """With land, a third of the slices are wholly masked."""
    mask = np.random.default_rng(8).integers(0, 5, x.shape, np.uint8) == 0
    if has_land:
        np.moveaxis(mask, axis, 1)[: mask.shape[1 - axis] // 3] = True
    gappy = np.ma.array(x, mask=mask)
    got = tenfold.mean(gappy, axis)[SAMPLE]
    want = np.ma.array(sampled(x, axis), mask=sampled(mask, axis)).mean(1)
    np.testing.assert_array_equal(got.mask, want.mask)
    np.testing.assert_allclose(got.compressed(), want.compressed(), 2e-7, 1e-11)
    return lambda: tenfold.mean(gappy, axis), lambda: tenfold.mean(x, axis)


def exact(x: np.ndarray, axis: int) -> tuple[Call, Call]:
    rows = sampled(x, axis)
    check_sum(tenfold.sum(x, axis), rows)
    # fsum rounds once to float64, and none of these sums then lies on a tie of float32.
    want = np.array([math.fsum(row) for row in rows.tolist()], x.dtype)
    np.testing.assert_array_equal(tenfold.sum(x, axis, exact=True)[SAMPLE], want)
    return lambda: tenfold.sum(x, axis, exact=True), lambda: tenfold.sum(x, axis)


def cancelling(x: np.ndarray, axis: int) -> np.ndarray:
    """A tenth of each slice is values near 1e12, and another tenth their negatives."""
    y = x.copy()
    slices = np.moveaxis(y, axis, 1)
    slices[:, :-9:10] *= 1e12
    slices[:, 9::10] = -slices[:, :-9:10]
    return y


SPREADS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "squares": lambda x, _: x * x,
    "cancelling": cancelling,
    "bell": lambda x, _: np.exp(-20 * x * x),
    "extreme": lambda x, _: data("float32", True).reshape(x.shape),
}


def spread(x: np.ndarray, axis: int, kind: str) -> tuple[Call, Call]:
    """A sum of float32 whose sizes differ widely, over one of normal data."""
    y = SPREADS[kind](x, axis)
    exact(y, axis)
    return lambda: tenfold.sum(y, axis), lambda: tenfold.sum(x, axis)


def check_codes(got: np.ndarray, unrounded: np.ndarray) -> None:
    np.testing.assert_array_less(abs(got - np.clip(unrounded, 0, 255)), 0.5 + 1e-6)


def quantized_mean(x: np.ndarray, axis: Axis, out_scale: float = 0.02) -> tuple[Call, Call]:
    call = partial(
        tenfold.quantized.reduce, x, "mean", axis, scale=0.02, zero_point=121, out_scale=out_scale
    )
    some = np.s_[...] if axis is None else SAMPLE
    means = x[:, some].mean(0) if axis == 0 else x[some].mean(axis)
    check_codes(call()[some], (means - 121) * 0.02 / out_scale + 121)
    return call, partial(tenfold.mean, x, axis)


def quantized(x: np.ndarray, axis: int, op: str) -> tuple[Call, Call]:
    # No code is 0, so no product is. The scale is about 1 over the codes' geometric mean.
    scale, zero_point = 0.010507, 0 if op == "prod" else 121
    reals = (sampled(x, axis) - zero_point) * scale
    if op == "prod":
        want = np.exp(np.log(reals).sum(1))
    else:
        want = (reals**2).sum(1) if op == "sum_squares" else getattr(reals, op)(1)
    out_scale = np.median(abs(want)) / 100
    call = partial(
        tenfold.quantized.reduce,
        x,
        op,
        axis,
        scale=scale,
        zero_point=zero_point,
        out_scale=out_scale,
    )
    if op.startswith("arg"):
        np.testing.assert_array_equal(call()[SAMPLE], want)
    else:
        check_codes(call()[SAMPLE], want / out_scale + zero_point)
    return call, partial(getattr(tenfold, op), x, axis)


@dataclass(frozen=True)
class Cost:
    name: str
    prepare: Callable[..., tuple[Call, Call]]  # checks; gives the extra and the base
    target: float = math.inf
    dtype: str = "float32"
    extreme: bool = False
    shapes: Shapes = field(default_factory=DIRECTIONS.copy)


COSTS = [
    Cost("stats-over-std", stats, 1.5),
    Cost("masked-sum", masked, 1.6),
    Cost("masked-mean", masked_mean, 1.5),
    Cost("masked-mean-land", partial(masked_mean, has_land=True), 1.5),
    # The mask alone adds a half to the bytes of int16, and doubles those of uint8.
    *(
        Cost(f"masked-mean-{dtype}", masked_mean, dtype=dtype)
        for dtype in ("float64", "int32", "int16", "uint8")
    ),
    *(Cost(f"sum-{kind}", partial(spread, kind=kind)) for kind in SPREADS),
    Cost("exact-sum-f64", exact, dtype="float64"),
    Cost("exact-sum-extreme-f64", exact, dtype="float64", extreme=True),
    Cost("quantized-mean", quantized_mean, 1, "uint8", shapes=MEAN_SHAPES),
    Cost(
        "quantized-mean-rescaled",
        partial(quantized_mean, out_scale=0.0173),
        1,
        "uint8",
        shapes=MEAN_SHAPES,
    ),
    *(
        Cost(f"quantized-{op.replace('_', '-')}", partial(quantized, op=op), dtype="uint8")
        for op in ("sum", "sum_squares", "prod", "min", "max", "argmin", "argmax")
    ),
]


def measure(name: str, cost: Cost, shape: tuple[int, ...], axis: Axis, rounds: int) -> bool:
    """Prints a line, and says whether the results are right and the target is met."""
    try:
        calls = cost.prepare(shaped(data(cost.dtype, cost.extreme), shape), axis)
    except AssertionError as error:
        print(f"{name:42}wrong: {' '.join(str(error).split())[:160]}")
        return False
    timings = [[one_round(call) for call in calls] for _ in range(rounds)]
    extra, base = map(min, zip(*timings, strict=True))
    met = extra / base <= cost.target
    verdict = f"{cost.target:8.1f}  {'met' if met else 'MISSED'}" if cost.target < math.inf else ""
    print(f"{name:42}{extra * 1e3:9.3f}{base * 1e3:9.3f}{extra / base:8.2f}{verdict}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'cost/shape'")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    chosen = [
        (f"{cost.name}/{name}", cost, shape, axis)
        for cost in COSTS
        for name, (shape, axis) in cost.shapes.items()
        if re.search(args.pattern, f"{cost.name}/{name}")
    ]
    if not chosen or args.rounds < 1:
        parser.error("nothing to time")

    info = tenfold.info()
    print(f"{info['isa']}, {info['threads']} threads; milliseconds")
    print(f"{'cost':42}{'extra':>9}{'base':>9}{'ratio':>8}{'target':>8}")
    passed = [measure(*each, args.rounds) for each in chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
