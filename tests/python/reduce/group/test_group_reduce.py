"""group_reduce: each reduction's exact oracle, applied to each group."""

import hostile
import numpy as np
import pytest
import tenfold
from arrays import (
    BFLOAT16,
    BOOL,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    Fence,
    assert_same_bits,
    values,
)
from groups import check_groups, needs_a_fill_value
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import between
from numpy.testing import assert_array_equal
from reductions import BY_NAME, REDUCTIONS, VARIANCES, WEIGHTED, every_reduction
from strategies import rarely, shapes, views
from support import refused


def mixed_labels(sizes, seed=0):
    """A group of each size, shuffled, and a few positions in none."""
    labels = np.repeat(np.arange(-1, len(sizes)), [3, *sizes])
    return np.random.default_rng(seed).permutation(labels)


@every_reduction
@settings(max_examples=12)
@given(data=st.data())
def test_random_views(op, data):
    a = data.draw(views(op.dtypes, data.draw(shapes(120)) or (1,), op.flavours))
    one = st.integers(-a.ndim, a.ndim - 1)
    several = st.lists(one, min_size=1, unique_by=lambda k: k % a.ndim).map(tuple)
    axis = data.draw(st.one_of(one, several, st.none()))
    shape = a.shape if axis is None else tuple(a.shape[k] for k in np.ravel(axis))
    groups = data.draw(st.sampled_from([3, 2, 1, 5]))

    def fill(size, dtype, flavour, seed):
        labels = between(-1, groups - 1, size, dtype, seed)
        return np.sort(labels) if flavour == "sorted" else labels

    labels = data.draw(views(INTEGERS, shape, ["random", "sorted"], fill))
    some_are_empty = a.size == 0 or not set(range(groups)) <= set(labels.ravel().tolist())
    if data.draw(rarely) or (some_are_empty and needs_a_fill_value(op, a.dtype)):
        op = op.using(fill_value=-1 if op.gives_indices else True if a.dtype == BOOL else 1)
    result = check_groups(op, a, labels, groups, axis)

    out = data.draw(views([result.dtype], result.shape, writable=True))
    assert op.grouped(a, labels, groups, axis, out=out) is out
    assert_same_bits(out, result)


def test_every_reduction_has_an_oracle():
    assert {op.name for op in REDUCTIONS} == {*tenfold._core.REDUCTIONS}


@every_reduction
def test_every_type(op):
    labels = mixed_labels([1, 16, 17])
    for seed, dtype in enumerate(op.dtypes):
        a = values((len(labels), 2), dtype, op.flavours[seed % len(op.flavours)], seed)
        check_groups(op, a, labels, 3)
        check_groups(op, a[:, 0].copy(), np.sort(labels), 3)


@every_reduction
def test_every_layout(op):
    labels = mixed_labels([2, 20])
    a = values((len(labels), 2), "f4", op.flavours[0])
    for layout in LAYOUTS.values():
        check_groups(op, layout(a), layout(labels), 2)
        check_groups(op, layout(a.T), layout(labels), 2, 1)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_every_size_and_width_stays_inside_its_buffers(dtype):
    source, names, target = Fence(), Fence(), Fence()
    for n in range(1, 70):
        for shape in (n, 1), (n, 3), (5, n), (37, n):
            a = source.place(between(1, 9, shape, "i1", n).astype(dtype))
            for labels in np.arange(len(a)) % 2, np.arange(len(a)) > len(a) // 4:
                labels = names.place(labels.astype("i4" if n % 2 else "i8"))
                want = (np.equal.outer([0, 1], labels) @ a.astype("f4")).astype(
                    tenfold.sum(a).dtype
                )
                out = target.place(np.ones_like(want))
                assert_same_bits(tenfold.group_reduce(a, labels, "sum", 2, out=out), want)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        (op, t)
        for op in REDUCTIONS
        for t in (BOOL, np.dtype("i2"), np.dtype("f4"))
        if t in op.dtypes
    ],
    ids=str,
)
def test_empty_groups(op, dtype):
    a, labels = np.ones((3, 2), dtype), np.array([3, -1, 0])
    options = {k: v for k, v in op.options.items() if k != "fill_value"}
    fill_value = -7 if op.gives_indices else True if op.result_type(dtype) == BOOL else 7
    for n, lowest in (3, 1), (0, 0):
        check_groups(op.using(fill_value=fill_value), a[:n], labels[:n], 5)
        if needs_a_fill_value(op, dtype):
            with refused(ValueError, "group_reduce", f"group {lowest}"):
                tenfold.group_reduce(a[:n], labels[:n], op.name, 5, **options)
        else:
            check_groups(op, a[:n], labels[:n], 5)


@every_reduction
def test_a_group_of_nan_is_not_empty(op):
    labels = mixed_labels([1, 3, 40, 2])
    a = np.where(labels == 3, 1.5, np.nan)
    check_groups(op.using(fill_value=-7 if op.gives_indices else False), a, labels, 4)
    if op.gives_indices and op.skips_nan:
        with refused(ValueError, "group_reduce"):
            tenfold.group_reduce(a, labels, op.name)


def test_the_number_of_groups():
    for labels, groups in ([4, -1, 0], 5), (np.uint8([255, 0, 0]), 256), (np.int8([127] * 3), 128):
        assert tenfold.group_reduce([1, 2, 3], labels, "sum").shape == (groups,)
    for labels in ([-1, -5], np.int64([-(2**63), -(2**32)])):
        assert tenfold.group_reduce(np.ones((2, 3)), labels, "max").shape == (0, 3)
        assert tenfold.group_reduce([1, 2], labels, "sum", 2).tolist() == [0, 0]
    assert tenfold.group_reduce([], [], "argmax").shape == (0,)
    # Neither is label -1 the same as 255, nor do 300 groups wrap round.
    assert tenfold.group_reduce([1, 2], np.int8([-1, 44]), "sum", 301).nonzero()[0].tolist() == [44]


def test_labels_follow_the_axes_as_listed():
    a, labels = np.arange(18).reshape(3, 2, 3), np.array([[0, 1, 1], [0, 0, 1], [0, 0, 0]])
    assert tenfold.group_reduce(a, labels, "sum", axis=(0, 2)).tolist() == [[52, 70], [11, 20]]
    assert tenfold.group_reduce(a, labels.T, "sum", axis=(2, 0)).tolist() == [[52, 70], [11, 20]]
    assert tenfold.group_reduce(a, labels, "argmax", axis=(0, 2)).tolist() == [[8, 8], [5, 5]]
    assert tenfold.group_reduce(a, labels.T, "argmin", axis=(2, 0)).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("op", WEIGHTED, ids=repr)
@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "f8", "c8"])
def test_weights(op, dtype):
    labels = mixed_labels([1, 0, 5, 40])
    a = values((len(labels), 2), dtype, op.flavours[0])
    weights = between(0, 9, a.shape, "i1", 0) * 0.3
    for w in (weights, weights[:, 0].astype(">f4"), weights[:, :1], np.int8([[3, 0]])):
        check_groups(op, a, labels, 4, 0, w)
        check_groups(op, a.T.copy(), labels, 4, 1, w.T)


def test_a_skipped_nan_drops_its_weight():
    arguments = [1, np.nan, 3, 10], [0, 0, 0, 1]
    for op, want in ("nanmean", [2.5, 10]), ("nanvar", [0.75, 0]), ("mean", [np.nan, 10]):
        assert_array_equal(tenfold.group_reduce(*arguments, op, weights=[1, 5, 3, 2]), want)
    assert_array_equal(
        tenfold.group_reduce(*arguments, "mean", weights=[1, 0, 3, 0]), [2.5, np.nan]
    )


@pytest.mark.parametrize("op", VARIANCES, ids=repr)
@pytest.mark.parametrize("ddof", [1, 2.5])
def test_ddof(op, ddof):
    labels = mixed_labels([0, 1, 2, 3, 40])
    check_groups(op.using(ddof=ddof), values(len(labels), "f8", op.flavours[0]), labels, 5)


def test_dtype_names_the_result():
    labels = mixed_labels([3, 300])
    a = values(len(labels), BFLOAT16, "factors").astype("f4")
    for name in ("sum", "mean", "prod"):
        for dtype in FLOATS:
            check_groups(BY_NAME[name], a, labels, 2, dtype=dtype)
    a, labels = [2**63 - 1, -3, 2**63 - 2, -4], [0, 2, 0, 2]
    means = tenfold.group_reduce(a, labels, "mean", dtype="i8", fill_value=9)
    assert_same_bits(means, np.int64([2**63 - 2, 9, -3]))
    with refused(ValueError, "group_reduce", "group 1"):
        tenfold.group_reduce(a, labels, "mean", dtype="i8")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n", [3, 16, 300])
@pytest.mark.parametrize(
    ("op", "makers"),
    [
        (BY_NAME["var"], hostile.FOR_VARIANCE),
        (BY_NAME["logsumexp"], hostile.FOR_LOGSUMEXP),
        (BY_NAME["sum-exact=True"], hostile.FOR_SUMS),
    ],
    ids=["var", "logsumexp", "exact sum"],
)
def test_hostile_groups(op, makers, dtype, n):
    rows = hostile.rows(makers, n, dtype)
    labels = np.indices(rows.shape)[0]
    for order in "CF":
        check_groups(op, rows.ravel(order), labels.ravel(order), len(rows))


@pytest.mark.parametrize("n", [2, 40])
def test_norm_has_no_false_overflow_or_underflow(n):
    scales = np.ldexp(1.0, [600, -600, 0, 1021, -1074])
    a = np.zeros((n, len(scales)))
    a[0], a[-1] = 3 * scales, 4 * scales
    assert_array_equal(
        tenfold.group_reduce(a, np.indices(a.shape)[1], "norm", axis=None), 5 * scales
    )


@pytest.mark.parametrize("n", [8, 100_000])
def test_out_overlapping_an_input_acts_as_a_copy(n):
    shifted = np.roll(np.arange(n), -1)
    for pick in (lambda x: (x, shifted), lambda x: (shifted, x), lambda x: (x, x)):
        out = shifted.copy()
        assert tenfold.group_reduce(*pick(out), "sum", n, out=out) is out
        assert_array_equal(out, np.arange(n))
    weights = np.ones(n)
    tenfold.group_reduce(shifted, shifted, "mean", n, weights=weights, out=weights)
    assert_array_equal(weights, np.arange(n))
