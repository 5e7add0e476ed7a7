"""Totals and products that run on within each group."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from tenfold._index.gathers import take
from tenfold._integrations.kinds import is_dask_array
from tenfold._integrations.xarray.arrays import reduced, unless
from tenfold._integrations.xarray.labels import Labels, combined
from tenfold._integrations.xarray.objects import (
    Dims,
    assembled,
    holds,
    not_covered,
    variables_of,
    without_extension,
)
from tenfold._typing import Array


def scanned(
    obj: Any, labels: list[Labels], dims: Dims, op: str, keep_attrs: Any, options: dict[str, Any]
) -> Any:
    codes = combined([own.codes for own in labels], [own.size for own in labels])
    if codes.ndim > 1 or codes.dims != dims:
        what = f"a {op} of groups except along their one dimension"
        raise NotImplementedError(not_covered(what, f"x.groupby(...).{op}"))
    found = {}
    for name, variable in variables_of(obj).items():
        if dims[0] not in variable.dims:
            found[name] = variable
        elif variable.dtype.kind in "biufcm" or isinstance(obj, xr.DataArray):
            data, axis = without_extension(variable).data, variable.get_axis_num(dims[0])
            scan = partial(_scan, codes=codes.values, axis=axis, op=op, options=options)
            found[name] = variable.copy(False, _lazily(scan, data, axis))
    return assembled(obj, found, obj.coords, keep_attrs)


def _lazily(scan: Callable[..., Array], data: Any, axis: int) -> Any:
    if not is_dask_array(data):
        return scan(data)
    whole = data.rechunk({i: -1 if i == axis else "auto" for i in range(data.ndim)})
    shape = [n if i == axis else 0 for i, n in enumerate(data.shape)]
    dtype = scan(np.zeros(shape, data.dtype)).dtype
    return whole.map_blocks(scan, meta=np.empty((0,) * data.ndim, dtype))


def _scan(data: Array, codes: Array, axis: int, op: str, options: dict[str, Any]) -> Array:
    """Groups of the same size go side by side, so there are few calls however many groups."""
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    _, starts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    before: tuple[Any, ...] = (slice(None),) * axis
    nothing = reduced(data[(*before, slice(0))], axis, op=op, **options)
    has_gaps = order.size < codes.size
    result = np.empty_like(data, (unless(True, nothing) if has_gaps else nothing).dtype)
    if has_gaps:
        result[(*before, codes < 0)] = unless(True, np.zeros((), result.dtype))
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        own = take(data, members, axis) if holds(data, "biufcm") else data.take(members, axis)
        result[(*before, members)] = reduced(own, axis + 1, op=op, **options)
    return result
