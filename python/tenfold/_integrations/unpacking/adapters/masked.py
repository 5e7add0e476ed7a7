"""NumPy's masked arrays, whose data and mask are read in place."""

from typing import Any

import numpy as np

from tenfold._integrations.unpacking.held import Held, ReadInner
from tenfold._integrations.unpacking.refusals import refuse_overriding


def read(operation: str, value: Any, read_inner: ReadInner) -> Held:
    if value is np.ma.masked:  # as a bool, it does not change the type of what is beside it
        return Held(np.zeros((), bool), np.ones((), bool), masks=True)
    data, mask = np.ma.getdata(value), np.ma.getmask(value)
    refuse_overriding(operation, value, np.ma.MaskedArray)
    refuse_overriding(operation, data)
    missing = None if mask is np.ma.nomask else np.asarray(mask)
    return Held(np.asarray(data), missing, masks=True, masked_array=value)
