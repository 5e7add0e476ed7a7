"""What is kept for each group of each chunk.

It is one record, because flox merges separate partial results separately, which a variance forbids.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tenfold._typing import Array


class Record(NamedTuple):
    """Arrays that broadcast together. Each kind of partial result says what its fields hold.

    A field that is not used is False, which takes one byte and promotes to any type.
    """

    count: Any = False  # of the elements that are not left out
    value: Any = False
    rest: Any = False
    variance: Any = False
    exponent: Any = False
    calendar: Any = False
    is_masked: Any = False  # the chunk was a masked array

    @classmethod
    def unpacked(cls, records: Array) -> Record:
        return cls(*(np.ascontiguousarray(records[field]) for field in cls._fields))

    def packed(self) -> Array:
        columns = dict(zip(self._fields, np.broadcast_arrays(*self), strict=True))
        records = np.empty(columns["count"].shape, [(key, c.dtype) for key, c in columns.items()])
        for key, column in columns.items():
            records[key] = column
        return records


class NoMembers:
    """The record of an absent group."""

    def __array__(self, dtype: Any = None, copy: object = None) -> Array:
        return np.zeros((), dtype or Record().packed().dtype)
