"""Sums, means, variances, extremes, logsumexp and the running sum."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tenfold import _core
from tenfold._integrations.torch import normalizers
from tenfold._integrations.torch.bridge import (
    FLOATS,
    NUMBERS,
    REALS,
    UnusualError,
    is_integer,
    needs_elements,
    numpy_type,
    serves,
    tensor_of,
    threads,
    view,
    wide_type,
    with_numpy_names,
)
from tenfold._integrations.torch.gathers import divided
from tenfold._integrations.torch.operators import gradient_of, operator
from tenfold._reduce.operations import REDUCE
from tenfold._typing import Function

Dims = int | Sequence[int] | None
_ALONG = "(Tensor input, int[] dim, bool keepdim"


def _listed(dim: Any, keepdim: Any) -> list[int] | None:
    """Empty for all the dimensions, and None for arguments that PyTorch had better judge."""
    dims = [] if dim is None else list(dim) if isinstance(dim, (list, tuple)) else [dim]
    return dims if isinstance(keepdim, bool) and all(map(is_integer, dims)) else None


def _reduced(
    op: str, x: Tensor, dim: list[int], keepdim: bool, dtype: Any = None, **options: Any
) -> Tensor:
    needs_elements(x)
    wanted = None if dtype is None else numpy_type(dtype)
    axis = tuple(dim) or None
    return tensor_of(
        REDUCE[op](view(x), axis, wanted, None, keepdim, True, False, threads(), **options)
    )


def _axes(dim: list[int], shape: Sequence[int]) -> list[int]:
    return sorted(own % len(shape) for own in dim or range(len(shape)))


def _count(dim: list[int], shape: Sequence[int]) -> int:
    return math.prod(shape[axis] for axis in _axes(dim, shape))


def _kept(reduced: Tensor, dim: list[int], shape: Sequence[int]) -> Tensor:
    """With the reduced dimensions in place, so that it broadcasts to the input."""
    axes = _axes(dim, shape)
    return reduced.reshape([1 if axis in axes else n for axis, n in enumerate(shape)])


def _total_type(x: Tensor, dtype: Any) -> Any:
    return dtype or (x.dtype if x.is_floating_point() or x.is_complex() else torch.int64)


def _cast_first(x: Tensor, dtype: Any) -> Tensor:
    """PyTorch converts to `dtype` before it adds. One that only promotes is left out."""
    return x if dtype is None or torch.promote_types(x.dtype, dtype) == dtype else x.to(dtype)


def _serves_total(x: Any, dtype: Any) -> bool:
    return serves(x, NUMBERS) and (dtype is None or (dtype in REALS and not x.is_complex()))


@operator(f"{_ALONG}, ScalarType? dtype) -> Tensor", lambda x, d, k, t: x.sum(d, k, dtype=t))
def _sum(x: Tensor, dim: list[int], keepdim: bool, dtype: Any) -> Tensor:
    return _reduced("sum", _cast_first(x, dtype), dim, keepdim, _total_type(x, dtype))


@gradient_of(_sum)
def _of_sum(_: Any, grad: Tensor, shape: Sequence[int], dim: list[int], *__: Any) -> Tensor:
    return _kept(grad, dim, shape).expand(shape)


@operator(f"{_ALONG}, ScalarType? dtype) -> Tensor", lambda x, d, k, t: x.mean(d, k, dtype=t))
def _mean(x: Tensor, dim: list[int], keepdim: bool, dtype: Any) -> Tensor:
    if _total_type(x, dtype) not in FLOATS and not x.is_complex():
        raise UnusualError("a mean of integers")
    return _reduced("mean", _cast_first(x, dtype), dim, keepdim, dtype)


@gradient_of(_mean)
def _of_mean(_: Any, grad: Tensor, shape: Sequence[int], dim: list[int], *__: Any) -> Tensor:
    return (_kept(grad, dim, shape) / _count(dim, shape)).expand(shape)


def _spread(op: str, x: Tensor, dim: list[int], keepdim: bool, correction: float) -> Tensor:
    if _count(dim, x.shape) <= correction:
        raise UnusualError("no degree of freedom")
    return _reduced(op, x, dim, keepdim, ddof=correction)


def _spread_by(function: Function) -> Function:
    return lambda x, dim, keepdim, less: function(x, dim, correction=less, keepdim=keepdim)


@operator(f"{_ALONG}, float correction) -> Tensor", _spread_by(torch.var))
def _var(x: Tensor, dim: list[int], keepdim: bool, correction: float) -> Tensor:
    return _spread("var", x, dim, keepdim, correction)


@operator(f"{_ALONG}, float correction) -> Tensor", _spread_by(torch.std))
def _std(x: Tensor, dim: list[int], keepdim: bool, correction: float) -> Tensor:
    return _spread("std", x, dim, keepdim, correction)


def _widened(grad: Tensor) -> Tensor:
    return grad.to(wide_type(grad))


def _times_deviations(factors: Tensor, x: Tensor, dim: list[int], correction: float) -> Tensor:
    freedom = torch.sym_max(_count(dim, x.shape) - correction, 0)
    return (x - _mean(x, dim, True, factors.dtype)) * (_kept(factors, dim, x.shape) / freedom)


@gradient_of(_var, 0)
def _of_var(_: Any, grad: Tensor, x: Tensor, dim: list[int], *rest: Any) -> Tensor:
    return _times_deviations(2 * _widened(grad), x, dim, rest[1])


@gradient_of(_std, 0, -1)
def _of_std(_: Any, grad: Tensor, x: Tensor, dim: list[int], *rest: Any) -> Tensor:
    _, correction, result = rest
    return _times_deviations(
        (_widened(grad) / result).masked_fill(result == 0, 0), x, dim, correction
    )


@operator(f"{_ALONG}) -> Tensor", torch.amax)
def _amax(x: Tensor, dim: list[int], keepdim: bool) -> Tensor:
    return _reduced("max", x, dim, keepdim)


@operator(f"{_ALONG}) -> Tensor", torch.amin)
def _amin(x: Tensor, dim: list[int], keepdim: bool) -> Tensor:
    return _reduced("min", x, dim, keepdim)


@gradient_of(_amax, 0, -1)
@gradient_of(_amin, 0, -1)
def _of_extreme(
    _: Any, grad: Tensor, x: Tensor, dim: list[int], __: bool, result: Tensor
) -> Tensor:
    """Ties share it evenly."""
    wins = x == _kept(result, dim, x.shape)
    return wins * divided(_kept(grad, dim, x.shape), _sum(wins, dim, True, None))


@operator(f"{_ALONG}) -> Tensor", torch.logsumexp)
def _logsumexp(x: Tensor, dim: list[int], keepdim: bool) -> Tensor:
    return _reduced("logsumexp", x, dim, keepdim)


@gradient_of(_logsumexp, 0)
def _of_logsumexp(_: Any, grad: Tensor, x: Tensor, dim: list[int], *__: Any) -> Tensor:
    axes = _axes(dim, x.shape)
    if len(axes) == 1:
        shares = normalizers.softmax_op(x, axes[0])
    else:
        last = list(range(x.ndim - len(axes), x.ndim))
        moved = x.movedim(axes, last)
        shares = normalizers.softmax_op(moved.flatten(last[0]), -1)
        shares = shares.view(moved.shape).movedim(last, axes)
    return shares * _kept(grad, dim, x.shape)


@operator(
    "(Tensor input, int dim, ScalarType? dtype, bool backwards) -> Tensor",
    lambda x, dim, dtype, _: x.cumsum(dim, dtype=dtype),  # it only meets empty gradients
)
def _cumsum(x: Tensor, dim: int, dtype: Any, backwards: bool) -> Tensor:
    needs_elements(x)
    wanted, array = numpy_type(_total_type(x, dtype)), view(_cast_first(x, dtype))
    out = np.empty(x.shape, wanted) if backwards else None
    given = [array, out] if out is None else [np.flip(array, dim), np.flip(out, dim)]
    found = _core.scan(
        "cumsum", False, given[0], dim, wanted, given[1], threads(), True, None, None
    )
    return tensor_of(found if out is None else out)


@gradient_of(_cumsum)
def _of_cumsum(_: Any, grad: Tensor, __: Any, dim: int, dtype: Any, *rest: Any) -> Tensor:
    """The input may have been wider than `dtype`."""
    return _cumsum(grad, dim, None if dtype is None else torch.float64, not rest[0])


@with_numpy_names
def sum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.sum`. A sum of float32 is the exact one, rounded once."""
    if out is None and _serves_total(input, dtype) and (dims := _listed(dim, keepdim)) is not None:
        return _sum(input, dims, keepdim, dtype)
    if dim is None and not keepdim and out is None:  # sparse tensors take only this spelling
        return torch.sum(input, dtype=dtype)
    return torch.sum(input, dim, keepdim, dtype=dtype, out=out)


@with_numpy_names
def mean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.mean`. A mean of float32 is the exact one, rounded once."""
    if out is None and _serves_total(input, dtype) and (dims := _listed(dim, keepdim)) is not None:
        return _mean(input, dims, keepdim, dtype)
    return torch.mean(input, dim, keepdim, dtype=dtype, out=out)


def _with_correction(op: Any, own: Function, x: Any, dim: Any, *options: Any) -> Tensor:
    unbiased, keepdim, correction, out = options
    if isinstance(dim, bool) and unbiased is None:
        dim, unbiased = None, dim
    if unbiased is not None and (correction is not None or not isinstance(unbiased, bool)):
        return own(x, dim, unbiased, keepdim, correction=correction)  # which refuses it
    less = unbiased if unbiased is not None else 1 if correction is None else correction
    dims = _listed(dim, keepdim)
    if out is None and serves(x, FLOATS) and dims is not None and isinstance(less, (int, float)):
        return op(x, dims, keepdim, float(less))
    return own(x, dim, correction=less, keepdim=keepdim, out=out)


@with_numpy_names
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.var`, so `correction` is 1 by default."""
    return _with_correction(_var, torch.var, input, dim, unbiased, keepdim, correction, out)


@with_numpy_names
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As `torch.std`, so `correction` is 1 by default."""
    return _with_correction(_std, torch.std, input, dim, unbiased, keepdim, correction, out)


@with_numpy_names
def amax(
    input: Tensor, dim: Dims = (), keepdim: bool = False, *, out: Tensor | None = None
) -> Tensor:
    """As `torch.amax`. Ties share the gradient evenly."""
    if out is None and serves(input, REALS) and (dims := _listed(dim, keepdim)) is not None:
        return _amax(input, dims, keepdim)
    return torch.amax(input, dim, keepdim, out=out)


@with_numpy_names
def amin(
    input: Tensor, dim: Dims = (), keepdim: bool = False, *, out: Tensor | None = None
) -> Tensor:
    """As `torch.amin`. Ties share the gradient evenly."""
    if out is None and serves(input, REALS) and (dims := _listed(dim, keepdim)) is not None:
        return _amin(input, dims, keepdim)
    return torch.amin(input, dim, keepdim, out=out)


@with_numpy_names
def logsumexp(
    input: Tensor, dim: Dims, keepdim: bool = False, *, out: Tensor | None = None
) -> Tensor:
    """As `torch.logsumexp`."""
    if out is None and serves(input, FLOATS) and (dims := _listed(dim, keepdim)):
        return _logsumexp(input, dims, keepdim)
    return torch.logsumexp(input, dim, keepdim, out=out)


@with_numpy_names
def cumsum(
    input: Tensor, dim: int, *, dtype: torch.dtype | None = None, out: Tensor | None = None
) -> Tensor:
    """As `torch.cumsum`."""
    if out is None and _serves_total(input, dtype) and is_integer(dim):
        return _cumsum(input, dim, dtype, False)
    return torch.cumsum(input, dim, dtype=dtype, out=out)
