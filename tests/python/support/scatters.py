"""What a scatter should leave in its target, and scatters large enough for each of its methods."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import exact
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, BOOL, COMPLEX, DTYPES, FLOATS, is_integral, native, plain
from indexing import many_indices
from oracle import check_answers, numbers

SCATTERS = ["scatter_reduce", "scatter_along_axis", "scatter_nd"]
OPS = ["sum", "prod", "min", "max", "assign"]
every_scatter = pytest.mark.parametrize("name", SCATTERS)
every_op = pytest.mark.parametrize("op", OPS)


def kind(dtype):
    """Values may go into a type of their own kind or a higher one."""
    return "buifc".index("f" if dtype == BFLOAT16 else dtype.kind)


def target_types(op):
    return [t for t in DTYPES if op not in ("min", "max") or t not in COMPLEX]


def scatter(name, target, indices, updates, op, axis=0, **keywords):
    keywords |= {} if name == "scatter_nd" else {"axis": axis}
    assert getattr(tenfold, name)(target, indices, updates, op=op, **keywords) is target
    return target


def scatter_1d(name, target, indices, updates, op, **keywords):
    indices = np.asarray(indices)[:, None] if name == "scatter_nd" else indices
    return scatter(name, target, indices, updates, op, **keywords)


def working_type(dtype, op=None):
    if op == "sum" and not is_integral(dtype):
        return np.dtype("c16" if dtype.kind == "c" else "f8")
    return np.dtype("f4") if native(dtype) in FLOATS[:2] else native(dtype)


def convert(a, dtype):
    a = plain(a)
    with np.errstate(all="ignore"):
        return a.astype(working_type(a.dtype)).astype(dtype)


def _sum(xs, m):
    if not all(map(math.isfinite, xs)):
        return sum(xs)
    ns, scale = exact.scaled(xs)
    return exact.Near(Fraction(sum(ns), scale), Fraction(m * sum(map(abs, ns)), scale << 52))


def _product(xs, dtype):
    if dtype in FLOATS[2:]:
        # A loop in the target's type, with the exponents kept aside.
        product, exponent = dtype.type(1), 0
        with np.errstate(all="ignore"):
            for fraction, more in map(math.frexp, xs):
                product, carried = np.frexp(product * dtype.type(fraction))
                exponent += more + int(carried)
            return float(np.ldexp(product, exponent))
    # The oracle allows a float64 rounding for each factor; these round in the working type.
    answer, coarser = exact.product(xs, dtype), 2 ** (52 - np.finfo(working_type(dtype)).nmant)
    if dtype in COMPLEX:
        return tuple(exact.Near(part.value, part.slack * coarser) for part in answer)
    return exact.Near(answer.value, answer.slack * coarser)


def _answer(op, xs, m, dtype):
    """For a slot that receives `m` values; `xs` starts with its own, if that counts."""
    if op == "assign":
        return (xs[-1].real, xs[-1].imag) if dtype in COMPLEX else xs[-1]
    if op in ("min", "max"):
        return exact.extreme(min if op == "min" else max, xs, dtype)
    if is_integral(dtype):
        n = sum(xs) if op == "sum" else math.prod(xs)
        if dtype == BOOL:
            return n > 0
        return (n - np.iinfo(dtype).min) % 256**dtype.itemsize + np.iinfo(dtype).min
    if op == "prod":
        return _product(xs, dtype)
    parts = [_sum(part, m) for part in exact.split(xs, dtype)]
    return tuple(parts) if dtype in COMPLEX else parts[0]


def check_scatter(op, before, places, updates, after, include_self=True):
    """`places` has the gather's shape; see indexing.py."""
    dtype = native(before.dtype)
    assert (after.dtype, after.shape) == (before.dtype, before.shape)
    orders = op in ("min", "max")
    if not (orders and is_integral(dtype)):
        updates = convert(updates, dtype if op == "assign" else working_type(dtype, op))
    # Rounding keeps the order, so it may come first.
    updates = convert(updates, dtype) if orders and not is_integral(dtype) else plain(updates)
    received = defaultdict(list)
    flat = np.broadcast_to(updates, places.shape).ravel()
    for place, x in zip(places.ravel().tolist(), numbers(flat), strict=True):
        received[place].append(x)
    received.pop(before.size, None)

    own, touched = numbers(plain(before).ravel()), list(received)
    answers = [
        _answer(op, [own[i]] * include_self + xs, len(xs), dtype) for i, xs in received.items()
    ]
    check_answers(answers, plain(after).ravel()[touched], f"for {op} into slots {touched}")
    assert np.delete(after, touched).tobytes() == np.delete(before, touched).tobytes()


class Large(NamedTuple):
    shape: tuple
    axis: int
    count: int  # of indices along the axis
    dtype: str
    name: str = "scatter_reduce"

    @property
    def values_shape(self):
        return (*self.shape[: self.axis], self.count, *self.shape[self.axis + 1 :])

    def indices(self, pattern):
        """Along the axis, for every value or for every slice of them."""
        n = self.shape[self.axis]
        if self.name == "scatter_along_axis":
            return many_indices(pattern, math.prod(self.values_shape), n).reshape(self.values_shape)
        return many_indices(pattern, self.count, n)

    def places(self, indices):
        take = np.take_along_axis if self.name == "scatter_along_axis" else np.take
        return take(
            np.arange(math.prod(self.shape)).reshape(self.shape), indices, self.axis
        ).ravel()

    def run(self, target, indices, updates, op, **keywords):
        view = target
        if self.name == "scatter_nd":  # with the first axis split in two
            view = target.reshape(-1, 10, *self.shape[1:])
            indices = np.stack(np.divmod(indices, 10), axis=1)
        scatter(self.name, view, indices, updates, op, self.axis, **keywords)
        return target


# Each is named after the method that its sums take, or its products if it has 8-bit integers.
LARGE = {
    "in place, by outer rows": Large((64, 900), 1, 1100, "f8"),
    "in place, by column pieces": Large((20, 1501), 0, 30, "f8"),
    "in place, by destinations": Large((140_003,), 0, 70_001, "f8"),
    "in place, by destination rows": Large((3001, 17), 0, 4001, "i4"),
    "in place, along rows": Large((64, 900), 1, 700, "f8", "scatter_along_axis"),
    "in place, along columns": Large((300, 231), 0, 310, "f8", "scatter_along_axis"),
    "in place, in strips": Large((90, 1300), 0, 101, "f8", "scatter_along_axis"),
    "in place, in strips of rows": Large((40, 90, 11), 0, 131, "i8", "scatter_along_axis"),
    "in place, by coordinates": Large((9000, 5), 0, 8001, "f8", "scatter_nd"),
    "lines of outer rows": Large((64, 900), 1, 1100, "f4"),
    "lines along rows": Large((64, 90, 11), 1, 70, "f4", "scatter_along_axis"),
    "one table": Large((140_003,), 0, 70_001, "f4"),
    "one table in shares": Large((9001, 9), 0, 10_001, "f4"),
    "one table along columns": Large((90, 1300), 0, 101, "f4", "scatter_along_axis"),
    "tables": Large((101,), 0, 150_001, "f8"),
    "tables of rows": Large((50, 7), 0, 50_001, "f4"),
    "tables in shares": Large((3001, 9), 0, 24_501, "f8"),
    "tables of integers": Large((30,), 0, 140_001, "i8", "scatter_nd"),
    "tables of float16": Large((101,), 0, 20_001, "f2"),
    "tables, byte-swapped": Large((3, 40), 1, 9001, ">f4", "scatter_along_axis"),
    "tables of int8": Large((101,), 0, 20_001, "i1"),
    "a hashed batch": Large((90_001, 3), 0, 3001, "f4"),
    "a hashed batch in outer rows": Large((30, 9001), 1, 301, "f4"),
    "a batch in outer rows": Large((300, 1001), 1, 201, "f4"),
    "batches of lines": Large((301, 700), 1, 131, "f4", "scatter_along_axis"),
    "hashed batches of lines": Large((70, 5001), 1, 31, "f4", "scatter_along_axis"),
    "buckets": Large((400_001,), 0, 40_001, "f4"),
    "buckets of rows": Large((60_000, 7), 0, 12_001, "f4", "scatter_nd"),
    "buckets in outer rows": Large((3, 100_001), 1, 9001, "f4"),
    "sort of repeats": Large((9001, 17), 0, 2001, "f4"),
    "sort of repeats in outer rows": Large((3, 4001, 17), 1, 1001, "f4"),
    "sort of float16": Large((300_001,), 0, 18_001, "f2"),
    "sort of bfloat16 rows": Large((401, 300), 0, 501, "bfloat16"),
    "sort along an axis": Large((3, 100_001), 1, 6001, "f2", "scatter_along_axis"),
    "sort, byte-swapped": Large((50_000, 3), 0, 12_001, ">f8", "scatter_nd"),
    "sort of int8": Large((700_001,), 0, 20_001, "i1"),
}
every_method = pytest.mark.parametrize("large", LARGE.values(), ids=list(LARGE))
