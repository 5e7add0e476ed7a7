"""The arrays that ``python -m tenfold`` runs on: the user's file, or built-in workloads."""

import os
import stat
from collections.abc import Iterator

import numpy as np

from tenfold._typing import Array

_MAX_RANK = 32
_WIDEST = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16}  # bytes, by kind


class UnreadableError(Exception):
    """Says in one line why a file cannot be used."""


def _check_kind_of_file(path: str) -> None:
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            raise UnreadableError("it is a directory")
        if not stat.S_ISREG(mode):
            raise UnreadableError("only a regular file can be memory-mapped")
        with open(path, "rb") as file:
            magic = file.read(6)
    except OSError as error:
        raise UnreadableError(error.strerror) from error
    if magic.startswith(b"PK"):
        raise UnreadableError("it is an .npz or zip archive; save one array with numpy.save")
    if magic != b"\x93NUMPY":
        raise UnreadableError("it is not a .npy file")


def load(path: str) -> Array:
    """Map a .npy file, read-only. Nothing is ever unpickled."""
    _check_kind_of_file(path)
    try:
        a: Array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except Exception as error:  # a damaged header raises anything from SyntaxError to OverflowError
        reason = " ".join(str(error).split())[:200]
        if "Python objects" in reason:
            raise UnreadableError("it holds pickled Python objects, not numbers") from error
        if "greater than file size" in reason or reason.startswith("EOF:"):
            raise UnreadableError("it is truncated") from error
        raise UnreadableError(f"NumPy cannot map it ({reason})") from error
    if a.dtype.itemsize > _WIDEST.get(a.dtype.kind, -1):
        hint = " (.npy files do not record bfloat16)" if a.dtype == "V2" else ""
        raise UnreadableError(f"its element type, {a.dtype}, is not supported{hint}")
    if a.ndim > _MAX_RANK:
        raise UnreadableError(f"it has {a.ndim} axes, and the limit is {_MAX_RANK}")
    return a


def workloads() -> Iterator[tuple[str, Array, tuple[str, ...]]]:
    """Titles, arrays and the reductions to run on them, made one at a time."""
    rng = np.random.default_rng(0)
    yield "points", rng.random((2_000_000, 4), np.float32), ("sum", "argmax", "norm")
    yield "images", rng.random((64, 3, 224, 224), np.float32), ("mean",)
    yield "matrix", rng.standard_normal((2000, 2000)), ("sum", "max", "argmax", "norm")
    yield "photograph", rng.integers(0, 256, (2160, 3840, 3), np.uint8), ("mean",)
    yield "spectra", rng.random((2048, 4096), np.float32).view(np.complex64), ("sum",)
