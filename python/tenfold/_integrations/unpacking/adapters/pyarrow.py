"""Arrow's arrays, chunked arrays, tables, record batches and scalars."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold._integrations.unpacking.held import ZONED, Held, ReadInner
from tenfold._integrations.unpacking.stacking import as_unindexed_frame, decoded, refuse_own_order


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if isinstance(value, (pa.Table, pa.RecordBatch)):
        columns = [read_column(operation, each) for each in value.columns]
        return as_unindexed_frame(operation, columns, value.column_names, value.num_rows)
    if isinstance(value, (pa.Array, pa.ChunkedArray)):
        return read_column(operation, value)
    if isinstance(value, pa.Scalar):
        return read_column(operation, pa.repeat(value, 1)).viewed(lambda array: array.reshape(()))
    return None


def read_column(operation: str, column: Any) -> Held:
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        raise TypeError(
            f"{operation}: the extension type {kind} may say more than its numbers do; "
            "pass its .storage"
        )
    if pa.types.is_run_end_encoded(kind):
        return read_column(operation, pc.run_end_decode(column))
    if pa.types.is_dictionary(kind):
        codes = read_column(operation, column.indices)
        keys = read_column(operation, column.dictionary)
        if kind.ordered:
            refuse_own_order(operation, keys)
        return decoded(keys, codes.values, codes.missing)
    if pa.types.is_null(kind):
        column = column.cast(pa.float64())
    missing = np.asarray(column.is_null()) if column.null_count else None
    # With nulls, these would become floats or objects.
    if missing is not None and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        column = column.fill_null(pa.scalar(0).cast(kind))
    is_zoned = pa.types.is_timestamp(kind) and kind.tz is not None
    return Held(column.to_numpy(zero_copy_only=False), missing, unit=ZONED if is_zoned else None)
