"""Tensors whose memory does not tell the whole story: autograd, lazy bits and odd kinds."""

import warnings
from functools import cache

import numpy as np
import pytest
import tenfold
import torch
from calls import CALLS, X, each_input, each_output, leaves
from support import refused
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad

each_float_input = pytest.mark.parametrize(
    ("call", "key"),
    [
        pytest.param(call, key, id=f"{call.name}-{key}")
        for call in CALLS
        for key in call.inputs
        if call.arrays[key].dtype == np.float32
    ],
)
each_float_output = pytest.mark.parametrize(
    "call",
    [pytest.param(c, id=c.name) for c in CALLS if c.output and c().dtype == np.float32],
)


def values(result):
    return [leaf.tolist() for leaf in leaves(result)]


def with_negative_bit(array):
    real = torch.tensor(array)
    tensor = torch.complex(real, -real).conj().imag
    assert tensor.is_neg()
    return tensor


@each_float_input
def test_the_negative_bit_of_an_input(call, key):
    assert values(call(**{key: with_negative_bit(call.arrays[key])})) == values(call())


@each_float_output
def test_the_negative_bit_of_an_output(call):
    output = with_negative_bit(call.fresh_output())
    assert call(**{call.output: output}) is output
    assert output.tolist() == call().tolist()


def test_the_conjugate_bit():
    z = torch.tensor([1 + 2j, 3 - 5j])
    assert tenfold.sum(z.conj()) == 4 + 3j
    assert tenfold.multiply(z, z.conj()).tolist() == [5, 34]
    assert tenfold.sum(z, initial=z[0].conj()) == 5 - 5j
    out = z.clone().conj()
    assert tenfold.sum(torch.tensor([[1j, 1j]]), 0, out=out, accumulate=True) is out
    assert out.tolist() == [1 - 1j, 3 + 6j]
    tenfold.scatter_reduce(out, [1], [1j])
    assert out.tolist() == [1 - 1j, 3 + 7j]
    tenfold.add(z, 1j, out=z.conj())
    assert z.tolist() == [1 - 3j, 3 + 4j]


@each_float_input
def test_an_input_that_requires_grad(call, key):
    tensor = torch.tensor(call.arrays[key], requires_grad=True)
    with refused(RuntimeError, call.name, "detach"):
        call(**{key: tensor})
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            result = call(**{key: tensor})
        assert values(result) == values(call())
        assert not any(getattr(leaf, "requires_grad", False) for leaf in leaves(result))


@each_float_output
def test_an_output_that_requires_grad(call):
    output = torch.nn.Parameter(torch.tensor(call.fresh_output()))
    with refused(RuntimeError, call.name, "detach"):
        call(**{call.output: output})
    assert (output.tolist(), output._version) == (call.fresh_output().tolist(), 0)
    with torch.no_grad():
        assert call(**{call.output: output}) is output
    assert output.requires_grad
    assert output.tolist() == call().tolist()


def test_grad_is_noticed_in_lists_and_numbers():
    tensor = torch.tensor(1.0, requires_grad=True)
    with refused(RuntimeError, "sum", "detach"):
        tenfold.sum([[tensor]])
    with refused(RuntimeError, "sum", "detach"):
        tenfold.sum(X, initial=tensor)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.*:FutureWarning")
def test_a_tangent_is_not_dropped():
    with forward_ad.dual_level(), refused(RuntimeError, "sum", "tangent"):
        tenfold.sum(forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def test_inside_a_custom_autograd_function():
    class Lookup(torch.autograd.Function):
        @staticmethod
        def forward(context, table, rows):
            context.rows, context.size = rows, len(table)
            return tenfold.take(table, rows, 0)

        @staticmethod
        def backward(context, grad):
            return tenfold.take_gradient(grad, context.rows, context.size), None

    table = torch.tensor(X, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(Lookup.apply, (table, torch.tensor([2, 0, 2])))


@each_output
def test_autograd_notices_a_write(call):
    saved = torch.tensor(call.fresh_output())
    loss = (torch.ones(saved.shape, requires_grad=True) * saved).sum()
    call(**{call.output: saved[...]})
    with refused(RuntimeError, "modified by an inplace operation"):
        loss.backward()


def test_a_write_that_fails_halfway_counts_too():
    out = torch.zeros(2)
    with pytest.raises(IndexError):
        tenfold.take(X, [0, 99], out=out)
    assert out._version > 0


@each_output
def test_inference_tensors_are_written_only_in_inference_mode(call):
    with torch.inference_mode():
        inputs = {key: torch.tensor(call.arrays[key]) for key in call.inputs}
        output = torch.tensor(call.fresh_output())
    assert call(**inputs).tolist() == call().tolist()
    with refused(RuntimeError, call.name, "inference"):
        call(**{call.output: output})
    with torch.inference_mode():
        assert call(**{call.output: output}).tolist() == call().tolist()


def shrunk(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


class Wrapper(torch.Tensor):
    """Like a DTensor, it computes through __torch_dispatch__."""

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise NotImplementedError


@cache
def unreadable():
    """Tensors, each with a word that its refusal must hold."""
    dense = torch.tensor(X)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(prototype|beta state|deprecated)")
        return [
            (dense.to_sparse(), "to_dense"),
            (dense.to_sparse_csr(), "to_dense"),
            (dense.to("meta"), "meta"),
            (torch.nested.nested_tensor([dense[0], dense[1, :2]]), "unbind"),
            (torch.quantize_per_tensor(dense, 0.5, 0, torch.qint8), "int_repr"),
            (torch.masked.masked_tensor(dense, dense > 2), "where"),
            (FakeTensorMode().from_tensor(dense), "data"),
            (torch._efficientzerotensor(3, 4), "data"),
            (Wrapper._make_wrapper_subclass(Wrapper, (3, 4)), "data"),
            (torch._to_functional_tensor(dense), "data"),
            (shrunk(dense.clone(), 0), "data"),
            (shrunk(dense.clone()[1:], 44), "data"),
        ]


@each_input
def test_unreadable_inputs_are_refused(call, key):
    for tensor, word in unreadable():
        for given in (tensor, [tensor]):
            with refused(TypeError, call.name, word):
                call(**{key: given})


@each_output
def test_unreadable_outputs_are_refused(call):
    for tensor, word in unreadable():
        with refused(TypeError, call.name, word):
            call(**{call.output: tensor})


def test_vmap_is_refused():
    with refused(TypeError, "sum", "data"):
        torch.vmap(tenfold.sum)(torch.tensor(X))


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.*:FutureWarning")
def test_tracing_is_refused():
    with refused(RuntimeError, "sum", "constant"):
        torch.jit.trace(lambda tensor: tenfold.sum(tensor), torch.tensor(X))
    from torch.fx.experimental.proxy_tensor import make_fx

    with refused(RuntimeError, "sum", "constant"):
        make_fx(lambda tensor: tenfold.sum(tensor))(torch.tensor(X))
