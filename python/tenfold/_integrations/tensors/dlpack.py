"""JAX arrays and whatever else speaks DLPack, as NumPy arrays over the same memory."""

from typing import Any

from tenfold import _bfloat16, _core
from tenfold._typing import Array

_HOST_DEVICES = frozenset({1, 3, 11})  # the CPU, and memory that is pinned for CUDA or ROCm
_CUDA_DEVICES = frozenset({2, 13})  # a GPU's own memory, and managed memory
_REFUSALS = (AttributeError, BufferError, RuntimeError, TypeError, ValueError)


def is_producer(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def as_input(operation: str, value: Any) -> Array | None:
    """None if only ``__array__`` can give its values, as for a sharded JAX array."""
    _refuse_other_devices(operation, value)
    try:
        array = _view(operation, value)
    except _REFUSALS:
        if hasattr(value, "__array__"):
            return None
        raise
    _bfloat16.require_real(operation, array.dtype)
    return array


def as_output(operation: str, name: str, value: Any) -> Array:
    _refuse_other_devices(operation, value)
    array = _view(operation, value)
    if not array.flags.writeable:
        raise ValueError(
            f"{operation}: {name} is read-only, as its DLPack capsule does not allow writing"
        )
    return array


def _view(operation: str, value: Any) -> Array:
    try:
        capsule = value.__dlpack__(max_version=(1, 0))
    except TypeError:  # from before DLPack 1.0
        capsule = value.__dlpack__()
    return _core.array_from_dlpack(operation, capsule, False)


def _refuse_other_devices(operation: str, value: Any) -> None:
    try:
        kind = int(value.__dlpack_device__()[0])
    except _REFUSALS:
        return
    if kind not in _HOST_DEVICES:
        hint = ", or see tenfold.experimental.cuda" if kind in _CUDA_DEVICES else ""
        raise TypeError(
            f"{operation}: an array on DLPack device type {kind} is not supported; "
            f"move it to the CPU{hint}"
        )
