"""Sends a call that holds another library's array, or dates, to the code for it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from tenfold import _bfloat16, _core
from tenfold._integrations.containers.adapters import is_masked_array
from tenfold._integrations.containers.reading import unpack
from tenfold._integrations.containers.refusals import refuse_objects
from tenfold._integrations.tensors import dlpack, tensors

Function = TypeVar("Function", bound=Callable[..., Any])

# The parameters that take arrays, in any function.
DATA = ("a", "b", "codes", "table", "grad")
INPUTS = (*DATA, "indices", "labels", "values", "offsets", "where", "weights", "mean")
OUTPUTS = ("out", "target")
_ARRAYS = frozenset(INPUTS + OUTPUTS)
_LAZY = frozenset({*_core.REDUCTIONS, "minmax", "stats", "group_reduce"})
_GATHERS = frozenset({"take", "take_along_axis", "gather_nd"})


def dispatching(function: Function) -> Function:
    """Make a public function accept other libraries' arrays, at next to no cost to NumPy's."""

    def foreign(*args: Any, **kwargs: Any) -> Any:
        names = _positional_names(function)
        arguments = dict(zip(names, args, strict=False), **kwargs)
        if len(arguments) < len(args) + len(kwargs):
            return function(*args, **kwargs)  # which refuses them in Python's words
        return _route(function, arguments)

    dispatcher = _core.Dispatcher(function, foreign, function.__name__ in _GATHERS)
    return cast("Function", functools.update_wrapper(dispatcher, function))


def is_dask_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


@functools.cache
def _positional_names(function: Callable[..., Any]) -> tuple[str, ...]:
    import inspect

    parameters = inspect.signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD)


def _route(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    name = "quantized.reduce" if function.__name__ == "reduce" else function.__name__
    arrays = [value for key, value in arguments.items() if key in _ARRAYS]
    if "dtype" in arguments:
        arguments["dtype"] = tensors.numpy_dtype(name, arguments["dtype"])
    if name in _LAZY and any(map(is_dask_array, arrays)):
        from tenfold._integrations.dask.calls import call_lazily

        return call_lazily(function, arguments)

    for key in OUTPUTS:
        output = arguments.get(key)
        if tensors.is_tensor(output):
            with tensors.writing(name, output) as array:
                _call(name, function, {**arguments, key: array})
            return output
        if not isinstance(output, np.ndarray) and dlpack.is_producer(output):
            _call(name, function, {**arguments, key: dlpack.as_output(name, key, output)})
            return output
        if output is not None:
            return _call(name, function, arguments)

    result = _call(name, function, arguments)
    if not any(map(tensors.is_tensor, arrays)):
        if isinstance(dtype := arguments.get("dtype"), np.dtype):
            _bfloat16.require_real(name, dtype)
        return result
    sources = [arguments.get(key) for key in (*DATA, "dtype")]
    keeps_uint64 = _holds_uint64(result) and any(map(tensors.names_uint64, sources))
    return tensors.from_result(result, keeps_uint64)


def _call(name: str, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Each container is read once, here, as that may load a file."""
    held = {key: unpack(name, value) for key, value in arguments.items() if key in INPUTS}
    found = {key: value for key, value in held.items() if value is not None}
    for key, value in found.items():
        refuse_objects(name, key, value.values)
    outputs = [arguments.get(key) for key in OUTPUTS]
    outputs = [each[0] if isinstance(each, tuple) and each else each for each in outputs]
    if not found and not any(map(is_masked_array, outputs)):
        return function(**arguments)
    required, accepted = _parameters(function)
    if not required <= arguments.keys() <= accepted:
        return function(**arguments)  # which refuses them in Python's words
    from tenfold._integrations.containers.calls import call

    return call(function, arguments | found)


@functools.cache
def _parameters(function: Callable[..., Any]) -> tuple[set[str], set[str]]:
    """The names that a call must have, and those that it may."""
    import inspect

    parameters = inspect.signature(function).parameters
    return {name for name, p in parameters.items() if p.default is p.empty}, set(parameters)


def _holds_uint64(result: Any) -> bool:
    if isinstance(result, (dict, tuple)):
        return any(map(_holds_uint64, result.values() if isinstance(result, dict) else result))
    return bool(result.dtype.kind == "u" and result.dtype.itemsize == 8)
