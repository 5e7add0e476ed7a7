"""What the board times: a call without arguments, and how to make one of a peer's function."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

Call = Callable[[], Any]
Spellings = Call | list[Call]  # the fastest counts, and NumPy's first is the reference


def listed(spellings: Spellings) -> list[Call]:
    return spellings if isinstance(spellings, list) else [spellings]


def parts(result: Any) -> list[np.ndarray]:
    return [np.asarray(part) for part in (result if isinstance(result, tuple) else (result,))]


def torch_tensor(a: np.ndarray) -> Any:
    import torch

    if a.dtype.name == "bfloat16":
        return torch.from_numpy(a.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(a)


def compiled_by_torch(call: Call) -> Call:
    import torch
    import torch._inductor.config as inductor

    inductor.compile_threads = 1  # or its workers would outlive the compilation
    torch.compiler.reset()
    return torch.compile(call, dynamic=False)


def jax_call(f: Callable[..., Any], *arrays: np.ndarray) -> Call:
    import jax

    jax.config.update("jax_enable_x64", True)
    compiled, held = jax.jit(f), [jax.numpy.asarray(a) for a in arrays]
    return lambda: jax.block_until_ready(compiled(*held))


def onnx_call(
    nodes: list[Any],
    feeds: dict[str, np.ndarray],
    constants: dict[str, np.ndarray],
    opset: int = 18,
) -> Call:
    """Runs a graph whose result is named "out"."""
    import onnxruntime as ort
    from onnx import helper, numpy_helper

    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    output = helper.make_empty_tensor_value_info("out")
    held = [numpy_helper.from_array(a, name) for name, a in constants.items()]
    graph = helper.make_graph(nodes, "case", inputs, [output], held)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = ort.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, feeds)
