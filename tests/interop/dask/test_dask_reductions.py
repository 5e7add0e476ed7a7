"""Reductions of Dask arrays, against the exact oracles and the call in memory."""

import dask
import dask.array as da
import hostile
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, LAYOUTS, assert_same_bits, mask, values
from dask_arrays import OnDask, chunked, computed, no_computing, with_unknown_sizes
from oracle import Expected, check
from reductions import BY_NAME, VARIANCES, WEIGHTED, every_reduction

AXES = [None, 0, -1, 1, (2, 0), (1, -1), (0, 1, 2), ()]


@every_reduction
def test_every_type_and_form_of_axis(op):
    for seed, dtype in enumerate(op.dtypes):
        a = values((5, 3, 4), dtype, op.flavours[seed % len(op.flavours)], seed)
        a = LAYOUTS["swapped" if seed % 3 == 1 else "Fortran" if seed % 3 else "C"](a)
        check(OnDask.of(op, seed), a, AXES[seed % len(AXES)], keepdims=seed % 5 == 0)


@every_reduction
def test_scalars_and_axes_of_one_or_none(op):
    own = OnDask.of(op)
    for shape, axis in ((), None), ((), ()), ((1, 4, 1), (0, 2)), ((1,), 0), ((0, 3), 1):
        check(own, values(shape, "f4", op.flavours[0]), axis)
    for shape, axis in [] if op.orders else [((0, 3), 0), ((0, 0), None), ((2, 0, 3), (1, 2))]:
        check(own, np.zeros(shape, "f4"), axis)


@pytest.mark.parametrize("name", ["argmin", "argmax", "nanargmin", "nanargmax"])
@pytest.mark.parametrize("last", [False, True])
def test_ties_and_nan_go_by_the_index_in_the_whole(name, last):
    op = OnDask.of(BY_NAME[name].using(last=last))
    for seed, axis in enumerate([None, (0, 2), (2, 1), 1] * 2):
        check(op, values((4, 5, 6), "f4", "ties" if seed < 4 else "ties with gaps", seed), axis)


@every_reduction
def test_masks(op):
    if op.is_extreme:
        op = op.using(initial=0.5)
    op = OnDask.of(op.using(fill_value=-1) if op.gives_indices else op)
    a = values((4, 3, 5), "f8", op.flavours[0])
    for seed, shape in enumerate([(4, 3, 5), (5,), (4, 1, 5), ()]):
        where = mask(shape, seed=seed)
        check(op, a, AXES[seed + 2], where=where.astype("i2") if seed == 1 else where)


@pytest.mark.parametrize("op", WEIGHTED, ids=repr)
def test_weights(op):
    a, op = values((4, 3, 5), "f4", op.flavours[0]), OnDask.of(op)
    for shape, axis in [((4, 3, 5), None), ((3,), 1), ((4,), 0), ((1, 3, 1), (1, 2))] * 2:
        weights = op.rng.integers(0, 4, shape) / 2
        check(op, a, axis, weights=weights, where=mask((3, 5), 0.9))


@pytest.mark.parametrize("axis", [(1, 2), (2, 0), (-1, 1), (2, 0, 1)], ids=str)
def test_weights_in_the_shape_that_numpy_takes_for_several_axes(axis):
    rng, a = np.random.default_rng(0), np.arange(24.0).reshape(2, 3, 4)
    weights = rng.integers(1, 9, [a.shape[k] for k in axis])
    for given in (weights, chunked(weights, rng)):
        lazy = tenfold.mean(chunked(a, rng), axis, weights=given)
        np.testing.assert_allclose(computed(lazy), np.average(a, axis, weights), 1e-15)
        lazy = tenfold.group_reduce(chunked(a, rng), weights * 0, "mean", 1, axis, weights=given)
        np.testing.assert_allclose(computed(lazy).ravel(), np.average(a, axis, weights), 1e-15)


@pytest.mark.parametrize("shape", [(0,), (0, 0), (0, 3), (1,), (1, 1), (1, 3)], ids=str)
def test_operands_with_more_chunks_than_elements(shape):
    op = OnDask.of(BY_NAME["mean"])
    for axis in [None, 0, -1] * 5:
        check(op, np.ones(shape), axis, where=mask(shape[-1:]), weights=np.ones(shape))


@pytest.mark.parametrize(
    ("name", "options", "dtype"),
    [
        ("sum", {"initial": 5}, None),
        ("sum", {"initial": 5, "exact": True}, "f8"),
        ("nanprod", {"initial": -2}, None),
        ("nanmax", {"initial": 1.125}, None),
        ("mean", {"exact": True}, "f2"),
        ("nansum", {"exact": True}, BFLOAT16),
        ("var", {"ddof": 1}, "f8"),
        ("nanstd", {"ddof": 1.5}, None),
    ],
    ids=str,
)
def test_keywords(name, options, dtype):
    op, a = OnDask.of(BY_NAME[name].using(**options)), values((9, 4), "f4", "factors")
    for axis in (0, 1, None):
        check(op, a, axis, **({} if dtype is None else {"dtype": dtype}))


def test_positional_arguments_and_numpys_spellings():
    a = values((6, 4), "i1")
    x = da.from_array(a, 2)
    for call in (
        lambda v: tenfold.sum(v, 0, np.int16, None, True, 7, a > 0),
        lambda v: tenfold.sum(a=v, axis=np.int8(-1), keepdims=np._NoValue, where=None),
        lambda v: tenfold.sum(v, where=False, accumulate=np.False_),
        lambda v: tenfold.mean(v, 0, "i4"),
        lambda v: tenfold.min(v[:0], 0, initial=3),
        lambda v: tenfold.norm(v, 1, 1),
        lambda v: tenfold.var(v, 0, "f4", correction=1),
        lambda v: tenfold.sum(v[0, 0], axis=0),
    ):
        assert_same_bits(call(x).compute(), call(a))


@pytest.mark.parametrize("shape", [(6, 4), (0, 4), ()], ids=str)
def test_a_dask_operand_makes_the_call_lazy(shape):
    a, where = values(shape, "i4"), mask(shape)
    with no_computing():
        lazy = tenfold.sum(a, where=da.from_array(where, 3))
    assert_same_bits(computed(lazy), tenfold.sum(a, where=where))


@pytest.mark.parametrize("keyword", ["out", "accumulate", "mean"])
def test_a_keyword_that_does_not_apply_may_have_numpys_no_value(keyword):
    lazy = tenfold.var(da.from_array(np.array([1, 5]), 1), **{keyword: np._NoValue})
    assert lazy.compute() == 4


def test_minmax():
    rng, a = np.random.default_rng(0), values((5, 3, 4), "f2", "special")
    for axis in AXES:
        keywords = {"where": mask(4), "initial": 1} if axis in (0, 1) else {"keepdims": True}
        with no_computing():
            pair = tenfold.minmax(chunked(a, rng), axis, **keywords)
        assert type(pair) is tuple
        assert_same_bits([*map(computed, pair)], tenfold.minmax(a, axis, **keywords))


@pytest.mark.parametrize("axis", [None, 0, (2, 1), ()], ids=str)
def test_stats_sends_each_keyword_to_those_that_take_it(axis):
    a, where = values((5, 3, 4), "f4", "factors with gaps"), mask((3, 4), 0.9)
    ops = [
        BY_NAME["nansum"].using(initial=2, exact=True),
        BY_NAME["nanstd"].using(ddof=1),
        BY_NAME["nanargmax"].using(last=True),
        BY_NAME["norm-ord=1"],
        BY_NAME["nancount"],
    ]
    keywords = {key: value for op in ops for key, value in op.options.items()}
    names = [*(op.name for op in ops), "minmax"]
    x = chunked(a, np.random.default_rng(1))
    with no_computing():
        lazy = tenfold.stats(x, iter(names), axis, where=where, **keywords)
    (results,) = dask.compute(lazy, scheduler="sync")
    assert list(results) == names
    for op in ops:
        Expected(op, a, axis, where=where).check(results[op.name])
    assert_same_bits(results["minmax"], tenfold.minmax(a, axis, where=where, initial=2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_deep_trees_keep_the_bounds_on_hostile_values(dtype):
    for ops, makers in (
        (VARIANCES[:2], hostile.FOR_VARIANCE),
        ([BY_NAME["logsumexp"]], hostile.FOR_LOGSUMEXP),
        ([BY_NAME["sum-exact=True"], BY_NAME["nanmean-exact=True"]], hostile.FOR_SUMS),
    ):
        a = hostile.rows(makers, 200, dtype)
        for op in ops:
            with dask.config.set(split_every=2):
                lazy = op(da.from_array(a, (-1, 3)), axis=1)
            Expected(op, a, 1).check(computed(lazy))


@every_reduction
def test_unknown_chunk_sizes(op):
    a = values((12, 4), "f4", op.flavours[0])
    rows = np.isin(np.arange(12), [3, 4, 8, 10, 11])  # which leaves the first chunk empty
    x = da.from_array(a, (2, 4))[da.from_array(rows, 2)]
    for axis in (0, 1, None):
        with no_computing(), dask.config.set(split_every=2):
            lazy = op(x, axis=axis)
        Expected(op, a[rows], axis).check(computed(lazy))


def test_a_chunk_of_unknown_size_is_not_broadcast():
    x, other = da.ones(4), da.from_array(np.array([1, 0, 0, 0]))
    with pytest.raises(ValueError, match="sum: a chunk of where has shape"):
        computed(tenfold.sum(x[x > 0], where=other[other > 0]))


def test_operands_of_unknown_chunk_sizes():
    a, weights = values((7, 4), "f4"), np.arange(7.0)
    x = with_unknown_sizes(da.from_array(a, 3), 0)
    lazy = tenfold.mean(
        x, 0, where=(x > 0).rechunk({1: 2}), weights=with_unknown_sizes(da.arange(7.0, chunks=3), 0)
    )
    Expected(BY_NAME["mean"], a, 0, where=a > 0, weights=weights).check(computed(lazy))
    assert_same_bits(
        computed(tenfold.argmax(x, 1, where=mask(4))), tenfold.argmax(a, 1, where=mask(4))
    )


def test_results_are_dask_arrays_like_any_other():
    a = values((8, 6), "i2")
    x = da.from_array(a, (3, 2))
    centred = x - tenfold.min(x, 0).astype("i8")
    lazy = tenfold.max(centred, 1).persist(scheduler="sync")[1:7:2] + tenfold.sum(x, 1)[5]
    assert_same_bits(lazy.compute(), (a - a.min(0).astype("i8")).max(1)[1:7:2] + a[5].sum())


@pytest.mark.parametrize(
    ("declared", "actual"), [("f8", "f4"), ("f4", "f8"), ("f8", "i2"), ("i8", "?"), ("i2", "i8")]
)
@pytest.mark.parametrize("chunks", [2, -1])
def test_blocks_have_the_declared_type_whatever_the_chunks_have(declared, actual, chunks):
    a = np.arange(6).astype(actual)
    x = da.from_array(a, chunks).map_blocks(np.copy, dtype=declared)
    for call in (tenfold.sum, tenfold.max, lambda v: tenfold.group_reduce(v, [0, 1] * 3, "mean")):
        assert_same_bits(computed(call(x)), call(a.astype(declared)))


def test_chunks_of_several_types():
    x = da.arange(4.0, chunks=2).map_blocks(lambda c: c.astype("f4" if c[0] else "i2"), dtype="f8")
    assert_same_bits(computed(tenfold.mean(x)), np.float64(1.5))


def test_a_chunk_that_is_wider_than_declared_keeps_its_digits():
    x = da.from_array(np.array([1e9 + 1, -1e9]), 1).map_blocks(np.copy, dtype="f4")
    assert_same_bits(computed(tenfold.sum(x)), np.float32(1))
