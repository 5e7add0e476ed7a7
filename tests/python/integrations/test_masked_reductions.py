"""np.ma arrays in the reductions, stats, groups and Accumulator."""

import copy
import decimal
import pickle
import tracemalloc

import numpy as np
import pytest
import tenfold
from calls import each_input, leaves
from gaps import OPS, assert_masked, expected, expected_groups, sample
from support import refused
from tenfold._integrations.containers.reduce import emptiness
from tenfold._reduce.operations import OPERATIONS

every_op = pytest.mark.parametrize("op", OPS)
LABELS = np.array([3, 1, 0, 3])
DOWN = np.ma.array([[1, 9], [3, 9]], mask=[[0, 1], [0, 1]])


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        (op, t)
        for op in OPS
        for t in ("f8", "f4", ">f2", "i8", "u1", "?")
        if (op, t) != ("ptp", "?")
    ],
)
def test_every_reduction(op, dtype):
    values, gaps = sample(dtype=dtype)
    masked = np.ma.array(values, mask=gaps)
    for axis in (None, 0, -1, (2, 0), ()):
        want = expected(op, values, gaps, axis)
        assert_masked(getattr(tenfold, op)(masked, axis), want)
        assert_masked(tenfold.stats(masked, op, axis)[op], want)
    assert_masked(
        getattr(tenfold, op)(masked.T, 1, keepdims=True)[:, 0].T, expected(op, values, gaps, 1)
    )
    assert_masked(getattr(tenfold, op)(masked[1]), expected(op, values[1], gaps[1]))


@pytest.mark.parametrize("op", ["sum", "prod", "mean", "min", "max", "any", "all", "var", "std"])
def test_the_answers_are_numpys(op):
    masked = np.ma.array(sample(dtype="i4")[0], mask=sample()[1])
    options = {"ddof": 1} if op in ("var", "std") else {}
    for axis in range(3):
        got, want = (
            getattr(tenfold, op)(masked, axis, **options),
            getattr(masked, op)(axis, **options),
        )
        assert got.mask.tolist() == want.mask.tolist()
        np.testing.assert_allclose(got.compressed(), want.compressed(), 1e-15)
    assert tenfold.mean(DOWN, 0).tolist() == [2, None]


@every_op
def test_nan_is_a_value_except_to_the_nan_forms(op):
    values = np.array([[np.nan, 2, 1], [np.nan, 7, np.nan], [0, 4, 0], [-np.inf, 1, -np.inf]])
    gaps = np.broadcast_to([False, True, False], values.shape)
    got = getattr(tenfold, op)(np.ma.array(values, mask=gaps), 1)
    assert_masked(got, expected(op, values, gaps, 1))


@each_input
def test_a_mask_that_hides_nothing_changes_nothing(call, key):
    for mask in (np.ma.nomask, False):
        got = call(**{key: np.ma.array(call.arrays[key], mask=mask)})
        for own, plain in zip(leaves(got), leaves(call()), strict=True):
            assert not np.ma.is_masked(own[[0, 2]] if "labels" in call.arrays else own)
            np.testing.assert_array_equal(np.ma.getdata(own), plain, strict=True)


def test_all_reductions_at_once():
    values, gaps = sample()
    results = tenfold.stats(np.ma.array(values, mask=gaps), [*OPS, "minmax"], 0)
    for op in OPS:
        assert_masked(results[op], expected(op, values, gaps, 0))
    for pair in results["minmax"], tenfold.minmax(np.ma.array(values, mask=gaps), 0):
        assert [end.tolist() for end in pair] == [results["min"].tolist(), results["max"].tolist()]
    assert not np.shares_memory(results["min"], results["minmax"][0])


@every_op
def test_where_and_its_own_mask(op):
    (values, gaps), where = sample(), np.ma.array([1, 0, 1, 1, 1], mask=[0, 0, 0, 1, 0])[:, None]
    got = getattr(tenfold, op)(np.ma.array(values, mask=gaps), 1, where=where)
    assert_masked(got, expected(op, values, gaps | (where.filled(0) == 0), 1))


@pytest.mark.parametrize("op", ["mean", "nanmean", "var", "nanstd"])
def test_a_missing_weight_drops_its_element(op):
    values, gaps = sample()
    weights = np.ma.array([2, 1, np.nan, 3], mask=[0, 0, 1, 0])
    spread, masked = weights[:, None, None], np.ma.array(values, mask=gaps)
    want = expected(op, values, gaps | spread.mask, 0, spread.data)
    assert_masked(getattr(tenfold, op)(masked, 0, weights=weights), want)
    assert_masked(tenfold.Accumulator(op, 0).update(masked, weights=weights).result(), want)
    assert_masked(tenfold.group_reduce(masked, [0] * 4, op, weights=weights)[0], want)
    assert tenfold.mean([1, 3, np.nan, 1], weights=weights) == 8 / 6


def test_a_masked_mean_to_measure_from():
    assert tenfold.var(DOWN, 0, mean=tenfold.mean(DOWN, 0, keepdims=True)).tolist() == [1, None]


def test_initial_and_fill_value_stand_in_for_nothing():
    assert tenfold.max(DOWN, 0, initial=2).tolist() == [3, 2]
    assert tenfold.sum(DOWN, 0, initial=2).tolist() == [6, 2]
    assert tenfold.argmax(DOWN, 0, fill_value=-1).tolist() == [1, -1]
    assert tenfold.mean(DOWN, 0, dtype=int).tolist() == [2, None]
    assert tenfold.max(DOWN[:0], 0).tolist() == [None, None]


def test_lists_and_array_methods():
    class Variable:
        reads = 0

        def __array__(self, dtype=None, copy=None):
            Variable.reads += 1
            return DOWN

    assert tenfold.sum(Variable(), 0).tolist() == [4, None]
    assert Variable.reads == 1
    assert tenfold.sum([Variable(), DOWN, [[1, 0], [0, 5]]], 0).tolist() == [[3, 0], [6, 5]]
    assert tenfold.max([[[[[[2**53 + 1, np.ma.masked]]]]]]) == 2**53 + 1


@every_op
def test_a_masked_out_receives_the_mask(op):
    values, gaps = sample()
    masked, function = np.ma.array(values, mask=gaps), getattr(tenfold, op)
    out = np.ma.masked_all((5, 3), function(masked, 0).dtype)
    assert function(masked, 0, out=out) is out
    assert_masked(out, expected(op, values, gaps, 0))
    function(np.ones(values.shape), 0, out=out)
    assert not out.mask.any()


def test_a_plain_out_is_refused_only_if_it_would_need_a_mask():
    out = np.full(2, 7.0)
    for function in (tenfold.sum, tenfold.mean, tenfold.max):
        with refused(ValueError, function.__name__, "np.ma"):
            function(DOWN, 0, out=out)
    assert out.tolist() == [7, 7]
    assert tenfold.mean(DOWN, 1, out=out).tolist() == [1, 3]
    with refused(ValueError, "sum", "shape"):
        tenfold.sum(DOWN, 0, out=np.ma.zeros(3))


def test_accumulating_leaves_out_what_is_masked_on_either_side():
    total = np.ma.array([50, 60, 70], mask=[1, 0, 1])
    piece = np.ma.array([[1, 2, 3]], mask=[[0, 1, 1]])
    assert tenfold.sum(piece, 0, out=total, accumulate=True).tolist() == [1, 60, None]
    assert tenfold.mean(piece, 0, out=np.ones(3), accumulate=True).tolist() == [2, 1, 1]


@pytest.mark.parametrize("op", ["mean", "max", "std", "argmin", "minmax"])
def test_neither_values_nor_mask_are_copied(op):
    masked = np.ma.array(np.ones((1024, 1024), "f4"), mask=False)
    masked[:, 5] = np.ma.masked
    getattr(tenfold, op)(masked, 0)
    tracemalloc.start()
    getattr(tenfold, op)(masked, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < masked.size // 8


@every_op
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_groups(op, dtype):
    values, gaps = sample(dtype=dtype)
    masked, want = np.ma.array(values, mask=gaps), expected_groups(op, values, gaps, LABELS, 4)
    assert_masked(tenfold.group_reduce(masked, LABELS, op), want)
    state = tenfold.Accumulator(op, 0, num_groups=4)
    state.update(masked[:3], labels=LABELS[:3]).update(masked[3:], labels=LABELS[3:])
    assert_masked(state.result(), want)


def test_a_missing_label_drops_its_element():
    for dtype in ("i1", "u1", "u8"):
        labels = np.ma.array([0, 99, 1], mask=[0, 1, 0], dtype=dtype)
        assert tenfold.group_reduce([1, 2, 4], labels, "sum").tolist() == [1, 4]
        state = tenfold.Accumulator("sum", num_groups=2).update([1, 2, 4], labels=labels)
        assert state.result().tolist() == [1, 4]


@pytest.mark.parametrize("op", ["sum", "max", "mean"])
def test_fill_value_is_for_groups_with_no_member(op):
    got = tenfold.group_reduce(DOWN[0], [0, 2], op, fill_value=-1)
    assert got.tolist() == [1, -1, None]


def test_pieces_merges_and_pickles():
    values, gaps = sample()
    masked = np.ma.array(values, mask=gaps)
    first = tenfold.Accumulator(OPS, 0).update(masked[:2])
    before = copy.copy(first)
    second = pickle.loads(pickle.dumps(tenfold.Accumulator(OPS, 0).update(masked[2:], 2)))
    total = tenfold.Accumulator(OPS, 0).merge(first).merge(second)
    first.update(np.ones((1, 5, 3)))
    for op in OPS:
        assert_masked(total.result()[op], expected(op, values, gaps, 0))
        assert_masked(before.result()[op], expected(op, values[:2], gaps[:2], 0))
        assert not first.result()[op].mask.any()


def test_blocks_of_a_whole_with_more_groups_than_it_is_long():
    block = np.ma.array([[4, 8], [6, 7]], mask=[[0, 1], [0, 0]])
    state = tenfold.Accumulator("argmax", num_groups=9)
    state.update(block, 1, labels=[[0, 8], [0, 5]], whole_shape=(2, 3))
    assert state.result().tolist() == [4, *[None] * 4, 5, *[None] * 3]


def test_a_refused_piece_changes_nothing():
    state = tenfold.Accumulator("sum", 0).update(DOWN)
    with refused(TypeError, "Accumulator", "float64"):
        state.update(np.ma.ones((1, 2)))
    assert state.result().tolist() == [4, None]


def test_errors_name_the_function():
    with refused(np.exceptions.AxisError, "max", 2):
        tenfold.max(DOWN, 2, out=np.ma.zeros(2))
    with refused(TypeError, "mean", "where", "float64"):
        tenfold.mean(DOWN, where=[0.5, 1])
    with refused(ValueError, "mean", "where", "(3,)"):
        tenfold.mean(DOWN, where=[1, 1, 1])
    with refused(ValueError, "stats", "ddof"):
        tenfold.stats(DOWN, ["min", "max"], 0, ddof=1)
    with refused(ValueError, "group_reduce", "'minmax'"):
        tenfold.group_reduce(DOWN, [0, 0], "minmax")
    with refused(TypeError, "colour"):
        tenfold.sum(DOWN, colour=1)


@every_op
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_pieces_fill_the_same_groups(op, dtype):
    masked = np.ma.array([1, 2], dtype, mask=[0, 1])
    state = tenfold.Accumulator(op, 0, num_groups=3, fill_value=1).update(masked, labels=[0, 1])
    whole = tenfold.group_reduce(masked, [0, 1], op, 3, fill_value=1)
    assert state.result().tolist() == whole.tolist()
    assert whole[2] == 1


@pytest.mark.parametrize(
    ("given", "words"),
    [([1, None], ["None", "np.ma.masked"]), ([decimal.Decimal(1)], ["Decimal", "float"])],
)
def test_objects_are_shown_with_a_way_out(given, words):
    with refused(TypeError, "sum", "object", *words):
        tenfold.sum(given)


def test_text_labels_are_refused_with_a_way_out():
    with refused(TypeError, "group_reduce", "labels", "np.unique"):
        tenfold.group_reduce([1, 2], ["a", "b"], "sum")


def test_a_new_reduction_may_give_nan_for_nothing(monkeypatch):
    monkeypatch.setattr(emptiness, "_identity_of", lambda _: np.nan)
    reduction = emptiness.Reduction(OPERATIONS["norm"], {}, False, False)
    assert reduction.like_nothing(np.array([0, np.nan, 1])).tolist() == [False, True, False]
