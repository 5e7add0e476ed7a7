"""Makes the function for a nan form from that of its plain form."""

from types import FunctionType
from typing import Any, cast

from tenfold._dispatch import Public, dispatching
from tenfold._reduce.operations import REDUCE
from tenfold._reduce.parameters import documented


def nan_form_of(plain: Public, docstring: str) -> Public:
    """A public function with the signature and the code of `plain`, but which leaves NaN out.

    That code finds its reduction in `REDUCE`, so the new function is given a `REDUCE` of its own.
    A wrapper around `plain` would instead add a call, which small arrays would feel.
    """
    source: Any = vars(plain)["__wrapped__"]
    name = f"nan{source.__name__}"
    names = source.__globals__ | {"REDUCE": {source.__name__: REDUCE[name]}}
    function = FunctionType(source.__code__.replace(co_name=name), names, name, source.__defaults__)
    function.__kwdefaults__, function.__annotations__ = (
        source.__kwdefaults__,
        source.__annotations__,
    )
    function.__qualname__, function.__doc__ = name, docstring
    return cast("Public", dispatching(documented()(function)))
