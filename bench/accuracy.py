#!/usr/bin/env python3
"""Prints a Markdown table of measured errors: tenfold's beside NumPy's and PyTorch's.

Each figure is the worst over a case's outputs, in units in the last place of the true result, which
comes from exact arithmetic. A correctly rounded result scores at most 0.5.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext
from fractions import Fraction
from typing import Any

import numpy as np
import tenfold
import torch

Generator = np.random.Generator


@dataclass(frozen=True)
class Case:
    op: str
    label: str
    dtype: str
    make: Callable[[Generator], np.ndarray]  # two axes
    axis: int = 1


def cancelling(rng: Generator) -> np.ndarray:
    large = 1e12 * rng.standard_normal((4, 40_000))
    return rng.permuted(np.hstack([large, -large, rng.standard_normal((4, 20_000))]), axis=1)


def outlier_first(rng: Generator) -> np.ndarray:
    x = rng.standard_normal((250_000, 4))
    x[0] = 1e6
    return x


def with_gaps(rng: Generator) -> np.ndarray:
    x = 288 + 5 * rng.standard_normal((250_000, 4))
    return np.where(rng.random(x.shape) < 0.1, np.nan, x)


def normal(shape: tuple[int, int], mean: float, scale: float) -> Callable[[Generator], np.ndarray]:
    return lambda rng: mean + scale * rng.standard_normal(shape)


CASES = [
    Case("sum", "columns of 4 million in [0, 1)", "float32", lambda r: r.random((4_000_000, 2)), 0),
    Case("mean", "columns of a million near 288", "float32", normal((1_000_000, 4), 288, 5), 0),
    Case("sum", "columns of a million in [0, 1)", "float64", lambda r: r.random((1_000_000, 4)), 0),
    Case("sum", "rows where values near 1e12 cancel", "float32", cancelling),
    Case("sum", "rows where values near 1e12 cancel", "float64", cancelling),
    Case("var", "columns with mean 1e4, spread 1", "float32", normal((250_000, 4), 1e4, 1), 0),
    Case("var", "columns with mean 1e12, spread 1", "float64", normal((250_000, 4), 1e12, 1), 0),
    Case("var", "columns with 1e6 first, spread 1", "float32", outlier_first, 0),
    Case("var", "columns with 1e6 first, spread 1", "float64", outlier_first, 0),
    Case("nanstd", "columns near 288, a tenth NaN", "float32", with_gaps, 0),
    Case("norm", "rows of 1,000 near 1e30", "float32", normal((16, 1000), 0, 1e30)),
    Case("norm", "rows of 1,000 near 1e300", "float64", normal((16, 1000), 0, 1e300)),
    Case("logsumexp", "columns of 32,000 logits", "float32", normal((32_000, 4), 0, 2), 0),
    Case("logsumexp", "columns of 32,000 logits", "float64", normal((32_000, 4), 0, 2), 0),
]


def power_sum(x: np.ndarray, power: int) -> Fraction:
    """The exact sum of `x ** power`, from the integer significands of each exponent."""
    fractions, exponents = np.frexp(x)
    significands = np.ldexp(fractions, 53).astype(np.int64)
    return sum(
        sum(n**power for n in significands[exponents == e].tolist())
        * Fraction(2) ** (power * (e - 53))
        for e in np.unique(exponents).tolist()
    )


def root(x: Fraction) -> Fraction:
    return Fraction((Decimal(x.numerator) / x.denominator).sqrt())


def truth(op: str, x: np.ndarray) -> Fraction:
    """Of one slice. Roots and logarithms have 40 digits."""
    x = x[~np.isnan(x)].astype(np.float64)
    if op == "logsumexp":
        return Fraction(sum(Decimal(value).exp() for value in x.tolist()).ln())
    if op == "norm":
        return root(power_sum(x, 2))
    mean = power_sum(x, 1) / len(x)
    if op in ("sum", "mean"):
        return mean * len(x) if op == "sum" else mean
    variance = power_sum(x, 2) / len(x) - mean**2
    return {"var": variance, "nanstd": root(variance)}[op]


def ours(op: str, x: np.ndarray, axis: int) -> Any:
    return getattr(tenfold, op)(x, axis)


def ours_exact(op: str, x: np.ndarray, axis: int) -> Any:
    return getattr(tenfold, op)(x, axis, exact=True) if op in ("sum", "mean") else None


def numpy(op: str, x: np.ndarray, axis: int) -> Any:
    if op == "logsumexp":  # NumPy has none; this is the usual spelling
        top = x.max(axis, keepdims=True)
        return np.log(np.exp(x - top).sum(axis)) + top.squeeze(axis)
    return getattr(np.linalg if op == "norm" else np, op)(x, axis=axis)


def pytorch(op: str, x: np.ndarray, axis: int) -> Any:
    if op == "nanstd":
        return None
    function = torch.linalg.vector_norm if op == "norm" else getattr(torch, op)
    options = {"correction": 0} if op == "var" else {}
    return function(torch.from_numpy(x), dim=axis, **options).numpy()


COLUMNS = {"tenfold": ours, "`exact=True`": ours_exact, "NumPy": numpy, "PyTorch": pytorch}


def describe_error(got: np.ndarray | None, truths: list[Fraction]) -> str:
    if got is None:
        return "-"
    if not np.isfinite(got).all():
        return "NaN" if np.isnan(got).any() else "overflows"
    bits = np.finfo(got.dtype).nmant + 1
    error = max(
        float(abs(Fraction(x) - true) * Fraction(2) ** (bits - math.frexp(true)[1]))
        for x, true in zip(got.tolist(), truths, strict=True)
    )
    if error >= 1e6:
        return f"{error:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{error:.2f}" if error < 10 else f"{error:,.0f}"


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    getcontext().prec = 40
    torch.set_num_threads(1)  # its order of summation, and so its error, depends on the count
    print(f"Worst error in ulps. tenfold {tenfold.__version__}, NumPy {np.__version__}, "
          f"PyTorch {torch.__version__} on one thread.\n")  # fmt: skip
    print(f"| Reduction | Type | Input | {' | '.join(COLUMNS)} |")
    print("|---|---|---|" + "--:|" * len(COLUMNS))
    for case in CASES:
        x = np.ascontiguousarray(case.make(np.random.default_rng(7)), case.dtype)
        truths = [truth(case.op, row) for row in np.moveaxis(x, case.axis, 1)]
        errors = [describe_error(f(case.op, x, case.axis), truths) for f in COLUMNS.values()]
        print(f"| `{case.op}` | {case.dtype} | {case.label} | {' | '.join(errors)} |", flush=True)


if __name__ == "__main__":
    main()
