"""Accumulators that are given both plain pieces and masked ones."""

import copy
import itertools
import pickle
import sys

import numpy as np
import pytest
import tenfold
from gaps import OPS, assert_masked, expected, expected_groups, sample
from support import refused

every_op = pytest.mark.parametrize("op", OPS)
DOWN = np.ma.array([[1, 9], [3, 9]], mask=[[0, 1], [0, 1]])
LONG = 2**16  # rows, which are more than an accumulator keeps a copy of


def every_way(op, pieces, **options):
    """The results for each order of the pieces: by updates, and by merges of pickles."""
    for order in itertools.permutations(pieces):
        updated, merged = (tenfold.Accumulator(op, 0, **options) for _ in range(2))
        for piece in order:
            part = tenfold.Accumulator(op, 0, **options).update(**piece)
            updated.update(**piece)
            merged.merge(pickle.loads(pickle.dumps(part)))
        yield from (updated.result(), pickle.loads(pickle.dumps(merged)).result())


def test_plain_pieces_mix_with_masked_ones():
    plain = tenfold.Accumulator(["sum", "min"], 0).update([[5, 0]])
    for state in (
        copy.copy(plain).update(DOWN),
        tenfold.Accumulator(["sum", "min"], 0).update(DOWN).merge(plain),
    ):
        assert [x.tolist() for x in state.result().values()] == [[9, 0], [1, 0]]


@every_op
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_plain_pieces_under_where_come_before_masked_ones(op, dtype):
    values, gaps = sample(dtype=dtype)
    masked = np.ma.array(values[2:], mask=gaps[2:])
    plain = tenfold.Accumulator(op, 0).update(values[:1], where=~gaps[:1])
    plain.update(values[1:2], where=False)
    for state in (
        copy.copy(plain).update(masked),
        tenfold.Accumulator(op, 0).update(masked, 2).merge(plain),
    ):
        assert_masked(state.result(), expected(op, values, gaps, 0))


def test_plain_pieces_count_towards_ddof():
    last = np.ma.array([[3.0, 3, 3]], mask=[[0, 1, 0]])
    state = tenfold.Accumulator("var", 0, ddof=1).update(np.ones((1, 3)), where=[1, 1, 0])
    assert state.update(last).result().tolist() == [2, None, None]
    state = tenfold.Accumulator("var", 0, ddof=1).update(np.ones((1, 3)))
    assert state.update(last).result().tolist() == [2, None, 2]


@pytest.mark.parametrize("op", ["nanmean", "nanmax", "nanvar", "mean", "std"])
@pytest.mark.parametrize("rows", [1, LONG])
def test_plain_pieces_that_nan_weights_or_labels_leave_out(op, rows):
    first, last = np.tile([np.nan, 0.0], (rows, 1)), np.ma.masked_all((1, 2))
    state = tenfold.Accumulator(op, 0).update(first).update(last)
    assert state.result().mask.tolist() == [op.startswith("nan"), False]
    state = tenfold.Accumulator(op, num_groups=3).update(first.ravel(), labels=[0, 1] * rows)
    state.update(last[0], labels=[0, 1])
    assert state.result().mask.tolist() == [op.startswith("nan"), False, True]
    if op != "nanmax":
        state = tenfold.Accumulator(op, 0).update(first, weights=[[0, 1]] * rows)
        assert state.update(last, weights=[[1, 1]]).result().tolist() == [None, 0]


@every_op
def test_what_nan_and_labels_leave_empty_is_masked_in_any_order(op):
    values = np.array([[np.nan, 0, 1], [np.nan, 0, -1], [np.nan, np.nan, 2], [5, 5, 5]])
    gaps = np.array([[False] * 3] * 3 + [[True] * 3])
    chunks = {0: values[:2], 2: values[2:3], 3: np.ma.array(values[3:], mask=True)}
    pieces = [{"chunk": chunk, "offset": offset} for offset, chunk in chunks.items()]
    for result in every_way(op, pieces):
        assert_masked(result, expected(op, values, gaps, 0))
    labels = np.array([0, 0, 1, 2])
    for piece in pieces:
        piece["labels"] = labels[piece["offset"] :][: len(piece["chunk"])]
    for result in every_way(op, pieces, num_groups=4):
        assert_masked(result, expected_groups(op, values, gaps, labels, 4))


@pytest.mark.parametrize("op", ["nansum", "nanmax", "nanmean"])
def test_only_a_group_with_no_member_in_any_piece_is_filled(op):
    pieces = [
        {"chunk": [np.nan, 3], "offset": 0, "labels": [0, 1]},
        {"chunk": np.ma.masked_all(1), "offset": 2, "labels": [2]},
    ]
    for result in every_way(op, pieces, num_groups=4, fill_value=7):
        assert result.tolist() == [None, 3, None, 7]


def test_the_caller_may_reuse_its_arrays():
    values, labels = np.array([np.nan, 0]), np.array([0, 1])
    state = tenfold.Accumulator("nansum", num_groups=3).update(values, labels=labels)
    values[:], labels[:] = 1, 2
    assert state.update(np.ma.masked_all(2), labels=labels).result().tolist() == [None, 0, None]


@pytest.mark.parametrize("op", ["sum", "prod", "any", "max", "argmin"])
def test_long_plain_pieces_give_the_right_mask_or_an_error(op):
    values, last = np.full((LONG, 2), 0 if op == "prod" else 3), np.ma.masked_all((1, 2), int)
    where = np.ones(values.shape, bool)
    state = tenfold.Accumulator(op, 0).update(values, where=where).update(last)
    assert state.result().tolist() == getattr(np, op)(values, 0).tolist()
    where[:, 1] = False
    state = tenfold.Accumulator(op, 0).update(values, where=where).update(last)
    with refused(ValueError, "Accumulator", op, "plain pieces", "np.ma.asarray"):
        state.result()
    state = tenfold.Accumulator(op, 0).update(np.ma.asarray(values), where=where).update(last)
    assert state.result().mask.tolist() == [False, True]


def test_long_plain_pieces_that_leave_nothing_out_reach_every_slice():
    state = tenfold.Accumulator(["sum", "nanmean"], 0).update(np.tile([0, np.nan], (LONG, 1)))
    found = state.update(np.ma.masked_all((1, 2))).result()
    np.testing.assert_array_equal(found["sum"].filled(9), [0, np.nan])
    assert found["nanmean"].tolist() == [0, None]


def test_the_copies_do_not_grow_with_the_pieces():
    state = tenfold.Accumulator("nansum")
    for _ in range(1000):
        state.update(np.ones(100))
    for _ in range(5):
        state.merge(copy.copy(state))
    assert len(pickle.dumps(state)) < sys.getsizeof(state) < 2**16 + 2**11
    assert state.update(np.ma.masked_all(1)).result() == 3_200_000
