"""PyTorch tensors as NumPy arrays over the same memory, and results as tensors."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from tenfold import _bfloat16, _core
from tenfold._integrations.kinds import is_instance, is_masked_array
from tenfold._typing import Array

_TYPES = frozenset(
    {"bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)

is_tensor = partial(is_instance, "torch", "Tensor")
is_dtype = partial(is_instance, "torch", "dtype")


def numpy_dtype(operation: str, dtype: Any) -> Any:
    """NumPy's counterpart of a PyTorch type. Anything else passes through."""
    if not is_dtype(dtype):
        return dtype
    name = _checked_name(operation, dtype)
    return _bfloat16.dtype() if name == "bfloat16" else np.dtype(name)


@contextmanager
def written(operation: str, tensor: Any, on_gpu: bool = False) -> Iterator[Any]:
    """A tensor to write to in place of `tensor`, whose version goes up so that autograd knows."""
    torch = sys.modules["torch"]
    plain = resolved(operation, tensor, on_gpu)
    inference = tensor.is_inference()
    if inference and not torch.is_inference_mode_enabled():
        raise RuntimeError(f"{operation}: an inference tensor is read-only outside inference mode")
    try:
        yield plain
        if tensor.is_conj() or tensor.is_neg():
            tensor.detach().copy_(plain)
    finally:
        if not inference:
            torch.autograd.graph.increment_version(tensor)


def from_result(result: Any, keeps_uint64: Callable[[], bool]) -> Any:
    """Tensors over a result's arrays. PyTorch does little with uint64, so that becomes int64."""
    if isinstance(result, dict):
        return {name: from_result(value, keeps_uint64) for name, value in result.items()}
    if isinstance(result, tuple):
        return tuple(from_result(value, keeps_uint64) for value in result)
    if is_masked_array(result):  # a tensor would drop its mask
        return result
    torch = importlib.import_module("torch")
    array = np.asarray(result)
    name = _bfloat16.name_of(array.dtype)
    if name not in _TYPES:  # such as strings, gathered by a tensor of indices
        return result
    if not array.flags.writeable or not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    # By name, as PyTorch does not know NumPy's second 64-bit types, such as ulonglong.
    name = "int64" if name == "uint64" and not keeps_uint64() else name
    return torch.from_numpy(array.view(name))


def _checked_name(operation: str, dtype: object) -> str:
    name = str(dtype).removeprefix("torch.")
    if name not in _TYPES:
        raise TypeError(f"{operation}: the type {dtype} is not supported")
    return name


def resolved(operation: str, tensor: Any, on_gpu: bool = False) -> Any:
    """A tensor whose memory holds the values as they are. DLPack would drop the lazy bits."""
    torch = sys.modules["torch"]
    if _is_tracing(torch):
        raise RuntimeError(f"{operation}: a trace would record the result as a constant")
    if (reason := _why_unreadable(torch, tensor, on_gpu)) is not None:
        raise TypeError(f"{operation}: {reason}")
    _checked_name(operation, tensor.dtype)
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise RuntimeError(f"{operation}: a dual tensor's tangent would be lost; call .detach()")
    if tensor.requires_grad:
        if torch.is_grad_enabled():
            raise RuntimeError(
                f"{operation}: a tensor requires grad, which tenfold does not track; "
                "call .detach(), or work under torch.no_grad()"
            )
        tensor = tensor.detach()
    return tensor.resolve_conj().resolve_neg()


def _is_tracing(torch: Any) -> bool:
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")  # where make_fx lives
    proxy_mode = getattr(proxies, "get_proxy_mode", lambda: None)
    return bool(torch.jit.is_tracing() or proxy_mode() is not None)


def _why_unreadable(torch: Any, tensor: Any, on_gpu: bool) -> str | None:
    if is_instance("torch.masked", "MaskedTensor", tensor):
        return "masked tensors are not supported; pass .get_data() with where=.get_mask()"
    if tensor.is_nested:
        return "nested tensors are not supported; pass the parts from .unbind()"
    if tensor.layout is not torch.strided:
        return f"{tensor.layout} tensors are not supported; convert with .to_dense()"
    if tensor.is_meta:
        return "a meta tensor has no data"
    if not (on_gpu or tensor.is_cpu):
        hint = ", or see tenfold.experimental.cuda" if tensor.is_cuda else ""
        return f"a tensor on {tensor.device} is not supported; move it with .cpu(){hint}"
    if tensor.is_quantized:
        return "quantized tensors are not supported; pass .int_repr() to tenfold.quantized.reduce"
    if not _has_data(torch, tensor):
        return f"this {type(tensor).__name__} has no data of its own"
    return None


def _has_data(torch: Any, tensor: Any) -> bool:
    """Not so for fake, wrapper and vmap tensors, or after their storage was shrunk."""
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return False
    try:
        storage = tensor.untyped_storage()
        address = storage.data_ptr()
    except (NotImplementedError, RuntimeError):
        return False
    if tensor.numel() == 0:
        return True
    last = tensor.storage_offset()
    for extent, stride in zip(tensor.shape, tensor.stride(), strict=True):
        last += (extent - 1) * stride
    return bool(address != 0 and (last + 1) * tensor.element_size() <= storage.nbytes())


def view(operation: str, tensor: Any) -> Array:
    # Tensor.numpy() would stop the caller from ever resizing it.
    capsule = sys.modules["torch"].utils.dlpack.to_dlpack(tensor)
    return _core.array_from_dlpack(operation, capsule, True)
