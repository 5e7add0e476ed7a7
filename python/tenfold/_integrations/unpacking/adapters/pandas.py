"""pandas' frames, series, indexes, arrays and scalars."""

from typing import Any

import numpy as np
import pandas as pd

from tenfold._integrations.unpacking.held import ZONED, AxisLabel, Held, Labels, ReadInner
from tenfold._integrations.unpacking.stacking import as_frame, decoded, refuse_own_order
from tenfold._typing import Array

_PYTHON_KINDS = {bool: "b", int: "i", float: "f", complex: "c"}
_WIDEST = {"c": np.complex128, "f": np.float64, "i": np.int64, "b": np.bool_}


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
        unit = ZONED if isinstance(value, pd.Timestamp) and value.tzinfo is not None else None
        return Held(np.asarray(value.to_numpy()), skips_nan=True, unit=unit)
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
        return of_numpy(operation, np.asarray(column))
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
        return Held(array.tz_convert(None).to_numpy(), unit=ZONED)
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        from tenfold._integrations.unpacking.adapters.pyarrow import read_column

        return read_column(operation, pa.array(array))
    if isinstance(array, (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray)):
        missing = array.isna()
        if not missing.any():
            return Held(array.to_numpy(dtype.numpy_dtype))
        return Held(array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), missing)
    return of_numpy(operation, np.asarray(array))


def of_numpy(operation: str, values: Array) -> Held:
    """Objects that are numbers or gaps are read as such.

    That is how pandas keeps bools or integers beside None, and a frame's row of bools and numbers.
    """
    if values.dtype.kind != "O":
        return Held(values)
    missing = pd.isna(values)
    present = values[~missing]
    kinds = {_kind_of(own) for own in set(map(type, present))} or {"f"}
    if "O" in kinds:
        return Held(values)
    dtype: np.dtype[Any] = np.dtype(next(wide for kind, wide in _WIDEST.items() if kind in kinds))
    if dtype.kind == "i" and max(present) >= 2**63 and min(present) >= 0:
        dtype = np.dtype(np.uint64)
    numbers: Array = np.zeros(values.shape, dtype)
    try:
        numbers[~missing] = present
    except OverflowError:
        raise OverflowError(f"{operation}: an integer is out of bounds for {dtype}") from None
    if "i" in kinds and dtype.kind in "fc":
        large = abs(numbers) >= 2**53
        pairs = zip(values[large], numbers[large].tolist(), strict=True)
        if any(_kind_of(type(own)) == "i" and int(own) != number for own, number in pairs):
            raise ValueError(
                f"{operation}: {dtype}, the common type of the objects, would round an exact "
                "integer; pass the integers apart, or convert them to floats first"
            )
    return Held(numbers, missing)


def _kind_of(scalar: type) -> str:
    """As NumPy's letter for it, with "i" for all integers and "O" for what is no number."""
    kind: str = np.dtype(scalar).kind if issubclass(scalar, np.generic) else "O"
    python = (own for base, own in _PYTHON_KINDS.items() if issubclass(scalar, base))
    kind = next(python, kind).replace("u", "i")
    return kind if kind in _WIDEST else "O"
