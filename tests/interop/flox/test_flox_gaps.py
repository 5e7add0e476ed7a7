"""Masked arrays, dates and durations through flox."""

import math
from fractions import Fraction

import cftime
import dask
import dask.array as da
import flox
import flox.xarray
import numpy as np
import pandas as pd
import pint
import pytest
import tenfold
import xarray as xr
from dask_gaps import HEAT, TICKS, assert_alike
from support import refused
from tenfold import flox_aggregation

OPS = [*tenfold._core.REDUCTIONS]
LABELS = np.array([0, 1, 0, 2, 2, 1, 2, 0])


@pytest.fixture(params=[None, "map-reduce", "cohorts"])
def grouped(request):
    def call(a, by, func, **keywords):
        func = flox_aggregation(func) if isinstance(func, str) else func
        method = "blockwise" if request.param and "arg" in func.name else request.param
        given = da.from_array(a, -1 if method == "blockwise" else 2) if method else a
        lazy = flox.groupby_reduce(given, np.asarray(by), func=func, method=method, **keywords)[0]
        with dask.config.set(scheduler="sync", split_every=2):
            (result,) = dask.compute(lazy)
        assert result.dtype == lazy.dtype
        return result

    return call


@pytest.mark.parametrize("op", [op for op in OPS if "arg" not in op])
def test_masked_arrays(grouped, op):
    for a in (HEAT.T, HEAT.T.astype("f8")):
        assert_alike(grouped(a, LABELS, op), tenfold.group_reduce(a, LABELS, op, axis=1))


def test_masked_arrays_by_hand(grouped):
    a, by = np.ma.array([1, 99, 3, 99, 5, 7], mask=[0, 1, 0, 1, 0, 0]), [0, 1, 0, 1, 0, 2]
    assert grouped(a, by, "mean").tolist() == [3, None, 7]
    assert grouped(a, by, flox_aggregation("std", ddof=1)).tolist() == [2, None, None]
    assert grouped(a, by, "max", min_count=2, fill_value=-1).tolist() == [5, -1, -1]
    assert grouped(a, by, "argmax", min_count=1, fill_value=-1).tolist() == [4, -1, 5]
    with refused(ValueError, "fill_value"):
        grouped(a, by, "argmax")


@pytest.mark.parametrize("empty", [0, 1])
def test_any_group_without_an_index_is_named_as_the_cause(grouped, empty):
    by = np.array([0, 0, 1, 1])
    masked = np.ma.array([1.0, 2, 3, 4], mask=by == empty)
    for a, op in ((masked, "argmax"), (masked.filled(np.nan), "nanargmin")):
        with refused(ValueError, "fill_value and min_count=1"):
            grouped(a, by, op)


def test_elements_without_a_label_need_no_index():
    a = np.ma.array([1, 2, 3], mask=[0, 0, 1])
    indices, _ = flox.groupby_reduce(a, [0, 0, np.nan], func=flox_aggregation("argmax"))
    assert type(indices) is np.ndarray
    assert indices.tolist() == [1]


def test_what_to_pass_for_containers_that_flox_converts(grouped):
    s = pd.Series([2**53 + 1, None], dtype="Int64")
    a = np.ma.array(s.to_numpy("int64", na_value=0), mask=s.isna())
    assert grouped(a, [0, 0], "max").tolist() == [2**53 + 1]
    by = np.ma.array([0, 0], mask=[0, 1])
    assert grouped(np.array([1, 2]), by.astype(float).filled(np.nan), "sum").tolist() == [1]


@pytest.mark.parametrize("op", [op for op in OPS if "arg" not in op])
@pytest.mark.parametrize("method", [None, "map-reduce"])  # "cohorts" drops the mask first
def test_masked_labels_that_flox_passes_on(op, method):
    by = np.ma.array([0, 1, 1, 0, -999, 1, 0, 1], mask=[0, 1, 0, 0, 1, 1, 0, 0])
    for a in np.arange(1, 9), np.arange(1.0, 9):
        result, _ = flox.groupby_reduce(
            da.from_array(a, 2) if method else a,
            by,
            func=flox_aggregation(op),
            expected_groups=pd.RangeIndex(2),
            method=method,
        )
        want = tenfold.group_reduce(a[~by.mask], by.compressed(), op)
        assert_alike(dask.compute(result, scheduler="sync")[0], want)


@pytest.mark.parametrize(
    "given",
    [
        pd.Series([True, None], dtype="boolean"),
        pd.DataFrame([[1, None]], dtype="Int64"),
        pd.Series(pd.to_datetime(["2020", "NaT"], utc=True)),
    ],
)
def test_containers_that_flox_makes_objects_of(given):
    with refused(TypeError, "flox_aggregation", "object", "np.ma", "group_reduce"):
        flox.groupby_reduce(given, [0, 0], func=flox_aggregation("nanmax"))


def test_what_flox_drops_is_dropped_for_its_own_reductions_too():
    """When this fails, flox has changed, and so must the manual."""
    masked = np.ma.array([1, 2], mask=[0, 1])
    for a, by in (
        ([masked], [0, 0]),
        (pd.Series([1, None]), [0, 0]),
        ([1, 2], np.ma.array([0, 0], mask=[0, 1])),
    ):
        own, _ = flox.groupby_reduce(a, by, func="sum")
        ours, _ = flox.groupby_reduce(a, by, func=flox_aggregation("sum"))
        np.testing.assert_array_equal(ours, own)
        assert own.tolist() != tenfold.group_reduce(a, by, "sum", axis=-1).tolist()


@pytest.mark.parametrize("method", ["map-reduce", "cohorts", "blockwise"])
@pytest.mark.parametrize(
    ("declared", "values", "op"),
    [
        ("i1", np.array([200, 1], "u1"), "max"),
        ("i2", np.array([70_000, 1], "i4"), "max"),
        ("f8", np.array([1j, 2]), "sum"),
        ("M8[s]", np.array([1500, 1], "M8[ms]"), "max"),
    ],
)
def test_chunks_wider_than_declared(method, declared, values, op):
    def reduced(x):
        func = flox_aggregation(op)
        return flox.groupby_reduce(x, np.zeros(2, int), func=func, method=method)[0].compute()

    x = da.from_array(values).map_blocks(lambda chunk: chunk, meta=np.empty(0, declared))
    with refused(TypeError, "astype"):
        reduced(x)
    assert_alike(reduced(x.astype(values.dtype)), getattr(values, op)(keepdims=True))


def test_units_are_refused():
    with refused(TypeError, "m_as"):
        flox.groupby_reduce(pint.Quantity([1.0, 2], "km"), [0, 0], func=flox_aggregation("sum"))


def test_nat_is_left_out_or_propagates(grouped):
    a, by = np.array([4, "NaT", 2, "NaT", -3, -4], "m8[s]"), [0, 0, 0, 1, 2, 2]
    for op, expected in {
        "nanmean": [3, "NaT", -3],
        "mean": ["NaT", "NaT", -3],
        "nansum": [6, 0, -7],
        "sum": ["NaT", "NaT", -7],
        "nanmin": [2, "NaT", -4],
        "max": ["NaT", "NaT", -3],
        "nanstd": [1, "NaT", 0],
        "ptp": ["NaT", "NaT", 1],
    }.items():
        assert_alike(grouped(a, by, op), np.array(expected, "m8[s]"))
    assert_alike(grouped(a, by, "nancount"), np.array([2, 0, 2]))
    assert_alike(grouped(a, by, "argmax"), np.array([1, 3, 4]))
    nat = np.timedelta64("NaT", "s")
    filled = grouped(a, by, "nansum", expected_groups=[0, 1, 2, 3], fill_value=nat)
    assert_alike(filled, np.array([6, "NaT", -7, "NaT"], "m8[s]"))


def test_dates_are_exact(grouped):
    members = [[row[g == LABELS].tolist() for g in range(3)] for row in TICKS.T]

    def each(function, dtype):
        return np.array([[function(group) for group in row] for row in members]).view(dtype)

    def deviation(group):
        mean = Fraction(sum(group), len(group))
        return math.isqrt(int(sum((x - mean) ** 2 for x in group) / (len(group) - 1)))

    dates, durations = TICKS.T.view("M8[ns]"), TICKS.T.view("m8[ns]")
    assert_alike(grouped(dates, LABELS, "mean"), each(lambda g: sum(g) // len(g), dates.dtype))
    assert_alike(grouped(dates, LABELS, "nanmax"), each(max, dates.dtype))
    assert_alike(grouped(dates, LABELS, "ptp"), each(lambda g: max(g) - min(g), durations.dtype))
    assert_alike(grouped(-durations, LABELS, "sum"), -each(sum, durations.dtype))
    spread = grouped(-durations, LABELS, flox_aggregation("std", ddof=1))
    assert_alike(spread, each(deviation, durations.dtype))


def test_masked_dates(grouped):
    a = np.ma.array(np.array([1, 50, 3, 50], "M8[D]"), mask=[0, 1, 0, 1])
    assert_alike(grouped(a, [0, 0, 0, 1], "mean"), np.ma.array([2, 0], "M8[D]", mask=[0, 1]))


def test_what_dates_cannot_do(grouped):
    with refused(OverflowError, "sum"):
        grouped(np.array([2**61] * 4, "m8[s]"), [0] * 4, "sum")
    for op in ("sum", "std", "prod", "logsumexp"):
        with refused(TypeError, op):
            grouped(np.zeros(4, "M8[s]"), [0] * 4, op)
    with refused(TypeError, "float64"):
        grouped(np.zeros(4, "m8[s]"), [0] * 4, "mean", dtype=float)


def test_the_lowest_integer_is_no_nat(grouped):
    assert grouped(np.array([0, 1, -(2**63)]), [0, 0, 0], "nanmin").tolist() == [-(2**63)]


def test_cftime(grouped):
    days = [cftime.Datetime360Day(2001, *day) for day in [(2, 29), (1, 1), (3, 1), (1, 3)]]
    a, by = np.array(days), [0, 1, 0, 1]
    means = [cftime.Datetime360Day(2001, 2, 30), cftime.Datetime360Day(2001, 1, 2)]
    assert grouped(a, by, "nanmean").tolist() == means
    assert grouped(a, by, "max").tolist() == days[2:]
    assert grouped(a, by, "argmin").tolist() == [0, 1]
    assert grouped(a, by, "ptp").tolist() == [days[2] - days[0], days[3] - days[1]]
    with refused(TypeError, "sum"):
        grouped(a, by, "sum")


@pytest.mark.parametrize("chunks", [None, 2])
def test_a_dataset_with_dates(chunks):
    waits = np.array([4, "NaT", 2], "m8[ns]")
    data = xr.Dataset({"wait": ("t", waits), "rain": ("t", [1, 2, np.nan])}, {"at": ("t", [0] * 3)})
    data = data.chunk(chunks) if chunks else data
    at = data["at"].compute()
    means = flox.xarray.xarray_reduce(data, at, func=flox_aggregation("nanmean")).compute()
    assert_alike(means.wait.values, np.array([3], "m8[ns]"))
    assert_alike(means.rain.values, np.array([1.5]))
