"""Reductions of Dask arrays, which stay lazy."""

from typing import Any

from tenfold._typing import Function


def call_lazily(function: Function, arguments: dict[str, Any]) -> Any:
    from tenfold._integrations.dask import calls  # which imports Dask

    return calls.lazy_result(function, arguments)
