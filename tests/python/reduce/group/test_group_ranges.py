"""Very many groups, whose elements are dealt into ranges first."""

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits
from support import refused

COUNT, GROUPS = 1_200_001, 2_100_003


def labelled(dtype):
    """Small whole numbers, whose sums are exact. A tenth are in no group."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, GROUPS, COUNT)
    labels[rng.random(COUNT) < 0.1] = -1
    labels[:2] = 0, GROUPS - 1
    return rng.integers(1, 9, COUNT).astype(dtype), labels


def totals(a, labels):
    return np.bincount(labels + 1, a, GROUPS + 1)[1:]


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4", ">f4", "f8"])
def test_sums_of_every_width(dtype):
    a, labels = labelled(dtype)
    assert (
        tenfold.explain(tenfold.group_reduce, a, labels, "sum", GROUPS).strategy == "group ranges"
    )
    want = totals(a.real, labels)
    for threads in (1, 3):
        assert np.array_equal(tenfold.group_reduce(a, labels, "sum", GROUPS, threads=threads), want)
    assert np.array_equal(tenfold.group_reduce(a[::-1], labels[::-1], "sum", GROUPS), want)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_means_gaps_and_empty_groups(is_sorted):
    a, labels = labelled("f4")
    labels = np.sort(labels) if is_sorted else labels.astype("i4")
    sizes = totals(np.ones(COUNT), labels)
    want = np.where(sizes > 0, totals(a, labels) / np.maximum(sizes, 1), -7).astype("f4")
    assert_same_bits(tenfold.group_reduce(a, labels, "mean", GROUPS, fill_value=-7), want)
    pieces = tenfold.Accumulator("mean", 0, num_groups=GROUPS, fill_value=-7)
    assert_same_bits(pieces.update(a, labels=labels).update(a, labels=labels).result(), want)

    a[::3] = np.nan
    with np.errstate(invalid="ignore"):
        want = (totals(np.nan_to_num(a), labels) / totals(a == a, labels)).astype("f4")
    assert_same_bits(tenfold.group_reduce(a, labels, "nanmean", GROUPS), want)
    products = np.ones(GROUPS)
    np.multiply.at(products, labels[labels >= 0], np.nan_to_num(a, nan=1)[labels >= 0])
    assert_same_bits(tenfold.group_reduce(a, labels, "nanprod", GROUPS), products.astype("f4"))


def test_a_bad_label_is_found_before_anything_is_written():
    a, labels = labelled("f8")
    labels[-1], out = GROUPS, np.full(GROUPS, 7.0)
    with refused(IndexError, str(GROUPS)):
        tenfold.group_reduce(a, labels, "sum", GROUPS, out=out)
    assert (out == 7).all()
