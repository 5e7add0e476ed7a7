"""Polars' series and frames."""

from typing import Any

import numpy as np
import polars as pl

from tenfold._integrations.unpacking.held import ZONED, Held, ReadInner
from tenfold._integrations.unpacking.stacking import as_unindexed_frame


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if isinstance(value, pl.DataFrame):
        return _frame(operation, value)
    return _column(operation, value) if isinstance(value, pl.Series) else None


def _frame(operation: str, frame: Any) -> Held:
    columns = [_column(operation, each) for each in frame.iter_columns()]
    return as_unindexed_frame(operation, columns, frame.columns, frame.height)


def _column(operation: str, column: Any) -> Held:
    dtype = column.dtype
    if dtype == pl.Struct:
        return _frame(operation, column.struct.unnest())
    if dtype == pl.Array:
        shape = len(column), *dtype.shape
        return _column(operation, column.reshape((-1,))).viewed(lambda flat: flat.reshape(shape))
    missing = column.is_null().to_numpy() if column.has_nulls() else None
    # With nulls, these would become floats or objects.
    if missing is not None and (dtype.is_integer() or dtype == pl.Boolean):
        column = column.fill_null(strategy="zero")
    is_zoned = dtype == pl.Datetime and dtype.time_zone is not None
    return Held(np.asarray(column), missing, unit=ZONED if is_zoned else None)
