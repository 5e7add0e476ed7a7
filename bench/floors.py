"""The floor of a case: the time that memory alone takes, as measured by floor.c."""

from __future__ import annotations

import ctypes
import subprocess
import tempfile
from functools import cache
from math import prod
from pathlib import Path

import numpy as np
from calls import Call, Spellings
from cases import Case, traffic

LEAST_BYTES = 4 << 20  # below this, call overhead and not memory sets the pace
DISTANCES = (0, 8, 24, 48)  # how many accesses early a gather fetches; the best counts


@cache
def compiled() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("floor.c")
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", f"{folder}/floor.so"], check=True)
        library = ctypes.CDLL(f"{folder}/floor.so")
    library.stream.argtypes = [ctypes.c_void_p, ctypes.c_size_t] * 2
    library.gather.argtypes = [ctypes.c_void_p]
    return library


def accesses(case: Case, x: np.ndarray, indices: np.ndarray) -> tuple[int, np.ndarray, int]:
    """For a row-major table: its slabs, the chunks that are read in each, and a chunk's bytes."""
    axis = case.axis or 0
    if case.op == "gather_nd":
        chosen = indices.shape[-1]
        chunks = np.ravel_multi_index(tuple(indices.T), x.shape[:chosen])
        return 1, chunks, x.nbytes // prod(x.shape[:chosen])
    if case.op == "take_along_axis":
        return 1, np.take_along_axis(np.arange(x.size).reshape(x.shape), indices, axis), x.itemsize
    chunks = np.arange(x.shape[axis]).take(indices, mode=case.mode)
    return prod(x.shape[:axis]), chunks, x.itemsize * prod(x.shape[axis + 1 :])


def gathers(case: Case, x: np.ndarray, indices: np.ndarray, sink: np.ndarray) -> list[Call]:
    slabs, chunks, chunk = accesses(case, x, indices)
    offsets = np.append(chunks.ravel() * chunk, [0] * max(DISTANCES))
    each = case.slots if case.op == "embedding_bag" else 1

    def fetching(ahead: int) -> Call:
        fields = [x.ctypes.data, slabs, x.nbytes // slabs, offsets.ctypes.data, chunks.size, each]
        gather = np.array([*fields, chunk, ahead, sink.ctypes.data], np.uint64)
        return lambda _held=(x, offsets, sink): compiled().gather(gather.ctypes.data)

    return [fetching(ahead) for ahead in DISTANCES]


def floor(case: Case, arrays: list[np.ndarray], result_bytes: int) -> Spellings:
    """A gather makes its own accesses. All else streams the fewest bytes that it must move."""
    read, written = traffic(case, arrays, result_bytes)
    if read + written < LEAST_BYTES:
        raise NotImplementedError("too small to be bound by memory")
    sink = np.ones(written, np.uint8)
    if case.family == "gather" and arrays[0].flags.c_contiguous:
        return gathers(case, arrays[0], arrays[1], sink)
    stream, source = compiled().stream, np.ones(read, np.uint8)
    return lambda: stream(source.ctypes.data, read, sink.ctypes.data, written)
