"""Puts the name of the function that the user called on errors from those that stand in for it."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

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
