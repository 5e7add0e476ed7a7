"""embedding_bag, against exact sums of the rows that a plain loop gathers."""

import math
from fractions import Fraction
from itertools import pairwise

import exact
import numpy as np
import pytest
import tenfold
from arrays import (
    BOOL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    Fence,
    assert_same_bits,
    is_integral,
    native,
    plain,
    values,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import between, every_pattern, index_views, many_indices
from numpy.testing import assert_array_equal
from oracle import check_answers, numbers
from reductions import BY_NAME
from strategies import rarely, shapes, views

every_op = pytest.mark.parametrize("op", ["sum", "mean", "max"])


def answer(op, xs, dtype, weights):
    if not xs:
        return (0, 0) if dtype in COMPLEX else 0
    if weights is None:
        return BY_NAME[op].exact(xs, dtype)
    if op == "mean":
        return exact.mean(xs, dtype, weights)
    special = [x * w for x, w in zip(xs, weights, strict=True) if not math.isfinite(x.real)]
    return (
        sum(special) if special else exact.sum_product(xs, weights, result_type(op, dtype, weights))
    )


def result_type(op, dtype, weights):
    return (
        np.dtype("f8")
        if weights is not None and is_integral(dtype)
        else BY_NAME[op].result_type(dtype)
    )


def check_bags(
    table, indices, offsets=None, op="sum", weights=None, padding_index=None, **keywords
):
    result = tenfold.embedding_bag(table, indices, offsets, op, weights, padding_index, **keywords)
    n, dtype, indices = len(table), native(table.dtype), np.asarray(indices)
    if offsets is None:
        offsets = np.arange(len(indices)) * indices.shape[1]
    assert result.dtype == result_type(op, dtype, weights)
    assert result.shape == (len(offsets), *table.shape[1:])

    columns = numbers(plain(table).reshape(n, math.prod(table.shape[1:])).T)
    rows = [i % n for i in indices.ravel().tolist()]
    factors = None if weights is None else numbers(plain(weights).ravel())
    padding, answers = None if padding_index is None else padding_index % n, []
    for start, end in pairwise([*map(int, offsets), len(rows)]):
        bag = [i for i in range(start, end) if rows[i] != padding]
        ws = None if weights is None else [factors[i] for i in bag]
        answers += [answer(op, [column[rows[i]] for i in bag], dtype, ws) for column in columns]
    check_answers(answers, result, f"for {op} of a {table.dtype} table of shape {table.shape}")
    return result


def some_weights(size, dtype, flavour="", seed=0):
    """Not negative, and some of them zero."""
    w = np.random.default_rng(seed).uniform(-1, 9, size)
    return np.maximum(w, 0).astype(dtype)


@every_op
@settings(max_examples=60)
@given(data=st.data())
def test_random_views(op, data):
    n = data.draw(st.integers(1, 9))
    table = data.draw(views(BY_NAME[op].dtypes, (n, *data.draw(shapes(20, 31)))))
    shape, offsets = (data.draw(st.sampled_from([9, 2, 40, 1, 0])),), None
    if data.draw(rarely):
        shape = (data.draw(st.integers(0, 3)), *shape)
    else:
        starts = [0, *sorted(data.draw(st.lists(st.integers(0, shape[0]), max_size=4)))]
        offsets = data.draw(views(INTEGERS, (len(starts),), writable=True))
        offsets[...] = starts
    indices, weights = data.draw(index_views(shape, n, "raise")), None
    if op != "max" and data.draw(st.booleans()):
        weights = data.draw(views([*FLOATS, *INTEGERS[:2], BOOL], shape, fill=some_weights))
    arguments = table, indices, offsets, op, weights, data.draw(st.none() | st.integers(-n, n - 1))
    result = check_bags(*arguments)

    out = data.draw(views([result.dtype], result.shape, writable=True))
    assert tenfold.embedding_bag(*arguments, out=out) is out
    assert_same_bits(out, result)


@every_op
def test_every_type_and_layout(op):
    indices, offsets = between(-6, 5, 40, "i8", 0), np.array([0, 0, 1, 4, 4, 40])
    for dtype in BY_NAME[op].dtypes:
        table = values((6, 3), dtype, "special")
        for layout in LAYOUTS.values():
            check_bags(layout(table), layout(indices), layout(offsets), op)
        if op != "max":
            check_bags(table, indices, offsets, op, some_weights(40, "f8"))


@every_op
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_every_width_stays_inside_its_buffers(op, dtype):
    tables, positions, starts, factors, target = (Fence() for _ in range(5))
    # More than a prefetch would look ahead, and bags of 1, 2 and 16 rows whose means are exact.
    indices, offsets = positions.place(np.arange(19) % 3 - 1), starts.place(np.array([0, 1, 3]))
    weights = factors.place(np.ones(19, "f4"))
    for width in [*range(1, 70), 127, 128, 129, 257, 1031]:
        table = tables.place(between(1, 9, (3, width), "i1", width).astype(dtype))
        bags = np.split(table[indices].astype("f8"), offsets[1:])
        want = np.array([getattr(bag, op)(axis=0) for bag in bags]).astype(dtype)
        for w in [None] if op == "max" else [None, weights]:
            out = target.place(np.zeros_like(want))
            assert_same_bits(tenfold.embedding_bag(table, indices, offsets, op, w, out=out), want)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("c16")], ids=str)
@pytest.mark.parametrize(
    ("length", "width"), [(300, 37), (1024, 5), (4096, 67), (100_003, 9), (500_009, 1)]
)
def test_error_does_not_grow_with_a_bag(dtype, length, width):
    # Roundings that all lean one way, and values that a large one at the start would absorb.
    small = {2: 2.0**-14, 4: 2.0**-25}.get(dtype.itemsize, 2.0**-54)
    column = np.array([0.1, 1, small], dtype)
    table, indices = np.repeat(column[:, None], width, axis=1), np.zeros((2, length), "i1")
    indices[1], indices[1, 0] = 2, 1
    xs, bag_counts = numbers(column), [[length, 0, 0], [0, 1, length - 1]]
    for op, weight in ("sum", None), ("mean", None), ("sum", 0.3), ("mean", 0.3):
        weights = None if weight is None else np.full(indices.shape, weight)
        result = tenfold.embedding_bag(table, indices, None, op, weights, threads=3)
        scale = Fraction(1, length) if op == "mean" else Fraction(weight or 1)
        for row, counts in zip(result, bag_counts, strict=True):
            total = exact.sum_product([x.real for x in xs], counts, np.dtype("f8")).value * scale
            # A weighted mean is a quotient of two sums, each with a sum's bound.
            slack = total * exact.sum_bound(dtype) * (2 if weight and op == "mean" else 1)
            check_answers([exact.Near(total, slack)] * width, row.real, f"for {op}, {weight}")


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
def test_bags_around_block_and_tile_lengths(op, dtype):
    lengths = [31, 32, 33, 0, 64, 65, 1023, 1, 1024, 0, 1025, 500, 524, 1, 1]
    offsets = np.cumsum([0, *lengths[:-1]])
    table, indices = values((50, 3), dtype), between(0, 49, sum(lengths), "i8", 1)
    for padding_index in (None, 7):
        result = check_bags(table, indices, offsets, op, padding_index=padding_index)
        for bag, row in zip(np.split(indices, offsets[1:]), result, strict=True):
            assert_same_bits(
                tenfold.embedding_bag(table, [bag], None, op, None, padding_index)[0], row
            )


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("width", [5, 37, 300, 2100])
def test_float32_bits_do_not_depend_on_the_layout(op, width):
    table = values((400, width), "f4") * 2.0 ** between(-30, 30, (400, 1), "i1", 2).astype("f4")
    for length in (3, 90):
        indices = between(0, 399, (40, length), "i8", length)
        want = tenfold.embedding_bag(np.asfortranarray(table), indices, None, op)
        assert_same_bits(tenfold.embedding_bag(table, indices, None, op), want)
        out = np.empty_like(want, order="F")
        assert_same_bits(tenfold.embedding_bag(table, indices, None, op, out=out), want)


def test_float32_does_not_stall_at_2_to_the_24():
    indices = np.broadcast_to(np.int64(0), (1, 2**24 + 2**10))
    assert tenfold.embedding_bag(np.ones(1, "f4"), indices).tolist() == [indices.size]


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_widen_and_never_pass_through_floats(dtype):
    limits = np.iinfo(dtype)
    table = np.array([[limits.max, limits.min], [limits.max - 1, limits.min + 1]], dtype)
    for op in ("sum", "mean", "max"):
        check_bags(table, np.arange(303) % 2, [0, 1, 3], op)


@every_op
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_one_special_value_at_each_position(op, dtype):
    table = np.repeat(np.array([[-0.0], [np.nan], [np.inf], [-np.inf], [0.0]], dtype), 2, axis=1)
    for n in (1, 5, 35):
        check_bags(
            table, np.concatenate([np.eye(n, dtype=int) * row for row in range(5)]), None, op
        )
    check_bags(table, [[2, 3], [3, 3], [2, 2]], None, op)


@every_op
def test_padding_is_left_out_from_either_end(op):
    table = np.array([[-1.0, -2], [np.nan, np.inf], [-5, -8]])
    want = {"sum": [-6, -10], "mean": [-3, -5], "max": [-1, -2]}[op]
    for padding_index in (1, -2):
        for weights in [None] if op == "max" else [None, [[np.nan, 1, 1, 7], [1] * 4]]:
            arguments = [[1, 0, 2, -2], [1, -2, 1, 1]], None, op, weights, padding_index
            assert_same_bits(tenfold.embedding_bag(table, *arguments), np.array([want, [0.0, 0]]))


def test_weights_multiply():
    table, indices = np.array([2, np.nan, np.inf, 5]), [[0, 1], [0, 2], [0, 3], [0, 3], [0, 3]]
    weights = [[1, 0], [1, 0], [1, -1], [0, 0], [-3, 1]]
    sums, means = (
        tenfold.embedding_bag(table, indices, None, op, weights) for op in ("sum", "mean")
    )
    assert_array_equal(sums, [np.nan, np.nan, -3, 0, -1])
    assert_array_equal(means, [np.nan] * 4 + [0.5])


@every_op
def test_no_bags_and_empty_bags(op):
    table = np.ones((4, 3))
    for indices, offsets in ([], []), ([1, 2], []), (np.zeros((0, 5), int), None):
        assert tenfold.embedding_bag(table, indices, offsets, op).shape == (0, 3)
    for indices, offsets in ([], [0, 0]), (np.zeros((2, 0), int), None):
        for rows in (table, table[:0]):
            assert_same_bits(tenfold.embedding_bag(rows, indices, offsets, op), np.zeros((2, 3)))
    assert tenfold.embedding_bag(table[:, :0], [[99]], None, op).shape == (1, 0)


def test_narrow_indices_and_offsets():
    table, every = np.arange(300), np.arange(256, dtype="u1")
    assert_array_equal(tenfold.embedding_bag(table, every, every), table[:256])
    assert tenfold.embedding_bag(table, np.int8([[-128, -1]])) == 172 + 299
    assert tenfold.embedding_bag(table, table, np.int8([0, 127]), "max").tolist() == [126, 299]
    # 299 and 43 are the same uint8.
    assert tenfold.embedding_bag(table, np.uint8([[43]]), padding_index=299) == 43


def test_rows_pass_32_bits():
    table = np.broadcast_to(np.arange(3.0), (2**33, 3))
    result = tenfold.embedding_bag(table, [[2**32 + 1, 1, -1]], padding_index=1)
    assert result.tolist() == [[0, 2, 4]]


@every_pattern
@pytest.mark.parametrize(
    ("count", "bags", "width"), [(9001, 700, 33), (150_001, 50_000, 1), (900, 2, 400)]
)
def test_large_enough_for_threads(pattern, count, bags, width):
    table = between(-99, 99, (1000, width), "i1", 0).astype("f4")
    indices, weights = many_indices(pattern, count, 1000), between(1, 3, count, "i1", 1)
    # With a skewed pattern, a few bags are huge and many are empty.
    offsets = np.append(0, np.sort(many_indices(pattern, bags - 1, count)))
    filled, rows = np.diff(offsets, append=count) > 0, table[indices]
    for op, w, want in (
        ("sum", None, np.add.reduceat(rows, offsets)),
        ("sum", weights, np.add.reduceat(rows * weights[:, None], offsets)),
        ("max", None, np.maximum.reduceat(rows, offsets)),
    ):
        result = tenfold.embedding_bag(table, indices, offsets, op, w, threads=3)
        assert_same_bits(result, np.where(filled[:, None], want, 0))


@pytest.mark.parametrize("n", [8, 100_000])
@pytest.mark.parametrize("shared", ["table", "indices", "offsets", "weights"])
def test_out_overlapping_an_input_acts_as_a_copy(n, shared):
    order = np.arange(n)
    operands = {"table": order + 1, "indices": order[::-1].copy(), "offsets": order.copy()}
    if shared == "weights":
        operands["weights"] = order + 0.5
    want, out = tenfold.embedding_bag(**operands), operands[shared][::-1]
    assert tenfold.embedding_bag(**operands, out=out) is out
    assert_same_bits(out, want)
