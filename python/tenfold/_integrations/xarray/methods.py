"""The reductions that the accessor and its groups have in common, with xarray's signatures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold._integrations.xarray.objects import Covering

Flag = bool | None
Function = Callable[..., Any]


def _named(method: Function, op: str, doc: str) -> Function:
    method.__name__, method.__qualname__, method.__doc__ = op, op, doc
    return method


def _plain(op: str, doc: str) -> Function:
    def method(self: Any, dim: Any = None, *, keep_attrs: Flag = None, **more: Any) -> Any:
        return self._reduce(op, dim, keep_attrs, **more)

    return _named(method, op, doc)


def _skipping(op: str, doc: str) -> Function:
    def method(
        self: Any, dim: Any = None, *, skipna: Flag = None, keep_attrs: Flag = None, **more: Any
    ) -> Any:
        return self._reduce(op, dim, keep_attrs, skipna=skipna, **more)

    return _named(method, op, doc)


def _totalling(op: str, doc: str) -> Function:
    def method(
        self: Any,
        dim: Any = None,
        *,
        skipna: Flag = None,
        min_count: int | None = None,
        keep_attrs: Flag = None,
        **more: Any,
    ) -> Any:
        return self._reduce(op, dim, keep_attrs, skipna=skipna, min_count=min_count, **more)

    return _named(method, op, doc)


def _spreading(op: str, doc: str) -> Function:
    def method(
        self: Any,
        dim: Any = None,
        *,
        skipna: Flag = None,
        ddof: float = 0,
        keep_attrs: Flag = None,
        **more: Any,
    ) -> Any:
        return self._reduce(op, dim, keep_attrs, skipna=skipna, ddof=ddof, **more)

    return _named(method, op, doc)


def _locating(op: str, doc: str) -> Function:
    def method(
        self: Any,
        dim: Any = None,
        *,
        skipna: Flag = None,
        fill_value: Any = np.nan,
        keep_attrs: Flag = None,
    ) -> Any:
        return self._reduce(op, dim, keep_attrs, skipna=skipna, fill_value=fill_value)

    return _named(method, op, doc)


class Reductions(Covering):
    def _reduce(self, op: str, dim: Any, keep_attrs: Flag, **options: Any) -> Any:
        raise NotImplementedError

    sum = _totalling("sum", "The total. It is NaN where fewer than `min_count` elements are not.")
    prod = _totalling(
        "prod", "The product. It is NaN where fewer than `min_count` elements are not."
    )
    std = _spreading("std", "The standard deviation.")
    var = _spreading("var", "The variance.")
    mean = _skipping("mean", "The mean.")
    median = _skipping("median", "The median.")
    min = _skipping("min", "The least element.")
    max = _skipping("max", "The greatest element.")
    cumsum = _skipping("cumsum", "The total up to each element.")
    cumprod = _skipping("cumprod", "The product up to each element.")
    argmin = _skipping("argmin", "The position of the first least element.")
    argmax = _skipping("argmax", "The position of the first greatest element.")
    idxmin = _locating("idxmin", "The coordinate of the first least element.")
    idxmax = _locating("idxmax", "The coordinate of the first greatest element.")
    count = _plain("count", "How many elements are not missing.")
    any = _plain("any", "Whether any element is true.")
    all = _plain("all", "Whether all elements are true.")
