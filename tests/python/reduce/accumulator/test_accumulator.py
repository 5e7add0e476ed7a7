"""Accumulator: pieces, merges, offsets and transport."""

import copy
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import hostile
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, LAYOUTS, assert_same_bits, mask, values
from numpy.exceptions import AxisError
from oracle import Expected
from reductions import BY_NAME, every_reduction, every_reduction_and_type
from support import python, refused
from tenfold import Accumulator

CUTS = [0, 1, 4, 4, 37, 170]  # two of the pieces are empty


def start(op, axis, **keywords):
    return Accumulator(op.name, axis, **op.options, **keywords)


def transported(accumulator):
    return pickle.loads(pickle.dumps(accumulator))


@every_reduction_and_type
def test_pieces_follow_one_another(op, dtype):
    for flavour in op.flavours[:3]:
        a, accumulator = values((3, 200), dtype, flavour), start(op, 1)
        for piece, layout in zip(np.split(a, CUTS, axis=1), LAYOUTS.values(), strict=True):
            assert accumulator.update(layout(piece)) is accumulator
        Expected(op, a, 1).check(accumulator.result(), f"for {flavour}")


@every_reduction
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_pieces_merge_in_any_order_after_transport(op, dtype):
    rng = np.random.default_rng(0)
    for flavour in op.flavours:
        a = values((200, 3), dtype, flavour)
        pieces = zip(np.split(a, CUTS), [0, *CUTS], strict=True)
        parts = [start(op, 0).update(piece, offset) for piece, offset in pieces] + [start(op, 0)]
        while len(parts) > 1:
            first, second = (parts.pop(rng.integers(len(parts))) for _ in range(2))
            assert first.merge(transported(second)) is first
            parts.append(first)
        Expected(op, a, 0).check(parts[0].result(), f"for {flavour}")


@every_reduction
@pytest.mark.parametrize("axis", [None, (0, 2), (-1, 0)], ids=str)
def test_several_axes_and_results_along_the_way(op, axis):
    a, accumulator = (
        values((9, 3, 5), "f4", op.flavours[0]),
        start(op, axis, keepdims=axis == (0, 2)),
    )
    for end in (3, 6, 9):
        result = accumulator.update(a[end - 3 : end]).result()
        Expected(op, a[:end], axis, keepdims=axis == (0, 2)).check(result)
        assert isinstance(result, np.generic if axis is None else np.ndarray)


@every_reduction
def test_some_pieces_are_masked(op):
    a, where = values((3, 90), "f4", op.flavours[0]), mask((3, 90))
    where[:, :10], where[:, 60:] = False, True
    accumulator = start(op, 1)
    for part in (np.s_[:, :10], np.s_[:, 10:60]):
        accumulator.update(a[part], where=where[part])
    Expected(op, a, 1, where=where).check(accumulator.update(a[:, 60:]).result())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize(
    ("name", "makers"),
    [
        ("var", hostile.FOR_VARIANCE),
        ("logsumexp", hostile.FOR_LOGSUMEXP),
        ("mean", hostile.FOR_VARIANCE),
    ],
    ids=["var", "logsumexp", "mean"],
)
def test_hostile_rows_in_many_pieces(dtype, size, name, makers):
    a = hostile.rows(makers, 700, dtype)
    expected = Expected(BY_NAME[name], a, 1)
    updated, merged = Accumulator(name, 1), Accumulator(name, 1)
    for piece in np.split(a, 700 // size, axis=1):
        updated.update(piece)
        merged = Accumulator(name, 1).update(piece).merge(merged)
    expected.check(updated.result())
    expected.check(merged.result())


@pytest.mark.parametrize("name", ["mean", "nanmean", "var", "nanstd"])
def test_weights(name):
    op = BY_NAME[name]
    a, weights = values((200, 3), "f8", op.flavours[0]), np.arange(200) // 2 % 5 / 3
    accumulator = start(op, 0)
    for piece, w in zip(np.split(a, CUTS), np.split(weights, CUTS), strict=True):
        accumulator.update(piece, weights=w)
    Expected(op, a, 0, weights=weights).check(transported(accumulator).result())


def test_large_pieces_give_the_same_bits_at_any_thread_count():
    a, names = values((2, 300_007), "f8", "factors"), ["sum", "var", "logsumexp", "argmax"]
    results = [Accumulator(names, 1, threads=n).update(a).update(a[::-1]).result() for n in (1, 7)]
    for name in names:
        assert_same_bits(results[0][name], results[1][name])


def test_several_reductions_with_options():
    accumulator = Accumulator(["var", "minmax", "argmax", "sum"], ddof=1, last=True, dtype="f4")
    result = transported(accumulator.update([5, 1])).update([5, 1, 3]).result()
    assert list(result.items()) == [("var", 4), ("minmax", (1, 5)), ("argmax", 2), ("sum", 15)]
    assert (result["sum"].dtype, result["minmax"][0].dtype) == ("f4", "i8")
    assert Accumulator("minmax").update([2, 7]).result() == (2, 7)
    assert Accumulator(["sum"]).update([2, 7]).result() == {"sum": 9}


def test_offsets():
    accumulator = Accumulator("argmax").update([1, 7], offset=2**40)
    assert accumulator.result() == 2**40 + 1
    assert accumulator.update([0, 8]).result() == 2**40 + 3
    assert accumulator.update([8], offset=5).result() == 5
    assert Accumulator("argmax", last=True).update([8], 5).update([8], 2).result() == 5
    assert Accumulator("argmin").update([np.nan], 5).update([0, np.nan], 2).result() == 3


def test_a_merge_without_offsets_follows_or_fills_the_room_before():
    other = Accumulator("argmax").update([0, 9])
    assert Accumulator("argmax").update([1, 2, 3]).merge(other).result() == 4
    assert Accumulator("argmax").update([1, 2, 3], offset=2).merge(other).result() == 1
    assert other.result() == 1


@pytest.mark.parametrize(("name", "want"), [("sum", 15), ("prod", 60), ("min", 2), ("nanmax", 10)])
def test_initial_counts_once(name, want):
    first, second, idle = (Accumulator(name, initial=10) for _ in range(3))
    assert idle.merge(first.update([2.0]).merge(second.update([3.0]))).result() == want


def test_merging_into_itself_counts_twice():
    accumulator = Accumulator(["sum", "nancount", "var"]).update(np.float32([1, 3]))
    assert accumulator.merge(accumulator).result() == {"sum": 8, "nancount": 4, "var": 1}


def test_nothing_is_shared_with_a_piece_or_a_result():
    piece = np.array([[1.0, 2]])
    accumulator = Accumulator("max", 0).update(piece)
    piece[...] = accumulator.result()[...] = 99
    assert accumulator.result().tolist() == [1, 2]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, transported])
def test_copies_are_independent(duplicate):
    accumulator = Accumulator(["argmax", "sum"], 0, exact=True)
    unused = duplicate(accumulator)
    twin = duplicate(accumulator.update([2.0**80, 1]))
    assert twin.update([2.0**81, -3 * 2.0**80]).result() == {"argmax": 2, "sum": 1}
    assert accumulator.result() == {"argmax": 0, "sum": 2.0**80}
    assert unused.update([4]).result() == {"argmax": 0, "sum": 4}


def test_bfloat16_survives_a_fresh_process(tmp_path):
    path = tmp_path / "state"
    path.write_bytes(pickle.dumps(Accumulator("sum").update(np.ones(300, BFLOAT16))))
    script = (
        "import pickle, sys\n"
        "x = pickle.load(open(sys.argv[1], 'rb')).result()\n"
        "print(x.dtype, float(x))"
    )
    assert python("-c", script, path).stdout.split() == ["bfloat16", "300.0"]


def test_another_versions_state_is_refused():
    state, version = pickle.dumps(Accumulator("sum").update([1])), tenfold.__version__.encode()
    assert version in state
    other = version.translate(bytes.maketrans(b"0123456789", b"1234567890"))
    with refused(ValueError):
        pickle.loads(state.replace(version, other))


def test_concurrent_calls_are_serialised():
    piece = np.ones((300_000, 2), "i4")
    first, second = (Accumulator("sum", 0).update(piece[:0]) for _ in range(2))

    def work(_):
        first.update(piece)
        assert transported(first).result()[0] % len(piece) == 0
        first.merge(second)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(64)))
    assert first.result().tolist() == [64 * len(piece)] * 2


def test_a_refused_call_changes_nothing():
    a = np.ones((2, 3), "f4")
    accumulator = Accumulator(["mean", "argmax"], 0).update(a)
    for error, call in (
        (TypeError, lambda: accumulator.update(a.astype("f8"))),
        (ValueError, lambda: accumulator.update(a[:, :2])),
        (ValueError, lambda: accumulator.update(a[:, :1])),
        (ValueError, lambda: accumulator.update(a[..., None])),
        (ValueError, lambda: accumulator.update(a, -1)),
        (ValueError, lambda: accumulator.update(a, where=[True, False])),
        (ValueError, lambda: accumulator.update(a, weights=[1, 2])),
        (TypeError, lambda: accumulator.merge(a)),
        (ValueError, lambda: accumulator.merge(Accumulator("mean", 0).update(a))),
        (ValueError, lambda: accumulator.merge(Accumulator(["mean", "argmax"], 1).update(a.T))),
        (
            ValueError,
            lambda: accumulator.merge(Accumulator(["mean", "argmax"], 0, last=True).update(a)),
        ),
        (ValueError, lambda: accumulator.merge(Accumulator(["mean", "argmax"], 0).update(a.T))),
    ):
        with refused(error):
            call()
    result = accumulator.update(4 * a[:1]).result()
    assert (result["mean"].tolist(), result["argmax"].tolist()) == ([2] * 3, [2] * 3)


def test_results_that_do_not_exist_yet():
    for accumulator in (
        Accumulator("max"),
        Accumulator("max").update(np.empty(0)),
        Accumulator("max").update([1.0], where=False),
        Accumulator("nanargmax").update([np.nan]),
    ):
        with refused(ValueError):
            accumulator.result()
        assert accumulator.update([1.0]).result() == 1
    with refused(ValueError):
        Accumulator("sum").result()
    assert Accumulator("sum").update(np.empty(0)).result() == 0
    assert np.isnan(Accumulator("nanmax").update([1.0], where=False).result())


def test_bad_arguments():
    with refused(ValueError, "mode", "mean"):
        Accumulator("mode")
    with refused(ValueError):
        Accumulator([])
    with refused(ValueError, "ddof"):
        Accumulator("sum", ddof=1).update([1.0])
    with refused(AxisError, 2):
        Accumulator("sum", 2).update([1.0])
    with refused(TypeError, "complex128"):
        Accumulator("max").update([1j])


def test_pieces_without_offsets_do_not_guess_at_a_gap():
    total = tenfold.Accumulator("argmax").update([0, 0], offset=4)
    total.merge(tenfold.Accumulator("argmax").update([0, 1]))
    with pytest.raises(ValueError, match="offset"):
        total.merge(tenfold.Accumulator("argmax").update([9, 0]))
    assert total.merge(tenfold.Accumulator("argmax").update([9, 0], offset=2)).result() == 2


@pytest.mark.parametrize("groups", [None, 3])
def test_a_piece_that_differs_from_the_one_before_gets_its_own_plan(groups):
    a = np.arange(36).reshape(6, 6) ** 2
    keep = a % 5 > 0
    labels = np.array([0, 1, 2, 2, 1, 1])
    pieces = [
        (a, True, labels),
        (a.T, True, labels),
        (a[:4], True, labels[:4]),
        (a.astype(a.dtype.newbyteorder()), True, labels),
        (a, keep, labels),
        (a, keep.T, labels),
        (np.ma.array(a, mask=keep), True, labels),
        (a, True, labels[::-1]),
        (a, True, labels.astype("i2")),
    ]
    for before, after in itertools.permutations(pieces, 2):
        total = Accumulator("sum", 0, num_groups=groups)
        expected = np.zeros((3, 6), a.dtype)
        for piece, where, rows in (before, before, before, after):
            total.update(piece, where=where, labels=rows if groups else None)
            np.add.at(expected, rows, np.ma.filled(piece, 0) * where)
        np.testing.assert_array_equal(total.result(), expected if groups else expected.sum(0))
