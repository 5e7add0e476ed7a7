"""One call on a GPU, with the device, stream and allocator of its arrays' own library."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold import _bfloat16, _inputs
from tenfold._integrations.gpu.libraries import Library, library_of
from tenfold._integrations.kinds import is_instance
from tenfold._integrations.tensors.tensors import is_tensor, numpy_dtype
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.refusals import NUMBERS

INPUTS = ("a", "b", "indices")


class Site:
    """What the extension asks for. Capsules are held here until the work is on the stream."""

    def __init__(self, library: Library, inputs: list[Any], signed: bool) -> None:
        self._library = library
        self._inputs = inputs
        self._signed = signed
        self._capsules: list[object] = []
        self.stream = library.stream()
        self.out: Any = None

    def input(self, number: int) -> object:
        return self._held(self._inputs[number])

    def output(self, shape: list[int], dtype: str) -> object:
        if self.out is None:
            dtype = "int64" if dtype == "uint64" and self._signed else dtype
            self.out = self._library.empty(shape, dtype)
        return self._held(self.out)

    def workspace(self, size: int) -> object:
        # Both libraries' pools reuse memory only in the order of the stream, so it may go early.
        return self._held(self._library.empty([size], "uint8"))

    def _held(self, array: Any) -> object:
        self._capsules.append(self._library.capsule(array))
        return self._capsules[-1]


def compute(call: Call, run: Callable[[Site, Call], bool]) -> Any:
    """`run` puts the work on the stream, or returns False if it cannot write to this output."""
    name, out, inputs = call.name, call["out"], [call[key] for key in INPUTS if key in call]
    dtype = call["dtype"] = numpy_dtype(name, call["dtype"])
    arrays = [x for x in inputs if not (name == "multiply" and _is_number(x))] or inputs
    fill: Any = call.get("fill_value")
    if is_instance("cupy", "ndarray", fill) or (is_tensor(fill) and not fill.is_cpu):
        raise TypeError(f"{name}: fill_value must be a number on the host; pass its .item()")
    library = _common_library(name, arrays if out is None else [*arrays, out])

    def work() -> Any:
        operands = [
            _scalar(name, library, x, arrays[0]) if _is_number(x) else library.readable(x)
            for x in inputs
        ]
        types = [numpy_dtype(name, x.dtype) for x in operands]
        types += [] if dtype is None else [np.dtype(dtype)]
        signed = not library.computes_with_uint64 and np.dtype(np.uint64) not in types
        site = Site(library, operands, signed)
        if out is None:
            run(site, call)
            return site.out
        with library.writable(out) as target:
            site.out = target
            if not run(site, call):
                own = _bfloat16.name_of(numpy_dtype(name, target.dtype))
                site.out = library.empty(list(target.shape), own)
                run(site, call)
                library.copy(target, site.out)
        return out

    return library.on_its_device(work)


def _is_number(value: object) -> bool:
    """NumPy counts durations among its integers, but their unit would be dropped."""
    if isinstance(value, np.generic) and _bfloat16.matches(value.dtype):
        return True
    return isinstance(value, NUMBERS) and not isinstance(value, np.timedelta64)


def _common_library(operation: str, arrays: list[Any]) -> Library:
    first, *others = (library_of(operation, array) for array in arrays)
    for other in others:
        if other.name != first.name:
            raise TypeError(
                f"{operation}: arrays of {first.name} and {other.name} cannot be mixed, as each "
                "has its own stream; convert one with from_dlpack"
            )
        if other.device != first.device:
            raise ValueError(
                f"{operation}: one array is on GPU {first.device}, and one on GPU {other.device}"
            )
    return first


def _scalar(operation: str, library: Library, number: Any, partner: Any) -> Any:
    like = np.empty(0, numpy_dtype(operation, partner.dtype))
    typed = _inputs.as_operands(operation, like, number)[1]
    scalar = library.empty([], _bfloat16.name_of(typed.dtype))
    library.fill(scalar, _bfloat16.computable(typed).item())
    return scalar
