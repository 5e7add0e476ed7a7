"""The scatter of PyTorch Geometric: slices that share an index are reduced together."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tenfold import _core
from tenfold._integrations.torch.bridge import (
    FLOATS,
    INDICES,
    REALS,
    needs_elements,
    serves,
    tensor_of,
    threads,
    view,
    view_of_indices,
)
from tenfold._integrations.torch.gathers import (
    along,
    counts_of,
    divided,
    index_select_op,
    index_sum_op,
    resized,
    summed,
)
from tenfold._integrations.torch.operators import gradient_of, operator

# Each of PyTorch Geometric's names, as tenfold's scatters have it.
_REDUCTIONS = {
    **dict.fromkeys(("sum", "add"), "sum"),
    **dict.fromkeys(("min", "amin"), "min"),
    **dict.fromkeys(("max", "amax"), "max"),
    **{"mean": "mean", "mul": "prod", "any": "assign"},
}


def _size_for(index: Tensor, size: int | None) -> int:
    if size is not None:
        return size
    return int(index.max()) + 1 if index.numel() > 0 else 0


def _by_pytorch(src: Tensor, index: Tensor, dim: int, size: int | None, op: str) -> Tensor:
    size = _size_for(index, size)
    start = src.new_full(resized(src.shape, dim, size), 1 if op == "prod" else 0)
    spread = along(index, dim, src.ndim).expand_as(src)
    if op == "assign":
        return start.scatter(dim, spread, src)
    if op not in ("sum", "mean"):
        name = op if op == "prod" else f"a{op}"
        return start.scatter_reduce(dim, spread, src, name, include_self=op == "prod")
    totals = start.scatter_add(dim, spread, src)
    if op == "sum":
        return totals
    counts = index.new_zeros(size).scatter_add(0, index, torch.ones_like(index))
    return totals / along(counts.clamp(min=1), dim, src.ndim)


def _like_result(src: Tensor, _: Tensor, dim: int, size: int | None, __: str) -> Tensor:
    found = torch.library.get_ctx().new_dynamic_size() if size is None else size
    return src.new_empty(resized(src.shape, dim, found))


@operator(
    "(Tensor src, Tensor index, int dim, SymInt? dim_size, str reduce) -> Tensor",
    _by_pytorch,
    _like_result,
)
def _scatter(src: Tensor, index: Tensor, dim: int, size: int | None, op: str) -> Tensor:
    needs_elements(src)
    values, size = view(src), _size_for(index, size)
    if op == "sum":
        return tensor_of(summed(values, dim, index, size))
    shape, indices = resized(src.shape, dim, size), view_of_indices(index, size)
    if op != "mean":
        start = view(src.new_full(shape, 1 if op == "prod" else 0))
        options = (op, dim, "raise", op in ("prod", "assign"), threads())
        return tensor_of(_core.scatter_reduce(start, indices, values, *options))
    # A total may be too large for 16 bits, though its mean is not.
    wide = np.empty(shape, np.float32) if values.itemsize == 2 else None
    totals = summed(values, dim, index, size, wide)
    counts = summed(np.broadcast_to(1.0, indices.shape), 0, index, size)
    divisors = (
        np.maximum(counts, 1).astype(totals.dtype).reshape(resized([1] * src.ndim, dim, size))
    )
    out = totals if wide is None else np.empty(shape, values.dtype)
    return tensor_of(_core.pointwise(_core.DIVIDE, totals, divisors, out, False, threads()))


@operator(
    "(Tensor src, Tensor index, int dim, SymInt? dim_size, str reduce) -> Tensor",
    fake=_like_result,
)
def _scatter_totals(src: Tensor, index: Tensor, dim: int, size: int | None, op: str) -> Tensor:
    """The same, under a name whose gradient does not hold on to `src`."""
    return _scatter(src, index, dim, size, op)


@gradient_of(_scatter_totals, 1)
def _of_totals(_: Any, grad: Tensor, __: Any, index: Tensor, dim: int, *rest: Any) -> Tensor:
    if rest[1] == "mean":
        grad = divided(grad, along(counts_of(index, grad.shape[dim]).clamp(min=1), dim, grad.ndim))
    return index_select_op(grad, dim, index)


@gradient_of(_scatter, 0, 1, -1)
def _of_scatter(ctx: Any, grad: Tensor, src: Tensor, index: Tensor, dim: int, *rest: Any) -> Tensor:
    (_, op, result), size = rest, grad.shape[dim]

    def count(flags: Tensor) -> Tensor:
        return index_sum_op(flags.to(torch.int32), dim, index, size, -1)

    def spread(table: Tensor) -> Tensor:
        return index_select_op(table, dim, index)

    if op in ("min", "max"):  # Ties share it evenly.
        wins = src == spread(result)
        return wins * spread(
            divided(grad, count(wins).clamp(min=1)).masked_fill(result.isnan(), torch.nan)
        )
    if op != "prod":
        return _of_totals(ctx, grad, src, index, dim, *rest)
    if torch.is_grad_enabled() and src.requires_grad:
        raise RuntimeError("tenfold.torch: a scatter with 'mul' has no second derivative")
    is_zero = src == 0
    factors = src.masked_fill(is_zero, 1)
    others = spread(grad * _scatter(factors, index, dim, size, op)) / factors
    return others.masked_fill(spread(count(is_zero)) > is_zero, 0)


def scatter(
    src: Tensor, index: Tensor, dim: int = 0, dim_size: int | None = None, reduce: str = "sum"
) -> Tensor:
    """As `torch_geometric.utils.scatter`: reduces the slices of `src` along `dim` by their `index`.

    `reduce` is "sum", "mean", "min", "max", "mul" or "any". A slot that no index names gets 0, or
    with "mul" 1. There are `dim_size` slots, by default one more than the greatest index.
    """
    if index.dim() != 1:
        raise ValueError(f"scatter: index must have one dimension, not {index.dim()}")
    if not -src.dim() <= dim < src.dim():
        raise ValueError(f"scatter: dim is {dim}, but src has {src.dim()} dimensions")
    if reduce not in _REDUCTIONS:
        raise ValueError(f"scatter: reduce is {reduce!r}, not one of {', '.join(_REDUCTIONS)}")
    torch._check(
        index.shape[0] == src.shape[dim],
        lambda: "scatter: index must be as long as src is along dim",
    )
    op, dim_size = _REDUCTIONS[reduce], int(dim_size) if isinstance(dim_size, Tensor) else dim_size
    if not (serves(src, FLOATS if op == "mean" else REALS) and serves(index, INDICES)):
        return _by_pytorch(src, index, dim, dim_size, op)
    own = _scatter if op in ("min", "max", "prod") else _scatter_totals
    return own(src, index, dim % src.dim(), dim_size, op)
