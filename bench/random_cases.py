"""Draws the sweep's operations, types, shapes, axes and views, from L1-sized to DRAM-sized."""

from __future__ import annotations

import random
from dataclasses import replace
from math import prod

from cases import VIEWS, Case, Shape, shape_of_view

LEAST_BYTES, MOST_BYTES = 16 << 10, 128 << 20
MOST_EXTENT = 10**6
WIDTHS = {"bool": 1, "uint8": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "float16": 2,
          "bfloat16": 2, "float32": 4, "float64": 8, "complex64": 8}  # fmt: skip

# A name that is listed twice is drawn twice as often.
WIDE = ["float32", "float32", "float64"]
FLOATS = [*WIDE, *WIDE, "float16", "bfloat16"]
REALS = [*FLOATS, "uint8", "int8", "int16", "int32", "int64", "int64"]
NUMBERS = [*REALS, "complex64"]
OPERATIONS = [
    *[("reduce", "sum", NUMBERS)] * 5,
    *[("reduce", op, REALS) for op in ("mean", "mean", "max", "max", "min", "argmax", "argmin")],
    ("reduce", "prod", [*WIDE, "int64"]),
    ("reduce", "norm", FLOATS),
    *[("stats", op, FLOATS) for op in ("var", "std", "logsumexp", "sum_product", "masked_mean")],
    *[("stats", op, WIDE) for op in ("nansum", "nanmean", "nanmax")],
    ("stats", "minmax", REALS),
    ("stats", "count_nonzero", ["bool", "int32", "float32"]),
    ("stats", "any", ["bool"]),
    *[("gather", op, NUMBERS) for op in ("take", "take", "take", "take_along_axis")],
    ("gather", "embedding_bag", FLOATS),
    *[("scatter", op, WIDE) for op in ("scatter_add", "scatter_max", "group_nanmean")],
    ("scatter", "scatter_along_axis", REALS),
    *[("pointwise", op, NUMBERS) for op in ("add", "multiply", "subtract")],
    ("pointwise", "divide", FLOATS),
]
ONE_AXIS = ("argmax", "argmin", "prod", "minmax")  # all that most peers take


def between(rng: random.Random, low: float, high: float) -> int:
    """Evenly on a log scale."""
    return round(low * (high / low) ** rng.random())


def draw_shape(rng: random.Random, rank: int, elements: int) -> Shape:
    """Tiny extents and powers of two come often, since those are where cliffs lie."""
    extents = []
    for left in range(rank, 0, -1):
        room = min(max(elements / prod(extents), 1), MOST_EXTENT)
        kind = rng.choice(["tiny", "power of two", "any"])
        extent = round(room) if left == 1 else between(rng, 1, room ** min(1, 2 / left))
        if kind == "tiny" and left > 1:
            extent = rng.randint(1, 8)
        extents.append(1 << extent.bit_length() - 1 if kind == "power of two" else extent)
    rng.shuffle(extents)
    return tuple(extents)


def draw_axes(rng: random.Random, rank: int, most: int) -> int | Shape:
    axes = sorted(rng.sample(range(rank), rng.randint(1, most)))
    return axes[0] if len(axes) == 1 else tuple(axes)


def broadcast_from(rng: random.Random, shape: Shape) -> Shape:
    return shape if rng.random() < 0.3 else tuple(rng.choice([1, n]) for n in shape)


def with_reduction(rng: random.Random, case: Case, shape: Shape) -> Case:
    others = {"masked_mean": shape, "sum_product": broadcast_from(rng, shape)}
    axis = draw_axes(rng, len(shape), 1 if case.op in ONE_AXIS else len(shape))
    return replace(case, axis=axis, other=others.get(case.op, ()))


def with_gather(rng: random.Random, case: Case, shape: Shape) -> Case:
    if case.op == "embedding_bag":
        per_bag = between(rng, 1, 200)
        bags = max(between(rng, shape[0] / 8, 2 * shape[0]) // per_bag, 1)
        draw = rng.choice(["uniform", "zipf"])
        return replace(case, other=(bags * per_bag,), slots=per_bag, draw=draw)
    axis = rng.randrange(len(shape))
    taken = max(between(rng, shape[axis] / 8, shape[axis]), 1)
    if case.op == "take_along_axis":
        return replace(case, axis=axis, other=(*shape[:axis], taken, *shape[axis + 1 :]))
    return replace(
        case, axis=axis, other=(taken,), mode=rng.choice(["raise"] * 4 + ["clip", "wrap"])
    )


def with_scatter(rng: random.Random, case: Case, shape: Shape) -> Case:
    axis = 0 if case.op in ("scatter_add", "scatter_max") else rng.randrange(len(shape))
    if case.op == "scatter_along_axis":
        return replace(case, axis=axis, slots=between(rng, shape[axis], 2 * shape[axis]))
    most = (
        shape[axis]
        if case.op != "group_nanmean" or len(shape) == 1
        else min(shape[axis], 400, 2**25 // shape[axis])
    )
    draw = rng.choice(["uniform", "uniform", "sorted", "zipf"])
    return replace(case, axis=axis, slots=between(rng, 1, most), draw=draw)


def with_second_operand(rng: random.Random, case: Case, shape: Shape) -> Case:
    return replace(case, other=broadcast_from(rng, shape))


COMPLETE = {"reduce": with_reduction, "stats": with_reduction, "gather": with_gather,
            "scatter": with_scatter, "pointwise": with_second_operand}  # fmt: skip


def name_of(case: Case) -> str:
    def extents(shape: Shape) -> str:
        return "x".join(map(str, shape))

    words = [case.op, case.dtype, extents(case.shape), case.view]
    if case.axis is not None:
        words.append(f"axis={case.axis}".replace(" ", ""))
    if case.other and case.op != "masked_mean":
        words.append(f"with={extents(case.other)}")
    words += [f"slots={case.slots}" * bool(case.slots), case.mode, case.draw]
    return " ".join(word for word in words if word not in ("", "raise", "uniform"))


def draw_case(rng: random.Random) -> Case:
    family, op, dtypes = rng.choice(OPERATIONS)
    dtype = rng.choice(dtypes)
    most_bytes = MOST_BYTES
    if op in ("take_along_axis", "scatter_along_axis"):  # their indices are the larger operand
        most_bytes = most_bytes * WIDTHS[dtype] // 16
    rank = 2 if op == "embedding_bag" else rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6])
    shape = draw_shape(rng, rank, between(rng, LEAST_BYTES, most_bytes) // WIDTHS[dtype])
    plain = family == "scatter" or op == "embedding_bag" or rng.random() < 0.7
    view = "" if plain else rng.choice(list(VIEWS))
    case = Case(family, "", op, shape, dtype, view=view)
    case = COMPLETE[family](rng, case, shape_of_view(shape, view))
    return replace(case, name=name_of(case))


def draw_cases(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)
    return [draw_case(rng) for _ in range(count)]
