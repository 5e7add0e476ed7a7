"""Accumulators that are given both plain pieces and masked ones."""

import copy
import itertools
import pickle
import sys

import numpy as np
import pytest
import tenfold
from gaps import OPS, assert_masked, expected, expected_groups, sample

every_op = pytest.mark.parametrize("op", OPS)
DOWN = np.ma.array([[1, 9], [3, 9]], mask=[[0, 1], [0, 1]])
LONG = 2**16  # rows, which are enough for an accumulator to look at its result after each piece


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


def test_a_pickle_is_the_same_after_a_round_trip_while_a_slice_is_empty():
    saved = pickle.dumps(tenfold.Accumulator("max", 0).update([[1, 2]], where=[True, False]))
    assert pickle.dumps(pickle.loads(saved)) == saved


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
        assert result.tolist() == [0 if op == "nansum" else None, 3, None, 7]


@pytest.mark.parametrize("fill_value", [7, np.nan])
def test_a_group_that_a_later_plain_piece_leaves_empty_is_masked(fill_value):
    pieces = [
        {"chunk": [1.0], "labels": [0], "where": [True]},
        {"chunk": [1.0], "labels": [1], "where": [False]},
        {"chunk": np.ma.ones(1), "labels": [0]},
    ]
    for result in every_way("sum", pieces, num_groups=2, fill_value=fill_value):
        assert result.tolist() == [2, None]


def test_the_caller_may_reuse_its_arrays():
    values, labels = np.array([np.nan, 0]), np.array([0, 1])
    state = tenfold.Accumulator("sum", num_groups=3)
    state.update(values, labels=labels, where=(where := np.array([False, True])))
    values[:], labels[:], where[:] = 1, 2, True
    assert state.update(np.ma.masked_all(2), labels=labels).result().tolist() == [None, 0, None]


@pytest.mark.parametrize("op", ["sum", "prod", "any", "max", "argmin"])
def test_long_plain_pieces_under_where_give_the_right_mask(op):
    values, last = np.full((LONG, 2), 0 if op == "prod" else 3), np.ma.masked_all((1, 2), int)
    where = np.ones(values.shape, bool)
    state = tenfold.Accumulator(op, 0).update(values, where=where).update(last)
    assert state.result().tolist() == getattr(np, op)(values, 0).tolist()
    where[:, 1] = False
    state = tenfold.Accumulator(op, 0).update(values, where=where).update(last)
    assert state.result().mask.tolist() == [False, True]


def test_long_plain_pieces_that_leave_nothing_out_reach_every_slice():
    state = tenfold.Accumulator(["sum", "nanmean"], 0).update(np.tile([0, np.nan], (LONG, 1)))
    found = state.update(np.ma.masked_all((1, 2))).result()
    np.testing.assert_array_equal(found["sum"].filled(9), [0, np.nan])
    assert found["nanmean"].tolist() == [0, None]


def test_long_plain_pieces_leave_a_group_or_a_column_empty():
    state = tenfold.Accumulator("sum", num_groups=4)
    state.update(np.repeat([1.0, 0, 1], 20000), labels=np.repeat([0, 1, 2], 20000))
    assert state.update(np.ma.ones(1), labels=[0]).result().tolist() == [20001, 0, 20000, None]
    values = np.tile([1, 0, np.nan], (LONG, 1))
    last = {"chunk": np.ma.masked_all((1, 3))}
    for result in every_way("nansum", [{"chunk": values}, last]):
        assert result.tolist() == [LONG, 0, 0]
    for result in every_way("sum", [{"chunk": values, "where": values == values}, last]):
        assert result.tolist() == [LONG, 0, None]


@every_op
@pytest.mark.parametrize("grouped", [False, True])
def test_any_stream_gives_what_one_call_does(op, grouped):
    rng = np.random.default_rng(8)
    for _ in range(20):
        options = {"num_groups": 3} if grouped else {}
        if op.endswith(("var", "std")):
            options["ddof"] = rng.choice([0, 0, 1, 3, -1])
        if (grouped or "arg" in op) and rng.random() < 0.5:
            options["fill_value"] = 1
        values = rng.choice([np.nan, -np.inf, 0, 1, np.inf], (2, 9, 2), p=rng.dirichlet([0.5] * 5))
        given = {"where": rng.random(values.shape) < rng.choice([0.2, 0.8, 1])}
        if op.endswith(("mean", "var", "std")) and rng.random() < 0.4:
            given["weights"] = rng.integers(0, 3, values.shape) * 1.0
        gaps = np.zeros(values.shape, bool)
        labels = {"labels": rng.integers(-1, 3, 9)} if grouped else {}
        state, masked = tenfold.Accumulator(op, 1, **options), rng.integers(9)
        for i in range(9):
            own = {key: array[:, i : i + 1] for key, array in given.items()}
            own |= {key: array[i : i + 1] for key, array in labels.items()}
            own["where"] = True if own["where"].all() else own["where"]
            chunk = values[:, i : i + 1]
            if i == masked:
                gaps[:, i] = rng.random((2, 2)) < 0.8
                chunk = np.ma.array(chunk, mask=gaps[:, i : i + 1])
            if rng.random() < 0.3:
                state = copy.copy(state)
                state.merge(tenfold.Accumulator(op, 1, **options).update(chunk, i, **own))
            else:
                state.update(chunk, i, **own)
        whole = np.ma.array(values, mask=gaps | ~given.pop("where"))
        if grouped:
            want = tenfold.group_reduce(whole, op=op, axis=1, **labels, **given, **options)
        else:
            want = tenfold.stats(whole, [op], 1, **given, **options)[op]
        got = state.result()
        assert got.mask.tolist() == want.mask.tolist()
        np.testing.assert_allclose(got.filled(0), want.filled(0), 1e-14, 1e-15)


def test_a_variance_needs_more_elements_than_a_sum_that_shares_its_tally():
    state = tenfold.Accumulator(["nanvar", "nansum"], 0, ddof=1).update([[1, 1], [np.nan, 3]])
    found = state.update(np.ma.masked_all((1, 2))).result()
    assert [each.tolist() for each in found.values()] == [[None, 2], [1, 4]]


def test_plain_pieces_that_fill_every_slice_are_not_tallied():
    values = np.tile([[np.nan], [1]], (1, 1000))
    states = [tenfold.Accumulator("nansum", 0).update(values[:1])]
    states.append(tenfold.Accumulator("nansum", 0).update(values, where=values == 1))
    empty = tenfold.Accumulator("nansum", 0).update(values, where=values == 2)
    assert sys.getsizeof(states[0]) == sys.getsizeof(states[1]) < sys.getsizeof(empty)
