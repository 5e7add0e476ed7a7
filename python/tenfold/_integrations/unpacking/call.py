"""A call of a public function, on its way to becoming one on plain arrays."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.held import Held
from tenfold._typing import Function


class Call(dict[str, Any]):
    """The arguments that were given, by name.

    Subscripting gives the default for any other, or None if the function has no such parameter.
    """

    def __init__(self, function: Function, arguments: dict[str, Any]) -> None:
        self.update(arguments)
        self.function = function
        self.name, self.defaults, _, _, self._nameless = _signature_of(function)

    def __missing__(self, key: str) -> Any:
        return self.defaults.get(key)

    def __call__(self, **changes: Any) -> Any:
        """Run the function behind the dispatcher, which takes no containers."""
        given = self | changes
        nameless = [given.pop(name) for name in self._nameless]
        return self.function(*nameless, **given)

    def but(self, **changes: Any) -> Call:
        return Call(self.function, self | changes)

    def read(self, key: str) -> Held:
        return reading.read(self.name, self[key])

    def container(self, key: str) -> Held | None:
        """None for an argument that the extension can read as it is."""
        return reading.unpack(self.name, self[key])


def bound(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    _, defaults, positional, required, _ = _signature_of(function)
    given = dict(zip(positional, args, strict=False), **kwargs)
    if len(given) < len(args) + len(kwargs) or not required <= given.keys() <= defaults.keys():
        function(*args, **kwargs)  # which refuses them in Python's words
    return Call(function, given)


@functools.cache
def _signature_of(function: Function) -> tuple[str, dict[str, Any], list[str], set[str], list[str]]:
    """The name, the defaults, and the parameters that are positional, required and nameless."""
    found = inspect.signature(function).parameters
    return (
        "quantized.reduce" if function.__name__ == "reduce" else function.__name__,
        {name: p.default for name, p in found.items()},
        [name for name, p in found.items() if p.kind <= p.POSITIONAL_OR_KEYWORD],
        {name for name, p in found.items() if p.default is p.empty},
        [name for name, p in found.items() if p.kind is p.POSITIONAL_ONLY],
    )
