"""Errors that only `compute()` can find, under the name of the function that the user called."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator

    import numpy as np

_STAND_INS = ("Accumulator", "stats", "sum")


@contextmanager
def errors_named(function: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        source, _, text = str(error).partition(": ")
        if source not in _STAND_INS:
            raise
        text = text.removeprefix(f"{function}: ")
        if type(error) is IndexError:
            text += "; the position is within the chunks that one task read"
        raise type(error)(f"{function}: {text}") from None


def misdeclared(function: str, result: np.dtype[Any], declared: np.dtype[Any]) -> TypeError:
    """For chunks wider than their array says, as those of a packed netCDF variable are."""
    wider = {"f": "float", "c": "complex"}.get(result.kind, f'"{result}"')
    return TypeError(
        f"{function}: the chunks give a result of {result}, which does not fit the {declared} "
        f"that follows from their Dask array's dtype; call .astype({wider}) on that array first"
    )
