"""Reductions of Dask arrays, which stay lazy."""

from typing import Any

from tenfold._integrations.unpacking.call import Call


def call_lazily(call: Call) -> Any:
    from tenfold._integrations.dask import calls  # which imports Dask

    return calls.lazy_result(call)
