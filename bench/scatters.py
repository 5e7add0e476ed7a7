"""Each library's spellings of the scatter family, under the rules in libraries.py.

`x` holds the values and `i` the indices or labels. A target starts as zeros, inside the timed call
(ONNX Runtime copies zeros that it is given).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from calls import Call, Spellings, jax_call, onnx_call, torch_tensor
from cases import Case, Shape


def target_shape(case: Case) -> Shape:
    axis = case.axis or 0
    return (*case.shape[:axis], case.slots, *case.shape[axis + 1 :])


def _zeros(case: Case) -> np.ndarray:
    return np.zeros(target_shape(case), case.dtype)


def tenfold(
    case: Case, x: np.ndarray, i: np.ndarray, target: Callable[[Case], np.ndarray] = _zeros
) -> Call:
    import tenfold as library

    return {
        "scatter_add": lambda: library.scatter_reduce(target(case), i, x, op="sum"),
        "scatter_max": lambda: library.scatter_reduce(target(case), i, x, op="max"),
        "scatter_along_axis": lambda: library.scatter_along_axis(target(case), i, x, case.axis),
        "take_gradient": lambda: library.take_gradient(x, i, case.slots),
        "sparse_gradient": lambda: library.take_gradient(x, i, case.slots, sparse=True),
        "group_nanmean": lambda: library.group_reduce(
            x, i, op="nanmean", num_groups=case.slots, axis=case.axis
        ),
    }[case.op]


def numpy(case: Case, x: np.ndarray, i: np.ndarray) -> Spellings:
    axis = case.axis or 0
    combine = np.maximum if case.op == "scatter_max" else np.add

    def at(indices: np.ndarray, slots: int) -> np.ndarray:
        target = np.zeros((slots, *x.shape[1:]), x.dtype)
        combine.at(target, indices, x)
        return target

    def sparse_at() -> tuple[np.ndarray, np.ndarray]:
        rows, inverse = np.unique(i, return_inverse=True)
        return rows, at(inverse, len(rows))

    def sparse_reduceat() -> tuple[np.ndarray, np.ndarray]:
        indices, values = i, x
        if case.draw != "sorted":
            order = i.argsort()
            indices, values = i[order], x.take(order, 0)
        starts = np.flatnonzero(np.diff(indices, prepend=-1))
        return indices[starts], combine.reduceat(values, starts)

    def reduceat() -> np.ndarray:
        target, (rows, values) = _zeros(case), sparse_reduceat()
        target[rows] = values
        return target

    def put_along_axis() -> np.ndarray:
        target = _zeros(case)
        np.put_along_axis(target, i, x, axis)
        return target

    def means_by_bincount() -> np.ndarray:
        seen = ~np.isnan(x)
        totals = np.bincount(i, np.where(seen, x, 0), case.slots)
        return (totals / np.bincount(i, seen, case.slots)).astype(x.dtype)

    def means_one_by_one() -> np.ndarray:
        members = (x[(*[slice(None)] * axis, i == g)] for g in range(case.slots))
        return np.stack([np.nanmean(m, axis) for m in members], axis)

    def means_by_product() -> np.ndarray:
        seen, one_hot = ~np.isnan(x), np.eye(case.slots, dtype=x.dtype)[i]
        totals, counts = (np.tensordot(a, one_hot, (axis, 0)) for a in (np.where(seen, x, 0), seen))
        return np.moveaxis(totals / counts, -1, axis)

    dense = [lambda: at(i, case.slots), reduceat]
    flat = x.ndim == 1
    return {
        "scatter_add": [lambda: np.bincount(i, x, case.slots), *dense[:1]] if flat else dense,
        "scatter_max": dense,
        "scatter_along_axis": put_along_axis,
        "take_gradient": dense,
        "sparse_gradient": [sparse_at, sparse_reduceat],
        "group_nanmean": means_by_bincount if flat else [means_one_by_one, means_by_product],
    }[case.op]


def torch(case: Case, x: Any, i: Any) -> Spellings:
    import torch as t

    dim = case.axis or 0

    def zeros() -> Any:
        return torch_tensor(_zeros(case))

    def expanded() -> Any:  # scatter_ has a parallel path for such indices
        return i.view(-1, *[1] * (x.ndim - 1 - dim)).expand_as(x)

    def embedding_backward(sparse: bool) -> Any:  # what autograd calls for nn.Embedding
        return t.ops.aten.embedding_backward(x, i, case.slots, -1, False, sparse)

    def means_by_index_add() -> Any:
        totals = zeros().index_add_(dim, i, x.nan_to_num())
        return totals / zeros().index_add_(dim, i, (x == x).to(x.dtype))

    def means_by_bincount() -> Any:
        totals = i.bincount(x.nan_to_num(), case.slots)
        return totals / i.bincount((x == x).to(x.dtype), case.slots)

    def means_one_by_one() -> Any:
        members = (x.index_select(dim, (i == g).nonzero()[:, 0]) for g in range(case.slots))
        return t.stack([m.nanmean(dim) for m in members], dim)

    sums = [lambda: zeros().index_add_(0, i, x), lambda: zeros().scatter_add_(0, expanded(), x)]
    if case.draw == "sorted":
        sums.append(lambda: t.segment_reduce(x, "sum", lengths=i.bincount(minlength=case.slots)))
    return {
        "scatter_add": sums,
        "scatter_max": [
            lambda: zeros().index_reduce_(0, i, x, "amax"),
            lambda: zeros().scatter_reduce_(0, expanded(), x, "amax"),
        ],
        "scatter_along_axis": lambda: zeros().scatter_(dim, i, x),
        "take_gradient": [lambda: embedding_backward(False), *sums],
        "sparse_gradient": lambda: embedding_backward(True).coalesce(),
        "group_nanmean": [
            means_by_index_add,
            means_by_bincount if x.ndim == 1 else means_one_by_one,
        ],
    }[case.op]


def jax(case: Case, x: np.ndarray, i: np.ndarray) -> Spellings:
    import jax as j
    import jax.numpy as jnp

    axis = case.axis or 0

    def zeros() -> Any:
        return jnp.zeros(target_shape(case), case.dtype)

    def sums(x: Any, i: Any) -> Any:
        if axis:
            return zeros().at[(*[slice(None)] * axis, i)].add(x)
        return j.ops.segment_sum(x, i, case.slots, indices_are_sorted=case.draw == "sorted")

    def sparse_gradient(x: Any, i: Any) -> Any:  # padded, because jit needs to know the shapes
        rows, inverse = jnp.unique(i, return_inverse=True, size=len(i), fill_value=-1)
        return rows, j.ops.segment_sum(x, inverse, len(i))

    def means_by_sums(x: Any, i: Any) -> Any:
        seen = ~jnp.isnan(x)
        return sums(jnp.where(seen, x, 0), i) / sums(seen.astype(x.dtype), i)

    def means_by_product(x: Any, i: Any) -> Any:
        seen, one_hot = ~jnp.isnan(x), j.nn.one_hot(i, case.slots, dtype=x.dtype)
        totals = jnp.tensordot(jnp.where(seen, x, 0), one_hot, (axis, 0))
        return jnp.moveaxis(totals / jnp.tensordot(seen, one_hot, (axis, 0)), -1, axis)

    functions = {
        "scatter_add": [sums],
        "scatter_max": [lambda x, i: zeros().at[i].max(x)],
        "scatter_along_axis": [lambda x, i: jnp.put_along_axis(zeros(), i, x, axis, inplace=False)],
        "take_gradient": [sums],
        "sparse_gradient": [sparse_gradient],
        "group_nanmean": [means_by_sums] if x.ndim == 1 else [means_by_sums, means_by_product],
    }[case.op]
    return [jax_call(f, x, i) for f in functions]


def onnxruntime(case: Case, x: np.ndarray, i: np.ndarray) -> Call:
    from onnx.helper import make_node

    reduction = {"scatter_add": "add", "scatter_max": "max", "scatter_along_axis": "none"}[case.op]
    if i.ndim < x.ndim:  # ScatterND would take whole rows, but its threads lose repeated updates
        i = np.broadcast_to(i.reshape(-1, *[1] * (x.ndim - 1)), x.shape).copy()
    node = make_node(
        "ScatterElements", ["zeros", "i", "x"], ["out"], axis=case.axis or 0, reduction=reduction
    )
    return onnx_call([node], {"zeros": _zeros(case), "i": i, "x": x}, {})
