"""Reductions, take and multiply for PyTorch tensors and CuPy arrays on an NVIDIA GPU.

The kernels have been compiled and checked on the host, but never run on a GPU. They need a build
with ``-C cmake.define.TENFOLD_CUDA=ON``. Arguments mean what they do in `tenfold`. Work goes to the
current stream of the arrays' library, and the result is an array of that library, on the same GPU.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec

import tenfold
from tenfold import _core
from tenfold._integrations.gpu import gpu_call
from tenfold._integrations.unpacking.call import Call, bound
from tenfold._typing import GpuArray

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
_ARRAYS = (*gpu_call.INPUTS, "out")
# The options that have a GPU form, in the order in which the extension takes them.
_OF_REDUCTIONS = ("axis", "dtype", "keepdims", "last", "ord")
_OF_OTHERS = {"take": ("axis", "mode", "fill_value"), "multiply": ("conjugate",)}
_DOCSTRING = """As `tenfold.{name}`, on a GPU. {note}

Parameters
----------
{arrays}
    PyTorch tensors or CuPy arrays, all of one library and on one GPU.
{options}
    As in `tenfold.{name}`. Its other options have no GPU form.

Examples
--------
>>> import cupy
>>> from tenfold.experimental import cuda
>>> x = cupy.asarray([[3, 4], [12, 5]])
>>> cuda.{name}({example}).get().tolist()
{result}
"""


def _gpu_form(
    on_cpu: Callable[_P, object], example: str, result: str, note: str = ""
) -> Callable[_P, GpuArray]:
    """A function with those parameters of `on_cpu` that have a GPU form. It refuses the others.

    `example` holds the arguments for the example in its docstring, and `result` what they give.
    """
    name, parameters = on_cpu.__name__, inspect.signature(on_cpu).parameters
    options = _OF_OTHERS.get(name, _OF_REDUCTIONS)
    own = [key for key in parameters if key in _ARRAYS + options]

    def run(site: gpu_call.Site, call: Call) -> bool:
        values = [call[option] for option in options]
        if name in _core.REDUCTIONS:
            return _core.cuda_reduce(site, _core.REDUCTIONS[name], *values)
        return (_core.cuda_take if name == "take" else _core.cuda_multiply)(site, *values)

    def on_gpu(*args: _P.args, **kwargs: _P.kwargs) -> GpuArray:
        call = bound(vars(on_cpu)["__wrapped__"], args, kwargs)
        for option in call.keys() - own:
            if call[option] is not call.defaults[option]:
                raise NotImplementedError(f"{name}: the option '{option}' has no GPU form")
        found: GpuArray = gpu_call.compute(call, run)
        return found

    on_gpu.__name__ = on_gpu.__qualname__ = name
    vars(on_gpu)["__signature__"] = inspect.Signature(
        [parameters[key] for key in own], return_annotation="GpuArray"
    )
    on_gpu.__doc__ = _DOCSTRING.format(
        name=name,
        note=note,
        arrays=", ".join(key for key in own if key in _ARRAYS),
        options=", ".join(key for key in own if key not in _ARRAYS),
        example=example,
        result=result,
    )
    return on_gpu


def is_available() -> bool:
    """Whether this build has the CUDA back end, and the machine a driver and a GPU.

    >>> from tenfold.experimental import cuda
    >>> cuda.is_available()
    True
    """
    return _core.cuda_is_available()


sum = _gpu_form(tenfold.sum, "x, axis=0", "[15, 9]")
prod = _gpu_form(tenfold.prod, "x, axis=0", "[36, 20]")
mean = _gpu_form(tenfold.mean, "x, axis=0", "[7.5, 4.5]")
min = _gpu_form(tenfold.min, "x, axis=0", "[3, 4]")
max = _gpu_form(tenfold.max, "x, axis=0", "[12, 5]")
argmin = _gpu_form(tenfold.argmin, "x, axis=1", "[0, 1]")
argmax = _gpu_form(tenfold.argmax, "x, axis=1", "[1, 0]")
sum_squares = _gpu_form(tenfold.sum_squares, "x, axis=0", "[153, 41]")
norm = _gpu_form(tenfold.norm, "x, axis=1", "[5.0, 13.0]")
take = _gpu_form(
    tenfold.take, "x, cupy.asarray([2, 0])", "[12, 3]", 'The mode "raise" waits for the stream.'
)
multiply = _gpu_form(tenfold.multiply, "x[0], 2", "[6, 8]", "One operand may be a number.")


if not TYPE_CHECKING:  # or else type checkers would accept any name

    def __getattr__(name: str) -> Any:
        if name in tenfold.__all__ and not name.startswith("_"):
            raise AttributeError(f"tenfold.{name} has no GPU form")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
