"""Large indexed calls whose results show any change in the order of their arithmetic."""

from functools import partial

import numpy as np
import tenfold
from arrays import native, values
from indexing import many_indices
from reductions import BY_NAME, REDUCTIONS
from scatters import LARGE


def far_apart(shape, dtype):
    """An eighth are huge pairs that cancel, and absorb whatever was summed before them."""
    a = values(shape, native(np.dtype(dtype)), "factors")
    huge = 2.0 ** (14 if a.dtype == "f2" else 60)
    a[:-1:16], a[1::16] = huge, -huge
    return a.astype(dtype)


def _paired(indices):
    """Sends each of the huge values where the one that cancels it goes."""
    indices = indices.copy()
    indices[1::16] = indices[:-1:16]
    return indices


def _scatter(large, indices, updates, op, **keywords):
    return large.run(np.ones(large.shape, large.dtype), indices, updates, op, **keywords)


def scatters():
    for method, large in LARGE.items():
        if np.dtype(large.dtype).kind == "i":
            continue
        indices = large.indices("Zipf")
        if indices.ndim == 1:
            indices = _paired(indices)
        shape = list(large.values_shape)
        shape.insert(0, shape.pop(large.axis))
        terms = np.moveaxis(far_apart(shape, large.dtype), 0, large.axis).copy()
        factors = values(large.values_shape, "f4", "factors").astype(large.dtype)
        for op, updates in ("sum", terms), ("prod", factors):
            yield f"scatter {op} {method}", partial(_scatter, large, indices, updates, op)


def _sparse_values(*arguments, **keywords):
    return tenfold.take_gradient(*arguments, sparse=True, **keywords)[1]


def gradients():
    for count, size, width, dtype in (
        (150_001, 5, 1, "f8"),
        (6001, 900, 37, "f4"),
        (9001, 10**5, 9, "c8"),
    ):
        arguments = (
            far_apart((count, width), dtype),
            _paired(many_indices("Zipf", count, size)),
            size,
        )
        yield f"take_gradient {dtype}", partial(tenfold.take_gradient, *arguments)
        yield f"sparse take_gradient {dtype}", partial(_sparse_values, *arguments)


def bags():
    for count, width, dtype in (
        (200_001, 1, "f8"),
        (20_001, 37, "f8"),
        (20_001, 19, "f4"),
        (9001, 67, "f2"),
    ):
        table, indices = far_apart((992, width), dtype), np.arange(count) % 992
        weights = np.repeat(abs(values(count, "f4", "factors")), 2)[:count]
        # Short bags, and one with half of the indices.
        offsets = np.unique(many_indices("Zipf", 300, count // 32) * 16)
        for op, w in ("sum", None), ("mean", None), ("sum", weights), ("mean", weights):
            call = partial(tenfold.embedding_bag, table, indices, offsets - offsets[0], op, w)
            yield f"embedding_bag {op} {dtype} {width} {w is None}", call


def groups():
    rounding = [op for op in REDUCTIONS if op.result_type(np.dtype("f8")) == "f8" and not op.orders]
    few = [BY_NAME[name] for name in ("sum", "var")]
    for pattern, n, count, columns, dtype, ops in (
        ("Zipf", 20_001, 3000, 1, "f8", rounding),
        ("runs", 120_001, 3, 1, "f8", rounding),
        ("uniform", 120_001, 300, 3, "f4", few),
        ("sorted", 120_001, 2, 1, "f8", few),
        ("Zipf", 3001, 40, 67, "f8", few),
    ):
        labels = _paired(many_indices(pattern, n, count))
        terms, factors = far_apart((n, columns), dtype), values((n, columns), dtype, "factors")
        for op in ops:
            a = terms if op.name.endswith(("sum", "mean")) else factors
            yield f"group {op} {pattern} {n}", partial(op.grouped, a, labels, count)
        weighted = partial(BY_NAME["var"].grouped, factors, labels, count, weights=abs(factors))
        yield f"group weights {pattern} {n}", weighted


# Each yields names, and calls that take `threads`.
FAMILIES = [scatters, gradients, bags, groups]
