"""Makes the function for a reduction from that of another, which takes the same arguments."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

from tenfold._dispatch import Public, public
from tenfold._reduce.operations import REDUCE


def twin_of(model: Public) -> Callable[[Callable[[], None]], Public]:
    """Give a function that has only a name and a docstring the signature and the code of `model`.

    That code finds its reduction in `REDUCE`, so the twin gets a `REDUCE` that has only its own.
    A wrapper around shared code would instead add a call, which small arrays would feel.
    """
    source: Any = vars(model)["__wrapped__"]

    def complete(empty: Callable[[], None]) -> Public:
        name = empty.__name__
        names = source.__globals__ | {"REDUCE": dict.fromkeys(REDUCE, REDUCE[name])}
        twin = FunctionType(source.__code__.replace(co_name=name), names, name, source.__defaults__)
        twin.__kwdefaults__, twin.__annotations__ = source.__kwdefaults__, source.__annotations__
        twin.__qualname__, twin.__doc__ = name, empty.__doc__
        return cast("Public", public()(twin))

    return complete
