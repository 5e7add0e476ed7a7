"""One library's side of mxnet_board.py: a line of JSON in, a line of JSON out.

This runs under two interpreters, so it may use only what NumPy 1.23 and NumPy 2 have in common.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

ROUND_SECONDS = 0.04

Call = Callable[[], object]


def tenfold_call(x: np.ndarray, indices: np.ndarray | None, axis: int, out: np.ndarray) -> Call:
    import tenfold

    if indices is None:
        return lambda: tenfold.sum(x, axis, out=out)
    return lambda: tenfold.take(x, indices, axis, out=out, mode="clip")


def mxnet_call(x: np.ndarray, indices: np.ndarray | None, axis: int, out: np.ndarray) -> Call:
    from mxnet import nd

    # Without a copy, both libraries work in NumPy's memory, and so get the same page size.
    data, result = nd.from_numpy(x, zero_copy=True), nd.from_numpy(out, zero_copy=True)
    if indices is None:
        return lambda: nd.sum(data, axis=axis, out=result).wait_to_read()
    chosen = nd.from_numpy(indices, zero_copy=True)
    return lambda: nd.take(data, chosen, axis=axis, out=result).wait_to_read()


CALLS = {"tenfold": tenfold_call, "mxnet": mxnet_call}

# The error allowed in a sum of positive terms. MXNet's is that of Kahan's sum in float32.
BOUNDS = {
    "tenfold": lambda total: np.spacing(total.astype(np.float32)) / 2 + 2.0**-40 * total,
    "mxnet": lambda total: 3 * 2.0**-24 * total,
}


class Side:
    def __init__(self, library: str) -> None:
        self.library = library
        self.x = np.empty(0, np.float32)

    def prepare(self, op: str, shape: list[int], axis: int) -> None:
        # RandomState, unlike Generator, gives the same numbers in every version of NumPy.
        if list(self.x.shape) != shape:
            self.x = np.empty(shape, np.float32)
            random = np.random.RandomState(0)
            for part in self.x:
                part[...] = random.random_sample(part.shape)
        length = shape[axis]
        self.axis, self.indices, taken = axis, None, []
        if op == "take":
            self.indices = np.random.RandomState(1).randint(length, size=length // 2, dtype="i4")
            self.indices[:2] = -3, length + 3  # to be clipped
            taken = [self.indices.size]
        self.out = np.full(shape[:axis] + taken + shape[axis + 1 :], np.nan, np.float32)
        self.call = CALLS[self.library](self.x, self.indices, axis, self.out)

    def round(self) -> float:
        samples: list[float] = []
        end = time.perf_counter() + ROUND_SECONDS
        while (start := time.perf_counter()) < end or not samples:
            self.call()
            samples.append(time.perf_counter() - start)
        return statistics.median(samples)

    def judge(self) -> tuple[bool, float]:
        """Whether the last result is right, and a sum's largest error in ulps."""
        if self.indices is not None:
            return np.array_equal(self.out, self.x.take(self.indices, self.axis, mode="clip")), 0
        total = self.x.sum(self.axis, dtype=np.float64)
        error = np.abs(self.out - total)
        right = bool(np.all(error <= BOUNDS[self.library](total)))
        return right, float(np.max(error / np.spacing(total.astype(np.float32))))


if __name__ == "__main__":
    side = Side(sys.argv[1])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(side, method)(*arguments)), flush=True)
