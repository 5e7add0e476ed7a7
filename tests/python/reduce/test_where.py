"""where= on every reduction."""

import numpy as np
import pytest
import tenfold
from arrays import BOOL, INTEGERS, LAYOUTS, Fence, assert_same_bits, mask, values
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Expected, check, check_layouts, slices
from poison import poisoned
from reductions import BY_NAME, REDUCTIONS, every_reduction, every_reduction_and_type
from strategies import axes, shapes, views
from support import refused


def total(op):
    """`op`, with what it needs to answer for a slice that keeps nothing."""
    if op.is_extreme:
        return op.using(initial=1)
    return op.using(fill_value=-7) if op.gives_indices else op


@every_reduction_and_type
def test_elements_left_out_have_no_effect(op, dtype):
    where = mask((5, 67))
    where[0], where[1], where[2, :40], where[3, 30:] = False, True, False, False
    a = poisoned(values(where.shape, dtype, op.flavours[0]), where)
    check_layouts([total(op)], a, where=where)


@pytest.fixture(scope="module")
def fences():
    return Fence(), Fence()


@every_reduction
def test_every_length(op, fences):
    op = total(op)
    for n in [*range(1, 19), 31, 33, 63, 65, 129]:
        where = mask((3, n), seed=n)
        a = poisoned(values(where.shape, ("f4", "f8")[n % 3 == 0], op.flavours[0], n), where)
        for axis in (0, 1):
            result = op(fences[0].place(a), axis=axis, where=fences[1].place(where))
            Expected(op, a, axis, where=where).check(result, f"for length {n}, axis {axis}")


@every_reduction
def test_a_mask_that_broadcasts_or_has_its_own_layout(op):
    op, a = total(op), values((3, 19, 5), "f4", op.flavours[0])
    for axis in (None, 1, (0, 2)):
        for shape in ((5,), (19, 1), (3, 1, 1), (3, 1, 5)):
            check(op, a, axis, where=mask(shape, seed=1))
        where = mask(a.shape)
        expected = Expected(op, a, axis, where=where)
        for name, layout in LAYOUTS.items():
            expected.check(op(a, axis=axis, where=layout(where)), f"with a {name} mask")
            expected.check(op(layout(a), axis=axis, where=where), f"with {name} input")
    check(op, a, 1, where=False)
    check(op, a, (), where=[True, False, True, True, False], keepdims=True)


@settings(max_examples=200)
@given(data=st.data())
def test_random_views(data):
    op = total(data.draw(st.sampled_from(REDUCTIONS)))
    a = data.draw(views(op.dtypes, data.draw(shapes(max_size=300)), op.flavours))
    axis = data.draw(axes(a.ndim))
    shape = [data.draw(st.sampled_from([n, n, 1])) if n > 1 else n for n in a.shape]
    shape = tuple(shape[data.draw(st.integers(0, min(a.ndim, 2))) :])
    where = data.draw(views([BOOL, *INTEGERS], shape, ["spread", "ties", "rarely zero"]))
    if op.orders and not op.is_extreme and slices(a, axis)[0].shape[1] == 0:
        with refused(ValueError, op.name):
            op(a, axis=axis, where=where)
    else:
        check(op, a, axis, where=where)


@pytest.mark.parametrize(
    "name", ["sum", "mean", "max", "argmin", "nanstd", "logsumexp", "norm-ord=2"]
)
def test_long_slices_with_long_gaps(name):
    op = total(BY_NAME[name])
    where = np.zeros((2, 300_007), bool)
    where[0, 70_000:70_500] = where[1, -3:] = where[1, 200_000::1001] = True
    a = poisoned(values(where.shape, "f4", "factors"), where)
    expected = Expected(op, a, 1, where=where)
    for order in "CF":
        expected.check(op(a.copy(order), axis=1, where=where.copy(order), threads=4))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_any_bit_of_an_integer_mask_is_true(dtype):
    a = values((3, 70), "f4")
    where = np.where(mask(a.shape), values(a.shape, dtype, "rarely zero"), dtype.type(0))
    check_layouts([BY_NAME["mean"]], a, where=where)


@every_reduction
def test_spellings_of_no_mask(op):
    a = values((3, 40), "f8", op.flavours[0])
    for nothing in (True, None, np._NoValue):
        assert_same_bits(op(a, axis=1, where=nothing), op(a, axis=1))


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_a_masked_element_never_wins_a_tie_with_the_types_limit(dtype):
    limits = (-np.inf, np.inf) if dtype == "f4" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    a = np.repeat(np.array(limits, dtype), 70).reshape(2, 70)
    ops = [op.using(last=last) for op in REDUCTIONS if op.gives_indices for last in (False, True)]
    check_layouts(ops, a, where=np.isin(np.arange(70), [33, 50]))


@pytest.mark.parametrize(
    "op", [op for op in REDUCTIONS if op.is_extreme or op.gives_indices], ids=repr
)
def test_a_slice_that_keeps_nothing(op):
    a, function = np.ones((3, 4)), getattr(tenfold, op.name)
    with refused(ValueError, op.name):
        function(a, 1, where=[[True], [False], [True]])
    if op.is_extreme:
        with refused(ValueError, op.name, "initial"):
            function(a, 1, where=[True] * 4)
    else:
        assert function(a, 1, where=[[True], [False], [True]], fill_value=2**40).tolist() == [
            0,
            2**40,
            0,
        ]


@pytest.mark.parametrize("n", [5, 700])
def test_out_overlapping_an_operand_acts_as_a_copy(n):
    a = values((n, n), "f8")
    for function, keyword, operand in (
        (tenfold.count_nonzero, "where", mask((n, n)).astype("i8")),
        (tenfold.any, "where", mask((n, n), 1 / n)),
        (tenfold.mean, "weights", abs(a)),
        (tenfold.var, "mean", a[::-1].copy()),
        (tenfold.sum_product, "b", a[::-1].copy()),
    ):
        for axis in (0, 1):
            want = function(a, axis=axis, **{keyword: operand})
            for part in (np.s_[-1, ::-1], np.s_[:, 0]):
                copy = operand.copy()
                assert_same_bits(function(a, axis=axis, out=copy[part], **{keyword: copy}), want)
