"""Columns and frames of pandas, Arrow and Polars: nulls, exact integers and dates."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import tenfold
from calls import assert_same_numpy, each_input
from gaps import OPS, assert_plain, cannot_show, expected, expected_groups, sample
from support import refused

BIG = 2**53 + 1


def chunked(array):
    return pa.chunked_array([array[:1], array[1:]])


# Each is made from an Arrow array.
COLUMNS = {
    "arrow": lambda array: array,
    "chunked": chunked,
    "sliced": lambda array: pa.concat_arrays([array, array])[len(array) :],
    "dictionary": lambda array: array.dictionary_encode(),
    "runs": pc.run_end_encode,
    "polars": pl.Series,
    "pandas on arrow": lambda array: pd.Series(array, dtype=pd.ArrowDtype(array.type)),
    "nullable": lambda array: pd.Series(pd.array(array.to_pylist())),
    "extension array": lambda array: pd.array(array.to_pylist()),
    "index": lambda array: pd.Index(pd.array(array.to_pylist())),
    "categorical": lambda array: pd.Series(pd.array(array.to_pylist())).astype("category"),
    "objects": lambda array: pd.Series(array.to_pylist(), dtype=object),
}
# Each is made from an Arrow table.
FRAMES = {
    "table": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "polars": pl.DataFrame,
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "nullable": lambda table: pd.DataFrame({k: pd.array(v) for k, v in table.to_pydict().items()}),
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=list(COLUMNS))
each_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=list(FRAMES))


@each_column
def test_integers_stay_exact(column):
    given = column(pa.array([BIG, None, 2]))
    assert_same_numpy(tenfold.nanmax(given), np.int64(BIG))
    assert_same_numpy(tenfold.sum(given), np.int64(BIG + 2))
    assert_same_numpy(tenfold.argmin(given), np.int64(2))
    assert_same_numpy(tenfold.take(given, [0, 2]), np.array([BIG, 2]))
    assert_same_numpy(tenfold.sum([given, given], 1), np.array([BIG + 2] * 2))
    assert tenfold.Accumulator("max").update(given).result() == BIG
    assert tenfold.sum_product(given, [1, 5, 2]) == BIG + 4
    assert tenfold.scatter_reduce(np.array([9, 9]), [0, 1, 0], given, "min").tolist() == [2, 9]


@each_column
def test_a_missing_integer_cannot_be_shown(column):
    given = column(pa.array([1, None, 2]))
    for name, call in {
        "add": lambda: tenfold.add(given, 1),
        "take": lambda: tenfold.take(given, [1]),
        "max": lambda: tenfold.max(given, where=[0, 1, 0]),
        "group_reduce": lambda: tenfold.group_reduce(given, [0, 1, 0], "min"),
    }.items():
        with refused(ValueError, name, "np.ma"):
            call()
    assert_same_numpy(tenfold.divide(given, 2), np.array([0.5, np.nan, 1]))
    assert_same_numpy(tenfold.add(given, 1, np.zeros(3)), np.array([2, np.nan, 3]))
    assert tenfold.add(given, 1, np.ma.zeros(3, int)).tolist() == [2, None, 3]
    assert tenfold.group_reduce(given, [0, 1, 0], "min", fill_value=-1).tolist() == [1, -1]


@each_column
def test_missing_operands(column):
    x, some = np.array([1.0, np.nan, 4]), column(pa.array([1, None, 0]))
    assert tenfold.mean(x, weights=column(pa.array([1.0, None, 2.0]))) == 3
    assert tenfold.sum(x, where=column(pa.array([True, None, True]))) == 5
    assert tenfold.group_reduce(x, some, "sum").tolist() == [4, 1]
    with refused(ValueError, "take", "indices", "missing"):
        tenfold.take(x, some)


@pytest.mark.parametrize("kind", ["table", "polars", "pandas on arrow"])
@pytest.mark.parametrize("dtype", ["f4", "i2"])
@pytest.mark.parametrize("op", OPS)
def test_every_reduction_by_every_route(op, dtype, kind):
    values, gaps = (each[..., 0] for each in sample(dtype=dtype))
    given = FRAMES[kind](
        pa.table({str(i): pa.array(values[:, i], mask=gaps[:, i]) for i in range(5)})
    )
    labels = np.array([1, 0, 1, 1])
    state = tenfold.Accumulator(op, 0).update(given[:2]).update(given[2:])
    for call, want in (
        (lambda: getattr(tenfold, op)(given), expected(op, values, gaps)),
        (lambda: getattr(tenfold, op)(given, 1), expected(op, values, gaps, 1)),
        (lambda: tenfold.stats(given, [op, "sum"], 0)[op], expected(op, values, gaps, 0)),
        (state.result, expected(op, values, gaps, 0)),
        (
            lambda: tenfold.group_reduce(given, labels, op),
            expected_groups(op, values, gaps, labels, 2),
        ),
    ):
        if cannot_show(op, want, dtype):
            with refused(ValueError, "missing"):
                call()
        else:
            assert_plain(call(), op, want, dtype)


@pytest.mark.parametrize("kind", [pa.array, pl.Series])
def test_nan_is_a_value_in_arrow_and_polars(kind):
    given = kind([1.0, None, np.nan])
    assert np.isnan([tenfold.sum(given), tenfold.max(given)]).all()
    assert tenfold.nanmean(given) == 1
    assert tenfold.count_nonzero(given) == 2
    assert tenfold.sum(kind([None, None])) == 0


@each_frame
def test_mixed_columns_give_their_common_type(frame):
    given = frame(pa.table({"n": [1, None], "x": [0.5, 0.25], "b": [True, True]}))
    assert_same_numpy(tenfold.sum(given, 0), np.array([1, 0.75, 2]))
    assert_same_numpy(tenfold.sum(given, 1), np.array([2.5, 1.25]))
    assert_same_numpy(tenfold.mean(given, 0, weights=[1, 3]), np.array([1, 0.3125, 1]))
    assert_same_numpy(tenfold.min(given, 0, where=[[0], [1]]), np.array([np.nan, 0.25, 1]))
    assert_same_numpy(tenfold.add(given, 1)[1], np.array([np.nan, 1.25, 2]))
    whole = frame(pa.table({"n": [BIG, None], "b": [True, True]}))
    assert_same_numpy(tenfold.sum(whole, 0), np.array([BIG, 2]))


@each_frame
def test_an_exact_integer_result_is_never_rounded(frame):
    def beside_floats(*integers):
        return frame(pa.table({"n": integers, "x": [0.5] * len(integers)}))

    given, out = beside_floats(BIG, 2), np.zeros(2)
    for call in (
        lambda: tenfold.sum(given, 0, out=out),
        lambda: tenfold.sum(beside_floats(2**53, 1), 0),
        lambda: tenfold.prod(beside_floats(2**30 + 1, 2**30 + 1), 0),
        lambda: tenfold.max(given),
        lambda: tenfold.minmax(given, 0),
        lambda: tenfold.group_reduce(given, [0, 1], "sum"),
        lambda: tenfold.Accumulator("sum", 0).update(given).result(),
        lambda: tenfold.Accumulator("sum", 0).update(beside_floats(2**53, 1)).result(),
        lambda: tenfold.sum_to_shape(given, (1, 2)),
        lambda: tenfold.sum_to_shape(beside_floats(2**53, 1), (1, 2)),
        lambda: tenfold.sum_product(beside_floats(2**53, 1), 1, 0),
        lambda: tenfold.take(given, [0], 0),
        lambda: tenfold.subtract(given, 1),
        lambda: tenfold.multiply(beside_floats(2**30 + 1), 2**30 + 1),
    ):
        with refused(ValueError, "float64", "round"):
            call()
    assert not out.any()
    assert tenfold.min(given, 0).tolist() == [2, 0.5]
    assert tenfold.sum(beside_floats(BIG, -(2**53)), 0).tolist() == [1, 1]
    assert tenfold.sum(beside_floats(2**62, 2**62), 0).tolist() == [2**63, 1]
    assert tenfold.argmax(beside_floats(2**53, BIG), 0).tolist() == [1, 0]
    assert tenfold.mean(given, 0).tolist() == [(BIG + 2) / 2, 0.5]


@each_frame
def test_keywords_have_the_common_type(frame):
    given = frame(pa.table({"x": [1.5, 2], "n": [1, 2]}))
    assert tenfold.sum(given, 0, initial=0.5).tolist() == [4, 3.5]
    assert tenfold.max(given, 0, initial=2.5).tolist() == [2.5, 2.5]
    assert tenfold.min(given, 0, initial=np.inf).tolist() == [1.5, 1]
    for op in ("sum", "max", "mean"):
        assert tenfold.group_reduce(given, [0, 2], op, fill_value=0.5)[1].tolist() == [0.5, 0.5]
    assert tenfold.group_reduce(given, [0, 2], "nancount", fill_value=-1)[1].tolist() == [-1, -1]
    with refused(TypeError, "argmax"):
        tenfold.argmax(given, 0, out=np.zeros(2))
    large = frame(pa.table({"x": [1.5, 2], "n": [BIG, -(2**53)]}))
    assert tenfold.sum(large, 0, out=np.zeros(2)).tolist() == [3.5, 1]
    with refused(ValueError, "max", "round"):
        tenfold.max(large, 0, initial=2**53)


def test_signed_and_unsigned_columns():
    given = pd.DataFrame({"i": [2**52 + 1], "u": np.uint64([2**52])})
    assert tenfold.sum(given, 0).tolist() == [2**52 + 1, 2**52]
    with refused(ValueError, "sum", "round"):
        tenfold.sum(given, 1)


@each_frame
def test_columns_with_no_common_type(frame):
    with refused(TypeError, "sum"):
        tenfold.sum(frame(pa.table({"name": ["a"], "size": [1]})))
    with refused(TypeError, "max", "int64"):
        tenfold.max(frame(pa.table({"day": np.array([1], "M8[us]"), "size": [1]})))


@pytest.mark.parametrize("kind", ["arrow", "chunked", "polars", "pandas on arrow", "nullable"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_are_instants_in_utc(kind, zone):
    given = COLUMNS[kind](pa.array([10**15 + 1, None, 10**15 + 4], pa.timestamp("us", zone)))
    assert_same_numpy(tenfold.mean(given), np.datetime64(10**15 + 2, "us"))
    assert tenfold.argmax(given) == 2
    assert np.isnat(tenfold.take(given, [0, 1])).tolist() == [False, True]


@pytest.mark.parametrize("kind", ["table", "polars"])
def test_frames_pair_only_if_their_columns_agree(kind):
    given = pa.table({"a": [1], "b": [2]})
    assert tenfold.add(FRAMES[kind](given), FRAMES[kind](given)).tolist() == [[2, 4]]
    with refused(ValueError, "add", "align"):
        tenfold.add(FRAMES[kind](given), FRAMES[kind](given.select(["b", "a"])))


def test_nested_polars_columns():
    rows = pl.Series([[BIG, 2], None, [None, 3]], dtype=pl.Array(pl.Int64, 2))
    assert tenfold.sum(rows, 0).tolist() == [BIG, 5]
    assert tenfold.sum(pl.Series([{"a": 1, "b": None}, {"a": 2, "b": 5}]), 0).tolist() == [3, 5]


def test_scalars():
    assert tenfold.sum([pa.scalar(BIG), pa.scalar(None, pa.int64()), pd.NA]) == BIG
    assert_same_numpy(
        tenfold.sum([pd.Timedelta(1, "s").as_unit("s"), pd.NaT]), np.timedelta64(1, "s")
    )
    assert tenfold.sum([1], initial=pa.scalar(2)) == 3
    with refused(TypeError, "sum", "missing"):
        tenfold.sum([1], initial=pd.NA)


@each_input
@pytest.mark.parametrize("kind", ["arrow", "polars"])
def test_clean_data_gives_what_numpy_does(call, key, kind):
    array = call.arrays[key]
    if array.ndim == 1:
        given = COLUMNS[kind](pa.array(array))
    else:
        table = pa.table({str(i): own for i, own in enumerate(array.T)})
        given = table if kind == "arrow" else pl.DataFrame(table)
    assert_same_numpy(call(**{key: given}), call())


@each_frame
def test_rounded_integers_give_no_mean_or_spread(frame):
    given = frame(pa.table({"n": [2**60 + 1, -(2**60)], "x": [0.5, 1]}))
    for op in ("mean", "std", "nanvar"):
        with refused(ValueError, "Accumulator", "round"):
            tenfold.Accumulator(op, 0).update(given).result()
        with refused(ValueError, op, "round"):
            getattr(tenfold, op)(given, 1)
    assert tenfold.mean(given, 0).tolist() == [0.5, 0.75]
    for sign in (1, -1):
        with refused(ValueError, "sum", "round"):
            tenfold.sum(frame(pa.table({"n": [sign * 2**62] * 3 + [1], "x": [0.5] * 4})), 0)
        whole = frame(pa.table({"n": [sign * 2**62] * 5, "x": [0.5] * 5}))
        assert tenfold.sum(whole, 0).tolist() == [sign * 5 * 2**62, 2.5]


@each_frame
def test_pieces_agree_in_their_columns(frame):
    table = pa.table({"a": [1], "b": [10]})
    state = tenfold.Accumulator("sum", 0).update(frame(table))
    swapped = frame(table.select(["b", "a"]))
    with refused(ValueError, "Accumulator", "align"):
        state.update(swapped)
    with refused(ValueError, "Accumulator", "align"):
        state.merge(tenfold.Accumulator("sum", 0).update(swapped))
    with refused(TypeError, "Accumulator", "astype"):
        state.update(frame(pa.table({"a": [0.5], "b": [0.5]})))
    assert state.update(frame(table)).result().tolist() == [2, 20]


@each_column
@pytest.mark.parametrize("op", ["min", "max", "nanmax", "mean", "std"])
def test_a_group_of_gaps_is_not_filled(op, column):
    given, want = column(pa.array([0.5, None])), [0 if op == "std" else 0.5, np.nan, 7]
    state = tenfold.Accumulator(op, 0, num_groups=3, fill_value=7).update(given, labels=[0, 1])
    for result in state.result(), tenfold.group_reduce(given, [0, 1], op, 3, fill_value=7):
        np.testing.assert_array_equal(result, want)


def test_a_column_masks_the_rows_of_its_frame():
    given = pl.DataFrame({"a": [1, 2, 4], "b": [8, 16, 32]})
    assert tenfold.sum(given, 0, where=given["a"] > 1).tolist() == [6, 48]
    with refused(ValueError, "sum", "ambiguous"):
        tenfold.sum(given[:2], 0, where=given[:2]["a"] > 1)


def test_arithmetic_lays_a_column_along_the_rows_as_polars_does():
    given = pl.DataFrame({"a": [1, 2, 4], "b": [8, 16, 32]})
    want = (given - given["a"]).to_numpy()
    for frame in given, given.to_arrow():
        assert tenfold.subtract(frame, frame["a"]).tolist() == want.tolist()
        assert tenfold.subtract(frame["a"], frame).tolist() == (-want).tolist()
        assert tenfold.sum_product(frame, frame["a"], 0).tolist() == [21, 168]
        with refused(ValueError, "subtract", "ambiguous"):
            tenfold.subtract(frame[:2], frame[:2]["a"])
    assert tenfold.subtract(given[:2], [1, 8]).tolist() == [[0, 0], [1, 8]]


def test_categories_with_an_order_of_their_own_are_refused():
    given = pd.Series(pd.Categorical([1, 2, 3], categories=[3, 2, 1], ordered=True))
    for each in given, pa.array(given):
        with refused(TypeError, "max", "order", "codes"):
            tenfold.max(each)
    assert tenfold.max(given.cat.reorder_categories([1, 2, 3])) == 3


def test_sparse_integers_stay_exact():
    given = pd.arrays.SparseArray([np.nan, BIG], dtype=pd.SparseDtype("int64", np.nan))
    assert_same_numpy(tenfold.max(pd.Series(given)), given.sp_values[0])
    given.sp_values[0] = BIG
    assert_same_numpy(tenfold.sum(given), np.int64(BIG))


def test_text_labels_have_a_way_out():
    with refused(TypeError, "group_reduce", "labels", "np.unique"):
        tenfold.group_reduce([1, 2], pl.Series(["a", "b"]), "sum")
