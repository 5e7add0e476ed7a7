"""Gathers and index_add. Each of them is the gradient of another, or of a sum by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tenfold import _core
from tenfold._integrations.torch.bridge import (
    INDICES,
    NUMBERS,
    UnusualError,
    is_integer,
    needs_elements,
    serves,
    tensor_of,
    threads,
    view,
    view_of_indices,
    wide_type,
    with_numpy_names,
)
from tenfold._integrations.torch.operators import gradient_of, operator
from tenfold._typing import Array


def taken(x: Tensor, dim: int, index: Tensor) -> Tensor:
    needs_elements(x, index)
    indices = view_of_indices(index, x.shape[dim])
    return tensor_of(_core.take(view(x), indices, dim, None, "raise", None, threads()))


def summed(values: Array, dim: int, index: Tensor, size: int, out: Array | None = None) -> Array:
    options = (size, dim, "raise", False, out, False, threads())
    found = _core.take_gradient(values, view_of_indices(index, size), *options)
    assert not isinstance(found, tuple)
    return found


def resized(shape: Sequence[int], dim: int, size: int) -> list[int]:
    return [size if axis == dim % len(shape) else n for axis, n in enumerate(shape)]


def along(vector: Tensor, dim: int, rank: int) -> Tensor:
    """Shaped to broadcast along one dimension."""
    return vector.view(resized([1] * rank, dim, vector.shape[0]))


@operator("(Tensor input, int dim, Tensor index) -> Tensor", torch.index_select)
def _index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return taken(x, dim, index)


@operator(
    "(Tensor values, int dim, Tensor index, SymInt size, SymInt padding) -> Tensor",
    lambda x, dim, index, size, _: x.new_zeros(resized(x.shape, dim, size)).index_add_(
        dim, index, x
    ),
)
def _index_sum(values: Tensor, dim: int, index: Tensor, size: int, padding: int) -> Tensor:
    """The totals of the slices that share an index. That at `padding` is zero, unless it is -1."""
    needs_elements(values)
    result = tensor_of(summed(view(values), dim, index, size))
    if padding >= 0:
        result.select(dim, padding).zero_()
    return result


index_select_op, index_sum_op = _index_select, _index_sum


def counts_of(index: Tensor, size: int) -> Tensor:
    return _index_sum(index.new_ones((), dtype=torch.int64).expand(index.shape), 0, index, size, -1)


def divided(grad: Tensor, counts: Tensor) -> Tensor:
    """The counts may be too large for 16 bits."""
    return (grad / counts.to(wide_type(grad))).to(grad.dtype)


@gradient_of(_index_select, 2)
def _of_index_select(_: Any, grad: Tensor, shape: Any, dim: int, index: Tensor, __: Any) -> Tensor:
    return _index_sum(grad, dim, index, shape[dim], -1)


@gradient_of(_index_sum, 2)
def _of_index_sum(_: Any, grad: Tensor, __: Any, dim: int, index: Tensor, *rest: Any) -> Tensor:
    found, padding = _index_select(grad, dim, index), rest[1]
    return found if padding < 0 else found.masked_fill(along(index == padding, dim, grad.ndim), 0)


def _spanned(array: Array, dim: int, index: Tensor) -> Array:
    """PyTorch lets an index be shorter along the other dimensions, and never broadcasts it."""
    if index.ndim != array.ndim or not -array.ndim <= dim < array.ndim:
        raise UnusualError("another rank")
    shape = resized(index.shape, dim, array.shape[dim])
    part: Array = array[tuple(map(slice, shape))]
    if list(part.shape) != shape:
        raise UnusualError("too long an index")
    return part


@operator(
    "(Tensor input, int dim, Tensor index, bool sparse_grad) -> Tensor",
    lambda *given: torch.gather(*given[:3]),
)
def _gather(x: Tensor, dim: int, index: Tensor, _: bool) -> Tensor:
    needs_elements(x, index)
    arrays = _spanned(view(x), dim, index), view_of_indices(index, x.shape[dim])
    return tensor_of(_core.take_along_axis(*arrays, dim, None, "raise", None, threads()))


@operator(
    "(Tensor values, int dim, Tensor index, SymInt[] shape) -> Tensor",
    fake=lambda values, _, __, shape: values.new_empty(shape),
)
def _gather_gradient(values: Tensor, dim: int, index: Tensor, shape: list[int]) -> Tensor:
    array = view(values)
    totals = np.zeros(shape, array.dtype)
    if array.size > 0:
        operands = _spanned(totals, dim, index), view(index), array
        _core.scatter_along_axis(*operands, dim, "sum", "raise", True, threads())
    return tensor_of(totals)


gather_op, gather_gradient_op = _gather, _gather_gradient


@gradient_of(_gather, 2)
def _of_gather(_: Any, grad: Tensor, shape: Any, dim: int, index: Tensor, *rest: Any) -> Tensor:
    if not rest[0]:
        return _gather_gradient(grad, dim, index, shape)
    return torch.ops.aten._gather_sparse_backward(
        grad.new_empty(()).expand(shape), dim, index, grad
    )


@gradient_of(_gather_gradient, 2)
def _of_gather_gradient(
    _: Any, grad: Tensor, __: Any, dim: int, index: Tensor, *___: Any
) -> Tensor:
    return _gather(grad, dim, index, False)


@operator("(Tensor input, int dim, Tensor index, Tensor source) -> Tensor", torch.index_add)
def _index_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    needs_elements(x, index)
    if source.dtype != x.dtype or list(source.shape) != resized(x.shape, dim, index.shape[0]):
        raise UnusualError("another source")
    operands = view_of_indices(index, x.shape[dim]), view(source)
    totals = _core.copy(view(x), None, threads())
    return tensor_of(_core.scatter_reduce(totals, *operands, "sum", dim, "raise", True, threads()))


@gradient_of(_index_add, 2)
def _of_index_add(ctx: Any, grad: Tensor, _: Any, dim: int, index: Tensor, *__: Any) -> Any:
    return grad, None, None, _index_select(grad, dim, index) if ctx.needs_input_grad[3] else None


def _serves_slices(x: Any, dim: Any, index: Any) -> bool:
    return serves(x, NUMBERS) and is_integer(dim) and serves(index, INDICES) and index.ndim == 1


@with_numpy_names
def index_select(input: Tensor, dim: int, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """As `torch.index_select`."""
    if out is None and _serves_slices(input, dim, index):
        return _index_select(input, dim, index)
    return torch.index_select(input, dim, index, out=out)


@with_numpy_names
def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor | None = None
) -> Tensor:
    """As `torch.gather`."""
    if out is None and serves(input, NUMBERS) and is_integer(dim) and serves(index, INDICES):
        return _gather(input, dim, index, sparse_grad)
    return torch.gather(input, dim, index, sparse_grad=sparse_grad, out=out)


@with_numpy_names
def index_add(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: complex = 1,
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.index_add`. Floats narrower than float64 are totalled in a wider type."""
    if out is None and _serves_slices(input, dim, index) and serves(source, NUMBERS):
        if isinstance(alpha, int) and alpha == 1:
            return _index_add(input, dim, index, source)
        if isinstance(alpha, (int, float)) and source.is_floating_point():
            return _index_add(input, dim, index, source * alpha)
    return torch.index_add(input, dim, index, source, alpha=alpha, out=out)
