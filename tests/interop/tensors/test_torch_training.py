"""tenfold.torch compiles, shares PyTorch's threads, and trains to the same bits."""

import os
import subprocess
import sys

import pytest
import tenfold.torch as tt
import torch
from torch.testing import assert_close
from torch_calls import BASIC

# PyTorch's compiler warns of what PyTorch itself calls.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:torch", "ignore::FutureWarning:torch"
)


@pytest.fixture(autouse=True)
def _restore():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
    torch.compiler.reset()


def everything(x, table, index):
    """A loss that passes through each function, for any number of rows."""
    width, nodes = x.shape[1], table.shape[0]
    h = tt.layer_norm(x, (width,), table[0], table[1]) + tt.embedding(index, table, 2)
    h = tt.rms_norm(h, (width,), table[2]) * tt.softmax(h, 0) + tt.log_softmax(h, 1)
    pooled = [tt.scatter(h, index, 0, nodes, way) for way in ("mean", "max")]
    h = tt.index_select(tt.index_add(pooled[0] + pooled[1], 0, index, h), 0, index)
    h = tt.cumsum(h, 1) + tt.gather(table, 0, index[:, None].expand(-1, width))
    h = h + tt.embedding_bag(torch.stack([index, index // 2], 1), table)
    along_rows = (tt.sum, tt.mean, tt.var, tt.std, tt.amax, tt.amin, tt.logsumexp)
    terms = [*(f(h, 1) for f in along_rows), tt.quantile(h, 0.3, 1), tt.topk(h, 3).values[:, 2]]
    return tt.mean(torch.stack(terms))


def step(model, rows, width=8, nodes=11):
    generator = torch.Generator().manual_seed(rows)
    x, table = (torch.randn(n, width, generator=generator).requires_grad_() for n in (rows, nodes))
    loss = model(x, table, torch.randint(nodes, (rows,), generator=generator))
    return loss, *torch.autograd.grad(loss, [x, table])


def test_one_graph_serves_all_shapes():
    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend="aot_eager")
    assert_close(step(compiled, 20), step(everything, 20))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_close(step(compiled, 37, 9, 14), step(everything, 37, 9, 14))


def test_the_default_compiler_on_a_graph_whose_size_comes_from_its_data():
    def layer(x, _, index):
        kept = (x[:, 0] > 0).nonzero()[:, 0]
        messages = tt.index_select(tt.layer_norm(x.T, (x.shape[0],)).T, 0, kept)
        return tt.sum(tt.scatter(messages, index[kept], reduce="mean").square()) + _.sum()

    assert_close(step(torch.compile(layer, fullgraph=True), 20), step(layer, 20))


@pytest.mark.parametrize("own", BASIC, ids=str)
def test_a_graph_holds_the_operator(own):
    graphs = []
    args, kwargs = own.operands(torch.float32)
    function = getattr(tt, own.name)
    compiled = torch.compile(
        lambda: function(*args, **kwargs),
        fullgraph=True,
        backend=lambda g, _: graphs.append(g) or g,
    )
    assert_close(compiled(), function(*args, **kwargs), rtol=0, atol=0)
    assert f"tenfold.{own.name}" in graphs[0].code


def test_the_bits_do_not_depend_on_the_threads():
    def on(threads):
        torch.set_num_threads(threads)
        return step(everything, 6000, 96, 500)

    want = on(1)
    for threads in (2, 3):
        assert_close(on(threads), want, rtol=0, atol=0)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="threads cannot be counted")
def test_no_threads_are_started_beside_pytorchs():
    script = """
import os, torch, tenfold.torch as tt
x = torch.ones(4000, 1000)
for threads in (1, 3):
    torch.set_num_threads(threads)
    x + x
    before = len(os.listdir("/proc/self/task"))
    assert tt.softmax(x, 0).sum(0).allclose(x[0])
    assert len(os.listdir("/proc/self/task")) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
