"""Groups large enough for each route through group_reduce, against the plain reductions."""

import numpy as np
import pytest
import tenfold
from arrays import INTEGERS, assert_same_bits, values
from group_routes import ROUTES, assert_both_in_bounds, groups_by_size, positive
from indexing import PATTERNS, every_pattern, many_indices
from numpy.testing import assert_array_equal
from oracle import Expected, numbers
from reductions import BY_NAME
from support import refused


def check_route(op, a, labels, count, batches, weights=None):
    op = op.using(fill_value=-1) if op.gives_indices else op
    result = op.grouped(a, labels, count, weights=weights, threads=3)
    want = np.full_like(result, -1 if op.gives_indices else np.nan if op.orders else op(a[:0]))
    for groups, positions in batches:
        keywords = {} if weights is None else {"weights": weights[positions, None]}
        found = op(a.take(positions, 0), axis=1, **keywords)
        if op.gives_indices:
            found = np.where(found < 0, -1, np.take_along_axis(positions, found, 1))
        want[groups] = found
    assert_both_in_bounds(op, result, want, weights is not None, len(labels))


@every_pattern
@pytest.mark.parametrize("route", ROUTES)
def test_every_route(route, pattern):
    n, count, columns, dtype, ops = ROUTES[route]
    labels = many_indices(pattern, n, count).copy()
    labels[n // 3 : n // 3 + 40] = labels[5] = -1
    batches = groups_by_size(labels)
    for op in ops:
        flavour = op.flavours[PATTERNS.index(pattern) % 2 if op.orders else 0]
        check_route(op, positive((n, columns), dtype, flavour), labels, count, batches)
    weights = positive(n, "f4", "factors")
    for op in (BY_NAME["mean"], BY_NAME["nanvar"]):
        a = positive((n, columns), dtype, op.flavours[0])
        check_route(op, a, labels, count, batches, weights)


@pytest.mark.parametrize("pattern", ["uniform", "runs"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((3, 140_001), 1), ((110_001, 33), 0), ((9, 2001, 5), 1)]
)
def test_other_axes_and_wide_blocks(pattern, shape, axis):
    a, labels = values(shape, "i2"), many_indices(pattern, shape[axis], 3)
    for name in ("sum", "min"):
        want = [BY_NAME[name](a.compress(labels == g, axis), axis) for g in range(3)]
        result = tenfold.group_reduce(a, labels, name, 3, axis, threads=3)
        assert_same_bits(result, np.stack(want, axis))


@pytest.mark.parametrize("pattern", ["uniform", "sorted"])
def test_millions_of_groups(pattern):
    count = 2**21 + 5
    labels = many_indices(pattern, 600_001, count)
    a = np.arange(len(labels), dtype="f4")
    sums = tenfold.group_reduce(a, labels, "sum", count, threads=3)
    assert_same_bits(sums, np.bincount(labels, a, count).astype("f4"))
    last = np.full(count, -1)
    np.maximum.at(last, labels, np.arange(len(labels)))
    assert_same_bits(tenfold.group_reduce(a, labels, "argmax", count, fill_value=-1), last)


def test_the_lowest_empty_group_is_named():
    for count in (3000, 300_000):
        labels = np.arange(300_000) % count
        labels[np.isin(labels, [1234, count - 2])] = 0
        with refused(ValueError, "group_reduce", "group 1234"):
            tenfold.group_reduce(labels, labels, "min", threads=4)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_counts_do_not_take_the_type_of_the_labels(dtype):
    for n in (300, 70_000):
        a, labels = np.full(n, 2, "i1"), np.zeros(n, dtype)
        for name, want in ("mean", 2), ("sum", 2 * n), ("nancount", n), ("argmax-last=True", n - 1):
            assert BY_NAME[name].grouped(a, labels).tolist() == [want]


def two_groups(n):
    """Labels that give `n` members each: in turn, in runs and sorted."""
    return [np.arange(2 * n) // run % 2 for run in (1, 4, n)]


def in_both_groups(members, labels, columns=1):
    a = np.empty((len(labels), columns), members.dtype)
    a[labels == 0] = a[labels == 1] = members[:, None]
    return a


@pytest.mark.parametrize(("n", "columns"), [(16, 1), (4096, 1), (4096, 3), (1024, 35), (2**17, 1)])
def test_error_does_not_grow_with_a_group(n, columns):
    for name, period in (
        ("var", 2.0**30 + np.arange(4)),
        ("mean", np.array([0.1])),
        ("mean", np.float32([0.1])),
        ("mean", np.float16([1])),
        ("nanstd", np.float32([1, 3, np.nan, np.nan])),
    ):
        expected = Expected(BY_NAME[name], period)
        for labels in two_groups(n):
            a = in_both_groups(np.tile(period, n // len(period)), labels, columns)
            for result in np.unique(tenfold.group_reduce(a, labels, name, threads=3)):
                expected.check(result, f"for {name}")


@pytest.mark.parametrize("n", [16, 4096, 2**16])
def test_products_stay_in_range_and_exact_sums_round_once(n):
    terms = np.zeros(n, "f4")
    terms[[0, n // 2, -1]] = 1, 2**-24, 2**-80
    # Blocks or lanes that start afresh overflow, or vanish.
    factors = np.ones(n)
    factors[[0, n // 2, n // 2 + 1, -1]] = 2.0**-1000, 2.0**1000, 2.0**1000, 2.0**-1000
    for labels in two_groups(n):
        sums = tenfold.group_reduce(in_both_groups(terms, labels), labels, "sum", exact=True)
        assert numbers(sums) == [[1 + 2**-23]] * 2
        for members in (factors, np.tile([2, 0.5], n // 2)):
            a = in_both_groups(members, labels)
            assert_array_equal(tenfold.group_reduce(a, labels, "prod", threads=3), 1)
