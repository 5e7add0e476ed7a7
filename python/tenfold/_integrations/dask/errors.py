"""Errors that only `compute()` can find."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


def misdeclared(function: str, result: np.dtype[Any], declared: np.dtype[Any]) -> TypeError:
    """For chunks wider than their array says, as those of a packed netCDF variable are."""
    wider = {"f": "float", "c": "complex"}.get(result.kind, f'"{result}"')
    return TypeError(
        f"{function}: the chunks give a result of {result}, which does not fit the {declared} "
        f"that follows from their Dask array's dtype; call .astype({wider}) on that array first"
    )
