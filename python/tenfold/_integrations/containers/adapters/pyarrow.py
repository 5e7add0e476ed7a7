"""Arrow's arrays, chunked arrays, tables, record batches and scalars."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold._integrations.containers.held import AxisLabel, Held, Labels
from tenfold._integrations.containers.stacking import as_frame, decoded, refuse_own_order


def read(operation: str, value: Any) -> Held | None:
    if isinstance(value, (pa.Table, pa.RecordBatch)):
        if value.num_columns == 0:
            return Held(np.empty(value.shape))
        names = tuple(value.column_names)
        frame = as_frame(operation, [_column(operation, each) for each in value.columns], names)
        return frame.but(labels=Labels((AxisLabel(), AxisLabel(keys=names))))
    if isinstance(value, (pa.Array, pa.ChunkedArray)):
        return _column(operation, value)
    if isinstance(value, pa.Scalar):
        return _column(operation, pa.repeat(value, 1)).viewed(lambda array: array.reshape(()))
    return None


def _column(operation: str, column: Any) -> Held:
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        raise TypeError(
            f"{operation}: the extension type {kind} may say more than its numbers do; "
            "pass its .storage"
        )
    if pa.types.is_run_end_encoded(kind):
        return _column(operation, pc.run_end_decode(column))
    if pa.types.is_dictionary(kind):
        codes = _column(operation, column.indices)
        keys = _column(operation, column.dictionary)
        if kind.ordered:
            refuse_own_order(operation, keys)
        return decoded(keys, codes.values, codes.missing)
    if pa.types.is_null(kind):
        column = column.cast(pa.float64())
    missing = np.asarray(column.is_null()) if column.null_count else None
    # With nulls, these would become floats or objects.
    if missing is not None and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        column = column.fill_null(pa.scalar(0).cast(kind))
    return Held(column.to_numpy(zero_copy_only=False), missing)
