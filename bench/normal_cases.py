"""The cases of softmax, the norms and copies, which are reported apart from the others."""

from __future__ import annotations

import random
from dataclasses import replace

from cases import VIEWS, Case, shape_of_view
from random_cases import FLOATS, LEAST_BYTES, REALS, WIDTHS, between, draw_shape, name_of

MOST_BYTES = 64 << 20
ROWS = ((8192, 300), (512, 768), (16384, 768), (2048, 4096), (64, 8000), (2048, 8000))

CASES = [
    *(
        Case("normal", f"{op[:-5]}-{rows}x{length}{mark}", op, (rows, length), dtype, 1)
        for op in ("layer_norm", "rms_norm")
        for dtype, mark in (("float32", ""), ("bfloat16", "-bf16"))
        for rows, length in ROWS
    ),
    Case("normal", "softmax-ten-classes", "softmax", (1 << 18, 10), axis=1),
    Case("normal", "softmax-experts", "softmax", (1 << 15, 64), axis=1),
    Case("normal", "softmax-attention", "softmax", (8, 12, 197, 197), axis=3),
    Case("normal", "softmax-attention-bf16", "softmax", (16, 512, 512), "bfloat16", 2),
    Case("normal", "softmax-vocabulary", "softmax", (32, 128_256), axis=1),
    Case("normal", "softmax-one-token", "softmax", (1, 128_256), axis=1),
    Case("normal", "softmax-columns", "softmax", (4096, 1024), axis=0),
    Case("normal", "softmax-short-columns", "softmax", (256, 10_000), axis=0),
    Case("normal", "softmax-segmentation", "softmax", (4, 21, 256, 256), axis=1),
    Case("normal", "log-softmax-vocabulary", "log_softmax", (256, 32_000), axis=1),
    Case("normal", "copy-transposed", "copy", (4096, 4096), view="transposed"),
    Case("normal", "copy-transposed-odd", "copy", (1000, 1500), view="transposed"),
    Case("normal", "copy-transposed-bf16", "copy", (4096, 3000), "bfloat16", view="transposed"),
    Case("normal", "copy-nhwc", "copy", (32, 64, 56, 56), view="channels_last"),
    Case("normal", "copy-nhwc-deep", "copy", (8, 512, 28, 28), view="channels_last"),
    Case("normal", "copy-nhwc-images", "copy", (32, 3, 224, 224), view="channels_last"),
    Case("normal", "copy-nchw", "copy", (32, 56, 56, 64), view="channels_first"),
]

OPERATIONS = [
    *[(op, FLOATS) for op in ("softmax", "softmax", "log_softmax", "layer_norm", "rms_norm")],
    ("copy", REALS),
]


def draw_case(rng: random.Random) -> Case:
    op, dtypes = rng.choice(OPERATIONS)
    dtype, rank = rng.choice(dtypes), rng.choice([2, 2, 2, 3, 3, 4])
    shape = draw_shape(rng, rank, between(rng, LEAST_BYTES, MOST_BYTES) // max(WIDTHS[dtype], 4))
    view = "" if op != "copy" and rng.random() < 0.8 else rng.choice(list(VIEWS))
    long_axes = [i for i, n in enumerate(shape_of_view(shape, view)) if n > 1]
    axis = rng.choice(long_axes) if "softmax" in op else (None if op == "copy" else rank - 1)
    case = Case("normal", "", op, shape, dtype, axis, view=view)
    return replace(case, name=name_of(case))


def draw_cases(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)
    return [draw_case(rng) for _ in range(count)]
