"""Puts the name of the function that the user called on errors from those that work for it."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING

from tenfold import _core

if TYPE_CHECKING:
    from collections.abc import Iterator

_WORKERS = frozenset(
    {*_core.REDUCTIONS, "stats", "group_reduce", "Accumulator", "multiply"}
    | {"take", "take_along_axis", "gather_nd", "scatter_reduce", "scatter_nd"}
)


@contextmanager
def errors_from(operation: str, after_bad_index: str = "") -> Iterator[None]:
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
