"""Each library's spellings of softmax, the norms and copies, as in libraries.py.

A library without strided views is given the array behind one, and transposes that itself.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from calls import Call, compiled_by_torch, jax_call, onnx_call, torch_tensor
from cases import Case

EPS = 1e-5


def by_formula(case: Case, library: Any, x: Any, *affine: Any) -> Any:
    if "softmax" in case.op:
        below = x - x.max(case.axis, keepdims=True)
        powers = library.exp(below)
        total = powers.sum(case.axis, keepdims=True)
        return powers / total if case.op == "softmax" else below - library.log(total)
    if case.op == "layer_norm":
        x = x - x.mean(-1, keepdims=True)
    weighed = x / library.sqrt((x * x).mean(-1, keepdims=True) + EPS) * affine[0]
    return weighed + affine[1] if case.op == "layer_norm" else weighed


def checked(case: Case, arrays: list[np.ndarray], result: Any) -> tuple[np.ndarray, np.ndarray]:
    """tenfold's results, and what they should be."""
    if case.op == "copy":
        return result.ravel("K"), arrays[0].ravel()
    want = by_formula(case, np, *(a.astype("f8") for a in arrays))
    # The errors of a norm are relative to the spread, and float16 cannot hold small shares.
    shift = np.copysign(1e-4 if case.op == "softmax" else 1, want)
    return result.astype("f8") + shift, want + shift


def behind(x: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """The dense array of which `x` is a transposition, and that transposition."""
    order = sorted(range(x.ndim), key=lambda axis: -x.strides[axis])
    if not x.transpose(order).flags.c_contiguous:
        raise NotImplementedError("no strided views")
    return x.transpose(order), np.argsort(order).tolist()


def tenfold(case: Case, *arrays: np.ndarray) -> Call:
    import tenfold as library

    f, more = getattr(library, case.op), [case.axis] if "softmax" in case.op else []
    return lambda: f(*arrays, *more)


def numpy(case: Case, x: np.ndarray, *affine: np.ndarray) -> Call:
    return x.copy if case.op == "copy" else lambda: by_formula(case, np, x, *affine)


def torch(case: Case, *arrays: np.ndarray) -> Call:
    import torch as t

    t.set_grad_enabled(False)
    x, *affine = map(torch_tensor, arrays)
    if case.op == "copy":
        return lambda: x.clone(memory_format=t.contiguous_format)
    f = getattr(t.nn.functional, case.op)
    arguments = (x.shape[-1:], *affine, EPS) if affine else (case.axis,)
    return lambda: f(x, *arguments)


def torch_compile(case: Case, *arrays: np.ndarray) -> Call:
    return compiled_by_torch(torch(case, *arrays))


def jax(case: Case, x: np.ndarray, *affine: np.ndarray) -> Call:
    import jax as j

    def work(dense: Any, *held: Any) -> Any:
        seen = dense.transpose(order)
        if case.op == "copy":
            return seen.copy()
        if affine:  # 16-bit floats are widened, as in Flax
            wide = seen.astype(j.numpy.promote_types(seen.dtype, "float32"))
            return by_formula(case, j.numpy, wide, *held).astype(seen.dtype)
        return getattr(j.nn, case.op)(seen, case.axis)

    dense, order = behind(x)
    return jax_call(work, dense, *affine)


def onnxruntime(case: Case, x: np.ndarray, *affine: np.ndarray) -> Call:
    from onnx.helper import make_node

    dense, order = behind(x)
    constants = {f"affine{k}": a for k, a in enumerate(affine)}
    if case.op == "copy":
        return onnx_call([make_node("Transpose", ["x"], ["out"], perm=order)], {"x": dense}, {})
    op = case.op.title().replace("_", "").replace("Rms", "RMS").replace("Norm", "Normalization")
    nodes = [make_node("Transpose", ["x"], ["seen"], perm=order)] if case.view else []
    nodes += [make_node(op, ["seen" if nodes else "x", *constants], ["out"], axis=case.axis)]
    return onnx_call(nodes, {"x": dense}, constants, opset=23)


PEERS = {f.__name__: f for f in (numpy, torch, onnxruntime, jax)} | {"torch.compile": torch_compile}
