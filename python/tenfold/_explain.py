"""Says how a call would run, without running it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tenfold import _core
from tenfold._parameters import documented


class Explanation(NamedTuple):
    """How a call would run. Printing it gives `text`, which says the same in plain sentences."""

    strategy: str
    packs: bool
    reads: int
    parts: int
    tasks: int
    parallel: bool
    workspace_bytes: int
    text: str

    def __str__(self) -> str:
        return self.text


class _Planned(BaseException):
    """Carries an explanation out of a call, past any handler of errors."""


@documented(
    function="One of tenfold's functions on arrays, such as `sum` or `take`.",
    args="Its arguments. Arrays must be plain NumPy arrays of numbers, as other kinds take\n"
    "several plans.",
    kwargs="Likewise.",
)
def explain(function: Callable[..., object], /, *args: object, **kwargs: object) -> Explanation:
    """Plan a call of `function`, and say how it would run. No element is read or written.

    A call that is wrong in its shapes, types or options raises as it would.

    >>> import numpy as np
    >>> tenfold.explain(tenfold.sum, np.ones((100_000, 3)), axis=1).strategy
    'few elements'
    """
    if not isinstance(function, _core.Dispatcher):
        raise TypeError(f"explain: {function!r} is not one of tenfold's functions on arrays")
    for value in (*args, *kwargs.values()):
        if not _core.is_ordinary(value):
            raise TypeError(
                f"explain: it takes plain arrays of numbers, not this {type(value).__name__}; "
                "pass np.asarray(x), dates as int64, or one chunk of a Dask array"
            )
    return first_plan(lambda: function(*args, **kwargs))


def first_plan(call: Callable[[], object]) -> Explanation:
    try:
        _core.call_until_planned(call, _Planned)
    except _Planned as planned:
        return Explanation(*planned.args)
    raise ValueError("explain: this call needs no plan")
