"""Two labelled operands pair by name, or by position where their indexes agree."""

import pickle

import numpy as np
import pandas as pd
import pytest
import tenfold
import xarray as xr
from calls import CALLS, assert_same_numpy
from numpy.testing import assert_allclose, assert_array_equal
from support import refused

RNG = np.random.default_rng(5)
A = xr.DataArray(RNG.integers(1, 9, (3, 3)) * 1.0, {"y": [10, 20, 30], "x": [1, 2, 3]})
CUBE = xr.DataArray(RNG.integers(1, 9, (3, 3, 3)) * 1.0, dims=("t", "y", "x"))
T = xr.DataArray([1.0, 5.0], dims="t")


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_pairs_by_name(name):
    for a, b in (A, A.T), (A, A.y), (A.y, A.T), (A, T), (CUBE.T, A), (A.variable, A.T.variable):
        assert_array_equal(
            getattr(tenfold, name)(a, b), getattr(np, name)(a, b).values, strict=True
        )


def test_a_selection_pairs_with_what_it_came_from():
    assert_array_equal(tenfold.subtract(A, A.isel(x=0)), A - A.isel(x=0))
    assert_array_equal(tenfold.subtract(A[1], A[0]), A[1] - A[0])


def test_masks_weights_and_means_pair_by_name():
    assert_array_equal(tenfold.sum(A, 0, where=A.T > 4), A.where(A > 4).sum("y"))
    assert_array_equal(tenfold.sum(A, 1, where=A.y > 10), A.where(A.y > 10).sum("x"))
    assert_array_equal(tenfold.sum(A, (0, 1), where=T > 2), [0, A.sum()])
    assert_allclose(tenfold.var(A, 1, mean=A.mean("x")), A.var("x"), 1e-15)
    for weights in A.T, A.y:
        want = CUBE.weighted(weights).mean(("y", "x"))
        assert_allclose(tenfold.mean(CUBE, (1, 2), weights=weights), want, 1e-15)
        state = tenfold.Accumulator("mean", (1, 2)).update(CUBE, weights=weights)
        assert_allclose(state.result(), want, 1e-15)
    assert_array_equal(tenfold.sum_product(A, A.T, 0), (A * A).sum("y"))
    assert_array_equal(
        tenfold.sum_product(A.y, A.x, 1, where=A.T > 4), (A.y * A.x * (A > 4)).sum("x")
    )
    assert_array_equal(tenfold.sum_product(A.y, 2, 0, where=T > 2), [0, 120])
    assert_array_equal(tenfold.sum([A, A.T], 0), 2 * A)
    assert_array_equal(tenfold.subtract(A, [A.T, 2 * A]), [0 * A, -A])


def test_labels_pair_by_name():
    labels = (A > 4).astype(int)
    want = tenfold.group_reduce(CUBE.values, labels.values, "sum", axis=(1, 2))
    for axis in (1, 2), (2, 1):
        assert_array_equal(tenfold.group_reduce(CUBE, labels.T, "sum", axis=axis), want)
    with refused(ValueError, "group_reduce", "labels", "'x'"):
        tenfold.group_reduce(CUBE, A.x, "sum")


def test_indices_pair_by_name():
    order = xr.DataArray(np.argsort(A.values), dims=("y", "rank"))
    assert_array_equal(tenfold.take_along_axis(A, order.T), np.sort(A.values))
    assert_array_equal(tenfold.take(A, A.x - 1, 0), A)
    rows = xr.DataArray([2, 0, 1], dims="y")
    want = A.values[[1, 2, 0]]
    assert_array_equal(tenfold.scatter_reduce(np.zeros((3, 3)), rows, A.T), want)
    assert_array_equal(tenfold.take_gradient(A.T, rows, 3), want)
    got = tenfold.scatter_along_axis(np.zeros((3, 3)), order, order.T, 1)
    assert got.tolist() == [[0, 1, 2]] * 3


def test_what_differs_must_be_aligned():
    height = A.assign_coords(height=A)
    for a, b in (
        (A, A[::-1]),
        (A, A[:2]),
        (CUBE, CUBE[:1]),
        (height, height.assign_coords(height=A + 1)),
        (A.x, pd.Series([1, 2, 3])),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([1, 2], ["b", "a"])),
        (A.to_pandas(), A.to_pandas().T),
        (A.to_pandas(), A.y.to_pandas()),
    ):
        with refused(ValueError, "add", "align"):
            tenfold.add(a, b)
    with refused(ValueError, "sum", "align"):
        tenfold.sum([A, A[::-1]])
    with refused(ValueError, "sum_product", "align"):
        tenfold.sum_product(CUBE, A, where=A[::-1] > 4)
    assert_array_equal(tenfold.add(height, height.T), 2 * A)


def test_a_series_of_weights_lies_along_the_reduced_axis():
    frame = A.to_pandas()
    assert_allclose(
        tenfold.mean(frame, 0, weights=A.y.to_pandas()), A.weighted(A.y).mean("y"), 1e-15
    )
    with refused(ValueError, "mean", "weights", "align"):
        tenfold.mean(frame, 0, weights=A.x.to_pandas())


PAIRS = [
    pytest.param(call, first, second, id=f"{call.name}-{first}-{second}")
    for call in CALLS
    for first, second in [
        *((data, key) for data in ("a", "chunk") for key in ("b", "where", "weights", "labels")),
        *(("indices", key) for key in ("values", "grad", "weights")),
        *([("a", "indices")] if call.name == "take_along_axis" else []),
    ]
    if first in call.arrays and second in call.arrays
]


@pytest.mark.parametrize(("call", "first", "second"), PAIRS)
def test_every_pair_is_checked(call, first, second):
    def indexed(key, index):
        array = call.arrays[key]
        return (pd.Series if array.ndim == 1 else pd.DataFrame)(array, list(index))

    leader = {first: indexed(first, "abc")}
    assert_same_numpy(call(**leader, **{second: indexed(second, "abc")}), call())
    with refused(ValueError, call.name, "align"):
        call(**leader, **{second: indexed(second, "cba")})


def test_pieces_agree_in_what_is_kept():
    height = A.assign_coords(height=A.x)
    for first, other in (
        (A, A.T),
        (CUBE, CUBE.transpose("t", "x", "y")),
        (A, A[:, ::-1]),
        (height, height.assign_coords(height=A.x + 1)),
        (A.to_pandas(), A[:, ::-1]),
    ):
        state = tenfold.Accumulator("sum", 0).update(first.values).update(first)
        state = tenfold.Accumulator("sum", 0).merge(pickle.loads(pickle.dumps(state)))
        with refused(ValueError, "Accumulator", "align"):
            state.update(other)
        with refused(ValueError, "Accumulator", "align"):
            state.merge(tenfold.Accumulator("sum", 0).update(other))
        assert_array_equal(state.update(first[::-1]).result(), 3 * first.values.sum(0))


def test_arg_forms_count_every_piece_in_one_order():
    assert tenfold.Accumulator("sum").update(A).update(A.T).result() == 2 * A.sum()
    with refused(ValueError, "Accumulator", "transpose"):
        tenfold.Accumulator("argmax").update(A).update(A.T)


def test_a_series_lies_along_the_axis_that_has_its_index():
    square, named = pd.DataFrame(A.values), A.to_pandas()
    for axis in (0, 1):
        for frame in square, named:
            got = tenfold.var(frame, axis, mean=frame.mean(axis=axis))
            assert_allclose(got, A.values.var(axis), 1e-15)
        chosen = named.iloc[:, 0] > 4 if axis == 0 else named.iloc[0] > 4
        want = np.compress(chosen, A.values, axis).sum(axis)
        assert_array_equal(tenfold.sum(named, axis, where=chosen), want)
        with refused(ValueError, "var", "mean", "align"):
            tenfold.var(named, axis, mean=named.mean(axis=1 - axis))
        with refused(ValueError, "sum", "where", "ambiguous"):
            tenfold.sum(square, axis, where=square[0] > 4)


def test_the_items_of_a_list_agree_with_each_other():
    with refused(ValueError, "sum", "align"):
        tenfold.sum([A.variable, A, A[::-1]])


@pytest.mark.parametrize("data", [A, A.chunk()], ids=["memory", "dask"])
def test_a_name_that_fits_several_unnamed_axes_is_refused(data):
    for key, operand in ("weights", A.T), ("where", A.y > 10):
        with refused(ValueError, "mean", key, "several axes", "broadcast_like"):
            data.reduce(tenfold.mean, **{key: operand})
    with refused(ValueError, "group_reduce", "labels", "several axes"):
        tenfold.group_reduce(data.data, (A.T > 4).astype(int), "sum", axis=(0, 1))
    want = A.weighted(A.y).mean("y")
    assert_allclose(data.reduce(tenfold.mean, "y", weights=A.y), want, 1e-15)
    assert_allclose(
        data[:2].reduce(tenfold.mean, weights=A[:2]), A[:2].weighted(A[:2]).mean(), 1e-15
    )


def test_the_advice_for_a_lazy_data_array_gives_xarrays_answer():
    x, w = A.where(A[0, 0] != A)[::-1].chunk(), A.T
    with refused(TypeError, "mean", "nanmean", "w.reindex_like(x).broadcast_like(x).data"):
        tenfold.mean(x, weights=w)
    for weights in w, A.y:
        got = tenfold.nanmean(x.data, weights=weights.reindex_like(x).broadcast_like(x).data)
        assert_allclose(got.compute(), x.weighted(weights).mean(), 1e-15)


def test_labels_along_another_axis_name_that_axis():
    field = xr.DataArray([[1.0, 2], [3, 4]], coords={"lat": [0, 60], "lon": [5, 15]})
    labels = xr.DataArray([0, 0], coords={"lon": [5, 15]})
    with pytest.raises(ValueError, match=r"'lon'.*pass axis=1"):
        tenfold.group_reduce(field, labels, "sum")
    assert tenfold.group_reduce(field, labels, "sum", axis=1).tolist() == [[3], [7]]
