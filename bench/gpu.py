"""The board's cases that have a GPU form, scaled to fill the device, beside PyTorch and CuPy.

Times are medians between CUDA events. The floor is a device-to-device copy of as many bytes, read
and written together, as the case moves.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import importlib.util
import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable
from math import prod
from typing import Any

import torch
from cases import CASES, Case, reduced_length
from tenfold.experimental import cuda

Call = Callable[[], Any]

SLOW_SECONDS = 0.05  # a longer call is timed once, by the host's clock

VIEWS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "": lambda x: x,
    "transposed": lambda x: x.permute(*reversed(range(x.ndim))),
    "every_other": lambda x: x[..., ::2],
    "cropped": lambda x: x[7:-7, 7:-7],
}


def scaled(case: Case, size: int) -> Case:
    """With about `size` bytes, by growing the longest axis, or the indices if that is indexed."""
    item = getattr(torch, case.dtype).itemsize
    shape, other = list(case.shape), list(case.other)
    if case.op == "take" and case.axis == 0:
        other[0] *= max(size // (prod(other) * prod(shape[1:]) * item), 1)
    else:
        axis = 0 if case.op in ("take", "multiply") else shape.index(max(shape))
        if case.op == "multiply" and other[:1] == shape[:1] and len(other) == len(shape):
            other[0] *= max(size // (prod(shape) * item), 1)
        shape[axis] *= max(size // (prod(shape) * item), 1)
    return dataclasses.replace(case, shape=tuple(shape), other=tuple(other))


def operands_of(case: Case, device: str) -> list[torch.Tensor]:
    dtype = getattr(torch, case.dtype)

    def drawn(shape: tuple[int, ...]) -> torch.Tensor:
        if dtype.is_floating_point or dtype.is_complex:
            return torch.rand(shape, dtype=dtype, device=device)
        return torch.randint(0, 100, shape, dtype=dtype, device=device)

    a = VIEWS[case.view](drawn(case.shape))
    if case.op == "take":
        return [a, torch.randint(0, a.shape[case.axis], case.other, device=device)]
    return [a, drawn(case.other)] if case.op == "multiply" else [a]


def with_tenfold(case: Case, operands: list[Any]) -> Call:
    function = getattr(cuda, case.op)
    if case.op == "take":
        # Neither peer waits to report a bad index, as the mode "raise" would.
        return lambda: function(*operands, case.axis, mode=case.mode.replace("raise", "clip"))
    return lambda: function(*operands, *([] if case.op == "multiply" else [case.axis]))


def with_torch(case: Case, operands: list[Any]) -> Call:
    a = operands[0]
    if case.op == "take":
        return lambda: torch.index_select(a, case.axis, operands[1].reshape(-1))
    if case.op == "multiply":
        return lambda: torch.mul(*operands)
    if case.op == "norm":
        return lambda: torch.linalg.vector_norm(a, dim=case.axis)
    if case.op == "mean" and not a.is_floating_point():  # torch.mean would first widen a copy
        return lambda: a.sum(case.axis).double() / reduced_length(case)
    function = getattr(torch, {"min": "amin", "max": "amax"}.get(case.op, case.op))
    return lambda: function(a, case.axis)


def with_cupy(case: Case, operands: list[Any]) -> Call | None:
    if case.dtype == "bfloat16" or importlib.util.find_spec("cupy") is None:
        return None
    cupy = importlib.import_module("cupy")
    arrays = [cupy.from_dlpack(tensor) for tensor in operands]
    function = cupy.linalg.norm if case.op == "norm" else getattr(cupy, case.op)
    return lambda: function(*arrays, **({} if case.op == "multiply" else {"axis": case.axis}))


def microseconds(call: Call) -> float:
    """All three libraries use the default stream, so PyTorch's events time them all."""
    for _ in range(2):  # the first may compile
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
    if (seconds := time.perf_counter() - start) > SLOW_SECONDS:
        return seconds * 1e6
    events = [torch.cuda.Event(enable_timing=True) for _ in range(8)]
    call()  # so that the device is busy while the host prepares the first timed call
    events[0].record()
    for event in events[1:]:
        call()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events)) * 1e3


def is_right(case: Case, operands: list[torch.Tensor], result: torch.Tensor) -> bool:
    """By PyTorch in float64, to the precision of the result's type. The tests are stricter."""
    inexact = result.is_floating_point() or result.is_complex()
    if inexact and case.op not in ("take", "multiply"):
        operands = [operands[0].double()]
    expected = with_torch(case, operands)().reshape(result.shape).to(result.dtype)
    if not inexact:
        return torch.equal(result, expected)
    precision = torch.finfo(result.dtype)
    return torch.allclose(result, expected, rtol=1e-9 + 4 * precision.eps, atol=precision.tiny)


def moved_bytes(case: Case, operands: list[torch.Tensor], result: torch.Tensor) -> int:
    read = [result, operands[1]] if case.op == "take" else operands
    skipped = operands[0].nbytes if case.view == "every_other" else 0  # but in the same lines
    return sum(tensor.nbytes for tensor in [*read, result]) + skipped


def measure(
    case: Case, device: str, timer: Callable[[Call], float], beside_cupy: bool = True
) -> dict[str, float]:
    operands = operands_of(case, device)
    ours = with_tenfold(case, operands)
    result = ours()
    half = moved_bytes(case, operands, result) // 2
    source, target = (torch.empty(half, dtype=torch.uint8, device=device) for _ in range(2))
    calls = {
        "tenfold": ours,
        "copy": lambda: target.copy_(source),
        "torch": with_torch(case, operands),
        "cupy": with_cupy(case, operands) if beside_cupy else None,
    }
    times = {name: timer(call) for name, call in calls.items() if call is not None}
    return {**times, "right": is_right(case, operands, result)}


def chosen(pattern: str, size: int) -> list[Case]:
    return [
        scaled(case, size)
        for case in CASES
        if case.op in cuda.__all__ and re.search(pattern, f"{case.family}/{case.name}")
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="regex over 'family/case'")
    parser.add_argument("--megabytes", type=int, default=1024, help="of each case's data")
    parser.add_argument("--without-cupy", action="store_true", help="which is slow to compile")
    arguments = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in microseconds")
    columns = ("tenfold", "copy", "torch", "cupy")
    print(f"{'case':26}{''.join(f'{name:>11}' for name in columns)}  of copy  of best peer")
    ratios, wrong = [], 0
    for case in chosen(arguments.pattern, arguments.megabytes << 20):
        try:
            row = measure(case, "cuda:0", microseconds, not arguments.without_cupy)
        except Exception as error:
            wrong += 1
            print(f"{case.name:26}{type(error).__name__}: {error}", flush=True)
            continue
        ratios.append(min(row["torch"], row.get("cupy", row["torch"])) / row["tenfold"])
        wrong += not row["right"]
        times = "".join(f"{row[name]:11.0f}" if name in row else f"{'-':>11}" for name in columns)
        share = row["copy"] / row["tenfold"]
        verdict = "" if row["right"] else "  WRONG"
        print(f"{case.name:26}{times}{share:9.0%}{ratios[-1]:13.2f}x{verdict}", flush=True)
        torch.cuda.empty_cache()
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x the best peer")
    print(f"{len(ratios)} cases were timed; {wrong} failed or were wrong")
    return int(wrong > 0 or not ratios)


if __name__ == "__main__":
    sys.exit(main())
