"""Prints a digest of many results, for test_same_bits.py to compare across instruction sets."""

import hashlib
import json
from collections import defaultdict

import numpy as np
import tenfold
from arrays import BFLOAT16, DTYPES, LAYOUTS, bits, values
from oracle import REDUCTIONS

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


def samples(op, shape, dtype):
    """Inputs on which the order of `op`'s arithmetic matters."""
    yield values(shape, dtype, op.flavours[0])
    if op.name in ("sum", "mean"):
        yield cancelling(shape, dtype)
    elif op.orders:
        yield values(shape, dtype, "ties")


def results():
    for op in REDUCTIONS:
        for dtype in op.dtypes:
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

    for dtype in DTYPES:
        a, b = values((5, 1031), dtype, "special"), values((5, 1031), dtype, seed=1)
        indices = values(1031, "i2")
        for n in LENGTHS:
            for other in (b[:, :n], b[:, :1], b[0, :n]):
                yield f"multiply {dtype}", tenfold.multiply(a[:, :n], other, conjugate=n % 2 == 0)
            for mode in ("clip", "wrap", "fill"):
                yield f"take {dtype}", tenfold.take(a, indices[:n] // 16, 1, mode=mode)


if __name__ == "__main__":
    digests = defaultdict(hashlib.sha256)
    for key, result in results():
        digests[key].update(bits(result)[2])
    print(json.dumps({key: digest.hexdigest() for key, digest in digests.items()}))
