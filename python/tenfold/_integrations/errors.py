"""Errors that several integrations raise."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tenfold import _core

_WORKERS = frozenset(
    {*_core.REDUCTIONS, "stats", "group_reduce", "Accumulator", "multiply"}
    | {"take", "take_along_axis", "gather_nd", "scatter_reduce", "scatter_nd"}
)


@contextmanager
def errors_from(operation: str, after_bad_index: str = "") -> Iterator[None]:
    """Put the name of the function that the user called on errors from those that work for it."""
    try:
        yield
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError) as error:
        source, _, text = str(error).partition(": ")
        if source == operation or source not in _WORKERS:
            raise
        text = text.removeprefix(f"{operation}: ")
        if type(error) is IndexError:
            text += after_bad_index
        raise type(error)(f"{operation}: {text}") from None


def misdeclared(function: str, result: np.dtype[Any], declared: np.dtype[Any]) -> TypeError:
    """The error for chunks of a wider type than their Dask array declares, as packed netCDF has."""
    wider = {"f": "float", "c": "complex"}.get(result.kind, f'"{result}"')
    return TypeError(
        f"{function}: the chunks give a result of {result}, which does not fit the {declared} "
        f"that follows from their Dask array's dtype; call .astype({wider}) on that array first"
    )


def beyond_unit(function: str, op: str, dtype: np.dtype[Any]) -> OverflowError:
    return OverflowError(f"{function}: a {op} does not fit in {dtype}; use a coarser unit")
