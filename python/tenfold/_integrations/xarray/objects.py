"""Takes a DataArray or a Dataset apart into variables, and makes a result of new ones."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

Dims = tuple[Hashable, ...]
Variables = dict[Hashable, Any]


class Covering:
    """Refuses the methods that it lacks, and names xarray's own spelling."""

    _spelling = "x"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(not_covered(name, f"{self._spelling}.{name}"))


def not_covered(what: str, spelling: str) -> str:
    return f"tenfold does not cover {what}; use xarray's own {spelling}"


def refuse_others(options: Collection[str], known: Collection[str], spelling: str) -> None:
    if others := [key for key in options if key not in known]:
        raise TypeError(not_covered(f"the keyword {others[0]!r} here", spelling))


def variables_of(obj: Any) -> Variables:
    if isinstance(obj, xr.DataArray):
        return {obj.name: obj.variable}
    return {name: obj.variables[name] for name in obj.data_vars}


def keeps(keep_attrs: bool | None) -> bool:
    return bool(xr.get_options()["keep_attrs"] if keep_attrs is None else keep_attrs)


def agreed(one: dict[Any, Any], other: dict[Any, Any]) -> dict[Any, Any]:
    """The attributes on which the two do not differ."""
    if not keeps(None):
        return {}
    if not one or not other:
        return one | other
    pair = [xr.Dataset(attrs=one), xr.Dataset(attrs=other)]
    return dict(xr.merge(pair, combine_attrs="drop_conflicts").attrs)


def coords_without(obj: Any, dims: Collection[Hashable]) -> Any:
    along = [name for name, own in obj.coords.variables.items() if set(own.dims) & set(dims)]
    return obj.coords.drop_vars(along) if along else obj.coords


def assembled(like: Any, variables: Variables, coords: Any, keep_attrs: bool | None) -> Any:
    """Each variable gets the attributes of its namesake in `like`."""
    keep, given = keeps(keep_attrs), variables_of(like)
    own = {
        name: xr.Variable(variable.dims, variable.data, given[name].attrs if keep else None)
        for name, variable in variables.items()
    }
    if isinstance(like, xr.Dataset):
        return xr.Dataset(own, coords, like.attrs if keep else None)
    return xr.DataArray(own[like.name], coords).rename(like.name)


def listed(dim: Any, every: Iterable[Hashable]) -> Dims:
    """The dimensions that an argument names, which must be among `every`."""
    every = tuple(every)
    if dim is None or dim is ...:
        return every
    is_one = isinstance(dim, str) or not isinstance(dim, Iterable)
    dims = (dim,) if is_one else tuple(dict.fromkeys(dim))
    if missing := tuple(own for own in dims if own not in every):
        raise ValueError(f"Dimensions {missing} not found in data dimensions {every}")
    return dims


def one_mapping(method: str, given: Any, keywords: Mapping[str, Any]) -> dict[Hashable, Any]:
    """For the methods that take a mapping from dimensions, or keywords that name them."""
    if given is None:
        return dict(keywords.items())
    if keywords or not isinstance(given, Mapping):
        raise ValueError(f"{method}: pass either one mapping from dimensions, or keywords")
    return dict(given)


def data_along(variable: Any, dims: Dims) -> Any:
    """A view with these dimensions, of which those that the variable lacks have length 1."""
    own = [dim for dim in dims if dim in variable.dims]
    data = variable.data
    if tuple(own) != variable.dims:
        data = data.transpose([variable.dims.index(dim) for dim in own])
    if len(own) == len(dims):
        return data
    return data[tuple(slice(None) if dim in own else None for dim in dims)]


def axis_names(rank: int) -> list[str]:
    """Dimensions for a bare array that is handed to xarray."""
    return [f"axis {i}" for i in range(rank)]


def holds(variable: Any, kinds: str) -> bool:
    return is_of(variable.dtype, kinds)


def is_of(dtype: Any, kinds: str) -> bool:
    """Whether it is of these kinds, and neither an extension type nor a long double."""
    return isinstance(dtype, np.dtype) and dtype.kind in kinds and dtype.char not in "gG"


def without_extension(variable: Any) -> Any:
    """pandas' nullable numbers become floats with NaN, if they have gaps."""
    return variable if isinstance(variable.dtype, np.dtype) else variable.as_numpy()


def is_numeric(variable: Any) -> bool:
    """Whether a Dataset's mean would keep it."""
    return variable.dtype.kind in "biufcmM" or (
        holds(variable, "O") and hasattr(xr.DataArray(variable), "dt")
    )
