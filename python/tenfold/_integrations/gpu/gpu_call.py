"""One call on a GPU, with the device, stream and allocator of its arrays' own library."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tenfold import _bfloat16, _inputs
from tenfold._integrations.gpu.libraries import Library, library_of


class Site:
    """What the extension asks for. Capsules are held here until the work is on the stream."""

    def __init__(self, library: Library, device: int, inputs: list[Any], signed: bool) -> None:
        self._library = library
        self._device = device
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
            self.out = self._library.empty(shape, dtype, self._device)
        return self._held(self.out)

    def workspace(self, size: int) -> object:
        # Both libraries' pools reuse memory only in the order of the stream, so it may go early.
        return self._held(self._library.empty([size], "uint8", self._device))

    def _held(self, array: Any) -> object:
        self._capsules.append(self._library.capsule(array))
        return self._capsules[-1]


def is_number(value: object) -> bool:
    return isinstance(value, (int, float, complex, np.number, np.bool_))


def compute(
    operation: str,
    inputs: Sequence[Any],
    out: Any,
    run: Callable[[Site], bool],
    *,
    dtype: Any = None,
    takes_numbers: bool = False,
) -> Any:
    arrays = [x for x in inputs if not (takes_numbers and is_number(x))] or list(inputs)
    library, device = _common_place(operation, arrays if out is None else [*arrays, out])
    with library.current(device):
        operands = [
            _scalar(operation, library, device, x, arrays[0])
            if is_number(x)
            else library.readable(operation, x)
            for x in inputs
        ]
        types = [library.dtype_of(operation, x) for x in operands]
        types += [] if dtype is None else [np.dtype(dtype)]
        signed = not library.computes_with_uint64 and np.dtype(np.uint64) not in types
        site = Site(library, device, operands, signed)
        if out is None:
            run(site)
            return site.out
        with library.writable(operation, out) as target:
            site.out = target
            if not run(site):
                name = _bfloat16.name_of(library.dtype_of(operation, target))
                site.out = library.empty(list(target.shape), name, device)
                run(site)
                library.copy(target, site.out)
        return out


def _common_place(operation: str, arrays: list[Any]) -> tuple[Library, int]:
    library = library_of(operation, arrays[0])
    device = library.device_of(operation, arrays[0])
    for array in arrays[1:]:
        if (other := library_of(operation, array).name) != library.name:
            raise TypeError(
                f"{operation}: arrays of {library.name} and {other} cannot be mixed, as each has "
                "its own stream; convert one with from_dlpack"
            )
        if (second := library.device_of(operation, array)) != device:
            raise ValueError(f"{operation}: one array is on GPU {device}, and one on GPU {second}")
    return library, device


def _scalar(operation: str, library: Library, device: int, number: Any, partner: Any) -> Any:
    like = np.empty(0, library.dtype_of(operation, partner))
    typed = _inputs.as_operands(operation, like, number)[1]
    return library.scalar(
        _bfloat16.computable(typed).item(), _bfloat16.name_of(typed.dtype), device
    )
