"""exact=True rounds the true result once, so no order, layout or split can change it."""

import copy
import pickle
import sys
from fractions import Fraction

import hostile
import ml_dtypes
import numpy as np
import pytest
import tenfold
from arrays import (
    BFLOAT16,
    BOOL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_same_bits,
    mask,
    values,
)
from exact import round_to
from oracle import check, check_layouts, numbers
from reductions import BY_NAME

EXACT = [BY_NAME[name].using(exact=True) for name in ("sum", "mean", "nansum", "nanmean")]
SUM, MEAN, NANSUM, NANMEAN = EXACT
floats = pytest.mark.parametrize("dtype", FLOATS, ids=str)
floats_and_complex = pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=str)


@floats_and_complex
@pytest.mark.parametrize("n", [3, 4, 17, 100, 1031])
def test_hostile_rows(dtype, n):
    a = hostile.rows(hostile.FOR_SUMS, n, dtype)
    check_layouts([SUM, MEAN], a)
    check_layouts([SUM.using(initial=0.5), MEAN], a, where=mask(a.shape))
    a[mask(a.shape, 0.3)] = np.nan
    check_layouts([NANSUM, NANMEAN], a)


@floats_and_complex
@pytest.mark.parametrize("op", [SUM, MEAN], ids=repr)
def test_any_permutation_layout_or_split(op, dtype):
    rng = np.random.default_rng(0)
    a = hostile.rows(hostile.FOR_SUMS, 6000, dtype)
    want = check(op, a, 1)
    for layout in LAYOUTS.values():
        shuffled = a[:, rng.permutation(6000)]
        assert_same_bits(op(layout(shuffled), axis=1), want)
        folded = shuffled.reshape(len(a), 75, 80).transpose(1, 0, 2)
        assert_same_bits(op(layout(folded), axis=(0, 2)), want)

        halves = [tenfold.Accumulator(op.name, 1, exact=True) for _ in range(2)]
        for i, piece in enumerate(np.split(shuffled, np.sort(rng.integers(0, 6000, 9)), axis=1)):
            halves[i % 2].update(layout(piece))
        assert_same_bits(halves[0].merge(halves[1]).result(), want)
    assert_same_bits(op(np.tile(a.T, (1, 37)), axis=0), np.tile(want, 37))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_long_hostile_rows_at_any_thread_count(dtype):
    a = hostile.rows(hostile.FOR_SUMS, 501, dtype)
    want = check(MEAN, a, 1)
    for long in (np.tile(a, 600), np.repeat(a, 600, axis=1)):
        for threads in (1, 7):
            assert_same_bits(MEAN(long, axis=1, threads=threads), want)
        assert_same_bits(MEAN(np.asfortranarray(long), axis=1, threads=3), want)


@floats
def test_carries_over_millions_of_full_significands(dtype):
    info, n = ml_dtypes.finfo(dtype), 2**22 + 1
    for x in (2 - float(info.eps), -float(info.max)):
        a = np.full(n, x, dtype)
        assert SUM(a, dtype="f8") == round_to(Fraction(x) * n, np.dtype("f8"))
        assert numbers(MEAN(a[1:].reshape(-1, 4), axis=0)) == [x] * 4


@pytest.mark.parametrize(
    ("dtype", "terms"),
    [
        ("f4", [1, 2**-24, 2**-80]),
        ("f8", [1, 2**-53, 2**-1074]),
        ("f2", [1, 2**-11, 2**-24]),
        (BFLOAT16, [1, 2**-8, 2**-100]),
    ],
    ids=str,
)
@pytest.mark.parametrize("n", [4, 64, 4096])
def test_rounds_once(dtype, terms, n):
    above_one = 1 + 2 * terms[1]
    a = np.zeros((3, n), dtype)
    a[:, [0, n // 2, -1]] = terms
    a[1, -1], a[2, -1] = 0, -terms[2]
    for layout in LAYOUTS.values():
        assert numbers(SUM(layout(a), axis=1)) == [above_one, 1, 1]
        assert numbers(MEAN(layout(a), axis=1)) == [above_one / n, 1 / n, 1 / n]
    assert numbers(tenfold.sum_to_shape(a, (3, 1), exact=True)) == [[above_one], [1], [1]]
    assert numbers(SUM(a[0, 1:], initial=1)) == above_one


@floats
@pytest.mark.parametrize("result_type", FLOATS, ids=str)
def test_rounds_once_into_any_type(dtype, result_type):
    a = hostile.rows(hostile.FOR_SUMS, 17, dtype)
    for op in (SUM, MEAN):
        want = check(op, a, 1, dtype=result_type)
        assert_same_bits(op(a, axis=1, out=np.empty(len(a), result_type)), want)


def test_a_narrower_result_is_not_rounded_through_float64():
    assert SUM(np.array([1, 2**-24, 2**-80]), dtype="f4") == np.float32(1 + 2**-23)
    assert SUM(np.array([2**60, 2**36, 1]), dtype="f4") == np.float32(2**60 + 2**37)
    assert MEAN(np.array([2**60 + 2**36 + 1] * 3), dtype="f4") == np.float32(2**60 + 2**37)


def test_initial_is_first_rounded_to_the_result_type():
    assert SUM(np.float32([-0.1]), initial=0.1) == 0


@floats
@pytest.mark.parametrize("n", [3, 70, 1031])
def test_non_finite_values_and_overflow(dtype, n):
    top, inf, nan = float(ml_dtypes.finfo(dtype).max), np.inf, np.nan
    cases = [
        ([top, top, -top], top),
        ([top, top, 0], inf),
        ([-top, -top, 1], -inf),
        ([top, top, -inf], -inf),
        ([inf, 1, inf], inf),
        ([inf, 1, -inf], nan),
        ([1, inf, nan], nan),
        ([-0.0, -0.0, -0.0], 0.0),
        ([-1, 1, -0.0], 0.0),
    ]
    a = np.full((len(cases), n), -0.0, dtype)
    a[:, [0, n // 2, -1]] = [terms for terms, _ in cases]
    for layout in LAYOUTS.values():
        assert_same_bits(SUM(layout(a), axis=1), np.array([x for _, x in cases], dtype))
    check_layouts(EXACT, a)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_parts_are_separate(dtype):
    a = np.array([[complex(np.inf, 2**60), 1j, -(2**60) * 1j], [complex(1, np.nan), 2, 1j]], dtype)
    check_layouts(EXACT, a)


@pytest.mark.parametrize("dtype", [BOOL, *INTEGERS], ids=str)
def test_integers_give_what_they_do_without_it(dtype):
    a = values((5, 300), dtype)
    for op in EXACT:
        for axis in (0, 1):
            assert_same_bits(op(a, axis=axis), op(a, axis=axis, exact=False))
    want = [round_to(Fraction(sum(row)), np.dtype("f8")) for row in numbers(a)]
    assert SUM(a, axis=1, dtype="f8").tolist() == want


@pytest.mark.parametrize("groups", [None, 2])
def test_the_states_of_ordinary_data_are_small(groups):
    a = np.random.default_rng(0).normal(size=(8, 20_000))
    labels = {} if groups is None else {"labels": np.arange(8) % 2}
    total = tenfold.Accumulator("mean", 0, exact=True, num_groups=groups)
    total.update(a, **labels).merge(total)
    outputs = total.result().size
    assert sys.getsizeof(total) < 40 * outputs
    assert len(pickle.dumps(total)) < 40 * outputs


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_only_the_sums_that_need_their_digits_keep_them(dtype):
    random = np.random.default_rng(1)
    a = random.integers(1, 9, (24, 600)).astype(dtype)
    reach = 30 if dtype == "f4" else 300
    a[:, ::50] *= 10.0 ** random.integers(-reach, reach, (24, 12))
    if dtype == "c16":
        a.imag = a.real[:, ::-1]
    whole = tenfold.Accumulator("sum", 0, exact=True)
    for piece in (a[:8], a[8:], -a[1:]):
        part = tenfold.Accumulator("sum", 0, exact=True).update(piece[:3]).update(piece[3:])
        earlier = copy.copy(whole)
        whole = pickle.loads(pickle.dumps(whole.merge(part)))
        assert pickle.dumps(earlier.merge(part)) == pickle.dumps(whole)
    del part, earlier
    np.testing.assert_array_equal(whole.result(), a[0])
    assert sys.getsizeof(whole) < 600 * 40 * (2 if dtype == "c16" else 1)
