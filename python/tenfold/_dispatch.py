"""Sends a call that holds dates, or an array that is not NumPy's, to the code for it.

A dispatcher in the extension stands in front of each public function. It passes NumPy's arrays,
numbers and lists of them straight to the function, and any other call to `_route`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from tenfold import _bfloat16, _core, _inputs
from tenfold._integrations.kinds import is_dask_array, is_masked_array
from tenfold._integrations.tensors import dlpack, tensors
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.refusals import refuse_objects
from tenfold._typing import Function

Public = TypeVar("Public", bound=Function)
Handler = Callable[[Function, dict[str, Any]], Any]

# The parameters that take arrays, in any function.
DATA = ("a", "b", "codes", "table", "grad")
INPUTS = (*DATA, "indices", "labels", "values", "offsets", "where", "weights", "mean")
OUTPUTS = ("out", "target")
_ARRAYS = frozenset(INPUTS + OUTPUTS)
_ON_DASK: dict[str, Handler] = {}  # by the name of the function
_GATHERS = frozenset({"take", "take_along_axis", "gather_nd"})
# These only pass their parameters, in order, to the extension's function of the same name.
_PASSED_ON = _GATHERS | {"scatter_reduce", "scatter_along_axis", "scatter_nd"}


def dispatching(function: Public) -> Public:
    """Make a public function accept other libraries' arrays, at next to no cost to NumPy's."""

    def foreign(*args: Any, **kwargs: Any) -> Any:
        names = _parameters(function).positional
        arguments = dict(zip(names, args, strict=False), **kwargs)
        if len(arguments) < len(args) + len(kwargs):
            return function(*args, **kwargs)  # which refuses them in Python's words
        return _route(function, arguments)

    name = function.__name__
    shortcut = _shortcut_past(function) if name in _PASSED_ON else ()
    dispatcher = _core.Dispatcher(name, function, foreign, name in _GATHERS, *shortcut)
    return cast("Public", functools.update_wrapper(dispatcher, function))


def _shortcut_past(function: Any) -> tuple[object, ...]:
    """What the dispatcher needs to call the extension itself, and so spare a Python frame."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    defaults = (*function.__defaults__, *function.__kwdefaults__.values())
    return getattr(_core, function.__name__), names, defaults, code.co_argcount


def send_dask_arrays_to(call_lazily: Handler) -> None:
    """The tasks of a Dask graph call public functions, so this module cannot import that code."""
    _ON_DASK.update(
        dict.fromkeys((*_core.REDUCTIONS, "minmax", "stats", "group_reduce"), call_lazily)
    )


class _Parameters(NamedTuple):
    positional: list[str]
    required: set[str]
    accepted: set[str]


@functools.cache
def _parameters(function: Function) -> _Parameters:
    found = inspect.signature(function).parameters
    positional = [name for name, p in found.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    required = {name for name, p in found.items() if p.default is p.empty}
    return _Parameters(positional, required, set(found))


def _route(function: Function, arguments: dict[str, Any]) -> Any:
    name = "quantized.reduce" if function.__name__ == "reduce" else function.__name__
    arrays = [value for key, value in arguments.items() if key in _ARRAYS]
    if "dtype" in arguments:
        arguments["dtype"] = tensors.numpy_dtype(name, arguments["dtype"])
    if name in _ON_DASK and any(map(is_dask_array, arrays)):
        return _ON_DASK[name](function, arguments)

    for key in OUTPUTS:
        output = arguments.get(key)
        if tensors.is_tensor(output):
            with tensors.written(name, output) as plain:
                _call(name, function, {**arguments, key: tensors.view(name, plain)})
            return output
        if not isinstance(output, np.ndarray) and dlpack.is_producer(output):
            _inputs.refuse_misreadable(name, output)
            _call(name, function, {**arguments, key: dlpack.as_output(name, key, output)})
            return output
        only = output[0] if isinstance(output, tuple) and len(output) == 1 else output
        if is_masked_array(only):
            from tenfold._integrations.containers.masked_outputs import prepared

            ready = prepared(name, only)
            _call(name, function, {**arguments, key: ready if only is output else (ready,)})
            return only
        if output is not None:
            return _call(name, function, arguments)

    result = _call(name, function, arguments)
    if not any(map(tensors.is_tensor, arrays)):
        if isinstance(dtype := arguments.get("dtype"), np.dtype):
            _bfloat16.require_real(name, dtype)
        return result
    sources = [arguments.get(key) for key in (*DATA, "dtype")]
    keeps_uint64 = _holds_uint64(result) and any(map(reading.names_uint64, sources))
    return tensors.from_result(result, keeps_uint64)


def _call(name: str, function: Function, arguments: dict[str, Any]) -> Any:
    """Each container is read once, here, as that may load a file."""
    held = {key: reading.unpack(name, value) for key, value in arguments.items() if key in INPUTS}
    found = {key: value for key, value in held.items() if value is not None}
    for key, value in found.items():
        refuse_objects(name, key, value.values)
    outputs = [arguments.get(key) for key in OUTPUTS]
    outputs = [each[0] if isinstance(each, tuple) and each else each for each in outputs]
    if not found and not any(map(is_masked_array, outputs)):
        return function(**arguments)
    _, required, accepted = _parameters(function)
    if not required <= arguments.keys() <= accepted:
        return function(**arguments)  # which refuses them in Python's words
    from tenfold._integrations.containers.calls import call

    return call(function, arguments | found)


def _holds_uint64(result: Any) -> bool:
    if isinstance(result, (dict, tuple)):
        return any(map(_holds_uint64, result.values() if isinstance(result, dict) else result))
    return bool(result.dtype.kind == "u" and result.dtype.itemsize == 8)
