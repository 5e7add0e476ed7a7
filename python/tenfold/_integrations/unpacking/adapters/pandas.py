"""pandas' frames, series, indexes, arrays and scalars."""

from typing import Any

import numpy as np
import pandas as pd

from tenfold._integrations.unpacking.held import AxisLabel, Held, Labels, ReadInner
from tenfold._integrations.unpacking.stacking import as_frame, decoded, refuse_own_order
from tenfold._typing import Array

# What pandas infers of objects, which is how it keeps bools or integers beside None.
_TYPE_OF_OBJECTS = {
    "boolean": np.bool_,
    "integer": np.int64,
    "empty": np.float64,
    "floating": np.float64,
    "mixed-integer-float": np.float64,
}


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if isinstance(value, pd.DataFrame):
        held = _frame(operation, value)
    elif isinstance(value, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        held = _column(operation, value)
    else:
        return _scalar(value)
    if isinstance(value, (pd.DataFrame, pd.Series)):
        held = held.but(labels=Labels(tuple(AxisLabel(keys=keys) for keys in value.axes)))
    return held.but(skips_nan=True)


def _scalar(value: Any) -> Held | None:
    if value is pd.NA:  # as a bool, it does not change the type of what is beside it
        return Held(np.zeros((), bool), np.ones((), bool))
    if value is pd.NaT or isinstance(value, (pd.Timestamp, pd.Timedelta)):
        return Held(np.asarray(value.to_numpy()), skips_nan=True)
    return None


def _frame(operation: str, frame: Any) -> Held:
    types = set(frame.dtypes)
    if len(types) <= 1 and all(isinstance(t, np.dtype) and t.kind != "O" for t in types):
        return Held(frame.to_numpy())
    columns = [_column(operation, column).but(skips_nan=True) for _, column in frame.items()]
    return as_frame(operation, columns, list(frame.columns))


def _column(operation: str, column: Any) -> Held:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return of_numpy(np.asarray(column))
    array = column.array if isinstance(column, (pd.Series, pd.Index)) else column
    if type(dtype).__module__.partition(".")[0] != "pandas":
        raise TypeError(
            f"{operation}: the extension type {dtype} may say more than its numbers do, such as a "
            "unit; pass the plain numbers"
        )
    if isinstance(dtype, pd.CategoricalDtype):
        keys = _column(operation, array.categories)
        if dtype.ordered:
            refuse_own_order(operation, keys)
        return decoded(keys, array.codes, array.codes < 0)
    if isinstance(dtype, pd.SparseDtype) and dtype.subtype.kind in "biu" and array.isna().any():
        # Made dense, these would become floats or objects.
        values = np.zeros(len(array), dtype.subtype)
        values[array.sp_index.indices] = array.sp_values
        return Held(values, np.asarray(array.isna()))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Held(array.tz_convert(None).to_numpy())
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        from tenfold._integrations.unpacking.adapters.pyarrow import read_column

        return read_column(operation, pa.array(array))
    if isinstance(array, (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray)):
        missing = array.isna()
        if not missing.any():
            return Held(array.to_numpy(dtype.numpy_dtype))
        return Held(array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), missing)
    return of_numpy(np.asarray(array))


def of_numpy(values: Array) -> Held:
    """Objects that are numbers or gaps are read as such."""
    if values.dtype.kind != "O":
        return Held(values)
    missing = pd.isna(values)
    present = values[~missing]
    dtype = _TYPE_OF_OBJECTS.get(pd.api.types.infer_dtype(present))
    if dtype is None:
        return Held(values)
    numbers: Array = np.zeros(values.shape, dtype)
    numbers[~missing] = present
    return Held(numbers, missing)
