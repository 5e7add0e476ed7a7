"""Registers kernels and their gradients with PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tenfold._typing import Function

_LIBRARY = torch.library.Library("tenfold", "DEF")

# The dispatch keys of an ordinary tensor, and those that a thread adds while no mode is active.
with torch.inference_mode(False), torch._C._DisableTorchDispatch():
    _PLAIN_TENSOR = torch._C._dispatch_keys(torch.empty(0, device="cpu"))
_PLAIN_THREAD = torch._C.DispatchKeySet(torch._C.DispatchKey.BackendSelect).add(
    torch._C.DispatchKey.ADInplaceOrView
)


def _each(make: Function, results: Any) -> Any:
    return tuple(map(make, results)) if isinstance(results, tuple) else make(results)


def by_pytorch(reference: Function, arguments: tuple[Any, ...]) -> Any:
    found = reference(*arguments)
    return _each(lambda own: own.clone(memory_format=torch.contiguous_format), found)


class Operator:
    """A registered operator. A call that nothing watches goes past the dispatcher, whose two
    returns to Python would take half the time of a small call."""

    def __init__(self, registered: Any, on_cpu: Function) -> None:
        self.registered, self.on_cpu = registered, on_cpu
        types = [str(own.type) for own in registered._schema.arguments]
        self.tensor_places = [place for place, own in enumerate(types) if "Tensor" in own]
        self.with_gradient: Function = registered

    def __call__(self, *arguments: Any) -> Any:
        if (
            torch.compiler.is_compiling()
            or torch._C._dispatch_tls_local_include_set() != _PLAIN_THREAD
            or torch._C._is_torch_function_mode_enabled()
            or torch._C._autograd._profiler_enabled()
        ):
            return self.registered(*arguments)
        needs_gradient = False
        for place in self.tensor_places:
            if (tensor := arguments[place]) is not None:
                if torch._C._dispatch_keys(tensor) != _PLAIN_TENSOR:
                    return self.registered(*arguments)
                needs_gradient = needs_gradient or tensor.requires_grad
        if needs_gradient and torch.is_grad_enabled():
            return self.with_gradient(*arguments)
        return self.on_cpu(*arguments)


def operator(
    schema: str, reference: Function | None = None, fake: Function | None = None
) -> Callable[[Function], Operator]:
    """Registers a kernel, and gives the operator.

    `reference` is the same in PyTorch's own terms. It takes over whatever the kernel refuses, so
    errors are PyTorch's too. Without a `fake`, it also tells the compiler the results' shapes.
    """

    def register(kernel: Function) -> Operator:
        def on_cpu(*arguments: Any) -> Any:
            try:
                return kernel(*arguments)
            except (ValueError, IndexError, TypeError):
                if reference is None:
                    raise
            return by_pytorch(reference, arguments)

        def like_reference(*arguments: Any) -> Any:
            assert reference is not None
            return _each(lambda own: own.new_empty(own.shape), reference(*arguments))

        name = f"tenfold::{kernel.__name__.lstrip('_')}"
        torch.library.define(name, schema, lib=_LIBRARY, tags=(torch.Tag.pt2_compliant_tag,))
        torch.library.impl(name, "CPU", on_cpu, lib=_LIBRARY)
        torch.library.register_fake(name, fake or like_reference, lib=_LIBRARY)
        return Operator(getattr(torch.ops.tenfold, name.partition("::")[2]).default, on_cpu)

    return register


def gradient_of(op: Operator, *kept: int) -> Callable[[Function], Function]:
    """Registers ``backward(context, grad, *arguments, result)``, for the leading arguments.

    Only the tensors at the places in `kept` are held until then, the result being at -1. The
    others are None, but for the first argument, which stands as its shape.
    """

    dropped = [*op.tensor_places, -1]

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        # Of a pair of values and indices, a gradient needs only the second.
        everything = [*inputs, output[1] if type(output) is tuple else output]
        ctx.save_for_backward(*map(everything.__getitem__, kept))
        for place in dropped:
            everything[place] = None
        everything[0] = inputs[0].shape
        ctx.rest = everything

    def forward(ctx: Any, *arguments: Any) -> Any:
        output = op.on_cpu(*arguments)
        save(ctx, arguments, output)
        return output

    def register(backward: Function) -> Function:
        def apply(ctx: Any, grad: Tensor, *_: Any) -> tuple[Any, ...]:
            everything = list(ctx.rest)
            for place, tensor in zip(kept, ctx.saved_tensors, strict=True):
                everything[place] = tensor
            found = backward(ctx, grad, *everything)
            found = found if isinstance(found, tuple) else (found,)
            return (*found, *[None] * (len(everything) - 1 - len(found)))

        torch.library.register_autograd(op.registered, apply, setup_context=save, lib=_LIBRARY)
        steps = {"forward": staticmethod(forward), "backward": staticmethod(apply)}
        direct: Any = type(op.registered.name(), (torch.autograd.Function,), steps)
        op.with_gradient = direct.apply
        return backward

    return register


def refuse_second_derivative(op: Operator, of: str) -> None:
    def refuse(*_: Any) -> None:
        raise RuntimeError(
            f"tenfold.torch: {of} has no second derivative; use PyTorch's own for that"
        )

    torch.library.register_autograd(op.registered, refuse, lib=_LIBRARY)
