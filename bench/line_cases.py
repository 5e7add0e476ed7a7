"""The cases of windows, scans, histograms and pairs, which are reported apart from the others.

`slots` is the window, or the number of bins.
"""

from __future__ import annotations

import random
from dataclasses import replace
from math import prod

from cases import VIEWS, Case, shape_of_view
from random_cases import FLOATS, LEAST_BYTES, REALS, WIDTHS, between, draw_shape, name_of

MOST_BYTES = 64 << 20
LAYOUTS = {"rows": ((1000, 4096), 1), "columns": ((4096, 1000), 0), "series": ((1 << 22,), 0)}
WINDOWS = {
    "move_mean": (5, 31, 400),
    "move_std": (5, 31, 400),
    "move_min": (5,),
    "move_max": (31, 400),
    "move_median": (5, 31, 101, 1001),
}


def along_each(op: str, slots: int = 0, dtype: str = "float32") -> list[Case]:
    stem = "-".join(
        filter(None, [op.removeprefix("move_"), str(slots or ""), "f64" * (dtype == "float64")])
    )
    return [
        Case("lines", f"{stem}-{layout}", op, shape, dtype, axis, slots=slots)
        for layout, (shape, axis) in LAYOUTS.items()
    ]


CASES = [
    *(case for op, windows in WINDOWS.items() for n in windows for case in along_each(op, n)),
    *(case for op in WINDOWS if op != "move_min" for case in along_each(op, 31, "float64")),
    Case("lines", "mean-100000-series", "move_mean", (1 << 22,), axis=0, slots=100_000),
    *along_each("cumsum"),
    *along_each("cumsum", dtype="float64"),
    Case("lines", "histogram-100", "histogram", (1 << 22,), slots=100),
    Case("lines", "histogram-100-f64", "histogram", (1 << 22,), "float64", slots=100),
    Case("lines", "histogram-10000", "histogram", (1 << 22,), slots=10_000),
    Case("lines", "histogram-100-rows", "histogram", (1000, 4096), axis=1, slots=100),
    Case("lines", "histogram-100-columns", "histogram", (4096, 1000), axis=0, slots=100),
    Case("lines", "bincount-256-u8", "bincount", (1 << 22,), "uint8", slots=256),
    Case("lines", "bincount-1000", "bincount", (1 << 22,), "int64", slots=1000),
    Case("lines", "bincount-100000", "bincount", (1 << 22,), "int64", slots=100_000),
    Case("lines", "correlation-field", "correlation", (365, 90, 128), axis=0, other=(365, 1, 1)),
    Case("lines", "correlation-rows", "correlation", (11_520, 365), axis=1, other=(1, 365)),
]

OPERATIONS = [
    *[
        (f"move_{op}", REALS)
        for op in ("sum", "mean", "var", "std", "min", "max", "median", "median")
    ],
    *[(op, REALS) for op in ("cumsum", "cummax", "histogram", "histogram")],
    *[(op, FLOATS) for op in ("nancumsum", "cumprod", "correlation", "covariance")],
    ("bincount", ("uint8", "int32", "int64")),
]


def draw_case(rng: random.Random) -> Case:
    op, dtypes = rng.choice(OPERATIONS)
    dtype, rank = (
        rng.choice(dtypes),
        1 if op == "bincount" else rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5]),
    )
    shape = draw_shape(rng, rank, between(rng, LEAST_BYTES, MOST_BYTES) // max(WIDTHS[dtype], 4))
    view = "" if rng.random() < 0.7 else rng.choice(list(VIEWS))
    seen = shape_of_view(shape, view)
    axis: int | None = rng.choice([i for i, n in enumerate(seen) if n > 1])
    slots, other = 0, ()
    if op.startswith("move_"):
        slots = between(rng, 2, min(seen[axis], 5000))
    elif op in ("histogram", "bincount"):
        # No more bins than elements, or than a narrow type has values.
        most = 256 if dtype in ("uint8", "float16") else min(prod(seen), 100_000)
        axis, slots = None, between(rng, 2, most)
    elif op in ("correlation", "covariance"):
        other = (
            seen if rng.random() < 0.5 else tuple(n if i == axis else 1 for i, n in enumerate(seen))
        )
    case = Case("lines", "", op, shape, dtype, axis, other, view, slots=slots)
    return replace(case, name=name_of(case))


def draw_cases(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)
    return [draw_case(rng) for _ in range(count)]
