"""Embeddings and bags of them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tenfold import _core
from tenfold._integrations.torch.bridge import (
    FLOATS,
    INDICES,
    UnusualError,
    is_integer,
    needs_elements,
    optional_view,
    serves,
    tensor_of,
    threads,
    view,
    view_of_indices,
    wide_type,
)
from tenfold._integrations.torch.gathers import (
    counts_of,
    divided,
    index_select_op,
    index_sum_op,
    taken,
)
from tenfold._integrations.torch.operators import gradient_of, operator, refuse_second_derivative
from tenfold._reduce.broadcast_sums import sum_product
from tenfold._reduce.groups import group_reduce

# In the operators, a padding index of -1 stands for none.
_OF_GRADIENT = "SymInt padding_idx, bool scale_grad_by_freq, bool sparse"
_ELEMENTS_IN_CACHE = 1 << 17


@operator(f"(Tensor weight, Tensor indices, {_OF_GRADIENT}) -> Tensor", torch.embedding)
def _embedding(weight: Tensor, indices: Tensor, *_: Any) -> Tensor:
    return taken(weight, 0, indices)


def _frequencies(indices: Tensor, size: int) -> Tensor:
    return index_select_op(counts_of(indices, size), 0, indices)


@gradient_of(_embedding, 1)
def _of_embedding(_: Any, grad: Tensor, shape: Any, indices: Tensor, *rest: Any) -> Tensor:
    padding, scales, sparse, _ = rest
    if sparse:
        return torch.ops.aten.embedding_sparse_backward(grad, indices, shape[0], padding, scales)
    rows, indices = grad.reshape(indices.numel(), shape[1]), indices.reshape(-1)
    if scales and torch.is_grad_enabled() and grad.requires_grad:
        raise RuntimeError("tenfold.torch: with scale_grad_by_freq there is no second derivative")
    if scales:
        rows = divided(rows, _frequencies(indices, shape[0])[:, None])
    return index_sum_op(rows, 0, indices, shape[0], padding)


def _bags_by_pytorch(weight: Tensor, indices: Tensor, offsets: Tensor, *rest: Any) -> Tensor:
    factors, mode, padding = rest[:3]
    options = {"per_sample_weights": factors, "padding_idx": None if padding < 0 else padding}
    return functional.embedding_bag(indices, weight, offsets, mode=mode, **options)


@operator(
    "(Tensor weight, Tensor indices, Tensor offsets, Tensor? per_sample_weights, str mode, "
    f"{_OF_GRADIENT}) -> Tensor",
    _bags_by_pytorch,
    lambda weight, _, offsets, *__: weight.new_empty((offsets.shape[0], weight.shape[1])),
)
def _embedding_bag(weight: Tensor, indices: Tensor, offsets: Tensor, *rest: Any) -> Tensor:
    needs_elements(weight, indices, offsets)
    (factors, mode, padding), starts = rest[:3], view(offsets)
    if starts[0] != 0:
        raise UnusualError("indices before the first bag")
    options = (mode, optional_view(factors), None if padding < 0 else padding, None, threads())
    rows = view_of_indices(indices, len(weight))
    return tensor_of(_core.embedding_bag(view(weight), rows, starts, *options))


# In the next three, `bags` has the bag of each index.
@operator(
    "(Tensor grad, Tensor indices, Tensor bags, Tensor? factors, SymInt size, SymInt padding)"
    " -> Tensor",
    fake=lambda grad, *rest: grad.new_empty((rest[3], grad.shape[1])),
)
def _bag_gradient(grad: Tensor, indices: Tensor, bags: Tensor, *rest: Any) -> Tensor:
    """Each row of the table is a bag of the gradient's rows, so nothing is gathered first."""
    factors, size, padding = rest
    if grad.numel() == 0 or indices.numel() == 0:
        return grad.new_zeros((size, grad.shape[1]))
    order, counts = indices.argsort(stable=True), counts_of(indices, size)
    members = view(bags[order]), view(counts.cumsum(0) - counts)
    options = ("sum", None if factors is None else view(factors[order]), None, None, threads())
    result = tensor_of(_core.embedding_bag(view(grad), *members, *options))
    if padding >= 0:
        result[padding] = 0
    return result


@operator(
    "(Tensor grad, Tensor weight, Tensor indices, Tensor bags, SymInt padding) -> Tensor",
    fake=lambda _, weight, *__: weight.new_empty(weight.shape),
)
def _bag_max_gradient(grad: Tensor, weight: Tensor, indices: Tensor, *rest: Any) -> Tensor:
    """The first of equal rows gets all of it."""
    (bags, padding), values = rest, view(grad)
    totals = np.zeros(weight.shape, values.dtype)
    if grad.numel() > 0 and indices.numel() > 0:
        rows, labels = view(taken(weight, 0, indices)), view(bags.where(indices != padding, -1))
        options: dict[str, Any] = {"num_groups": len(grad), "fill_value": len(indices)}
        places = group_reduce(rows, labels, "argmax", **options, threads=threads())
        # An empty bag's winner lies past the table, and is dropped.
        winners = np.append(view(indices), np.int64(len(weight)))[places]
        _core.scatter_along_axis(totals, winners, values, 0, "sum", "fill", True, threads())
    return tensor_of(totals)


@operator(
    "(Tensor grad, Tensor weight, Tensor indices, Tensor bags) -> Tensor",
    fake=lambda grad, _, indices, __: grad.new_empty(indices.shape),
)
def _bag_factor_gradient(grad: Tensor, weight: Tensor, indices: Tensor, bags: Tensor) -> Tensor:
    result = grad.new_zeros(indices.shape)
    step = max(_ELEMENTS_IN_CACHE // max(grad.shape[1], 1), 1)
    for first in range(0, len(indices) if grad.numel() > 0 else 0, step):
        piece = slice(first, first + step)
        pair = view(taken(grad, 0, bags[piece])), view(taken(weight, 0, indices[piece]))
        sum_product(*pair, 1, out=view(result[piece]), threads=threads())
    return result


for _op in (_bag_gradient, _bag_max_gradient, _bag_factor_gradient):
    refuse_second_derivative(_op, "embedding_bag")


def _of_table(grad: Tensor, weight: Tensor, indices: Tensor, bags: Tensor, *rest: Any) -> Tensor:
    (factors, mode, padding, scales, sparse), size = rest, weight.shape[0]
    if mode == "max":
        return _bag_max_gradient(grad, weight, indices, bags, padding)
    if mode == "mean":
        counts = index_sum_op((indices != padding).long(), 0, bags, grad.shape[0], -1)
        grad = divided(grad, counts.clamp(min=1)[:, None])
    if sparse:
        rows = index_select_op(grad, 0, bags)
        rows = rows if factors is None else rows * factors[:, None]
        return torch.ops.aten.embedding_sparse_backward(rows, indices, size, padding, scales)
    if scales:
        whole = grad.new_ones(()) if factors is None else factors
        factors = divided(whole.to(wide_type(grad)), _frequencies(indices, size))
    return _bag_gradient(grad, indices, bags, factors, size, padding)


@gradient_of(_embedding_bag, 0, 1, 2, 3)
def _of_bags(ctx: Any, grad: Tensor, weight: Tensor, indices: Tensor, *rest: Any) -> Any:
    offsets, *options, _ = rest
    places = torch.arange(indices.shape[0], dtype=offsets.dtype, device=offsets.device)
    bags = torch.searchsorted(offsets.contiguous(), places, right=True) - 1
    of_table = of_factors = None
    if ctx.needs_input_grad[0]:
        of_table = _of_table(grad, weight, indices, bags, *options)
    if ctx.needs_input_grad[3]:
        of_factors = _bag_factor_gradient(grad, weight, indices, bags)
        of_factors = of_factors.masked_fill(indices == options[2], 0)
    return of_table, None, None, of_factors


def _serves_table(indices: Any, weight: Any, padding: Any) -> bool:
    if not (serves(weight, FLOATS) and weight.ndim == 2 and serves(indices, INDICES)):
        return False
    return padding is None or (
        is_integer(padding) and -weight.shape[0] <= padding < weight.shape[0]
    )


def _prepared(
    indices: Tensor, weight: Tensor, padding: int | None, max_norm: float | None, norm_type: float
) -> int:
    """Shortens the rows that are too long, in place, and gives the operators' padding index."""
    if max_norm is not None:
        torch.embedding_renorm_(weight.detach(), indices.contiguous(), max_norm, norm_type)
    return -1 if padding is None else padding % weight.shape[0]


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """As `torch.nn.functional.embedding`."""
    options = (padding_idx, max_norm, norm_type)
    if not _serves_table(input, weight, padding_idx):
        return functional.embedding(input, weight, *options, scale_grad_by_freq, sparse)
    return _embedding(weight, input, _prepared(input, weight, *options), scale_grad_by_freq, sparse)


def _are_bags(indices: Tensor, offsets: Any, factors: Any, dtype: torch.dtype) -> bool:
    if factors is not None and not (
        serves(factors, FLOATS) and factors.dtype == dtype and factors.shape == indices.shape
    ):
        return False
    if offsets is None:
        return bool(indices.ndim == 2 and indices.shape[1] > 0)
    return bool(indices.ndim == 1 and serves(offsets, INDICES) and offsets.ndim == 1)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """As `torch.nn.functional.embedding_bag`."""
    factors, is_plain = per_sample_weights, not (scale_grad_by_freq or sparse)
    fits_mode = mode == "sum" or (
        factors is None and (mode == "mean" or (mode == "max" and is_plain))
    )
    if not (
        fits_mode
        and _serves_table(input, weight, padding_idx)
        and _are_bags(input, offsets, factors, weight.dtype)
        and not (include_last_offset and offsets is not None and offsets.shape[0] == 0)
    ):
        options = (scale_grad_by_freq, mode, sparse, factors, include_last_offset, padding_idx)
        return functional.embedding_bag(input, weight, offsets, max_norm, norm_type, *options)
    if offsets is None:
        offsets = torch.arange(0, input.numel(), input.shape[1], device=input.device)
        input, factors = input.flatten(), None if factors is None else factors.flatten()
        include_last_offset = False
    if offsets.shape[0] == 0:  # on which PyTorch's own may crash
        return weight[:0].clone()
    padding = _prepared(input, weight, padding_idx, max_norm, norm_type)
    bags = _embedding_bag(
        weight, input, offsets, factors, mode, padding, scale_grad_by_freq, sparse
    )
    # The last offset then starts a bag of whatever follows the others.
    return bags[:-1] if include_last_offset else bags
