"""Reductions chosen by name, for `stats` and `Accumulator`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tenfold import _core
from tenfold._order.request import QUANTILES

_OPS: dict[str, tuple[str, ...]] = {name: (name,) for name in _core.REDUCTIONS}
_OPS["minmax"] = "min", "max"


class Selection:
    """Distinct names, in the order given, and the extension's operations behind them."""

    def __init__(self, operation: str, names: str | Iterable[str]) -> None:
        if not isinstance(names, (str, list, Iterable)):  # The last test alone would be slow.
            raise TypeError(f"{operation}: expected a reduction's name or several, not {names!r}")
        listed = [names] if isinstance(names, str) else list(names)
        if not listed:
            raise ValueError(f"{operation}: name at least one reduction")
        for name in listed:
            if not isinstance(name, str) or name not in _OPS:
                if isinstance(name, str) and name in QUANTILES:
                    raise ValueError(
                        f"{operation}: no small state can hold a {name.removeprefix('nan')}; call "
                        f"{name} on the whole array, which may be a Dask array or a memory map"
                    )
                valid = ", ".join(sorted([*_OPS, *(QUANTILES if operation == "stats" else ())]))
                raise ValueError(f"{operation}: {name!r} is not a reduction; choose from {valid}")
        self.names = tuple(dict.fromkeys(listed))
        self.op_names = [op for name in self.names for op in _OPS[name]]
        self.ops = tuple(map(_core.REDUCTIONS.__getitem__, self.op_names))

    def by_name(self, results: Iterable[Any]) -> dict[str, Any]:
        """Label the results of `ops`."""
        rest = iter(results)
        return {
            name: (next(rest), next(rest)) if name == "minmax" else next(rest)
            for name in self.names
        }
