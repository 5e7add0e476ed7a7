"""Wide references for ``python -m tenfold``. They use NumPy alone, and bounded memory."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tenfold._typing import Array

_CHUNK = 1 << 16


def _wide_type(a: Array) -> Any:
    return {"f": np.longdouble, "c": np.clongdouble, "u": np.uint64}.get(a.dtype.kind, np.int64)


def _chunks(a: Array) -> Iterator[Any]:
    """Widened pieces of `a`, in memory order. Each is valid until the next."""
    yield from np.nditer(
        a, ["external_loop", "buffered", "zerosize_ok"], op_dtypes=_wide_type(a), buffersize=_CHUNK
    )


def _wrap(value: int, dtype: Any) -> int:
    limits = np.iinfo(dtype)
    return int((value - limits.min) % (1 << limits.bits) + limits.min)


def _total(a: Array) -> Any:
    if a.dtype.kind in "fc":
        return np.sum([chunk.sum() for chunk in _chunks(a)], dtype=_wide_type(a))
    # The 32-bit halves of a chunk cannot overflow 64 bits.
    return sum((int((c >> 32).sum()) << 32) + int((c & 0xFFFFFFFF).sum()) for c in _chunks(a))


def total(a: Array) -> Any:
    return _total(a) if a.dtype.kind in "fc" else _wrap(_total(a), _wide_type(a))


def mean(a: Array) -> Any:
    if a.dtype.kind != "c":
        return np.longdouble(_total(a)) / np.longdouble(a.size)
    # Part by part: a complex division would turn an infinity into NaN.
    return (np.array([_total(a)]).view(np.longdouble) / a.size).view(np.clongdouble)[0]


def maximum(a: Array) -> Any:
    return np.max([chunk.max() for chunk in _chunks(a)]).tolist()


def argmax(a: Array) -> int:
    indices, values, start = [], [], 0
    for chunk in _chunks(a):
        index = int(chunk.argmax())
        indices.append(start + index)
        values.append(chunk[index])
        start += chunk.size
    return indices[int(np.argmax(values))]


def norm(a: Array) -> Any:
    parts = (a.real, a.imag) if a.dtype.kind == "c" else (a,)
    squares = [np.square(c.astype(np.longdouble)).sum() for p in parts for c in _chunks(p)]
    return np.sqrt(np.sum(squares, dtype=np.longdouble))


def product(x: Any, y: Any) -> Any:
    """Of two NumPy scalars of one type."""
    if x.dtype.kind in "fc":
        return x.astype(_wide_type(x)) * y.astype(_wide_type(y))
    return int(x and y) if x.dtype.kind == "b" else _wrap(int(x) * int(y), x.dtype)


def relative_error(results: Sequence[Any], references: Sequence[Any]) -> float:
    """The largest difference over the largest finite reference; inf for a wrong NaN or inf."""
    worst: Any = 0
    scale: Any = 0
    for result, reference in zip(results, references, strict=True):
        pairs: list[tuple[Any, Any]]
        if result.dtype.kind in "biu":
            pairs = [(int(result), int(reference))]
        else:
            got, want = np.clongdouble(result), np.clongdouble(reference)
            pairs = [(got.real, want.real), (got.imag, want.imag)]
        for x, y in pairs:
            if abs(x) < math.inf and abs(y) < math.inf:
                worst, scale = max(worst, abs(x - y)), max(scale, abs(y))
            elif x != y and (x == x or y == y):
                return math.inf
    return float(worst / scale if scale else worst)
