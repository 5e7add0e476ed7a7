"""Tensors in and out of every function. NumPy arrays of the same values give the answers."""

import gc
import pickle
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
import tenfold
import torch
from calls import X, each_call, each_input, each_output, leaves, record_addresses
from support import refused
from torch.multiprocessing.reductions import StorageWeakRef

TYPES = [np.dtype(code) for code in (*"?bhilBHILefdFD", ml_dtypes.bfloat16)]


def tensor_of(array):
    if array.dtype == ml_dtypes.bfloat16:
        return torch.tensor(array.astype(np.float32)).bfloat16()
    return torch.tensor(array)


def assert_same_tensors(actual, expected, keeps_uint64=False):
    for got, wanted in zip(leaves(actual), map(np.asarray, leaves(expected)), strict=True):
        if wanted.dtype == np.uint64 and not keeps_uint64:
            wanted = wanted.astype(np.int64)
        assert type(got) is torch.Tensor
        assert not got.requires_grad
        torch.testing.assert_close(got, tensor_of(wanted), rtol=0, atol=0, equal_nan=True)


@each_input
def test_any_tensor_is_read_in_place_and_gives_tensors(call, key, monkeypatch):
    tensor, addresses = tensor_of(call.arrays[key]), record_addresses(monkeypatch)
    result = call(**{key: tensor})
    assert tensor.data_ptr() in addresses
    if call.output == "target":
        np.testing.assert_array_equal(result, call(), strict=True)
    else:
        assert_same_tensors(result, call())
    assert tensor._version == 0
    assert tensor.resize_(1000).shape == (1000,)


@each_output
def test_outputs_are_written_in_place_and_returned(call):
    tensors = {key: tensor_of(array) for key, array in call.arrays.items()}
    for inputs in ({}, tensors):
        output = tensor_of(call.fresh_output())
        address = output.data_ptr()
        assert call(**inputs | {call.output: output}) is output
        assert output.data_ptr() == address
        assert_same_tensors(output, call())
        assert output.resize_(1000).shape == (1000,)
    array = call.fresh_output()
    assert call(**tensors | {call.output: array}) is array
    np.testing.assert_array_equal(array, call())


@each_call
def test_every_type_acts_as_numpy_s(call):
    accepted = 0
    for dtype in TYPES:
        arrays = {
            key: array.astype(dtype) if array.dtype in (np.float32, np.uint8) else array.copy()
            for key, array in call.arrays.items()
        }
        tensors = {key: tensor_of(array) for key, array in arrays.items()}
        try:
            expected = call(**arrays)
        except TypeError:
            with pytest.raises(TypeError):
                call(**tensors)
        else:
            assert_same_tensors(call(**tensors), expected, keeps_uint64=dtype == np.uint64)
            accepted += 1
    assert accepted >= 2


@each_call
def test_nothing_is_kept_or_leaked(call):
    tensors = {key: tensor_of(array) for key, array in call.arrays.items()}
    if call.output == "out":
        tensors["out"] = tensor_of(call.fresh_output())
    counts = [sys.getrefcount(tensor) for tensor in tensors.values()]
    call(**tensors)
    with pytest.raises(TypeError):
        call(**tensors | {call.inputs[-1]: object()})
    assert [sys.getrefcount(tensor) for tensor in tensors.values()] == counts
    storages = [StorageWeakRef(tensor.untyped_storage()) for tensor in tensors.values()]
    tensors.clear()
    assert all(storage.expired() for storage in storages)


def test_a_result_has_memory_of_its_own():
    tensor = tensor_of(X)
    result, reference = tenfold.sum(tensor, ()), weakref.ref(tensor)
    tensor.zero_()
    del tensor
    gc.collect()
    assert reference() is None
    assert result.add_(1).tolist() == (X + 1).tolist()
    assert tenfold.sum(result).add_(1) == X.sum() + 13


def test_views_too_large_to_copy():
    table = tensor_of(X).bfloat16()[1].expand(2**50, 4)
    rows = torch.tensor([2**49, 7])
    assert tenfold.take(table, rows, 0).tolist() == [X[1].tolist()] * 2
    assert tenfold.gather_nd(table, rows[None, :1]).tolist() == [X[1].tolist()]
    assert tenfold.embedding_bag(table, rows[None]).tolist() == [(2 * X[1]).tolist()]


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t.permute(3, 0, 2, 1),
        lambda t: t[1:, ::2, 1, 1::3],
        lambda t: t.contiguous(memory_format=torch.channels_last),
        lambda t: t.unfold(3, 3, 1),
        lambda t: t.diagonal(1, 2, 3),
        lambda t: t[1, 2, 3, 4],
        lambda t: t[:, 3:],
        lambda t: t.new_empty(0),
        lambda t: t.share_memory_(),
        lambda t: torch.nn.Parameter(t, requires_grad=False),
        lambda t: t.as_subclass(type("Subclass", (torch.Tensor,), {})),
    ],
)
def test_views_and_subclasses(view):
    tensor = view(torch.arange(120.0).reshape(2, 3, 4, 5))
    assert_same_tensors(tenfold.add(tensor, 1), tensor.numpy() + np.float32(1))


def test_an_output_may_be_strided_or_overlap():
    tensor = torch.arange(6.0)
    tenfold.add(tensor[:-1], 10, out=tensor[1:])
    assert tensor.tolist() == [0, 10, 11, 12, 13, 14]
    tenfold.sum(X, 1, out=tensor[::2], accumulate=True)
    assert tensor.tolist() == [10, 10, 33, 12, 36, 14]
    with pytest.raises(ValueError, match="sum"):
        tenfold.sum(X, 1, out=torch.zeros(1).expand(3))


def test_writing_leaves_a_lazy_clone_alone():
    tensor = torch.zeros(3)
    clone = tensor._lazy_clone()
    tenfold.sum(X, 1, out=tensor)
    assert (tensor.tolist(), clone.tolist()) == ([10, 22, 23], [0, 0, 0])


@pytest.mark.parametrize("dtype", [torch.uint64, np.uint64, np.dtype("u8"), "uint64", "Q"])
def test_uint64_stays_if_it_is_asked_for(dtype):
    small = torch.tensor([200, 100], dtype=torch.uint8)
    assert tenfold.sum(small).dtype == torch.int64
    assert tenfold.sum(small, dtype=dtype).dtype == torch.uint64
    assert tenfold.Accumulator("sum", dtype=dtype).update(small).result().dtype == torch.uint64


@pytest.mark.parametrize(
    "make",
    [
        list,
        lambda v: torch.tensor(v, dtype=torch.uint64),
        lambda v: np.array(v, np.ulonglong),
        lambda v: np.array(v, ">u8"),
        lambda v: memoryview(np.array(v, np.uint64)),
    ],
)
def test_uint64_data_never_turns_negative(make):
    data, kept = make([2**63 + 1, 2**63 + 2]), torch.tensor([False, True])
    assert tenfold.take(data, torch.tensor([1])).tolist() == [2**63 + 2]
    assert tenfold.stats(data, ["sum"], where=kept)["sum"].item() == 2**63 + 2
    assert tenfold.Accumulator("max").update(data, where=kept).result().item() == 2**63 + 2


@pytest.mark.parametrize("dtype", TYPES[1:], ids=str)
def test_torch_types_as_dtype(dtype):
    named, data = getattr(torch, dtype.name), X.astype(np.int32)
    expected, keeps = data.sum(0).astype(dtype), dtype == np.uint64
    assert_same_tensors(tenfold.sum(tensor_of(data), 0, named), expected, keeps)
    accumulator = tenfold.Accumulator("sum", 0, dtype=named).update(tensor_of(data))
    assert_same_tensors(accumulator.result(), expected, keeps)
    np.testing.assert_array_equal(tenfold.sum(data, 0, dtype=named), expected, strict=True)


def test_types_that_tenfold_lacks_are_refused():
    with refused(TypeError, "sum", "torch.float8_e5m2"):
        tenfold.sum(X, dtype=torch.float8_e5m2)
    with refused(TypeError, "sum", "torch.float8_e5m2"):
        tenfold.sum(torch.zeros(2).to(torch.float8_e5m2))


def test_types_that_torch_lacks_come_back_from_numpy():
    names = np.array(["cat", "dog"])
    assert tenfold.take(names, torch.tensor([1, 0])).tolist() == ["dog", "cat"]
    assert tenfold.take(names, torch.tensor(1)) == "dog"


def test_tensors_as_numbers():
    two = torch.tensor(2)
    assert tenfold.sum(X, two - 1, initial=two.bfloat16()).tolist() == [12, 24, 25]
    assert tenfold.take(X, [99], mode="fill", fill_value=two).tolist() == [2]
    assert tenfold.sum_to_shape(X, torch.Size([4])).tolist() == X.sum(0).tolist()


def test_lists_of_tensors_give_numpy():
    rows = [torch.tensor([1, 2j]).conj(), torch.tensor([3, 4j])]
    assert tenfold.sum([rows], 1).tolist() == [[4, 2j]]
    assert rows[1].resize_(1000).shape == (1000,)
    halves = tenfold.sum(tuple(tensor_of(X).bfloat16()), 0)
    np.testing.assert_array_equal(halves, X.sum(0).astype(ml_dtypes.bfloat16), strict=True)
    assert tenfold.mean([torch.tensor(1.0), 2, np.float32(6)]) == 3
    assert tenfold.take(X, [torch.tensor(5), 0]).tolist() == [9, 3]
    with refused(TypeError, "take"):
        tenfold.take(X, [torch.tensor(5.0).bfloat16()])


def test_an_accumulator_remembers_tensors():
    tensors = tenfold.Accumulator(["sum", "minmax"], 0).update(tensor_of(X.astype(np.uint8)))
    merged = tenfold.Accumulator(["sum", "minmax"], 0).update(X.astype(np.uint8)).merge(tensors)
    expected = (
        2 * X.sum(0).astype(np.int64),
        *(f(X, 0).astype(np.uint8) for f in (np.min, np.max)),
    )
    assert_same_tensors(pickle.loads(pickle.dumps(merged)).result(), expected)
