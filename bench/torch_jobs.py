"""Jobs in PyTorch, with tenfold's operators and without, eager and compiled.

Each has PyTorch's matrix products between the operators, as a model has, so that two pools of
threads would get in each other's way.
"""

from __future__ import annotations

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import tenfold.torch
import torch
from calls import Call, compiled_by_torch
from torch.nn import functional

MOST_EXTRA_MICROSECONDS = 15


def mean_by_elements(src: Any, index: Any, dim: int, size: int, _: str) -> Any:
    """As PyTorch Geometric spells it."""
    totals = src.new_zeros(size, src.shape[1]).scatter_add_(dim, index[:, None].expand_as(src), src)
    counts = src.new_zeros(size).scatter_add_(0, index, src.new_ones(len(index)))
    return totals / counts.clamp(min=1)[:, None]


def mean_by_rows(src: Any, index: Any, dim: int, size: int, _: str) -> Any:
    totals = src.new_zeros(size, src.shape[1]).index_add_(dim, index, src)
    counts = src.new_zeros(size).index_add_(0, index, src.new_ones(len(index)))
    return totals / counts.clamp(min=1)[:, None]


def pytorch(scatter: Callable[..., Any] = mean_by_elements) -> Any:
    names = tenfold.torch.__all__
    layers = ("embedding", "embedding_bag", "layer_norm", "rms_norm")
    found = {name: getattr(functional if name in layers else torch, name, None) for name in names}
    return SimpleNamespace(**found | {"scatter": scatter})


def training(loss_of: Call, parameters: list[Any]) -> Call:
    optimizer = torch.optim.SGD(parameters, 0.01)

    def step() -> Any:
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def graph_network(ops: Any, compiled: Callable[[Call], Call]) -> Call:
    """A training step of two layers of GraphSAGE, on 100,000 nodes and a million edges."""
    nodes, width = 100_000, 64
    x, labels = torch.randn(nodes, width), torch.randint(16, (nodes,))
    sources, targets = torch.randint(nodes, (2, 1_000_000))
    layers = torch.nn.ModuleList(torch.nn.Linear(width, n) for n in (width, width, 16, 16))

    def layer(h: Any, own: Any, theirs: Any) -> Any:
        messages = ops.index_select(h, 0, sources)
        return own(h) + theirs(ops.scatter(messages, targets, 0, nodes, "mean"))

    def loss_of() -> Any:
        hidden = layer(x, layers[0], layers[1]).relu()
        return functional.cross_entropy(layer(hidden, layers[2], layers[3]), labels)

    return training(compiled(loss_of), list(layers.parameters()))


def sampling(ops: Any, compiled: Callable[[Call], Call]) -> Call:
    """One token from the best 50 of each of 32 rows of 128,000 logits."""
    logits, chances = 3 * torch.randn(32, 128_000), torch.rand(32, 1)

    def sample() -> Any:
        best, tokens = ops.topk(logits, 50)
        passed = ops.cumsum(ops.softmax(best / 0.8, -1), -1) < chances
        return ops.gather(tokens, -1, passed.sum(-1, keepdim=True).clamp(max=49))

    return compiled(sample)


def transformer(ops: Any, compiled: Callable[[Call], Call]) -> Call:
    """A training step of two blocks of width 256, on 8 rows of 256 tokens."""
    width, tokens = 256, torch.randint(2000, (8, 256))
    shapes = [(2000, width), *[(3 * width, width), (4 * width, width), (width, 4 * width)] * 2]
    table, *matrices = (torch.nn.Parameter(torch.randn(shape) / 16) for shape in shapes)
    gain = torch.nn.Parameter(torch.ones(width))

    def loss_of() -> Any:
        h = ops.embedding(tokens, table)
        for mix, up, down in (matrices[:3], matrices[3:]):
            mixed = ops.layer_norm(h, (width,), gain) @ mix.T
            q, k, v = mixed.unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
            h = h + (ops.softmax(q @ k.mT / 8, -1) @ v).transpose(1, 2).flatten(2)
            h = h + (ops.layer_norm(h, (width,), gain) @ up.T).relu() @ down.T
        scores = ops.log_softmax(ops.rms_norm(h, (width,), gain) @ table.T, -1)
        return -ops.mean(ops.gather(scores, -1, tokens[..., None]))

    return training(compiled(loss_of), [table, *matrices, gain])


class Job(NamedTuple):
    make: Callable[[Any, Callable[[Call], Call]], Call]
    target: float
    scatters: tuple[Callable[..., Any], ...] = (mean_by_elements,)


JOBS = {
    "graph-network": Job(graph_network, 2, (mean_by_elements, mean_by_rows)),
    "sampling": Job(sampling, 3),
    "transformer": Job(transformer, 0),  # which shows what little there is to gain
}


def median_seconds(call: Call, least_seconds: float, batch: int = 1) -> float:
    samples: list[float] = []
    while len(samples) < 5 or sum(samples) < least_seconds:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples) / batch


def measure(name: str, scatter: Any, compiles: bool) -> tuple[float, list[float]]:
    """Without a scatter, this is tenfold's way. Also gives the result of the second run."""
    torch.manual_seed(0)
    ops = tenfold.torch if scatter is None else pytorch(scatter)
    run = JOBS[name].make(ops, compiled_by_torch if compiles else lambda call: call)
    run()
    result = run().flatten().tolist()
    return median_seconds(run, 1.5), result


def report(name: str) -> bool:
    job, seconds, results = JOBS[name], {}, []
    for scatter in (None, *job.scatters):
        for compiles in (False, True):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                taken, result = process.submit(measure, name, scatter, compiles).result()
            key = (scatter is None, compiles)
            seconds[key] = min(taken, seconds.get(key, taken))
            results.append(result)
            torch.testing.assert_close(result, results[0], rtol=1e-4, atol=0)
    best = min(seconds[False, False], seconds[False, True])
    print(f"\n| {name} | tenfold, ms | Without, ms | Over the faster |\n|---|--:|--:|--:|")
    for compiles, way in enumerate(("eager", "compiled")):
        ours, theirs = seconds[True, compiles], seconds[False, compiles]
        print(
            f"| {way} | {ours * 1e3:,.2f} | {theirs * 1e3:,.2f} | {best / ours:.2f} |", flush=True
        )
    return best / seconds[True, False] >= job.target


def small_calls(requires_grad: bool) -> dict[str, tuple[Any, ...]]:
    x, index = torch.randn(8, 16, requires_grad=requires_grad), torch.randint(8, (8,))
    row = torch.randn(16, requires_grad=requires_grad)
    along = ("sum", "mean", "var", "std", "amax", "amin", "logsumexp", "cumsum")
    return {
        **dict.fromkeys((*along, "softmax", "log_softmax"), (x, 1)),
        "topk": (x, 3),
        "quantile": (x, 0.3, 1),
        "layer_norm": (x, (16,), row, row),
        "rms_norm": (x, (16,), row),
        "index_select": (x, 0, index),
        "gather": (x, 1, index.view(8, 1)),
        "index_add": (x, 0, index, x),
        "embedding": (index, x),
        "embedding_bag": (index.view(2, 4), x),
        "scatter": (x, index, 0, 8, "mean"),
    }


def report_small_calls() -> bool:
    print("\n| Small call | PyTorch, µs | tenfold adds | With grad | tenfold adds |")
    print("|---|--:|--:|--:|--:|")
    calls, libraries, worst = [small_calls(False), small_calls(True)], (tenfold.torch, pytorch()), 0
    for name in calls[0]:
        cells = []
        for arguments in (own[name] for own in calls):
            both = [partial(getattr(ops, name), *arguments) for ops in libraries]
            rounds = [[median_seconds(call, 0.003, 20) * 1e6 for call in both] for _ in range(60)]
            ours, theirs = map(min, zip(*rounds, strict=True))
            cells += [f"{theirs:.1f}", f"{ours - theirs:.1f}"]
            worst = max(worst, ours - theirs)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return worst <= MOST_EXTRA_MICROSECONDS
