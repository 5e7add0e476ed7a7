"""The board's and the sweep's cases of order statistics, which are reported apart from the others.

`slots` is the number of levels of a quantile, or the k of top_k.
"""

from __future__ import annotations

import random
from dataclasses import replace

from cases import VIEWS, Case, shape_of_view
from random_cases import FLOATS, LEAST_BYTES, REALS, WIDTHS, between, draw_axes, draw_shape, name_of

MOST_BYTES = 64 << 20

CASES = [
    Case("order", "median-5-frames", "median", (5, 800, 1000), axis=0),
    Case("order", "median-16-frames", "median", (16, 512, 512), axis=0),
    Case("order", "median-60-frames", "median", (60, 250, 270), axis=0),
    Case("order", "median-5-frames-u16", "median", (5, 800, 1000), "uint16", 0),
    Case("order", "median-16-frames-u16", "median", (16, 512, 512), "uint16", 0),
    Case("order", "median-60-frames-u16", "median", (60, 250, 270), "uint16", 0),
    Case("order", "median-rows-of-9", "median", (450_000, 9), axis=1),
    Case("order", "median-rows-of-64", "median", (65_536, 64), axis=1),
    Case("order", "nanquantile-365-steps", "nanquantile", (365, 90, 128), axis=0, slots=2),
    Case("order", "nanquantile-3650-steps", "nanquantile", (3650, 30, 38), axis=0, slots=2),
    Case("order", "median-rows-of-4096", "median", (1024, 4096), axis=1),
    Case("order", "median-rows-of-100000", "median", (40, 100_000), axis=1),
    Case("order", "median-all", "median", (1 << 22,)),
    Case("order", "median-all-f64", "median", (1 << 22,), "float64"),
    Case("order", "median-all-u8", "median", (1 << 22,), "uint8"),
    Case("order", "percentiles-all", "quantile", (1 << 22,), slots=99),
    Case("order", "top-50-of-logits", "top_k", (32, 128_000), axis=1, slots=50),
    Case("order", "top-4-of-64", "top_k", (65_536, 64), axis=1, slots=4),
    Case("order", "top-4-of-64-columns", "top_k", (64, 65_536), axis=0, slots=4),
    Case("order", "top-10-down-columns", "top_k", (2048, 2048), axis=0, slots=10),
]

OPERATIONS = [
    *[(op, REALS) for op in ("median", "median", "quantile", "top_k", "top_k")],
    *[(op, FLOATS) for op in ("nanmedian", "nanquantile")],
]


def draw_case(rng: random.Random) -> Case:
    op, dtypes = rng.choice(OPERATIONS)
    dtype, rank = rng.choice(dtypes), rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5])
    shape = draw_shape(rng, rank, between(rng, LEAST_BYTES, MOST_BYTES) // max(WIDTHS[dtype], 4))
    view = "" if rng.random() < 0.7 else rng.choice(list(VIEWS))
    seen = shape_of_view(shape, view)
    axis = draw_axes(rng, rank, 1 if op == "top_k" else rank)
    slots = rng.choice([1, 2, 3, 9]) if "quantile" in op else 0
    if isinstance(axis, int) and op == "top_k":
        slots = between(rng, 1, min(seen[axis], 1000))
    case = Case("order", "", op, shape, dtype, axis, view=view, slots=slots)
    return replace(case, name=name_of(case))


def draw_cases(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)
    return [draw_case(rng) for _ in range(count)]
