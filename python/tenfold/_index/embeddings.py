"""An embedding layer: bags of a table's rows, and the gradient of looking rows up."""

from __future__ import annotations

from typing import Literal, SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Mode, Output, Result, ResultPair


@public(
    table="An array of numbers, whose rows lie along its first axis.",
    indices="The rows in the bags: 1-D with `offsets`, or else 2-D, with a bag in each row.",
    offsets="Where each bag starts in `indices`.",
    op='``"sum"``, ``"mean"`` or ``"max"``.',
    weights='A factor for each index. A mean divides by their total, and ``"max"`` takes none.',
    padding_index="A row that is left out of every bag.",
)
def embedding_bag(
    table: Input,
    indices: Input,
    offsets: Input | None = None,
    op: Literal["sum", "mean", "max"] = "sum",
    weights: Input | None = None,
    padding_index: SupportsIndex | None = None,
    *,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """Reduce bags of the rows of `table`, with no gathered temporary. An empty bag gives zeros.

    >>> tenfold.embedding_bag([[1, 2], [3, 4], [5, 6]], [0, 2, 1], offsets=[0, 2, 2])
    array([[6, 8],
           [0, 0],
           [3, 4]])
    """
    return _core.embedding_bag(table, indices, offsets, op, weights, padding_index, out, threads)


@public(
    grad="The gradient with respect to the result of that call, whose shape it has.",
    **dict.fromkeys(["indices", "axis", "mode"], "What that call was given."),
    size="The table's length along `axis`.",
    sparse="Return ``(rows, values)``: the rows that were taken, ascending, and their gradients.\n"
    "The cost then does not depend on `size`, and there is no `out` or `accumulate`.",
)
def take_gradient(
    grad: Input,
    indices: Input,
    size: SupportsIndex,
    axis: SupportsIndex = 0,
    mode: Mode = "raise",
    sparse: bool = False,
    *,
    out: Output | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Result | ResultPair:
    """The gradient of ``take(table, indices, axis, mode=mode)`` with respect to the table.

    >>> tenfold.take_gradient([1.0, 2.0, 4.0], [3, 0, 3], size=5)
    array([2., 0., 0., 5., 0.])
    >>> tenfold.take_gradient([1.0, 2.0, 4.0], [3, 0, 3], size=10**12, sparse=True)
    (array([0, 3]), array([2., 5.]))
    """
    return _core.take_gradient(grad, indices, size, axis, mode, sparse, out, accumulate, threads)
