"""Python's own dates and durations."""

import datetime
from typing import Any

import numpy as np

from tenfold._integrations.unpacking.held import ZONED, Held, ReadInner

_MICROSECOND = datetime.timedelta(microseconds=1)


def read(operation: str, value: Any, read_inner: ReadInner) -> Held | None:
    if isinstance(value, datetime.timedelta):
        if abs(count := value // _MICROSECOND) >= 2**63:
            raise OverflowError(f"{operation}: timedelta64[us] cannot hold {value}")
        return Held(np.array(count, "m8[us]"))
    if isinstance(value, datetime.datetime):
        local = np.datetime64(value.replace(tzinfo=None), "us")
        if (offset := value.utcoffset()) is None:
            return Held(np.asarray(local))
        return Held(np.asarray(local - np.timedelta64(offset, "us")), unit=ZONED)
    return Held(np.array(value, "M8[D]")) if isinstance(value, datetime.date) else None
