"""Reductions, take and multiply for PyTorch tensors and CuPy arrays on an NVIDIA GPU.

The kernels have been compiled and checked on the host, but never run on a GPU. They need a build
with ``-C cmake.define.TENFOLD_CUDA=ON``. Arguments mean what they do in `tenfold`. Work goes to the
current stream of the arrays' library, and the result is an array of that library, on the same GPU.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, SupportsFloat, SupportsIndex

import tenfold
from tenfold import _core
from tenfold._integrations.gpu import gpu_call
from tenfold._integrations.tensors import tensors
from tenfold._typing import Axis, Mode, Number

__all__ = [
    "argmax",
    "argmin",
    "is_available",
    "max",
    "mean",
    "min",
    "multiply",
    "norm",
    "prod",
    "sum",
    "sum_squares",
    "take",
]

_P = ParamSpec("_P")


def _refusing_cpu_options(function: Callable[_P, Any]) -> Callable[_P, Any]:
    name = function.__name__
    on_cpu = inspect.signature(getattr(tenfold, name)).parameters
    absent = on_cpu.keys() - inspect.signature(function).parameters.keys()

    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        for option in absent.intersection(kwargs):
            if kwargs.pop(option) is not on_cpu[option].default:
                raise NotImplementedError(f"{name}: the option '{option}' has no GPU form")
        return function(*args, **kwargs)

    return checked


def _reduce(
    name: str,
    a: Any,
    axis: Axis,
    out: Any,
    keepdims: bool,
    dtype: Any = None,
    last: bool = False,
    ord: SupportsFloat | None = None,
) -> Any:
    op, dtype = _core.REDUCTIONS[name], tensors.numpy_dtype(name, dtype)

    def run(site: gpu_call.Site) -> bool:
        return _core.cuda_reduce(site, op, axis, dtype, keepdims, last, ord)

    return gpu_call.compute(name, [a], out, run, dtype=dtype)


def is_available() -> bool:
    """Whether this build has the CUDA back end, and the machine a driver and a GPU."""
    return _core.cuda_is_available()


@_refusing_cpu_options
def sum(
    a: Any, axis: Axis = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    """As `tenfold.sum`."""
    return _reduce("sum", a, axis, out, keepdims, dtype)


@_refusing_cpu_options
def prod(
    a: Any, axis: Axis = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    """As `tenfold.prod`. One thread multiplies the floats behind each result, in order."""
    return _reduce("prod", a, axis, out, keepdims, dtype)


@_refusing_cpu_options
def mean(
    a: Any, axis: Axis = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    """As `tenfold.mean`."""
    return _reduce("mean", a, axis, out, keepdims, dtype)


@_refusing_cpu_options
def min(a: Any, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
    """As `tenfold.min`."""
    return _reduce("min", a, axis, out, keepdims)


@_refusing_cpu_options
def max(a: Any, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
    """As `tenfold.max`."""
    return _reduce("max", a, axis, out, keepdims)


@_refusing_cpu_options
def argmin(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, last: bool = False
) -> Any:
    """As `tenfold.argmin`."""
    return _reduce("argmin", a, axis, out, keepdims, last=last)


@_refusing_cpu_options
def argmax(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, last: bool = False
) -> Any:
    """As `tenfold.argmax`."""
    return _reduce("argmax", a, axis, out, keepdims, last=last)


@_refusing_cpu_options
def sum_squares(
    a: Any, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    """As `tenfold.sum_squares`."""
    return _reduce("sum_squares", a, axis, out, keepdims, dtype)


@_refusing_cpu_options
def norm(
    a: Any,
    axis: Axis = None,
    ord: SupportsFloat | None = 2,
    *,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    """As `tenfold.norm`."""
    return _reduce("norm", a, axis, out, keepdims, dtype, ord=ord)


@_refusing_cpu_options
def take(
    a: Any,
    indices: Any,
    axis: SupportsIndex | None = None,
    out: Any = None,
    mode: Mode = "raise",
    *,
    fill_value: Number | None = None,
) -> Any:
    """As `tenfold.take`, with indices on the GPU. The mode "raise" waits for the stream."""
    return gpu_call.compute(
        "take", [a, indices], out, lambda site: _core.cuda_take(site, axis, mode, fill_value)
    )


@_refusing_cpu_options
def multiply(a: Any, b: Any, out: Any = None, *, conjugate: bool = False) -> Any:
    """As `tenfold.multiply`. One operand may be a number."""
    return gpu_call.compute(
        "multiply",
        [a, b],
        out,
        lambda site: _core.cuda_multiply(site, conjugate),
        takes_numbers=True,
    )


if not TYPE_CHECKING:  # or else type checkers would accept any name

    def __getattr__(name: str) -> Any:
        if name in tenfold.__all__ and not name.startswith("_"):
            raise AttributeError(f"tenfold.{name} has no GPU form")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
