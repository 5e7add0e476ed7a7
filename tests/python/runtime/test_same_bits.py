"""The same values, shape and strides give the same bits, however and wherever they are computed."""

import json
import math
from functools import cache
from operator import itemgetter

import numpy as np
import pytest
import tenfold
from arrays import FLOATS, LAYOUTS, assert_same_bits, bits, spaced, values
from fingerprint import cancelling, samples, with_operands
from indexed_calls import FAMILIES
from reductions import every_reduction
from support import HERE, python

ISAS = tenfold.info()["available_isas"]


def test_the_inputs_show_a_change_of_order():
    a = cancelling(1000)
    assert len({np.cumsum(a)[-1], np.cumsum(a[::-1])[-1], math.fsum(a)}) > 1


@every_reduction
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((1_000_003,), [None]),
        ((300_007, 3), [0, 1]),
        ((3, 300_007), [0, 1]),
        ((1031, 1033), [0, 1]),
        ((67, 13, 1201), [1, (0, 2)]),
    ],
    ids=str,
)
def test_any_thread_count(op, shape, axes):
    for a in samples(op, shape, "f8"):
        for axis in axes:
            want = op(a, axis=axis, threads=1)
            for threads in range(2, 9):
                assert_same_bits(op(a, axis=axis, threads=threads), want)


@every_reduction
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [("f8", "Fortran"), ("f8", "odd pitch"), ("f4", "reversed"), ("f2", "C"), ("i8", "swapped")],
)
def test_any_thread_count_in_other_layouts(op, dtype, layout):
    *_, a = samples(op, (1201, 601), dtype)
    a = LAYOUTS[layout](a)
    for axis in (None, 0, 1):
        want = op(a, axis=axis, threads=1)
        for threads in (2, 7):
            assert_same_bits(op(a, axis=axis, threads=threads), want)


@pytest.mark.parametrize("dtype", ["f4", "c8", "c16"])
@pytest.mark.parametrize("name", ["multiply", "add", "subtract", "divide"])
def test_arithmetic_at_any_thread_count(name, dtype):
    function = getattr(tenfold, name)
    a, b = values((1031, 517), dtype), values((1031, 1), dtype, seed=1)
    want = function(a, b, threads=1)
    for threads in range(2, 9):
        assert_same_bits(function(a, b, threads=threads), want)


@pytest.mark.parametrize("family", FAMILIES)
def test_indexing_at_any_thread_count(family):
    for name, call in family():
        distinct = len({bits(call(threads=threads)) for threads in (1, 2, 3, 8)})
        assert distinct == 1, name


@every_reduction
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_any_address(op, dtype):
    offsets = [k * dtype.itemsize for k in range(1, 16)] + [1, 3]
    for shape in ((5, 1031), (259, 3), (37, 67)):
        for a in samples(op, shape, dtype):
            copies = [spaced(a, a.itemsize, offset) for offset in offsets]
            for axis in (None, 0, 1):
                want = op(spaced(a, a.itemsize), axis=axis)
                for copy in copies:
                    assert_same_bits(op(copy, axis=axis), want)


@every_reduction
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((300, 3), 1),
        ((300, 16), 1),
        ((300, 17), 1),
        ((300, 1031), 1),
        ((9, 100_003), 1),
        ((300, 67, 3), 1),
        ((9, 1031, 37), 1),
        ((300, 5, 3, 19), (1, 3)),
    ],
    ids=str,
)
def test_any_batch(op, dtype, shape, axis):
    for a in samples(op, shape, dtype):
        whole = op(a, axis=axis)
        for batch in (np.s_[:1], np.s_[5:6], np.s_[-1:], np.s_[1:8], np.s_[2:4], np.s_[3:]):
            assert_same_bits(op(a[batch], axis=axis), whole[batch])
        if a.ndim == 2:
            assert_same_bits(op(a[5]), whole[5])


@pytest.mark.parametrize("shape", [(200_003, 3), (3, 200_003), (773, 787)], ids=str)
def test_any_thread_count_with_operands(shape):
    for call in with_operands(shape, "f8").values():
        for axis in (None, 0, 1):
            want = call(np.asarray, axis=axis, threads=1)
            for threads in (2, 7):
                assert_same_bits(call(np.asarray, axis=axis, threads=threads), want)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(300, 3), (300, 17), (9, 10_007), (9, 259, 37)], ids=str)
def test_any_batch_and_address_with_operands(dtype, shape):
    for call in with_operands(shape, dtype).values():
        whole = call(np.asarray, axis=1)
        for batch in (np.s_[:1], np.s_[-1:], np.s_[1:8], np.s_[3:]):
            assert_same_bits(call(itemgetter(batch), axis=1), whole[batch])
        for offset in (1, 8, 40):
            assert_same_bits(call(lambda a, at=offset: spaced(a, a.itemsize, at), axis=1), whole)


@cache
def fingerprint(isa):
    return json.loads(python(HERE / "fingerprint.py", TENFOLD_ISA=isa).stdout)


@pytest.mark.parametrize("isa", [isa for isa in ISAS if isa != tenfold.info()["isa"]])
def test_any_instruction_set(isa):
    # The other tests hold the active instruction set to the oracle; this extends that to the rest.
    assert fingerprint(isa) == fingerprint(tenfold.info()["isa"])


def test_a_scattered_row_does_not_depend_on_its_batch():
    rng = np.random.default_rng(3)
    a, indices = rng.standard_normal((17, 100_000)), rng.integers(0, 10, (17, 100_000))
    whole = tenfold.scatter_along_axis(np.zeros((17, 10)), indices, a, 1, "sum")
    alone = tenfold.scatter_along_axis(np.zeros((1, 10)), indices[:1], a[:1], 1, "sum")
    assert_same_bits(alone, whole[:1])


@pytest.mark.parametrize("groups", [10_000, 16_384])
def test_a_fill_value_does_not_change_other_groups(groups):
    labels = np.arange(40 * groups) // 40
    a = np.random.default_rng(4).standard_normal(len(labels))
    filled = tenfold.group_reduce(a, labels, "sum", fill_value=0)
    assert_same_bits(filled, tenfold.group_reduce(a, labels, "sum"))
