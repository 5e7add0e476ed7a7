"""pandas and in-memory xarray objects, which call NaN missing and have labels."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import tenfold
import xarray as xr
from calls import X, assert_same_numpy, each_input, each_output
from gaps import OPS, assert_plain, cannot_show, expected, expected_groups, sample
from support import refused


def labelled(array):
    """Views of `array`, with labels that would reverse it if they were heeded."""
    backwards = np.arange(len(array))[::-1]
    kind = pd.Series if array.ndim == 1 else pd.DataFrame
    return [
        kind(array, backwards, copy=False),
        xr.DataArray(array, {"dim_0": backwards}, [f"dim_{axis}" for axis in range(array.ndim)]),
    ]


@each_input
def test_one_labelled_input_is_read_by_position(call, key):
    for given in labelled(call.arrays[key].copy()):
        assert_same_numpy(call(**{key: given}), call())


def test_values_are_read_in_place():
    values = np.ones((1024, 1024))
    values[5] = np.nan
    for given in labelled(values):
        tenfold.mean(given, 0)
        tracemalloc.start()
        tenfold.stats(given, ["mean", "std", "argmax"], 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < values.size // 4


@each_output
def test_outputs_are_refused(call):
    for given in labelled(call.fresh_output()):
        with refused(TypeError, call.name, call.output):
            call(**{call.output: given})


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({"count": [1, 2], "size": [0.5, np.nan]}),
        pd.Series([1, 2], dtype="Int32"),
        pd.Series([1.5, None], dtype="Float64"),
        pd.Series([1, 5, 1], dtype="category"),
        pd.Series([1.0, 1.0, 4.0], dtype=pd.SparseDtype(float, 1.0)),
        pd.RangeIndex(2, 9),
        xr.Variable(("y", "x"), X).T,
        xr.DataArray(2.5),
    ],
    ids=["mixed", "nullable", "missing", "categorical", "sparse", "index", "variable", "scalar"],
)
def test_special_kinds(given):
    assert_same_numpy(tenfold.nansum(given), np.nansum(np.asarray(given)))


def test_objects_are_refused():
    with refused(TypeError, "sum", "object"):
        tenfold.sum(pd.DataFrame({"name": ["a"], "size": [1]}))
    with refused(TypeError, "any", "object"):
        tenfold.any(pd.Series(["a", None]))


def test_as_an_aggregation():
    frame = pd.DataFrame({"key": [0, 1, 0], "size": [1.0, 2.0, 4.0]})
    table = frame.groupby("key")["size"].agg([tenfold.mean, tenfold.sum_squares])
    assert table.to_dict("list") == {"mean": [2.5, 2], "sum_squares": [17, 4]}


@pytest.mark.parametrize("kind", [pd.DataFrame, xr.DataArray])
@pytest.mark.parametrize("op", OPS)
def test_nan_is_left_out_by_every_route(op, kind):
    values, gaps = (each[..., 0] for each in sample())
    given, labels = kind(np.where(gaps, np.nan, values)), np.array([1, 0, 1, 1])
    function, state = getattr(tenfold, op), tenfold.Accumulator(op, 0)
    down, groups = expected(op, values, gaps, 0), expected_groups(op, values, gaps, labels, 2)
    out = np.empty(5, function(values, 0, **({"fill_value": 0} if "arg" in op else {})).dtype)
    for call, want in (
        (lambda: function(given), expected(op, values, gaps)),
        (lambda: function([given[:1], given[:1]]), expected(op, values[[0, 0]], gaps[[0, 0]])),
        (lambda: function(given, 0, out=out), down),
        (lambda: tenfold.stats(given, [op, "norm"], 0)[op], down),
        (lambda: tenfold.stats(given, [op, "max"], 0)[op], down),
        (lambda: state.update(given[:2]).update(given[2:]).result(), down),
        (lambda: tenfold.group_reduce(given, labels, op), groups),
    ):
        if cannot_show(op, want, "f8"):
            with refused(ValueError, "fill_value"):
                call()
        else:
            assert_plain(call(), op, want, "f8")


@pytest.mark.parametrize("op", ["sum", "prod", "mean", "min", "max", "var", "std"])
def test_a_frame_with_gaps_gives_its_own_answers(op):
    frame = pd.DataFrame(
        {
            "rain": [1.5, np.nan, 4.0, 0.25],
            "visits": pd.array([3, 1, None, 8], "Int64"),
            "broken": np.nan,
            "floor": [1, 2, 2, 5],
        }
    )
    options = {"ddof": 1} if op in ("var", "std") else {}
    for axis in (0, 1):
        want = getattr(frame, op)(axis=axis).to_numpy(float, na_value=np.nan)
        np.testing.assert_allclose(getattr(tenfold, op)(frame, axis, **options), want, 1e-15)
    keys = pd.Series([1, np.nan, 0, 1])
    want = getattr(frame.groupby(keys), op)().to_numpy(float, na_value=np.nan)
    np.testing.assert_allclose(tenfold.group_reduce(frame, keys, op, **options), want, 1e-15)


@pytest.mark.parametrize("kind", [pd.Series, xr.DataArray])
def test_nan_in_the_other_functions_and_operands(kind):
    gappy = kind([1.0, np.nan, 2.0])
    assert tenfold.sum_product(gappy, [1, 1, 3]) == 7
    assert tenfold.sum_to_shape(gappy, 1).tolist() == [3]
    assert tenfold.mean([3, 100, 6], weights=gappy) == 5
    assert tenfold.sum([3, 100, 6], where=gappy) == 9
    assert tenfold.mean(gappy, dtype=int) == 1
    assert tenfold.scatter_reduce(np.full(2, 9.0), [0, 1, 0], gappy, "assign").tolist() == [2, 9]
    assert tenfold.take_gradient(gappy, [0, 0, 1], 2).tolist() == [1, 2]
    assert tenfold.embedding_bag(gappy, [0, 1, 2], [0], "mean").tolist() == [1.5]
    assert_same_numpy(tenfold.add(gappy, 1), np.array([2, np.nan, 3]))
    assert np.isnan(tenfold.sum([gappy, [0, np.nan, 0]]))
    with refused((TypeError, ValueError), "take", "int64"):
        tenfold.take(gappy, [1], out=np.zeros(1, int))
    with refused(ValueError, "take", "missing"):
        tenfold.take([1, 2, 3], gappy)
    with refused(TypeError, "group_reduce", "labels"):
        tenfold.group_reduce([1, 2, 3], gappy / 2, "sum")
    with refused(np.exceptions.AxisError, "mean"):
        tenfold.mean(gappy, 1)


@pytest.mark.parametrize("kind", [pd.Series, pd.Index, xr.DataArray])
def test_nat_is_left_out(kind):
    days = np.array(["2024-03-01", "NaT", "2024-03-05"], "M8[s]")
    assert_same_numpy(tenfold.mean(kind(days)), np.datetime64("2024-03-03", "s"))
    assert_same_numpy(tenfold.minmax(kind(days)), (days[0], days[2]))
    assert_same_numpy(tenfold.sum(kind(days - days[0])), days[2] - days[0])
    assert tenfold.argmin(kind(days)) == 0
    assert tenfold.max(kind(days), initial=pd.Timestamp("2025")) == np.datetime64("2025")
    assert np.isnat(tenfold.max(kind(days[1:2])))


def test_objects_name_their_argument():
    with refused(TypeError, "group_reduce", "labels", "np.unique"):
        tenfold.group_reduce([1, 2], pd.Series(["a", "b"]), "sum")
    assert tenfold.sum([1, 2], where=xr.DataArray([True, False]).shift(dim_0=1)) == 2


def test_ptp_of_integer_columns_beside_floats_neither_wraps_nor_rounds():
    frame = pd.DataFrame({"a": np.int8([-100, 100]), "b": [2**60, 2**60 + 3], "c": [0.5, 2]})
    assert tenfold.ptp(frame, 0).tolist() == [200, 3, 1.5]


def test_errors_name_the_result_or_the_column_at_fault():
    with pytest.raises(ValueError, match=r"missing at \[1\]"):
        tenfold.group_reduce(pd.Series([1, None, 5], dtype="Int64"), [0, 1, 0], "min")
    frame = pd.DataFrame({"a": [0.5, 2], "when": pd.Timestamp("2024")})
    with pytest.raises(TypeError, match=r"'a' .* and 'when' .* no common type"):
        tenfold.mean(frame, 0)
