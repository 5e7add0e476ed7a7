"""The NumPy type for bfloat16: that of ml_dtypes, or without it a stand-in, for PyTorch's sake."""

import functools
import importlib
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._typing import Array


class bfloat16(np.void):  # type: ignore[misc]
    """Two bytes that NumPy cannot compute with. The extension knows the type by its name."""


@functools.cache
def dtype() -> np.dtype[Any]:
    try:
        scalar = importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        scalar = (bfloat16, 2)
    found: np.dtype[Any] = np.dtype(scalar)
    return found


def matches(candidate: np.dtype[Any]) -> bool:
    return candidate.type.__name__ == "bfloat16"


def name_of(candidate: np.dtype[Any]) -> str:
    """The name that PyTorch gives a type."""
    return "bfloat16" if matches(candidate) else candidate.name


def is_stand_in(candidate: np.dtype[Any]) -> bool:
    return candidate.type is bfloat16


def for_rules(candidate: np.dtype[Any]) -> np.dtype[Any]:
    """A type whose casting rules depend on neither the presence nor the version of ml_dtypes."""
    return np.dtype(np.float16) if matches(candidate) else candidate


def require_real(operation: str, candidate: np.dtype[Any]) -> None:
    """For a result that would go back to the caller as a NumPy array."""
    if is_stand_in(candidate):
        raise TypeError(f"{operation}: bfloat16 in NumPy needs the package ml_dtypes; install it")


def computable(array: Array) -> Array:
    """The same values, in a type that NumPy can convert from."""
    if not is_stand_in(array.dtype):
        return array
    return _converted(array, np.dtype(np.float32))


def asarray(value: object, wanted: np.dtype[Any]) -> Array:
    """Like np.asarray, to the stand-in too."""
    if not is_stand_in(wanted):
        return np.asarray(value, wanted)
    return _converted(np.asarray(value, np.float64), wanted)


def _converted(array: Array, wanted: np.dtype[Any]) -> Array:
    out = np.empty(array.shape, wanted)
    _core.pointwise(_core.MULTIPLY, array, np.ones((), np.float32), out, False, None)
    return out
