"""No false overflow, underflow or loss of digits between chunks, on Dask and through flox."""

import math
import statistics
from decimal import Decimal
from fractions import Fraction

import dask
import dask.array as da
import flox
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16
from numpy.testing import assert_allclose
from tenfold._integrations.dask import cohorts

LARGEST = 1.7e308


def deviation(fractions):
    variance = statistics.pvariance(fractions)
    return float((Decimal(variance.numerator) / variance.denominator).sqrt())


@pytest.fixture(params=["Dask", "groups", "flox in memory", "map-reduce", "cohorts"])
def reduce(request, monkeypatch):
    """Gives one result for each of several chunkings."""
    monkeypatch.setattr(cohorts, "_MOST_BYTES_PER_STATE", 0)
    monkeypatch.setattr(cohorts, "_LEAST_BYTES_PER_STATE", 0)

    def once(op, a, chunks):
        x, labels = da.from_array(a, chunks), np.zeros(len(a), int)
        if request.param == "Dask":
            return getattr(tenfold, op)(x, keepdims=True)
        if request.param == "groups":
            return tenfold.group_reduce(x, labels, op)
        func = tenfold.flox_aggregation(op)
        if request.param == "flox in memory":
            return flox.groupby_reduce(a, labels, func=func)[0]
        return flox.groupby_reduce(x, labels, func=func, method=request.param)[0]

    def call(op, values, chunkings=(1, 2, 3)):
        with dask.config.set(scheduler="sync", split_every=2):
            results = dask.compute(*(once(op, np.asarray(values), each) for each in chunkings))
        return np.concatenate(results)

    return call


@pytest.mark.parametrize(
    "values",
    [
        [LARGEST] * 5,
        [LARGEST, LARGEST, -LARGEST, -LARGEST, LARGEST],
        [LARGEST, 0, -LARGEST, LARGEST, 1, LARGEST],
        [1e200, 3e200],
        [1e-200, 3e-200, 2e-200, 9e-200],
        [1e-200, 3e-200, 0, 0, 1e200],
        [1e154, -2e154, *[0] * 10],
        [0, 0, 1e-310, 3e-310],
    ],
    ids=str,
)
@pytest.mark.parametrize("prefix", ["", "nan"])
def test_means_and_deviations(reduce, prefix, values):
    exact, given = [*map(Fraction, values)], [*values, np.nan, np.nan] if prefix else values
    assert_allclose(reduce(prefix + "mean", given), float(statistics.mean(exact)), 1e-15, 1e-323)
    assert_allclose(reduce(prefix + "std", given), deviation(exact), 1e-15, 1e-323)


def test_a_variance_that_overflows_only_within_a_chunk(reduce):
    values = [2e154, -2e154, *[0] * 10]
    assert_allclose(
        reduce("var", values), float(statistics.pvariance(map(Fraction, values))), 1e-15
    )


def test_other_types_and_true_infinities(reduce):
    assert (reduce("mean", np.full(4, 3e38, BFLOAT16)) == BFLOAT16.type(3e38)).all()
    assert_allclose(reduce("mean", [complex(LARGEST, 1)] * 4), complex(LARGEST, 1), 1e-15)
    assert_allclose(reduce("std", [1e200j, 3e200j] * 2), 1e200, 1e-15)
    assert (reduce("mean", [-LARGEST, -LARGEST, np.inf, 1]) == np.inf).all()
    assert (reduce("mean", [complex(np.inf, 1), 3j, 2j]) == complex(np.inf, 2)).all()
    assert np.isnan(reduce("std", [1, 2, np.inf, 1])).all()
    assert (reduce("var", [1e200, 3e200, 0]) == np.inf).all()


@pytest.mark.parametrize(
    "values",
    [
        np.int64(1_700_000_000_000_000_000) + np.array([0, 2, 5, 2, 1]),
        np.uint64(2**64 - 1) - np.array([0, 1, 4, 1, 0], "u8"),
        np.int64(-(2**63)) + np.array([0, 1, 1, 0]),
        np.array([-(2**63), 2**63 - 1, 2**63 - 1, 5]),
    ],
    ids=["timestamps", "highest", "lowest", "both ends"],
)
def test_integers_lose_no_digits(reduce, values):
    assert_allclose(reduce("var", values), float(statistics.pvariance(values.tolist())), 1e-15)
    assert_allclose(reduce("std", values), statistics.pstdev(values.tolist()), 1e-15)


def test_products(reduce):
    there_and_back = [1e200, 1e200, -1e-200, 1e-200]
    assert_allclose(reduce("prod", there_and_back), -1, 1e-15)
    assert_allclose(reduce("nanprod", [np.nan, np.nan, *there_and_back[::-1]]), -1, 1e-15)
    assert_allclose(reduce("prod", np.array(there_and_back) * 1j), -1, 1e-15)
    assert (reduce("prod", [1e200, 1e200, 0, 1]) == 0).all()
    assert (reduce("prod", [1e-200, 1e-200, np.inf, 1]) == np.inf).all()
    assert (reduce("prod", [1e200, 1e200, 1, 1]) == np.inf).all()
    assert np.isnan(reduce("nanprod", [0, np.inf, 1, 1])).all()


def test_long_products(reduce):
    values = np.repeat(np.float32([3, 1 / 3]), 1500)
    exact = float((3 * Fraction(float(values[-1]))) ** 1500)
    assert_allclose(reduce("prod", values, [1500, 700]), exact, 2**-23)


def test_logsumexp_near_zero(reduce):
    values = [-41, -42, 0, -40]
    exact = math.log1p(math.fsum(math.exp(x) for x in values if x))
    assert_allclose(reduce("logsumexp", np.array(values, float)), exact, 1e-14)


@pytest.mark.parametrize("chunks", [1, 2])
def test_extreme_weights(chunks):
    x = da.from_array(np.array([1e10, 3e10, 1e10, 3e10]), chunks)
    for weight in (1e308, 1e-320):
        assert_allclose(tenfold.mean(x, weights=[weight] * 4).compute(), 2e10, 1e-15)
        assert_allclose(tenfold.std(x, weights=[weight] * 4).compute(), 1e10, 1e-15)
