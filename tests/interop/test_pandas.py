"""pandas and in-memory xarray objects are read as np.asarray reads them."""

import numpy as np
import pandas as pd
import pytest
import tenfold
import xarray as xr
from support import refused
from test_dispatch import X, assert_same_numpy, each_input, each_output, record_addresses


def labelled(array):
    """Views of `array`, with labels that would reverse it if they were heeded."""
    backwards = np.arange(len(array))[::-1]
    kind = pd.Series if array.ndim == 1 else pd.DataFrame
    return [
        kind(array, backwards, copy=False),
        xr.DataArray(array, {"dim_0": backwards}, [f"dim_{axis}" for axis in range(array.ndim)]),
    ]


@each_input
def test_inputs_are_read_in_place_by_position(call, key, monkeypatch):
    array, addresses = call.arrays[key].copy(), record_addresses(monkeypatch)
    for given in labelled(array):
        addresses.clear()
        assert_same_numpy(call(**{key: given}), call())
        assert array.ctypes.data in addresses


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
        tenfold.any(pd.Series([True, None], dtype="boolean"))


def test_as_an_aggregation():
    frame = pd.DataFrame({"key": [0, 1, 0], "size": [1.0, 2.0, 4.0]})
    table = frame.groupby("key")["size"].agg([tenfold.mean, tenfold.sum_squares])
    assert table.to_dict("list") == {"mean": [2.5, 2], "sum_squares": [17, 4]}
