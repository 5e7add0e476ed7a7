"""Polars' series and frames."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from tenfold._integrations.containers.held import AxisLabel, Held, Labels
from tenfold._integrations.containers.stacking import as_frame


def read(operation: str, value: Any) -> Held | None:
    if isinstance(value, pl.DataFrame):
        return _frame(operation, value)
    return _column(operation, value) if isinstance(value, pl.Series) else None


def _frame(operation: str, frame: Any) -> Held:
    if frame.width == 0:
        return Held(np.empty(frame.shape))
    names = tuple(frame.columns)
    held = as_frame(operation, [_column(operation, each) for each in frame.iter_columns()], names)
    inner = [AxisLabel()] * (held.values.ndim - 2)
    return held.but(labels=Labels((AxisLabel(), AxisLabel(keys=names), *inner)))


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
    return Held(np.asarray(column), missing)
