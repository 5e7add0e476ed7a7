"""Which calls tenfold serves, and the way between tensors and its kernels."""

import functools
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from tenfold import _bfloat16, _core
from tenfold._dispatch import Public
from tenfold._integrations.tensors.tensors import numpy_dtype
from tenfold._typing import Array

FLOATS = frozenset({torch.float16, torch.bfloat16, torch.float32, torch.float64})
REALS = FLOATS | {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
NUMBERS = REALS | {torch.bool, torch.complex64, torch.complex128}
INDICES = frozenset({torch.int32, torch.int64})

_NAME = "tenfold.torch"
_PLAIN = (Tensor, torch.nn.Parameter, FakeTensor)


class UnusualError(ValueError):
    """A kernel leaves this call to PyTorch."""


def serves(tensor: Any, types: frozenset[Any]) -> bool:
    """Under forward-mode differentiation, a registered operator would drop tangents in silence."""
    return (
        type(tensor) in _PLAIN
        and tensor.is_cpu
        and tensor.dtype in types
        and tensor.layout == torch.strided
        and not tensor.is_nested
        and tensor.ndim > 0
        and forward_ad._current_level < 0
        and not torch._C._are_functorch_transforms_active()
    )


def with_numpy_names(function: Public) -> Public:
    """Like PyTorch's own, it then takes `axis` for `dim` and `keepdims` for `keepdim`."""

    def renaming(*args: Any, **kwargs: Any) -> Any:
        if "axis" in kwargs and "dim" not in kwargs:
            kwargs["dim"] = kwargs.pop("axis")
        if "keepdims" in kwargs and "keepdim" not in kwargs:
            kwargs["keepdim"] = kwargs.pop("keepdims")
        return function(*args, **kwargs)

    # The compiler counts its attempts for each code object.
    renaming.__code__ = renaming.__code__.replace(co_name=function.__name__)
    return cast("Public", functools.update_wrapper(renaming, function))


def is_integer(value: object) -> bool:
    return isinstance(value, (int, torch.SymInt)) and not isinstance(value, bool)


def view(tensor: Tensor) -> Array:
    return _core.array_from_dlpack(_NAME, to_dlpack(tensor), True)


def optional_view(tensor: Tensor | None) -> Array | None:
    return None if tensor is None else view(tensor)


def view_of_indices(indices: Tensor, length: int) -> Array:
    """Unsigned, so that a negative one is out of range, as it is to PyTorch."""
    if indices.dtype == torch.int32 and length <= 2**31:
        return view(indices).view(np.uint32)
    return view(indices.long()).view(np.uint64)


@functools.cache
def numpy_type(dtype: torch.dtype) -> np.dtype[Any]:
    return cast("np.dtype[Any]", numpy_dtype(_NAME, dtype))


def wide_type(tensor: Tensor) -> torch.dtype:
    """float32 in place of a float of 16 bits."""
    return torch.promote_types(tensor.dtype, torch.float32)


def tensor_of(result: Any) -> Tensor:
    """A contiguous one, as the compiler has been told."""
    array = np.asarray(result)
    if not array.flags.c_contiguous:
        array = _core.copy(array, None, threads())
    if array.dtype.kind == "V" and _bfloat16.matches(array.dtype):
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def threads() -> Any:
    """PyTorch's own, as many as it would use."""
    return _threads(torch.get_num_threads())


@functools.cache
def _threads(count: int) -> _core.Threads:
    return _core.threads_of(torch._C.__file__, count)


def needs_elements(*tensors: Tensor) -> None:
    for tensor in tensors:
        if tensor.numel() == 0:
            raise UnusualError("no elements")
