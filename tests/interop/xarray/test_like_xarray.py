"""x.tenfold.f(...) is x.f(...), for random objects and arguments."""

import operator

import numpy as np
import pandas as pd
import pytest
import tenfold.xarray
import xarray as xr
from hypothesis import assume, given
from hypothesis import strategies as st
from labelled import assert_same, check, flags, objects, quick, values
from xarray.groupers import BinGrouper, SeasonGrouper, SeasonResampler, UniqueGrouper

# xarray warns of slices that are empty or all NaN, and so does what the accessor leaves to it.
pytestmark = pytest.mark.filterwarnings("ignore")

REDUCTIONS = ["sum", "prod", "mean", "std", "var", "min", "max", "median", "count", "any", "all"]
DIMS = [None, ..., "time", "x", ["y"], ("x", "time"), ["time", "y", "x"]]
GROUPINGS = {
    "month": lambda x: x.groupby("time.month"),
    "season": lambda x: x.groupby("time.season"),
    "missing labels": lambda x: x.groupby("site"),
    "text": lambda x: x.groupby("kind"),
    "field": lambda x: x.groupby("region"),
    "falling dimension": lambda x: x.groupby("y"),
    "bare dimension": lambda x: x.groupby("x"),
    "two": lambda x: x.groupby(["kind", "time.year"]),
    "across": lambda x: x.groupby(kind=UniqueGrouper(), y=BinGrouper([-1, 5, 100])),
    "stated labels": lambda x: x.groupby(site=UniqueGrouper(labels=[2.0, 3.0, 7.0])),
    "own seasons": lambda x: x.groupby(time=SeasonGrouper(["DJF", "MAMJ", "JASON"])),
    "overlapping seasons": lambda x: x.groupby(time=SeasonGrouper(["NDJFM", "MAMJJ", "JASON"])),
    "bins": lambda x: x.groupby_bins("site", [0, 2, 3, 10]),
    "named bins": lambda x: x.groupby_bins("region", [0, 2, 3, 9], right=False, labels=[*"abc"]),
    "counted bins": lambda x: x.groupby_bins("y", 2),
    "quarters": lambda x: x.resample(time="QS"),
    "years": lambda x: x.resample({"time": "YE"}, closed="left", label="left"),
    "each season": lambda x: x.resample(
        time=SeasonResampler(["DJF", "MAM", "JJA", "SON"], drop_incomplete=False)
    ),
}
ALONG_TIME = ["month", "season", "missing labels", "text", "bins"]


@st.composite
def options(draw, op):
    chosen = {"keep_attrs": draw(flags)}
    if op not in ("count", "any", "all"):
        chosen["skipna"] = draw(flags)
    if op in ("sum", "prod") and chosen["skipna"] is not False:
        chosen["min_count"] = draw(st.sampled_from([None, 0, 1, 3]))
    if op in ("std", "var"):
        chosen["ddof"] = draw(st.integers(0, 1))
    if op == "quantile":
        chosen["q"] = draw(st.sampled_from([0.3, [0.5], [0, 0.25, 1]]))
    return chosen


@pytest.mark.parametrize("op", [*REDUCTIONS, "quantile", "cumsum", "cumprod"])
@quick
@given(st.data(), objects(), st.sampled_from(DIMS))
def test_reductions(op, data, obj, dim):
    keywords = data.draw(options(op))
    check(obj, lambda x: getattr(x, op)(dim=dim, **keywords), None, keywords["keep_attrs"])


@pytest.mark.parametrize("op", ["argmin", "argmax", "idxmin", "idxmax"])
@quick
@given(st.data(), objects(odd_variables=False), st.sampled_from([*DIMS[1:], "y", ["y", "time"]]))
def test_positions(op, data, obj, dim):
    keywords = data.draw(options(op))
    if op.startswith("idx") and dim == "y" and data.draw(st.booleans()):
        keywords["fill_value"] = -9.0
    check(obj, lambda x: getattr(x, op)(dim, **keywords), None, keywords["keep_attrs"])


def within_xarrays_reach(obj, grouping, op, skipna=None):
    """Leaves out what flox gets wrong. test_beyond_xarray.py has the right results for that."""
    if op in ("count", "any", "all"):
        obj = obj.drop_vars(["map", "series", "gain", "note"], errors="ignore")
    is_stated = grouping in ("stated labels", "own seasons", "overlapping seasons")
    if op in ("min", "max", "any", "all") or (op in ("sum", "prod") and is_stated):
        members = GROUPINGS[grouping](xr.ones_like(obj.region * obj.site).tenfold).count()
        if (members.fillna(0) == 0).any():
            assume(op not in ("any", "all") and not (op == "prod" and skipna is False))
            return obj.drop_vars("note", errors="ignore").astype(float)
    return obj


@pytest.mark.parametrize("grouping", GROUPINGS)
@quick
@given(st.data(), objects(), st.sampled_from([*REDUCTIONS, "quantile"]))
def test_groups(grouping, data, obj, op):
    keywords = data.draw(options(op))
    obj = within_xarrays_reach(obj, grouping, op, keywords.get("skipna"))
    keep_attrs = keywords["keep_attrs"]
    check(obj, lambda x: getattr(GROUPINGS[grouping](x), op)(**keywords), None, keep_attrs)


@pytest.mark.parametrize("grouping", ["month", "field", "quarters", "two"])
@quick
@given(st.data(), objects(odd_variables=False), st.sampled_from(DIMS[1:]))
def test_groups_over_other_dimensions(grouping, data, obj, dim):
    op = data.draw(st.sampled_from(["sum", "mean", "std", "max", "count"]))
    obj = within_xarrays_reach(obj, grouping, op)
    if grouping == "field":  # A row may lack a group, for which flox casts NaN to an integer.
        obj = obj.astype(float)
    check(obj, lambda x: getattr(GROUPINGS[grouping](x), op)(dim))


@pytest.mark.parametrize("op", ["cumsum", "cumprod"])
@quick
@given(objects(odd_variables=False), st.sampled_from(["month", "text", "quarters"]), flags)
def test_scans_of_groups(op, obj, grouping, skipna):
    check(obj, lambda x: getattr(GROUPINGS[grouping](x), op)(skipna=skipna))


@pytest.mark.parametrize("grouping", [*ALONG_TIME, "field", "falling dimension"])
@quick
@given(st.data(), objects(dtypes=["f8", "f4", "i2"]))
def test_arithmetic_with_groups(grouping, data, obj):
    obj = obj.drop_vars("note", errors="ignore")
    normals = GROUPINGS[grouping](obj.compute()).max()
    if isinstance(obj, xr.Dataset):
        normals = normals["main"] if data.draw(st.booleans()) else normals[["main", "series"]]
    if data.draw(st.booleans()):
        normals = normals.chunk(2).assign_coords(normals.coords)
    op = data.draw(st.sampled_from(["sub", "add", "mul", "truediv"]))

    def combined(x, other):
        return getattr(operator, op)(GROUPINGS[grouping](x), other)

    check(obj, lambda x: combined(x, normals), lambda x: combined(x, normals.compute()))


@pytest.mark.parametrize("op", ["sum", "mean", "var", "std", "min", "max", "median", "count"])
@quick
@given(st.data(), objects(), st.sampled_from(["time", "x"]), st.integers(1, 6), st.booleans())
def test_rolling(op, data, obj, dim, window, center):
    least = data.draw(st.none() | st.integers(1, window + 1))
    keywords = {"keep_attrs": data.draw(flags)}
    if op in ("var", "std"):
        keywords["ddof"] = data.draw(st.integers(0, 1))
    # xarray's count turns the small values of a variable that lacks the dimension into NaN.
    lacking = ["gain", "map", "series"] if op == "count" else []
    obj = obj.drop_vars(["note", *lacking], errors="ignore")

    def moved(x):
        return getattr(x.rolling({dim: window}, least, center), op)(**keywords)

    def as_floats(own):  # xarray's types for integers depend on whether Bottleneck is installed.
        return own.astype(float) if own.dtype.kind != "f" and dim in own.dims else own

    def by_xarray(x):
        return moved(x.map(as_floats) if isinstance(x, xr.Dataset) else as_floats(x))

    check(obj, moved, by_xarray, keywords["keep_attrs"])


@pytest.mark.parametrize("op", REDUCTIONS)
@quick
@given(st.data(), objects(), st.sampled_from([{"time": 2}, {"y": 2, "time": 3}, {"x": 3}]))
def test_coarsen(op, data, obj, windows):
    obj = obj.drop_vars(["kind", "note"], errors="ignore")
    assume(all(obj.sizes[dim] >= window for dim, window in windows.items()))
    edges = {
        "boundary": data.draw(st.sampled_from(["exact", "trim", "pad"])),
        "side": data.draw(st.sampled_from(["left", "right"])),
    }
    keep_attrs = data.draw(flags)
    check(obj, lambda x: getattr(x.coarsen(windows, **edges), op)(keep_attrs))


@pytest.mark.parametrize("op", ["sum", "mean", "var", "std", "sum_of_weights"])
@quick
@given(st.data(), objects(), st.sampled_from(DIMS), st.sampled_from(["f8", "f4", "i8", "?"]))
def test_weighted(op, data, obj, dim, dtype):
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    sizes = {**obj.sizes, "member": 2}
    dims = data.draw(st.sampled_from([["y"], ["x", "y"], ["time"], ["member", "y"]]))
    weights = xr.DataArray(
        rng.integers(0, 4, [sizes[own] for own in dims]).astype(dtype), dims=dims
    )
    weights = weights.assign_coords({own: obj[own].values for own in dims if own == "y"})
    keywords = {"keep_attrs": data.draw(flags)}
    if op != "sum_of_weights":
        keywords["skipna"] = data.draw(flags)
    given = weights.chunk(2) if data.draw(st.booleans()) else weights

    def weighed(x, own):
        return getattr(x.weighted(own), op)(dim, **keywords)

    check(obj, lambda x: weighed(x, given), lambda x: weighed(x, weights))


@pytest.mark.parametrize("name", ["corr", "cov"])
@quick
@given(st.data(), objects(datasets=False), st.sampled_from(DIMS))
def test_pairs(name, data, x, dim):
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    like = data.draw(
        st.sampled_from([x, x.isel(x=0, y=0, drop=True), x.transpose().isel(time=slice(1, None))])
    )
    y = like.copy(
        data=values(rng, like.shape, data.draw(st.sampled_from(["f8", "f4", "i8", "i2"])))
    )
    y = y.rename(data.draw(st.sampled_from(["main", "index"])))
    x, y = (x, y) if data.draw(st.booleans()) else (y, x)
    with np.errstate(all="ignore"):
        want = getattr(xr, name)(x.compute(), y.compute(), dim)
    got = getattr(tenfold.xarray, name)(x, y, dim)
    assert (got.chunks is not None) == bool(x.chunks or y.chunks)
    assert_same(got.compute(), want)


@quick
@given(
    st.sampled_from(["s", "us", "ns"]),
    st.sampled_from(["1ns", "7us", "1s", "61s", "1h", "1D", "400D"]),
    st.sampled_from(["1905-03-01", "2020-12-31 23:59:59", "2020-01-01 00:00:00.000000001"]),
    st.integers(1, 7),
)
def test_coarsened_dates_have_xarrays_bits(unit, step, start, window):
    time = pd.date_range(start, periods=50, freq=step, unit="ns").as_unit(unit).delete(3)
    x = xr.DataArray(np.ones(49), {"time": time})
    for boundary in "trim", "pad":
        want = x.coarsen(time=window, boundary=boundary).sum()
        xr.testing.assert_identical(x.tenfold.coarsen(time=window, boundary=boundary).sum(), want)
