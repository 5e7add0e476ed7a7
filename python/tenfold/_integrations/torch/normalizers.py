"""Softmax and the norms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tenfold import _core
from tenfold._integrations.torch.bridge import (
    FLOATS,
    is_integer,
    numpy_type,
    optional_view,
    serves,
    tensor_of,
    threads,
    view,
    wide_type,
    with_numpy_names,
)
from tenfold._integrations.torch.operators import gradient_of, operator, refuse_second_derivative


@operator("(Tensor input, int dim) -> Tensor", torch.softmax)
def _softmax(x: Tensor, dim: int) -> Tensor:
    return tensor_of(_core.normalize("softmax", view(x), dim, *[None] * 4, True, threads()))


@operator("(Tensor input, int dim) -> Tensor", torch.log_softmax)
def _log_softmax(x: Tensor, dim: int) -> Tensor:
    return tensor_of(_core.normalize("log_softmax", view(x), dim, *[None] * 4, True, threads()))


softmax_op = _softmax


@operator(
    "(Tensor grad, Tensor result, int dim, str of) -> Tensor",
    fake=lambda _, result, *__: result.new_empty(result.shape),
)
def _softmax_gradient(grad: Tensor, result: Tensor, dim: int, of: str) -> Tensor:
    options = (dim, None, None, threads(), None, None)
    return tensor_of(_core.normalize_gradient(of, view(result), view(grad), *options))


@gradient_of(_softmax, -1)
def _of_softmax(_: Any, grad: Tensor, __: Any, dim: int, result: Tensor) -> Tensor:
    return _softmax_gradient(grad, result, dim, "softmax")


@gradient_of(_log_softmax, -1)
def _of_log_softmax(_: Any, grad: Tensor, __: Any, dim: int, result: Tensor) -> Tensor:
    return _softmax_gradient(grad, result, dim, "log_softmax")


def _like_input(x: Tensor, *_: Any) -> Tensor:
    return x.new_empty(x.shape)


def _norm(op: str, x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    affine = optional_view(weight), optional_view(bias)
    return tensor_of(_core.normalize(op, view(x), -1, *affine, eps, None, True, threads()))


@operator("(Tensor input, Tensor? weight, Tensor? bias, float eps) -> Tensor", fake=_like_input)
def _layer_norm(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    return _norm("layer_norm", x, weight, bias, eps)


@operator("(Tensor input, Tensor? weight, float eps) -> Tensor", fake=_like_input)
def _rms_norm(x: Tensor, weight: Tensor | None, eps: float) -> Tensor:
    return _norm("rms_norm", x, weight, None, eps)


def _like_gradients(_: Tensor, x: Tensor, *rest: Any) -> tuple[Tensor, ...]:
    """The gradients of a weight and a bias are not rounded to 16 bits, as those may be wider."""
    tables = [x.new_empty(x.shape[-1] if own else 0, dtype=wide_type(x)) for own in rest[-1]]
    return x.new_empty(x.shape), *tables


@operator(
    "(Tensor grad, Tensor input, Tensor? weight, float eps, str of, bool[2] wanted)"
    " -> (Tensor, Tensor, Tensor)",
    fake=_like_gradients,
)
def _norm_gradient(
    grad: Tensor, x: Tensor, weight: Tensor | None, eps: float, of: str, wanted: list[bool]
) -> tuple[Tensor, ...]:
    tables = [np.empty(x.shape[-1] if own else 0, numpy_type(wide_type(x))) for own in wanted]
    outs = [table if own else None for table, own in zip(tables, wanted, strict=True)]
    options = (-1, optional_view(weight), eps, threads(), *outs)
    of_input = _core.normalize_gradient(of, view(x), view(grad), *options)
    return tuple(map(tensor_of, [of_input, *tables]))


def _norm_gradients(wanted: list[bool], *arguments: Any) -> tuple[Tensor | None, ...]:
    of_input, *tables = _norm_gradient(*arguments, wanted)
    return of_input, *(table if own else None for table, own in zip(tables, wanted, strict=True))


@gradient_of(_layer_norm, 0, 1)
def _of_layer_norm(ctx: Any, grad: Tensor, x: Tensor, weight: Any, *rest: Any) -> Any:
    return _norm_gradients([*ctx.needs_input_grad[1:3]], grad, x, weight, rest[1], "layer_norm")


@gradient_of(_rms_norm, 0, 1)
def _of_rms_norm(ctx: Any, grad: Tensor, x: Tensor, weight: Any, eps: float, _: Any) -> Any:
    return _norm_gradients([ctx.needs_input_grad[1], False], grad, x, weight, eps, "rms_norm")[:2]


refuse_second_derivative(_softmax_gradient, "a softmax")
refuse_second_derivative(_norm_gradient, "a norm")


@with_numpy_names
def softmax(input: Tensor, dim: int | None = None, dtype: torch.dtype | None = None) -> Tensor:
    """As `torch.softmax`."""
    if serves(input, FLOATS) and is_integer(dim) and (dtype is None or dtype in FLOATS):
        return _softmax(input if dtype is None else input.to(dtype), dim)
    return functional.softmax(input, dim, dtype=dtype)


@with_numpy_names
def log_softmax(input: Tensor, dim: int | None = None, dtype: torch.dtype | None = None) -> Tensor:
    """As `torch.log_softmax`."""
    if serves(input, FLOATS) and is_integer(dim) and (dtype is None or dtype in FLOATS):
        return _log_softmax(input if dtype is None else input.to(dtype), dim)
    return functional.log_softmax(input, dim, dtype=dtype)


def _serves_norm(x: Any, shape: Any, eps: Any, affine: list[Any]) -> bool:
    """Beside a 16-bit input, the weight and the bias may both be float32."""
    if not (serves(x, FLOATS) and isinstance(shape, (list, tuple)) and 0 < len(shape) <= x.ndim):
        return False
    if x.shape[-len(shape) :] != tuple(shape) or not isinstance(eps, (int, float)):
        return False
    for own in affine:
        if not (serves(own, FLOATS) and own.shape == tuple(shape) and own.dtype == affine[0].dtype):
            return False
        if own.dtype != x.dtype and (own.dtype != torch.float32 or x.dtype == torch.float64):
            return False
    return 0 <= eps < 1e300


def _over_last(op: Any, count: int, x: Tensor, affine: list[Tensor | None], eps: float) -> Tensor:
    if count == 1:
        return op(x, *affine, eps)
    flat = [None if own is None else own.flatten() for own in affine]
    return op(x.flatten(-count), *flat, eps).view(x.shape)


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """As `torch.nn.functional.layer_norm`."""
    if _serves_norm(input, normalized_shape, eps, [t for t in (weight, bias) if t is not None]):
        return _over_last(_layer_norm, len(normalized_shape), input, [weight, bias], eps)
    return functional.layer_norm(input, normalized_shape, weight, bias, eps)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """As `torch.nn.functional.rms_norm`, so `eps` is by default that of the type worked in."""
    if not _serves_norm(input, normalized_shape, eps or 0, [] if weight is None else [weight]):
        return functional.rms_norm(input, normalized_shape, weight, eps)
    if eps is None:
        eps = 2**-52 if input.dtype == torch.float64 else 2**-23
    return _over_last(_rms_norm, len(normalized_shape), input, [weight], eps)
