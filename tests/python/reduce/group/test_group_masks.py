"""A mask on groups, which is how the gaps of a container reach them."""

import pickle

import numpy as np
import pytest
import tenfold
from arrays import BOOL, LAYOUTS, assert_same_bits, mask, values
from group_routes import ROUTES, assert_both_in_bounds, groups_by_size, positive
from indexing import many_indices
from oracle import Expected
from poison import poisoned
from reductions import BY_NAME, WEIGHTED, every_reduction
from support import refused
from tenfold import _core
from tenfold._reduce.operations import options_from


def grouped(op, a, labels, count, where, axis=0, weights=None, out=None):
    options = options_from(op.options)
    return _core.group_reduce(a, labels, op.name, count, axis, out, where, weights, 3, options)


def filling(op, dtype):
    """`op`, with what it needs to answer where nothing is left."""
    if op.gives_indices:
        return op.using(fill_value=-1)
    return op.using(fill_value=True if dtype == BOOL else 1) if op.orders else op


@every_reduction
def test_every_type_against_the_oracle(op):
    labels = np.arange(45) % 3
    for seed, dtype in enumerate(op.swept_dtypes):
        where = mask((45, 3 + seed % 2 * 6), seed=seed)
        where[:3] = True
        a = poisoned(values(where.shape, dtype, op.flavours[0], seed), where)
        layout, own = list(LAYOUTS.values())[seed % len(LAYOUTS)], filling(op, dtype)
        given = layout(where) if seed % 3 else _core.Unless(~where)
        result = grouped(own, layout(a), labels, 3, given)
        plain = own if op.gives_indices else op
        for g in range(3):
            chosen = where & (labels == g)[:, None]
            Expected(plain, a, 0, where=chosen).check(result[g], f"for {dtype}, group {g}")


def by_plain_reductions(op, a, batches, where, weights, like):
    want = np.full_like(like, op.options["fill_value"] if op.orders else op(a[:0]))
    for groups, positions in batches:
        members, kept = a.take(positions, 0), where.take(positions, 0)
        keywords = {} if weights is None else {"weights": weights[positions, None]}
        if op.is_extreme:
            # The fill value is for what would be an error, and a nan form has NaN to give.
            emptied = ~kept.any(1, keepdims=True)
            stand_in = np.nan if op.skips_nan else op.options["fill_value"]
            members = np.where(emptied, stand_in, members).astype(a.dtype)
            start = np.inf if "min" in op.name else -np.inf
            skipped = np.where(kept | emptied, members, np.nan if op.skips_nan else start)
            found = BY_NAME[op.name](skipped.astype(a.dtype), axis=1)
        else:
            found = (BY_NAME["ptp"] if op.subtracts else op)(
                members, axis=1, where=kept, **keywords
            )
        if op.gives_indices:
            found = np.where(found < 0, -1, np.take_along_axis(positions, found, 1))
        want[groups] = found
    return want


@pytest.mark.parametrize("pattern", ["uniform", "runs"])
@pytest.mark.parametrize("route", ROUTES)
def test_every_route(route, pattern):
    n, count, columns, dtype, ops = ROUTES[route]
    labels = many_indices(pattern, n, count).copy()
    labels[n // 3 : n // 3 + 40] = -1
    batches, where = groups_by_size(labels), mask((n, columns))
    where[labels == labels[0], -1] = False
    factors = positive(n, "f4", "factors")
    cases = [(op, None) for op in ops] + [(op, factors) for op in (WEIGHTED[0], BY_NAME["nanvar"])]
    for turn, (plain, weights) in enumerate(cases):
        op = filling(plain, dtype)
        a = poisoned(positive((n, columns), dtype, "ties" if op.orders else op.flavours[0]), where)
        given = where if turn % 2 == (pattern == "runs") else _core.Unless(~where)
        result = grouped(op, a, labels, count, given, weights=weights)
        want = by_plain_reductions(op, a, batches, where, weights, result)
        assert_both_in_bounds(op, result, want, weights is not None, len(labels))


@pytest.mark.parametrize("axis", [0, 1, 2, (0, 2), (2, 1)], ids=str)
def test_a_mask_that_broadcasts_or_holds_integers(axis):
    a = values((40, 70, 9), "i2")
    axes = np.ravel(axis)
    labels = np.random.default_rng(0).integers(0, 3, [a.shape[k] for k in axes])
    ordered = labels.transpose(np.argsort(axes))
    placed = np.expand_dims(ordered, [k for k in range(3) if k not in axes])
    for shape in [(), (9,), (70, 1), (40, 1, 1), (40, 1, 9), a.shape]:
        where = np.random.default_rng(1).random(shape) < 0.6
        sums = [np.sum(a, axis, where=where & (placed == g)) for g in range(3)]
        for given in (where, where * np.uint8(128), (where * 256).astype(">i4")):
            result = grouped(BY_NAME["sum"], a, labels, 3, given, axis)
            assert_same_bits(result, np.stack(sums, axes.min()))


def test_an_output_that_is_left_with_nothing():
    a, labels = np.array([[1, 2], [3, 4], [5, 6]]), np.array([0, 0, 2])
    where = np.array([[True, False], [True, False], [True, True]])

    def result(name, data=a, **options):
        return grouped(BY_NAME[name].using(**options), data, labels, 3, where)

    assert result("sum", fill_value=-1).tolist() == [[4, 0], [-1, -1], [5, 6]]
    assert result("max", fill_value=-1).tolist() == [[3, -1], [-1, -1], [5, 6]]
    assert result("argmax", fill_value=-1).tolist() == [[1, -1], [-1, -1], [2, 2]]
    assert_same_bits(result("mean"), np.array([[2, np.nan], [np.nan] * 2, [5, 6]]))
    assert_same_bits(result("min", a * 1.0), np.array([[1, np.nan], [np.nan] * 2, [5, 6]]))
    for name in ("min", "argmin"):
        with refused(ValueError, "group_reduce", "group 0", "where", "fill_value"):
            result(name)
    with refused(ValueError, "group_reduce", "where", "(4,)"):
        grouped(BY_NAME["sum"], a, labels, 3, np.ones(4, bool))


@every_reduction
@pytest.mark.parametrize(("count", "columns"), [(5, 1), (700, 3), (5, 11), (2, 1500)])
def test_pieces_with_a_mask_and_without_one(op, count, columns):
    op, n = filling(op, "f8"), 60 if columns > 100 else 900
    labels, where = many_indices("uniform", n, count), mask((n, columns))
    where[n // 3 : 2 * n // 3] = True
    a = positive((n, columns), "f8", "ties" if op.orders else op.flavours[0])
    a = poisoned(np.where(a > 1, -1.0, 1.0) if "prod" in op.name else a, where)
    total = tenfold.Accumulator(op.name, 0, num_groups=count, **op.options)
    first, second, third = np.split(np.arange(n), 3)
    total.update(a[first], labels=labels[first], where=where[first])
    total = pickle.loads(pickle.dumps(total.update(a[second], labels=labels[second])))
    total.update(a[third], labels=labels[third], where=where[third])
    assert_both_in_bounds(
        op, total.result(), grouped(op, a, labels, count, where), False, len(labels)
    )


@pytest.mark.parametrize("route", ROUTES)
def test_a_bad_label_at_the_very_end_leaves_out_as_it_was(route):
    n, count, columns, dtype, _ = ROUTES[route]
    labels = many_indices("uniform", n, count).copy()
    labels[-1] = count
    out = np.full((count, columns), 7, dtype)
    for name in ("sum", "var"):
        with refused(IndexError, "group_reduce", count):
            tenfold.group_reduce(np.ones((n, columns), dtype), labels, name, count, out=out)
        assert (out == 7).all()
