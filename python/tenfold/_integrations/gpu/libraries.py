"""What a call on a GPU needs of the library that its arrays belong to."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from tenfold import _bfloat16
from tenfold._integrations.kinds import is_instance
from tenfold._integrations.tensors import tensors


class _PyTorch:
    name = "PyTorch"
    computes_with_uint64 = False  # so sums of unsigned integers become int64

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]

    def device_of(self, operation: str, array: Any) -> int:
        if not array.is_cuda:
            raise TypeError(f"{operation}: a tensor is on {array.device}; move it with .cuda()")
        return int(array.get_device())

    def current(self, device: int) -> AbstractContextManager[object]:
        guard: AbstractContextManager[object] = self._torch.cuda.device(device)
        return guard

    def stream(self) -> int:
        return int(self._torch.cuda.current_stream().cuda_stream)

    def dtype_of(self, operation: str, array: Any) -> np.dtype[Any]:
        dtype: np.dtype[Any] = tensors.numpy_dtype(operation, array.dtype)
        return dtype

    def empty(self, shape: list[int], dtype: str, device: int) -> Any:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=f"cuda:{device}")

    def scalar(self, value: complex, dtype: str, device: int) -> Any:
        return self.empty([], dtype, device).fill_(value)

    def copy(self, into: Any, array: Any) -> None:
        into.copy_(array)

    def readable(self, operation: str, array: Any) -> Any:
        return tensors.resolved(operation, array, on_gpu=True)

    def writable(self, operation: str, array: Any) -> AbstractContextManager[Any]:
        return tensors.written(operation, array, on_gpu=True)

    def capsule(self, array: Any) -> object:
        # The work goes to PyTorch's own current stream, so there is nothing to order.
        return self._torch.utils.dlpack.to_dlpack(array)


class _CuPy:
    name = "CuPy"
    computes_with_uint64 = True

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def device_of(self, operation: str, array: Any) -> int:
        return int(array.device.id)

    def current(self, device: int) -> AbstractContextManager[object]:
        guard: AbstractContextManager[object] = self._cupy.cuda.Device(device)
        return guard

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    def dtype_of(self, operation: str, array: Any) -> np.dtype[Any]:
        dtype: np.dtype[Any] = array.dtype
        return dtype

    def empty(self, shape: list[int], dtype: str, device: int) -> Any:
        return self._cupy.empty(tuple(shape), _bfloat16.dtype() if dtype == "bfloat16" else dtype)

    def scalar(self, value: complex, dtype: str, device: int) -> Any:
        array = self.empty([], dtype, device)
        array.fill(value)
        return array

    def copy(self, into: Any, array: Any) -> None:
        self._cupy.copyto(into, array)

    def readable(self, operation: str, array: Any) -> Any:
        return array

    def writable(self, operation: str, array: Any) -> AbstractContextManager[Any]:
        return nullcontext(array)

    def capsule(self, array: Any) -> object:
        return array.__dlpack__(stream=self.stream() or 1)  # DLPack's name for the default stream


Library = _PyTorch | _CuPy


def library_of(operation: str, array: object) -> Library:
    if tensors.is_tensor(array):
        return _PyTorch()
    if is_instance("cupy", "ndarray", array):
        return _CuPy()
    raise TypeError(
        f"{operation}: expected a PyTorch tensor or a CuPy array on a GPU, not "
        f"{type(array).__module__}.{type(array).__qualname__}; nothing is copied between devices"
    )
