"""flox_aggregation agrees with group_reduce and with NumPy, in memory and on Dask."""

import pickle
import statistics
from fractions import Fraction

import dask
import dask.array as da
import flox
import flox.xarray
import numpy as np
import pytest
import scipy.special
import tenfold
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from support import python, refused
from tenfold import flox_aggregation
from tenfold._integrations.flox import reducers, steps

OPS = [*tenfold._core.REDUCTIONS]
INDICES = [op for op in OPS if "arg" in op]
MERGED = [op for op in OPS if "arg" not in op]
METHODS = ["map-reduce", "cohorts"]
ORACLES = {
    "sum_squares": lambda x, axis: np.sum(abs(x) ** 2, axis),
    "norm": np.linalg.norm,
    "nannorm": lambda x, axis: np.sqrt(np.nansum(abs(x) ** 2, axis)),
    "logsumexp": scipy.special.logsumexp,
    "nancount": lambda x, axis: np.sum(x == x, axis),
}
# In chunks of 4: one has no label at all, and each of the others lacks a group.
LABELS = np.array([0, 0, 1, -1, -1, -1, -1, -1, 2, 1, 2, 2, 0, 2, 0, 0, 1, 1, 1, 0, 2, 2])
BY = np.where(LABELS < 0, np.nan, LABELS)


@pytest.fixture(autouse=True)
def _deep_trees_in_this_thread():
    with dask.config.set(scheduler="sync", split_every=2):
        yield


def sample(dtype="f4", shape=(3, LABELS.size)):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind in "biu":
        return rng.integers(0, 5, shape).astype(dtype)
    a = rng.uniform(0.5, 2, shape).astype(dtype)
    if a.dtype.kind == "c":
        a.imag = rng.uniform(0, 0.1, shape)
    a[1, ..., 2::7] = np.nan
    return a


def by_flox(a, by, func, method=None, chunks=4, **keywords):
    func = flox_aggregation(func) if isinstance(func, str) else func
    if method is not None:
        a = da.from_array(a, chunks)
    result = flox.groupby_reduce(a, by, func=func, method=method, **keywords)[0]
    computed = np.asarray(result)
    assert computed.dtype == result.dtype
    return computed


def by_numpy(a, labels, op):
    function, columns = ORACLES.get(op) or getattr(np, op), []
    for group in range(labels.max() + 1):
        (members,) = np.nonzero(labels == group)
        column = function(a[..., members].astype(np.result_type(a, float)), axis=-1)
        columns.append(members[column] if "arg" in op else column)
    return np.stack(columns, -1)


def assert_agree(result, expected):
    """Within two roundings of the result's type, or what a float64 oracle is good for."""
    if result.dtype.kind in "fc":
        assert_allclose(result, expected, max(np.finfo(result.dtype).eps, 2**-48))
    else:
        assert_array_equal(result, expected)


@pytest.mark.parametrize("op", OPS)
def test_in_memory(op):
    for dtype in ("f2", "f4", "f8", "i1", "u8"):
        a = sample(dtype)
        result = by_flox(a, BY, op)
        assert_array_equal(result, tenfold.group_reduce(a, LABELS, op, axis=1), strict=True)
        assert_agree(result, by_numpy(a, LABELS, op))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("op", MERGED)
def test_on_dask(op, method):
    for dtype in ("f4", "f8", "i1"):
        a = sample(dtype)
        result = by_flox(a, BY, op, method)
        assert result.dtype == tenfold.group_reduce(a, LABELS, op, axis=1).dtype
        assert_agree(result, by_numpy(a, LABELS, op))


@pytest.mark.parametrize("method", [None, "map-reduce"])
@pytest.mark.parametrize("op", ["sum", "nanprod", "nanmean", "nanvar", "norm", "sum_squares"])
def test_complex(op, method):
    a = sample("c8")
    assert_agree(by_flox(a, BY, op, method), by_numpy(a, LABELS, op))


@pytest.mark.parametrize("method", [None, "map-reduce"])
@pytest.mark.parametrize(
    ("op", "keywords"),
    [
        *[(op, {"ddof": ddof}) for op in ("var", "nanstd") for ddof in (1, 6)],
        *[("norm", {"ord": order}) for order in (1, np.inf)],
    ],
)
def test_keywords(op, keywords, method):
    a = sample()
    expected = tenfold.group_reduce(a, LABELS, op, axis=1, **keywords)
    assert_agree(by_flox(a, BY, flox_aggregation(op, **keywords), method), expected)


@pytest.mark.parametrize("op", MERGED)
def test_empty_groups_and_groups_of_nan(op):
    a = sample()
    a[2, LABELS == 1] = np.nan
    expected = tenfold.group_reduce(a, LABELS, op, 4, axis=1)
    for method in (None, "map-reduce"):
        assert_agree(by_flox(a, BY, op, method, expected_groups=np.arange(4)), expected)


def test_nan_under_a_missing_label_is_no_empty_group():
    func = tenfold.flox_aggregation("nanargmax")
    result, _ = flox.groupby_reduce([1, np.nan, 3, 4], [0, np.nan, 1, 1], func=func)
    assert result.tolist() == [0, 3]
    for labels in ([1, 0, 1, 1], [0, 1, 0, 0]):
        with pytest.raises(ValueError, match=r"no element|out of bounds"):
            flox.groupby_reduce([1, np.nan, 3, 4], labels, func=func)


@pytest.mark.parametrize("method", [None, *METHODS])
@pytest.mark.parametrize(("op", "dtype"), [("nansum", "f4"), ("nanvar", "f4"), ("max", "i2")])
def test_fill_value_and_min_count(op, dtype, method):
    a = sample(dtype)
    for min_count in (1, 6):
        keywords = {"expected_groups": np.arange(4), "fill_value": -7, "min_count": min_count}
        expected = np.full((3, 4), -7.0)
        is_enough = by_numpy(a, LABELS, "nancount") >= min_count
        expected[:, :3] = np.where(is_enough, by_numpy(a, LABELS, op), -7)
        assert_agree(by_flox(a, BY, op, method, **keywords), expected)


@pytest.mark.parametrize(("op", "method"), [("argmax", None), ("min", None), ("min", "map-reduce")])
def test_an_integer_result_of_nothing_needs_a_fill_value(op, method):
    a, groups = sample("i4"), np.arange(4)
    with refused(ValueError, op, "fill_value"):
        by_flox(a, BY, op, method, expected_groups=groups)
    for fill in (-1, np.nan):
        expected = np.column_stack([by_numpy(a, LABELS, op), [fill] * 3])
        result = by_flox(a, BY, op, method, expected_groups=groups, fill_value=fill)
        assert_array_equal(result, expected)


def test_indices_of_nan_and_of_ties():
    a, by = np.array([np.nan, 4, 4, np.nan]), np.array([0, 1, 1, 0])
    with refused(ValueError, "min_count"):
        by_flox(a, by, "nanargmax")
    latest = flox_aggregation("nanargmax", last=True)
    assert by_flox(a, by, latest, fill_value=-1, min_count=1).tolist() == [-1, 2]


@pytest.mark.parametrize("method", [None, "map-reduce"])
@pytest.mark.parametrize("axis", [(1, 2), (2,), (1,)])
@pytest.mark.parametrize("op", ["nanstd", "max"])
def test_labels_of_several_axes(op, axis, method):
    a = sample(shape=(2, 5, 9))
    labels = np.random.default_rng(1).integers(-1, 3, (5, 9))
    result = by_flox(a, labels, op, method, axis=axis, expected_groups=[0, 1, 2], fill_value=np.nan)
    for group in range(3):
        members = np.ma.masked_array(a, np.broadcast_to(labels != group, a.shape), float)
        expected = np.ma.masked_invalid(members).std(axis) if op == "nanstd" else members.max(axis)
        assert_agree(result[..., group], expected.filled(np.nan))


@pytest.mark.parametrize("engine", ["flox", "numpy"])
def test_any_engine(engine):
    a = sample()
    assert_agree(by_flox(a, BY, "nanvar", engine=engine), by_numpy(a, LABELS, "nanvar"))


def test_dask_labels():
    a, lazy = sample(), da.from_array(BY, 4)
    result = by_flox(a, lazy, "var", "map-reduce", expected_groups=[0, 1, 2])
    assert_agree(result, by_numpy(a, LABELS, "var"))
    with refused(ValueError, "expected_groups"):
        by_flox(a, lazy, "var", "map-reduce")


@pytest.mark.parametrize("method", METHODS)
def test_merging_loses_no_digits(method):
    def each(function, a):
        return [float(function(map(Fraction, a[g == LABELS].tolist()))) for g in range(3)]

    noise = np.random.default_rng(2).normal(size=LABELS.size)
    for a in (1e12 + noise, (1e4 + noise).astype("f4"), (2e9 + 3 * noise).astype("i4")):
        assert_agree(by_flox(a, BY, "var", method), each(statistics.pvariance, a))

    integers, floats = np.ones(LABELS.size, np.int64), np.ones(LABELS.size, np.float32)
    integers[[0, 12]], floats[[0, 12]] = (2**62, -(2**62)), (2**30, -(2**30))
    for a in (integers, floats, np.full(LABELS.size, 2**64 - 1)):
        assert_agree(by_flox(a, BY, "mean", method), each(statistics.mean, a))

    large = 2**60 + np.arange(LABELS.size, dtype=np.uint64)
    for op, function in (("sum", sum), ("max", max)):
        expected = [function(large[group == LABELS].tolist()) for group in range(3)]
        assert by_flox(large, BY, op, method).tolist() == expected


@pytest.mark.parametrize("method", [None, "map-reduce"])
def test_flox_dtype_is_not_narrowed_on_the_way(method):
    a = sample()
    result = by_flox(a, BY, "nanstd", method, dtype=np.float64)
    assert result.dtype == np.float64
    assert_agree(result, by_numpy(a, LABELS, "nanstd"))


@pytest.mark.parametrize("method", [None, "map-reduce"])
def test_a_mean_of_integer_type_is_exact(method):
    a, by = np.array([2**62 + 1, -4, 2**62 + 4, -1]), np.array([0, 1, 0, 1])
    assert by_flox(a, by, "mean", method, 1, dtype=np.int64).tolist() == [2**62 + 2, -2]


@pytest.mark.parametrize("method", METHODS)
def test_what_cannot_be_merged_is_refused(method):
    for func in (*INDICES, flox_aggregation("sum", exact=True)):
        with refused(NotImplementedError, "blockwise"):
            by_flox(sample(), BY, func, method)


def test_blockwise():
    a, by = np.array([1e30, 1, -1e30, 5, 2, 7]), np.array([0, 0, 0, 1, 1, 1])
    assert by_flox(a, by, flox_aggregation("sum", exact=True), "blockwise", 3).tolist() == [1, 14]
    rows = np.stack([a, -a])
    assert by_flox(rows, by, "argmax", "blockwise", (1, 6)).tolist() == [[0, 5], [2, 4]]
    with refused(NotImplementedError, "blockwise"):
        by_flox(a, by, "argmax", "blockwise", 3)


@pytest.mark.parametrize("chunks", [None, {"time": 20}])
def test_xarray(chunks):
    time = xr.date_range("2001-01-01", periods=80, freq="10D")
    field = xr.DataArray(sample(shape=(3, 80)).T, {"time": time}, ("time", "x"))
    given = field.chunk(chunks) if chunks else field
    result = flox.xarray.xarray_reduce(given, given.time.dt.month, func=flox_aggregation("nanmean"))
    assert result.dims == ("month", "x")
    assert_agree(result.values.T, by_numpy(field.values.T, time.month.values - 1, "nanmean"))


def test_aggregations_are_reused_pickled_and_told_apart():
    a, lazy = sample("f8"), da.from_array(sample("f8"), 8)
    funcs = [pickle.loads(pickle.dumps(flox_aggregation("var", ddof=ddof))) for ddof in (0, 1)]
    assert by_flox(sample(), BY, funcs[0]).dtype == np.float32
    results = [flox.groupby_reduce(lazy, BY, func=func)[0] for func in funcs]
    for ddof, result in enumerate(dask.compute(*pickle.loads(pickle.dumps(results)))):
        assert_agree(result, tenfold.group_reduce(a, LABELS, "var", axis=1, ddof=ddof))


@pytest.mark.parametrize("method", ["map-reduce", "blockwise"])
@pytest.mark.parametrize("keywords", [{}, {"threads": 2}])
def test_a_task_uses_one_thread_unless_told(method, keywords, monkeypatch):
    def recording(a, *args, **kwargs):
        if a.size > 0:
            seen.add(kwargs.get("threads"))
        return tenfold.group_reduce(a, *args, **kwargs)

    func, seen = flox_aggregation("nanmean", **keywords), set()
    for module in (reducers, steps):
        monkeypatch.setattr(module, "group_reduce", recording)
    with dask.config.set(scheduler="threads"):
        by_flox(np.ones(8), np.arange(8) // 4, func, method)
    assert seen == {keywords.get("threads", 1)}


def test_bad_arguments():
    with refused(ValueError, "mode"):
        flox_aggregation("mode")
    for key in ("weights", "dtype", "fill_value", "out"):
        with refused(TypeError, "flox_aggregation", key):
            flox_aggregation("mean", **{key: 1})
    for method in (None, "map-reduce"):
        with refused(TypeError, "ddof"):
            by_flox(sample(), BY, "var", method, finalize_kwargs={"ddof": 1})


def test_importing_tenfold_does_not_import_flox():
    assert python("-c", "import sys, tenfold; print('flox' in sys.modules)").stdout == "False\n"
