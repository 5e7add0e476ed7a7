"""The inverses of the gathers, in place."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Mode, ScatterOp, Target

_COMBINING = {
    "target": "A writable array of numbers, changed in place. After any error it is unchanged.",
    "op": '``"sum"``, ``"prod"``, ``"min"``, ``"max"``, or ``"assign"``, where the last one wins.',
    "mode": 'As in `take`, but ``"fill"`` drops the values of bad indices.',
    "include_self": "If False, an element that receives a value first forgets its own.",
}


@public(
    **_COMBINING,
    indices="The slices, as in `take`. One may be named many times.",
    values="An array or a number that broadcasts to the shape of ``take(target, indices, axis)``.",
    axis="The axis that is indexed.",
)
def scatter_reduce(
    target: Target,
    indices: Input,
    values: Input,
    op: ScatterOp = "sum",
    axis: SupportsIndex | None = 0,
    *,
    mode: Mode = "raise",
    include_self: bool = True,
    threads: int | None = None,
) -> Target:
    """Combine `values` into the slices of `target` that `take` would read, and return `target`.

    >>> import numpy as np
    >>> tenfold.scatter_reduce(np.zeros(4), [0, 2, 0], [1, 2, 3])
    array([4., 0., 2., 0.])
    """
    return _core.scatter_reduce(target, indices, values, op, axis, mode, include_self, threads)


@public(
    **_COMBINING,
    indices="The elements, as in `take_along_axis`.",
    values="An array or a number that broadcasts to the shape of that gather.",
    axis="The axis that is indexed.",
)
def scatter_along_axis(
    target: Target,
    indices: Input,
    values: Input,
    axis: SupportsIndex | None,
    op: ScatterOp = "assign",
    *,
    mode: Mode = "raise",
    include_self: bool = True,
    threads: int | None = None,
) -> Target:
    """Combine `values` into the elements that `take_along_axis` would read, and return `target`.

    >>> import numpy as np
    >>> tenfold.scatter_along_axis(np.zeros((2, 3)), [[2], [0]], 1, axis=1)
    array([[0., 0., 1.],
           [1., 0., 0.]])
    """
    return _core.scatter_along_axis(target, indices, values, axis, op, mode, include_self, threads)


@public(
    **_COMBINING,
    indices="The coordinates of elements or slices, along its last axis.",
    values="An array or a number that broadcasts to the shape of ``gather_nd(target, indices)``.",
)
def scatter_nd(
    target: Target,
    indices: Input,
    values: Input,
    op: ScatterOp = "assign",
    *,
    mode: Mode = "raise",
    include_self: bool = True,
    threads: int | None = None,
) -> Target:
    """Combine `values` into what `gather_nd` would read of `target`, and return `target`.

    >>> import numpy as np
    >>> tenfold.scatter_nd(np.zeros((2, 2)), [[0, 1], [1, 0], [0, 1]], [1, 2, 4], "sum")
    array([[0., 5.],
           [2., 0.]])
    """
    return _core.scatter_nd(target, indices, values, op, mode, include_self, threads)
