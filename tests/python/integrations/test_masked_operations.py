"""np.ma arrays in arithmetic, sums over a broadcast, indexing and quantized reductions."""

import ml_dtypes
import numpy as np
import pytest
import tenfold
from calls import CALLS, each_output
from gaps import assert_masked, expected, sample
from support import refused

ROW = np.ma.array([1, 2, 3], mask=[0, 1, 0], fill_value=-9)
TABLE = np.ma.array([[1.0, 2], [3, 99], [99, 99]], mask=[[0, 0], [0, 1], [1, 1]])


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_carries_the_mask(name):
    column = np.ma.array([[4], [5]], mask=[[1], [0]])
    for a, b in (ROW, column), (ROW, [[4], [5]]), (2, ROW), (ROW, np.ma.masked):
        got = getattr(tenfold, name)(a, b)
        assert got.tolist() == getattr(np.ma, name)(a, b).tolist()
        assert not np.shares_memory(got.mask, ROW.mask)


def test_arithmetic_keeps_types_and_the_fill_value():
    assert tenfold.add(ROW.astype("i1"), 1).dtype == np.int8
    assert tenfold.add(1, ROW).filled().tolist() == [2, -9, 4]
    assert tenfold.add(np.ma.masked, 1) is np.ma.masked


def test_bfloat16_results_have_a_fill_value_of_their_own_type():
    numbers = np.ones(2, ml_dtypes.bfloat16)
    own = np.ma.array(numbers, mask=[0, 1], fill_value=7)
    assert tenfold.take(own, [0, 1]).filled().tolist() == [1, 7]
    assert tenfold.add(own, own).filled().tolist() == [2, 7]
    without = np.ma.array(numbers, mask=[0, 1])
    for result in tenfold.take(without, [0, 1]), tenfold.mean(own[None], 0):
        assert result.filled().dtype == numbers.dtype
        assert result.filled().tolist() == [1, float(ml_dtypes.bfloat16(1e20))]


@pytest.mark.parametrize("value", [{}, np.ma.masked])
def test_a_fill_value_that_is_no_number_is_named(value):
    with refused(TypeError, "take: fill_value must be a number"):
        tenfold.take([1.0], [5], mode="fill", fill_value=value)


def test_arithmetic_into_out():
    own = ROW.copy()
    assert tenfold.add(own, ROW[::-1][[1, 0, 2]], own).tolist() == [None, None, 4]
    assert tenfold.add([1, 1, 1], 1, out=(own,)).tolist() == [2, 2, 2]
    plain = np.zeros(3)
    with refused(ValueError, "add", "np.ma"):
        tenfold.add(ROW, 1, plain)
    assert not plain.any()
    with refused(ValueError, "add", "(3,)", "(2,)"):
        tenfold.add(ROW, ROW[:2])


@each_output
def test_plain_inputs_fill_a_masked_output(call):
    out = np.ma.array(call.fresh_output(), mask=call.output == "out")
    assert call(**{call.output: out}) is out
    assert out.tolist() == call().tolist()


def test_sums_over_a_broadcast():
    values, gaps = sample()
    masked, factors = np.ma.array(values, mask=gaps), np.ma.array([2.0, 9, 3], mask=[0, 1, 0])
    want = expected("sum", values * factors.data, gaps | factors.mask, 0)
    assert_masked(tenfold.sum_product(factors, masked, 0), want)
    assert_masked(tenfold.sum_product(masked, factors, 0, out=np.ma.zeros((5, 3))), want)
    assert_masked(tenfold.sum_to_shape(masked, (5, 3)), expected("sum", values, gaps, 0))
    assert tenfold.sum_product(ROW, 2, where=[1, 1, 0]) == 2
    assert tenfold.sum_to_shape([1, 2, 4], (), where=ROW > 0) == 5


def test_gathers_carry_the_mask():
    assert tenfold.take(ROW, [1, 2, 7], mode="fill", fill_value=5).tolist() == [None, 3, 5]
    assert tenfold.take(ROW, [1]).filled().tolist() == [-9]
    assert tenfold.take(ROW, 1) is np.ma.masked
    assert tenfold.take_along_axis(TABLE, [[1], [1], [0]]).tolist() == [[2], [None], [None]]
    assert tenfold.gather_nd(TABLE, [[1]], out=np.ma.zeros((1, 2))).tolist() == [[3, None]]
    records = np.ma.array([(1, 2), (3, 4)], "i4,i4", mask=[(0, 1), (0, 0)])
    assert tenfold.take(records, [1, 0]).tolist() == [(3, 4), (1, None)]
    with refused(ValueError, "take", "np.ma"):
        tenfold.take(ROW, [1], out=np.zeros(1, int))


@pytest.mark.parametrize(
    ("call", "key"),
    [(call, key) for call in CALLS for key in ("indices", "offsets") if key in call.arrays],
)
def test_a_missing_index_is_an_error(call, key):
    given = np.ma.array(call.arrays[key].copy())
    given[-1] = np.ma.masked
    with refused(ValueError, call.name, key, "missing"):
        call(**{key: given})


SCATTERS = {
    "rows": ("scatter_reduce", "take", [2, 0, 2, -1], {"axis": 0}),
    "columns": ("scatter_reduce", "take", [[1, 1], [0, 1]], {"axis": 1}),
    "flat": ("scatter_reduce", "take", [5, 5, 23, 0], {"axis": None}),
    "clipped": ("scatter_reduce", "take", [-4, 9, 9], {"axis": 2, "mode": "clip"}),
    "dropped": ("scatter_reduce", "take", np.uint64([1, 2**63, 1]), {"axis": 0, "mode": "fill"}),
    "along": ("scatter_along_axis", "take_along_axis", [[[0, 1, 0]]], {"axis": 2}),
    "slices": ("scatter_nd", "gather_nd", [[1, 2], [0, 0], [1, 2]], {}),
    "elements": ("scatter_nd", "gather_nd", [[1, 2, 1], [5, 6, 3]], {"mode": "wrap"}),
}
COMBINE = {"sum": sum, "prod": np.prod, "min": min, "max": max, "assign": lambda all_: all_[-1]}


@pytest.mark.parametrize("form", SCATTERS)
@pytest.mark.parametrize("op", COMBINE)
@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("hides", [False, True], ids=["plain target", "masked target"])
def test_scatters_leave_out_what_is_masked(form, op, include_self, hides):
    scatter, gather, indices, options = SCATTERS[form]
    rng, numbers = np.random.default_rng(3), np.arange(24).reshape(3, 4, 2)
    slots = getattr(tenfold, gather)(numbers + 1, indices, **options) - 1
    values = np.ma.array(rng.integers(-9, 9, slots.shape), mask=rng.random(slots.shape) < 0.4)
    target = np.ma.array(numbers - 7, mask=numbers % 3 == 0) if hides else numbers - 7
    want = target.ravel().tolist()
    for slot, own in enumerate(want):
        if received := values[slots == slot].compressed().tolist():
            want[slot] = COMBINE[op]([own] * (include_self and own is not None) + received)
    result = getattr(tenfold, scatter)(
        target, indices, values, op=op, include_self=include_self, **options
    )
    assert result is target
    assert target.ravel().tolist() == want


def test_a_scatter_keeps_the_bits_of_what_receives_nothing():
    assert np.signbit(tenfold.scatter_reduce(np.array([-0.0]), [0], ROW[1:2] * 1.0))


@pytest.mark.parametrize("op", ["sum", "max"])
def test_a_bad_index_leaves_a_masked_target_as_it_was(op):
    target = ROW.copy()
    with refused(IndexError, "scatter_reduce", 7):
        tenfold.scatter_reduce(target, [1, 0, 7], ROW, op)
    assert target.tolist() == ROW.tolist()


def test_a_missing_gradient_is_dropped():
    assert tenfold.take_gradient(TABLE, [1, 1, 0], 2).tolist() == [[0, 0], [4, 2]]
    rows, values = tenfold.take_gradient(TABLE, [1, 1, 0], 2, sparse=True)
    assert (rows.tolist(), values.tolist()) == ([0, 1], [[0, 0], [4, 2]])


@pytest.mark.parametrize(
    ("op", "first"), [("sum", [4, 2]), ("mean", [2, 2]), ("max", [3, 2])], ids=str
)
def test_bags_leave_out_masked_elements(op, first):
    got = tenfold.embedding_bag(TABLE, [0, 1, 2, 1, 2], [0, 3, 3, 4], op)
    assert got.tolist() == [first, [0, 0], [3, None], [None, None]]
    got = tenfold.embedding_bag(TABLE, [[0, 1]], op=op, padding_index=-3)
    assert got.tolist() == [[3, None]]


def test_a_missing_weight_drops_its_row_even_of_nan():
    table, weights = [[1.0], [np.nan], [5.0]], np.ma.array([[1, 2, 3]], mask=[[0, 1, 0]])
    assert tenfold.embedding_bag(table, [[0, 1, 2]], weights=weights).tolist() == [[16]]
    assert tenfold.embedding_bag(table, [[0, 1, 2]], None, "mean", weights).tolist() == [[4]]
    assert tenfold.embedding_bag(TABLE, [0, 1], [0], "mean", [1, 3]).tolist() == [[2.5, 2]]
    with refused(IndexError, "embedding_bag", 7):
        tenfold.embedding_bag(table, [[0, 1, 7]], weights=weights)


@pytest.mark.parametrize("op", "sum mean prod sum_squares min max argmin argmax".split())  # noqa: SIM905
@pytest.mark.parametrize("axis", [None, 1, (2, 0)])
def test_quantized_reductions(op, axis, monkeypatch):
    codes, gaps = sample(dtype="u1")

    def quantized(a, axis=None):
        return tenfold.quantized.reduce(a, op, axis, scale=0.5, zero_point=2, out_scale=0.3)

    got = quantized(np.ma.array(codes, mask=gaps), axis)
    monkeypatch.setattr(tenfold, op, quantized)
    assert_masked(got, expected(op, codes, gaps, axis))


def test_only_a_winner_need_fit_a_masked_target():
    def target():
        return np.ma.array(np.int8([7, 7]), mask=[1, 0])

    assert tenfold.scatter_reduce(target(), [1], [300], "min").tolist() == [None, 7]
    assert tenfold.scatter_reduce(target(), [0, 0, 1], [300, 9, 300], "min").tolist() == [9, 7]
    assert tenfold.scatter_reduce(target(), [0, 1], np.int16([2, -300]), "max").tolist() == [2, 7]
    untouched = target()
    with refused(OverflowError, "scatter_reduce", "int8"):
        tenfold.scatter_reduce(untouched, [0, 1], [300, 1], "min")
    assert untouched.tolist() == [None, 7]


def test_python_integers_beside_a_gap_must_fit_the_target():
    for op in ("assign", "sum", "prod"):
        with refused(OverflowError, "scatter_reduce", 300):
            tenfold.scatter_reduce(np.int8([7]), [0, 0], [300, np.ma.masked], op)
    assert tenfold.scatter_reduce(np.int8([7]), [0, 0], [300, np.ma.masked], "min") == 7
    assert tenfold.scatter_reduce(np.uint8([7]), [[0, 0]], [[200, np.ma.masked]]) == 207
