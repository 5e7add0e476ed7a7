"""Prints a digest of many results, for test_same_bits.py to compare across instruction sets."""

import hashlib
import json
from collections import defaultdict
from functools import lru_cache, partial
from itertools import product

import numpy as np
import tenfold
from arrays import BFLOAT16, DTYPES, FLOATS, LAYOUTS, bits, mask, values
from exact_quantized import CODES, OPS, sample
from indexed_calls import FAMILIES
from reductions import BY_NAME, REDUCTIONS

LENGTHS = [*range(1, 131), 257, 1031]


def cancelling(shape, dtype="f8", seed=0):
    """Huge values that cancel exactly, among small ones: any change of order shows in a sum."""
    a = values(shape, dtype, seed=seed)
    if a.dtype.kind in "biu":
        return a
    rng = np.random.default_rng(seed)
    huge = 2.0 ** (14 if a.dtype == "f2" else 60)
    for axis in range(a.ndim):
        lines = np.moveaxis(a, axis, 0)
        pairs = rng.choice(len(lines), (2, len(lines) // 8 + (len(lines) > 2)), replace=False)
        lines[pairs[0]], lines[pairs[1]] = huge, -huge
    return a


@lru_cache(maxsize=12)
def _shared(make, *arguments):
    """Large inputs take longer to make than to reduce."""
    a = make(*arguments)
    a.flags.writeable = False
    return a


def samples(op, shape, dtype):
    """Inputs on which the order of `op`'s arithmetic matters."""
    yield _shared(values, shape, dtype, op.flavours[0])
    if op.name in ("sum", "mean", "nansum", "nanmean"):
        yield _shared(cancelling, shape, dtype)
    elif op.orders:
        yield _shared(values, shape, dtype, "ties")


def with_operands(shape, dtype):
    """Named calls that read more than one array. Each takes a view's maker, and keywords."""
    a, b = cancelling(shape, dtype), values(shape, dtype, "factors")
    where, weights = mask(shape), abs(values(shape, "f4", "factors", seed=1))

    def call(op, x, **operands):
        return lambda view, **k: op(view(x), **{n: view(y) for n, y in operands.items()}, **k)

    calls = {
        f"{name} where": call(BY_NAME[name], b, where=where)
        for name in ("prod", "norm", "logsumexp", "var")
    }
    calls["sum where"] = call(BY_NAME["sum"], a, where=where)
    calls["mean weights"] = call(BY_NAME["mean"], a, weights=weights)
    calls["nanvar both"] = call(BY_NAME["nanvar"], b, where=where, weights=weights)
    calls["sum_product"] = call(tenfold.sum_product, a, b=b)
    return calls


def _leading_columns(a, n, order):
    return a[:, :n].copy(order)


def small_indexed_results(a, b, indices):
    """On rows with every kind of tail, and on single elements."""
    slots, ordering = indices % 5, ["max"] * (a.dtype.kind != "c")
    for n in (1, 3, 19, 1031):
        target, rows = a[:, :n].copy(), b[:, :n].take(slots[::-1][: 40 if n > 1 else None], 0)
        where = slots[: len(rows)]
        for op in ["sum", "prod", "assign", *ordering]:
            yield f"scatter {op}", tenfold.scatter_reduce(target.copy(), where, rows, op)
        for op in ["sum", "mean", *ordering]:
            yield f"embedding_bag {op}", tenfold.embedding_bag(target, where, [0, 1, 5], op)
        for op in REDUCTIONS:
            if n < 1031 and a.dtype in op.swept_dtypes:
                yield f"group {op}", op.grouped(rows, where, fill_value=False)


def quantized_results(op, dtype):
    """With every tail of the reduced axis and of the kept one, and with results beside ties."""
    many, for_many = sample(op, (LENGTHS[-1], 6), 1, dtype)
    near_ties = for_many | {"scale": 0.3, "out_scale": 0.2}
    for n in LENGTHS:
        long = sample(op, (5, n), 1, dtype)
        for codes, parameters in (long, (many[:n], for_many), (many[:n], near_ties)):
            for order in "CF":
                yield tenfold.quantized.reduce(codes.copy(order), op, 1, **parameters)


def results():
    for op in REDUCTIONS:
        for dtype in op.swept_dtypes:
            key = f"{op} {dtype}"
            for whole in (*samples(op, (5, 1031), dtype), values((5, 1031), dtype, "special")):
                for n in LENGTHS:
                    a = whole[:, :n].copy()
                    yield key, op(a, axis=0)
                    yield key, op(a, axis=1)
                    yield key, op(a.T.copy(), axis=0)
                    yield key, op(a.T.copy(), axis=1)
            for a in samples(op, (7, 33, 19), dtype):
                for layout in LAYOUTS.values():
                    yield key, op(layout(a), axis=(0, 2))
        for a in samples(op, (1031, 517), "f8"):
            for axis in (None, 0, 1):
                yield f"{op} large", op(a, axis=axis)
        for dtype in (np.dtype("f2"), BFLOAT16):
            every_value = np.arange(2**16, dtype="u2").view(dtype)
            yield f"{op} every {dtype}", op(np.stack([every_value, every_value]), axis=0)

    for dtype in FLOATS:
        for name, call in with_operands((5, 1031), dtype).items():
            for n, order, axis in product(LENGTHS, "CF", (0, 1)):
                view = partial(_leading_columns, n=n, order=order)
                yield f"{name} {dtype}", call(view, axis=axis)
        for op in REDUCTIONS:
            accumulator = tenfold.Accumulator(op.name, 1, **op.options)
            for piece in np.split(values((5, 1031), dtype, op.flavours[0]), [3, 40, 500], axis=1):
                yield f"Accumulator {op} {dtype}", accumulator.update(piece).result()

    for dtype in DTYPES:
        a, b = values((5, 1031), dtype, "special"), values((5, 1031), dtype, seed=1)
        indices = values(1031, "i2")
        for n in LENGTHS:
            for other in (b[:, :n], b[:, :1], b[0, :n]):
                yield f"multiply {dtype}", tenfold.multiply(a[:, :n], other, conjugate=n % 2 == 0)
                if n % 16 == 3:
                    for name in ["add", "divide"] + ["subtract"] * (dtype.kind != "b"):
                        yield f"{name} {dtype}", getattr(tenfold, name)(a[:, :n], other)
            for mode in ("clip", "wrap", "fill"):
                yield f"take {dtype}", tenfold.take(a, indices[:n] // 16, 1, mode=mode)
        picks = indices[:1030].reshape(5, -1) // 16
        for mode in ("clip", "wrap", "fill"):
            yield f"take_along_axis {dtype}", tenfold.take_along_axis(a, picks, mode=mode)
            yield f"gather_nd {dtype}", tenfold.gather_nd(a, picks[..., None], 1, mode=mode)
        for name, result in small_indexed_results(a, b, picks.ravel()):
            yield f"{name} {dtype}", result

    for op, dtype in product(OPS, CODES):
        for result in quantized_results(op, dtype):
            yield f"quantized {op} {dtype}", result

    for family in FAMILIES:
        for key, call in family():
            yield key, call()


if __name__ == "__main__":
    digests = defaultdict(hashlib.sha256)
    for key, result in results():
        digests[key].update(bits(result)[2])
    print(json.dumps({key: digest.hexdigest() for key, digest in digests.items()}))
