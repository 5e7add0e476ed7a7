"""Sends a call that holds dates, or an array that is not NumPy's, to the code for it.

A dispatcher in the extension stands in front of each public function. It passes NumPy's arrays,
numbers and lists of them straight to the function, and any other call to `route`.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np

from tenfold import _bfloat16, _core, _inputs
from tenfold._integrations.kinds import codes_of, is_categorical, is_dask_array, is_masked_array
from tenfold._integrations.tensors import dlpack, tensors
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.call import Call, bound
from tenfold._lines.request import COUNTS, NORMALIZERS, PAIRS, SCANS, WINDOWS
from tenfold._order.request import QUANTILES, asks_for_quantiles, lists_quantiles
from tenfold._parameters import documented
from tenfold._reduce.operations import REDUCERS
from tenfold._typing import Function

Public = TypeVar("Public", bound=Function)

# The parameters that take the arrays to read, in any function.
_DATA = ("a", "b", "x", "y", "codes", "table", "grad")
_FURTHER = ("indices", "labels", "values", "offsets", "where", "weights", "mean", "weight", "bias")
_INPUTS = {*_DATA, *_FURTHER}
_ON_DASK: dict[str, Callable[[Call], Any]] = {}  # by the name of the function
_LIKE_UFUNCS = ("add", "subtract", "multiply", "divide")  # whose `out` may be in a tuple
_GATHERS = frozenset({"take", "take_along_axis", "gather_nd"})
# These only pass their parameters, in order, to the extension's function of the same name.
_PASSED_ON = _GATHERS | {"scatter_reduce", "scatter_along_axis", "scatter_nd"}


def public(**descriptions: str) -> Callable[[Public], Public]:
    """What every function on arrays gets: `documented` parameters, and a dispatcher."""
    return lambda function: dispatching(documented(**descriptions)(function))


def dispatching(function: Public) -> Public:
    """Make a public function accept other libraries' arrays, at next to no cost to NumPy's."""

    def foreign(*args: Any, **kwargs: Any) -> Any:
        return route(bound(function, args, kwargs))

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


def send_dask_arrays_to(call_lazily: Callable[[Call], Any]) -> None:
    """The tasks of a Dask graph call public functions, so this module cannot import that code."""
    names = (*REDUCERS, *QUANTILES, "top_k", *WINDOWS, *SCANS, *PAIRS, *COUNTS, *NORMALIZERS)
    _ON_DASK.update(dict.fromkeys(names, call_lazily))


def route(call: Call) -> Any:
    if call.name == "stats":
        if isinstance(call["names"], Iterator):
            call["names"] = list(call["names"])
        if lists_quantiles(call["names"]):
            return call()  # which makes a public call for each kind
    if call.name == "group_reduce":
        if is_categorical(call["labels"]):
            call["labels"], count = codes_of(call["labels"])
            call["num_groups"] = count if call["num_groups"] is None else call["num_groups"]
        if isinstance(call["op"], (list, tuple)):
            return call()  # which makes a public call for each, unless all is plain by now
    key = "target" if "target" in call else "out"
    inputs, output = [call[own] for own in call if own in _INPUTS], call.get(key)
    if "dtype" in call:
        call["dtype"] = tensors.numpy_dtype(call.name, call["dtype"])
    if call.name in _ON_DASK and any(map(is_dask_array, [*inputs, output])):
        return _ON_DASK[call.name](call)
    if output is not None:
        return _into(call, key, output)

    result = _run(call)
    if any(map(tensors.is_tensor, inputs)):
        sources = [call.get(own) for own in (*_DATA, "dtype")]
        return tensors.from_result(result, lambda: any(map(reading.names_uint64, sources)))
    if isinstance(dtype := call.get("dtype"), np.dtype):
        _bfloat16.require_real(call.name, dtype)
    return result


def _into(call: Call, key: str, output: Any) -> Any:
    """The function writes to a NumPy array that stands for `output`."""
    if tensors.is_tensor(output):
        with tensors.written(call.name, output) as plain:
            call[key] = tensors.view(call.name, plain)
            _run(call)
        return output
    if not isinstance(output, np.ndarray) and dlpack.is_producer(output):
        _inputs.refuse_misreadable(call.name, output)
        call[key] = dlpack.as_output(call.name, key, output)
        _run(call)
        return output
    if call.name in _LIKE_UFUNCS and isinstance(output, tuple) and len(output) == 1:
        output = call[key] = output[0]
    if not is_masked_array(output):
        return _run(call)
    from tenfold._integrations.containers.masked_outputs import prepared

    call[key] = prepared(call.name, output)
    _run(call, has_masked_output=True)
    return output


def _run(call: Call, has_masked_output: bool = False) -> Any:
    """Each container is read once, here, as that may load a file."""
    found = reading.containers_among(call.name, call, _INPUTS)
    if not found and not has_masked_output:
        return call()
    from tenfold._integrations.containers.calls import HANDLERS

    call.update(found)
    return HANDLERS["quantile" if asks_for_quantiles(call.name, call["op"]) else call.name](call)
