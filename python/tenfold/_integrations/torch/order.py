"""Top-k and quantiles."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tenfold import _core
from tenfold._integrations.torch.bridge import (
    REALS,
    is_integer,
    needs_elements,
    serves,
    tensor_of,
    threads,
    view,
    with_numpy_names,
)
from tenfold._integrations.torch.gathers import gather_gradient_op, gather_op, index_select_op
from tenfold._integrations.torch.operators import gradient_of, operator
from tenfold._integrations.torch.reductions import sum as total
from tenfold._order.request import Quantiles

_WIDE = frozenset({torch.float32, torch.float64})
_ROUNDINGS = {"lower": torch.floor, "higher": torch.ceil, "nearest": torch.round}
_INTERPOLATIONS = ("linear", "midpoint", *_ROUNDINGS)


@operator(
    "(Tensor input, SymInt k, int dim, bool largest, bool sorted) -> (Tensor, Tensor)",
    lambda *arguments: tuple(torch.topk(*arguments)),
)
def _topk(x: Tensor, k: int, dim: int, largest: bool, sorts: bool) -> tuple[Tensor, ...]:
    needs_elements(x)
    options = (k, dim, "largest" if largest else "smallest", sorts, threads(), True, False)
    return tuple(map(tensor_of, _core.top_k(view(x), *options, nan_is_greatest=True)))


@gradient_of(_topk, -1)
def _of_topk(_: Any, grad: Tensor, shape: Any, __: int, dim: int, *rest: Any) -> Tensor:
    return gather_gradient_op(grad, dim, rest[-1], shape)


def _ranks(q: Tensor, length: int, interpolation: str) -> tuple[Tensor, Tensor]:
    """Those below the levels and then those above, and the share of each of the latter."""
    ranks = q.double() * (length - 1)
    if interpolation in _ROUNDINGS:
        ranks = _ROUNDINGS[interpolation](ranks)
    below = ranks.floor()
    shares = torch.full_like(q, 0.5) if interpolation == "midpoint" else (ranks - below).to(q.dtype)
    return torch.cat([below, ranks.ceil()]).long(), shares


@operator(
    "(Tensor input, Tensor q, str interpolation) -> Tensor",
    lambda x, q, interpolation: torch.quantile(x, q, -1, interpolation=interpolation),
    lambda x, q, _: x.new_empty((q.shape[0], *x.shape[:-1])),
)
def _quantile(x: Tensor, q: Tensor, interpolation: str) -> Tensor:
    """Along the last dimension."""
    needs_elements(x, q)
    array = view(x)
    out = np.empty((len(q), *x.shape[:-1]), array.dtype)
    wanted = Quantiles("quantile", view(q).astype(np.float64), interpolation, False, False)
    return tensor_of(wanted.of(array, -1, out, threads=threads()))


@gradient_of(_quantile, 0, 1)
def _of_quantile(ctx: Any, grad: Tensor, x: Tensor, q: Tensor, interpolation: str, _: Any) -> Any:
    length, grad = x.shape[-1], grad.movedim(0, -1)
    ranks, shares = _ranks(q, length, interpolation)
    places = index_select_op(_topk(x.detach(), length, -1, False, True)[1], -1, ranks)
    parts = torch.cat([grad * (1 - shares), grad * shares], -1)
    of_levels = None
    if ctx.needs_input_grad[1] and interpolation == "linear":
        below, above = gather_op(x, -1, places, False).chunk(2, -1)
        of_levels = total((grad * (above - below)).reshape(-1, q.shape[0]), 0) * (length - 1)
    return gather_gradient_op(parts, -1, places, x.shape), of_levels


@with_numpy_names
def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> torch.return_types.topk:
    """As `torch.topk`, so NaN is the greatest. Ties go to the lowest index."""
    if out is None and serves(input, REALS) and is_integer(k) and is_integer(dim):
        return torch.return_types.topk(_topk(input, k, dim, largest, sorted))
    return torch.topk(input, k, dim, largest, sorted, out=out)


@with_numpy_names
def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.quantile`, with no limit on the length."""
    levels = None
    if out is None and serves(input, _WIDE) and interpolation in _INTERPOLATIONS:
        if isinstance(q, (int, float)) and 0 <= q <= 1:
            levels = input.new_full((1,), q)
        elif isinstance(q, Tensor) and q.ndim <= 1 and q.dtype == input.dtype:
            levels = q.reshape(-1)
    is_along = dim is None or (
        levels is not None and is_integer(dim) and -input.ndim <= dim < input.ndim
    )
    if levels is None or not (is_along and serves(levels, _WIDE)):
        return torch.quantile(input, q, dim, keepdim, interpolation=interpolation, out=out)
    found = _quantile(
        input.flatten() if dim is None else input.movedim(dim, -1), levels, interpolation
    )
    if keepdim:
        found = (
            found.view(-1, *[1] * input.ndim)
            if dim is None
            else found.unsqueeze(dim % input.ndim + 1)
        )
    return found if isinstance(q, Tensor) and q.ndim == 1 else found[0]
