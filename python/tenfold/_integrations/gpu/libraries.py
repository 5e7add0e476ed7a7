"""What a call on a GPU needs of the library that an array belongs to, on that array's device."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from tenfold import _bfloat16, _core
from tenfold._integrations.kinds import is_instance
from tenfold._integrations.tensors import tensors
from tenfold._integrations.unpacking.refusals import refuse_overriding


class _PyTorch:
    name = "PyTorch"
    computes_with_uint64 = False  # so sums of unsigned integers become int64

    def __init__(self, operation: str, array: Any) -> None:
        if not array.is_cuda:
            raise TypeError(f"{operation}: a tensor is on {array.device}; move it with .cuda()")
        self._torch, self._operation = sys.modules["torch"], operation
        self.device = int(array.get_device())

    def on_its_device(self, work: Callable[[], Any]) -> Any:
        with self._torch.cuda.device(self.device):
            return work()

    def stream(self) -> int:
        return int(self._torch.cuda.current_stream().cuda_stream)

    def empty(self, shape: list[int], dtype: str) -> Any:
        device = f"cuda:{self.device}"
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=device)

    def fill(self, array: Any, value: complex) -> None:
        array.fill_(value)

    def copy(self, into: Any, array: Any) -> None:
        into.copy_(array)

    def readable(self, array: Any) -> Any:
        return tensors.resolved(self._operation, array, on_gpu=True)

    def writable(self, array: Any) -> Any:
        return tensors.written(self._operation, array, on_gpu=True)

    def capsule(self, array: Any) -> object:
        # The work goes to PyTorch's own current stream, so there is nothing to order.
        return self._torch.utils.dlpack.to_dlpack(array)


class _CuPy:
    name = "CuPy"
    computes_with_uint64 = True

    def __init__(self, operation: str, array: Any) -> None:
        self._cupy, self.device = sys.modules["cupy"], int(array.device.id)
        refuse_overriding(operation, array, self._cupy.ndarray)
        # CuPy would export such strides rounded down.
        pairs = zip(array.shape, array.strides, strict=True)
        if any(extent > 1 and stride % array.dtype.itemsize for extent, stride in pairs):
            raise NotImplementedError(
                f"{operation}: the strides {array.strides} are not multiples of the size of "
                f"{array.dtype}, which has no GPU form; use a .copy()"
            )

    def on_its_device(self, work: Callable[[], Any]) -> Any:
        # Leaving a `with cupy.cuda.Device` would create a context on the thread's default GPU.
        return _core.cuda_call_on(self.device, work)

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    def empty(self, shape: list[int], dtype: str) -> Any:
        return self._cupy.empty(tuple(shape), _bfloat16.dtype() if dtype == "bfloat16" else dtype)

    def fill(self, array: Any, value: complex) -> None:
        """By its bits, as CuPy takes -0.0 for zero and clears the memory."""
        unsigned = f"u{min(array.dtype.itemsize, 8)}"
        words = _bfloat16.asarray([value], array.dtype).view(unsigned)
        for i, word in enumerate(words):
            array.reshape(1).view(unsigned)[i : i + 1].fill(word)

    def copy(self, into: Any, array: Any) -> None:
        self._cupy.copyto(into, array)

    def readable(self, array: Any) -> Any:
        return array

    def writable(self, array: Any) -> Any:
        return nullcontext(array)

    def capsule(self, array: Any) -> object:
        return array.__dlpack__(stream=self.stream() or 1)  # DLPack's name for the default stream


Library = _PyTorch | _CuPy


def library_of(operation: str, array: object) -> Library:
    if tensors.is_tensor(array):
        return _PyTorch(operation, array)
    if is_instance("cupy", "ndarray", array):
        return _CuPy(operation, array)
    raise TypeError(
        f"{operation}: expected a PyTorch tensor or a CuPy array on a GPU, not "
        f"{type(array).__module__}.{type(array).__qualname__}; nothing is copied between devices"
    )
