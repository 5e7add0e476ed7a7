"""An embedding layer: bags of a table's rows, and the gradient of looking rows up."""

from __future__ import annotations

from typing import Any, Literal, SupportsIndex

from tenfold import _core
from tenfold._dispatch import dispatching
from tenfold._typing import Input, Mode, Output


@dispatching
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
) -> Any:
    """Reduce each bag of the rows of `table`, with no gathered temporary.

    `offsets` are where the bags start in 1-D `indices`; without them, each row of 2-D `indices` is
    a bag. `weights` holds a factor for each index, and a mean then divides by their total. The row
    `padding_index` is left out of every bag. An empty bag gives zeros.

    >>> tenfold.embedding_bag([[1, 2], [3, 4], [5, 6]], [0, 2, 1], offsets=[0, 2, 2])
    array([[6, 8],
           [0, 0],
           [3, 4]])
    """
    return _core.embedding_bag(table, indices, offsets, op, weights, padding_index, out, threads)


@dispatching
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
) -> Any:
    """The gradient of ``take(table, indices, axis, mode=mode)`` with respect to the table.

    `grad` has the shape of that result, and `size` is the table's length along `axis`. With
    `sparse`, the result is ``(rows, values)``: the rows that were taken, ascending, and their
    gradients, at a cost that does not depend on `size`. That form has no `out` or `accumulate`.

    >>> tenfold.take_gradient([1.0, 2.0, 4.0], [3, 0, 3], size=5)
    array([2., 0., 0., 5., 0.])
    >>> tenfold.take_gradient([1.0, 2.0, 4.0], [3, 0, 3], size=10**12, sparse=True)
    (array([0, 3]), array([2., 5.]))
    """
    if not sparse:
        return _core.take_gradient(grad, indices, size, axis, mode, out, accumulate, threads)
    if out is not None or accumulate:
        raise ValueError("take_gradient: sparse=True takes neither out nor accumulate")
    return _core.sparse_take_gradient(grad, indices, size, axis, mode, threads)
