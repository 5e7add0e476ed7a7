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
from tenfold._typing import Axis, GpuArray, Mode, Number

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

_ARRAYS = ("a", "b", "indices", "out")
_DOCSTRING = """{summary}

Parameters
----------
{arrays}
    PyTorch tensors or CuPy arrays, all of one library and on one GPU.
{options}
    As in `tenfold.{name}`.

Examples
--------
>>> import cupy
>>> from tenfold.experimental import cuda
>>> x = cupy.asarray([[3, 4], [12, 5]])
{example}"""


def _gpu_form(function: Callable[_P, GpuArray]) -> Callable[_P, GpuArray]:
    """Refuse the options that only the CPU has, and add the parameters to the docstring."""
    name, own = function.__name__, inspect.signature(function).parameters
    summary, _, example = (inspect.getdoc(function) or "").partition("\n\n")
    function.__doc__ = _DOCSTRING.format(
        summary=summary,
        arrays=", ".join(key for key in own if key in _ARRAYS),
        options=", ".join(key for key in own if key not in _ARRAYS),
        name=name,
        example=example,
    )
    on_cpu = inspect.signature(getattr(tenfold, name)).parameters
    absent = on_cpu.keys() - own.keys()

    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> GpuArray:
        for option in absent.intersection(kwargs):
            if kwargs.pop(option) is not on_cpu[option].default:
                raise NotImplementedError(f"{name}: the option '{option}' has no GPU form")
        return function(*args, **kwargs)

    return checked


def _reduce(
    name: str,
    a: GpuArray,
    axis: Axis,
    out: GpuArray | None,
    keepdims: bool,
    dtype: Any = None,
    last: bool = False,
    ord: SupportsFloat | None = None,
) -> GpuArray:
    op, dtype = _core.REDUCTIONS[name], tensors.numpy_dtype(name, dtype)

    def run(site: gpu_call.Site) -> bool:
        return _core.cuda_reduce(site, op, axis, dtype, keepdims, last, ord)

    return gpu_call.compute(name, [a], out, run, dtype=dtype)


def is_available() -> bool:
    """Whether this build has the CUDA back end, and the machine a driver and a GPU.

    >>> from tenfold.experimental import cuda
    >>> cuda.is_available()
    True
    """
    return _core.cuda_is_available()


@_gpu_form
def sum(
    a: GpuArray,
    axis: Axis = None,
    dtype: Any = None,
    out: GpuArray | None = None,
    keepdims: bool = False,
) -> GpuArray:
    """As `tenfold.sum`.

    >>> cuda.sum(x, axis=0).get()
    array([15,  9])
    """
    return _reduce("sum", a, axis, out, keepdims, dtype)


@_gpu_form
def prod(
    a: GpuArray,
    axis: Axis = None,
    dtype: Any = None,
    out: GpuArray | None = None,
    keepdims: bool = False,
) -> GpuArray:
    """As `tenfold.prod`. One thread multiplies the floats behind each result, in order.

    >>> cuda.prod(x, axis=0).get()
    array([36, 20])
    """
    return _reduce("prod", a, axis, out, keepdims, dtype)


@_gpu_form
def mean(
    a: GpuArray,
    axis: Axis = None,
    dtype: Any = None,
    out: GpuArray | None = None,
    keepdims: bool = False,
) -> GpuArray:
    """As `tenfold.mean`.

    >>> cuda.mean(x, axis=0).get()
    array([7.5, 4.5])
    """
    return _reduce("mean", a, axis, out, keepdims, dtype)


@_gpu_form
def min(
    a: GpuArray, axis: Axis = None, out: GpuArray | None = None, keepdims: bool = False
) -> GpuArray:
    """As `tenfold.min`.

    >>> cuda.min(x, axis=0).get()
    array([3, 4])
    """
    return _reduce("min", a, axis, out, keepdims)


@_gpu_form
def max(
    a: GpuArray, axis: Axis = None, out: GpuArray | None = None, keepdims: bool = False
) -> GpuArray:
    """As `tenfold.max`.

    >>> cuda.max(x, axis=0).get()
    array([12,  5])
    """
    return _reduce("max", a, axis, out, keepdims)


@_gpu_form
def argmin(
    a: GpuArray,
    axis: Axis = None,
    out: GpuArray | None = None,
    *,
    keepdims: bool = False,
    last: bool = False,
) -> GpuArray:
    """As `tenfold.argmin`.

    >>> cuda.argmin(x, axis=0).get()
    array([0, 0])
    """
    return _reduce("argmin", a, axis, out, keepdims, last=last)


@_gpu_form
def argmax(
    a: GpuArray,
    axis: Axis = None,
    out: GpuArray | None = None,
    *,
    keepdims: bool = False,
    last: bool = False,
) -> GpuArray:
    """As `tenfold.argmax`.

    >>> cuda.argmax(x, axis=0).get()
    array([1, 1])
    """
    return _reduce("argmax", a, axis, out, keepdims, last=last)


@_gpu_form
def sum_squares(
    a: GpuArray,
    axis: Axis = None,
    *,
    dtype: Any = None,
    out: GpuArray | None = None,
    keepdims: bool = False,
) -> GpuArray:
    """As `tenfold.sum_squares`.

    >>> cuda.sum_squares(x, axis=0).get()
    array([153,  41])
    """
    return _reduce("sum_squares", a, axis, out, keepdims, dtype)


@_gpu_form
def norm(
    a: GpuArray,
    axis: Axis = None,
    ord: SupportsFloat | None = 2,
    *,
    dtype: Any = None,
    out: GpuArray | None = None,
    keepdims: bool = False,
) -> GpuArray:
    """As `tenfold.norm`.

    >>> cuda.norm(x, axis=1).get()
    array([ 5., 13.])
    """
    return _reduce("norm", a, axis, out, keepdims, dtype, ord=ord)


@_gpu_form
def take(
    a: GpuArray,
    indices: GpuArray,
    axis: SupportsIndex | None = None,
    out: GpuArray | None = None,
    mode: Mode = "raise",
    *,
    fill_value: Number | None = None,
) -> GpuArray:
    """As `tenfold.take`, with indices on the GPU. The mode "raise" waits for the stream.

    >>> cuda.take(x, cupy.asarray([2, 0])).get()
    array([12,  3])
    """
    return gpu_call.compute(
        "take", [a, indices], out, lambda site: _core.cuda_take(site, axis, mode, fill_value)
    )


@_gpu_form
def multiply(
    a: GpuArray | Number,
    b: GpuArray | Number,
    out: GpuArray | None = None,
    *,
    conjugate: bool = False,
) -> GpuArray:
    """As `tenfold.multiply`. One operand may be a number.

    >>> cuda.multiply(x, 2).get()
    array([[ 6,  8],
           [24, 10]])
    """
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
