"""Values that spoil a result if an element that was left out is read."""

import numpy as np
from arrays import BOOL, is_integral


def poisoned(a, where):
    """With the worst values of its type wherever `where` is false."""
    if a.dtype == BOOL:
        return a
    integral = is_integral(a.dtype)
    poison = (
        [np.iinfo(a.dtype).min, np.iinfo(a.dtype).max] if integral else [np.nan, np.inf, -np.inf]
    )
    return np.where(where, a, np.resize(np.array(poison, a.dtype), a.shape))
