"""An Accumulator with num_groups, against the exact oracles and group_reduce."""

import copy
import pickle
import sys

import numpy as np
import pytest
import tenfold
from arrays import BOOL, INTEGERS, LAYOUTS, assert_same_bits, values
from blocks import blocks_of, merged
from group_routes import ROUTES, assert_both_in_bounds, positive
from groups import check_groups, needs_a_fill_value
from indexing import many_indices
from reductions import BY_NAME, WEIGHTED, Reduction, every_reduction
from support import refused
from tenfold import Accumulator


class InBlocks(Reduction):
    """Stands in for a reduction before the oracle, and takes in blocks at random."""

    def grouped(self, a, labels, count, axis, weights=None, dtype=None):
        rng = np.random.default_rng(a.itemsize)
        listed = range(a.ndim) if axis is None else np.ravel(axis)
        parts = [
            Accumulator(self.name, axis, num_groups=count, dtype=dtype, **self.options)
            for _ in range(3)
        ]
        for index, offset in blocks_of(a.shape, axis, rng):
            parts[rng.integers(3)].update(
                a[index],
                offset,
                whole_shape=a.shape,
                labels=labels[tuple(index[k] for k in listed)],
                weights=None if weights is None else weights[index],
            )
        return merged(parts).result()


@every_reduction
def test_every_type_and_order_of_axes(op):
    shape, axes = (5, 3, 4), [0, -1, (2, 0), 1, (0, 1), None, (1, 2, 0)]
    for seed, dtype in enumerate(op.dtypes):
        own, axis = InBlocks(**vars(op)), axes[seed % len(axes)]
        if needs_a_fill_value(op, dtype) or seed % 3 == 0:
            own = own.using(fill_value=-1 if op.gives_indices else True if dtype == BOOL else 1)
        kind = INTEGERS[seed % len(INTEGERS)]
        grouped = shape if axis is None else [shape[k] for k in np.ravel(axis)]
        labels = np.random.default_rng(seed).integers(-(kind.kind == "i"), 4, grouped).astype(kind)
        a = values(shape, dtype, op.flavours[seed % len(op.flavours)], seed)
        layout = list(LAYOUTS.values())[seed % len(LAYOUTS)]
        check_groups(own, layout(a), layout(labels), 5, axis)


@pytest.mark.parametrize("op", WEIGHTED, ids=repr)
def test_weights_dtype_and_ddof(op):
    op = InBlocks(**vars(op if "mean" in op.name else op.using(ddof=1)))
    a, weights = values((40, 3), "f4", op.flavours[0]), np.arange(120).reshape(40, 3) % 4 / 2
    check_groups(op, a, np.arange(40) % 4 - 1, 4, 0, weights, "f2")


@pytest.mark.parametrize("pattern", ["uniform", "runs"])
@pytest.mark.parametrize("route", ROUTES)
def test_every_route(route, pattern):
    """Two pieces of the route's size, which follow one another."""
    n, count, columns, dtype, ops = ROUTES[route]
    labels = many_indices(pattern, 2 * n, count).copy()
    labels[n // 3 : n // 3 + 40] = -1
    cases = [(op, None) for op in ops] + [(BY_NAME["nanvar"], positive(2 * n, "f4", "factors"))]
    for op, weights in cases:
        op = op.using(fill_value=-1) if op.gives_indices else op
        a = positive((2 * n, columns), dtype, "ties" if op.orders else op.flavours[0])
        if "prod" in op.name:  # signs, whose product is the same in any order
            a = np.where(a > 1, -1, 1).astype(dtype)
        accumulator = Accumulator(op.name, 0, num_groups=count, threads=3, **op.options)
        for half in (slice(n), slice(n, None)):
            own = None if weights is None else weights[half]
            accumulator.update(a[half], labels=labels[half], weights=own)
        want = op.grouped(a, labels, count, weights=weights)
        assert_both_in_bounds(op, accumulator.result(), want, weights is not None, len(labels))


@pytest.mark.parametrize("name", ["argmax", "argmin-last=True"])
@pytest.mark.parametrize("route", ROUTES)
def test_every_route_places_a_block_in_the_whole(route, name):
    n, count, columns, dtype, _ = ROUTES[route]
    op, shape = BY_NAME[name].using(fill_value=-1), (n // 7, 14, columns)
    a, labels = values(shape, dtype, "ties"), many_indices("uniform", n // 7 * 14, count)
    labels = labels.reshape(shape[:2])
    accumulator = Accumulator(op.name, (0, 1), num_groups=count, threads=3, **op.options)
    for start in (7, 0):
        block = np.s_[:, start : start + 7]
        accumulator.update(a[block], start, whole_shape=shape, labels=labels[block])
    assert_same_bits(accumulator.result(), op.grouped(a, labels, count, (0, 1)))


def test_merged_pieces_follow_and_copies_are_independent():
    first = Accumulator(["argmax"], 0, num_groups=3, fill_value=-1).update([1, 5], labels=[0, 1])
    second = Accumulator(["argmax"], 0, num_groups=3, fill_value=-1).update([2, 5], labels=[0, 1])
    assert copy.copy(first).merge(second).result()["argmax"].tolist() == [2, 1, -1]
    assert first.result()["argmax"].tolist() == [0, 1, -1]
    assert first.update([0], labels=[2]).result()["argmax"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(("shape", "count"), [((0, 2), 3), ((4, 0), 3), ((4, 2), 0)], ids=str)
def test_nothing_to_group(shape, count):
    a, labels = np.ones(shape), np.full(shape[0], count - 1)
    for name in ("sum", "max", "var", "all"):
        accumulator = Accumulator(name, 0, num_groups=count).update(a, labels=labels)
        want = tenfold.group_reduce(a, labels, name, count)
        assert_same_bits(
            merged([Accumulator(name, 0, num_groups=count), accumulator]).result(), want
        )


def test_a_group_may_be_empty_until_the_result():
    accumulator = Accumulator("nanargmin", 0, num_groups=3).update([1.0, 2], labels=[0, 2])
    with refused(ValueError, "group 1", "empty", "fill_value"):
        accumulator.result()
    with refused(ValueError, "group 1", "All-NaN"):
        accumulator.update([np.nan], labels=[1]).result()
    assert accumulator.update([4.0], labels=[1]).result().tolist() == [0, 3, 1]


def test_its_size_counts_the_states():
    accumulator = Accumulator("sum", 0, num_groups=1000)
    assert sys.getsizeof(accumulator) < 1000
    assert sys.getsizeof(accumulator.update(np.ones((1, 50)), labels=[0])) >= 8 * 50 * 1000


@pytest.mark.parametrize(
    ("error", "word", "op", "keywords"),
    [
        (ValueError, "one", ["sum", "max"], {}),
        (ValueError, "one", "minmax", {}),
        (ValueError, "keepdims", "sum", {"keepdims": True}),
        (ValueError, "initial", "sum", {"initial": 0}),
        (ValueError, "negative", "sum", {"num_groups": -1}),
        (TypeError, "num_groups", "sum", {"num_groups": 2.0}),
        (ValueError, "ddof", "sum", {"ddof": 1}),
        (TypeError, "fill_value", "sum", {"fill_value": "none"}),
    ],
)
def test_bad_options(error, word, op, keywords):
    with refused(error, word):
        Accumulator(op, 0, **{"num_groups": 2, **keywords})


def test_labels_need_groups_and_an_axis():
    with refused(ValueError, "Accumulator", "num_groups"):
        Accumulator("sum").update([1], labels=[0])
    with refused(ValueError, "axis"):
        Accumulator("sum", (), num_groups=1).update([1], labels=0)
    with pytest.raises(MemoryError):
        Accumulator("sum", 0, num_groups=2**62).update([[1, 2]], labels=[0])


@pytest.mark.parametrize(
    ("error", "word", "changes"),
    [
        (ValueError, "labels", {"labels": None}),
        (ValueError, "labels", {"labels": [0, 1, 1]}),
        (TypeError, "labels", {"labels": [0.0, 1.0]}),
        (IndexError, 2, {"labels": [0, 2]}),
        (IndexError, 2**63, {"labels": np.array([0, 2**63], "u8")}),
        (ValueError, "where", {"where": [True, False, True]}),
        (ValueError, "weights", {"weights": [1, 2]}),
        (ValueError, "shape", {"chunk": [[1.0], [2.0]]}),
        (TypeError, "int64", {"chunk": [1, 2]}),
        (ValueError, "negative", {"offset": -1}),
    ],
)
def test_a_bad_piece_changes_nothing(error, word, changes):
    accumulator = Accumulator("mean", 0, num_groups=2).update([1.0, 2.0], labels=[1, 0])
    before = pickle.dumps(accumulator)
    with refused(error, word):
        accumulator.update(**{"chunk": [3.0, 4.0], "labels": [0, 1], **changes})
    assert pickle.dumps(accumulator) == before


@pytest.mark.parametrize("route", ROUTES)
def test_a_bad_last_label_changes_nothing(route):
    n, count, columns, dtype, _ = ROUTES[route]
    a, good = np.ones((n, columns), dtype), many_indices("uniform", n, count)
    accumulator = Accumulator("sum", 0, num_groups=count, threads=3)
    for _ in ("as the first piece", "as a later one"):
        before = pickle.dumps(accumulator)
        with refused(IndexError, count, n - 1):
            accumulator.update(a, labels=np.append(good[:-1], count))
        unchanged = pickle.dumps(accumulator) == before
        assert unchanged
        accumulator.update(a, labels=good)


@pytest.mark.parametrize("other", [{"num_groups": 3}, {"num_groups": None}, {"fill_value": 0}])
def test_only_the_same_groups_merge(other):
    accumulator = Accumulator("argmax", 0, num_groups=2).update([1, 2], labels=[1, 0])
    with refused(ValueError, "Accumulator", "merge"):
        accumulator.merge(Accumulator("argmax", 0, **{"num_groups": 2, **other}))
    assert accumulator.result().tolist() == [1, 0]


@pytest.mark.parametrize("name", ["min", "any", "nancount"])
def test_dtype_applies_wherever_it_does_in_group_reduce(name):
    a, labels = np.array([3, 1, 2]), np.array([0, 1, 0])
    total = Accumulator(name, 0, num_groups=2, dtype="f4").update(a, labels=labels)
    want = tenfold.group_reduce(a, labels, name, dtype="f4")
    assert_same_bits(pickle.loads(pickle.dumps(total)).result(), want)
