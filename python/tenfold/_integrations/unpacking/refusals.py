"""Inputs that np.asarray would misread, and that no adapter reads."""

import reprlib
from typing import Any

import numpy as np

from tenfold._integrations.kinds import is_masked_array, lineage_of
from tenfold._typing import Array

# The base classes of sparse arrays, each with the method that makes one dense.
_SPARSE = {"scipy.spmatrix": "toarray", "scipy.sparray": "toarray", "sparse.SparseArray": "todense"}
_LAZY = "a Dask-backed argument would have to be computed; call .compute() first"
_LAZY_XARRAY = (
    ". Or stay lazy: import tenfold.xarray, and use x.tenfold. Or pass x.data, with a nan form "
    "such as nanmean to leave out NaN, and any weights or where as "
    "w.reindex_like(x).broadcast_like(x).data"
)
NUMBERS = (int, float, complex, np.number, np.bool_)
_PROTOCOLS = ("__array_function__", "__array_ufunc__")
_ONE_VARIABLE = "pass one of its variables"
# By a class, after its package, or else by a package.
_REMEDIES = {
    "astropy.Quantity": "pass .to_value(unit), in the unit that you mean",
    "astropy.Masked": "pass np.ma.array(x.unmasked, mask=x.mask)",
    "astropy.NDData": "pass np.ma.array(x.data, mask=x.mask), in the unit that you mean",
    "astropy.Time": "pass its .datetime64, or numbers such as its .mjd",
    "astropy.TimeDelta": "pass .to_value('s')",
    "cftime": "convert the dates to numbers with cftime.date2num(x, 'days since 2000-01-01')",
    "cupy": "move it to the CPU, or see tenfold.experimental.cuda",
    "datetime.date": "convert it to datetime64",
    "datetime.timedelta": "convert it to timedelta64",
    "datetime.time": "convert the times of day to durations since midnight",
    "decimal": "convert it with .astype('Float64') in pandas, .cast(float) in Polars or "
    ".cast('float64') in Arrow, which keep the gaps; or convert each with float()",
    "netCDF4.Dataset": _ONE_VARIABLE,
    "pandas.Period": "convert it to dates with .to_timestamp(), or .dt.to_timestamp() for a Series",
    "pint": "pass its magnitude in the unit that you mean, with .m_as(unit)",
    "polars.LazyFrame": "call .collect() first",
    "xarray.Dataset": _ONE_VARIABLE,
}
_FOR_LISTS = (
    "a column of lists is no array; in Polars, use .list.to_array(length) or .explode(), "
    "and in Arrow, .flatten()"
)
_FOR_TEXT = "convert text to numbers, or number labels with np.unique(x, return_inverse=True)"
_ANY_REMEDY = "pass its plain numbers, as from np.asarray, or a np.ma array if it has a mask"


def refuse_sparse_or_lazy(operation: str, value: Any) -> None:
    if not _SPARSE.keys().isdisjoint(lineage := lineage_of(value.__class__)):
        method = next(_SPARSE[name] for name in lineage if name in _SPARSE)
        raise TypeError(f"{operation}: sparse arrays are not supported; convert with .{method}()")
    graph = getattr(type(value), "__dask_graph__", None)
    if graph is not None and graph(value) is not None:
        further = _LAZY_XARRAY if "xarray" in lineage else ""
        raise TypeError(f"{operation}: {_LAZY}{further}")


def refuse_overriding(operation: str, value: Any, base: type = np.ndarray) -> None:
    """Raise for a type that has its own rules for NumPy's functions, which `base` has not."""
    if (kind := type(value)) is base:
        return
    if any(getattr(kind, name, own := getattr(base, name)) is not own for name in _PROTOCOLS):
        remedy = _remedy_for(value) or _ANY_REMEDY
        raise TypeError(
            f"{operation}: {kind.__module__}.{kind.__name__} overrides NumPy's functions, and "
            f"its units, mask or other rules would be dropped; {remedy}"
        )
    if "astropy" in lineage_of(value.__class__):
        _refuse_astropy_extras(operation, value)


def refuse_objects(operation: str, role: str | None, values: Array) -> None:
    """Raise for Python objects. Without a `role`, the message shows the argument."""
    if values.dtype.kind != "O":
        return
    # Integers are objects only if they are very large, which has errors of its own.
    if all(isinstance(item, NUMBERS) for item in values.flat):
        return
    item = _culprit_in(values)
    if values.ndim == 0:
        kind = type(item)
        raise TypeError(
            f"{operation}: an object of the type {kind.__module__}.{kind.__name__} is no array of "
            f"numbers; {_remedy_for(item) or _ANY_REMEDY}".replace("builtins.", "")
        )
    what = role or f"the argument {reprlib.repr(values[:7].tolist())}"
    raise TypeError(
        f"{operation}: {what} has the type object, as it holds {reprlib.repr(item)}; "
        + remedy_for_objects(values)
    )


def remedy_for_objects(values: Array) -> str:
    item = _culprit_in(values)
    if item is None:
        return "mark a gap with np.ma.masked, or pass a pandas Series"
    if isinstance(item, (str, bytes)):
        return _FOR_TEXT
    if isinstance(item, list) or (isinstance(item, np.ndarray) and item.ndim > 0):
        return _FOR_LISTS
    if (remedy := _remedy_for(item)) is None:
        return "convert it to numbers"
    is_of_each = not {"astropy", "pint"}.isdisjoint(lineage_of(item.__class__))
    return f"for each element, {remedy}" if is_of_each else remedy


def refuse_text(operation: str, role: str, values: Array) -> None:
    if values.dtype.kind in "SU":
        raise TypeError(f"{operation}: {role} must be integers, not {values.dtype}; {_FOR_TEXT}")


def _culprit_in(values: Array) -> Any:
    """The first object that is no number, or None if all of those are gaps."""
    others = (item for item in values.flat if not isinstance(item, NUMBERS))
    gaps = ("NoneType", "NAType", "NaTType")
    return next((item for item in others if type(item).__name__ not in gaps), None)


def _remedy_for(value: Any) -> str | None:
    return next(
        (_REMEDIES[name] for name in lineage_of(value.__class__) if name in _REMEDIES), None
    )


def _refuse_astropy_extras(operation: str, value: Any) -> None:
    """Tables, their columns and images have units and masks, but leave NumPy's functions alone."""
    kind = type(value).__name__
    if getattr(value, "unit", None) is not None:
        has_own_mask = getattr(value, "mask", None) is not None and not is_masked_array(value)
        plain = "np.ma.array(x.data, mask=x.mask)" if has_own_mask else "its .data"
        raise TypeError(
            f"{operation}: the unit {value.unit} of this {kind} would be dropped; "
            f"pass {plain}, once it is in the unit that you mean"
        )
    for name in getattr(value, "colnames", ()):
        column = value.columns[name]
        if hasattr(column, "mask") or getattr(column, "unit", None) is not None:
            raise TypeError(
                f"{operation}: the mask or unit of the column {name!r} of this {kind} would be "
                "dropped; pass the columns one by one"
            )
