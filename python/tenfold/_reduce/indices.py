"""Where the least and greatest values are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from tenfold import _core
from tenfold._core import reduce as _reduce
from tenfold._dispatch import dispatching

if TYPE_CHECKING:
    from tenfold._typing import Axis, Input, Output


@dispatching
def argmin(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    *,
    keepdims: bool = False,
    where: Input | None = True,
    last: bool = False,
    fill_value: SupportsIndex | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Index of the first least value, or of the first NaN; with `last`, of the last.

    Several axes give a flat row-major index over them.

    >>> tenfold.argmin([[1, 0, 0], [2, 3, 2]], axis=1, last=True)
    array([2, 2])
    """
    return _reduce(
        _core.ARGMIN,
        a,
        axis,
        None,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        last=last,
        fill_value=fill_value,
    )


@dispatching
def argmax(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    *,
    keepdims: bool = False,
    where: Input | None = True,
    last: bool = False,
    fill_value: SupportsIndex | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Index of the first greatest value, or of the first NaN; with `last`, of the last.

    Several axes give a flat row-major index over them.

    >>> tenfold.argmax([[1, 5, 5], [2, 0, 2]], axis=1)
    array([1, 0])
    """
    return _reduce(
        _core.ARGMAX,
        a,
        axis,
        None,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        last=last,
        fill_value=fill_value,
    )


@dispatching
def nanargmin(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    *,
    keepdims: bool = False,
    where: Input | None = True,
    last: bool = False,
    fill_value: SupportsIndex | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `argmin`, but never the index of a NaN.

    >>> tenfold.nanargmin([[float("nan"), 7, 5]], axis=1)
    array([2])
    """
    return _reduce(
        _core.NANARGMIN,
        a,
        axis,
        None,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        last=last,
        fill_value=fill_value,
    )


@dispatching
def nanargmax(
    a: Input,
    axis: Axis = None,
    out: Output | None = None,
    *,
    keepdims: bool = False,
    where: Input | None = True,
    last: bool = False,
    fill_value: SupportsIndex | None = None,
    accumulate: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `argmax`, but never the index of a NaN.

    >>> nan = float("nan")
    >>> tenfold.nanargmax([[nan, nan], [5, 7]], axis=1, fill_value=-1)
    array([-1,  1])
    """
    return _reduce(
        _core.NANARGMAX,
        a,
        axis,
        None,
        out,
        keepdims,
        where,
        accumulate,
        threads,
        last=last,
        fill_value=fill_value,
    )
