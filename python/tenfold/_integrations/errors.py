"""Errors that several integrations raise."""

from typing import Any

import numpy as np

from tenfold._order.request import QUANTILES
from tenfold._reduce.operations import REDUCERS

_INDEXERS = ("take", "take_along_axis", "gather_nd", "scatter_reduce", "scatter_nd")
_WORKERS = {*REDUCERS, *QUANTILES, *_INDEXERS, "Accumulator", "multiply"}


class errors_from:
    """Puts the name of the function that the user called on errors from those that work for it.

    It is a class, as a small call would feel the cost of contextlib's generator.
    """

    def __init__(self, operation: str, after_bad_index: str = "") -> None:
        self._operation, self._after_bad_index = operation, after_bad_index

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: object, traceback: object) -> None:
        if isinstance(error, (TypeError, ValueError, IndexError, OverflowError, MemoryError)):
            source, _, text = str(error).partition(": ")
            if source != self._operation and source in _WORKERS:
                text = text.removeprefix(f"{self._operation}: ")
                text += self._after_bad_index if kind is IndexError else ""
                raise kind(f"{self._operation}: {text}") from None


def misdeclared(function: str, result: np.dtype[Any], declared: np.dtype[Any]) -> TypeError:
    """The error for chunks of a wider type than their Dask array declares, as packed netCDF has."""
    wider = {"f": "float", "c": "complex"}.get(result.kind, f'"{result}"')
    return TypeError(
        f"{function}: the chunks give a result of {result}, which does not fit the {declared} "
        f"that follows from their Dask array's dtype; call .astype({wider}) on that array first"
    )


def beyond_unit(function: str, op: str, dtype: np.dtype[Any]) -> OverflowError:
    return OverflowError(f"{function}: a {op} does not fit in {dtype}; use a coarser unit")
